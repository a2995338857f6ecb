//! One run of a parallel system over all the entities that fit it.

use super::batches::{Input, Sorted, Stored};
use super::effects::{Effects, Replay};
use super::pass::{Failure, Pass, Workspace};
use super::questions::{RandomKey, View};
use super::scalar::{Host, Machine, Registers};
use super::sequential::Sequential;
use super::sources::Source;
use super::trouble::Trouble;
use crate::compiled::Parallel;
use crate::ir::{Action, Instr, STRIP_LANES, Search, SearchKind, Site};
use crate::running::Running;
use bytemuck::cast_slice;
use rayon::prelude::*;
use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use throng_engine::internal::{Entry, Grid, LANES, Origin, Raycast, State, WordAccess, prefetch};
use throng_engine::{Result, Tick, memory};

/// Fewer entities have all their neighbours in the cache, in any order.
const SORTED_ENTITIES_MIN: usize = 2048;
const SORTED_TASK_ENTITIES: usize = 8 * STRIP_LANES;

pub fn run_parallel(
    tick: &mut Tick,
    running: Arc<Running>,
    system: &Parallel,
    origin: Origin,
    key: RandomKey,
) -> Result<()> {
    let (world, compiled) = (tick.world(), running.compiled.clone());
    let (state, explain) = (world.state(), |error| compiled.explain(Site(origin.site), error));
    let members = state.members(system.with, system.without);
    let mut batches = Vec::new();
    if members.count() > 0 {
        let grid = state.grid();
        let uniforms = Machine::uniforms(
            &system.routine,
            &mut Prologue(View::of(state, &grid, &running, key)),
        );
        let uniforms = uniforms.map_err(|Trouble { site, error }| compiled.explain(site, error))?;
        let radius = |search: &Search| shared_radius(system, search, &uniforms);
        let sources = system.searches.iter().map(|it| Source::new(world, it, radius(it)));
        let sources = sources.collect::<Result<_>>().map_err(explain)?;
        Raycast::expect(state, if system.casts_rays { members.count() } else { 0 })
            .map_err(explain)?;

        let by_distance = system.searches.iter().find(|it| it.kind.is_by_distance());
        let is_sorted = members.count() >= SORTED_ENTITIES_MIN && members.have_positions();
        let range = by_distance.filter(|_| is_sorted).map(|it| radius(it));
        let workspace = Workspace::new(uniforms.clone());
        let pass = Pass::new(system, &workspace, sources, members.count());
        let blamed = Origin { site: system.moved_at.map_or(origin.site, |it| it.0), ..origin };
        let run = Run { pass: &pass, system, running: &running, grid: &grid, origin: blamed, key };
        let outcome = match range {
            Some(range) => run.in_spatial_order(tick, range),
            None => run.in_stored_order(tick),
        };
        pass.check_budgets().map_err(|error| tick.fail(None, explain(error)))?;
        batches = outcome?;
    }
    let replay = Replay { system, effects: &compiled.code.effects, origin, key };
    let replayed =
        replay.run(&batches, &mut Sequential::new(tick.state_mut(), running, origin.system, key));
    replayed.map_err(|(entity, error)| tick.fail(entity, error))
}

/// That of a `near`, if it is the same for every entity, and valid.
fn shared_radius(system: &Parallel, search: &Search, uniforms: &[u32]) -> Option<f32> {
    let radius = system.routine.body.iter().find_map(|instr| match instr {
        Instr::Request(request) if matches!(&request.action, Action::Search(it) if it.number == search.number) => {
            uniforms.get(request.from.get(3)?.index())
        }
        _ => None,
    });
    let radius = f32::from_bits(*radius?);
    (search.kind == SearchKind::Near && radius >= 0.0).then(|| radius.min(f32::MAX))
}

struct Run<'a> {
    pass: &'a Pass<'a>,
    system: &'a Parallel,
    running: &'a Running,
    grid: &'a Result<Option<Grid>>,
    origin: Origin,
    key: RandomKey,
}

impl Run<'_> {
    fn in_stored_order(&self, tick: &mut Tick) -> Result<Vec<Effects>> {
        let (state, Parallel { with, without, read, written, reads_others, .. }) =
            (tick.world().state(), self.system);
        let access = WordAccess::new(state, [*with, *without], [read, written], *reads_others);
        let (resources, now) = (state.resource_records().to_vec(), state.tick());
        tick.for_each_block(&access, self.origin, |block| {
            let (state, texts, running) = (block.state(), block.texts(), self.running);
            let view = View {
                state,
                grid: self.grid,
                resources: &resources,
                texts,
                running,
                lists: None,
                angles: None,
                tick: now,
                key: self.key,
            };
            self.pass.run(&mut Stored::new(block, &access, view.grid()), view)
        })
    }

    /// Works out all the new values beside the world, and then stores them block by block.
    fn in_spatial_order(&self, tick: &mut Tick, range: Option<f32>) -> Result<Vec<Effects>> {
        let (state, system) = (tick.world().state(), self.system);
        let (members, width) = (state.members(system.with, system.without), system.written.len());
        let index = members.cell_index(range)?;
        let of_entry = |byte: usize| {
            Input::Sorted(&cast_slice(index.entries())[byte / size_of::<u32>()..], LANES)
        };
        let gathered = |word| {
            self.pass.sources.iter().find_map(|it| {
                Some(Input::Sorted(
                    &it.records.as_flattened()[it.spot_of(&index, word)?..],
                    it.packs * LANES,
                ))
            })
        };
        let read = system.read.iter().map(|word| match *word {
            (State::TRANSFORM, axis @ 0..3) => {
                of_entry(offset_of!(Entry, words) + axis * size_of::<u32>())
            }
            word => gathered(word).unwrap_or_else(|| Input::Stored(members.word(word))),
        });
        let inputs = Vec::from_iter(
            [offset_of!(Entry, slot), offset_of!(Entry, generation)]
                .map(of_entry)
                .into_iter()
                .chain(read),
        );
        let mut outputs = state.buffers().take((members.count() * width.max(1)).div_ceil(LANES))?;
        memory::claim(members.address_end() * size_of::<u32>())?;
        let places = Vec::from_iter((0..members.address_end()).map(|_| AtomicU32::new(0)));

        let shares = outputs.as_flattened_mut().par_chunks_mut(SORTED_TASK_ENTITIES * width.max(1));
        let tasks = index
            .entries()
            .par_chunks(SORTED_TASK_ENTITIES)
            .zip(shares)
            .enumerate()
            .with_max_len(4);
        let outcomes = tasks.map(|(task, (entries, outputs))| {
            let _span = throng_engine::spans::work(self.origin.system);
            let own = entries.iter().zip((task * SORTED_TASK_ENTITIES) as u32..);
            own.for_each(|(entry, place)| places[entry.address as usize].store(place, Relaxed));
            self.pass.run(
                &mut Sorted {
                    entries,
                    place: task * SORTED_TASK_ENTITIES,
                    inputs: &inputs,
                    outputs,
                    width,
                },
                View::of(state, self.grid, self.running, self.key),
            )
        });
        let outcomes: Vec<Result<Effects, Failure>> = outcomes.collect();
        let access =
            WordAccess::new(state, [system.with, system.without], [&[], &system.written], false);
        let failures = outcomes.iter().filter_map(|it| it.as_ref().err());
        if let Some((entity, error)) =
            failures.min_by_key(|(entity, _)| entity.map(|it| it.slot())).cloned()
        {
            return Err(tick.fail(entity, error));
        }
        self.pass.check_budgets()?;

        let outputs = outputs.as_flattened();
        tick.for_each_block(&access, self.origin, |block| {
            let (mut strip, own) = ([0; STRIP_LANES], &places[block.address()..][..block.rows()]);
            for (nth, places) in own.chunks(STRIP_LANES).enumerate() {
                let next = own.iter().skip((nth + 1) * STRIP_LANES).take(STRIP_LANES);
                next.for_each(|place| prefetch(outputs, place.load(Relaxed) as usize * width));
                for word in 0..width {
                    strip.iter_mut().zip(places).for_each(|(to, place)| {
                        *to = outputs[place.load(Relaxed) as usize * width + word]
                    });
                    access.store(block, word, nth * STRIP_LANES, &strip);
                }
            }
            Ok(())
        })?;
        Ok(outcomes.into_iter().flatten().collect())
    }
}

pub struct Prologue<'a>(pub View<'a>);

impl Host for Prologue<'_> {
    fn serve(&mut self, operands: &mut Registers) -> Result<u32> {
        let Action::Ask(question) = operands.action() else { unreachable!("a prologue only asks") };
        self.0.answer(question, operands)
    }
}
