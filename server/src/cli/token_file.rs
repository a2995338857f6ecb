//! A token that its user has chosen.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::files::{Location, whole};

const BYTES_MAX: u64 = 1_024;
const LETTERS_MIN: usize = 16;

/// No message quotes it.
pub fn read(path: &Path) -> Result<String> {
    let token = whole::read_text(&Location::unconfined(path), BYTES_MAX)?.trim().to_owned();
    ensure!(
        token.len() >= LETTERS_MIN
            && token.bytes().all(|it| it.is_ascii_graphic() && !br#""\"#.contains(&it)),
        "{}: a token is one line of {LETTERS_MIN} or more ASCII letters, digits or signs, with no space, quote or backslash",
        path.display()
    );
    Ok(token)
}
