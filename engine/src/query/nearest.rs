//! The entities nearest to a point.

use super::selection::{Selection, Selector};
use crate::components::{Bounds, Builtin, Transform};
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::geometry::WrappingBox;
use crate::lanes::{self, LANES, Vec3Lanes, splat};
use crate::state::State;
use crate::store::{BLOCK_ROWS, ComponentSet};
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
        if k > NEAREST_MAX {
            return Err(Error::limit(format!("k: expected {NEAREST_MAX} at most, got {k}")));
        }
        let selection =
            Selection::new(state, selector)?.requiring(ComponentSet::of(&[Transform::ID]));
        let space = WrappingBox::from(state.get_resource::<Bounds>());
        let empty = || Shortlist { k, found: Vec::new(), cutoff_squared: f32::INFINITY };
        let shortlists = selection.blocks().into_par_iter().fold(empty, |mut shortlist, id| {
            let (table, mask) = selection.mask(id);
            for (group, packs) in table[Transform::POSITION].block::<3>(id.1).iter().enumerate() {
                let offsets = space.offsets(point, Vec3Lanes::load(packs));
                let is_far = offsets.length_squared().simd_gt(splat(shortlist.cutoff_squared));
                for lane in lanes::set_lanes(mask[group] & !lanes::to_bits(is_far)) {
                    // `min` also turns the NaN of an offset that overflowed into a number.
                    let distance = (offsets.lane(lane).as_dvec3().length() as f32).min(f32::MAX);
                    shortlist.add(Neighbour {
                        entity: table.id(id.1 * BLOCK_ROWS + group * LANES + lane),
                        distance,
                    });
                }
            }
            shortlist
        });
        let mut shortlist = shortlists.reduce(empty, |mut into, from| {
            from.found.into_iter().for_each(|neighbour| into.add(neighbour));
            into
        });
        shortlist.trim();
        Ok(shortlist.found)
    }
}

struct Shortlist {
    k: usize,
    found: Vec<Neighbour>,
    /// Nothing beyond this can be among the nearest.
    cutoff_squared: f32,
}

impl Shortlist {
    fn add(&mut self, neighbour: Neighbour) {
        self.found.push(neighbour);
        if self.found.len() > 2 * self.k + LANES {
            self.trim();
            let worst = self.found.last().map_or(0.0, |it| it.distance);
            // The allowance covers the rounding of a squared length.
            self.cutoff_squared = worst * worst * 1.0001 + f32::MIN_POSITIVE;
        }
    }

    fn trim(&mut self) {
        self.found.sort_unstable_by_key(|it| (it.distance.to_bits(), it.entity.slot()));
        self.found.truncate(self.k);
    }
}
