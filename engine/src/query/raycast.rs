//! The first collider along a ray. One scan of the positions costs less than keeping an index.

use crate::components::{Bounds, Colliders, Transform, stored_pose};
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::geometry::{Ray, RayHit, RayLeg};
use crate::lanes::{self, LANES, Vec3Lanes};
use crate::state::State;
use crate::store::{BLOCK_ROWS, Table};
use glam::Vec3;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

/// How often a ray goes round the edge of a wrapping world before it ends. Each time costs a scan,
/// so in a world of a million this keeps a ray that hits nothing to a few tenths of a second.
const WRAPS_MAX: usize = 100;

/// Where a ray meets a collider.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hit {
    /// Whose collider it is.
    pub entity: EntityId,
    /// In metres along the ray. Zero if its origin is inside the collider.
    pub distance: f32,
    /// On the collider's surface.
    pub point: [f32; 3],
    /// A unit vector out of the surface.
    pub normal: [f32; 3],
}

impl Hit {
    pub(crate) fn first(
        state: &State,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        mask: u32,
    ) -> Result<Option<Hit>> {
        let require =
            |holds, complaint| if holds { Ok(()) } else { Err(Error::invalid(complaint)) };
        require(origin.is_finite(), "origin: expected finite numbers")?;
        require(max_distance >= 0.0, "max_distance: expected 0 or more")?;
        let no_direction = || Error::invalid("direction: expected finite numbers, not all zero");
        let ray = Ray::new(origin, direction).ok_or_else(no_direction)?;

        let max_distance = max_distance.min(f32::MAX);
        let legs = RayLeg::all(ray, state.get_resource::<Bounds>().into()).take(1 + WRAPS_MAX);
        let mut legs = legs.take_while(|leg| leg.start as f32 <= max_distance);
        let first = legs.find_map(|leg| first_on_leg(state, &leg, mask));
        Ok(first.filter(|hit| hit.distance <= max_distance))
    }
}

fn first_on_leg(state: &State, leg: &RayLeg, mask: u32) -> Option<Hit> {
    let tables = state.store.tables().filter_map(|(_, table)| Some((table, Colliders::of(table)?)));
    let hits = tables.filter_map(|(table, colliders)| {
        let blocks = table.blocks().into_par_iter();
        blocks
            .filter_map(|block| first_in_block(leg, mask, table, colliders, block))
            .reduce_with(nearer)
    });
    hits.reduce(nearer)
}

fn first_in_block(
    leg: &RayLeg,
    mask: u32,
    table: &Table,
    colliders: Colliders,
    block: usize,
) -> Option<Hit> {
    let cast = |row: usize, shift| {
        let (center, rotation) = stored_pose(table, row);
        let RayHit { distance, point, normal } =
            leg.cast(&colliders.solid(row, center, rotation), shift)?;
        let (point, normal) = (point.into(), normal.into());
        Some(Hit { entity: table.id(row), distance: distance as f32, point, normal })
    };
    let (spheres, rows, mut first) = (colliders.block(block), table.rows_in(block), None);
    for (group, centers) in table[Transform::POSITION].block::<3>(block).iter().enumerate() {
        leg.may_cross(Vec3Lanes::load(centers), spheres.spheres(group).radius, |shift, crossed| {
            for lane in lanes::set_lanes(crossed & lanes::live_lanes(rows, group)) {
                let row = block * BLOCK_ROWS + group * LANES + lane;
                if colliders.filter(row).layer & mask != 0 {
                    first = cast(row, shift).into_iter().chain(first).reduce(nearer);
                }
            }
        });
    }
    first
}

fn nearer(a: Hit, b: Hit) -> Hit {
    if (a.distance, a.entity.slot()) < (b.distance, b.entity.slot()) { a } else { b }
}
