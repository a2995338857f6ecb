//! Writes the tick down. The laws are worked out a second time, which costs less than keeping
//! their results in memory, and gives the same bits.

use super::block::BlockMut;
use super::boundary::Boundary;
use super::index::{MoverBlock, Stop};
use super::law::FreeStep;
use super::output::WorkerOutput;
use super::pushes::{PushSums, Pushed};
use super::slide::SlidingMover;
use crate::components::Colliders;
use crate::lanes::{self, LANES, LaneBits, Lanes, Vec3Lanes};
use crate::physics::drive::Drive;
use crate::physics::obstacles::Obstacles;
use crate::physics::remainders::{FinePosition, Remainder, Remainders};
use crate::physics::surroundings::Surroundings;
use crate::store::{BLOCK_ROWS, Column, Table};
use glam::Vec3;

/// Tests against an obstacle that one mover may take once it has been pushed.
const TESTS_MAX: usize = 4096;

pub struct Commit<'a> {
    pub obstacles: &'a Obstacles,
    pub boundary: Boundary,
    pub remainders: &'a Remainders,
    pub blocks: &'a [MoverBlock],
    pub output: &'a [WorkerOutput],
}

/// The remainders that one block leaves.
struct Kept<'a> {
    ids: &'a Column,
    first_row: usize,
    remainders: Vec<Remainder>,
}

impl Commit<'_> {
    /// `first_block` is the table's place in the index, if it collides. Returns the remainders of
    /// the blocks that have any.
    pub fn table(
        &self,
        table: &mut Table,
        drive: Drive,
        first_block: Option<usize>,
    ) -> Vec<Vec<Remainder>> {
        BlockMut::map_all(table, drive, |block, movers, rest| {
            let _span = crate::spans::work("commit");
            let mut kept =
                Kept { ids: rest.ids(), first_row: block * BLOCK_ROWS, remainders: Vec::new() };
            match first_block.zip(Colliders::new(|key| rest.column(key))) {
                Some((first, colliders)) => {
                    self.colliding(movers, first + block, colliders, &mut kept)
                }
                None => self.free(movers, &mut kept),
            }
            Some(kept.remainders).filter(|it| !it.is_empty())
        })
    }

    #[inline(never)]
    fn free(&self, movers: BlockMut, kept: &mut Kept) {
        movers.advance(
            #[inline(always)]
            |group, step| {
                let mut held = self.held(step);
                if FinePosition::are_far(step.start) != 0 {
                    std::hint::cold_path();
                    let far = FinePosition::are_far(step.start) & lanes::to_bits(step.is_active);
                    let ways = [step.start, step.path, held.position];
                    held.position = self.far_ends(group, far, ways, kept);
                }
                held
            },
        );
    }

    /// Replaces the ends of the `far` lanes with ones that count their remainders.
    #[inline(never)]
    fn far_ends(
        &self,
        group: usize,
        far: LaneBits,
        [starts, paths, mut ends]: [Vec3Lanes; 3],
        kept: &mut Kept,
    ) -> Vec3Lanes {
        let live = lanes::live_lanes(kept.ids.len() - kept.first_row, group);
        for lane in lanes::set_lanes(far & live) {
            let id = kept.ids.id(kept.first_row + group * LANES + lane);
            let start = self.remainders.position(id, starts.lane(lane));
            let end = self.boundary.hold(start.moved(paths.lane(lane)));
            ends.set_lane(lane, end.rounded);
            kept.remainders.push((id, end));
        }
        ends
    }

    #[inline(never)]
    fn colliding(&self, movers: BlockMut, place: usize, colliders: Colliders, kept: &mut Kept) {
        let block = &self.blocks[place];
        let mut sums = PushSums::EMPTY;
        sums.add_up(self.output.iter().map(|it| &it.pushes[place][..]));
        if self.obstacles.is_empty() && block.stops.is_empty() {
            return movers.advance(
                #[inline(always)]
                |group, step| self.pushed(self.held(step), sums.group(group)),
            );
        }
        let (shapes, mut stops) = (colliders.block(block.in_table), &block.stops[..]);
        movers.advance(|group, step| {
            let here = stops.iter().take_while(|stop| stop.row / LANES == group).count();
            let mut step = self.held(step);
            let stopped = stop(&mut step, stops.split_off(..here).unwrap_or_default());
            let (pushed, spheres) = (sums.group(group), shapes.spheres(group));
            let reach = spheres.radius + pushed.shift.length_squared().sqrt();
            let is_pushed = lanes::to_bits(pushed.is_pushed);
            let near = self.obstacles.lanes_near(step.position, reach, &spheres.masks, is_pushed);
            let (near, shift) = (near | stopped.embedded, pushed.shift);
            let mut end = self.pushed(step, pushed);
            for lane in lanes::set_lanes(near | stopped.far) {
                let row = kept.first_row + group * LANES + lane;
                let (rounded, remainder) = (step.position.lane(lane), stopped.remainders[lane]);
                let (start, shift) = (FinePosition { rounded, remainder }, shift.lane(lane));
                let position = match near >> lane & 1 {
                    1 => self.slide(&mut end, start, shift, colliders, row),
                    _ if is_pushed >> lane & 1 == 1 => self.boundary.hold(start.moved(shift)),
                    _ => start,
                };
                end.position.set_lane(lane, position.rounded);
                if position.remainder != Vec3::ZERO {
                    kept.remainders.push((kept.ids.id(row), position));
                }
            }
            end
        });
    }

    #[inline(always)]
    fn held(&self, step: FreeStep) -> FreeStep {
        FreeStep { position: self.boundary.hold_lanes(step.position, step.is_active), ..step }
    }

    #[inline(always)]
    fn pushed(&self, step: FreeStep, Pushed { is_pushed, shift, kick }: Pushed) -> FreeStep {
        let position = Vec3Lanes::select(is_pushed, step.position + shift, step.position);
        FreeStep {
            position: self.boundary.hold_lanes(position, is_pushed),
            ..kicked(step, kick, is_pushed)
        }
    }

    /// Makes one row's shift, minding the obstacles. They may change its velocity in `end`.
    fn slide(
        &self,
        end: &mut FreeStep,
        start: FinePosition,
        shift: Vec3,
        colliders: Colliders,
        row: usize,
    ) -> FinePosition {
        let (lane, origin) = (row % LANES, start.rounded);
        let rotation = end.rotation.lane(lane);
        let velocity = rotation * end.linear.lane(lane);
        let mut mover = SlidingMover {
            surroundings: Surroundings::new(
                self.obstacles,
                origin,
                colliders.filter(row),
                TESTS_MAX,
            ),
            boundary: &self.boundary,
            solid: colliders.solid(row, start.remainder, rotation),
            velocity,
        };
        mover.slide_to(self.boundary.within_walls(origin, start.remainder + shift), |_| true, drop);
        mover.escape(|_| true);
        let position = FinePosition::sum(origin, mover.solid.center);
        let linear = end.linear.lane(lane) + rotation.inverse() * (mover.velocity - velocity);
        if !(position.rounded.is_finite() && linear.is_finite()) {
            return start;
        }
        end.linear.set_lane(lane, linear);
        self.boundary.hold(position)
    }
}

/// What is left to do for the stopped movers of a group.
#[derive(Default)]
struct Stopped {
    embedded: LaneBits,
    /// Those that have a remainder, or would if they were pushed.
    far: LaneBits,
    remainders: [Vec3; LANES],
}

/// Puts a group's stopped movers where they stopped.
fn stop(step: &mut FreeStep, stops: &[Stop]) -> Stopped {
    let (mut kick, mut lanes, mut stopped) = (Vec3Lanes::default(), 0, Stopped::default());
    for Stop { row, arrival, kick: change } in stops {
        let lane = row % LANES;
        step.position.set_lane(lane, arrival.end.rounded);
        kick.set_lane(lane, *change);
        lanes |= 1 << lane;
        stopped.embedded |= LaneBits::from(arrival.is_embedded) << lane;
        stopped.remainders[lane] = arrival.end.remainder;
    }
    stopped.far = FinePosition::are_far(step.position) & lanes;
    *step = kicked(*step, kick, lanes::from_bits(lanes) & kick.max_abs().simd_gt(Lanes::ZERO));
    stopped
}

/// Adds a change of velocity given in the world's frame. At the very edge of what a float holds,
/// where the sum would overflow, it is left out: a commit cannot fail.
#[inline(always)]
fn kicked(step: FreeStep, kick: Vec3Lanes, wanted: Lanes) -> FreeStep {
    let linear = step.linear + step.rotation.inverse().rotate(kick);
    FreeStep { linear: Vec3Lanes::select(wanted & linear.is_finite(), linear, step.linear), ..step }
}
