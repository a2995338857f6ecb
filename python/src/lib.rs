//! `throng._native`: worlds, and arrays in and out of them. The package in `throng/` gives it its shape.

mod arrays;
mod episodes;
mod errors;
mod pools;
mod start;
mod sweeps;
mod world;

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;
use throng::Catalog;
use throng::in_process::{Refusal, find_instance, guard_memory, has_instruction_set, main_with};

/// Runs the command line, and gives its exit status.
#[pyfunction]
fn main(python: Python, arguments: Vec<OsString>) -> u8 {
    let status = python.detach(|| main_with(Catalog::builtin(), arguments));
    // An `ExitCode` does not tell its number.
    (0..u8::MAX).find(|it| ExitCode::from(*it) == status).unwrap_or(u8::MAX)
}

/// The port and the token of a running instance.
#[pyfunction]
fn find(python: Python, wanted: Option<&str>) -> PyResult<(u16, String)> {
    let missing = |cause| {
        errors::raise(python, &Refusal::new(throng::ErrorCode::NotFound, format!("{cause:#}")))
    };
    find_instance(wanted).map(|it| (it.listing.port, it.tokens.token)).map_err(missing)
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    if !has_instruction_set() {
        let advice = "this build of throng needs a CPU with AVX2; install it from source with RUSTFLAGS='-C target-cpu=native'";
        return Err(PyImportError::new_err(advice));
    }
    guard_memory();
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("SIMD", throng::internal::SIMD)?;
    module.add_class::<world::World>()?;
    module.add_class::<episodes::Episodes>()?;
    module.add_function(wrap_pyfunction!(sweeps::plan_sweep, module)?)?;
    module.add_function(wrap_pyfunction!(sweeps::run_sweep, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(find, module)?)
}
