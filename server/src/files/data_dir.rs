//! The one directory in which requests may read and write files.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::refusal::{Code, Refusal, Result};

/// As many as Linux follows before it calls a path a loop.
const SYMLINKS_MAX: usize = 40;
/// Linux's `PATH_MAX`.
const PATH_BYTES_MAX: usize = 4_096;

#[derive(Clone)]
pub struct DataDir {
    /// Absolute, and free of symlinks.
    root: PathBuf,
}

impl DataDir {
    pub fn open(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        Ok(Self { root: path.canonicalize()? })
    }

    /// Where a save's path really leads.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        self.confine(&self.root, path)
    }

    /// Where a scene's or a prefab's path really leads.
    pub fn resolve_asset(&self, path: &str) -> Result<PathBuf> {
        self.confine(&self.root.join("assets"), path)
    }

    /// Like [`Self::resolve_asset`], for a client with no token, which may not leave `assets/`.
    pub fn resolve_among_assets(&self, path: &str) -> Result<PathBuf> {
        let real = self.resolve_asset(path)?;
        if !real.starts_with(self.resolve_asset(".")?) {
            let cause = format!("path: {path:?} leads outside the data directory's assets/");
            return Err(Refusal::new(Code::Forbidden, cause));
        }
        Ok(real)
    }

    fn confine(&self, base: &Path, path: &str) -> Result<PathBuf> {
        if path.is_empty()
            || path.len() > PATH_BYTES_MAX
            || path.contains('\0')
            || path.ends_with('/')
        {
            return Err(Refusal::invalid(format!("path: {path:?} is not a file's name")));
        }
        let mut real = PathBuf::new();
        follow(&mut real, &base.join(path), &mut 0).ok_or_else(|| {
            Refusal::new(Code::Forbidden, format!("path: {path:?} is a loop of links"))
        })?;
        if !real.starts_with(&self.root) {
            let root = self.root.display();
            let cause = format!("path: {path:?} leads outside the data directory, {root}");
            return Err(Refusal::new(Code::Forbidden, cause));
        }
        Ok(real)
    }
}

/// Walks `path` from `real` as the kernel would, except that its parts need not exist yet.
fn follow(real: &mut PathBuf, path: &Path, symlinks: &mut usize) -> Option<()> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            _ => real.push(part),
        }
        if let Ok(target) = fs::read_link(&real) {
            *symlinks += 1;
            if *symlinks > SYMLINKS_MAX {
                return None;
            }
            real.pop();
            follow(real, &target, symlinks)?;
        }
    }
    Some(())
}
