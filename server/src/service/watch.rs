//! `--watch`: gives the world each new version of its program's file.
//!
//! The file is read by its path at intervals. That works however an editor saves it, and on any
//! file system.

use std::sync::mpsc::Sender;
use std::time::Duration;
use std::{io, thread};

use serde_json::json;
use throng_language::Program;

use crate::endpoint::Message;
use crate::files::{Location, program};
use crate::instance::Instance;
use crate::journal::Change;
use crate::logs;
use crate::refusal::unless_it_panics;

/// A version counts once two reads in a row agree, since a file may be caught half written.
const INTERVAL: Duration = Duration::from_millis(100);

/// `running` is the source that the world has now.
pub fn start(file: Location, running: String, to_loop: Sender<Message>) -> io::Result<()> {
    let watch = move || {
        let (mut last_read, mut handled) = (Ok(running.clone()), Ok(running));
        loop {
            thread::sleep(INTERVAL);
            let read = program::read(&file);
            if read == last_read && read != handled {
                handled = read.clone();
                match unless_it_panics(|| program::compile_source(&file, &read.clone()?)) {
                    Ok(program) => _ = to_loop.send(Message::ProgramChanged(program)),
                    Err(refusal) => {
                        logs::diagnostics(&refusal.diagnostics);
                        logs::warn(format!("{refusal}; the old version runs on"));
                    }
                }
            }
            last_read = read;
        }
    };
    thread::Builder::new().name("watch".into()).spawn(watch).map(drop)
}

pub fn reload(instance: &mut Instance, program: Program) {
    let name = program.name();
    if let Some(journal) = &mut instance.journal {
        journal.cause =
            Some((Change::of("program.load", json!({"path": name, "keep": true})), None));
    }
    match instance.load(|it| it.reload(program.clone(), false)) {
        Ok(notes) => {
            logs::note(format!("{name}: reloaded at tick {}", instance.world.tick()));
            notes.iter().for_each(|note| logs::note(format!("{name}: {note}")));
        }
        Err(refusal) => {
            logs::warn(format!("{name}: {refusal}"));
            logs::warn(format!(
                "{name}: the old version runs on; world.reset starts the new one, and program.load takes `force`"
            ));
            instance.reset_to(program);
        }
    }
}
