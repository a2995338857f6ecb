//! The kinds of file that Throng writes, and how each is told by what it holds.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use throng_engine::{Catalog, Snapshot};

use super::{autosave, prefab, scene};
use crate::refusal::{Refusal, Result};

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// How every trace begins.
pub const TRACE_START: &str = r#"{"displayTimeUnit":"ms","otherData":"#;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Save,
    Scene,
    Prefab,
    Trace,
    Picture,
    AutosaveNote,
}

impl Kind {
    /// Whether a regular file is of this kind. One that cannot be read is not.
    pub fn describes(self, path: &Path) -> bool {
        match self {
            Self::Save => starts_with(path, &Snapshot::MAGIC),
            Self::Trace => starts_with(path, TRACE_START.as_bytes()),
            Self::Picture => starts_with(path, PNG_SIGNATURE),
            Self::Scene => scene::is_one(path),
            Self::Prefab => prefab::read(path, &Catalog::builtin()).is_ok(),
            Self::AutosaveNote => autosave::Note::read(path).is_some(),
        }
    }

    /// Refuses a name that promises another format. Only pictures come in several.
    pub fn check_name(self, path: &Path) -> Result<()> {
        match path.extension() {
            Some(extension) if self == Self::Picture && !extension.eq_ignore_ascii_case("png") => {
                Err(Refusal::invalid("a picture is a PNG, so end its name in .png").in_file(path))
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Save => "save",
            Self::Scene => "scene",
            Self::Prefab => "prefab",
            Self::Trace => "trace",
            Self::Picture => "PNG picture",
            Self::AutosaveNote => "note on an autosave",
        })
    }
}

fn starts_with(path: &Path, start: &[u8]) -> bool {
    let mut found = vec![0; start.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut found)).is_ok() && found == start
}
