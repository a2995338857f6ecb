//! How tools find instances: one file each, in a directory that only their user can read.
//!
//! An instance holds a lock on its file. One that was killed leaves the file, and its process id
//! may be another's by now, but the lock has gone with it.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};

use crate::files::{Existing, PartialFile};
use crate::protocol::Tokens;

const OWNER_ONLY: u32 = 0o700;
const ENTRY_MODE: u32 = 0o600;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub listing: Listing,
    #[serde(flatten)]
    pub tokens: Tokens,
    /// Where it is reached, if it is in no registry.
    #[serde(skip)]
    pub tunnel: Option<SocketAddr>,
}

/// The part of an entry that may be shown.
#[derive(Default, Serialize, Deserialize)]
pub struct Listing {
    pub name: String,
    pub pid: u32,
    pub port: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub robosim_port: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_port: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics_port: Option<u16>,
    pub headless: bool,
    pub cwd: String,
    pub exe: String,
    /// Unix seconds.
    pub started: u64,
    pub engine_version: String,
}

/// An entry on disk, removed when this is dropped.
pub struct Registration {
    pub path: PathBuf,
    _lock: File,
}

impl Entry {
    pub fn register(&self) -> Result<Registration> {
        let directory = directory()?;
        let name = format!("{}-{}.json", self.listing.pid, self.listing.port);
        let write = || -> io::Result<File> {
            DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(&directory)?;
            // A sticky directory such as /tmp is everyone's, and not ours to close.
            if fs::metadata(&directory)?.permissions().mode() & 0o1000 == 0 {
                fs::set_permissions(&directory, Permissions::from_mode(OWNER_ONLY))?;
            }
            for (path, entry) in entries_in(fs::read_dir(&directory)?) {
                if !entry.is_live(&path) {
                    fs::remove_file(path).ok();
                }
            }
            let folder = Dir::open_ambient_dir(&directory, ambient_authority())?;
            let partial = PartialFile::create(&folder, ENTRY_MODE)?;
            let mut file = partial.file().try_clone()?;
            file.write_all(&serde_json::to_vec(self)?)?;
            // Where there are no locks, readers go by the process id alone.
            file.try_lock().ok();
            partial.rename(name.as_ref(), Existing::Replace).map(|()| file)
        };
        let lock =
            write().with_context(|| format!("cannot register in {}", directory.display()))?;
        Ok(Registration { path: directory.join(name), _lock: lock })
    }

    pub fn at(address: SocketAddr, token: String) -> Self {
        let listing =
            Listing { name: address.ip().to_string(), port: address.port(), ..Listing::default() };
        Self { listing, tokens: Tokens { read_token: token.clone(), token }, tunnel: Some(address) }
    }

    pub fn address(&self) -> SocketAddr {
        self.tunnel.unwrap_or((Ipv4Addr::LOCALHOST, self.listing.port).into())
    }

    pub fn connect(&self) -> io::Result<TcpStream> {
        let stream = TcpStream::connect(self.address())?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    /// A process that we may not signal is another user's, which has been given the same id.
    fn is_live(&self, path: &Path) -> bool {
        let is_unlocked = || File::open(path).is_ok_and(|file| file.try_lock_shared().is_ok());
        let pid = i32::try_from(self.listing.pid).ok().and_then(Pid::from_raw);
        pid.is_some_and(|pid| test_kill_process(pid).is_ok()) && !is_unlocked()
    }

    fn answers_to(&self, wanted: &str) -> bool {
        let Listing { name, pid, port, .. } = &self.listing;
        [name, &pid.to_string(), &port.to_string()].iter().any(|known| *known == wanted)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

/// The live instances, oldest first.
pub fn live() -> Result<Vec<Entry>> {
    let directory = directory()?;
    let files = match fs::read_dir(&directory) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        files => files.with_context(|| format!("cannot read {}", directory.display()))?,
    };
    let mut entries: Vec<_> =
        entries_in(files).filter(|(path, it)| it.is_live(path)).map(|(_, it)| it).collect();
    entries.sort_by_key(|entry| (entry.listing.started, entry.listing.pid));
    Ok(entries)
}

fn entries_in(files: fs::ReadDir) -> impl Iterator<Item = (PathBuf, Entry)> {
    let paths = files.filter_map(|file| Some(file.ok()?.path()));
    paths.filter(|path| path.extension().is_some_and(|it| it == "json")).filter_map(|path| {
        let entry = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        Some((path, entry))
    })
}

/// The one live instance with this name, process id or port; or the only one, if none is given.
pub fn find(wanted: Option<&str>) -> Result<Entry> {
    let (mut matches, others): (Vec<_>, Vec<_>) =
        live()?.into_iter().partition(|entry| wanted.is_none_or(|name| entry.answers_to(name)));
    let list = |entries: &[Entry]| -> String {
        let line = |Entry { listing, .. }: &Entry| {
            format!("\n  {} (pid {}, port {})", listing.name, listing.pid, listing.port)
        };
        entries.iter().map(line).collect()
    };
    match (matches.len(), wanted) {
        (1, _) => Ok(matches.remove(0)),
        (0, Some(wanted)) if !others.is_empty() => {
            bail!("no instance has the name, pid or port `{wanted}`; these run:{}", list(&others))
        }
        (0, _) => bail!("no instance is running; start one with `throng serve`"),
        _ => bail!("several instances match; pick one with --instance:{}", list(&matches)),
    }
}

fn directory() -> Result<PathBuf> {
    let chosen = std::env::var_os("THRONG_INSTANCES_DIR").filter(|path| !path.is_empty());
    let default = || std::env::home_dir().map(|home| home.join(".throng/instances"));
    chosen.map(PathBuf::from).or_else(default).context("set HOME or THRONG_INSTANCES_DIR")
}
