//! Headless Chromium, driven by the DevTools protocol over a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::PATIENCE;
use super::skips::skip;

const FLAGS: &str = "--headless --remote-debugging-pipe --no-first-run --disable-quic --disable-sync \
    --disable-background-networking --disable-component-update --disable-dev-shm-usage \
    --no-proxy-server --use-angle=swiftshader --enable-unsafe-swiftshader --window-size=1100,760";
/// No name resolves, so neither the browser nor the page can reach beyond this machine.
const OFFLINE: &str = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";

pub struct DevTools {
    process: Child,
    messages: Receiver<Value>,
    /// The page's, once there is one.
    session: Option<Value>,
    last_id: u64,
    _profile: TempDir,
}

impl DevTools {
    /// A browser with one blank page. `None`, with a note, on a machine that has no browser.
    pub fn open() -> Option<Self> {
        let program = std::env::var("THRONG_BROWSER").unwrap_or("chromium".into());
        if Command::new(&program).arg("--version").output().is_err() {
            skip(&format!("{program} is not installed"));
            return None;
        }
        let mut tools = Self::start(&program);
        let target = tools.send("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        tools.session = Some(tools.send("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Runtime", "Log", "Page"] {
            tools.send(&format!("{domain}.enable"), json!({}));
        }
        Some(tools)
    }

    fn start(program: &str) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut command = Command::new("sh");
        // The protocol is on descriptors 3 and 4.
        command.args(["-c", "exec \"$0\" \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1", program]);
        command.args(FLAGS.split_whitespace()).arg(OFFLINE);
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        // Chromium's sandbox refuses to run as root.
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, messages) = mpsc::channel();
        let texts = BufReader::new(process.stdout.take().unwrap()).split(0).map_while(Result::ok);
        std::thread::spawn(move || {
            texts
                .map(|text| serde_json::from_slice(&text).unwrap())
                .try_for_each(|it| sender.send(it))
        });
        Self { process, messages, session: None, last_id: 0, _profile: profile }
    }

    /// Fails the test on an exception that the page did not catch, or on anything that its
    /// security policy blocked.
    pub fn send(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut command = json!({"id": self.last_id, "method": method, "params": params});
        self.session.iter().for_each(|session| command["sessionId"] = session.clone());
        self.process.stdin.as_ref().unwrap().write_all(format!("{command}\0").as_bytes()).unwrap();
        loop {
            let mut message = self.messages.recv_timeout(PATIENCE).expect("the browser has gone");
            if message["id"] == self.last_id {
                assert!(message.get("error").is_none(), "{method}: {message}");
                return message["result"].take();
            }
            let is_blocked = message["params"]["entry"]["source"] == "security";
            assert!(message["method"] != "Runtime.exceptionThrown" && !is_blocked, "{message}");
        }
    }
}

impl Drop for DevTools {
    /// It ends, with all of its processes, once its input does.
    fn drop(&mut self) {
        self.process.stdin.take();
        while self.messages.recv_timeout(PATIENCE).is_ok() {}
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
