//! What the checker knows as it goes.

use super::scope::{Binding, Scope};
use crate::definitions;
use crate::problem::{Problem, Problems};
use crate::source::{Source, Span};
use crate::syntax::tree;
use crate::typed::{Access, Expr, FunctionId, Messages, Model};
use crate::types::{Structure, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use throng_engine::Catalog;
use throng_engine::internal::{Literals, State, TypeRegistry};

pub struct Checker<'a> {
    pub source: &'a Source,
    pub file: &'a tree::File,
    pub problems: &'a mut Problems,
    pub subject: Subject<'a>,
    pub model: Model,

    pub types: FxHashMap<String, Declared<&'a tree::Record, Type>>,
    pub constants: FxHashMap<&'a str, Declared<&'a tree::Constant, (Vec<u32>, Type)>>,
    /// How many of those two are being resolved.
    pub resolving: usize,
    /// By their names on the wire.
    pub functions: FxHashMap<String, FunctionId>,
    /// Declarations that were not read whole, and about whose uses nothing more is said.
    pub broken: FxHashSet<&'a str>,
    /// The variables of the top level, as functions see them.
    pub top_level: FxHashMap<String, Vec<Binding>>,
    /// For each local, how it came to be.
    pub origins: Vec<Origin>,

    /// Which methods call which on `self`.
    pub self_calls: Vec<[FunctionId; 2]>,
    /// What is wrong if a method turns out to change `self`.
    pub if_changes_self: Vec<(FunctionId, Problem)>,
    pub body: Body,
}

/// What is being checked.
pub enum Subject<'a> {
    /// The catalog is given each type as it is resolved.
    Program(&'a mut Catalog),
    /// An expression about each entity of a world, and what it has named so far.
    Formula { state: &'a State, literals: &'a mut Literals, access: &'a mut Access },
}

impl Subject<'_> {
    pub fn registry(&self) -> &TypeRegistry {
        match self {
            Self::Program(catalog) => catalog.registry(),
            Self::Formula { state, .. } => state.registry(),
        }
    }

    pub fn handle(&mut self, text: &str) -> u32 {
        match self {
            Self::Program(catalog) => catalog.registry().texts().intern(text),
            Self::Formula { state, literals, .. } => literals.handle(state.texts(), text),
        }
    }

    pub fn text(&self, handle: u32) -> Arc<str> {
        match self {
            Self::Program(catalog) => catalog.registry().texts().get(handle),
            Self::Formula { state, literals, .. } => literals.text(state.texts(), handle),
        }
    }
}

#[derive(Clone)]
pub enum Declared<Written, Resolved> {
    Written(Written),
    Resolving,
    Resolved(Resolved),
}

#[derive(Clone, Copy)]
pub enum Origin {
    /// With the literal that made it an `Int`, if one did.
    Let {
        whole_literal: Option<Span>,
    },
    Parameter,
    /// Of a loop or a pattern, or one that has no name.
    Other,
}

/// The code that is being checked.
#[derive(Default)]
pub struct Body {
    pub context: Context,
    pub scope: Scope,
    /// What `ret` gives.
    pub result: Option<Type>,
    /// For each loop that is open, whether it has a `break`.
    pub loops: Vec<bool>,
    /// Where the innermost block ends.
    pub block_end: u32,
    /// The lowest number of any local that has been read.
    pub oldest_read: usize,
    /// How many have been checked.
    pub expressions: usize,
    /// The words of the constants that have been read.
    pub constants_read: Vec<u32>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Context {
    #[default]
    Constant,
    TopLevel,
    System,
    Function(FunctionId),
}

/// What becomes of an expression's value.
#[derive(Clone, Copy)]
pub enum Want<'t> {
    Nothing,
    Any,
    Type(&'t Type),
}

impl<'a> Checker<'a> {
    /// It knows the types that are registered already.
    pub fn new(
        source: &'a Source,
        file: &'a tree::File,
        mut subject: Subject<'a>,
        problems: &'a mut Problems,
    ) -> Self {
        let messages = Messages {
            not_finite: subject.handle("the value is not finite"),
            no_function: subject.handle("this function value names none that the program can call"),
        };
        let builtin =
            subject.registry().registered().into_iter().map(|it| definitions::structure(&it));
        let builtin = builtin.chain([Structure::data_error()]);
        let types =
            builtin.map(|it| (it.name.clone(), Declared::Resolved(Type::Struct(it.into()))));
        let half_read = file.records.iter().filter(|it| it.is_broken).map(|it| &it.name);
        Self {
            types: types.collect(),
            broken: file.broken.iter().chain(half_read).map(|it| it.text.as_str()).collect(),
            source,
            file,
            problems,
            subject,
            model: Model { messages, ..Model::default() },
            constants: FxHashMap::default(),
            resolving: 0,
            functions: FxHashMap::default(),
            top_level: FxHashMap::default(),
            origins: Vec::new(),
            self_calls: Vec::new(),
            if_changes_self: Vec::new(),
            body: Body::default(),
        }
    }

    pub fn report(&mut self, problem: Problem) -> Expr {
        let span = problem.span;
        self.problems.add(problem);
        Expr::broken(span)
    }

    /// Checks something in a body of its own, and then returns to the one in hand.
    pub fn within<T>(
        &mut self,
        context: Context,
        result: Option<Type>,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let body = Body { context, result, block_end: u32::MAX, ..Body::default() };
        let outer = std::mem::replace(&mut self.body, body);
        let checked = check(self);
        self.body = outer;
        checked
    }
}
