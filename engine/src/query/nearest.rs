//! The entities nearest to a point.

use super::selection::{BLOCKS_A_TASK, Selection, Selector};
use crate::components::{Bounds, Builtin, Transform};
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::geometry::WrappingBox;
use crate::lanes::Vec3Lanes;
use crate::space::{Found, Quota, Shortlist};
use crate::state::State;
use crate::store::{BLOCK_ROWS, ComponentSet, Rows, Table};
use glam::Vec3;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

const NEAREST_MAX: usize = 10_000;

/// An entity, and how far away it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its id.
    pub entity: EntityId,
    /// In metres, to its position.
    pub distance: f32,
}

impl Neighbour {
    /// The `k` selected entities whose positions are nearest to `point`, the nearest first. Of two
    /// that are equally near, the lower slot comes first.
    pub fn nearest(
        state: &State,
        point: Vec3,
        k: usize,
        selector: &Selector,
    ) -> Result<Vec<Neighbour>> {
        if !point.is_finite() {
            return Err(Error::invalid("point: expected finite numbers"));
        }
        let (quota, selection) = (quota(k, f32::INFINITY)?, placed(state, selector)?);
        let space = WrappingBox::from(state.get_resource::<Bounds>());
        let found = search(state, &selection, &space, point, quota)?
            .unwrap_or_else(|| scan(&selection.rows(), &space, point, quota, None));
        Ok(found.into_iter().map(|found| Self::of(state, found)).collect())
    }

    #[inline]
    pub(super) fn of(state: &State, found: Found) -> Self {
        Self { entity: state.store.slots().occupant(found.slot()).0, distance: found.distance() }
    }
}

pub(super) fn quota(k: usize, radius: f32) -> Result<Quota> {
    if k > NEAREST_MAX {
        return Err(Error::limit(format!("k: expected {NEAREST_MAX} at most, got {k}")));
    }
    if radius.is_nan() || radius < 0.0 {
        return Err(Error::invalid("radius: expected 0 or more"));
    }
    Ok(Quota { k, radius })
}

/// The selected entities that have a position.
pub(super) fn placed<'a>(state: &'a State, selector: &Selector) -> Result<Selection<'a>> {
    Ok(Selection::new(state, selector)?.requiring(ComponentSet::of(&[Transform::ID])))
}

/// By the index, or `None` if a scan is quicker. The index holds every entity, so a search that has
/// to pass over many that are not selected gives up.
fn search(
    state: &State,
    selection: &Selection,
    space: &WrappingBox,
    point: Vec3,
    quota: Quota,
) -> Result<Option<Vec<Found>>> {
    /// So that giving up adds about a tenth to the scan.
    const ROWS_A_STEP: usize = 256;
    const STEPS_A_NEIGHBOUR: usize = 32;
    let rows = selection.rows_to_scan();
    if rows <= BLOCK_ROWS {
        return Ok(None);
    }
    let steps_max = rows / ROWS_A_STEP + STEPS_A_NEIGHBOUR * (quota.k + 4);
    let is_selected = |slot| selection.holds(state.store.slots().occupant(slot).1);
    let index = state.indexes.points(&state.store, 1)?;
    Ok(index.and_then(|index| index.nearest(space, point, quota, steps_max, is_selected)))
}

/// The nearest of some rows, but for the one with the slot `except`.
pub(super) fn scan(
    blocks: &[(&Table, Rows)],
    space: &WrappingBox,
    point: Vec3,
    quota: Quota,
    except: Option<u32>,
) -> Vec<Found> {
    let (blocks, empty) = (blocks.par_iter().with_min_len(BLOCKS_A_TASK), || Shortlist::new(quota));
    let shortlists = blocks.fold(empty, |mut shortlist, (table, rows)| {
        let block = rows.first / BLOCK_ROWS;
        let groups = table[Transform::POSITION].block::<3>(block).iter();
        let groups = groups.zip(table.ids().block::<2>(block)).zip(rows.mask);
        for ((positions, [slots, _]), selected) in groups {
            let offsets = space.offsets(point, Vec3Lanes::load(positions));
            shortlist.offer(offsets, slots, selected, |slot| Some(slot) != except);
        }
        shortlist
    });
    shortlists.reduce(empty, Shortlist::merged).into_sorted()
}
