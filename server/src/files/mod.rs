//! Files: where they may be, how they are written safely, and what is in them.

mod atomic;
mod data_dir;
pub mod prefab;
pub mod save;
pub mod scene;
mod scratch;

use std::path::Path;

pub use atomic::{Existing, check_writable, write_atomically};
pub use data_dir::DataDir;
pub use scratch::Scratch;

use crate::refusal::{Refusal, Result};

/// Reads a whole file of UTF-8, or of UTF-16 if it starts with that byte order mark.
fn read_text(path: &Path, bytes_max: u64) -> Result<String> {
    let bytes = read(path, bytes_max)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(Refusal::invalid("not UTF-8 text; save it with that encoding").in_file(path)),
    }
}

/// Reads a whole file. A pipe or a device, which might never end, is refused.
fn read(path: &Path, bytes_max: u64) -> Result<Vec<u8>> {
    let failed = |error| Refusal::from_io(path, &error);
    let metadata = std::fs::metadata(path).map_err(failed)?;
    if !metadata.is_file() {
        return Err(Refusal::invalid("not a regular file").at(path.display()));
    }
    if metadata.len() > bytes_max {
        let cause = format!("its {} bytes are over the limit of {bytes_max}", metadata.len());
        return Err(Refusal::limit(cause).at(path.display()));
    }
    std::fs::read(path).map_err(failed)
}
