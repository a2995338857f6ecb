//! One run of a sweep.

use serde_json::Value;
use throng_engine::{World, memory};

use super::plan::Sweep;
use super::rows::{Row, Run};
use super::settings::COUNT;
use crate::instance::Origin;
use crate::refusal::{Result, unless_it_panics};

/// A run that has not begun.
pub struct Pending<'a> {
    sweep: &'a Sweep,
    number: u64,
    pub origin: Origin,
    /// The cells that all its rows start with.
    start: Row,
}

impl<'a> Pending<'a> {
    pub fn new(sweep: &'a Sweep, number: u64) -> Self {
        let repeats = sweep.plan.repeats;
        let (values, seed) =
            (sweep.settings.values(number / repeats), sweep.seed + number % repeats);
        let mut origin = sweep.origin.clone().with_seed(Some(seed));
        for ((path, _), value) in sweep.plan.vary.iter().zip(&values) {
            match &**path {
                COUNT => origin.count = value.as_f64().map(|it| it as usize),
                _ => origin.settings.push((path.clone(), value.clone())),
            }
        }
        let start = [number.into(), seed.into()].into_iter().chain(values).collect();
        Self { sweep, number, origin, start }
    }

    /// `goes_on` is asked before each tick. If it says no, there is no result.
    pub fn run(&self, mut goes_on: impl FnMut(&World) -> bool) -> Option<Run> {
        let (mut rows, mut tick) = (Vec::new(), 0);
        let outcome = unless_it_panics(|| {
            let (plan, mut world) = (&self.sweep.plan, self.origin.build()?);
            for ran in 0.. {
                tick = world.tick();
                let is_last = world.state_mut().take_output().wants_stop || ran == plan.ticks;
                if is_last || plan.every.is_some_and(|every| ran % every == 0) {
                    rows.push(self.sample(&world)?);
                }
                if is_last {
                    break;
                } else if !goes_on(&world) {
                    return Ok(false);
                }
                world.step()?;
            }
            Ok(true)
        });
        match outcome {
            Ok(true) => {}
            Ok(false) => return None,
            Err(refusal) => {
                let nothing = vec![Value::Null; self.sweep.collected.len() + 1];
                rows.push(
                    [&self.start[..], &[tick.into()], &nothing, &[refusal.message.into()]].concat(),
                );
            }
        }
        Some(Run { number: self.number, rows })
    }

    fn sample(&self, world: &World) -> Result<Row> {
        memory::claim(2 * self.sweep.headings.len() * size_of::<Value>())?;
        let mut row = self.start.clone();
        row.push(world.tick().into());
        for collected in &self.sweep.collected {
            row.push(collected.read(world).map_err(|it| it.at(&collected.heading.name))?);
        }
        row.extend([format!("{:016x}", world.hash()).into(), Value::Null]);
        Ok(row)
    }
}
