//! Dense boids and an epidemic, beside Henad's, which is a program of its own.

use crate::comparison::{Goal, Stopwatch, Turns};
use crate::row::{Finding, Mode, threads};
use crate::worlds::{example, scenario, ticks};
use serde_json::Value as Json;
use std::process::Command;
use std::time::Duration;
use throng_engine::{Setup, World};

const WARM_UP: usize = 10;
/// Henad's own defaults, in our units.
const DENSE: [(&str, f64); 5] = [
    ("visual_range", 50.0),
    ("protected_range", 8.0),
    ("separation", 180.0),
    ("min_speed", 180.0),
    ("max_speed", 900.0),
];

/// One model, as both sides run it.
#[derive(Clone, Copy)]
struct Case<'a> {
    title: &'a str,
    about: &'a str,
    /// Henad's name for it, and its settings.
    arguments: &'a str,
    timed_ticks: usize,
    floor: f64,
}

pub fn boids(mode: Mode) -> Result<Vec<Finding>, String> {
    let count = mode.pick(200, 100_000, 100_000);
    let setup = Setup::new("boids").count(count);
    let setup = DENSE
        .into_iter()
        .fold(setup, |setup, (field, value)| setup.set(&format!("Flocking.{field}"), value));
    let edge = (count as f64 / 0.05).sqrt();
    let case = Case {
        title: "Dense boids",
        about: &format!("{count} boids that see 50 m"),
        arguments: &format!(
            "boids --set num_agents={count} --set world_width={edge:.2} --set world_height={edge:.2}"
        ),
        timed_ticks: 20,
        floor: 6.0,
    };
    let in_language = Case { title: "Dense flocking, in the language", floor: 8.0, ..case };
    Ok(vec![
        case.compare(mode, || scenario(&setup, WARM_UP))?,
        in_language.compare(mode, || example("flocking", &setup, WARM_UP))?,
    ])
}

pub fn epidemic(mode: Mode) -> Result<Vec<Finding>, String> {
    let side = mode.pick(32, 1024, 1024);
    let case = Case {
        title: "SIR on a grid, in the language",
        about: &format!("A grid of {side} by {side}"),
        arguments: &format!("sir --set grid_width={side} --set grid_height={side}"),
        timed_ticks: 100,
        floor: 1.0,
    };
    Ok(vec![
        case.compare(mode, || example("sir_grid", &Setup::new("").count(side * side), WARM_UP))?,
    ])
}

impl Case<'_> {
    /// `start` gives our world, warmed up.
    fn compare(&self, mode: Mode, start: impl Fn() -> World) -> Result<Finding, String> {
        let (Self { title, about, arguments, timed_ticks, floor }, mut hash) = (*self, 0);
        let version = henad("--version")?;
        let arguments = format!(
            "{arguments} --json --reps 1 --threads {} --warmup {WARM_UP} --steps {timed_ticks}",
            threads()
        );
        let ours = |watch: &mut Stopwatch| {
            let mut world = start();
            ticks(&mut world, timed_ticks)(watch);
            hash = world.hash();
        };
        let turns = Turns::take(mode.pick(1, 1, 4), ours, |watch| {
            let output = henad(&arguments).expect("it has just run");
            let seconds = output
                .lines()
                .find_map(|line| serde_json::from_str::<Json>(line).ok()?["elapsed_s"].as_f64());
            watch.add(Duration::from_secs_f64(
                seconds.expect("Henad reports its time") / timed_ticks as f64,
            ));
        });
        let method = format!(
            "{about}, ticks {WARM_UP} to {}, beside {} on the same model, by its own clock.",
            WARM_UP + timed_ticks,
            version.trim()
        );
        Ok(turns
            .compare(title, ["Throng", "Henad"], Goal::Faster(floor))
            .method(method)
            .hash(hash)
            .into())
    }
}

fn henad(arguments: &str) -> Result<String, String> {
    let output = Command::new("henad-cli").args(arguments.split(' ')).output();
    let output = output
        .map_err(|error| format!("henad-cli: {error}; run `cargo install --locked henad-cli`"))?;
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
