//! The one directory in which requests may read and write files, other than hidden ones.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Location, links};
use crate::refusal::{Code, Refusal, Result};

/// Linux's `PATH_MAX`.
const PATH_BYTES_MAX: usize = 4_096;

#[derive(Clone)]
pub struct DataDir {
    /// Absolute, and free of symlinks.
    root: PathBuf,
    is_confined: bool,
    /// The journal's folder, which counts as hidden.
    reserved: Option<PathBuf>,
}

impl DataDir {
    pub fn open(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        Ok(Self { root: path.canonicalize()?, is_confined: true, reserved: None })
    }

    /// Keeps requests out of a folder.
    pub fn hide(&mut self, folder: &Path) -> io::Result<()> {
        let folder = self.reserved.insert(folder.canonicalize()?);
        match self.root.starts_with(folder) {
            true => Err(io::Error::other("it may not hold the data directory")),
            false => Ok(()),
        }
    }

    /// For requests that the process makes of itself. Paths only start from it.
    pub fn unconfined(path: &Path) -> io::Result<Self> {
        Ok(Self { is_confined: false, ..Self::open(path)? })
    }

    /// Where a save's path really leads.
    pub fn resolve(&self, path: &str) -> Result<Location> {
        self.confine(&self.root, path)
    }

    /// Where a scene's or a prefab's path really leads.
    pub fn resolve_asset(&self, path: &str) -> Result<Location> {
        self.confine(&self.root.join("assets"), path)
    }

    /// The file that a path leads to as a save's, or else as a scene's.
    pub fn find(&self, path: &str) -> Result<Option<Location>> {
        let existing = |real: Location| real.exists().then_some(real);
        Ok(existing(self.resolve(path)?).or_else(|| existing(self.resolve_asset(path).ok()?)))
    }

    /// Like [`Self::resolve_asset`], for a client with no token, which may not leave `assets/`.
    pub fn resolve_among_assets(&self, path: &str) -> Result<Location> {
        let real = self.resolve_asset(path)?;
        if !real.path().starts_with(self.resolve_asset(".")?.path()) {
            let cause = format!("path: {path:?} leads outside the data directory's assets/");
            return Err(Refusal::new(Code::Forbidden, cause));
        }
        Ok(real)
    }

    /// Links are resolved here because cap-std follows no absolute one, even if it stays inside,
    /// and does not tell which names it passed.
    fn confine(&self, base: &Path, path: &str) -> Result<Location> {
        if path.is_empty()
            || path.len() > PATH_BYTES_MAX
            || path.contains('\0')
            || path.ends_with('/')
        {
            return Err(Refusal::invalid(format!("path: {path:?} is not a file's name")));
        }
        if !self.is_confined {
            return Ok(Location::unconfined(base.join(path)));
        }
        let mut is_hidden = false;
        let real = links::walk(&base.join(path), &mut |place| is_hidden |= self.hides(place));
        let objection = match real.map(|real| Location::confined(&self.root, real)) {
            Err(_) => "is a loop of links".into(),
            Ok(None) => {
                format!("leads outside the data directory, {}", self.root.display())
            }
            Ok(_) if is_hidden => "leads to a hidden file or folder, or into the journal's".into(),
            Ok(Some(real)) => return Ok(real),
        };
        Err(Refusal::new(Code::Forbidden, format!("path: {path:?} {objection}")))
    }

    fn hides(&self, place: &Path) -> bool {
        let name = place.strip_prefix(&self.root).ok().and_then(Path::file_name);
        name.is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            || self.reserved.as_deref() == Some(place)
    }
}
