//! Refusals as exceptions.

use pyo3::prelude::*;
use throng::in_process::Refusal;

/// The package's own class is made from the members that the wire would send.
pub fn raise(python: Python, refusal: &Refusal) -> PyErr {
    let members = serde_json::to_string(refusal).unwrap_or_default();
    let class = python.import("throng._errors").and_then(|it| it.getattr("ThrongError"));
    class
        .and_then(|it| it.call_method1("parse", (members,)))
        .map_or_else(|error| error, PyErr::from_value)
}
