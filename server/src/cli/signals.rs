//! The signals that end a run or an instance cleanly.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::{fs, io, thread};

use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;

use crate::endpoint::Message;
use crate::os;

/// People send these, and a second one means that they will not wait.
const DEMANDS: [i32; 2] = [SIGINT, SIGTERM];
/// Terminals and job schedulers send these, often more than once. Each would end the process.
const NOTICES: [i32; 5] = [SIGHUP, SIGXCPU, SIGUSR1, SIGUSR2, SIGALRM];

/// Catches them from now on, but for those that the process was told to ignore, as by `nohup`.
pub fn catch() -> io::Result<Signals> {
    // Once this is caught, a write past `ulimit -f` is an error and not the end.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    let notices = NOTICES.into_iter().filter(|signal| !os::is_signal_ignored(*signal));
    Signals::new(DEMANDS.into_iter().chain(notices))
}

/// The first signal asks the loop to stop. A second ends the process, in case a tick is stuck.
pub fn forward(
    mut signals: Signals,
    to_loop: mpsc::Sender<Message>,
    registry_entry: Option<PathBuf>,
) -> io::Result<()> {
    thread::Builder::new().name("signals".into()).spawn(move || {
        let mut signals = signals.forever();
        if let Some(first) = signals.next() {
            to_loop.send(Message::Signal(first)).ok();
        }
        if let Some(second) = signals.find(|signal| DEMANDS.contains(signal)) {
            registry_entry.map(fs::remove_file);
            signal_hook::low_level::emulate_default_handler(second).ok();
        }
    })?;
    Ok(())
}
