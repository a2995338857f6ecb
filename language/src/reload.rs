//! Giving a world its program again: from a save, or in a new version.

use crate::entries::{fresh_key, set_globals};
use crate::json::{BYTES_A_WORD, Reader};
use crate::running::{Compiled, Running, SavedLet, SavedValues};
use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::sync::Arc;
use throng_engine::internal::{ProgramState, State};
use throng_engine::{Error, Result, memory};

/// The values of a world's program, if it has one, as a save would hold them.
pub fn values_of(state: &State) -> Result<Option<String>> {
    let Ok(running) = Running::of(state) else { return Ok(None) };
    memory::claim(running.saved_bytes_max())?;
    Ok(Some(running.saved(state.texts()).values))
}

/// Sets each top-level `let` to its saved value, or else works it out. Returns what a user should
/// know of that.
pub fn restore(
    state: &mut State,
    compiled: &Arc<Compiled>,
    values: Option<&str>,
    may_lose: bool,
) -> Result<Vec<String>> {
    // A number and its comma take at least two bytes.
    memory::claim(values.map_or(0, str::len) / 2 * BYTES_A_WORD)?;
    let saved = values.map(serde_json::from_str::<SavedValues<Json>>).transpose();
    let saved = saved.map_err(|error| {
        Error::invalid(format!("the program's saved values are unreadable: {error}"))
    })?;
    let SavedValues { count, lets } =
        saved.unwrap_or(SavedValues { count: None, lets: BTreeMap::new() });

    let globals = &compiled.code.globals;
    let last_of_name =
        BTreeMap::from_iter(globals.iter().enumerate().map(|(index, it)| (&it.name, index)));
    let (mut running, mut notes, mut routines) =
        (Running::new(compiled.clone(), count.map(|it| it.max(0))), Vec::new(), Vec::new());
    for (index, global) in
        globals.iter().enumerate().filter(|(index, it)| last_of_name[&it.name] == *index)
    {
        let name = &global.name;
        match lets.get(name) {
            Some(SavedLet { text, ty, value }) => {
                let mut reader = Reader { texts: state.texts(), lists: &mut running.lists };
                // In JSON an id is a number like any other.
                let read = match ty.contains("Entity") == global.ty.to_string().contains("Entity") {
                    true => reader.value(&global.ty, value),
                    false => Err(Error::invalid(format!("expected {}, got {ty}", global.ty))),
                };
                match read {
                    Ok(words) => {
                        running.set_global(index, words, state.texts())?;
                        notes.extend((*text != global.text).then(|| format!(
                            "`let {name}` keeps its old value, although the new text may give another; a `const` would follow it"
                        )));
                        continue;
                    }
                    Err(error) if may_lose => {
                        notes.push(format!("`let {name}` is worked out again: {error}"))
                    }
                    Err(error) => {
                        return Err(Error::invalid(format!(
                            "this would lose the value of `let {name}` ({error}); `force` allows that"
                        )));
                    }
                }
            }
            None => notes.push(format!("`let {name}` is new, and is worked out now")),
        }
        routines.push(global.routine.ok_or_else(|| Error::invalid(format!(
            "`let {name}` is made from a top-level `let mut`, so only a restart can give it its value"
        )))?);
    }
    let (key, draws) = (fresh_key(state), !routines.is_empty());
    set_globals(state, running, key, routines)?;
    if draws {
        state.count_draw();
    }
    Ok(notes)
}
