//! The first collider along a ray, or along each of many.

use crate::components::{Bounds, Colliders, Transform, stored_pose};
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::geometry::{Ray, RayLeg, WrappingBox};
use crate::lanes::{self, LANES, Vec3Lanes};
use crate::memory;
use crate::space::{Budget, Meter, RayFilter, SolidHit, SolidIndex};
use crate::state::State;
use crate::store::{BLOCK_ROWS, Table};
use glam::Vec3;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

/// How often a ray goes round the edge of a wrapping world before it ends.
const WRAPS_MAX: usize = 100;
const RAYS_MAX: usize = 500_000;
/// Enough work to hide the cost of handing it to another thread.
const RAYS_A_TASK: usize = 128;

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

/// What each of many rays meets.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hits {
    /// Whose collider each ray hits. All three lists have null for a ray that hits nothing.
    pub entities: Vec<Option<EntityId>>,
    /// In metres along the ray. Zero if its origin is inside the collider.
    pub distances: Vec<Option<f32>>,
    /// Unit vectors out of the surface.
    pub normals: Vec<Option<[f32; 3]>>,
}

/// How far rays go, and what they can hit. Of two colliders at one distance, they hit the one with
/// the lower slot.
#[derive(Clone, Copy, Debug)]
pub struct Raycast {
    /// In metres.
    pub max_distance: f32,
    /// A bit for each layer.
    pub mask: u32,
}

impl Raycast {
    /// One ray, which passes through `exclude`.
    pub fn one(
        self,
        state: &State,
        origin: Vec3,
        direction: Vec3,
        exclude: Option<EntityId>,
    ) -> Result<Option<Hit>> {
        let caster = Caster::new(state, self)?;
        check_origin(origin).map_err(|error| error.at("origin"))?;
        check_direction(direction).map_err(|error| error.at("direction"))?;
        check_excluded(state, exclude).map_err(|error| error.at("exclude"))?;
        caster.cast(origin, direction, exclude, None, &mut Budget::default().meter())
    }

    /// Builds the index now, if so many rays are worth it.
    pub fn expect(state: &State, rays: usize) -> Result<()> {
        state.indexes.solids(&state.store, rays).map(drop)
    }

    /// A ray from each of `origins`. The other lists have an item for each.
    pub fn many(
        self,
        state: &State,
        origins: &[[f32; 3]],
        directions: &[[f32; 3]],
        exclude: Option<&[Option<EntityId>]>,
    ) -> Result<Hits> {
        let (caster, count) = (Caster::new(state, self)?, origins.len());
        check_lengths(count, directions.len(), exclude.map_or(count, <[_]>::len))?;
        let given = |ray: usize| {
            (origins[ray].into(), directions[ray].into(), exclude.and_then(|it| it[ray]))
        };
        let check = |ray: usize| {
            let blame = |name| move |error: Error| error.at(format_args!("{name}.{ray}"));
            let (origin, direction, excluded) = given(ray);
            check_origin(origin).map_err(blame("origins"))?;
            check_direction(direction).map_err(blame("directions"))?;
            check_excluded(state, excluded).map_err(blame("exclude"))
        };
        (0..count).try_for_each(check)?;

        memory::claim(count * size_of::<(Option<EntityId>, Option<f32>, Option<[f32; 3]>)>())?;
        let (index, budget) = (state.indexes.solids(&state.store, count)?, Budget::default());
        let (mut entities, mut distances, mut normals) =
            (vec![None; count], vec![None; count], vec![None; count]);
        let tasks = (
            entities.par_chunks_mut(RAYS_A_TASK),
            distances.par_chunks_mut(RAYS_A_TASK),
            normals.par_chunks_mut(RAYS_A_TASK),
        );
        tasks.into_par_iter().enumerate().try_for_each(
            |(task, (entities, distances, normals))| {
                let mut meter = budget.meter();
                for place in 0..entities.len() {
                    let (origin, direction, excluded) = given(task * RAYS_A_TASK + place);
                    let hit =
                        caster.cast(origin, direction, excluded, index.as_deref(), &mut meter)?;
                    entities[place] = hit.map(|it| it.entity);
                    distances[place] = hit.map(|it| it.distance);
                    normals[place] = hit.map(|it| it.normal);
                }
                Ok(())
            },
        )?;
        Ok(Hits { entities, distances, normals })
    }
}

fn check_lengths(origins: usize, directions: usize, excluded: usize) -> Result<()> {
    if origins > RAYS_MAX {
        return Err(Error::limit(format!("origins: expected {RAYS_MAX} at most, got {origins}")));
    }
    match [("directions", directions), ("exclude", excluded)].iter().find(|it| it.1 != origins) {
        Some((name, len)) => Err(Error::invalid(format!(
            "{name}: expected one for each of the {origins} origins, got {len}"
        ))),
        None => Ok(()),
    }
}

fn check_origin(origin: Vec3) -> Result<()> {
    if origin.is_finite() { Ok(()) } else { Err(Error::invalid("expected finite numbers")) }
}

fn check_excluded(state: &State, exclude: Option<EntityId>) -> Result<()> {
    exclude.map_or(Ok(()), |entity| state.check_exists(entity))
}

fn check_direction(direction: Vec3) -> Result<()> {
    match direction.is_finite() && direction != Vec3::ZERO {
        true => Ok(()),
        false => Err(Error::invalid("expected finite numbers, not all zero")),
    }
}

struct Caster<'a> {
    state: &'a State,
    space: WrappingBox,
    filter: RayFilter,
}

impl<'a> Caster<'a> {
    fn new(state: &'a State, Raycast { max_distance, mask }: Raycast) -> Result<Self> {
        if max_distance.is_nan() || max_distance < 0.0 {
            return Err(Error::invalid("max_distance: expected 0 or more"));
        }
        let filter = RayFilter { max_distance: max_distance.min(f32::MAX), mask, exclude: None };
        Ok(Self { state, space: state.get_resource::<Bounds>().into(), filter })
    }

    fn cast(
        &self,
        origin: Vec3,
        direction: Vec3,
        exclude: Option<EntityId>,
        index: Option<&SolidIndex>,
        meter: &mut Meter,
    ) -> Result<Option<Hit>> {
        let ray = Ray::new(origin, direction).expect("the direction was checked");
        let filter = RayFilter { exclude: exclude.map(EntityId::slot), ..self.filter };
        let mut leg = RayLeg::first(ray, self.space);
        for _ in 0..=WRAPS_MAX {
            // Each leg would cost a scan, so each counts as a question.
            let asked = if index.is_none() {
                self.state.indexes.solids(&self.state.store, 1)?
            } else {
                None
            };
            let first = match index.or(asked.as_deref()) {
                Some(index) => index.first_on_leg(&leg, &filter, meter)?,
                None => scan(self.state, &leg, &filter),
            };
            if let Some(hit) = first {
                let (point, normal) = (hit.place.point.into(), hit.place.normal.into());
                let (entity, _) = self.state.store.slots().occupant(hit.slot);
                let hit = Hit { entity, distance: hit.distance(), point, normal };
                return Ok(Some(hit).filter(|it| it.distance <= filter.max_distance));
            }
            match leg.next() {
                Some(next) if next.start as f32 <= filter.max_distance => leg = next,
                _ => break,
            }
        }
        Ok(None)
    }
}

fn scan(state: &State, leg: &RayLeg, filter: &RayFilter) -> Option<SolidHit> {
    let tables = state.store.tables().filter_map(|(_, table)| Some((table, Colliders::of(table)?)));
    let hits = tables.filter_map(|(table, colliders)| {
        let blocks = table.blocks().into_par_iter();
        blocks
            .filter_map(|block| scan_block(leg, filter, table, colliders, block))
            .reduce_with(SolidHit::nearer)
    });
    hits.reduce(SolidHit::nearer)
}

fn scan_block(
    leg: &RayLeg,
    filter: &RayFilter,
    table: &Table,
    colliders: Colliders,
    block: usize,
) -> Option<SolidHit> {
    let cast = |row: usize, shift| {
        let (slot, (center, rotation)) = (table.id(row).slot(), stored_pose(table, row));
        let place = leg.cast(&colliders.solid(row, center, rotation), shift)?;
        (Some(slot) != filter.exclude).then_some(SolidHit { slot, place })
    };
    let (spheres, rows, mut first) = (colliders.block(block), table.rows_in(block), None);
    for (group, centers) in table[Transform::POSITION].block::<3>(block).iter().enumerate() {
        leg.may_cross(Vec3Lanes::load(centers), spheres.spheres(group).radius, |shift, crossed| {
            for lane in lanes::set_lanes(crossed & lanes::live_lanes(rows, group)) {
                let row = block * BLOCK_ROWS + group * LANES + lane;
                if colliders.filter(row).layer & filter.mask != 0 {
                    let hits = first.take().into_iter().chain(cast(row, shift));
                    first = hits.reduce(SolidHit::nearer);
                }
            }
        });
    }
    first
}
