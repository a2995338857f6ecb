//! Where a path really leads.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use rustix::io::Errno;

/// As many as Linux follows before it calls a path a loop.
const SYMLINKS_MAX: usize = 40;

/// The absolute path that is free of `..` and of symbolic links. Its parts need not exist yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    walk(path, &mut |_| {})
}

/// Like [`real_path`], and shows `visit` each file, folder and link on the way.
pub fn walk(path: &Path, visit: &mut dyn FnMut(&Path)) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    follow(&mut real, &std::path::absolute(path)?, &mut 0, visit).map(|()| real)
}

fn follow(
    real: &mut PathBuf,
    path: &Path,
    symlinks: &mut usize,
    visit: &mut dyn FnMut(&Path),
) -> io::Result<()> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            _ => real.push(part),
        }
        visit(real);
        if let Ok(target) = fs::read_link(&real) {
            *symlinks += 1;
            if *symlinks > SYMLINKS_MAX {
                return Err(Errno::LOOP.into());
            }
            real.pop();
            follow(real, &target, symlinks, visit)?;
        }
    }
    Ok(())
}
