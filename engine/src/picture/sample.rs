//! Some of a world's entities, packed for a viewer that draws them itself.

use super::appearance::Appearances;
use super::coloring::{Coloring, GOLDEN};
use crate::error::{Error, Result};
use crate::state::State;
use crate::store::{Rows, Table};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

const SAMPLED_MAX: usize = 250_000;

/// The looks of some of the selected entities.
pub struct Sample {
    /// How many selected entities have a position.
    pub total: usize,
    records: Vec<Record>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    slot: u32,
    generation: u32,
    position: [f32; 3],
    half: [f32; 3],
    rotation: [i16; 4],
    color: [u8; 3],
    mesh: u8,
}

impl Sample {
    /// How many entities it has.
    pub fn count(&self) -> usize {
        self.records.len()
    }

    /// 44 bytes for each.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.records)
    }
}

impl Sample {
    /// Up to `limit` of the selected entities, by ascending slot. The choice depends on the slots
    /// alone, so it hardly changes from tick to tick. Floors and walls get up to half of the places.
    pub fn of(
        state: &State,
        selected: Vec<(&Table, Rows)>,
        limit: usize,
        coloring: Option<&Coloring>,
    ) -> Result<Sample> {
        if limit > SAMPLED_MAX {
            return Err(Error::limit(format!(
                "limit: expected {SAMPLED_MAX} at most, got {limit}"
            )));
        }
        let drawn = |(table, rows)| Some((Appearances::of(state, table, coloring)?, rows));
        let blocks: Vec<_> = selected.into_iter().filter_map(drawn).collect();
        let total = blocks.iter().map(|(_, rows)| rows.len()).sum();
        let with_scenery =
            blocks.par_iter().filter(|(appearances, _)| appearances.may_be_scenery());
        let scenery =
            with_scenery.map(|(it, rows)| rows.iter().filter(|row| it.is_scenery(*row)).count());
        let scenery: usize = scenery.sum();
        let scenery_places = scenery.min((limit / 2).max(limit.saturating_sub(total - scenery)));
        let cutoffs = [(limit - scenery_places, total - scenery), (scenery_places, scenery)]
            .map(|(places, count)| ((places as u64) << 32) / count.max(1) as u64);
        let records = blocks.par_iter().flat_map_iter(|(appearances, rows)| {
            let is_picked = |row: &usize| {
                let ticket = appearances.table.ids().word(*row, 0).wrapping_mul(GOLDEN);
                u64::from(ticket) < cutoffs[usize::from(appearances.is_scenery(*row))]
            };
            rows.iter().filter(is_picked).map(|row| Record::of(appearances, row))
        });
        let mut records: Vec<Record> = records.collect();
        records.sort_by_key(|record| record.slot);
        Ok(Sample { total, records: thinned(records, limit) })
    }
}

/// The cutoffs may let a few too many through. Scenery tends to be first or last, so it is the
/// middle that goes.
fn thinned(mut records: Vec<Record>, limit: usize) -> Vec<Record> {
    let surplus = records.len().saturating_sub(limit);
    let kept = records.len() - surplus;
    records.drain(kept / 2..kept / 2 + surplus);
    records
}

impl Record {
    fn of(appearances: &Appearances, row: usize) -> Self {
        let ([slot, generation], [_, color @ ..]) =
            (appearances.table.ids().words(row), appearances.color(row).to_be_bytes());
        Self {
            slot,
            generation,
            position: appearances.position(row).into(),
            half: appearances.half(row).into(),
            rotation: appearances
                .rotation(row)
                .to_array()
                .map(|it| (it * f32::from(i16::MAX)) as i16),
            color,
            mesh: appearances.mesh(row).code(),
        }
    }
}
