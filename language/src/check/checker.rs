//! What the checker knows as it goes.

use super::scope::{Binding, Scope};
use crate::problem::{Problem, Problems};
use crate::source::{Source, Span};
use crate::syntax::tree;
use crate::typed::{Expr, FunctionId, Model};
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};
use throng_engine::Catalog;
use throng_engine::internal::Texts;

pub struct Checker<'a> {
    pub source: &'a Source,
    pub file: &'a tree::File,
    pub problems: &'a mut Problems,
    /// Is given each type as it is resolved.
    pub catalog: &'a mut Catalog,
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

impl Checker<'_> {
    pub fn report(&mut self, problem: Problem) -> Expr {
        let span = problem.span;
        self.problems.add(problem);
        Expr::broken(span)
    }

    pub fn texts(&self) -> &Texts {
        self.catalog.registry().texts()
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
