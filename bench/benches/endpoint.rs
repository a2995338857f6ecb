//! The control endpoint, from outside: real processes and real sockets on loopback.

use std::io::{self, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;
use throng_bench::{Finding, Goal, Mode, Row, Stopwatch, Turns};

/// With this variable set, the benchmark's own executable is the `throng` command.
const AS_THRONG: &str = "THRONG_BENCH_AS_THRONG";
/// Connections, and the requests that each has in flight.
const PIPELINED: [u32; 2] = [32, 64];
const ONE_AT_A_TIME: [u32; 2] = [256, 1];
const STREAMS: usize = 100;

type Findings = Result<Vec<Finding>, String>;

fn main() -> ExitCode {
    if env::var_os(AS_THRONG).is_some() {
        return throng::main(throng::Catalog::builtin());
    }
    throng_bench::main(&[
        Row { name: "requests", run: beside_redis },
        Row { name: "drivers", run: drivers },
        Row { name: "served", run: ticks_while_serving },
    ]);
    ExitCode::SUCCESS
}

fn beside_redis(mode: Mode) -> Findings {
    let (redis, swarm) = (Redis::start()?, Swarm::serve(mode, &["--paused"])?);
    let compare = |shape @ [connections, depth]: [u32; 2], goal| {
        let turns = Turns::take(
            rounds(mode),
            |watch| add_rate(watch, swarm.requests_per_s(mode, shape)),
            |watch| add_rate(watch, redis.requests_per_s(mode, shape)),
        );
        let title = format!("A million requests, {connections} connections {depth} deep");
        let method = "`throng load` sets positions in a paused swarm: some 170 bytes of JSON in, \
            checked by the component's rules, and the whole `Transform` out. `redis-benchmark` \
            sends SET of 3 bytes to 1,000 keys and reads `+OK`. Each client shares the two cores \
            with its server.";
        turns.compare(&title, ["component.set", "Redis SET"], goal).method(method).into()
    };
    Ok(vec![compare(PIPELINED, Goal::Faster(1.0)), compare(ONE_AT_A_TIME, Goal::Cost)])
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
    let compare = |title: &str, tick_period: &dyn Fn() -> Duration| {
        let turns = Turns::take(
            mode.pick(1, 2, 5),
            |watch| watch.add(tick_period()),
            |watch| watch.add(swarm.tick_period(|| thread::sleep(turn_time(mode)))),
        );
        let method = "From the start of one tick to the next, in a swarm that runs in real time. \
            The clients share its two cores. Each stream has its own condition, which picks about \
            a twentieth of the swarm, and summarises three fields.";
        turns.compare(title, ["served", "left alone"], Goal::Cost).method(method).into()
    };
    let streaming = |every| {
        let _streams = Streams::open(&swarm, every);
        swarm.tick_period(|| thread::sleep(turn_time(mode)))
    };
    Ok(vec![
        compare("A tick under `throng load`", &|| {
            swarm.tick_period(|| _ = swarm.requests_per_s(mode, PIPELINED))
        }),
        compare("A tick under 100 streams, each of every 10th tick", &|| streaming(10)),
        compare("A tick under 100 streams, each of every tick", &|| streaming(1)),
    ])
}

fn rounds(mode: Mode) -> usize {
    mode.pick(1, 3, 7)
}

fn turn_time(mode: Mode) -> Duration {
    Duration::from_millis(mode.pick(50, 1_500, 2_000))
}

fn add_rate(watch: &mut Stopwatch, requests_per_s: f64) {
    watch.add(Duration::from_secs_f64(1e6 / requests_per_s));
}

/// A server that ends when this is dropped, and a directory of its own.
struct Process {
    child: Child,
    directory: TempDir,
}

impl Process {
    fn start(mut command: Command, directory: TempDir) -> io::Result<Self> {
        let command = command.current_dir(&directory).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { child: command.spawn()?, directory })
    }

    /// `None` if it exits first.
    fn await_ready<T>(&mut self, ask: impl Fn(&Self) -> Option<T>) -> Option<T> {
        while self.child.try_wait().ok()?.is_none() {
            if let Some(answer) = ask(self) {
                return Some(answer);
            }
            thread::sleep(Duration::from_millis(10));
        }
        None
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

struct Swarm {
    process: Process,
    /// Its file in the registry.
    entry: Value,
}

fn throng(registry: &TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(arguments).env(AS_THRONG, "1").env("THRONG_INSTANCES_DIR", registry.path());
    command
}

impl Swarm {
    fn serve(mode: Mode, flags: &[&str]) -> Result<Self, String> {
        let (directory, count) = (TempDir::new().unwrap(), mode.million().to_string());
        let arguments = [&["serve", "swarm", "--threads", "2", "--count", &count], flags].concat();
        let mut process = Process::start(throng(&directory, &arguments), directory).unwrap();
        let entry = process.await_ready(|process| {
            let mut files = fs::read_dir(&process.directory).ok()?.flatten().map(|it| it.path());
            let path = files.find(|path| path.extension().is_some_and(|it| it == "json"))?;
            serde_json::from_slice(&fs::read(path).ok()?).ok()
        });
        Ok(Self {
            process,
            entry: entry.ok_or(format!("`throng {}` fails here", arguments.join(" ")))?,
        })
    }

    fn run(&self, arguments: &[&str]) -> Value {
        let output = throng(&self.process.directory, arguments).stderr(Stdio::inherit()).output();
        serde_json::from_slice(&output.unwrap().stdout).unwrap()
    }

    fn requests_per_s(&self, mode: Mode, [connections, depth]: [u32; 2]) -> f64 {
        let seconds = turn_time(mode).as_secs_f64();
        let load = format!(
            "load --json --connections {connections} --pipeline {depth} --seconds {seconds}"
        );
        let report = self.run(&load.split(' ').collect::<Vec<_>>());
        assert_eq!(report["errors"], 0);
        report["requests_per_s"].as_f64().unwrap()
    }

    fn tick_period(&self, meanwhile: impl FnOnce()) -> Duration {
        let read_clock = || (self.run(&["ctl", "info"])["tick"].as_u64().unwrap(), Instant::now());
        let (first, start) = read_clock();
        meanwhile();
        let (last, end) = read_clock();
        (end - start) / (last - first).max(1) as u32
    }
}

/// One connection's streams, read and thrown away until this is dropped.
struct Streams(TcpStream);

impl Streams {
    fn open(swarm: &Swarm, every: u64) -> Self {
        let port = swarm.entry["port"].as_u64().unwrap() as u16;
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        for index in 0..STREAMS {
            let condition = format!("Unit.hp < {}", 4.5 + index as f64 / STREAMS as f64);
            let fields = ["Unit.hp", "Transform.position", "Unit.team"];
            let params = json!({"fields": fields, "where": condition, "every": every});
            let request = json!({"token": swarm.entry["token"], "method": "entities.stats", "params": params});
            stream.write_all(format!("{request}\n").as_bytes()).unwrap();
        }
        let mut reader = io::BufReader::new(stream.try_clone().unwrap());
        // Every stream has started once a later request is answered.
        let last = json!({"id": "last", "token": swarm.entry["token"], "method": "info"});
        stream.write_all(format!("{last}\n").as_bytes()).unwrap();
        io::BufRead::lines(&mut reader)
            .find(|line| line.as_ref().unwrap().starts_with(r#"{"id":"last""#));
        thread::spawn(move || io::copy(&mut reader, &mut io::sink()));
        Self(stream)
    }
}

impl Drop for Streams {
    fn drop(&mut self) {
        self.0.shutdown(Shutdown::Write).ok();
    }
}

struct Redis {
    _process: Process,
    port: u16,
}

impl Redis {
    fn start() -> Result<Self, String> {
        let free =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| it.local_addr()).unwrap();
        let mut command = Command::new("redis-server");
        command.args(["--bind", "127.0.0.1", "--save", "", "--port", &free.port().to_string()]);
        let mut process = Process::start(command, TempDir::new().unwrap())
            .map_err(|error| format!("redis-server: {error}; try `apt install redis-server`"))?;
        process.await_ready(|_| TcpStream::connect(free).ok()).ok_or("redis-server exited")?;
        Ok(Self { _process: process, port: free.port() })
    }

    fn requests_per_s(&self, mode: Mode, [connections, depth]: [u32; 2]) -> f64 {
        // About as long as our own turn.
        let requests = mode.pick(10_000, 2_000_000, 3_000_000) / if depth == 1 { 10 } else { 1 };
        let flags = format!(
            "-h 127.0.0.1 -p {} -t set -r 1000 -c {connections} -P {depth} -n {requests} --csv",
            self.port
        );
        let output = Command::new("redis-benchmark").args(flags.split(' ')).output().unwrap();
        let table = String::from_utf8(output.stdout).unwrap();
        let rate = table.lines().last().and_then(|row| row.split(',').nth(1)).unwrap();
        rate.trim_matches('"').parse().unwrap()
    }
}
