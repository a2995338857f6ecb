//! One world.

use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use throng::ErrorCode;
use throng::in_process::{Embedded, Outcome, Refusal};

use crate::arrays::{Flat, to_numpy};
use crate::pools::{self, SIGNAL_PERIOD};
use crate::start::Start;

#[pyclass(frozen, module = "throng._native")]
pub struct World {
    world: Mutex<Embedded>,
    threads: usize,
}

#[pymethods]
impl World {
    #[new]
    fn new(python: Python, start: Start, threads: usize) -> PyResult<Self> {
        let world = pools::run(python, threads, || Embedded::new(start.into()))?;
        Ok(Self { world: world.into(), threads })
    }

    /// Gives the result's JSON, and its arrays.
    fn call<'py>(
        &self,
        python: Python<'py>,
        method: &str,
        params: &str,
        arrays: Vec<Flat>,
        binary: bool,
    ) -> PyResult<(Bound<'py, PyBytes>, Vec<Bound<'py, PyAny>>)> {
        let arrays = arrays.iter().map(Flat::cells).collect::<PyResult<_>>()?;
        let mut outcome =
            self.with(python, |world| match world.call(method, params, arrays, binary)? {
                Outcome::Stepping => world.go_on(SIGNAL_PERIOD),
                done => Ok(done),
            })?;
        loop {
            if let Outcome::Done(json, arrays) = outcome {
                return Ok((
                    PyBytes::new(python, &json),
                    arrays.into_iter().map(|it| to_numpy(python, it)).collect(),
                ));
            }
            if let Err(signal) = python.check_signals() {
                return self
                    .with(python, |world| {
                        world.interrupt();
                        Ok(())
                    })
                    .and(Err(signal));
            }
            outcome = self.with(python, |world| world.go_on(SIGNAL_PERIOD))?;
        }
    }

    fn copy(&self, python: Python) -> PyResult<Self> {
        Ok(Self { world: self.with(python, Embedded::copy)?.into(), threads: self.threads })
    }

    fn save<'py>(&self, python: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(python, &self.with(python, Embedded::save)?))
    }
}

impl World {
    /// It never waits, since after a fork the thread that has the world may not exist.
    fn with<T: Send>(
        &self,
        python: Python,
        work: impl FnOnce(&mut Embedded) -> Result<T, Refusal> + Send,
    ) -> PyResult<T> {
        let busy = |_| {
            Refusal::new(
                ErrorCode::Conflict,
                "another thread is using this world, or was when the process forked",
            )
        };
        pools::run(python, self.threads, || work(&mut *self.world.try_lock().map_err(busy)?))
    }
}
