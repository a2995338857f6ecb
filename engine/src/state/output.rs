//! A world's program, and what that says.

use super::State;
use super::program::{Origin, Output, ProgramState};
use crate::error::{Error, Result};
use crate::memory;
use std::sync::Arc;

/// What may be printed before the lines are taken.
const PRINTED_BYTES_MAX: usize = 64 << 20;

impl State {
    /// Its program, if it has one.
    pub fn program(&self) -> Option<&Arc<dyn ProgramState>> {
        self.program.as_ref()
    }

    /// This cannot be rolled back.
    pub fn set_program(&mut self, program: Arc<dyn ProgramState>) {
        self.program = Some(program);
    }

    /// Adds a line to the output.
    pub fn print_line(&mut self, line: &str) -> Result<()> {
        let printed = &mut self.output.printed;
        if printed.len() + line.len() >= PRINTED_BYTES_MAX {
            let mebibytes = PRINTED_BYTES_MAX >> 20;
            return Err(Error::limit(format!("one transaction may print {mebibytes} MiB at most")));
        }
        // A string that is full doubles.
        memory::claim(if printed.len() + line.len() < printed.capacity() {
            0
        } else {
            printed.len() + line.len()
        })?;
        printed.extend([line, "\n"]);
        Ok(())
    }

    /// Asks whoever steps the world to do so no more.
    pub fn ask_to_stop(&mut self) {
        self.output.wants_stop = true;
    }

    /// Not for use in a transaction.
    pub fn take_output(&mut self) -> Output {
        std::mem::take(&mut self.output)
    }

    pub(crate) fn explain(&self, origin: Origin, error: Error) -> Error {
        self.program.iter().fold(error, |error, program| program.explain(origin.site, error))
    }
}
