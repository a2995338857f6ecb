//! Takes the movers through the tick without writing to them: the laws, then obstacles and bounds.

use super::confines::Confines;
use super::grid::{Bins, Plan, Sightings};
use super::law::{Block, Stride};
use super::overflow::{Overflow, earlier, overflow_in};
use super::roster::{Number, Page, Stop};
use super::slide::{CONTACT_EFFORT, Slider};
use crate::lanes::{self, LANES, LaneBits, Vec3Lanes, splat};
use crate::memory;
use crate::physics::colliders::{Colliders, Outlines};
use crate::physics::contacts::{CONTACT_DISTANCE, Contact, TOUCHES_MAX};
use crate::physics::obstacles::Obstacles;
use crate::store::{BLOCK_ROWS, Store, Table};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub struct Rehearsal<'a> {
    store: &'a Store,
    obstacles: &'a Obstacles,
    confines: Confines,
    plan: &'a Plan,
    /// Contacts with obstacles are never dropped. So that piles of movers on piles of obstacles
    /// cannot take quadratic time and memory, a tick that uses all of this fails instead.
    effort: AtomicUsize,
}

impl<'a> Rehearsal<'a> {
    pub fn new(
        store: &'a Store,
        obstacles: &'a Obstacles,
        confines: Confines,
        plan: &'a Plan,
        movers: usize,
    ) -> Self {
        let contacts_max = 8 * movers + TOUCHES_MAX * obstacles.len() + (1 << 20);
        Self {
            store,
            obstacles,
            confines,
            plan,
            effort: AtomicUsize::new(contacts_max * CONTACT_EFFORT),
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.effort.load(Relaxed) == 0
    }

    /// Rehearses the block that is at `place` in the roster, and puts its movers in `bins`.
    pub fn run(
        &self,
        place: usize,
        page: &mut Page,
        bins: &mut Bins,
        contacts: &mut Vec<Contact>,
    ) -> Option<Overflow> {
        let table = self.store.table(page.table);
        let colliders = Colliders::of(table)?;
        let (movers, shapes, rows) =
            (Block::new(table, page.block), colliders.block(page.block), table.rows_in(page.block));
        let mut overflow = None;
        page.stops.clear();
        page.rotations.clear();
        for index in 0..movers.len() {
            let (group, live) = (movers.group(index), lanes::live_lanes(rows, index));
            let (stride, outlines) = (group.stride(), shapes.outlines(index));
            if live & !lanes::to_bits(stride.is_finite()) != 0 {
                let first_row = page.block * BLOCK_ROWS + index * LANES;
                overflow = earlier(overflow, overflow_in(&{ stride }, live, table, first_row));
                continue;
            }
            let mut seen = Sightings::new(
                Number::new(place, index * LANES),
                outlines.plain & lanes::to_bits(stride.is_active),
                self.confines.hold_lanes(stride.position, stride.is_active),
                outlines.radius,
                stride.rotation.rotate(stride.linear),
            );
            if !self.obstacles.is_empty() {
                let moving = Moving {
                    table,
                    colliders,
                    start: Vec3Lanes::load(group.position),
                    stride,
                    outlines,
                    first_row: index * LANES,
                    live,
                };
                seen = self.meet_obstacles(moving, seen, page, contacts);
            }
            if !shapes.has_spheres() {
                page.rotations.push(stride.rotation);
            }
            bins.add(self.plan, &seen, live);
        }
        overflow
    }

    #[inline(never)]
    fn meet_obstacles(
        &self,
        moving: Moving,
        mut seen: Sightings,
        page: &mut Page,
        contacts: &mut Vec<Contact>,
    ) -> Sightings {
        let Moving { table, colliders, start, stride, outlines, first_row, live } = moving;
        let from_start = |end: Vec3Lanes| (end - start).length_squared().sqrt();
        let reach = outlines.radius
            + splat(CONTACT_DISTANCE)
            + from_start(stride.position)
            + from_start(seen.position);
        for lane in
            lanes::set_lanes(self.obstacles.lanes_near(seen.position, reach, &outlines.masks, live))
        {
            let (row, effort) = (first_row + lane, self.effort.load(Relaxed));
            let (table_row, velocity) = (page.block * BLOCK_ROWS + row, seen.velocity.lane(lane));
            let solid = colliders.solid(table_row, start.lane(lane), stride.rotation.lane(lane));
            let filter = colliders.filter(table_row);
            let mut slider = Slider { obstacles: self.obstacles, filter, solid, velocity, effort };
            let is_active = lanes::to_bits(stride.is_active) >> lane & 1 == 1;
            if is_active {
                slider.travel(stride.position.lane(lane), &self.confines);
            }
            memory::or_fail_tick(memory::reserve(contacts, TOUCHES_MAX));
            let is_embedded = slider.report(table.id(table_row), contacts) && is_active;
            self.effort
                .update(Relaxed, Relaxed, |left| left.saturating_sub(effort - slider.effort));

            let (position, kick) = (slider.solid.center, slider.velocity - velocity);
            let is_changed =
                is_embedded || position != seen.position.lane(lane) || slider.velocity != velocity;
            if is_changed && position.is_finite() {
                page.stops.push(Stop { row, position, kick, is_embedded });
                seen.position.set_lane(lane, position);
                seen.velocity.set_lane(lane, slider.velocity);
            }
        }
        seen
    }
}

/// Eight colliding movers, from where they start to where the laws would take them.
struct Moving<'a> {
    table: &'a Table,
    colliders: Colliders<'a>,
    start: Vec3Lanes,
    stride: Stride,
    outlines: Outlines,
    /// In their block.
    first_row: usize,
    live: LaneBits,
}
