//! How a command says that it has failed.

use crate::logs;
use crate::refusal::Refusal;

pub fn print(error: &anyhow::Error) {
    let diagnostics = error.downcast_ref::<Refusal>().map_or(&[][..], |it| &it.diagnostics);
    logs::diagnostics(diagnostics);
    let mut causes = Vec::from_iter(error.chain().map(ToString::to_string));
    // The diagnostics have said what the last cause would.
    if let ([first, others @ ..], Some(last)) = (diagnostics, causes.last_mut()) {
        *last = match others {
            [] => format!("{} has 1 error", first.file),
            _ => format!("{} has {} errors", first.file, diagnostics.len()),
        };
    }
    logs::error(&causes.join(": "));
}
