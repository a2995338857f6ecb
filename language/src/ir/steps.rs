//! A routine's instructions as the scalar interpreter takes them: with no labels, and with the
//! commonest runs of them joined, since choosing the next one is most of its work.

use super::instr::{Instr, Label, Reg, Request, Site};
use super::op::Op;
use super::request::{Action, ListEdit, Question, RoutineId};

/// Each target is the index of a step.
#[derive(Debug)]
pub enum Step {
    /// It jumps if the op gives the `Bool` that is `jumps_if`.
    Apply {
        op: Op,
        jumps_if: Option<bool>,
        to: [Reg; 2],
        from: [Reg; 4],
        target: u32,
        site: Site,
    },
    Control(Control),
}

#[derive(Debug)]
#[repr(u8)]
pub enum Control {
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
    Jump(u32),
    JumpIf {
        condition: Reg,
        is: bool,
        target: u32,
    },
    Repeat {
        target: u32,
        steps: u32,
        site: Site,
    },
    /// Adds to a counter, and repeats unless it has reached its end.
    Count {
        counter: Reg,
        stride: Reg,
        end: Reg,
        target: u32,
        steps: u32,
        site: Site,
    },
    /// One word of a list whose items have one. The request is made only if that fails.
    Item {
        list: Reg,
        index: Reg,
        to: Reg,
        request: Box<Request>,
    },
    SetItem {
        list: Reg,
        index: Reg,
        from: Reg,
        request: Box<Request>,
    },
    Call(RoutineId, Box<Request>),
    Request(Box<Request>),
    Return,
}

pub fn steps(body: &[Instr], labels: usize) -> Vec<Step> {
    let (mut steps, mut places, mut rest) = (Vec::new(), vec![0; labels], body);
    while let Some(first) = rest.first() {
        let (step, len) =
            joined(rest).map_or_else(|| (single(first), 1), |(step, len)| (Some(step), len));
        if let Instr::Label(label) = first {
            places[label.index()] = steps.len() as u32;
        }
        steps.extend(step);
        rest = &rest[len..];
    }
    let end = steps.len() as u32;
    for step in &mut steps {
        use Control::*;
        if let Step::Apply { jumps_if: Some(_), target, .. }
        | Step::Control(
            Jump(target) | JumpIf { target, .. } | Repeat { target, .. } | Count { target, .. },
        ) = step
        {
            *target = places[*target as usize];
        }
        if matches!(step, Step::Control(Jump(target)) if *target == end) {
            *step = Step::Control(Return);
        }
    }
    steps.push(Step::Control(Control::Return));
    steps
}

/// Also says how many instructions it stands for.
fn joined(instrs: &[Instr]) -> Option<(Step, usize)> {
    match *instrs {
        // Only a `for` has these, and it reads nothing of the comparison but the jump.
        [
            Instr::Apply { op: Op::Plus, to: [counter, _], from: [old, stride, ..], .. },
            Instr::Apply { op: Op::Same, to: [is_over, _], from: [new, end, ..], .. },
            Instr::JumpIf { condition, is: true, target: exit },
            Instr::Repeat { target: Label(target), steps, site },
            Instr::Label(next),
            ..,
        ] if [old, new, condition] == [counter, counter, is_over] && exit == next => {
            Some((Step::Control(Control::Count { counter, stride, end, target, steps, site }), 4))
        }
        [
            Instr::Apply { op, to, from, site },
            Instr::JumpIf { condition, is, target: Label(target) },
            ..,
        ] if condition == to[0] && op.gives_bool() => {
            Some((Step::Apply { op, jumps_if: Some(is), to, from, target, site }, 2))
        }
        _ => None,
    }
}

fn single(instr: &Instr) -> Option<Step> {
    let apply =
        |op, to, from, site| Some(Step::Apply { op, jumps_if: None, to, from, target: 0, site });
    Some(Step::Control(match instr.clone() {
        Instr::Apply { op, to, from, site } => return apply(op, to, from, site),
        Instr::Copy { to, from } | Instr::Assign { to, from } => {
            return apply(Op::Copy, [to; 2], [from; 4], Site(1));
        }
        Instr::Update { op, to, from: [a, b], site } => {
            return apply(op, [to; 2], [to, a, b, b], site);
        }
        Instr::Label(_) => return None,
        Instr::Pick { to, first, offset } => Control::Pick { to, first, offset },
        Instr::Put { first, offset, from } => Control::Put { first, offset, from },
        Instr::Jump(Label(target)) => Control::Jump(target),
        Instr::JumpIf { condition, is, target: Label(target) } => {
            Control::JumpIf { condition, is, target }
        }
        Instr::Repeat { target: Label(target), steps, site } => {
            Control::Repeat { target, steps, site }
        }
        Instr::Request(request) => match (&request.action, &request.from[..], &request.to[..]) {
            (Action::Ask(Question::Item { width: 1 }), &[list, index, _], &[to]) => {
                Control::Item { list, index, to, request }
            }
            (Action::List(ListEdit::Put { width: 1 }), &[list, index, _, from], []) => {
                Control::SetItem { list, index, from, request }
            }
            (&Action::Call(routine), ..) => Control::Call(routine, request),
            _ => Control::Request(request),
        },
    }))
}
