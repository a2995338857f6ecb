//! Works the levers of `bin/rigged.rs`.

use serde_json::json;

use super::{Client, Server, wait_until};

impl Client {
    /// Chooses what the rigged system does in every tick: "Calm", "Fail", "Panic" or "Jam".
    pub fn rig(&mut self, mode: &str) {
        self.call("resource.set", json!({"resource": "Rig", "value": {"mode": mode}}));
    }
}

impl Server {
    /// Returns once a tick of this running instance is stuck.
    pub fn jam(&self) {
        self.client().rig("Jam");
        wait_until("a tick to jam", || self.sandbox.path("jammed").exists());
    }

    pub fn unjam(&self) {
        self.sandbox.write("unjam", "");
    }
}
