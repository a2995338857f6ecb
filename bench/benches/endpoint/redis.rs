//! Redis, under its own load generator.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Command;

use tempfile::TempDir;
use throng_bench::Mode;

use crate::process::Process;

pub struct Redis {
    _process: Process,
    port: u16,
}

impl Redis {
    pub fn start(flags: &[&str]) -> Result<Self, String> {
        let free =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| it.local_addr()).unwrap();
        let mut command = Command::new("redis-server");
        command.args(["--bind", "127.0.0.1", "--save", "", "--port", &free.port().to_string()]);
        let folder = TempDir::new().unwrap();
        command.args(flags).current_dir(&folder);
        let mut process = Process::start(command, folder)
            .map_err(|error| format!("redis-server: {error}; try `apt install redis-server`"))?;
        process.await_ready(|_| TcpStream::connect(free).ok()).ok_or("redis-server exited")?;
        Ok(Self { _process: process, port: free.port() })
    }

    pub fn requests_per_s(&self, mode: Mode, [connections, depth]: [u32; 2]) -> f64 {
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
