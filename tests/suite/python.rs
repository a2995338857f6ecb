//! The Python package, by its own tests in `python/tests`.

use std::env::{self, consts};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::harness::{Finished, Sandbox, repository, skip};

/// The interpreter of a virtual environment with what the tests import. It is kept for next time.
fn environment() -> Result<PathBuf, String> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../python");
    let run = |command: &mut Command| match command.output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr))),
        Err(error) => Err(format!("{command:?}: {error}")),
    };
    run(Command::new("python3").args(["-c", "import sys; assert sys.version_info >= (3, 11)"]))?;
    run(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
    let (python, requirements) =
        (folder.join("bin/python"), repository().join("python/requirements-test.txt"));
    run(Command::new(&python).args(["-m", "pip", "install", "-qr"]).arg(requirements))?;
    Ok(python)
}

#[test]
fn pytest_passes() {
    let python = match environment() {
        Ok(python) => python,
        Err(cause) => return skip(&format!("there is no Python 3.11 with the packages: {cause}")),
    };
    let (sandbox, sources) = (Sandbox::new(), repository().join("python"));
    let package = sandbox.path("site/throng");
    fs::create_dir_all(&package).unwrap();
    for file in fs::read_dir(sources.join("throng")).unwrap().map(|it| it.unwrap().path()) {
        if file.extension().is_some_and(|it| it == "py") {
            symlink(&file, package.join(file.file_name().unwrap())).unwrap();
        }
    }
    let module = format!("{}throng_python{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    symlink(env::current_exe().unwrap().with_file_name(module), package.join("_native.so"))
        .unwrap();

    let mut pytest = sandbox.other_command(python.to_str().unwrap());
    pytest.args(["-m", "pytest", "-q"]).arg(sources.join("tests"));
    pytest.env("PYTHONPATH", sandbox.path("site")).env("PYTHONDONTWRITEBYTECODE", "1");
    pytest.env("THRONG", sandbox.program);
    let Finished { code, stdout, stderr } = Finished::of(pytest, "");
    assert_eq!(code, Some(0), "{stdout}{stderr}");
}
