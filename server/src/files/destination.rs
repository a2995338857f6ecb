//! The one way in which a user's file is written.
//!
//! A file is replaced only by one of its own [`Kind`], and never if it is read-only. Whenever the
//! process or the power fails, the file is the old one or the new.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{PermissionsExt, fchown};
use std::path::Path;

use cap_std::fs::{Metadata, MetadataExt, OpenOptions};
use rustix::fs::{Access, access};

use super::atomic::{Existing, PartialFile};
use super::{Kind, Location, whole};
use crate::refusal::{Code, Refusal, Result};

/// As for any new file; the umask narrows it.
const NEW_FILE_MODE: u32 = 0o666;
const PERMISSION_BITS: u32 = 0o7777;
const OWNER_WRITES: u32 = 0o200;

/// A place that was found fit for a file, before the work of making that file began.
#[derive(Clone)]
pub struct Destination {
    /// Free of symbolic links, so that a link is written through and not replaced.
    location: Location,
    kind: Kind,
    existing: Existing,
}

impl Destination {
    /// Makes missing folders.
    pub fn new(location: &Location, kind: Kind, existing: Existing) -> Result<Self> {
        let location = location.real().map_err(|error| failure(location.path(), &error))?;
        let destination = Self { location, kind, existing };
        (kind.check_name)(destination.path())?;
        destination.replaced()?;
        let folder = destination.location.make_folder();
        let probe = folder.and_then(|folder| PartialFile::create(&folder, NEW_FILE_MODE).map(drop));
        probe.map_err(|error| failure(destination.path(), &error))?;
        Ok(destination)
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    pub fn path(&self) -> &Path {
        self.location.path()
    }

    /// Returns the file's length once it is safely on disk.
    pub fn write(
        &self,
        write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> Result<u64> {
        self.write_like(self.replaced()?, write)
    }

    /// Puts an empty file in place at once, for what must be readable while it grows.
    pub fn create(&self) -> Result<File> {
        self.write(|_| Ok(()))?;
        self.location
            .open_with(OpenOptions::new().append(true))
            .map_err(|error| failure(self.path(), &error))
    }

    /// Writes a copy of a file, with its mode.
    pub fn copy(&self, original: &Location) -> Result<u64> {
        let (mut original, model) = whole::open(original)?;
        self.replaced()?;
        self.write_like(Some(model), |file| io::copy(&mut original, file).map(drop))
    }

    /// The file that a write would replace. It is an error if that must stay.
    fn replaced(&self) -> Result<Option<Metadata>> {
        let Ok(old) = self.location.metadata() else { return Ok(None) };
        let is_read_only =
            || old.mode() & OWNER_WRITES == 0 || access(self.path(), Access::WRITE_OK).is_err();
        let objection = if !old.is_file() {
            "exists, and is not a regular file".into()
        } else if self.existing == Existing::Keep {
            return Err(self.taken());
        } else if is_read_only() {
            "is read-only, so it is not replaced".into()
        } else if old.len() > 0 && !(self.kind.describes)(&self.location) {
            format!(
                "is not a {}, so it is not replaced by one; choose another path",
                self.kind.name
            )
        } else {
            return Ok(Some(old));
        };
        Err(Refusal::new(Code::Conflict, objection).at(self.path().display()))
    }

    /// The new file gets the mode of `model`, and its owner where that is allowed.
    fn write_like(
        &self,
        model: Option<Metadata>,
        write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> Result<u64> {
        self.write_and_rename(model, write).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists if self.location.exists() => self.taken(),
            // One of our own limits, and not the system's.
            io::ErrorKind::FileTooLarge if error.raw_os_error().is_none() => {
                Refusal::limit(error.to_string()).in_file(self.path())
            }
            _ => failure(self.path(), &error),
        })
    }

    fn write_and_rename(
        &self,
        model: Option<Metadata>,
        write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> io::Result<u64> {
        let folder = self.location.make_folder()?;
        let mode = model.as_ref().map_or(NEW_FILE_MODE, |model| model.mode() & PERMISSION_BITS);
        let partial = PartialFile::create(&folder, mode)?;
        if let Some(model) = &model {
            // Not every user may set these, nor has every file system them.
            fchown(partial.file(), None, Some(model.gid())).ok();
            fchown(partial.file(), Some(model.uid()), None).ok();
            partial.file().set_permissions(PermissionsExt::from_mode(mode)).ok();
        }
        let mut writer = BufWriter::new(partial.file());
        write(&mut writer)?;
        let length = writer.into_inner()?.metadata()?.len();
        partial.sync_and_rename(self.location.name(), self.existing).map(|()| length)
    }

    fn taken(&self) -> Refusal {
        let cause = "exists; pass `overwrite: true` to replace it";
        Refusal::new(Code::Conflict, cause).at(self.path().display())
    }
}

fn failure(path: &Path, error: &io::Error) -> Refusal {
    Refusal::new(Code::Io, error.to_string()).at(path.display())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::files::{DataDir, starts_with};

    const MAGIC: &[u8] = b"ours";
    const KIND: Kind = Kind::new("sample", |file| starts_with(file, MAGIC));

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("world");
        let destination =
            Destination::new(&Location::unconfined(&path), KIND, Existing::Replace).unwrap();
        destination.write(|file| file.write_all(MAGIC)).unwrap();
        let refusal = destination.write(|file| {
            file.write_all(&[0; 100_000])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(refusal.unwrap_err().code, Code::Io);
        assert_eq!(fs::read(&path).unwrap(), MAGIC);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_file_that_appears_during_the_work_is_judged_too() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("world");
        let destination =
            Destination::new(&Location::unconfined(&path), KIND, Existing::Replace).unwrap();
        fs::write(&path, "a thesis").unwrap();
        assert_eq!(destination.write(|_| Ok(())).unwrap_err().code, Code::Conflict);
    }

    #[test]
    fn a_link_that_is_swapped_in_after_the_check_is_not_followed() {
        for target in ["../outside", ".hidden"] {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path().join("data");
            let location = DataDir::open(&root).unwrap().resolve("saves/world").unwrap();
            let destination = Destination::new(&location, KIND, Existing::Replace).unwrap();
            let other = root.join(target).join("world");
            fs::create_dir(root.join(target)).unwrap();
            fs::write(&other, MAGIC).unwrap();
            let assert_unreachable = || {
                assert!(whole::read(&location, 100).is_err());
                assert!(destination.write(|file| file.write_all(b"ours, anew")).is_err());
                assert_eq!(fs::read(&other).unwrap(), MAGIC);
            };

            symlink(Path::new("..").join(target).join("world"), root.join("saves/world")).unwrap();
            assert_unreachable();
            fs::remove_dir_all(root.join("saves")).unwrap();
            symlink(target, root.join("saves")).unwrap();
            assert_unreachable();
        }
    }
}
