//! Takes the movers through the tick without writing to them: the laws, then obstacles and bounds.

use super::block::Block;
use super::course::{Course, SLOW_TRAVEL_MAX};
use super::entry::EntryLanes;
use super::grid::{Bins, Plan};
use super::index::{MoverBlock, MoverNumber, Stop};
use super::law::FreeStep;
use super::overflow::{Overflow, earlier, overflow_in};
use super::travel::Terrain;
use crate::components::{BoundingSpheres, Colliders};
use crate::geometry::length;
use crate::lanes::{self, LANES, LaneBits, Lanes, Vec3Lanes, splat};
use crate::memory;
use crate::physics::contacts::{CONTACT_DISTANCE, Contact};
use crate::physics::remainders::{FinePosition, Remainders};
use crate::store::{BLOCK_ROWS, Store, Table, set_row};
use crate::time::DT;
use glam::{Quat, Vec3};

/// A sphere's collider may be its box, whose inner radius is this share of its outer one.
const SPHERE_INNER_SHARE_MIN: f32 = 0.577;

pub struct Prediction<'a> {
    pub store: &'a Store,
    pub terrain: Terrain<'a>,
    pub remainders: &'a Remainders,
    pub plan: &'a Plan,
}

impl Prediction<'_> {
    /// Predicts the block that is at `place` in the index, and puts its movers in `bins`.
    pub fn run(
        &self,
        place: usize,
        block: &mut MoverBlock,
        bins: &mut Bins,
        contacts: &mut Vec<Contact>,
    ) -> Option<Overflow> {
        let table = self.store.table(block.table);
        let colliders = Colliders::of(table)?;
        let (movers, shapes, rows) = (
            Block::new(table, block.drive, block.in_table),
            colliders.block(block.in_table),
            table.rows_in(block.in_table),
        );
        let (mut overflow, has_obstacles) = (None, !self.terrain.obstacles.is_empty());
        block.clear();
        for index in 0..movers.len() {
            let live = lanes::live_lanes(rows, index);
            let (step, spheres) = (movers.step(index), shapes.spheres(index));
            let first_row = block.in_table * BLOCK_ROWS + index * LANES;
            if live & !lanes::to_bits(step.is_finite()) != 0 {
                overflow = earlier(overflow, overflow_in(&{ step }, live, table, first_row));
                continue;
            }
            let mut predicted = EntryLanes::new(
                MoverNumber::new(place, index * LANES),
                spheres.plain & lanes::to_bits(step.is_active),
                self.terrain.boundary.hold_lanes(step.position, step.is_active),
                spheres.radius,
                step.rotation.rotate(step.linear),
            );
            let may_be_fast = if shapes.has_spheres() {
                let path_max = spheres.radius * splat(SLOW_TRAVEL_MAX * SPHERE_INNER_SHARE_MIN);
                lanes::to_bits(step.path.length_squared().simd_gt(path_max * path_max))
            } else {
                block.rotations.push(step.rotation);
                may_be_fast(&{ step }, spheres.radius, colliders, first_row, live)
            };
            let unusual = live & (may_be_fast | FinePosition::are_far(step.start));
            if has_obstacles || unusual != 0 {
                let group = Group { table, colliders, step, spheres, first_row, live, unusual };
                predicted = self.one_by_one(&group, predicted, block, contacts);
            }
            bins.add(self.plan, &predicted, live);
        }
        overflow
    }

    /// Predicts again those that are unusual, or near an obstacle.
    #[inline(never)]
    fn one_by_one(
        &self,
        group: &Group,
        mut predicted: EntryLanes,
        block: &mut MoverBlock,
        contacts: &mut Vec<Contact>,
    ) -> EntryLanes {
        let Group { table, colliders, step, first_row, .. } = group;
        let near = self.near_obstacles(group, predicted.position);
        for lane in lanes::set_lanes(near | group.unusual) {
            let course = Course::new(table, *colliders, first_row + lane, step, self.remainders);
            let arrival = match near >> lane & 1 {
                1 => self.terrain.travel(&course, Some(contacts)),
                _ => self.terrain.unobstructed(&course),
            };
            let (row, kick) = ((first_row + lane) % BLOCK_ROWS, arrival.velocity - course.velocity);
            let is_changed = arrival.is_embedded
                || arrival.end.rounded != predicted.position.lane(lane)
                || kick != Vec3::ZERO;
            if is_changed || group.unusual >> lane & 1 == 1 {
                memory::push_or_fail_tick(&mut block.stops, Stop { row, arrival, kick });
                predicted.position.set_lane(lane, arrival.end.rounded);
            }
            if kick != Vec3::ZERO {
                predicted.velocity.set_lane(lane, arrival.velocity);
            }
            if course.is_fast(length(arrival.path) + course.moving.swing()) {
                set_row(&mut block.fast, row);
                predicted.sweep(lane, arrival.path);
            }
        }
        predicted
    }

    fn near_obstacles(&self, group: &Group, ends: Vec3Lanes) -> LaneBits {
        let Group { step, spheres, live, .. } = group;
        // Walls and flat axes may take a mover elsewhere than its path does.
        let aside = self.terrain.obstacles.wrap().shortest_lanes(ends - step.position);
        let [path, aside] = [step.path, aside].map(|it| it.length_squared().sqrt());
        let reach = spheres.radius + splat(CONTACT_DISTANCE) + path + aside;
        self.terrain.obstacles.lanes_near(ends, reach, &spheres.masks, *live)
    }
}

/// Eight colliding movers, and where the laws would take them.
struct Group<'a> {
    table: &'a Table,
    colliders: Colliders<'a>,
    step: FreeStep,
    spheres: BoundingSpheres,
    /// In their table.
    first_row: usize,
    live: LaneBits,
    /// Those that are far from the origin, or may be fast.
    unusual: LaneBits,
}

/// Of movers of any shape, which have these outer radii.
#[inline(never)]
fn may_be_fast(
    step: &FreeStep,
    radii: Lanes,
    colliders: Colliders,
    first_row: usize,
    live: LaneBits,
) -> LaneBits {
    let mut inner_radii = [0.0; LANES];
    for lane in lanes::set_lanes(live) {
        let solid = colliders.solid(first_row + lane, Vec3::ZERO, Quat::IDENTITY);
        inner_radii[lane] = solid.shape.inner_radius();
    }
    let [path, turn] = [step.path, step.angular * splat(DT)].map(|it| it.length_squared().sqrt());
    lanes::to_bits((path + turn * radii).simd_gt(Lanes::from(inner_radii) * splat(SLOW_TRAVEL_MAX)))
}
