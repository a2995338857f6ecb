//! Headless Chromium, driven by the DevTools protocol over a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::skips::skip;
use super::{Image, PATIENCE, number, wait_until};

const FLAGS: &str = "--headless --remote-debugging-pipe --no-first-run --disable-quic --disable-sync \
    --disable-background-networking --disable-component-update --disable-dev-shm-usage \
    --no-proxy-server --use-angle=swiftshader --enable-unsafe-swiftshader --window-size=1100,760";
/// No name resolves, so neither the browser nor the page can reach beyond this machine.
const OFFLINE: &str = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";

pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    /// The page's, once there is one.
    session: Option<Value>,
    last_id: u64,
    /// Exceptions that the page did not catch, and what its security policy blocked.
    pub errors: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    /// `None`, with a note, on a machine that has no browser.
    pub fn open(address: &str) -> Option<Self> {
        Self::open_after(address, "")
    }

    /// [`Self::open`], with a `script` that runs before the page's own.
    pub fn open_after(address: &str, script: &str) -> Option<Self> {
        let program = std::env::var("THRONG_BROWSER").unwrap_or("chromium".into());
        if Command::new(&program).arg("--version").output().is_err() {
            skip(&format!("{program} is not installed"));
            return None;
        }
        let mut browser = Self::start(&program);
        let target = browser.send("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = Some(browser.send("Target.attachToTarget", attach)["sessionId"].take());
        browser.send("Runtime.enable", json!({}));
        browser.send("Log.enable", json!({}));
        browser.send("Page.enable", json!({}));
        browser.send("Page.addScriptToEvaluateOnNewDocument", json!({"source": script}));
        browser.send("Page.navigate", json!({"url": address}));
        Some(browser)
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
        Self { process, messages, session: None, last_id: 0, errors: Vec::new(), _profile: profile }
    }

    fn send(&mut self, method: &str, params: Value) -> Value {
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
            if message["method"] == "Runtime.exceptionThrown" || is_blocked {
                self.errors.push(message);
            }
        }
    }

    /// The value of a JavaScript expression; null if it throws.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true});
        self.send("Runtime.evaluate", params)["result"]["value"].take()
    }

    /// What the first match of a CSS selector shows: its value if it is an input, or else its text.
    pub fn read(&mut self, selector: &str) -> String {
        let shown = "(it) => it.matches('input, select') ? it.value : it.textContent";
        let text = self.evaluate(&format!("({shown})(document.querySelector({selector:?}))"));
        text.as_str().unwrap_or_default().into()
    }

    #[track_caller]
    pub fn wait_for(&mut self, selector: &str, text: &str) {
        wait_until(&format!("{text:?} in {selector}"), || {
            assert_eq!(self.errors, [] as [Value; 0]);
            self.read(selector).contains(text)
        });
    }

    /// Waits for an element, and returns the point that is these shares across it and down it.
    #[track_caller]
    pub fn point_in(&mut self, selector: &str, [across, down]: [f64; 2]) -> [f64; 2] {
        let element = format!("document.querySelector({selector:?})");
        let script = format!(
            "{element}.scrollIntoView({{block: 'nearest'}}), {element}.getBoundingClientRect().toJSON()"
        );
        let area = super::eventually(selector, || {
            Some(self.evaluate(&script)).filter(|area| area["width"].as_f64() > Some(0.0))
        });
        let [x, y, width, height] = ["x", "y", "width", "height"].map(|key| number(&area[key]));
        [x + across * width, y + down * height]
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        let point = self.point_in(selector, [0.5, 0.5]);
        self.drag(point, point);
    }

    pub fn drag(&mut self, from: [f64; 2], to: [f64; 2]) {
        for (kind, [x, y]) in [("mousePressed", from), ("mouseMoved", to), ("mouseReleased", to)] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.send("Input.dispatchMouseEvent", event);
        }
    }

    pub fn scroll(&mut self, [x, y]: [f64; 2], pixels: f64) {
        let event = json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": pixels});
        self.send("Input.dispatchMouseEvent", event);
    }

    /// Replaces what an input holds, and presses Enter.
    #[track_caller]
    pub fn type_into(&mut self, selector: &str, text: &str) {
        self.click(selector);
        self.evaluate("document.activeElement.select()");
        self.send("Input.insertText", json!({"text": text}));
        let enter =
            json!({"type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13});
        self.send("Input.dispatchKeyEvent", enter);
        self.evaluate("document.activeElement.blur()");
    }

    /// What the window shows.
    pub fn look(&mut self) -> Image {
        Image::from_base64(&self.send("Page.captureScreenshot", json!({}))["data"])
    }
}

impl Drop for Browser {
    /// It ends, with all of its processes, once its input does.
    fn drop(&mut self) {
        self.process.stdin.take();
        while self.messages.recv_timeout(PATIENCE).is_ok() {}
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
