//! A running `throng view`, which is killed when the test ends.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{PATIENCE, Sandbox};

pub struct Inspector {
    /// As printed.
    pub address: String,
    pub host: String,
    /// The path of the page, which holds the secret.
    pub root: String,
    process: Child,
}

#[derive(Debug)]
pub struct Page {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Sandbox {
    pub fn view(&self) -> Inspector {
        let mut command = self.command("view");
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let address =
            BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, secret) = address.strip_prefix("http://").unwrap().split_once('/').unwrap();
        Inspector { host: host.into(), root: format!("/{secret}"), address, process }
    }
}

impl Inspector {
    /// Sends `start` (a verb and a path) with exactly these headers, and a body.
    pub fn fetch(&self, start: &str, headers: &[&str], body: &str) -> Page {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let framing = format!("Connection: close\r\nContent-Length: {}\r\n", body.len());
        stream
            .write_all(format!("{start} HTTP/1.1\r\n{headers}{framing}\r\n{body}").as_bytes())
            .unwrap();
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Page { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    /// What is at a path beside the page.
    pub fn get(&self, path: &str) -> Page {
        self.fetch(&format!("GET {}{path}", self.root), &[&format!("Host: {}", self.host)], "")
    }

    /// A request as the page would make it.
    pub fn call(&self, method: &str, params: Value) -> Page {
        let headers =
            [&format!("Host: {}", self.host)[..], &format!("Origin: http://{}", self.host)];
        let body = json!({"method": method, "params": params}).to_string();
        self.fetch(&format!("POST {}call", self.root), &headers, &body)
    }
}

impl Drop for Inspector {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
