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
use crate::physics::remainders::{BlockRemainders, FineLanes, Remainders};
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

/// One block's prediction, for the groups that need more than the laws.
struct Detour<'a> {
    terrain: Terrain<'a>,
    table: &'a Table,
    colliders: Colliders<'a>,
    has_spheres: bool,
    remainders: &'a BlockRemainders,
    block: &'a mut MoverBlock,
    contacts: &'a mut Vec<Contact>,
    overflow: Option<Overflow>,
}

/// Eight colliding movers, and where the laws would take them.
struct Group {
    /// In their block.
    index: usize,
    live: LaneBits,
    step: FreeStep,
    spheres: BoundingSpheres,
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
        let (table, terrain) = (self.store.table(block.table), self.terrain);
        let colliders = Colliders::of(table)?;
        let (movers, shapes, rows) = (
            Block::new(table, block.drive, block.in_table),
            colliders.block(block.in_table),
            table.rows_in(block.in_table),
        );
        let (has_spheres, are_alike) = (shapes.has_spheres(), shapes.is_uniform());
        let may_be_usual = has_spheres && terrain.obstacles.is_empty();
        let remainders = self.remainders.of_block(block.table, block.in_table);
        block.clear();
        let mut detour = Detour {
            terrain,
            table,
            colliders,
            has_spheres,
            remainders,
            block,
            contacts,
            overflow: None,
        };
        let mut spheres = shapes.spheres(0);
        movers.for_each_step(
            #[inline(always)]
            |index, step| {
                if !are_alike {
                    spheres = shapes.spheres(index);
                }
                let (first, live) =
                    (MoverNumber::new(place, index * LANES), lanes::live_lanes(rows, index));
                let is_usual = terrain.boundary.is_inside(step.position)
                    & is_slow_sphere(step.path, spheres.radius)
                    & !FineLanes::are_far(step.start);
                if may_be_usual && is_usual.all() {
                    bins.add(self.plan, &unobstructed(first, &step, &spheres), live);
                } else {
                    detour.take(first, &Group { index, live, step, spheres }, self.plan, bins);
                }
            },
        );
        detour.overflow
    }
}

impl Detour<'_> {
    #[inline(never)]
    fn take(&mut self, first: MoverNumber, group: &Group, plan: &Plan, bins: &mut Bins) {
        let mut predicted = unobstructed(first, &group.step, &group.spheres);
        let live = self.correct(group, &mut predicted);
        bins.add(plan, &predicted, live);
    }

    /// Returns the lanes that can be filed.
    #[inline(always)]
    fn correct(&mut self, group: &Group, predicted: &mut EntryLanes) -> LaneBits {
        let &Group { index, live, ref step, ref spheres } = group;
        let first_row = self.block.in_table * BLOCK_ROWS + index * LANES;
        if live & !lanes::to_bits(step.is_finite()) != 0 {
            self.overflow = earlier(self.overflow, overflow_in(step, live, self.table, first_row));
            return 0;
        }
        let ends = self.terrain.boundary.ends(step, self.remainders, index);
        predicted.position = ends.rounded;
        self.block.is_far |= live & lanes::to_bits(FineLanes::are_far(step.start)) != 0;
        let may_be_fast = live
            & if self.has_spheres {
                !lanes::to_bits(is_slow_sphere(step.path, spheres.radius))
            } else {
                self.block.rotations.push(step.rotation);
                may_be_fast(step, spheres.radius, self.colliders, first_row, live)
            };
        let near = self.near_obstacles(group, ends.rounded);
        if near | may_be_fast == 0 {
            return live;
        }

        let starts = self.remainders.positions(index, step.start);
        for lane in lanes::set_lanes(near | may_be_fast) {
            let course =
                Course::new(self.table, self.colliders, first_row + lane, step, starts.lane(lane));
            let arrival = match near >> lane & 1 {
                1 => self.terrain.travel(&course, Some(self.contacts)),
                _ => self.terrain.unobstructed(&course),
            };
            let (row, kick) = (index * LANES + lane, arrival.velocity - course.velocity);
            let is_changed =
                arrival.is_embedded || arrival.end != ends.lane(lane) || kick != Vec3::ZERO;
            if is_changed || may_be_fast >> lane & 1 == 1 {
                memory::push_or_fail_tick(&mut self.block.stops, Stop { row, arrival, kick });
                predicted.position.set_lane(lane, arrival.end.rounded);
            }
            if kick != Vec3::ZERO {
                predicted.velocity.set_lane(lane, arrival.velocity);
            }
            if course.is_fast(length(arrival.path) + course.moving.swing()) {
                set_row(&mut self.block.fast, row);
                predicted.sweep(lane, arrival.path);
            }
        }
        live
    }

    fn near_obstacles(&self, group: &Group, ends: Vec3Lanes) -> LaneBits {
        let (Group { step, spheres, live, .. }, obstacles) = (group, self.terrain.obstacles);
        if obstacles.is_empty() {
            return 0;
        }
        // Walls and flat axes may take a mover elsewhere than its path does.
        let aside = obstacles.wrap().shortest_lanes(ends - step.position);
        let [path, aside] = [step.path, aside].map(|it| it.length_squared().sqrt());
        let reach = spheres.radius + splat(CONTACT_DISTANCE) + path + aside;
        obstacles.lanes_near(ends, reach, &spheres.masks, *live)
    }
}

#[inline(always)]
fn unobstructed(first: MoverNumber, step: &FreeStep, spheres: &BoundingSpheres) -> EntryLanes {
    let (is_plain, velocity) =
        (spheres.is_plain & step.is_active, step.rotation.rotate(step.linear));
    EntryLanes::new(first, is_plain, step.position, spheres.radius, velocity)
}

/// Those that surely need no sweep, whichever collider they have.
#[inline(always)]
fn is_slow_sphere(path: Vec3Lanes, radii: Lanes) -> Lanes {
    let path_max = radii * splat(SLOW_TRAVEL_MAX * SPHERE_INNER_SHARE_MIN);
    path.length_squared().simd_le(path_max * path_max)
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
