//! What Linux's `/proc` says of a running instance.

use std::fs;

use super::Server;

impl Server {
    pub fn descriptors(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.pid())).unwrap().count()
    }

    pub fn resident_bytes(&self) -> u64 {
        status_field(&format!("/proc/{}/status", self.pid()), "VmRSS:") << 10
    }

    pub fn peak_resident_bytes(&self) -> u64 {
        status_field(&format!("/proc/{}/status", self.pid()), "VmHWM:") << 10
    }

    /// How often any of its threads has left a CPU. One that sleeps throughout adds nothing.
    pub fn context_switches(&self) -> u64 {
        let threads = fs::read_dir(format!("/proc/{}/task", self.pid())).unwrap().flatten();
        let each = threads.map(|thread| {
            let status = format!("{}/status", thread.path().display());
            status_field(&status, "voluntary_ctxt_switches:")
                + status_field(&status, "nonvoluntary_ctxt_switches:")
        });
        each.sum()
    }
}

/// Zero for a thread that has just ended.
fn status_field(path: &str, name: &str) -> u64 {
    let status = fs::read_to_string(path).unwrap_or_default();
    let value = status.lines().find_map(|line| line.strip_prefix(name));
    value.map_or(0, |value| value.split_whitespace().next().unwrap().parse().unwrap())
}
