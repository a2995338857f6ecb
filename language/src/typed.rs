//! A program that has been checked. Every name is resolved, every conversion is spelt out, and a
//! `match` has become a chain of `if`s.

use crate::builtins::Overload;
use crate::ir::{Edit, ListEdit, Op, Question, SearchKind};
use crate::source::Span;
use crate::types::{Field, Signature, Structure, Type};
use std::sync::Arc;
use throng_engine::internal::{ComponentId, ComponentSet};

#[derive(Default)]
pub struct Model {
    pub locals: Vec<Local>,
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
    pub setup: Vec<Expr>,
    /// Of what runs only once, but for the `let`s, and without spacing or comments.
    pub setup_text: String,
    pub stages: Vec<Stage>,
    pub exports: Vec<FunctionId>,
    pub messages: Messages,
    pub takes_count: bool,
}

/// The handles of the errors that the language itself raises.
#[derive(Default)]
pub struct Messages {
    pub not_finite: u32,
    pub no_function: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub usize);

pub struct Local {
    pub ty: Type,
    pub is_mutable: bool,
}

/// A top-level `let`.
pub struct Global {
    pub name: String,
    /// Of its value, without spacing or comments, and with the constants that it names.
    pub text: String,
    pub value: Expr,
    /// Whether its value reads no top-level `let mut`, and so can be worked out in a reload.
    pub stands_alone: bool,
}

pub struct Function {
    /// As on the wire: `Kettle.boil` for a method.
    pub name: String,
    /// That, among the world's strings.
    pub name_handle: u32,
    pub signature: Arc<Signature>,
    pub parameter_names: Vec<String>,
    pub owner: Option<Arc<Structure>>,
    pub receiver: Option<LocalId>,
    pub parameters: Vec<LocalId>,
    pub body: Expr,
    /// How many expressions its body has.
    pub size: usize,
    pub changes_self: bool,
    /// Whether a function value may name it.
    pub is_value: bool,
}

/// Systems that run in turn, `rounds` times in each tick.
pub struct Stage {
    pub rounds: u32,
    pub systems: Vec<System>,
}

pub struct System {
    pub name: String,
    pub span: Span,
    /// If it is parallel.
    pub access: Option<Access>,
    pub start: Option<Expr>,
    /// Its `dt`, and its body.
    pub frame: Option<(LocalId, Expr)>,
}

#[derive(Default)]
pub struct Access {
    pub components: Vec<(LocalId, ComponentId)>,
    pub entities: Vec<LocalId>,
    pub without: ComponentSet,
}

pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

pub enum ExprKind {
    /// It has been reported.
    Broken,
    Constant(Vec<u32>),

    // Places, which can be read in part, and perhaps assigned.
    Local(LocalId),
    Global(usize),
    Resource,
    /// Of this entity.
    Component(Box<Expr>),
    /// The value of a place at this moment, as `get` gives.
    Copied(Box<Expr>),
    Part(Box<Expr>, Field),
    /// An array or a list, and an index.
    Item(Box<[Expr; 2]>),

    /// Words of the base, or else zeros, with each part laid over them from its offset on.
    Record {
        base: Option<Box<Expr>>,
        parts: Vec<(usize, Expr)>,
    },
    /// An array of equal items.
    Repeated(Box<Expr>),
    /// The same words, as another type. Zeros make up any that are missing.
    Retyped(Box<Expr>),
    Apply(Op, Box<Expr>),
    Builtin(&'static Overload, Vec<Expr>),
    Equal(Box<[Expr; 2]>),
    /// The second is worked out only if the first is `goes_on_if`.
    Logic {
        goes_on_if: bool,
        operands: Box<[Expr; 2]>,
    },
    Ask(Question, Vec<Expr>),
    Edit(Edit, Vec<Expr>),
    /// Its components are in the order written.
    Spawn(Vec<(ComponentId, Expr)>),
    /// The width, the height and whether it wraps, and the same.
    Grid(Vec<Expr>, Vec<(ComponentId, Expr)>),
    /// Of the entity that a parallel system is running for.
    Asker(Asker),
    Claim(Box<Expr>),
    Held(Box<Expr>),
    Offset(Box<[Expr; 2]>),
    /// Makes a list that owns these values.
    NewList(ListEdit, Vec<Expr>),
    /// Changes the list in a place, which comes first.
    ChangeList(ListEdit, Vec<Expr>),
    /// A changed copy of a list.
    Rearranged(ListEdit, Box<Expr>),
    Call {
        function: FunctionId,
        receiver: Option<Box<Expr>>,
        arguments: Vec<Expr>,
    },
    CallValue {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
    },
    /// `?`, on a `Res` or on numbers.
    Try(Box<Expr>),
    /// A statement. If its value is an `Err`, that is a fault.
    Discard(Box<Expr>),

    /// The last one gives its value.
    Block(Vec<Expr>),
    If {
        arms: Vec<[Expr; 2]>,
        otherwise: Option<Box<Expr>>,
    },
    Let(LocalId, Box<Expr>),
    SetGlobal(usize),
    Assign {
        place: Box<Expr>,
        value: Box<Expr>,
        update: Option<Box<Update>>,
    },
    While(Box<[Expr; 2]>),
    ForRange {
        local: LocalId,
        ends: Box<[Expr; 2]>,
        is_inclusive: bool,
        body: Box<Expr>,
    },
    ForEach {
        local: LocalId,
        items: Box<Expr>,
        body: Box<Expr>,
    },
    /// The local is a struct with the id, then what the kind has, and then these components.
    ForFound {
        local: LocalId,
        search: Box<Found>,
        body: Box<Expr>,
    },
    Break,
    Continue,
    Return(Box<Expr>),
}

#[derive(Clone, Copy)]
pub enum Asker {
    Id,
    /// In sequential code, `none`.
    IdIfAny,
    Position,
    /// The cell that it is or stands in, or else itself.
    Place,
}

pub struct Found {
    pub kind: SearchKind,
    pub required: ComponentSet,
    pub components: Vec<(ComponentId, Type)>,
    pub arguments: Vec<Expr>,
}

/// What `+=` and its kin make of a place's old value and their right side.
pub struct Update {
    /// If it adds an `Int` to an `Int`, 1, and if it takes one away, -1.
    pub sign: Option<i64>,
    pub old: LocalId,
    pub operand: LocalId,
    pub result: Expr,
}

impl Expr {
    pub fn new(kind: ExprKind, ty: Type, span: Span) -> Self {
        Self { kind, ty, span }
    }

    pub fn broken(span: Span) -> Self {
        Self::new(ExprKind::Broken, Type::Unknown, span)
    }

    pub fn constant(words: impl Into<Vec<u32>>, ty: Type, span: Span) -> Self {
        Self::new(ExprKind::Constant(words.into()), ty, span)
    }

    pub fn unit(span: Span) -> Self {
        Self::constant([], Type::Unit, span)
    }

    /// An expression of type `ty`, with this one inside it.
    pub fn wrap(self, ty: Type, kind: impl FnOnce(Box<Self>) -> ExprKind) -> Self {
        let span = self.span;
        Self::new(kind(self.into()), ty, span)
    }

    /// The same value, once `first` has been worked out.
    pub fn wrap_after(self, first: Self) -> Self {
        let ty = self.ty.clone();
        self.wrap(ty, |it| ExprKind::Block(vec![first, *it]))
    }

    pub fn is_arithmetic_on_constants(&self) -> bool {
        match &self.kind {
            ExprKind::Constant(_) => true,
            ExprKind::Apply(_, operand) => operand.is_arithmetic_on_constants(),
            ExprKind::Builtin(_, operands) => operands.iter().all(Self::is_arithmetic_on_constants),
            _ => false,
        }
    }

    /// Whether it surely changes no list of a variable.
    pub fn spares_variables(&self) -> bool {
        use ExprKind::*;
        let all = |exprs: &[Self]| exprs.iter().all(Self::spares_variables);
        match &self.kind {
            Constant(_) | Local(_) | Global(_) | Resource => true,
            Component(it) | Copied(it) | Part(it, _) | Retyped(it) | Apply(_, it) | Try(it) => {
                it.spares_variables()
            }
            Item(operands) | Equal(operands) | Logic { operands, .. } => all(&**operands),
            Builtin(_, operands) | Ask(_, operands) | NewList(_, operands) => all(operands),
            Call { receiver, arguments, .. } => {
                receiver.iter().all(|it| it.spares_variables()) && all(arguments)
            }
            Record { base, parts } => {
                base.iter().all(|it| it.spares_variables())
                    && parts.iter().all(|it| it.1.spares_variables())
            }
            _ => false,
        }
    }

    /// The whole that it is a field or an item of.
    pub fn root(&self) -> &Self {
        match &self.kind {
            ExprKind::Part(whole, _) => whole.root(),
            ExprKind::Item(operands) => operands[0].root(),
            _ => self,
        }
    }
}
