//! Starts the browser that `THRONG_BROWSER` names: `chromium`, which is the default, or `firefox`.
//!
//! No name resolves in either, so neither the browser nor the page can reach beyond this machine.

use std::io::{self, BufRead, BufReader};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::PATIENCE;
use super::skips::skip;

const CHROMIUM_FLAGS: &str = "--headless --no-first-run --disable-quic --disable-sync \
    --disable-background-networking --disable-component-update --disable-dev-shm-usage \
    --no-proxy-server --use-angle=swiftshader --enable-unsafe-swiftshader --hide-scrollbars";
const CHROMIUM_OFFLINE: &str = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
const FIREFOX_SETTINGS: &str = r#"
    user_pref("network.dns.disabled", true);
    user_pref("network.proxy.type", 0);
    user_pref("ui.useOverlayScrollbars", 1);
    user_pref("webgl.force-enabled", true);
"#;

pub struct Headless {
    /// Where it takes a session.
    pub address: SocketAddr,
    _programs: Vec<Program>,
    _profile: TempDir,
}

impl Headless {
    /// The browser, and the capabilities to ask of it. `None`, with a note, if it is not installed.
    pub fn start() -> Option<(Self, Value)> {
        match std::env::var("THRONG_BROWSER").as_deref() {
            Ok("chromium") | Err(_) => Self::chromium(),
            Ok("firefox") => Self::firefox(),
            Ok(other) => panic!("THRONG_BROWSER is {other:?}, and not chromium or firefox"),
        }
    }

    fn chromium() -> Option<(Self, Value)> {
        let profile = tempfile::tempdir().unwrap();
        let mut command = Program::command("chromedriver");
        command.arg("--port=0").env("TMPDIR", profile.path());
        let (driver, port) = Program::start(command, "successfully on port ")?;
        let mut flags = Vec::from_iter(CHROMIUM_FLAGS.split_whitespace().chain([CHROMIUM_OFFLINE]));
        // Chromium's sandbox refuses to run as root.
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        Some((
            Self::at(port, vec![driver], profile),
            json!({"goog:chromeOptions": {"args": flags}}),
        ))
    }

    fn firefox() -> Option<(Self, Value)> {
        // Even when it is headless, it gets WebGL only from a display.
        let mut command = Program::command("Xvfb");
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-nolisten", "unix"]);
        let (screen, display) = Program::start(command, "")?;
        let profile = tempfile::tempdir().unwrap();
        std::fs::write(profile.path().join("user.js"), FIREFOX_SETTINGS).unwrap();
        let mut command = Program::command("firefox-esr");
        command.args(["--headless", "--no-remote", "--remote-debugging-port", "0", "--profile"]);
        command.arg(profile.path()).env("DISPLAY", format!(":{display}"));
        command.env("HOME", profile.path()).env("TMPDIR", profile.path());
        let (firefox, port) = Program::start(command, "listening on ws://127.0.0.1:")?;
        Some((Self::at(port, vec![firefox, screen], profile), json!({})))
    }

    fn at(port: u16, programs: Vec<Program>, profile: TempDir) -> Self {
        Self { address: (Ipv4Addr::LOCALHOST, port).into(), _programs: programs, _profile: profile }
    }
}

/// A process in a group of its own, which ends with its standard input, even if the tests are killed.
struct Program(Child);

impl Program {
    fn command(name: &str) -> Command {
        const SCRIPT: &str = r#"exec 3<&0; (read _ <&3; kill -KILL 0) >&- 2>&- & exec "$0" "$@""#;
        let mut command = Command::new("sh");
        command.args(["-c", SCRIPT, name]).stdin(Stdio::piped()).process_group(0);
        command
    }

    /// Waits until it prints a line that ends with `words` and a number, and returns that number.
    fn start(mut command: Command, words: &str) -> Option<(Self, u16)> {
        const NOT_FOUND: i32 = 127;
        let (output, input) = io::pipe().unwrap();
        command.stdout(input.try_clone().unwrap()).stderr(input);
        let mut program = Self(command.spawn().unwrap());
        // It holds an end of the pipe, which would hide the program's exit.
        drop(command);
        let (sender, lines) = mpsc::channel();
        // It reads on to the end, or the program would block.
        let read = BufReader::new(output).split(b'\n').map_while(Result::ok);
        thread::spawn(move || read.for_each(|line| _ = sender.send(line)));
        let mut printed = String::new();
        loop {
            match lines.recv_timeout(PATIENCE) {
                Ok(line) => {
                    let line = String::from_utf8_lossy(&line);
                    let end = line.split_once(words).map(|it| it.1.trim_end_matches('.'));
                    if let Some(Ok(number)) = end.map(str::parse) {
                        return Some((program, number));
                    }
                    printed += &line;
                }
                Err(RecvTimeoutError::Timeout) => panic!("it never became ready: {printed}"),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        // With its input closed, it might be killed before it has exited.
        let _input = program.0.stdin.take();
        assert_eq!(program.0.wait().unwrap().code(), Some(NOT_FOUND), "{printed}");
        skip(&printed);
        None
    }
}

impl Drop for Program {
    /// Waiting closes its input first.
    fn drop(&mut self) {
        self.0.wait().ok();
    }
}
