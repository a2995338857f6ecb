//! A server that the benchmark starts, and ends.

use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{io, thread};

use tempfile::TempDir;

/// A server that ends when this is dropped, and a directory of its own.
pub struct Process {
    child: Child,
    pub directory: TempDir,
}

impl Process {
    pub fn start(mut command: Command, directory: TempDir) -> io::Result<Self> {
        let command = command.current_dir(&directory).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { child: command.spawn()?, directory })
    }

    /// `None` if it exits first.
    pub fn await_ready<T>(&mut self, ask: impl Fn(&Self) -> Option<T>) -> Option<T> {
        while self.child.try_wait().ok()?.is_none() {
            if let Some(answer) = ask(self) {
                return Some(answer);
            }
            thread::sleep(Duration::from_millis(10));
        }
        None
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
