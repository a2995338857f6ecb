//! What a user does with a page, and what a test sees of it.

use serde_json::{Value, json};

use super::devtools::DevTools;
use super::{Image, number, wait_until};

pub struct Browser {
    tools: DevTools,
}

impl Browser {
    /// `None`, with a note, on a machine that has no browser.
    pub fn open(address: &str) -> Option<Self> {
        Self::open_after(address, "")
    }

    /// [`Self::open`], with a `script` that runs before the page's own.
    pub fn open_after(address: &str, script: &str) -> Option<Self> {
        let mut tools = DevTools::open()?;
        let source = [include_str!("requests.js"), script].concat();
        tools.send("Page.addScriptToEvaluateOnNewDocument", json!({"source": source}));
        tools.send("Page.navigate", json!({"url": address}));
        Some(Self { tools })
    }

    /// `Page.reload` would answer while the old page was still there.
    pub fn reload(&mut self) {
        let address = self.evaluate("location.href");
        self.tools.send("Page.navigate", json!({"url": address, "transitionType": "reload"}));
        self.wait_until("document.readyState === 'complete'");
    }

    pub fn become_a_phone(&mut self) {
        let screen = json!({"width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": true});
        self.tools.send("Emulation.setDeviceMetricsOverride", screen);
        self.tools.send("Emulation.setTouchEmulationEnabled", json!({"enabled": true}));
        self.wait_until("innerWidth === 390");
    }

    /// The value of a JavaScript expression; null if it throws.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true});
        self.tools.send("Runtime.evaluate", params)["result"]["value"].take()
    }

    /// What the first match of a CSS selector shows: its value if it is an input, or else its text.
    pub fn read(&mut self, selector: &str) -> String {
        let shown = "(it) => it.matches('input, select') ? it.value : it.textContent";
        let text = self.evaluate(&format!("({shown})(document.querySelector({selector:?}))"));
        text.as_str().unwrap_or_default().into()
    }

    #[track_caller]
    pub fn wait_for(&mut self, selector: &str, text: &str) {
        wait_until(&format!("{text:?} in {selector}"), || self.read(selector).contains(text));
    }

    #[track_caller]
    pub fn wait_for_exactly(&mut self, selector: &str, text: &str) {
        wait_until(&format!("{selector} to be {text:?}"), || self.read(selector) == text);
    }

    /// Waits until a JavaScript expression is true.
    #[track_caller]
    pub fn wait_until(&mut self, expression: &str) {
        wait_until(expression, || self.evaluate(expression) == true);
    }

    /// The text of every match.
    pub fn read_all(&mut self, selector: &str) -> Vec<String> {
        let script =
            format!("[...document.querySelectorAll({selector:?})].map((it) => it.textContent)");
        serde_json::from_value(self.evaluate(&script)).unwrap_or_default()
    }

    pub fn has(&mut self, selector: &str) -> bool {
        !self.read_all(selector).is_empty()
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
        self.mouse("mousePressed", from);
        self.mouse("mouseMoved", to);
        self.mouse("mouseReleased", to);
    }

    pub fn mouse(&mut self, kind: &str, [x, y]: [f64; 2]) {
        let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
        self.tools.send("Input.dispatchMouseEvent", event);
    }

    /// Puts two fingers down, moves them, and lifts them.
    pub fn move_fingers(&mut self, from: [[f64; 2]; 2], to: [[f64; 2]; 2]) {
        for (kind, places) in [("touchStart", &from[..]), ("touchMove", &to), ("touchEnd", &[])] {
            let fingers =
                places.iter().zip(0..).map(|([x, y], id)| json!({"x": x, "y": y, "id": id}));
            let event = json!({"type": kind, "touchPoints": Vec::from_iter(fingers)});
            self.tools.send("Input.dispatchTouchEvent", event);
        }
    }

    pub fn scroll(&mut self, [x, y]: [f64; 2], pixels: f64) {
        let event = json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": pixels});
        self.tools.send("Input.dispatchMouseEvent", event);
    }

    /// Replaces what an input holds, and presses Enter.
    #[track_caller]
    pub fn type_into(&mut self, selector: &str, text: &str) {
        self.start_typing(selector, text);
        self.press("Enter");
    }

    /// Replaces what an input or the editor holds, and leaves the caret there.
    #[track_caller]
    pub fn start_typing(&mut self, selector: &str, text: &str) {
        self.click(selector);
        self.press("Ctrl+a");
        self.write(text);
    }

    pub fn write(&mut self, text: &str) {
        self.tools.send("Input.insertText", json!({"text": text}));
    }

    /// A key by its name in the DOM, perhaps after `Ctrl+` or `Meta+`.
    pub fn press(&mut self, keys: &str) {
        let (modifier, key) = keys.split_once('+').unwrap_or(("", keys));
        let modifiers =
            [("Ctrl", 2), ("Meta", 4)].iter().find(|it| it.0 == modifier).map_or(0, |it| it.1);
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            "." => (190, key),
            _ => (key.as_bytes()[0].to_ascii_uppercase(), key),
        };
        let text = if modifiers == 0 { text } else { "" };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({
                "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code,
                "modifiers": modifiers,
            });
            self.tools.send("Input.dispatchKeyEvent", event);
        }
    }

    /// Waits until a menu has an option, and chooses it.
    #[track_caller]
    pub fn choose(&mut self, selector: &str, value: &str) {
        self.wait_until(&format!(
            "((menu) => [...menu.options].some((it) => it.value === {value:?}) &&
                ((menu.value = {value:?}), menu.dispatchEvent(new Event('change')))
            )(document.querySelector({selector:?}))"
        ));
    }

    /// Holds up the page's requests of a method, or with `"METHOD reply"` their replies.
    pub fn hold(&mut self, name: &str) {
        self.evaluate(&format!("requests.hold({name:?})"));
    }

    #[track_caller]
    pub fn wait_until_held(&mut self, name: &str) {
        self.wait_until(&format!("requests.isHeld({name:?})"));
    }

    pub fn release(&mut self, name: &str) {
        self.evaluate(&format!("requests.release({name:?})"));
    }

    /// The params of each request of a method that the page has sent.
    pub fn sent(&mut self, method: &str) -> Vec<Value> {
        serde_json::from_value(self.evaluate(&format!("requests.of({method:?})"))).unwrap()
    }

    /// Waits until the page has done all that it was told, and has read its panels afresh.
    #[track_caller]
    pub fn settle(&mut self) {
        let polls = self.sent("info").len();
        wait_until("two polls", || self.sent("info").len() >= polls + 2);
    }

    /// What the window shows.
    pub fn look(&mut self) -> Image {
        Image::from_base64(&self.tools.send("Page.captureScreenshot", json!({}))["data"])
    }
}
