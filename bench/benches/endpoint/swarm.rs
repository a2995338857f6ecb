//! A served swarm, and its clients.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;
use throng_bench::Mode;

use crate::process::Process;

/// With this variable set, the benchmark's own executable is the `throng` command.
pub const AS_THRONG: &str = "THRONG_BENCH_AS_THRONG";
const STREAMS: usize = 100;

pub struct Swarm {
    process: Process,
    /// Its file in the registry.
    entry: Value,
}

pub fn throng(registry: &TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(arguments).env(AS_THRONG, "1").env("THRONG_INSTANCES_DIR", registry.path());
    command
}

/// How long one side of a comparison runs before the other does.
pub fn turn_time(mode: Mode) -> Duration {
    Duration::from_millis(mode.pick(50, 1_500, 2_000))
}

impl Swarm {
    pub fn serve(mode: Mode, flags: &[&str]) -> Result<Self, String> {
        let (directory, count) = (TempDir::new().unwrap(), mode.million().to_string());
        let arguments = [&["serve", "swarm", "--count", &count], flags].concat();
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

    pub fn run(&self, arguments: &[&str]) -> Value {
        let output = throng(&self.process.directory, arguments).stderr(Stdio::inherit()).output();
        serde_json::from_slice(&output.unwrap().stdout).unwrap()
    }

    /// Asks again and again for `duration`, as the inspector does: no more than once in `period`,
    /// and resting twice as long as each answer took.
    pub fn poll(&self, method: &str, params: Value, period: Duration, duration: Duration) {
        let (mut ask, until) = (self.asker(method, params), Instant::now() + duration);
        while Instant::now() < until {
            let start = Instant::now();
            ask();
            let rest = period.saturating_sub(start.elapsed()).max(2 * start.elapsed());
            thread::sleep(rest.min(until.saturating_duration_since(Instant::now())));
        }
    }

    /// A function that sends one request on a connection of its own, and gives the reply.
    pub fn asker(&self, method: &str, params: Value) -> impl FnMut() -> String + use<> {
        let (mut stream, request) = (self.connect(), self.request(method, params));
        let mut replies = BufReader::new(stream.try_clone().unwrap()).lines();
        move || {
            stream.write_all(request.as_bytes()).unwrap();
            let reply = replies.next().unwrap().unwrap();
            assert!(reply.starts_with(r#"{"id":null,"result""#), "{reply}");
            reply
        }
    }

    fn connect(&self) -> TcpStream {
        TcpStream::connect((Ipv4Addr::LOCALHOST, self.entry["port"].as_u64().unwrap() as u16))
            .unwrap()
    }

    fn request(&self, method: &str, params: Value) -> String {
        format!("{}\n", json!({"token": self.entry["token"], "method": method, "params": params}))
    }

    pub fn requests_per_s(&self, mode: Mode, [connections, depth]: [u32; 2]) -> f64 {
        let seconds = turn_time(mode).as_secs_f64();
        let load = format!(
            "load --json --connections {connections} --pipeline {depth} --seconds {seconds}"
        );
        let report = self.run(&load.split(' ').collect::<Vec<_>>());
        assert_eq!(report["errors"], 0);
        report["requests_per_s"].as_f64().unwrap()
    }

    pub fn tick_period(&self, meanwhile: impl FnOnce()) -> Duration {
        let read_clock = || (self.run(&["ctl", "info"])["tick"].as_u64().unwrap(), Instant::now());
        let (first, start) = read_clock();
        meanwhile();
        let (last, end) = read_clock();
        (end - start) / (last - first).max(1) as u32
    }
}

/// One connection's streams, read and thrown away until this is dropped.
pub struct Streams(TcpStream);

impl Streams {
    pub fn open(swarm: &Swarm, every: u64) -> Self {
        let mut stream = swarm.connect();
        for index in 0..STREAMS {
            let condition = format!("Unit.hp < {}", 4.5 + index as f64 / STREAMS as f64);
            let fields = ["Unit.hp", "Transform.position", "Unit.team"];
            let params = json!({"fields": fields, "where": condition, "every": every});
            stream.write_all(swarm.request("entities.stats", params).as_bytes()).unwrap();
        }
        let mut reader = BufReader::new(stream.try_clone().unwrap());
        // Every stream has started once a later request is answered.
        let last = json!({"id": "last", "token": swarm.entry["token"], "method": "info"});
        stream.write_all(format!("{last}\n").as_bytes()).unwrap();
        (&mut reader).lines().find(|line| line.as_ref().unwrap().starts_with(r#"{"id":"last""#));
        thread::spawn(move || io::copy(&mut reader, &mut io::sink()));
        Self(stream)
    }
}

impl Drop for Streams {
    fn drop(&mut self) {
        self.0.shutdown(Shutdown::Write).ok();
    }
}
