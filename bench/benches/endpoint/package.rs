//! The Python package, as it is installed for `python3`.

use std::cell::RefCell;

use throng_bench::{Finding, Findings, Goal, Mode, Python, Stopwatch, Table, Turns};

pub fn beside_numpy(mode: Mode) -> Findings {
    let script = include_str!("../../src/peers/python_package.py");
    let python =
        RefCell::new(Python::start(script, &[mode.million()], "'./python[gym]' and polars")?);
    let version = python.borrow().version.clone();
    let timed = |name: &'static str, times: usize| {
        let python = &python;
        move |watch: &mut Stopwatch| {
            (0..times).for_each(|_| drop(python.borrow_mut().ask(name, watch)))
        }
    };
    let mut findings = Vec::new();
    for (title, name, times_max) in [
        ("Reading positions", "read", 4.0),
        ("Writing positions", "write", 4.0),
        ("Reading positions through `connect`", "live read", 20.0),
        ("Writing positions through `connect`", "live write", 20.0),
    ] {
        let turns = Turns::take(mode.pick(1, 10, 30), timed(name, 5), timed("copy", 5));
        let method = format!(
            "All of a swarm's, by an array of ids, beside `ndarray.copy` of the same numbers. With {version}."
        );
        findings.push(
            turns.compare(title, [name, "numpy"], Goal::Within(times_max)).method(method).into(),
        );
    }
    let turns = Turns::take(mode.pick(1, 5, 15), timed("load", 1), timed("polars", 1));
    let method = "Five columns. We also make the entities, and Polars only reads the file.";
    findings.push(
        turns
            .compare("Loading a CSV file", ["World", "read_csv"], Goal::Within(2.0))
            .method(method)
            .into(),
    );

    let method = "A step of the drones reads their positions, casts 16 rays of 20 m and finds 8 neighbours for each, writes \
        their inputs and runs a tick; the target is 30 a second. A step of a `VectorEnv` writes, ticks and reads each world; \
        the target is 100,000 world-steps a second.";
    let mut table = Table::new("Stepping from Python", method, &["Work", "Steps a second"]);
    for (title, name, worlds) in
        [("5,000 drones", "drones", 1.0), ("256 worlds of 10 movers", "worlds", 256.0)]
    {
        let step_ms = Stopwatch::default().turn(&mut timed(name, mode.pick(1, 50, 300)));
        table.rows.push((title.into(), vec![worlds * 1e3 / step_ms]));
    }
    findings.push(Finding::Table(table));
    Ok(findings)
}
