//! `throng sweep` on the forest fire, beside its own runs, beside itself, and beside Mesa.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use tempfile::TempDir;
use throng::Setup;
use throng_bench::{Finding, Findings, Goal, Mode, Python, Stopwatch, Table, Turns, threads};
use throng_language::Program;

use crate::swarm::throng;

const FIRE: &str = include_str!("../../../models/fire.kj");
const DENSITIES: [f64; 5] = [0.4, 0.5, 0.6, 0.7, 0.8];

pub fn fires(mode: Mode) -> Findings {
    let (side, repeats, rounds) =
        (mode.pick(10, 100, 100), mode.pick(2, 40, 400), mode.pick(1, 2, 3));
    let (cells, runs) = (side * side, repeats * DENSITIES.len());
    let swept = |repeats, threads| {
        move |watch: &mut Stopwatch| _ = watch.time(|| sweep(cells, repeats, threads))
    };
    let turns =
        Turns::take(rounds, swept(repeats, 1), |watch| watch.time(|| bare_runs(cells, repeats)));
    let method = format!(
        "{runs} runs of {side}² cells on one thread, from the command's start to its table, beside a loop that only sets up and ticks the same worlds."
    );
    let mut findings = vec![
        turns.compare("A sweep", ["sweep", "its runs"], Goal::Within(1.1)).method(method).into(),
    ];
    let turns = Turns::take(rounds, swept(repeats, 2), swept(repeats, 1));
    findings.push(
        turns
            .compare("A sweep on two threads", ["two", "one"], Goal::Faster(1.8))
            .method("The same runs.")
            .into(),
    );

    let method = "The peak resident size of a sweep of forests of 4² cells, which is to stay flat.";
    let mut memory = Table::new("Memory of a sweep", method, &["Runs", "Peak, MB"]);
    for runs in mode.pick([10, 100], [10_000, 100_000], [10_000, 100_000]) {
        memory
            .rows
            .push((runs.to_string(), vec![sweep(16, runs / DENSITIES.len(), threads()) / 1e3]));
    }
    findings.push(Finding::Table(memory));

    let mut mesa =
        Python::start(include_str!("../../src/peers/mesa_fire.py"), &[side, threads()], "mesa")?;
    let (repeats, mut burnt) = (repeats.min(20), String::new());
    let turns = Turns::take(rounds, swept(repeats, threads()), |watch| {
        burnt = mesa.ask(&repeats.to_string(), watch)
    });
    let method = format!(
        "{} of those runs, with all cores on each side. In Mesa {}, only the burning trees act, where our model visits every cell; \
         {burnt:.4} of its cells burn.",
        repeats * DENSITIES.len(),
        mesa.version
    );
    findings.push(
        turns
            .compare("A sweep beside Mesa", ["sweep", "batch_run"], Goal::Cost)
            .method(method)
            .into(),
    );
    Ok(findings)
}

/// Gives its peak resident size in kB, where the system tells it.
fn sweep(cells: usize, repeats: usize, threads: usize) -> f64 {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("fire.kj"), FIRE).unwrap();
    let flags = format!(
        "sweep fire.kj --count {cells} --vary Forest.density=0.4..0.8:5 --repeats {repeats} --ticks 1000 \
         --collect Forest.burnt --threads {threads} --out runs.csv"
    );
    let mut command = throng(&folder, &Vec::from_iter(flags.split(' ')));
    let mut child = command.current_dir(&folder).stdout(Stdio::null()).spawn().unwrap();
    let mut peak = 0.0;
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let figure = status.lines().find_map(|it| it.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        peak = figure.and_then(|it| it.trim().parse().ok()).unwrap_or(peak);
        thread::sleep(Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success());
    peak
}

fn bare_runs(cells: usize, repeats: usize) {
    let program = Program::compile("fire.kj", FIRE).unwrap();
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        for (density, seed) in
            DENSITIES.iter().flat_map(|it| (1..=repeats).map(move |seed| (*it, seed)))
        {
            let mut setup = Setup::new("empty");
            (setup.count, setup.seed) = (Some(cells), seed as u64);
            setup.settings.push(("Forest.density".into(), density.into()));
            let mut world = program.start(&setup).unwrap();
            while world.tick() < 1_000 && !world.state_mut().take_output().wants_stop {
                world.step().unwrap();
            }
        }
    });
}
