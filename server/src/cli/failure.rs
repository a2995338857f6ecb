//! How a command says that it has failed.

use std::io::{self, Write};

use crate::logs;
use crate::refusal::Refusal;

pub fn print(error: &anyhow::Error) {
    let diagnostics = error.downcast_ref::<Refusal>().map_or(&[][..], |it| &it.diagnostics);
    logs::diagnostics(diagnostics);
    let cause = match diagnostics {
        [] => format!("{error:#}"),
        [only] => format!("{} has 1 error", only.file),
        [first, ..] => format!("{} has {} errors", first.file, diagnostics.len()),
    };
    // The terminal may be gone.
    writeln!(io::stderr(), "error: {cause}").ok();
}
