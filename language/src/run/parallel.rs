//! One run of a parallel system over all the entities that fit it.

use super::budget::Budget;
use super::effects::{Effects, Replay};
use super::operands::Operands;
use super::questions::{RandomKey, View};
use super::scalar::{Host, Machine, Registers};
use super::sequential::Sequential;
use super::strips::{Mask, Strips, set_lanes};
use super::trouble::Trouble;
use crate::compiled::Parallel;
use crate::ir::{Action, Instr, STRIP_LANES, Site, Strip};
use crate::limits::EFFECT_WORDS_MAX;
use crate::running::{Interpreter, Running};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};
use throng_engine::internal::{Block, Origin, WordAccess};
use throng_engine::{EntityId, Error, Result, Tick, memory};

type Failure = (Option<EntityId>, Error);

/// Sharing a count after every effect would be slow.
const UNSHARED_EFFECT_WORDS_MAX: usize = 1 << 14;

pub fn run_parallel(
    tick: &mut Tick,
    running: Arc<Running>,
    system: &Parallel,
    origin: Origin,
    key: RandomKey,
) -> Result<()> {
    let state = tick.world().state();
    let Parallel { routine, with, without, read, written, written_ids, reads_others, moved_at } =
        system;
    let access = WordAccess::new(state, [*with, *without], [read, written], *reads_others);
    let (entities, compiled) = (access.count(state), running.compiled.clone());
    if entities == 0 {
        return Ok(());
    }
    let uniforms = Machine::uniforms(routine, &mut Prologue(View::of(state, &running, key)));
    let (resources, now) = (state.resource_records().to_vec(), state.tick());
    let pass = Pass {
        system,
        access: &access,
        uniforms: uniforms.map_err(|Trouble { site, error }| compiled.explain(site, error))?,
        has_loops: routine.body.iter().any(|it| matches!(it, Instr::Repeat { .. })),
        budget: Budget::of_all(entities),
        spare_strips: Mutex::default(),
        failed_slot: AtomicU32::new(u32::MAX),
        steps: AtomicU64::new(0),
        effect_words: AtomicUsize::new(0),
    };
    let blamed = Origin { site: moved_at.map_or(origin.site, |it| it.0), ..origin };
    let blocks = tick.for_each_block(&access, blamed, |block| {
        let (state, texts) = (block.state(), block.texts());
        let view = View {
            state,
            resources: &resources,
            texts,
            running: &running,
            lists: None,
            angles: None,
            tick: now,
            key,
        };
        pass.block(block, view)
    })?;
    if pass.is_over_budget() {
        return Err(compiled.explain(Site(origin.site), pass.budget.exceeded()));
    }
    let replay = Replay { effects: &compiled.code.effects, written_ids, origin };
    let replayed =
        replay.run(&blocks, &mut Sequential::new(tick.state_mut(), running, origin.system, key));
    replayed.map_err(|(entity, error)| tick.fail(entity, error))
}

struct Pass<'a> {
    system: &'a Parallel,
    access: &'a WordAccess,
    uniforms: Vec<u32>,
    has_loops: bool,
    budget: Budget,
    /// Their uniform registers are filled already.
    spare_strips: Mutex<Vec<Strips>>,
    /// The lowest that is known to have failed. No higher one need be run.
    failed_slot: AtomicU32,
    steps: AtomicU64,
    effect_words: AtomicUsize,
}

impl Pass<'_> {
    fn block(&self, block: &mut Block, view: View) -> Result<Effects, Failure> {
        let mut strips = self.strips().map_err(|error| (None, error))?;
        let mut host = BlockHost {
            view,
            pass: self,
            effects: Effects::default(),
            shared_words: 0,
            entity: EntityId::default(),
        };
        let mut failure = None;
        for first in (0..block.rows()).step_by(STRIP_LANES).take_while(|_| !self.is_over_budget()) {
            let all = Mask::MAX >> (STRIP_LANES - STRIP_LANES.min(block.rows() - first));
            self.load(block, first, &mut strips);
            let lanes = all & strips.lanes_below(self.failed_slot.load(Relaxed));
            let entity = |lane: usize| block.id(first + lane);
            let outcome = match view.running.compiled.interpreter {
                _ if lanes == 0 => Ok(()),
                Interpreter::Strips => {
                    strips.run(&self.system.routine, lanes, |request, operands| {
                        host.answer(&request.action, entity(operands.lane), operands)
                    })
                }
                Interpreter::Scalar => self.run_by_lane(&mut strips, lanes, entity, &mut host),
            };
            self.count_steps(&strips, lanes);
            match outcome {
                Ok(()) if lanes == all => self.store(block, first, &strips),
                Ok(()) => {}
                Err((lane, trouble)) => {
                    self.failed_slot.fetch_min(entity(lane).slot(), Relaxed);
                    failure = Some((entity(lane), trouble));
                }
            }
        }
        self.spare_strips.lock().push(strips);
        match failure {
            Some((entity, Trouble { site, error })) => {
                Err((Some(entity), view.running.compiled.explain(site, error)))
            }
            None => host.share_weight().map(|()| host.effects).map_err(|error| (None, error)),
        }
    }

    fn strips(&self) -> Result<Strips> {
        let (spare, routine) = (self.spare_strips.lock().pop(), &self.system.routine);
        spare.map_or_else(
            || {
                memory::claim(routine.registers * size_of::<Strip>())?;
                Ok(Strips::new(routine, &self.uniforms))
            },
            Ok,
        )
    }

    fn load(&self, block: &Block, first: usize, strips: &mut Strips) {
        block.load_ids(0, first, &mut strips.slots.0);
        for (index, reg) in self.system.routine.inputs.iter().enumerate() {
            let Some(reg) = reg else { continue };
            let words = &mut strips.registers[reg.index()].0;
            match index.checked_sub(2) {
                Some(nth) => self.access.load(block, nth, first, words),
                None => block.load_ids(index, first, words),
            }
        }
    }

    fn store(&self, block: &mut Block, first: usize, strips: &Strips) {
        for (nth, reg) in self.system.routine.outputs.iter().enumerate() {
            self.access.store(block, nth, first, &strips.registers[reg.index()].0);
        }
    }

    /// The scalar interpreter, between the same loads and stores.
    fn run_by_lane(
        &self,
        strips: &mut Strips,
        lanes: Mask,
        entity: impl Fn(usize) -> EntityId,
        host: &mut BlockHost,
    ) -> Result<(), (usize, Trouble)> {
        let (routine, mut machine) = (&self.system.routine, Machine::default());
        let mut by_slot = Vec::from_iter(set_lanes(lanes));
        by_slot.sort_by_key(|lane| strips.slots.0[*lane]);
        for lane in by_slot {
            let inputs = routine
                .inputs
                .iter()
                .map(|reg| reg.map_or(0, |it| strips.registers[it.index()].0[lane]));
            let budget = &mut Budget::of_one_entity();
            host.entity = entity(lane);
            machine
                .run((routine, &[]), &self.uniforms, inputs, budget, host)
                .map_err(|it| (lane, it))?;
            strips.steps.0[lane] = budget.spent as u32;
            for (reg, word) in routine.outputs.iter().zip(machine.outputs(routine)) {
                strips.registers[reg.index()].0[lane] = word;
            }
        }
        Ok(())
    }

    /// Once the system has failed, the search for a lower slot is charged for whole strips.
    fn count_steps(&self, strips: &Strips, lanes: Mask) {
        if self.has_loops {
            let steps = set_lanes(lanes).map(|lane| u64::from(strips.steps.0[lane]));
            let steps = match self.failed_slot.load(Relaxed) {
                u32::MAX => steps.sum(),
                _ => steps.max().unwrap_or(0) * STRIP_LANES as u64,
            };
            self.steps.fetch_add(steps, Relaxed);
        }
    }

    fn is_over_budget(&self) -> bool {
        self.steps.load(Relaxed) > self.budget.max
    }
}

struct BlockHost<'a> {
    view: View<'a>,
    pass: &'a Pass<'a>,
    effects: Effects,
    /// How much of their weight the pass has been told of.
    shared_words: usize,
    /// The one that the scalar interpreter is running.
    entity: EntityId,
}

impl BlockHost<'_> {
    #[inline(always)]
    fn answer(
        &mut self,
        action: &Action,
        entity: EntityId,
        operands: &mut impl Operands,
    ) -> Result<u32> {
        match action {
            Action::Ask(question) => self.view.answer(question, operands),
            Action::Defer(effect) => {
                self.effects.add(entity, *effect, operands)?;
                if self.effects.weight_words() > self.shared_words + UNSHARED_EFFECT_WORDS_MAX {
                    self.share_weight()?;
                }
                Ok(0)
            }
            Action::Fail => Err(self.view.unhandled(operands.get(1))),
            _ => unreachable!("a parallel system is given no other request"),
        }
    }

    fn share_weight(&mut self) -> Result<()> {
        let new = self.effects.weight_words() - self.shared_words;
        self.shared_words += new;
        match self.pass.effect_words.fetch_add(new, Relaxed) + new <= EFFECT_WORDS_MAX {
            true => Ok(()),
            false => Err(Error::limit(format!(
                "what one parallel system does to others may take {} MiB at most",
                (EFFECT_WORDS_MAX * size_of::<u32>()) >> 20
            ))),
        }
    }
}

impl Host for BlockHost<'_> {
    fn serve(&mut self, operands: &mut Registers) -> Result<u32> {
        self.answer(operands.action(), self.entity, operands)
    }
}

struct Prologue<'a>(View<'a>);

impl Host for Prologue<'_> {
    fn serve(&mut self, operands: &mut Registers) -> Result<u32> {
        let Action::Ask(question) = operands.action() else { unreachable!("a prologue only asks") };
        self.0.answer(question, operands)
    }
}
