//! What a user does with a page, and what a test sees of it.

use serde_json::{Value, json};

use super::bidi::Session;
use super::{Image, number, wait_until};

/// Makes an exception of anything that the page's security policy blocks.
const REPORT_BLOCKED: &str = "addEventListener('securitypolicyviolation', (it) =>
    reportError(new Error(`blocked by ${it.violatedDirective}`)));";

pub struct Browser {
    session: Session,
    /// The id of the tab.
    context: Value,
}

/// What happens to the left button.
#[derive(Clone, Copy)]
pub enum Mouse {
    Down,
    Up,
}

impl Browser {
    /// `None`, with a note, on a machine that has no browser.
    pub fn open(address: &str) -> Option<Self> {
        Self::open_after(address, "")
    }

    /// [`Self::open`], with a `script` that runs before the page's own.
    pub fn open_after(address: &str, script: &str) -> Option<Self> {
        let mut session = Session::open()?;
        let source = [include_str!("requests.js"), REPORT_BLOCKED, script].concat();
        let function = format!("() => {{ {source} }}");
        session.send("script.addPreloadScript", json!({"functionDeclaration": function}));
        let mut tab = session.send("browsingContext.create", json!({"type": "tab"}));
        let mut browser = Self { session, context: tab["context"].take() };
        browser.resize(1100, 680);
        browser.send("browsingContext.navigate", json!({"url": address, "wait": "complete"}));
        Some(browser)
    }

    /// A command about the tab.
    fn send(&mut self, method: &str, mut params: Value) -> Value {
        params["context"] = self.context.clone();
        self.session.send(method, params)
    }

    pub fn reload(&mut self) {
        self.send("browsingContext.reload", json!({"wait": "complete"}));
    }

    fn resize(&mut self, width: u32, height: u32) {
        let size = json!({"viewport": {"width": width, "height": height}});
        self.send("browsingContext.setViewport", size);
    }

    pub fn become_a_phone(&mut self) {
        self.resize(390, 844);
        self.wait_until("innerWidth === 390");
    }

    /// The value of a JavaScript expression; null if it throws.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let params = json!({
            "expression": format!("JSON.stringify(({expression}))"),
            "target": {"context": self.context},
            "awaitPromise": false,
        });
        let outcome = self.session.send("script.evaluate", params);
        outcome["result"]["value"].as_str().map_or(Value::Null, |json| json.parse().unwrap())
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
        self.mouse(Mouse::Down, from);
        self.mouse(Mouse::Up, to);
    }

    /// Moves the mouse to a point, and works its button there.
    pub fn mouse(&mut self, change: Mouse, point: [f64; 2]) {
        let actions = [move_to(point), button(change)];
        self.perform(json!([{"type": "pointer", "id": "mouse", "actions": actions}]));
    }

    /// Puts two fingers down, moves them, and lifts them.
    pub fn move_fingers(&mut self, from: [[f64; 2]; 2], to: [[f64; 2]; 2]) {
        self.perform(json!([0, 1].map(|finger| json!({
            "type": "pointer",
            "id": format!("finger {finger}"),
            "parameters": {"pointerType": "touch"},
            "actions": [
                move_to(from[finger]), button(Mouse::Down), move_to(to[finger]), button(Mouse::Up),
            ],
        }))));
    }

    pub fn scroll(&mut self, point: [f64; 2], pixels: f64) {
        let [x, y] = point.map(|it| it.round() as i32);
        let turn = json!({"type": "scroll", "x": x, "y": y, "deltaX": 0, "deltaY": pixels as i32});
        self.perform(json!([{"type": "wheel", "id": "wheel", "actions": [turn]}]));
    }

    /// Takes a list of devices, each with its actions.
    fn perform(&mut self, devices: Value) {
        self.send("input.performActions", json!({"actions": devices}));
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

    /// Types at the caret. In the editor it pastes, so that the editor adds no indent of its own.
    pub fn write(&mut self, text: &str) {
        if self.evaluate("document.activeElement.isContentEditable") != true {
            return self.strike(text.chars().map(|it| vec![it.to_string()]));
        }
        let paste = "Object.assign(new Event('paste', { bubbles: true }), { clipboardData })";
        self.evaluate(&format!(
            "((clipboardData) => document.activeElement.dispatchEvent({paste}))({{ getData: () => {} }})",
            json!(text)
        ));
    }

    /// A key by its name in the DOM, perhaps after `Ctrl+` or `Meta+`.
    pub fn press(&mut self, keys: &str) {
        let codes = keys.split('+').map(|key| match key {
            "Tab" => "\u{e004}",
            "Enter" => "\u{e006}",
            "Ctrl" => "\u{e009}",
            "Escape" => "\u{e00c}",
            "Meta" => "\u{e03d}",
            _ => key,
        });
        self.strike([codes.map(String::from).collect()]);
    }

    /// The keys of each stroke go down in their order, and then come up.
    fn strike(&mut self, strokes: impl IntoIterator<Item = Vec<String>>) {
        let mut actions = Vec::new();
        for keys in strokes {
            actions.extend(keys.iter().map(|it| json!({"type": "keyDown", "value": it})));
            actions.extend(keys.iter().rev().map(|it| json!({"type": "keyUp", "value": it})));
        }
        self.perform(json!([{"type": "key", "id": "keyboard", "actions": actions}]));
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
        Image::from_base64(&self.send("browsingContext.captureScreenshot", json!({}))["data"])
    }
}

fn move_to([x, y]: [f64; 2]) -> Value {
    json!({"type": "pointerMove", "x": x, "y": y})
}

fn button(change: Mouse) -> Value {
    match change {
        Mouse::Down => json!({"type": "pointerDown", "button": 0}),
        Mouse::Up => json!({"type": "pointerUp", "button": 0}),
    }
}
