//! What a world keeps for a program in the model language, which the engine cannot read itself.

use super::State;
use crate::error::{Error, Result};
use crate::memory;
use crate::reflect::Texts;
use serde::{Deserialize, Serialize};
use std::any::Any;
use std::sync::Arc;

/// What may be printed before the lines are taken.
const PRINTED_BYTES_MAX: usize = 64 << 20;

/// A program, and the values that it has besides components and resources. They never change.
pub trait ProgramState: Any + Send + Sync {
    /// The handles of the strings that it holds.
    fn texts(&self) -> &[u32];

    /// The most that [`Self::saved`] allocates.
    fn saved_bytes_max(&self) -> usize;

    /// For a save.
    fn saved(&self, texts: &Texts) -> SavedProgram;

    /// Adds to an error the place in the source that `site` stands for.
    fn explain(&self, site: u32, error: Error) -> Error;
}

/// It is part of a save's header, where postcard writes these fields in order.
#[derive(Serialize, Deserialize)]
pub struct SavedProgram {
    /// What messages call it.
    pub name: String,
    /// Its text.
    pub source: String,
    /// JSON, in the language's own form.
    pub values: String,
}

/// Who made an edit, to blame if it turns out to break a rule.
#[derive(Clone, Copy)]
pub struct Origin {
    /// Empty between ticks.
    pub system: &'static str,
    /// For [`ProgramState::explain`].
    pub site: u32,
}

/// What a program has said. A transaction that is rolled back takes back its part.
#[derive(Default)]
pub struct Output {
    /// Whole lines.
    pub printed: String,
    /// Whether it has called `stop`.
    pub wants_stop: bool,
}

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
