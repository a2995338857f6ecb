//! Runs a parallel system's routine over batches of entities, within its budgets.

use super::batches::Batch;
use super::budget::Budget;
use super::effects::Effects;
use super::lanes::{Mask, set_lanes};
use super::operands::Operands;
use super::questions::View;
use super::scalar::{Host, Machine, Registers};
use super::sources::Source;
use super::strips::{Lane, StripHost, Strips, lanes_below};
use super::trouble::Trouble;
use crate::compiled::Parallel;
use crate::ir::{Action, Instr, STRIP_LANES, Strip};
use crate::limits::EFFECT_WORDS_MAX;
use crate::running::Interpreter;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use throng_engine::internal::{Places, State, tests_max};
use throng_engine::{EntityId, Error, Result, Vec3, memory};

pub type Failure = (Option<EntityId>, Error);

/// Sharing a count after every effect would be slow.
const UNSHARED_EFFECT_WORDS_MAX: usize = 1 << 14;
const UNSHARED_STEPS_MAX: u64 = 1 << 24;

/// What all the passes of a routine over one state of the world have in common.
pub struct Workspace {
    uniforms: Vec<u32>,
    /// Their uniform registers are filled already.
    spare_strips: Mutex<Vec<Strips>>,
}

impl Workspace {
    pub fn new(uniforms: Vec<u32>) -> Self {
        Self { uniforms, spare_strips: Mutex::default() }
    }
}

pub struct Pass<'a> {
    system: &'a Parallel,
    workspace: &'a Workspace,
    /// By the number of the search.
    pub sources: Vec<Source>,
    entities: usize,
    has_loops: bool,
    /// The lowest that is known to have failed. No higher one need be run.
    failed_slot: AtomicU32,
    steps: AtomicU64,
    tests: AtomicUsize,
    effect_words: AtomicUsize,
}

impl<'a> Pass<'a> {
    pub fn new(
        system: &'a Parallel,
        workspace: &'a Workspace,
        sources: Vec<Source>,
        entities: usize,
    ) -> Self {
        Self {
            system,
            workspace,
            sources,
            entities,
            has_loops: system.routine.body.iter().any(|it| matches!(it, Instr::Repeat { .. })),
            failed_slot: AtomicU32::new(u32::MAX),
            steps: AtomicU64::new(0),
            tests: AtomicUsize::new(0),
            effect_words: AtomicUsize::new(0),
        }
    }

    pub fn run(&self, batch: &mut impl Batch, view: View) -> Result<Effects, Failure> {
        let (mut strips, routine) =
            (self.strips().map_err(|error| (None, error))?, &self.system.routine);
        let (mut effects, mut failure, mut steps) = (Effects::default(), None, 0);
        let first_cell = batch.first_cell();
        for first in
            (0..batch.rows()).step_by(STRIP_LANES).take_while(|_| self.check_budgets().is_ok())
        {
            let all = batch.lanes(first);
            if all == 0 {
                continue;
            }
            for (input, reg) in routine.inputs.iter().enumerate() {
                reg.iter()
                    .for_each(|it| batch.load(input, first, &mut strips.registers[it.index()]));
            }
            let mut host = BatchHost {
                view,
                pass: self,
                effects: &mut effects,
                batch: &*batch,
                first,
                first_cell,
            };
            let lanes = match self.failed_slot.load(Relaxed) {
                u32::MAX => all,
                slot => lanes_below(all, slot, &host),
            };
            let outcome = match view.running.compiled.interpreter {
                _ if lanes == 0 => Ok(()),
                Interpreter::Strips => strips.run(routine, lanes, &mut host),
                Interpreter::Scalar => self.run_by_lane(&mut strips, lanes, host),
            };
            self.count_steps(&strips, lanes, &mut steps);
            match outcome {
                Ok(()) if lanes == all => {
                    routine.outputs.iter().enumerate().for_each(|(nth, it)| {
                        batch.store(nth, first, &strips.registers[it.index()])
                    });
                }
                Ok(()) => {}
                Err((lane, trouble)) => {
                    self.failed_slot.fetch_min(batch.id(first + lane).slot(), Relaxed);
                    failure = Some((batch.id(first + lane), trouble));
                }
            }
        }
        self.steps.fetch_add(steps, Relaxed);
        self.workspace.spare_strips.lock().push(strips);
        match failure {
            Some((entity, Trouble { site, error })) => {
                Err((Some(entity), view.running.compiled.explain(site, error)))
            }
            None => self
                .share_weight(&mut effects)
                .map(|()| effects.sorted())
                .map_err(|error| (None, error)),
        }
    }

    /// Those of all the entities together. Past one, some entities may not have been run.
    pub fn check_budgets(&self) -> Result<()> {
        let (budget, tests_max) = (Budget::of_all(self.entities), tests_max(self.entities));
        if self.tests.load(Relaxed) > tests_max {
            return Err(Error::limit(format!(
                "its searches would test over {tests_max} pairs, because they reach far or entities are heaped up"
            )));
        }
        if self.steps.load(Relaxed) > budget.max { Err(budget.exceeded()) } else { Ok(()) }
    }

    fn strips(&self) -> Result<Strips> {
        let (spare, routine) = (self.workspace.spare_strips.lock().pop(), &self.system.routine);
        let fresh = || Strips::new(routine, &self.workspace.uniforms, self.sources.len());
        spare.map_or_else(
            || {
                memory::claim((routine.registers + 8 * self.sources.len()) * size_of::<Strip>())
                    .map(|()| fresh())
            },
            Ok,
        )
    }

    /// The scalar interpreter, between the same loads and stores.
    fn run_by_lane(
        &self,
        strips: &mut Strips,
        lanes: Mask,
        host: BatchHost<impl Batch>,
    ) -> Result<(), (usize, Trouble)> {
        let (routine, mut machine) = (&self.system.routine, Machine::default());
        let found = self.sources.iter().map(|_| Default::default()).collect();
        let mut host = LaneHost { host, lane: 0, found };
        strips.begin(lanes);
        let mut by_slot = Vec::from_iter(set_lanes(lanes));
        by_slot.sort_by_key(|lane| host.host.id(*lane).slot());
        for lane in by_slot {
            let inputs = routine
                .inputs
                .iter()
                .map(|reg| reg.map_or(0, |it| strips.registers[it.index()].0[lane]));
            let budget = &mut Budget::of_one_entity();
            host.lane = lane;
            machine
                .run((routine, &[]), &self.workspace.uniforms, inputs, budget, &mut host)
                .map_err(|it| (lane, it))?;
            strips.add_steps(lane, budget.spent as u32);
            for (reg, word) in routine.outputs.iter().zip(machine.outputs(routine)) {
                strips.registers[reg.index()].0[lane] = word;
            }
        }
        Ok(())
    }

    /// Once the system has failed, the search for a lower slot is charged for whole strips.
    fn count_steps(&self, strips: &Strips, lanes: Mask, unshared: &mut u64) {
        if self.has_loops && lanes != 0 {
            let [all, longest] = strips.steps_taken();
            let has_failed = self.failed_slot.load(Relaxed) != u32::MAX;
            *unshared += if has_failed { longest * STRIP_LANES as u64 } else { all };
        }
        // Threads that shared their counts after every strip would wait on each other.
        if *unshared > UNSHARED_STEPS_MAX {
            self.steps.fetch_add(std::mem::take(unshared), Relaxed);
        }
    }

    fn share_weight(&self, effects: &mut Effects) -> Result<()> {
        let new = effects.take_weight_words();
        match self.effect_words.fetch_add(new, Relaxed) + new <= EFFECT_WORDS_MAX {
            true => Ok(()),
            false => Err(Error::limit(format!(
                "what one parallel system does to others may take {} MiB at most",
                (EFFECT_WORDS_MAX * size_of::<u32>()) >> 20
            ))),
        }
    }
}

struct BatchHost<'a, B> {
    view: View<'a>,
    pass: &'a Pass<'a>,
    effects: &'a mut Effects,
    batch: &'a B,
    /// The row of the strip's first lane.
    first: usize,
    /// The number of the batch's first entity, if that is a cell.
    first_cell: Option<usize>,
}

impl<B: Batch> BatchHost<'_, B> {
    #[inline(always)]
    fn answer(
        &mut self,
        action: &Action,
        lane: usize,
        operands: &mut impl Operands,
    ) -> Result<u32> {
        match action {
            Action::Ask(question) => self.view.answer(question, operands),
            Action::Defer(effect) => {
                match &self.view.running.compiled.code.effects[*effect].sum {
                    Some(sum) => self
                        .effects
                        .add_term(*effect, sum.constant.unwrap_or_else(|| operands.get(0))),
                    None => self.effects.add(self.id(lane), *effect, operands)?,
                }
                if self.effects.weight_words() > UNSHARED_EFFECT_WORDS_MAX {
                    self.pass.share_weight(self.effects)?;
                }
                Ok(0)
            }
            Action::Fail => Err(self.view.unhandled(operands.get(1))),
            _ => unreachable!("a parallel system is given no other request"),
        }
    }
}

impl<B: Batch> StripHost for BatchHost<'_, B> {
    #[inline(always)]
    fn serve(&mut self, operands: &mut Lane) -> Result<u32> {
        self.answer(operands.action(), operands.lane, operands)
    }

    #[inline(always)]
    fn id(&self, lane: usize) -> EntityId {
        self.batch.id(self.first + lane)
    }

    #[inline(always)]
    fn first_cell(&self) -> Option<usize> {
        self.first_cell.map(|it| it + self.first)
    }

    #[inline(always)]
    fn source(&self, number: usize) -> (&Source, &State) {
        (&self.pass.sources[number], self.view.state())
    }

    fn count_tests(&self, tests: usize) -> Result<()> {
        self.pass.tests.fetch_add(tests, Relaxed);
        self.pass.check_budgets()
    }
}

/// For the scalar interpreter.
struct LaneHost<'a, B> {
    host: BatchHost<'a, B>,
    lane: usize,
    /// For each search: its places, how many have been taken, and its centre.
    found: Vec<(Places, usize, Vec3)>,
}

impl<B: Batch> Host for LaneHost<'_, B> {
    fn serve(&mut self, operands: &mut Registers) -> Result<u32> {
        let (action, host) = (operands.action(), &mut self.host);
        let (Action::Search(search) | Action::Next(search, _)) = action else {
            return host.answer(action, self.lane, operands);
        };
        let ((source, state), (places, taken, center)) =
            (host.source(search.number), &mut self.found[search.number]);
        if let Action::Search(_) = action {
            (places.len, *taken) = (0, 0);
            *center =
                if search.kind.is_by_distance() { operands.floats(0).into() } else { Vec3::ZERO };
            host.count_tests(source.list(state, operands, host.id(self.lane), places)?)?;
        } else {
            let place = places.all()[..places.len].get(*taken);
            operands.set(0, place.is_some().into());
            for (place, nth) in
                place.into_iter().flat_map(|it| (0..search.words().len()).map(move |nth| (it, nth)))
            {
                operands.set(1 + nth, source.word(state, *place as usize, nth, *center));
            }
            *taken += 1;
        }
        Ok(0)
    }
}
