//! The runs of a program's code: its systems, actions, calls and set-up.

use crate::compiled::{Export, Phase, System};
use crate::ir::{RoutineId, Word};
use crate::json::{self, BYTES_A_WORD, Reader};
use crate::run::{RandomKey, Sequential, run_parallel};
use crate::running::{Compiled, Running};
use crate::shown::Shown;
use crate::types::Type;
use parking_lot::Mutex;
use serde_json::Value as Json;
use std::collections::BTreeSet;
use std::sync::Arc;
use throng_engine::internal::{ActionKind, Datum, Origin, State, hash_text, unknown_name};
use throng_engine::{Catalog, Error, ErrorCode, Fault, Random, Result, Tick, World, memory};

/// Adds its systems and its actions.
pub fn register(compiled: &Arc<Compiled>, catalog: &mut Catalog) {
    for (stage_index, stage) in compiled.code.stages.iter().enumerate() {
        let frames = stage.systems.iter().enumerate().filter(|(_, it)| it.frame.is_some());
        let frames = Vec::from_iter(frames.map(|(index, it)| (index, lasting(&it.name))));
        for (round, &(index, name)) in
            (0..stage.rounds).flat_map(|it| frames.iter().map(move |frame| (it, frame)))
        {
            let compiled = compiled.clone();
            catalog.add_round(name, move |tick| {
                let system = &compiled.code.stages[stage_index].systems[index];
                system
                    .frame
                    .iter()
                    .try_for_each(|frame| run_system(tick, system, frame, name, round))
            });
        }
    }
    for action in &compiled.code.actions {
        let (kind, routine) = (
            if action.is_sliders { ActionKind::Slider } else { ActionKind::Button },
            action.routine,
        );
        catalog.add_action(
            &action.name,
            kind,
            Box::new(move |world, target, value| {
                let inputs = [target.to_bits().to_vec(), value.to_vec()].concat();
                between_ticks(world.state_mut(), |it| it.run(routine, inputs).map(drop))
            }),
        );
    }
}

/// The top-level statements.
pub fn set_up(state: &mut State, running: Running) -> Result<()> {
    let (routine, key) = (running.compiled.code.setup, key(state, "", 0));
    set_globals(state, running, key, [routine])
}

/// Runs routines that set top-level `let`s, and leaves the program in the state.
pub fn set_globals(
    state: &mut State,
    running: Running,
    key: RandomKey,
    routines: impl IntoIterator<Item = RoutineId>,
) -> Result<()> {
    let mut sequential = Sequential::new(state, running.into(), "", key);
    routines
        .into_iter()
        .try_for_each(|routine| sequential.run(routine, []).map(drop))
        .map_err(as_fault)?;
    let mut running = sequential.world.running;
    Arc::make_mut(&mut running).rows = None;
    state.set_program(running);
    settle(state)
}

/// The `start` of each system.
pub fn start(world: &mut World, compiled: &Compiled) -> Result<()> {
    for system in compiled.code.stages.iter().flat_map(|it| &it.systems) {
        let (Some(start), name) = (&system.start, lasting(&system.name)) else { continue };
        world.run_once(name, |tick| run_system(tick, system, start, name, 0)).map_err(|fault| {
            let entity = fault.entity.map(|it| format!("entity {it}: ")).unwrap_or_default();
            Error::new(
                ErrorCode::Fault,
                format!("the start of {name} failed: {entity}{}", fault.message),
            )
        })?;
    }
    settle(world.state_mut())
}

/// `arguments` are an array, or an object with the parameters' names.
pub fn call(world: &mut World, name: &str, arguments: &Json) -> Result<Datum> {
    let compiled = Running::of(world.state())?.compiled.clone();
    let exports = &compiled.code.exports;
    let unknown = || {
        Error::invalid(unknown_name(
            "exported function",
            name,
            exports.iter().map(|it| it.name.as_str()),
        ))
    };
    let export = exports.iter().find(|it| it.name == name).ok_or_else(unknown)?;
    let arguments = in_order(export, arguments)?;
    world.transaction(|world| {
        between_ticks(world.state_mut(), |it| {
            let mut reader = Reader { texts: it.world.state.texts(), lists: &mut it.world.lists };
            let inputs = export.parameters.iter().zip(arguments).map(|((name, ty), json)| {
                reader.value(ty, json).map_err(|error| error.at(format_args!("args: {name}")))
            });
            let inputs = inputs.collect::<Result<Vec<_>>>()?.concat();
            let words = Vec::from_iter(it.run(export.routine, inputs).map_err(as_fault)?);
            let ty = if let Type::Res(value) = &export.result { value } else { &export.result };
            let view = it.world.view();
            let value = Shown { ty, words: &words, texts: view.texts, lists: view.list_view() };
            value.check(&mut Vec::new()).map_err(|error| as_fault(error.at(name)))?;
            let lists = ty.list_word().map_or(0, |_| it.world.lists.words());
            memory::claim(lists * BYTES_A_WORD).map(|()| json::datum(value))
        })
    })
}

fn in_order<'j>(export: &Export, arguments: &'j Json) -> Result<Vec<&'j Json>> {
    let names = export.parameters.iter().map(|(name, _)| name);
    let (given, found): (usize, Vec<&Json>) = match arguments {
        Json::Null => (0, Vec::new()),
        Json::Array(items) => (items.len(), items.iter().collect()),
        Json::Object(members) => {
            (members.len(), names.filter_map(|name| members.get(name)).collect())
        }
        _ => (usize::MAX, Vec::new()),
    };
    match [given, found.len()] == [export.parameters.len(); 2] {
        true => Ok(found),
        false => Err(Error::invalid(format!(
            "args: expected a list or an object that fits {}",
            export.signature()
        ))),
    }
}

fn run_system(
    tick: &mut Tick,
    system: &System,
    phase: &Phase,
    name: &'static str,
    round: u32,
) -> Result<()> {
    let state = tick.state_mut();
    let (running, key) = (Running::of(state)?, key(state, name, round));
    match phase {
        Phase::Sequential(routine) => {
            Sequential::new(state, running, name, key).run(*routine, []).map(drop)
        }
        Phase::Parallel(parallel) => {
            run_parallel(tick, running, parallel, Origin { system: name, site: system.site.0 }, key)
        }
    }
}

/// Inside a transaction. It draws as a request with generators does, so no two draw alike.
fn between_ticks<T>(
    state: &mut State,
    run: impl FnOnce(&mut Sequential) -> Result<T>,
) -> Result<T> {
    let (running, key) = (Running::of(state)?, fresh_key(state));
    let mut sequential = Sequential::new(state, running, "", key);
    let result = run(&mut sequential)?;
    if sequential.world.draws > 0 {
        state.count_draw();
    }
    settle(state).map(|()| result)
}

pub fn fresh_key(state: &State) -> RandomKey {
    Random::keyed(&[state.next_seed(), state.tick()]).bits().words()
}

fn key(state: &State, system: &str, round: u32) -> RandomKey {
    Random::keyed(&[state.seed(), state.tick(), hash_text(system), round.into()]).bits().words()
}

fn settle(state: &mut State) -> Result<()> {
    state.settle().map_err(|Fault { entity, message, .. }| {
        let error = Error::new(ErrorCode::Fault, message);
        entity.into_iter().fold(error, |error, entity| error.at(format_args!("entity {entity}")))
    })
}

fn as_fault(error: Error) -> Error {
    Error::new(ErrorCode::Fault, error.message)
}

/// Timings and traces keep a system's name for as long as the process lives.
fn lasting(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock();
    names.get(name).copied().unwrap_or_else(|| {
        let name = name.to_owned().leak();
        names.insert(name);
        name
    })
}
