//! A peer that is a Python script. It prints its version, and then answers until its input ends.

use crate::comparison::Stopwatch;
use crate::row::threads;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

/// A running peer.
pub struct Python {
    process: Child,
    output: BufReader<ChildStdout>,
    /// The first line that it printed.
    pub version: String,
}

impl Python {
    /// `packages` are what to install if it does not start.
    pub fn start(script: &str, arguments: &[usize], packages: &str) -> Result<Self, String> {
        let mut command = Command::new("python3");
        command.args(["-c", script]).args(arguments.iter().map(usize::to_string));
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .env("POLARS_MAX_THREADS", threads().to_string())
            .stderr(Stdio::null());
        let mut process =
            command.spawn().map_err(|error| format!("python3: {error}; install it"))?;
        let output = BufReader::new(process.stdout.take().expect("it is piped"));
        let mut peer = Self { process, output, version: String::new() };
        peer.version =
            peer.line().ok_or_else(|| format!("the script fails; install {packages}"))?;
        Ok(peer)
    }

    /// Sends a line. The answer's first word is the seconds that it took, and the rest is returned.
    pub fn ask(&mut self, request: &str, watch: &mut Stopwatch) -> String {
        self.exchange(format!("{request}\n").as_bytes(), &mut []);
        let answer = self.line().expect("the peer answers");
        let (seconds, rest) = answer.split_once(' ').expect("it has a result");
        watch.add(Duration::from_secs_f64(seconds.parse().expect("the time comes first")));
        rest.into()
    }

    /// Sends bytes, and reads as many as fill `answer`.
    pub fn exchange(&mut self, request: &[u8], answer: &mut [u8]) {
        self.process
            .stdin
            .as_mut()
            .expect("it is piped")
            .write_all(request)
            .expect("the peer reads");
        self.output.read_exact(answer).expect("the peer answers");
    }

    fn line(&mut self) -> Option<String> {
        (&mut self.output).lines().next()?.ok()
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.process.wait();
    }
}
