//! The models of the gallery, beside the same ones in Python.

use crate::comparison::{Goal, Stopwatch, Turns};
use crate::python::Python;
use crate::row::{Finding, Mode, threads};
use crate::worlds::{example, ticks};
use throng_engine::Setup;

const WARM_UP: usize = 10;

pub fn beside_numba(mode: Mode) -> Result<Vec<Finding>, String> {
    let (boids, side) = (mode.million(), mode.pick(32, 2048, 2048));
    let script = include_str!("../peers/numba_kernels.py");
    let mut numba = Python::start(script, &[threads(), boids, side], "numba")?;
    let cases = [
        (
            "Flocking",
            "flocking",
            boids,
            2,
            2.0,
            format!(
                "{boids} boids with the defaults of `boids`. numba sorts them into cells, and has `fastmath`."
            ),
        ),
        (
            "Life",
            "life",
            side * side,
            20,
            1.0,
            format!("A grid of {side} by {side}. numba has a byte for each cell, and we a word."),
        ),
    ];
    let findings = cases.map(|(title, name, count, turn, floor, about)| {
        let mut world = example(name, &Setup::new("").count(count), WARM_UP);
        numba.ask(&format!("{name} {WARM_UP}"), &mut Stopwatch::default());
        let theirs = |watch: &mut Stopwatch| _ = numba.ask(&format!("{name} {turn}"), watch);
        let turns = Turns::take(mode.pick(1, 4, 10), ticks(&mut world, turn), theirs);
        let method = format!(
            "{about} Ticks {WARM_UP} to {}, beside numba {} by its own clock.",
            world.tick(),
            numba.version
        );
        let comparison = turns.compare(
            &format!("{title}, in the language"),
            ["the language", "numba"],
            Goal::Faster(floor),
        );
        comparison.method(method).hash(world.hash()).into()
    });
    Ok(findings.into())
}

pub fn beside_mesa(mode: Mode) -> Result<Vec<Finding>, String> {
    const TICKS: usize = 10;
    let side = mode.pick(10, 200, 500);
    let mut mesa = Python::start(
        include_str!("../peers/mesa_examples.py"),
        &[side],
        "mesa, networkx and scipy",
    )?;
    let models = [("Schelling", "schelling"), ("Wolves and sheep", "wolf_sheep")];
    let orders = [("in parallel", "", 200.0), ("one after another", "_in_turn", 20.0)];
    let cases = models.into_iter().flat_map(|model| orders.map(|order| (model, order)));
    let findings = cases.map(|((title, name), (order, suffix, floor))| {
        let mut hash = 0;
        let ours = |watch: &mut Stopwatch| {
            let mut world = example(&format!("{name}{suffix}"), &Setup::new("").count(side * side), 0);
            ticks(&mut world, TICKS)(watch);
            hash = world.hash();
        };
        let turns = Turns::take(mode.pick(1, 1, 3), ours, |watch| _ = mesa.ask(&format!("{name} {TICKS}"), watch));
        let method = format!(
            "The first {TICKS} ticks on a grid of {side} by {side}, beside the example of Mesa {} with its data collector \
             switched off, by its own clock. Mesa uses one thread.",
            mesa.version
        );
        let comparison = turns.compare(&format!("{title}, {order}"), ["the language", "Mesa"], Goal::Faster(floor));
        comparison.method(method).hash(hash).into()
    });
    Ok(findings.collect())
}

pub fn tenfold(mode: Mode) -> Vec<Finding> {
    let large = mode.pick(4000, 1_000_000, 2_500_000);
    let findings = ["flocking", "life", "wolf_sheep"].map(|name| {
        let counts = [large, large / 10];
        let [mut large, mut small] =
            counts.map(|count| example(name, &Setup::new("").count(count), 2));
        let turns = Turns::take(mode.pick(1, 3, 8), ticks(&mut large, 2), ticks(&mut small, 2));
        let labels = counts.map(|count| format!("a count of {count}"));
        let comparison = turns.compare(
            &format!("`{name}` at ten times the size"),
            [&labels[0], &labels[1]],
            Goal::Within(12.0),
        );
        comparison.method(format!("Ticks 2 to {} of both.", large.tick())).hash(large.hash()).into()
    });
    findings.into()
}
