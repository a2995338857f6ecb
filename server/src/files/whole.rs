//! Reads a regular file into memory, within a limit.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;

use cap_std::fs::Metadata;

use super::Location;
use crate::refusal::{Refusal, Result};

pub fn read(location: &Location, bytes_max: u64) -> Result<Vec<u8>> {
    let (path, (file, metadata)) = (location.path(), open(location)?);
    let failed = |error| Refusal::from_io(path, &error);
    let length = metadata.len();
    if length > bytes_max {
        let cause = format!("its {length} bytes are over the limit of {bytes_max}");
        return Err(Refusal::limit(cause).at(path.display()));
    }
    let claimed = throng_engine::memory::claim(length as usize);
    claimed.map_err(|error| Refusal::from(error).in_file(path))?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize).map_err(|error| failed(error.into()))?;
    // What is appended meanwhile has no memory claimed for it.
    file.take(length).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

pub fn read_text(location: &Location, bytes_max: u64) -> Result<String> {
    let bytes = read(location, bytes_max)?;
    text(&bytes).map(String::from).map_err(|refusal| refusal.in_file(location.path()))
}

/// The bytes are UTF-8, or UTF-16 if they start with that byte order mark.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => Err(Refusal::invalid("not UTF-8 text; save it with that encoding")),
    }
}

pub fn open(location: &Location) -> Result<(File, Metadata)> {
    let failed = |error| Refusal::from_io(location.path(), &error);
    let Some(file) = location.open().map_err(failed)? else {
        return Err(Refusal::invalid("not a regular file").at(location.path().display()));
    };
    let metadata = Metadata::from_file(&file).map_err(failed)?;
    Ok((file, metadata))
}
