//! What a world keeps for a program in the model language, which the engine cannot read itself.

use crate::error::Error;
use crate::reflect::Texts;
use serde::{Deserialize, Serialize};
use std::any::Any;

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
