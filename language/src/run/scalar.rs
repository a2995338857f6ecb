//! The interpreter for one entity at a time, and for sequential code.

use super::budget::Budget;
use super::operands::Operands;
use super::trouble::Trouble;
use crate::ir::{Action, Instr, Reg, Request, Routine, Site};
use crate::limits::{CALL_DEPTH_MAX, STACK_WORDS_MAX};
use std::cell::Cell;
use throng_engine::{Error, Result};

/// Does what a routine asks for, but for its calls.
pub trait Host {
    /// Returns the steps that it took beyond the usual.
    fn serve(&mut self, operands: &mut Registers) -> Result<u32>;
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

/// A call in progress.
#[derive(Clone, Copy)]
struct Frame<'r> {
    routine: &'r Routine,
    /// Of its registers on the stack.
    base: usize,
    next: usize,
}

impl Machine {
    /// The values of a parallel routine's constants, and of what its prologue works out.
    pub fn uniforms(routine: &Routine, host: &mut impl Host) -> Result<Vec<u32>, Trouble> {
        let mut words = routine.constants.clone();
        words.resize(routine.uniforms, 0);
        let registers = Cell::from_mut(&mut words[..]).as_slice_of_cells();
        run_until_call(
            &routine.prologue,
            &[],
            &mut 0,
            [registers; 2],
            &mut Budget::of_one_entity(),
            host,
        )?;
        Ok(words)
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
        self.make_room(routine.registers);
        self.stack[..uniforms.len()].copy_from_slice(uniforms);
        for (reg, word) in routine.inputs.iter().zip(inputs) {
            reg.iter().for_each(|it| self.stack[it.index()] = word);
        }
        let (mut frame, mut callers) = (Frame { routine, base: 0, next: 0 }, Vec::new());
        loop {
            let Routine { body, labels, registers, .. } = frame.routine;
            let stack =
                Cell::from_mut(&mut self.stack[..frame.base + registers]).as_slice_of_cells();
            match run_until_call(
                body,
                labels,
                &mut frame.next,
                [&stack[frame.base..], stack],
                budget,
                host,
            )? {
                Some(call @ Request { action: Action::Call(id), site, .. }) => {
                    let callee =
                        Frame { routine: &routines[id.0], base: frame.base + registers, next: 0 };
                    self.enter(callee, &call.from, frame.base, callers.len(), budget)
                        .map_err(|error| Trouble { site: *site, error })?;
                    callers.push((std::mem::replace(&mut frame, callee), &call.to));
                }
                _ => {
                    let Some((caller, results)) = callers.pop() else { return Ok(()) };
                    for (to, from) in results.iter().zip(&frame.routine.outputs) {
                        self.stack[caller.base + to.index()] =
                            self.stack[frame.base + from.index()];
                    }
                    frame = caller;
                }
            }
        }
    }

    pub fn outputs(&self, routine: &Routine) -> impl Iterator<Item = u32> {
        routine.outputs.iter().map(|it| self.stack[it.index()])
    }

    #[inline]
    fn enter(
        &mut self,
        callee: Frame,
        arguments: &[Reg],
        caller_base: usize,
        depth: usize,
        budget: &mut Budget,
    ) -> Result<()> {
        let Frame { routine, base, .. } = callee;
        budget.spent += (routine.body.len() + routine.constants.len() + arguments.len()) as u64;
        if budget.spent > budget.max {
            return Err(budget.exceeded());
        }
        if depth == CALL_DEPTH_MAX || base + routine.registers > STACK_WORDS_MAX {
            return Err(too_deep(depth));
        }
        if self.stack.len() < base + routine.registers {
            throng_engine::memory::reserve(&mut self.stack, routine.registers)?;
            self.make_room(base + routine.registers);
        }
        self.stack[base..][..routine.constants.len()].copy_from_slice(&routine.constants);
        for (to, from) in routine.inputs.iter().zip(arguments) {
            to.iter().for_each(|to| {
                self.stack[base + to.index()] = self.stack[caller_base + from.index()]
            });
        }
        Ok(())
    }

    fn make_room(&mut self, words: usize) {
        self.stack.resize(self.stack.len().max(words), 0);
    }
}

/// Runs from `resumed` to a call, which it returns, or to the end.
#[inline(always)]
fn run_until_call<'r>(
    body: &'r [Instr],
    labels: &[u32],
    resumed: &mut usize,
    [frame, stack]: [&[Cell<u32>]; 2],
    budget: &mut Budget,
    host: &mut impl Host,
) -> Result<Option<&'r Request>, Trouble> {
    let get = |reg: &Reg| frame[reg.index()].get();
    let mut next = *resumed;
    while let Some(instr) = body.get(next) {
        next += 1;
        match instr {
            Instr::Apply { op, to, from, site } => {
                let read = |index: usize| get(&from[index]);
                if !op.apply(read, |index, word| frame[to[index].index()].set(word)) {
                    return Err(Trouble { site: *site, error: Error::invalid(op.complaint(read)) });
                }
            }
            Instr::Copy { to, from } | Instr::Assign { to, from } => {
                frame[to.index()].set(get(from))
            }
            Instr::Pick { to, first, offset } => {
                frame[to.index()].set(frame[first.index() + get(offset) as usize].get());
            }
            Instr::Put { first, offset, from } => {
                frame[first.index() + get(offset) as usize].set(get(from))
            }
            Instr::Label(_) => {}
            Instr::Jump(target) => next = labels[target.index()] as usize + 1,
            Instr::JumpIf { condition, is, target } => {
                if (get(condition) != 0) == *is {
                    next = labels[target.index()] as usize + 1;
                }
            }
            Instr::Repeat { target, steps, site } => {
                budget.spent += u64::from(*steps);
                if budget.spent > budget.max {
                    return Err(Trouble { site: *site, error: budget.exceeded() });
                }
                next = labels[target.index()] as usize + 1;
            }
            Instr::Request(request) if let Action::Call(_) = request.action => {
                *resumed = next;
                return Ok(Some(request));
            }
            Instr::Request(request) => {
                let operands = &mut Registers { request, frame, stack };
                let steps = host
                    .serve(operands)
                    .map_err(|error| Trouble { site: blamed(operands), error })?;
                budget.spent += u64::from(steps) + u64::from(request.action.steps());
            }
        }
    }
    Ok(None)
}

/// An `Err` is blamed on the line that made it.
pub fn blamed(operands: &impl Operands) -> Site {
    match operands.request().action {
        Action::Fail => Site(operands.get(0)),
        _ => operands.request().site,
    }
}

#[cold]
fn too_deep(depth: usize) -> Error {
    Error::limit(format!(
        "calls are nested {depth} deep, which is the limit; this recursion may never end"
    ))
}
