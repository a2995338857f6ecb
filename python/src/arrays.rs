//! Flat numpy arrays, to and from the engine's.

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use throng::internal::{Cells, with_cells};

#[derive(FromPyObject)]
pub enum Flat<'py> {
    F32(PyReadonlyArray1<'py, f32>),
    I64(PyReadonlyArray1<'py, i64>),
    F64(PyReadonlyArray1<'py, f64>),
    I32(PyReadonlyArray1<'py, i32>),
    U32(PyReadonlyArray1<'py, u32>),
    /// As bytes, since numpy lets a `bool` hold any.
    Bool(PyReadonlyArray1<'py, u8>),
}

impl Flat<'_> {
    /// A copy, so that no other thread can change a value once it has been checked.
    pub fn cells(&self) -> PyResult<Cells> {
        Ok(match self {
            Self::F32(it) => it.to_vec()?.into(),
            Self::I64(it) => it.to_vec()?.into(),
            Self::F64(it) => it.to_vec()?.into(),
            Self::I32(it) => it.to_vec()?.into(),
            Self::U32(it) => it.to_vec()?.into(),
            Self::Bool(it) => it.to_vec()?.into(),
        })
    }
}

/// It takes over the memory.
pub fn to_numpy(python: Python, cells: Cells) -> Bound<PyAny> {
    with_cells!(cells, list => list.into_pyarray(python).into_any())
}
