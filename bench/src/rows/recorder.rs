//! What the flight recorder costs a tick.

use crate::comparison::{Goal, Turns};
use crate::own_world::own_world;
use crate::row::{Finding, Mode};
use crate::worlds::{SETTLED, swarm, ticks};
use std::cell::RefCell;
use throng_engine::spans::Recorder;

pub fn flight_recorder(mode: Mode) -> Vec<Finding> {
    let world = RefCell::new(
        own_world().unwrap_or_else(|| swarm(mode.million(), mode.pick(1, 20, SETTLED))),
    );
    let turns = Turns::take(
        mode.pick(1, 100, 600),
        |watch| {
            let _recorder = Recorder::start();
            ticks(&mut world.borrow_mut(), 1)(watch);
        },
        |watch| ticks(&mut world.borrow_mut(), 1)(watch),
    );
    let comparison = turns.compare(
        "A tick with the flight recorder",
        ["recorded", "not recorded"],
        Goal::Within(1.02),
    );
    let method = "Every other tick of one swarm is recorded, as all are in a served world.";
    vec![comparison.method(method).hash(world.borrow().hash()).into()]
}
