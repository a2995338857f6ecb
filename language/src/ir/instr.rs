//! Instructions.

use super::op::Op;
use super::request::Action;
use crate::source::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// The place in the source to blame for a fault. It is never 0, which in a `Res` means `Ok`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site(pub u32);

/// Its tag is a byte of its own, which is the quickest to read.
#[derive(Clone, Debug)]
#[repr(u8)]
pub enum Instr {
    /// Only as many registers count as the op has words. The others are register 0.
    Apply {
        op: Op,
        to: [Reg; 2],
        from: [Reg; 4],
        site: Site,
    },
    /// Gives a register its first value, so it need not spare the entities that are waiting.
    Copy {
        to: Reg,
        from: Reg,
    },
    Assign {
        to: Reg,
        from: Reg,
    },
    /// An op on a variable and up to two other words, whose result is assigned to that variable.
    Update {
        op: Op,
        to: Reg,
        from: [Reg; 2],
        site: Site,
    },
    /// Reads the register that lies `offset` after `first`.
    Pick {
        to: Reg,
        first: Reg,
        offset: Reg,
    },
    Put {
        first: Reg,
        offset: Reg,
        from: Reg,
    },
    Label(Label),
    Jump(Label),
    JumpIf {
        condition: Reg,
        is: bool,
        target: Label,
    },
    /// Jumps back to the start of a loop, whose round costs `steps`.
    Repeat {
        target: Label,
        steps: u32,
        site: Site,
    },
    Request(Box<Request>),
}

/// Anything that is done for one entity at a time.
#[derive(Clone, Debug)]
pub struct Request {
    pub action: Action,
    pub from: Vec<Reg>,
    pub to: Vec<Reg>,
    pub site: Site,
}

impl Reg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Label {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Site {
    pub fn at(span: Span) -> Self {
        Self(span.start + 1)
    }

    pub fn offset(self) -> u32 {
        self.0.saturating_sub(1)
    }
}

/// How an instruction uses a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
}

impl Instr {
    pub(super) fn visit(&mut self, mut visit: impl FnMut(&mut Reg, Use)) {
        let mut both = |read: &mut [Reg], written: &mut [Reg]| {
            read.iter_mut().for_each(|it| visit(it, Use::Read));
            written.iter_mut().for_each(|it| visit(it, Use::Write));
        };
        let one = std::slice::from_mut;
        match self {
            Self::Apply { op, to, from, .. } => {
                both(&mut from[..op.inputs()], &mut to[..op.outputs()]);
            }
            Self::Copy { to, from } | Self::Assign { to, from } => both(one(from), one(to)),
            Self::Update { op, to, from, .. } => {
                both(&mut [*to], &mut []);
                both(&mut from[..op.inputs() - 1], one(to));
            }
            Self::Pick { to, first, offset } => {
                both(one(first), &mut []);
                both(one(offset), one(to));
            }
            Self::Put { first, offset, from } => {
                both(one(from), &mut []);
                both(one(offset), one(first));
            }
            Self::JumpIf { condition, .. } => both(one(condition), &mut []),
            Self::Request(request) => both(&mut request.from, &mut request.to),
            Self::Label(_) | Self::Jump(_) | Self::Repeat { .. } => {}
        }
    }

    /// Whether it does nothing but write its registers.
    pub(super) fn is_pure(&self) -> bool {
        match self {
            Self::Apply { op, .. } | Self::Update { op, .. } => !op.may_fail(),
            Self::Copy { .. } | Self::Assign { .. } | Self::Pick { .. } | Self::Put { .. } => true,
            Self::Request(request) => request.action.is_pure(),
            Self::Label(_) | Self::Jump(_) | Self::JumpIf { .. } | Self::Repeat { .. } => false,
        }
    }

    pub(super) fn label(&mut self) -> Option<&mut Label> {
        match self {
            Self::Label(label) | Self::Jump(label) => Some(label),
            Self::JumpIf { target, .. } | Self::Repeat { target, .. } => Some(target),
            _ => None,
        }
    }
}
