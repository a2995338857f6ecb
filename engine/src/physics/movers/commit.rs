//! Writes the tick down. The laws are worked out a second time, which costs less than keeping
//! their results in memory, and gives the same bits.

use super::confines::Confines;
use super::law::{self, Group, Stride};
use super::narrow::Findings;
use super::pushes::{Pushed, Tally};
use super::roster::{Page, Stop};
use super::slide::Slider;
use crate::components::{Motion, Transform};
use crate::lanes::{self, Cell, LANES, LaneBits, Lanes, Vec3Lanes};
use crate::physics::colliders::Colliders;
use crate::physics::obstacles::Obstacles;
use crate::store::{BLOCK_ROWS, SharedBlock, Table};
use rayon::prelude::*;

/// Looks at an obstacle that one mover may take once it has been pushed.
const EFFORT_MAX: usize = 4096;

pub struct Commit<'a> {
    pub obstacles: &'a Obstacles,
    pub confines: Confines,
    pub pages: &'a [Page],
    pub findings: &'a [Findings],
}

/// One block of a table of movers, to write.
struct BlockMut<'a> {
    position: &'a mut [[Cell; 3]],
    rotation: &'a mut [[Cell; 4]],
    velocity: &'a mut [[Cell; 6]],
    input: &'a mut [[Cell; 6]],
    settings: SharedBlock<'a, 15>,
}

impl Commit<'_> {
    /// `first_page` is the table's place in the roster, if it collides.
    pub fn table(&self, table: &mut Table, first_page: Option<usize>) {
        let written = [Transform::POSITION, Transform::ROTATION, Motion::VELOCITY, Motion::INPUT];
        let (mut columns, rest) = table.split(&written);
        let [position, rotation, velocity, input] = &mut columns[..] else {
            unreachable!("four were named")
        };
        let colliding = first_page.zip(Colliders::new(|key| rest.column(key)));
        let all = (
            position.blocks_mut(),
            rotation.blocks_mut(),
            velocity.blocks_mut(),
            input.blocks_mut(),
        )
            .into_par_iter();
        all.enumerate().for_each(|(block, (position, rotation, velocity, input))| {
            let _span = crate::spans::work("commit");
            let settings = rest[Motion::SETTINGS].shared_block(block);
            let movers = BlockMut { position, rotation, velocity, input, settings };
            match colliding {
                Some((first_page, colliders)) => {
                    self.colliding(movers, first_page + block, colliders)
                }
                None => movers.advance(self.confines, |_, stride| stride),
            }
        });
    }

    #[inline(never)]
    fn colliding(&self, movers: BlockMut, place: usize, colliders: Colliders) {
        let page = &self.pages[place];
        let mut tally = Tally::EMPTY;
        tally.add_up(self.findings.iter().map(|it| &it.pushes[place][..]));
        if self.obstacles.is_empty() {
            return movers.advance(
                self.confines,
                #[inline(always)]
                |group, stride| self.pushed(stride, tally.group(group)),
            );
        }
        let (shapes, mut stops) = (colliders.block(page.block), &page.stops[..]);
        movers.advance(self.confines, |group, mut stride| {
            let here = stops.split_off(..stops.partition_point(|stop| stop.row / LANES <= group));
            let embedded = stop(&mut stride, here.unwrap_or_default());
            let (pushed, outlines) = (tally.group(group), shapes.outlines(group));
            let reach = outlines.radius + pushed.shift.length_squared().sqrt();
            let near = self.obstacles.lanes_near(
                stride.position,
                reach,
                &outlines.masks,
                lanes::to_bits(pushed.is_pushed),
            );
            let shift = pushed.shift;
            let mut end = self.pushed(stride, pushed);
            for lane in lanes::set_lanes(near | embedded) {
                let row = page.block * BLOCK_ROWS + group * LANES + lane;
                self.keep_out_of_obstacles(
                    &mut end,
                    lane,
                    stride.position.lane(lane),
                    shift.lane(lane),
                    colliders,
                    row,
                );
            }
            end
        });
    }

    #[inline(always)]
    fn pushed(&self, stride: Stride, Pushed { is_pushed, shift, kick }: Pushed) -> Stride {
        let position = Vec3Lanes::select(is_pushed, stride.position + shift, stride.position);
        Stride {
            position: self.confines.hold_lanes(position, is_pushed),
            ..kicked(stride, kick, is_pushed)
        }
    }

    /// Makes one lane's shift again, this time minding the obstacles.
    fn keep_out_of_obstacles(
        &self,
        end: &mut Stride,
        lane: usize,
        start: glam::Vec3,
        shift: glam::Vec3,
        colliders: Colliders,
        row: usize,
    ) {
        let rotation = end.rotation.lane(lane);
        let velocity = rotation * end.linear.lane(lane);
        let (filter, solid) = (colliders.filter(row), colliders.solid(row, start, rotation));
        let mut slider =
            Slider { obstacles: self.obstacles, filter, solid, velocity, effort: EFFORT_MAX };
        slider.travel(start + shift, &self.confines);
        slider.escape();
        let linear = end.linear.lane(lane) + rotation.inverse() * (slider.velocity - velocity);
        if slider.solid.center.is_finite() && linear.is_finite() {
            end.position.set_lane(lane, self.confines.hold(slider.solid.center));
            end.linear.set_lane(lane, linear);
        }
    }
}

impl BlockMut<'_> {
    /// `adjust` is given each group's index and its stride, already held in bounds.
    #[inline(always)]
    fn advance(self, confines: Confines, mut adjust: impl FnMut(usize, Stride) -> Stride) {
        let poses = self.position.iter_mut().zip(self.rotation);
        for (index, ((position, rotation), (velocity, input))) in
            poses.zip(self.velocity.iter_mut().zip(self.input)).enumerate()
        {
            let settings = self.settings.group(index);
            let mut stride = Group { position, rotation, velocity, input, settings }.stride();
            stride.position = confines.hold_lanes(stride.position, stride.is_active);
            adjust(index, stride).store(position, rotation, velocity);
            law::consume_input(input, settings);
        }
    }
}

/// Puts a group's stopped movers where they stopped. Says which of them are embedded.
fn stop(stride: &mut Stride, stops: &[Stop]) -> LaneBits {
    let (mut kick, mut stopped, mut embedded) = (Vec3Lanes::default(), 0, 0);
    for stop in stops {
        let lane = stop.row % LANES;
        stride.position.set_lane(lane, stop.position);
        kick.set_lane(lane, stop.kick);
        stopped |= 1 << lane;
        embedded |= LaneBits::from(stop.is_embedded) << lane;
    }
    *stride = kicked(*stride, kick, lanes::from_bits(stopped));
    embedded
}

/// Adds a change of velocity given in the world's frame. At the very edge of what a float holds,
/// where the sum would overflow, it is left out: a commit cannot fail.
#[inline(always)]
fn kicked(stride: Stride, kick: Vec3Lanes, wanted: Lanes) -> Stride {
    let linear = stride.linear + stride.rotation.inverse().rotate(kick);
    Stride {
        linear: Vec3Lanes::select(wanted & linear.is_finite(), linear, stride.linear),
        ..stride
    }
}
