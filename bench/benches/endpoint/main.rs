//! The control endpoint, from outside: real processes and real sockets on loopback.

mod package;
mod process;
mod questions;
mod redis;
mod swarm;
mod sweeps;

use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{array, env, thread};

use serde_json::{Value, json};
use tempfile::TempDir;
use throng_bench::{ENDPOINT_ROWS, Finding, Findings, Goal, Mode, Row, Stopwatch, Table, Turns};

use redis::Redis;
use swarm::{AS_THRONG, Streams, Swarm, turn_time};

/// Connections, and the requests that each has in flight.
const PIPELINED: [u32; 2] = [32, 64];
const ONE_AT_A_TIME: [u32; 2] = [256, 1];

fn main() -> ExitCode {
    if env::var_os(AS_THRONG).is_some() {
        return throng::main(throng::Catalog::builtin());
    }
    let runs = [
        beside_redis,
        drivers,
        ticks_while_serving,
        questions::beside_polars,
        memory,
        package::beside_numpy,
        sweeps::fires,
        journal,
    ];
    let rows: [Row; ENDPOINT_ROWS.len()] =
        array::from_fn(|nth| Row { name: ENDPOINT_ROWS[nth], run: runs[nth] });
    throng_bench::main(&rows);
    ExitCode::SUCCESS
}

fn beside_redis(mode: Mode) -> Findings {
    let (redis, swarm) = (Redis::start(&[])?, Swarm::serve(mode, &["--paused"])?);
    let compare = |shape @ [connections, depth]: [u32; 2], goal| {
        let turns = Turns::take(
            rounds(mode),
            |watch| add_rate(watch, swarm.requests_per_s(mode, shape)),
            |watch| add_rate(watch, redis.requests_per_s(mode, shape)),
        );
        let title = format!("A million requests, {connections} connections {depth} deep");
        let method = "`throng load` sets positions in a paused swarm: some 170 bytes of JSON in, \
            checked by the component's rules, and the whole `Transform` out. `redis-benchmark` \
            sends SET of 3 bytes to 1,000 keys and reads `+OK`. Each client shares the cores \
            with its server.";
        turns.compare(&title, ["component.set", "Redis SET"], goal).method(method).into()
    };
    Ok(vec![compare(PIPELINED, Goal::Faster(1.0)), compare(ONE_AT_A_TIME, Goal::Cost)])
}

fn journal(mode: Mode) -> Findings {
    let folder = TempDir::new().unwrap();
    let journalled =
        Swarm::serve(mode, &["--paused", "--journal", folder.path().to_str().unwrap()])?;
    let redis = Redis::start(&["--appendonly", "yes", "--appendfsync", "always"])?;
    let turns = Turns::take(
        rounds(mode),
        |watch| add_rate(watch, journalled.requests_per_s(mode, PIPELINED)),
        |watch| add_rate(watch, redis.requests_per_s(mode, PIPELINED)),
    );
    let method = "As in the row `requests`, with `--journal` and with `appendfsync always`, on the same disk.";
    let durable = turns.compare(
        "A million durable requests",
        ["component.set", "Redis SET"],
        Goal::Faster(1.0),
    );
    drop((redis, journalled));

    let folder = TempDir::new().unwrap();
    let journalled =
        Swarm::serve(mode, &["--paused", "--journal", folder.path().to_str().unwrap()])?;
    let plain = Swarm::serve(mode, &["--paused"])?;
    let ticks = mode.pick(2, 60, 60);
    let step = |swarm: &Swarm| {
        let mut step = swarm.asker("sim.step", json!({"ticks": ticks}));
        move |watch: &mut Stopwatch| {
            let start = Instant::now();
            step();
            watch.add(start.elapsed() / ticks);
        }
    };
    let turns = Turns::take(mode.pick(1, 5, 35), step(&journalled), step(&plain));
    let ticking =
        turns.compare("A tick with the journal", ["journalled", "plain"], Goal::Within(1.03));
    let same_ticks = "Two swarms take turns at the same ticks, 60 at a time, for long enough that a checkpoint falls due.";
    Ok(vec![durable.method(method).into(), ticking.method(same_ticks).into()])
}

fn drivers(mode: Mode) -> Findings {
    let serve = |driver| Swarm::serve(mode, &["--paused", "--io", driver]);
    let (uring, poll) = (serve("uring")?, serve("poll")?);
    let compare = |shape @ [connections, depth]: [u32; 2]| {
        let turns = Turns::take(
            rounds(mode),
            |watch| add_rate(watch, uring.requests_per_s(mode, shape)),
            |watch| add_rate(watch, poll.requests_per_s(mode, shape)),
        );
        let title =
            format!("A million requests by io_uring, {connections} connections {depth} deep");
        let method = "`throng load` sets positions in a paused swarm, on each driver in turn.";
        turns.compare(&title, ["io_uring", "poll"], Goal::Cost).method(method).into()
    };
    Ok([PIPELINED, ONE_AT_A_TIME].map(compare).into())
}

fn ticks_while_serving(mode: Mode) -> Findings {
    let swarm = Swarm::serve(mode, &[])?;
    swarm.run(&["ctl", "sim.step", r#"{"ticks": 120}"#]);
    swarm.run(&["ctl", "sim.resume"]);
    let (turn, wait) = (turn_time(mode), || thread::sleep(turn_time(mode)));
    let compare = |title: &str, method: &str, goal, tick_period: &dyn Fn() -> Duration| {
        let turns = Turns::take(
            mode.pick(1, 2, 5),
            |watch| watch.add(tick_period()),
            |watch| watch.add(swarm.tick_period(wait)),
        );
        let method = format!(
            "From the start of one tick to the next, in a swarm that runs in real time. {method}"
        );
        turns.compare(title, ["served", "left alone"], goal).method(method).into()
    };
    let loaded = || swarm.tick_period(|| _ = swarm.requests_per_s(mode, PIPELINED));
    let streaming = |every| {
        let _streams = Streams::open(&swarm, every);
        swarm.tick_period(wait)
    };
    let traced = || {
        let params = json!({"path": "trace.json", "frames": 60, "overwrite": true}).to_string();
        swarm.tick_period(|| {
            swarm.run(&["ctl", "perf.trace", &params]);
            swarm.run(&["ctl", "sim.step", r#"{"ticks": 60}"#]);
            swarm.run(&["ctl", "sim.resume"]);
        })
    };
    let photographed = || {
        let params = json!({"path": "picture.png", "overwrite": true});
        swarm.tick_period(|| swarm.poll("screenshot", params, Duration::from_secs(1), turn))
    };
    let inspected = || {
        let poll = |method, params, period_ms| {
            swarm.poll(method, params, Duration::from_millis(period_ms), turn)
        };
        swarm.tick_period(|| {
            thread::scope(|scope| {
                scope.spawn(|| poll("entities.sample", json!({"limit": 25_000}), 16));
                scope.spawn(|| poll("entities.stats", json!({"fields": "Unit.hp"}), 250));
                scope.spawn(|| poll("entities.list", json!({}), 150));
                poll("perf.get", json!({}), 150);
            });
        })
    };
    let streams = "Each stream has its own condition, which picks about a twentieth of the swarm, and summarises three fields.";
    Ok(vec![
        compare("A tick under `throng load`", "The client shares its cores.", Goal::Cost, &loaded),
        compare("A tick under 100 streams, each of every 10th tick", streams, Goal::Cost, &|| {
            streaming(10)
        }),
        compare(
            "A tick under 100 streams, each of every tick",
            streams,
            Goal::Within(1.5),
            &|| streaming(1),
        ),
        compare("A tick while traced", "Each trace is of 60 ticks.", Goal::Cost, &traced),
        compare(
            "A tick with a screenshot a second",
            "Of the whole world, 1,024 pixels wide.",
            Goal::Cost,
            &photographed,
        ),
        compare(
            "A tick with the inspector open",
            "A client sends the page's requests at the page's pace. The browser's own work is left out.",
            Goal::Cost,
            &inspected,
        ),
    ])
}

fn memory(mode: Mode) -> Findings {
    let method = "The peak resident size of `throng run swarm`, for 720 ticks at a million and 30 at other sizes. \
        The target at a million is 310 bytes an entity.";
    let mut table = Table::new("Memory", method, &["Entities", "Peak, MB", "Bytes an entity"]);
    let counts: &[u32] = mode.pick(&[1000], &[1_000_000], &[100_000, 1_000_000, 10_000_000]);
    for &count in counts {
        let ticks = if count == 1_000_000 { 720 } else { 30 };
        table.rows.push(peak_memory("swarm", ticks, count));
    }
    let method = "The peak resident size of `throng run models/life.kj` for 30 ticks, whose cells have one field. \
        The target is 48 bytes a cell.";
    let mut grid = Table::new("Memory of a grid", method, &["Cells", "Peak, MB", "Bytes a cell"]);
    let life = concat!(env!("CARGO_MANIFEST_DIR"), "/../models/life.kj");
    let sides: &[u32] = mode.pick(&[32], &[2048], &[2048, 4096]);
    grid.rows.extend(sides.iter().map(|side| peak_memory(life, 30, side * side)));
    Ok([table, grid].map(Finding::Table).into())
}

/// The count, the megabytes, and the bytes for each.
fn peak_memory(world: &str, ticks: u32, count: u32) -> (String, Vec<f64>) {
    let flags = format!("--json --count {count} --ticks {ticks}");
    let arguments = Vec::from_iter(["run", world].into_iter().chain(flags.split(' ')));
    let output = swarm::throng(&TempDir::new().unwrap(), &arguments).output();
    let summary: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let bytes = summary["peak_rss_bytes"].as_f64().unwrap();
    (count.to_string(), vec![bytes / 1e6, bytes / f64::from(count)])
}

fn rounds(mode: Mode) -> usize {
    mode.pick(1, 3, 7)
}

fn add_rate(watch: &mut Stopwatch, requests_per_s: f64) {
    watch.add(Duration::from_secs_f64(1e6 / requests_per_s));
}
