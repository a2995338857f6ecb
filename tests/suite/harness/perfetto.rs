//! Perfetto's own verdict on a trace.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::json;

use super::sandbox::{Finished, repository};
use super::skips::skip;

/// Expects its trace processor to keep every slice, and to report no error and no loss.
pub fn assert_opens_in_perfetto(trace: &Path) {
    let Some(build) = env::var_os("THRONG_PERFETTO") else {
        return skip("THRONG_PERFETTO does not name a folder with Perfetto's engine_bundle.js");
    };
    let mut node = Command::new("node");
    node.arg(repository().join("tests/suite/harness/perfetto.js")).arg(build).arg(trace);
    let slices = fs::read_to_string(trace).unwrap().matches(r#"{"ph":"X""#).count();
    assert_eq!(Finished::of(node, "").last_line(), json!({"slices": slices, "errors": []}));
}
