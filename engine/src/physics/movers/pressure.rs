//! Keeps a pressed crowd from merging.
//!
//! One round of pushes parts a pair, but in a queue each contact would have to carry the push of
//! everybody behind it. More rounds would do that, in a number that grows with the crowd. Instead,
//! whoever would sink further into a neighbour that it is already deep in gives up that much of its
//! step. Nothing is passed on that way but standing still, so the crowd may be of any size. A few
//! rounds then ease whatever overlap the crowd came with.

use super::course::Arrival;
use super::graph::{Graph, ITEMS_PER_JOB_MIN};
use super::index::Revision;
use super::links::Link;
use super::output::WorkerOutput;
use super::pressed;
use super::pushes::PushSums;
use super::revision::{Predicted, Predictions, within_sphere};
use crate::geometry::length;
use crate::lanes::LANES;
use crate::memory;
use crate::store::{Mask, set_row};
use crate::time::DT;
use glam::Vec3;
use rayon::prelude::*;
use std::collections::VecDeque;

/// How deep two may stay, as a share of the size of their link. It is above the depth that shows
/// strain, so a crowd that is held here goes on being held, and stands still.
const DEPTH_SHARE_MAX: f32 = 0.04;
/// A change of less than this share is not worth passing on.
const CHANGE_SHARE_MIN: f32 = 1e-4;
/// Nor is an overlap worth easing that is within this share of what is allowed.
const EASING_SHARE_MIN: f32 = 1e-3;
/// Each stage is run again once the obstacles have turned its paths aside.
const ROUNDS: usize = 2;
/// How often a link is looked at in one round of holding back, on average. It bounds the work.
const VISITS_A_LINK_MAX: usize = 16;
/// The passes over all links in one round of easing. What they leave is eased in the next tick.
const EASINGS_MAX: usize = 8;
/// The walls that are remembered for one mover. Three make a corner.
const WALLS_MAX: usize = 3;

/// Groups that do not touch are relieved about this many movers at a time, since each mover takes
/// half a kilobyte meanwhile,
const PART_MOVERS: usize = 8192;
/// but in no more parts than this, since each goes through the pushes of every block that it is in.
const PARTS_MAX: usize = 8;

/// The movers that are pressed, in parts that do not touch.
pub fn crowds(
    predictions: Predictions,
    output: &[WorkerOutput],
) -> impl Iterator<Item = Graph<Link>> + use<> {
    let graph =
        Graph::new(predictions.store, predictions.index, pressed::links(predictions, output));
    let parts = graph.movers.len().div_ceil(PART_MOVERS).min(PARTS_MAX);
    graph.into_parts(parts)
}

/// Returns the movers whose steps it changed. Their pushes are taken out of `output`, since those
/// steps include them.
pub fn relieve(
    graph: Graph<Link>,
    predictions: Predictions,
    output: &mut [WorkerOutput],
) -> Vec<Revision> {
    let movers = predictions.of_all(&graph.movers);
    let mut crowd = Crowd::new(graph, &movers, output);
    crowd.try_out(&movers, predictions);
    for _ in 0..ROUNDS {
        crowd.hold_back();
        crowd.try_out(&movers, predictions);
    }
    for _ in 0..ROUNDS {
        for _ in 0..EASINGS_MAX {
            if !crowd.ease() {
                break;
            }
        }
        crowd.try_out(&movers, predictions);
    }
    let changed = movers.par_iter().zip(&crowd.steps).with_min_len(ITEMS_PER_JOB_MIN);
    let revisions = changed.filter(|(_, step)| step.is_changed).map(|(mover, step)| {
        // Contacts come before pushes, so they are found only as far as its own step takes it.
        let aim = within_sphere(step.path, mover.arrival.path);
        Predicted { aim, ..predictions.rerouted(mover, step.path, step.velocity) }.revision()
    });
    let mut revisions: Vec<Revision> = revisions.collect();
    revisions.par_sort_unstable_by_key(|it| it.mover);
    for in_block in revisions.chunk_by(|a, b| a.mover.block() == b.mover.block()) {
        remove_pushes(in_block, output);
    }
    revisions
}

/// Those of some movers of one block.
fn remove_pushes(revisions: &[Revision], output: &mut [WorkerOutput]) {
    let mut rows: Mask = [0; _];
    revisions.iter().for_each(|it| set_row(&mut rows, it.mover.row()));
    for output in output {
        output.pushes.retain(revisions[0].mover.block(), |push| {
            let row = push.mover().row();
            rows[row / LANES] >> (row % LANES) & 1 == 0
        });
    }
}

struct Crowd {
    /// The depths of its links are those at the start of the tick.
    graph: Graph<Link>,
    steps: Vec<Step>,
}

/// What one mover does in this tick, with its pushes.
#[derive(Clone, Copy, Default)]
struct Step {
    path: Vec3,
    velocity: Vec3,
    /// Those that have cut its path short, the latest first: each one's normal, and the room to it.
    walls: [(Vec3, f32); WALLS_MAX],
    is_idle: bool,
    is_changed: bool,
    is_untried: bool,
}

impl Crowd {
    fn new(mut graph: Graph<Link>, movers: &[Predicted], output: &[WorkerOutput]) -> Self {
        for (pair, link) in &mut graph.pairs {
            let [first, second] = pair.map(|it| movers[it as usize].arrival.path);
            link.depth -= (first - second).dot(link.normal);
        }
        memory::or_fail_tick(memory::claim(3 * movers.len() * size_of::<Step>()));
        let mut places = Vec::from_iter(0..movers.len());
        places.par_sort_unstable_by_key(|place| movers[*place].number);
        let block = |place: &usize| movers[*place].number.block();
        let pushed = places.par_chunk_by(|a, b| block(a) == block(b)).flat_map_iter(|places| {
            let mut sums = PushSums::EMPTY;
            sums.add_up(output.iter().flat_map(|it| it.pushes.parts(block(&places[0]))));
            Vec::from_iter(places.iter().map(|place| Step::pushed(&movers[*place], &sums)))
        });
        let mut steps = vec![Step::default(); movers.len()];
        places
            .iter()
            .zip(pushed.collect::<Vec<_>>())
            .for_each(|(place, step)| steps[*place] = step);
        Self { graph, steps }
    }

    /// Goes over the links, and again over those of each mover that gave way.
    fn hold_back(&mut self) {
        let Self { graph, steps } = self;
        let links = graph.pairs.len();
        let (mut waiting, mut is_waiting) =
            (VecDeque::from_iter(0..links as u32), vec![true; links]);
        for _ in 0..links * VISITS_A_LINK_MAX {
            let Some(pair) = waiting.pop_front() else { break };
            let ([a, b], Link { normal, depth, size }) =
                (graph.movers_of(pair), graph.pairs[pair as usize].1);
            let (first, second) = (steps[a].path.dot(normal), -steps[b].path.dot(normal));
            let excess = first + second - (DEPTH_SHARE_MAX * size - depth).max(0.0);
            if excess > CHANGE_SHARE_MIN * size && excess.is_finite() {
                let closing =
                    (steps[a].velocity - steps[b].velocity).dot(normal).clamp(0.0, excess / DT);
                for (mover, direction, advance) in [(a, normal, first), (b, -normal, second)] {
                    if advance > 0.0 {
                        let share = advance / (first.max(0.0) + second.max(0.0));
                        steps[mover].velocity -= direction * (closing * share);
                        steps[mover].shift(direction * -(excess * share));
                        let others = graph.pairs_of(mover).iter();
                        waiting.extend(
                            others.filter(|it| {
                                !std::mem::replace(&mut is_waiting[**it as usize], true)
                            }),
                        );
                    }
                }
            }
            is_waiting[pair as usize] = false;
        }
    }

    /// Pushes apart, in turn, each two that would end too deep. Says whether there were any.
    fn ease(&mut self) -> bool {
        let (Self { graph, steps }, mut has_changed) = (self, false);
        for &(pair, Link { normal, depth, size }) in &graph.pairs {
            let [a, b] = pair.map(|it| it as usize);
            let excess =
                depth + (steps[a].path - steps[b].path).dot(normal) - DEPTH_SHARE_MAX * size;
            if excess > EASING_SHARE_MIN * size && excess.is_finite() {
                let share = if steps[a].is_idle || steps[b].is_idle { 1.0 } else { 0.5 };
                steps[a].shift(normal * -(excess * share));
                steps[b].shift(normal * (excess * share));
                has_changed = true;
            }
        }
        has_changed
    }

    /// Cuts the paths that have changed to what the obstacles and the bounds allow.
    fn try_out(&mut self, movers: &[Predicted], predictions: Predictions) {
        let both = self.steps.par_iter_mut().zip(movers).with_min_len(ITEMS_PER_JOB_MIN);
        both.filter(|(step, _)| step.is_untried).for_each(|(step, mover)| {
            let Arrival { path, velocity, .. } =
                predictions.rerouted(mover, step.path, step.velocity).arrival;
            let lost = step.path - path;
            if length(lost) > CHANGE_SHARE_MIN * mover.course.moving.end.shape.inner_radius() {
                let normal = lost.normalize_or_zero();
                step.walls.rotate_right(1);
                step.walls[0] = (normal, normal.dot(path));
            }
            (step.path, step.velocity, step.is_untried) = (path, velocity, false);
        });
    }
}

impl Step {
    fn pushed(&Predicted { number, course, arrival, .. }: &Predicted, sums: &PushSums) -> Self {
        let (pushed, lane) = (sums.group(number.row() / LANES), number.row() % LANES);
        Self {
            path: arrival.path + pushed.shift.lane(lane),
            velocity: arrival.velocity + pushed.kick.lane(lane),
            is_idle: course.is_idle,
            is_untried: true,
            ..Self::default()
        }
    }

    #[inline]
    fn shift(&mut self, by: Vec3) {
        if self.is_idle {
            return;
        }
        self.path += by;
        for (normal, room) in self.walls.into_iter().take_while(|(normal, _)| *normal != Vec3::ZERO)
        {
            self.path -= normal * (self.path.dot(normal) - room).max(0.0);
        }
        (self.is_changed, self.is_untried) = (true, true);
    }
}
