//! A sweep with its model and its tables, as bytes for a process that has none of their files.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};
use throng_engine::Catalog;

use super::plan::{Plan, Sweep};
use super::rows::frames;
use crate::instance::StoredOrigin;
use crate::refusal::{Code, Refusal, Result};
use crate::tables::{Format, write_to};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
pub struct PackedSweep {
    origin: StoredOrigin,
    plan: Plan,
}

impl PackedSweep {
    pub fn pack(sweep: &Sweep) -> Vec<u8> {
        let packed = Self { origin: StoredOrigin::of(&sweep.origin), plan: sweep.plan.clone() };
        rmp_serde::to_vec(&(VERSION, packed)).expect("it has only strings for keys")
    }

    pub fn unpack(bytes: &[u8]) -> Result<Sweep> {
        let read = rmp_serde::from_slice::<(&str, Self)>(bytes).ok().filter(|it| it.0 == VERSION);
        let (_, Self { origin, plan }) = read.ok_or_else(|| {
            Refusal::invalid(format!(
                "the sweep comes from another release than this worker's, {VERSION}"
            ))
        })?;
        Sweep::new(origin.restore(Arc::new(Catalog::builtin()))?, plan)
    }
}

impl Sweep {
    /// Makes some of its runs, and gives their rows as Parquet.
    pub fn table(
        &self,
        numbers: Range<u64>,
        threads: usize,
        is_cancelled: &AtomicBool,
    ) -> Result<Vec<u8>> {
        let (mut runs, mut table) = (Vec::new(), Vec::new());
        self.run(numbers.start..numbers.end.min(self.runs()), threads, is_cancelled, |run| {
            runs.push(run);
            Ok(())
        })?;
        runs.sort_by_key(|it| it.number);
        let rows = runs.into_iter().flat_map(|it| it.rows).map(Ok);
        write_to(Format::Parquet, &mut table, frames(&self.headings, rows))
            .map_err(|error| Refusal::new(Code::Io, error.to_string()))?;
        Ok(table)
    }
}
