//! A session of WebDriver BiDi, the protocol that drives either browser.

use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use super::PATIENCE;
use super::headless::Headless;

pub struct Session {
    socket: WebSocket<TcpStream>,
    last_id: u64,
    _browser: Headless,
}

impl Session {
    /// `None`, with a note, on a machine that lacks the browser.
    pub fn open() -> Option<Self> {
        let (browser, capabilities) = Headless::start()?;
        let stream = TcpStream::connect(browser.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        let url = format!("ws://{}/session", browser.address);
        let (socket, _) = tungstenite::client(url, stream).unwrap();
        let mut session = Self { socket, last_id: 0, _browser: browser };
        session.send("session.new", json!({"capabilities": {"alwaysMatch": capabilities}}));
        session.send("session.subscribe", json!({"events": ["log.entryAdded"]}));
        Some(session)
    }

    /// Fails the test on an exception that the page did not catch.
    pub fn send(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let command = json!({"id": self.last_id, "method": method, "params": params});
        self.socket.send(Message::text(command.to_string())).unwrap();
        loop {
            let Message::Text(text) = self.socket.read().expect("the browser has gone") else {
                continue;
            };
            let mut message: Value = serde_json::from_str(&text).unwrap();
            if message["id"] == self.last_id {
                assert_eq!(message["type"], "success", "{method}: {message}");
                return message["result"].take();
            }
            let entry = &message["params"];
            assert!(entry["type"] != "javascript" || entry["level"] != "error", "{message}");
        }
    }
}
