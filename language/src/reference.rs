//! The built-in functions, as the documentation lists them.

use crate::builtins::{self, Form};
use crate::check::{SEARCHES, WORLD_CALLS};

/// How each is called, and what it does.
pub fn builtin_functions() -> impl Iterator<Item = (&'static str, &'static str)> {
    let of_values = builtins::all().iter().filter(|it| it.form != Form::Operator);
    of_values
        .map(|it| (it.usage, it.about))
        .chain(WORLD_CALLS.iter().map(|it| (it.usage, it.about)))
        .chain(SEARCHES.map(|(_, usage, about)| (usage, about)))
}

/// The whole language on a few pages, for a reader that has no access to the manual.
pub fn description() -> String {
    let functions = builtin_functions().map(|(usage, about)| format!("- `{usage}`: {about}\n"));
    include_str!("description.md").to_owned() + &String::from_iter(functions)
}
