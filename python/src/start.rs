//! Which world is wanted.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use throng::in_process::{self, Text};

/// `throng._start.Start`.
#[derive(FromPyObject)]
pub struct Start {
    name: String,
    source: Option<String>,
    save: Option<PyBackedBytes>,
    recipe: String,
}

impl From<Start> for in_process::Start {
    fn from(Start { name, source, save, recipe }: Start) -> Self {
        let text = source.map(Text::Program).or(save.map(|it| Text::Save(it.to_vec())));
        Self { text: text.unwrap_or(Text::Name(name)), recipe }
    }
}
