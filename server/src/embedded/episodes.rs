//! Many small worlds that are steered, stepped and read together, for reinforcement learning.

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use throng_engine::internal::{CellKind, Cells, Columns, Datum, Selector, Series, TypeKind};
use throng_engine::{EntityId, World};

use super::start::Start;
use crate::instance::Origin;
use crate::json::Parser;
use crate::methods::SelectorParams;
use crate::refusal::{Refusal, Result, unless_it_panics};

/// What an agent sees and does. Each path is into a resource, or into the agents' components.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Task {
    agents: SelectorParams,
    observations: Vec<String>,
    actions: Vec<String>,
    /// The sum of its numbers.
    reward: String,
    /// An episode ends once any of its numbers is not zero, or when a program stops.
    end: Option<String>,
    ticks: u32,
}

pub struct Episodes {
    origin: Origin,
    rules: Rules,
    worlds: Vec<Episode>,
}

struct Rules {
    agents: Selector,
    observations: Vec<Quantity>,
    actions: Vec<Quantity>,
    reward: Quantity,
    end: Option<Quantity>,
    ticks: u32,
}

struct Quantity {
    path: String,
    /// The path and the kind of each of its scalars, if it is a resource's.
    scalars: Option<Vec<(String, CellKind)>>,
}

struct Episode {
    world: World,
    /// Those that were selected when it began, by slot.
    agents: Vec<EntityId>,
    /// The shape of one row of each action that is the agents', and its kind.
    action_shapes: Vec<(Vec<usize>, CellKind)>,
    /// The latest.
    observations: Vec<f32>,
}

/// For all the worlds, one after another.
#[derive(Default)]
pub struct Step {
    pub observations: Vec<f32>,
    pub rewards: Vec<f64>,
    pub ends: Vec<bool>,
}

impl Episodes {
    /// `task` is JSON. It has `count` copies of one world until they are reset.
    pub fn new(start: Start, task: &str, count: usize) -> Result<Self> {
        let (origin, mut task): (_, Task) =
            (start.origin()?, Parser::default().parse(task.as_bytes(), |it, _| it.read())??);
        let mut world = origin.build()?;
        let quantity = |path: String| {
            let registry = world.state().registry();
            let is_components = registry.columns(TypeKind::Component, &path).is_ok();
            Quantity {
                scalars: registry
                    .columns(TypeKind::Resource, &path)
                    .ok()
                    .filter(|_| !is_components),
                path,
            }
        };
        let rules = Rules {
            agents: task.agents.take_selector(),
            observations: task.observations.into_iter().map(quantity).collect(),
            actions: task.actions.into_iter().map(quantity).collect(),
            reward: quantity(task.reward),
            end: task.end.map(quantity),
            ticks: task.ticks,
        };
        let worlds = (0..count).map(|_| {
            world.claim_snapshot().map_err(Refusal::from).and_then(|()| rules.begin(world.clone()))
        });
        Ok(Self { worlds: worlds.collect::<Result<_>>()?, origin, rules })
    }

    /// How many numbers an observation has, and an action.
    pub fn sizes(&mut self) -> Result<[usize; 2]> {
        let Some(first) = self.worlds.first_mut() else { return Ok([0; 2]) };
        self.rules.look(first, false)?;
        let size = |quantities: &[Quantity]| {
            quantities.iter().try_fold(0, |size, it| it.read(first).map(|it| size + it.len()))
        };
        Ok([size(&self.rules.observations)?, size(&self.rules.actions)?])
    }

    /// A world that has a seed starts afresh from it. Each other one takes its share of `actions`, and runs.
    pub fn step(&mut self, actions: &[f32], seeds: &[Option<u64>]) -> Result<Step> {
        let Self { origin, rules, worlds } = self;
        let size = actions.len() / worlds.len().max(1);
        let each = worlds.par_iter_mut().zip(seeds).enumerate().map(|(nth, (episode, seed))| {
            let step = unless_it_panics(|| match seed {
                Some(seed) => {
                    *episode = rules.begin(origin.clone().with_seed(Some(*seed)).build()?)?;
                    Ok(Step {
                        rewards: vec![0.0],
                        ends: vec![false],
                        ..rules.look(episode, false)?
                    })
                }
                None => rules.play(episode, &actions[nth * size..][..size]),
            });
            step.map_err(|refusal| refusal.at(format_args!("world {nth}")))
        });
        let (mut all, mut size) = (Step::default(), None);
        for step in each.collect::<Vec<_>>() {
            let Step { observations, rewards, ends } = step?;
            if *size.get_or_insert(observations.len()) != observations.len() {
                return Err(Refusal::invalid("the worlds have different numbers of agents"));
            }
            all.observations.extend(observations);
            all.rewards.extend(rewards);
            all.ends.extend(ends);
        }
        Ok(all)
    }
}

impl Rules {
    fn begin(&self, world: World) -> Result<Episode> {
        let agents = Columns::of(world.state(), &[], self.agents.clone())?.entities;
        let mut episode =
            Episode { world, agents, action_shapes: Vec::new(), observations: Vec::new() };
        for action in self.actions.iter().filter(|it| it.scalars.is_none()) {
            let [(_, series)] = &action.series(&episode)?[..] else {
                return Err(Refusal::invalid(format!(
                    "the action {} has fields; name each",
                    action.path
                )));
            };
            episode.action_shapes.push((series.shape.clone(), series.kind()));
        }
        Ok(episode)
    }

    fn play(&self, episode: &mut Episode, mut numbers: &[f32]) -> Result<Step> {
        let (Episode { world, agents, action_shapes, .. }, mut has_stopped) =
            (&mut *episode, false);
        let mut take = |count| {
            numbers
                .split_off(..count)
                .ok_or_else(|| Refusal::invalid("its number of agents has changed"))
        };
        let mut shapes = action_shapes.iter();
        for Quantity { path, scalars } in &self.actions {
            for (path, kind) in scalars.iter().flatten() {
                let value = fitted(take(1)?, *kind);
                let value: Value = if let Cells::Bool(it) = value {
                    (it[0] != 0).into()
                } else {
                    value.number(0).into()
                };
                world.state_mut().set_resource(path, &value)?;
            }
            if let Some((shape, kind)) = scalars.is_none().then(|| shapes.next()).flatten() {
                let cells = fitted(take(agents.len() * shape.iter().product::<usize>())?, *kind);
                let series = Series { shape: shape.clone(), ..cells.into() };
                world.state_mut().write_series(agents, path, series, false)?;
            }
        }
        for _ in 0..self.ticks {
            world.step()?;
            has_stopped = world.state_mut().take_output().wants_stop;
            if has_stopped {
                break;
            }
        }
        self.look(episode, has_stopped)
    }

    /// Once an agent is gone, the episode ends with the observation before that.
    fn look(&self, episode: &mut Episode, has_stopped: bool) -> Result<Step> {
        let count = episode.agents.len();
        episode.agents.retain(|it| episode.world.contains(*it));
        let has_all = episode.agents.len() == count;
        if has_all {
            let each =
                self.observations.iter().map(|it| it.read(episode)).collect::<Result<Vec<_>>>()?;
            episode.observations = each.into_iter().flatten().map(|it| it as f32).collect();
        }
        let (observations, has_stopped) = (episode.observations.clone(), has_stopped || !has_all);
        let end = self.end.as_ref().map_or(Ok(Vec::new()), |it| it.read(episode))?;
        let (reward, has_ended) =
            (self.reward.read(episode)?.iter().sum(), end.iter().any(|it| *it != 0.0));
        Ok(Step { observations, rewards: vec![reward], ends: vec![has_stopped || has_ended] })
    }
}

impl Quantity {
    fn series(&self, Episode { world, agents, .. }: &Episode) -> Result<Vec<(String, Series)>> {
        let mut selector = Selector::default();
        (selector.entities, selector.compiler) = (Some(agents.clone()), throng_language::FORMULAS);
        Ok(Columns::of(world.state(), std::slice::from_ref(&self.path), selector)?.series)
    }

    fn read(&self, episode: &Episode) -> Result<Vec<f64>> {
        let refuse = |cause| Refusal::invalid(format!("{}: {cause}", self.path));
        if let Some(scalars) = &self.scalars {
            let number =
                |value: Datum| value.number().ok_or_else(|| refuse("it is not all numbers"));
            return scalars
                .iter()
                .map(|(path, _)| number(episode.world.state().resource(path)?))
                .collect();
        }
        let mut numbers = Vec::new();
        for (_, series) in self.series(episode)? {
            if series.present.is_some() {
                return Err(refuse("some agents lack it; select them with `with_` or `where`"));
            } else if series.labels.is_some() {
                return Err(refuse("it is not all numbers"));
            }
            numbers.extend((0..series.cells.count()).map(|it| series.cells.number(it)));
        }
        Ok(numbers)
    }
}

/// An integer is the nearest one, and what is above 0 is true.
fn fitted(numbers: &[f32], kind: CellKind) -> Cells {
    match kind {
        CellKind::Whole => Vec::from_iter(numbers.iter().map(|it| it.round())).into(),
        CellKind::Bool => Vec::from_iter(numbers.iter().map(|it| u8::from(*it > 0.0))).into(),
        CellKind::F32 | CellKind::F64 | CellKind::Label => numbers.to_vec().into(),
    }
}
