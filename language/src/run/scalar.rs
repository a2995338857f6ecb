//! The interpreter for one entity at a time, and for sequential code.

use super::budget::Budget;
use super::operands::Operands;
use super::trouble::Trouble;
use crate::ir::{Action, Control, Op, Outcome, Reg, Request, Routine, Site, Step};
use crate::limits::{CALL_DEPTH_MAX, STACK_WORDS_MAX};
use smallvec::SmallVec;
use std::cell::Cell;
use throng_engine::{Error, Result, memory};

/// Does what a routine asks for, but for its calls.
pub trait Host {
    /// Returns the steps that it took beyond the usual.
    fn serve(&mut self, operands: &mut Registers) -> Result<u32>;

    /// A quick way to an item of one word. If it gives nothing, the request is made.
    fn item(&self, _list: u32, _index: u32) -> Option<u32> {
        None
    }

    /// Likewise.
    fn item_mut(&mut self, _list: u32, _index: u32) -> Option<&mut u32> {
        None
    }
}

pub struct Registers<'a> {
    request: &'a Request,
    frame: &'a [Cell<u32>],
    /// Of all the calls in progress.
    pub stack: &'a [Cell<u32>],
}

impl Operands for Registers<'_> {
    #[inline(always)]
    fn request(&self) -> &Request {
        self.request
    }

    #[inline(always)]
    fn get(&self, index: usize) -> u32 {
        self.frame[self.request.from[index].index()].get()
    }

    #[inline(always)]
    fn set(&mut self, index: usize, word: u32) {
        self.frame[self.request.to[index].index()].set(word);
    }
}

impl<'a> Registers<'a> {
    pub fn action(&self) -> &'a Action {
        &self.request.action
    }
}

#[derive(Default)]
pub struct Machine {
    stack: Vec<u32>,
}

/// A call that is in progress, or that was the last at its depth.
struct Call<'r> {
    routine: &'r Routine,
    /// Of its registers on the stack.
    base: usize,
    /// While it waits for a call of its own: where it goes on, and where the results go.
    next: usize,
    results: &'r [Reg],
}

impl Machine {
    /// The values of a parallel routine's constants, and of what its prologue works out.
    pub fn uniforms(routine: &Routine, host: &mut impl Host) -> Result<Vec<u32>, Trouble> {
        let mut machine = Self { stack: routine.constants.clone() };
        machine.stack.resize(routine.registers, 0);
        machine.interpret(&routine.prologue, (routine, &[]), &mut Budget::of_one_entity(), host)?;
        machine.stack.truncate(routine.uniforms);
        Ok(machine.stack)
    }

    /// `uniforms` fill the first registers. [`Self::outputs`] has the result.
    pub fn run(
        &mut self,
        (routine, routines): (&Routine, &[Routine]),
        uniforms: &[u32],
        inputs: impl IntoIterator<Item = u32>,
        budget: &mut Budget,
        host: &mut impl Host,
    ) -> Result<(), Trouble> {
        self.stack.resize(self.stack.len().max(routine.registers), 0);
        self.stack[..uniforms.len()].copy_from_slice(uniforms);
        for (reg, word) in routine.inputs.iter().zip(inputs) {
            reg.iter().for_each(|it| self.stack[it.index()] = word);
        }
        self.interpret(&routine.steps, (routine, routines), budget, host)
    }

    pub fn outputs(&self, routine: &Routine) -> impl Iterator<Item = u32> {
        routine.outputs.iter().map(|it| self.stack[it.index()])
    }

    #[inline(never)]
    fn interpret<'r>(
        &mut self,
        mut steps: &'r [Step],
        (routine, routines): (&'r Routine, &'r [Routine]),
        budget: &mut Budget,
        host: &mut impl Host,
    ) -> Result<(), Trouble> {
        let mut calls =
            SmallVec::<[Call; 1]>::from([Call { routine, base: 0, next: 0, results: &[] }]);
        let (mut calls_now, mut depth, mut next) = (&mut calls[..], 0, 0);
        let mut stack = Cell::from_mut(&mut self.stack[..]).as_slice_of_cells();
        let mut frame = stack;
        loop {
            let get = |reg: &Reg| frame[reg.index()].get();
            let set = |reg: &Reg, word| frame[reg.index()].set(word);
            let step = &steps[next];
            next += 1;
            let control = match step {
                Step::Apply { op, jumps_if, to, from, target, site } => {
                    match op.apply(|index| get(&from[index]), |index, word| set(&to[index], word)) {
                        Outcome::Failed => return Err(complaint(*op, from, frame, *site)),
                        Outcome::Bool(result) if Some(result) == *jumps_if => next = jump(*target),
                        Outcome::Bool(_) | Outcome::Done => {}
                    }
                    continue;
                }
                Step::Control(control) => control,
            };
            let mut make = |request, host: &mut _| {
                let stack = &stack[..calls_now[depth].base + calls_now[depth].routine.registers];
                serve(host, &mut Registers { request, frame, stack })
                    .map(|steps| budget.spent += steps)
            };
            match control {
                Control::Pick { to, first, offset } => set(to, get(&Reg(first.0 + get(offset)))),
                Control::Put { first, offset, from } => set(&Reg(first.0 + get(offset)), get(from)),
                Control::Jump(target) => next = *target as usize,
                Control::JumpIf { condition, is, target } if (get(condition) != 0) == *is => {
                    next = jump(*target)
                }
                Control::JumpIf { .. } => {}
                Control::Repeat { target, steps, site } => {
                    budget.spend(*steps, *site)?;
                    next = *target as usize;
                }
                Control::Count { counter, stride, end, target, steps, site } => {
                    let count = get(counter).wrapping_add(get(stride));
                    set(counter, count);
                    if count != get(end) {
                        budget.spend(*steps, *site)?;
                        next = *target as usize;
                    }
                }
                Control::Item { list, index, to, request } => {
                    match host.item(get(list), get(index)) {
                        Some(word) => set(to, word),
                        None => make(request, host)?,
                    }
                }
                Control::SetItem { list, index, from, request } => {
                    match host.item_mut(get(list), get(index)) {
                        Some(word) => *word = get(from),
                        None => make(request, host)?,
                    }
                }
                Control::Request(request) => make(request, host)?,
                Control::Call(id, request) => {
                    let (callee, caller) = (&routines[id.0], &mut calls_now[depth]);
                    budget.spend(callee.call_steps, request.site)?;
                    (caller.next, caller.results) = (next, &request.to);
                    let (outer_base, base) = (caller.base, caller.base + caller.routine.registers);
                    depth += 1;
                    // Or else its constants are still where the last call left them.
                    if calls_now.get(depth).is_none_or(|last| !std::ptr::eq(last.routine, callee)) {
                        calls.truncate(depth);
                        calls.push(Call { routine: callee, base, next: 0, results: &[] });
                        prepare(&mut self.stack, &calls[depth], depth)
                            .map_err(|error| Trouble { site: request.site, error })?;
                        (calls_now, stack) = (
                            &mut calls[..],
                            Cell::from_mut(&mut self.stack[..]).as_slice_of_cells(),
                        );
                    }
                    (frame, steps, next) = (&stack[base..], &callee.steps, 0);
                    for (to, from) in callee.inputs.iter().zip(&request.from) {
                        to.iter().for_each(|to| {
                            frame[to.index()].set(stack[outer_base + from.index()].get())
                        });
                    }
                }
                Control::Return if depth == 0 => return Ok(()),
                Control::Return => {
                    depth -= 1;
                    let (caller, callee) = (&calls_now[depth], &calls_now[depth + 1]);
                    let outer = &stack[caller.base..];
                    for (to, from) in caller.results.iter().zip(&callee.routine.outputs) {
                        outer[to.index()].set(get(from));
                    }
                    (frame, steps, next) = (outer, &caller.routine.steps, caller.next);
                }
            }
        }
    }
}

/// The compiler would pick the next step without a branch, and the CPU would then have to wait.
#[inline(always)]
fn jump(target: u32) -> usize {
    std::hint::black_box(());
    target as usize
}

/// Returns its steps. It is apart from the loop, which then keeps its state in the CPU's registers.
#[inline(never)]
fn serve(host: &mut impl Host, operands: &mut Registers) -> Result<u64, Trouble> {
    let steps = host.serve(operands).map_err(|error| Trouble { site: blamed(operands), error })?;
    Ok(u64::from(steps) + u64::from(operands.action().steps()))
}

#[cold]
fn complaint(op: Op, from: &[Reg; 4], frame: &[Cell<u32>], site: Site) -> Trouble {
    Trouble { site, error: Error::invalid(op.complaint(|index| frame[from[index].index()].get())) }
}

/// Makes room for a call's registers, and fills in its constants.
#[inline(never)]
fn prepare(stack: &mut Vec<u32>, &Call { routine, base, .. }: &Call, depth: usize) -> Result<()> {
    let end = base + routine.registers;
    if depth > CALL_DEPTH_MAX || end > STACK_WORDS_MAX {
        let cause = format!("calls are nested {} deep, which is the limit", depth - 1);
        return Err(Error::limit(cause + "; this recursion may never end"));
    }
    if end > stack.len() {
        memory::reserve(stack, end - stack.len())?;
        stack.resize(end, 0);
    }
    stack[base..][..routine.constants.len()].copy_from_slice(&routine.constants);
    Ok(())
}

/// An `Err` is blamed on the line that made it.
pub fn blamed(operands: &impl Operands) -> Site {
    match operands.request().action {
        Action::Fail => Site(operands.get(0)),
        _ => operands.request().site,
    }
}
