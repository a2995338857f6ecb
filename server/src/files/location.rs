//! Where a file is, and how it may be reached.
//!
//! Another process may change the data directory after a request's path was checked. So such a
//! file is opened from the directory's own descriptor, one name at a time, and through no link.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::links::real_path;

#[derive(Clone)]
pub struct Location {
    path: PathBuf,
    /// The directory that it may not leave. `path` then starts with this, and has no `..`.
    root: Option<PathBuf>,
}

impl Location {
    /// A path that no request chose, such as one on the command line.
    pub fn unconfined(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), root: None }
    }

    /// `None` if `real`, which has no links or `..`, lies outside `root`.
    pub(super) fn confined(root: &Path, real: PathBuf) -> Option<Self> {
        real.starts_with(root).then(|| Self { path: real, root: Some(root.into()) })
    }

    /// For messages and replies. Opening it would bypass the confinement.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        match self.root {
            Some(_) => self.folder()?.symlink_metadata(self.name()),
            None => fs::metadata(&self.path).map(Metadata::from_just_metadata),
        }
    }

    pub fn exists(&self) -> bool {
        self.metadata().is_ok()
    }

    /// Opens a regular file for reading. A pipe or a device, which might never end, gives `None`.
    pub fn open(&self) -> io::Result<Option<File>> {
        // Just opening a device can act on it.
        if !self.metadata()?.is_file() {
            return Ok(None);
        }
        let file = self.open_with(OpenOptions::new().read(true))?;
        Ok(file.metadata()?.is_file().then_some(file))
    }

    /// Never waits, even if a pipe has taken the file's place.
    pub(super) fn open_with(&self, options: &mut OpenOptions) -> io::Result<File> {
        options.nonblock(true);
        let file = match self.root {
            Some(_) => self.folder()?.open_with(self.name(), options.follow(FollowSymlinks::No)),
            None => cap_std::fs::File::open_ambient_with(&self.path, options, ambient_authority()),
        };
        file.map(cap_std::fs::File::into_std)
    }

    /// Another file in the same folder.
    pub(super) fn sibling(&self, name: &str) -> Self {
        Self { path: self.folder_path().join(name), root: self.root.clone() }
    }

    /// The same file, by an absolute path that is free of symbolic links.
    pub fn real(&self) -> io::Result<Self> {
        match self.root {
            Some(_) => Ok(self.clone()),
            None => real_path(&self.path).map(Self::unconfined),
        }
    }

    /// What it is called in its folder.
    pub(super) fn name(&self) -> &OsStr {
        self.path.file_name().filter(|_| !self.is_root()).unwrap_or(".".as_ref())
    }

    /// Opens its folder, after making any that are missing on the way.
    pub(super) fn make_folder(&self) -> io::Result<Dir> {
        fs::create_dir_all(self.trusted_folder())?;
        self.descend(|parent, name| match parent.create_dir(name) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => parent.open_dir_nofollow(name),
        })
    }

    fn folder(&self) -> io::Result<Dir> {
        self.descend(|parent, name| parent.open_dir_nofollow(name))
    }

    /// The root is opened anew each time, since it may have been removed and made again.
    fn descend(&self, enter: impl Fn(&Dir, &OsStr) -> io::Result<Dir>) -> io::Result<Dir> {
        let start = Dir::open_ambient_dir(self.trusted_folder(), ambient_authority())?;
        let mut names = self.folder_path().iter().skip(self.trusted_folder().iter().count());
        names.try_fold(start, |parent, name| enter(&parent, name))
    }

    fn trusted_folder(&self) -> &Path {
        self.root.as_deref().unwrap_or(self.folder_path())
    }

    fn folder_path(&self) -> &Path {
        self.path.parent().filter(|_| !self.is_root()).unwrap_or(&self.path)
    }

    fn is_root(&self) -> bool {
        self.root.as_ref() == Some(&self.path)
    }
}
