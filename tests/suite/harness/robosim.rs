//! A client of the robosim dialect that shares no code with the server.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Server;

pub struct Robosim(pub TcpStream);

impl Server {
    pub fn robosim(&self) -> Robosim {
        Robosim(self.connect("robosim_port"))
    }
}

impl Robosim {
    pub fn frame(command: &str, mut arguments: Value) -> Vec<u8> {
        arguments["cmd"] = json!(command);
        let body = rmp_serde::to_vec(&arguments).unwrap();
        [&(body.len() as u32).to_be_bytes(), &body[..]].concat()
    }

    #[track_caller]
    pub fn call(&mut self, command: &str, arguments: Value) -> Value {
        let reply = self.reply_to(command, arguments);
        assert!(reply.get("error").is_none(), "{command} was refused: {reply}");
        reply
    }

    #[track_caller]
    pub fn refused(&mut self, command: &str, arguments: Value, cause: &str) {
        let reply = self.reply_to(command, arguments);
        let has_cause = reply["error"].as_str().is_some_and(|message| message.contains(cause));
        assert!(has_cause, "expected {cause:?}; {command} gave {reply}");
    }

    fn reply_to(&mut self, command: &str, arguments: Value) -> Value {
        self.write(&Self::frame(command, arguments));
        self.receive().expect("the connection closed")
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).unwrap();
    }

    /// The next reply, or `None` if the connection has closed.
    pub fn receive(&mut self) -> Option<Value> {
        self.receive_as()
    }

    pub fn receive_as<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut length = [0; 4];
        self.0.read_exact(&mut length).ok()?;
        let mut body = vec![0; u32::from_be_bytes(length) as usize];
        self.0.read_exact(&mut body).unwrap();
        Some(rmp_serde::from_slice(&body).unwrap())
    }
}
