//! The swarm beside LAMMPS, a program for molecular dynamics.

use crate::comparison::{Goal, Turns};
use crate::row::{Finding, Mode, threads};
use crate::worlds::{SETTLED, swarm, ticks};
use std::process::Command;
use std::time::Duration;

const WARM_UP_STEPS: u32 = 40;
const TIMED_STEPS: u32 = 60;

pub fn soft_spheres(mode: Mode) -> Result<Vec<Finding>, String> {
    let edge: usize = mode.pick(10, 46, 100);
    let input = tempfile::NamedTempFile::new().expect("there is a temporary folder");
    let run = |script: &str| {
        std::fs::write(&input, script).expect("the file is ours");
        lammps(&input.path().to_string_lossy())
    };
    let version = run("")?.lines().next().unwrap_or_default().to_owned();
    let mut ours = swarm(edge.pow(3), mode.pick(1, SETTLED, SETTLED));
    let turns =
        Turns::take(mode.pick(1, 2, 6), ticks(&mut ours, mode.pick(2, 100, 100)), |watch| {
            let log = run(&script(edge)).expect("it has just run");
            let seconds = log.rsplit("Loop time of ").next().and_then(|it| it.split(' ').next());
            let seconds = seconds.and_then(|it| it.parse().ok()).expect("LAMMPS reports its time");
            watch.add(Duration::from_secs_f64(seconds) / TIMED_STEPS);
        });
    let threads = threads();
    let method = format!(
        "{} movers, ticks {SETTLED} to {}, with a run of {version} after every 100. It has as many soft spheres of the \
         same size, density and mean speed, on {threads} MPI ranks, with a neighbour skin of 2 m. It takes \
         {WARM_UP_STEPS} steps to warm up, and times {TIMED_STEPS} by its own clock. Its spheres have no motion law and do not turn.",
        ours.len(),
        ours.tick()
    );
    let mean = turns.compare("Swarm tick beside LAMMPS", ["Throng", "LAMMPS"], Goal::Faster(6.0));
    let tail = turns.compare_tail("Swarm tick at p99", Goal::Within(1.5));
    Ok(vec![
        mean.method(method).hash(ours.hash()).into(),
        tail.method("From the run beside LAMMPS: our 99th percentile against our own mean.").into(),
    ])
}

/// A cube of spheres, with so many along each `edge`, which fill 5% of it.
fn script(edge: usize) -> String {
    format!(
        "units lj
        atom_style atomic
        atom_modify sort 100 0
        lattice sc 0.0955
        region cube block 0 {edge} 0 {edge} 0 {edge}
        create_box 1 cube
        create_atoms 1 box
        displace_atoms all random 0.55 0.55 0.55 1 units box
        mass * 1.0
        velocity all create 2.0 1
        pair_style soft 1.0
        pair_coeff * * 40
        neighbor 2.0 bin
        neigh_modify every 1 delay 0 check yes
        fix motion all nve
        timestep {}
        run {WARM_UP_STEPS}
        run {TIMED_STEPS}\n",
        throng_engine::DT
    )
}

/// Returns what it printed.
fn lammps(input: &str) -> Result<String, String> {
    let missing = |why: String| format!("lmp: {why}; run `apt-get install lammps`");
    let output = Command::new("mpirun")
        .args(["-np", &threads().to_string(), "--allow-run-as-root", "--oversubscribe"])
        // The ranks share memory, and need no network.
        .args(["--mca", "pml", "ob1", "--mca", "btl", "self,vader"])
        .args(["lmp", "-log", "none", "-in", input])
        .env("OMP_NUM_threads()", "1")
        .output()
        .map_err(|error| missing(error.to_string()))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(missing(output.status.to_string())),
    }
}
