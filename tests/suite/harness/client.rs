//! A client of the native dialect that shares no code with the server.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};

use serde_json::{Value, json};

pub struct Client {
    reader: BufReader<TcpStream>,
    pub token: String,
    next_id: u64,
}

impl Client {
    pub fn new(stream: TcpStream, token: &str) -> Self {
        Self { reader: BufReader::new(stream), token: token.into(), next_id: 1 }
    }

    /// The result of a request that must succeed.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.reply_to(method, params);
        assert!(reply.get("result").is_some(), "{method} was refused: {reply}");
        reply["result"].take()
    }

    /// [`Self::call`] with no params.
    #[track_caller]
    pub fn get(&mut self, method: &str) -> Value {
        self.call(method, json!({}))
    }

    /// Expects an error with this code, whose message holds `cause`.
    #[track_caller]
    pub fn refused(&mut self, method: &str, params: Value, code: &str, cause: &str) -> Value {
        let reply = self.reply_to(method, params);
        let has_cause = reply["error"].as_str().is_some_and(|message| message.contains(cause));
        assert!(
            reply["code"] == code && has_cause,
            "expected {code}, {cause:?}; {method} gave {reply}"
        );
        reply
    }

    #[track_caller]
    pub fn reply_to(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let reply = self.receive();
        assert_eq!(reply["id"], id, "{reply}");
        reply
    }

    #[track_caller]
    pub fn spawn(&mut self, components: Value) -> u64 {
        self.call("entity.spawn", json!({"components": components}))["entity"].as_u64().unwrap()
    }

    #[track_caller]
    pub fn entity(&mut self, entity: u64) -> Value {
        self.call("entity.get", json!({"entity": entity}))
    }

    /// Spawns `count` entities, and returns their ids.
    #[track_caller]
    pub fn spawn_many(&mut self, count: usize, components: Value) -> Vec<u64> {
        let params = json!({"count": count, "components": components, "ids": true});
        serde_json::from_value(self.call("entities.spawn", params)["ids"].take()).unwrap()
    }

    #[track_caller]
    pub fn set(&mut self, entity: u64, component: &str, value: Value) -> Value {
        self.call(
            "component.set",
            json!({"entity": entity, "component": component, "value": value}),
        )
    }

    /// One field of every entity, by ascending slot.
    #[track_caller]
    pub fn column(&mut self, field: &str) -> Value {
        let mut read = self.call("entities.read", json!({"fields": field, "limit": 1_000_000}));
        read["fields"][field].take()
    }

    #[track_caller]
    pub fn population(&mut self) -> u64 {
        self.get("info")["entities"].as_u64().unwrap()
    }

    /// Like [`Self::refused`], and expects the world to be as it was.
    #[track_caller]
    pub fn refused_whole(&mut self, method: &str, params: Value, code: &str, cause: &str) -> Value {
        let before = self.get("world.hash");
        let reply = self.refused(method, params, code, cause);
        assert_eq!(self.get("world.hash"), before, "{reply} came with a change");
        reply
    }

    #[track_caller]
    pub fn step(&mut self, ticks: u64) -> Value {
        self.call("sim.step", json!({"ticks": ticks}))
    }

    #[track_caller]
    pub fn hash(&mut self) -> Value {
        self.get("world.hash")["hash"].take()
    }

    #[track_caller]
    pub fn tick(&mut self) -> u64 {
        self.get("info")["tick"].as_u64().unwrap()
    }

    /// Sends a request, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        let line = self.line(method, params);
        self.write(line);
        self.next_id - 1
    }

    /// The next request, with its newline.
    pub fn line(&mut self, method: &str, params: Value) -> String {
        let (id, token) = (self.next_id, &self.token);
        self.next_id += 1;
        format!("{{\"id\":{id},\"token\":{token:?},\"method\":{method:?},\"params\":{params}}}\n")
    }

    /// Sends a line as it is, but for the token in place of `TOKEN`, and returns the reply.
    #[track_caller]
    pub fn exchange(&mut self, line: &str) -> Value {
        self.write(line.replace("TOKEN", &self.token) + "\n");
        self.receive()
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.stream().write_all(bytes.as_ref()).unwrap();
    }

    pub fn end_input(&self) {
        self.stream().shutdown(Shutdown::Write).unwrap();
    }

    pub fn stream(&self) -> &TcpStream {
        self.reader.get_ref()
    }

    #[track_caller]
    pub fn receive(&mut self) -> Value {
        serde_json::from_str(&self.receive_text().expect("the connection closed")).unwrap()
    }

    /// The next line, or `None` if the connection has closed.
    #[track_caller]
    pub fn receive_text(&mut self) -> Option<String> {
        let mut line = String::new();
        (self.reader.read_line(&mut line).unwrap() > 0).then_some(line)
    }

    /// Every line up to the end of the connection.
    pub fn receive_rest(&mut self) -> Vec<Value> {
        std::iter::from_fn(|| self.receive_text())
            .map(|it| serde_json::from_str(&it).unwrap())
            .collect()
    }
}
