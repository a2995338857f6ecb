//! A program as it is written. A part that could not be read is `Broken`.

use crate::source::Span;

#[derive(Default)]
pub struct File {
    pub records: Vec<Record>,
    pub enums: Vec<Enum>,
    pub constants: Vec<Constant>,
    pub functions: Vec<Function>,
    pub stages: Vec<Stage>,
    pub exports: Vec<Name>,
    /// The names of declarations that could not be read.
    pub broken: Vec<Name>,
    pub statements: Vec<Expr>,
    /// The names on which `push` or `pop` is called, and where, sorted. Such a variable is a list.
    pub grown: Vec<(String, Span)>,
}

#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// A `type`, a `resource` or an `event`.
pub struct Record {
    pub kind: RecordKind,
    pub name: Name,
    pub fields: Vec<Field>,
    pub methods: Vec<Function>,
    /// Whether a member could not be read, so that a name which it seems to lack may be there.
    pub is_broken: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecordKind {
    Component,
    Resource,
    Event,
}

pub struct Field {
    pub name: Name,
    pub ty: TypeExpr,
    pub default: Option<Expr>,
}

pub struct Enum {
    pub name: Name,
    pub variants: Vec<Name>,
}

pub struct Constant {
    pub name: Name,
    pub ty: Option<TypeExpr>,
    pub value: Expr,
}

pub struct Function {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub result: Option<TypeExpr>,
    pub body: Expr,
}

pub struct Parameter {
    pub name: Name,
    pub is_mutable: bool,
    pub ty: TypeExpr,
}

/// One system, or those of a `repeat`.
pub struct Stage {
    pub rounds: Option<Expr>,
    pub systems: Vec<System>,
}

pub struct System {
    pub name: Name,
    /// What follows `of`, if it is parallel.
    pub parameters: Option<Vec<Parameter>>,
    pub without: Vec<Name>,
    pub functions: Vec<Function>,
    pub is_broken: bool,
}

pub struct TypeExpr {
    pub kind: TypeExprKind,
    pub span: Span,
}

pub enum TypeExprKind {
    Named(Name, Vec<TypeExpr>),
    Unit,
    Array(Box<TypeExpr>, Box<Expr>),
    Function(Vec<TypeExpr>, Option<Box<TypeExpr>>),
}

/// Statements are expressions too, whose value is `()`.
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

pub enum ExprKind {
    Broken,
    Unit,
    NoEntity,
    Bool(bool),
    Whole(f64),
    /// Written in hexadecimal or binary, and so allowed to fill all 32 bits.
    Bits(u32),
    Fraction(f64),
    Text(String),
    Name(Name),
    Record {
        name: Name,
        fields: Vec<(Name, Expr)>,
        base: Option<Box<Expr>>,
    },
    Array(Vec<Expr>),
    Repeated {
        item: Box<Expr>,
        count: Box<Expr>,
    },
    Field(Box<Expr>, Name),
    /// Also the types in `query[A, B]()`.
    Index(Box<Expr>, Vec<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Try(Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    Block {
        statements: Vec<Expr>,
        value: Option<Box<Expr>>,
    },
    /// Each `else if` is one more arm, so that a long chain does not nest.
    If {
        arms: Vec<[Expr; 2]>,
        otherwise: Option<Box<Expr>>,
    },
    Match(Box<Expr>, Vec<Arm>),
    Let {
        name: Name,
        is_mutable: bool,
        ty: Option<TypeExpr>,
        value: Box<Expr>,
    },
    Assign(Option<Operator>, Box<[Expr; 2]>),
    While(Box<[Expr; 2]>),
    For {
        name: Name,
        items: Box<Items>,
        body: Box<Expr>,
    },
    Break,
    Continue,
    Return(Option<Box<Expr>>),
}

/// What a `for` runs over.
pub enum Items {
    Range { ends: [Expr; 2], is_inclusive: bool },
    Of(Expr),
}

pub struct Arm {
    /// Patterns are written as expressions are, and the checker tells them apart.
    pub patterns: Vec<Expr>,
    pub guard: Option<Expr>,
    pub value: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Same,
    Differs,
    Less,
    AtMost,
    Greater,
    AtLeast,
    And,
    Or,
}

impl Operator {
    pub const ARITHMETIC: [Self; 5] =
        [Self::Add, Self::Subtract, Self::Multiply, Self::Divide, Self::Remainder];

    pub fn sign(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::Same => "==",
            Self::Differs => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
            Self::And => "&&",
            Self::Or => "||",
        }
    }
}

impl Expr {
    pub fn broken(span: Span) -> Self {
        Self { kind: ExprKind::Broken, span }
    }

    pub fn as_name(&self) -> Option<&Name> {
        if let ExprKind::Name(name) = &self.kind { Some(name) } else { None }
    }
}
