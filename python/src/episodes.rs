//! Many small worlds, for `throng.gym`.

use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use throng::in_process::{self, Step};

use crate::pools;
use crate::start::Start;

type Arrays<'py> =
    (Bound<'py, PyArray1<f32>>, Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<bool>>);

#[pyclass(module = "throng._native")]
pub struct Episodes {
    worlds: in_process::Episodes,
    threads: usize,
    /// How many numbers an observation has, and an action.
    #[pyo3(get)]
    sizes: [usize; 2],
}

#[pymethods]
impl Episodes {
    #[new]
    fn new(
        python: Python,
        start: Start,
        task: &str,
        count: usize,
        threads: usize,
    ) -> PyResult<Self> {
        pools::run(python, threads, || {
            let mut worlds = in_process::Episodes::new(start.into(), task, count)?;
            Ok(Self { sizes: worlds.sizes()?, worlds, threads })
        })
    }

    fn step<'py>(
        &mut self,
        python: Python<'py>,
        actions: PyReadonlyArray1<f32>,
        seeds: Vec<Option<u64>>,
    ) -> PyResult<Arrays<'py>> {
        let actions = actions.to_vec()?;
        let Step { observations, rewards, ends } =
            pools::run(python, self.threads, || self.worlds.step(&actions, &seeds))?;
        Ok((
            observations.into_pyarray(python),
            rewards.into_pyarray(python),
            ends.into_pyarray(python),
        ))
    }
}
