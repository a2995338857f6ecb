//! Writes a file so that, whenever the process or the power fails, it is the old one or the new.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::refusal::{Code, Refusal, Result};

/// As for any new file; the umask narrows it.
const NEW_FILE_MODE: u32 = 0o666;

/// What to do if the file exists.
#[derive(Clone, Copy, PartialEq)]
pub enum Existing {
    Keep,
    Replace,
}

impl Existing {
    pub fn from_overwrite(overwrite: bool) -> Self {
        if overwrite { Self::Replace } else { Self::Keep }
    }

    /// Refuses early what the write would refuse at its end.
    pub fn check(self, path: &Path) -> Result<()> {
        match fs::metadata(path) {
            Ok(found) if !found.is_file() => {
                Err(Refusal::new(Code::Conflict, "exists, and is not a regular file")
                    .at(path.display()))
            }
            Ok(_) if self == Self::Keep => Err(conflict(path)),
            _ => Ok(()),
        }
    }
}

/// Finds out, before a long run, whether its result can be written here. Makes missing folders.
pub fn check_writable(path: &Path) -> Result<()> {
    Existing::Replace.check(path)?;
    let probe = make_folder_of(path).and_then(tempfile::tempfile_in);
    probe.map(drop).map_err(|error| Refusal::new(Code::Io, error.to_string()).in_file(path))
}

/// Makes missing folders, and returns the file's length once it is safely on disk.
pub fn write_atomically(
    path: &Path,
    existing: Existing,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<u64> {
    existing.check(path)?;
    write_and_rename(path, existing, write).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists if path.exists() => conflict(path),
        // One of our own limits, and not the system's.
        io::ErrorKind::FileTooLarge if error.raw_os_error().is_none() => {
            Refusal::limit(error.to_string()).in_file(path)
        }
        _ => Refusal::new(Code::Io, error.to_string()).at(path.display()),
    })
}

fn write_and_rename(
    path: &Path,
    existing: Existing,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<u64> {
    let folder = make_folder_of(path)?;
    let mode = fs::metadata(path).map_or(NEW_FILE_MODE, |old| old.permissions().mode());
    let draft = tempfile::Builder::new()
        .prefix(".throng-")
        .suffix(".partial")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(&folder)?;
    let mut writer = BufWriter::new(draft.as_file());
    write(&mut writer)?;
    writer.into_inner()?.sync_all()?;
    let file = match existing {
        Existing::Keep => draft.persist_noclobber(path)?,
        Existing::Replace => draft.persist(path)?,
    };
    File::open(folder)?.sync_all()?;
    Ok(file.metadata()?.len())
}

fn make_folder_of(path: &Path) -> io::Result<PathBuf> {
    let mut folder = std::path::absolute(path)?;
    folder.pop();
    fs::create_dir_all(&folder).map(|()| folder)
}

fn conflict(path: &Path) -> Refusal {
    Refusal::new(Code::Conflict, "exists; pass `overwrite: true` to replace it").at(path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("world");
        write_atomically(&path, Existing::Keep, |file| file.write_all(b"old")).unwrap();
        let refusal = write_atomically(&path, Existing::Replace, |file| {
            file.write_all(&[0; 100_000])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(refusal.unwrap_err().code, Code::Io);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
