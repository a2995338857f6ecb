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
use crate::lanes::{self, LANES, LaneBits, Lanes, Vec3Lanes, WordPack};
use crate::physics::drive::Drive;
use crate::physics::obstacles::Obstacles;
use crate::physics::remainders::{BlockRemainders, FineLanes, FinePosition, Remainders};
use crate::physics::surroundings::Surroundings;
use crate::store::{BLOCK_ROWS, Table, TableId};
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

/// The remainders of one block.
struct Kept<'a> {
    ids: &'a [[WordPack; 2]],
    rows: usize,
    before: &'a BlockRemainders,
    after: BlockRemainders,
}

impl Kept<'_> {
    #[inline(always)]
    fn note(&mut self, group: usize, ends: &FineLanes) {
        self.after.append(group, &self.ids[group], ends, lanes::live_lanes(self.rows, group));
    }
}

impl Commit<'_> {
    /// `first_block` is the table's place in the index, if it collides. Returns the remainders of
    /// the blocks that have any.
    pub fn table(
        &self,
        id: TableId,
        table: &mut Table,
        drive: Drive,
        first_block: Option<usize>,
    ) -> Vec<(usize, BlockRemainders)> {
        BlockMut::map_all(table, drive, |block, movers, rest| {
            let _span = crate::spans::work("commit");
            let mut kept = Kept {
                ids: rest.ids().block(block),
                rows: rest.ids().len() - block * BLOCK_ROWS,
                before: self.remainders.of_block(id, block),
                after: BlockRemainders::default(),
            };
            match first_block.zip(Colliders::new(|key| rest.column(key))) {
                Some((first, colliders)) => {
                    self.colliding(movers, first + block, colliders, &mut kept)
                }
                None => self.free(movers, &mut kept),
            }
            (!kept.after.is_empty()).then_some((block, kept.after))
        })
    }

    #[inline(never)]
    fn free(&self, movers: BlockMut, kept: &mut Kept) {
        movers.advance(
            #[inline(always)]
            |group, step| {
                if FineLanes::are_far(step.start).none() {
                    return self.held(step);
                }
                std::hint::cold_path();
                let ends = self.boundary.ends(&step, kept.before, group);
                kept.note(group, &ends);
                FreeStep { position: ends.rounded, ..step }
            },
        );
    }

    #[inline(never)]
    fn colliding(&self, movers: BlockMut, place: usize, colliders: Colliders, kept: &mut Kept) {
        let block = &self.blocks[place];
        let mut sums = PushSums::EMPTY;
        sums.add_up(self.output.iter().flat_map(|it| it.pushes.parts(place)));
        if self.obstacles.is_empty() && block.stops.is_empty() && !block.is_far {
            return movers.advance(
                #[inline(always)]
                |group, step| self.pushed(self.held(step), sums.group(group)),
            );
        }
        let (shapes, mut stops) = (colliders.block(block.in_table), &block.stops[..]);
        movers.advance(|group, mut step| {
            let here = stops.iter().take_while(|stop| stop.row / LANES == group).count();
            let mut arrivals = self.boundary.ends(&step, kept.before, group);
            let stops = stops.split_off(..here).unwrap_or_default();
            let stopped = stop(&mut step, &mut arrivals, stops);
            let (pushed, spheres) = (sums.group(group), shapes.spheres(group));
            let (is_pushed, shift) = (pushed.is_pushed, pushed.shift);
            let mut end = self.pushed(step, pushed);

            let mut ends = FineLanes::exactly(end.position);
            let was_far = FineLanes::are_far(step.start) | lanes::from_bits(stopped.lanes);
            let is_far = was_far & FineLanes::are_far(arrivals.rounded);
            if is_far.any() {
                let shifted = FineLanes::select(is_pushed, arrivals.moved(shift), arrivals);
                let shifted = self.boundary.hold_fine_lanes(shifted, is_pushed & is_far);
                ends = FineLanes::select(is_far, shifted, ends);
            }
            let (reach, is_pushed) =
                (spheres.radius + shift.length_squared().sqrt(), lanes::to_bits(is_pushed));
            let near = self.obstacles.lanes_near(step.position, reach, &spheres.masks, is_pushed);
            for lane in lanes::set_lanes(near | stopped.embedded) {
                let row = block.in_table * BLOCK_ROWS + group * LANES + lane;
                let (start, shift) = (arrivals.lane(lane), shift.lane(lane));
                ends.set_lane(lane, self.slide(&mut end, start, shift, colliders, row));
            }
            kept.note(group, &ends);
            FreeStep { position: ends.rounded, ..end }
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

/// Which movers of a group have a stop, and which of those have yet to leave an obstacle.
#[derive(Default)]
struct Stopped {
    lanes: LaneBits,
    embedded: LaneBits,
}

/// Puts a group's stopped movers where they stopped, and its `step` where all have arrived.
fn stop(step: &mut FreeStep, arrivals: &mut FineLanes, stops: &[Stop]) -> Stopped {
    let (mut kick, mut stopped) = (Vec3Lanes::default(), Stopped::default());
    for Stop { row, arrival, kick: change } in stops {
        let lane = row % LANES;
        arrivals.set_lane(lane, arrival.end);
        kick.set_lane(lane, *change);
        stopped.lanes |= 1 << lane;
        stopped.embedded |= LaneBits::from(arrival.is_embedded) << lane;
    }
    step.position = arrivals.rounded;
    if stopped.lanes != 0 {
        *step = kicked(*step, kick, kick.max_abs().simd_gt(Lanes::ZERO));
    }
    stopped
}

/// Adds a change of velocity given in the world's frame. At the very edge of what a float holds,
/// where the sum would overflow, it is left out: a commit cannot fail.
#[inline(always)]
fn kicked(step: FreeStep, kick: Vec3Lanes, wanted: Lanes) -> FreeStep {
    let linear = step.linear + step.rotation.inverse().rotate(kick);
    FreeStep { linear: Vec3Lanes::select(wanted & linear.is_finite(), linear, step.linear), ..step }
}
