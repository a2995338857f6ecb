//! Pairs of movers in which one is too fast for the end of the tick to show whether they met.
//!
//! Their paths are swept, and impacts are taken in the order of time. At each, the fast ones give
//! up as much of their way towards the other as would take them deeper than slow ones can go. What
//! is left is an ordinary contact, which shares out their velocities. Nobody is given any speed
//! here, so nobody leaves the sphere round its path that the broad phase searched.

use super::graph::{Graph, ITEMS_PER_JOB_MIN};
use super::index::{MoverNumber, Revision};
use super::narrow::{Mover, NarrowPhase};
use super::output::WorkerOutput;
use super::revision::{Predicted, Predictions, within_sphere};
use super::swept_pair::{Impact, SweptPair};
use crate::geometry::Separation;
use crate::memory;
use glam::Vec3;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// A mover that is held back more often than this in one tick stays where it started.
const HOLDS_MAX: u8 = 8;

/// Adds the contacts and pushes of the swept pairs in `output`, and returns who was held back.
pub fn resolve(
    predictions: Predictions,
    narrow: &NarrowPhase,
    output: &mut [WorkerOutput],
) -> Vec<Revision> {
    let swept = output.iter().flat_map(|it| &it.swept_pairs);
    let count = output.iter().map(|it| it.swept_pairs.len()).sum::<usize>();
    if count == 0 {
        return Vec::new();
    }
    memory::or_fail_tick(memory::claim(count * size_of::<[MoverNumber; 2]>()));
    let graph =
        Graph::new(predictions.store, predictions.index, swept.map(|it| (*it, ())).collect());
    let movers = predictions.of_all(&graph.movers);
    let holds = vec![0; movers.len()];
    let mut impacts = Impacts { predictions, narrow, graph, movers, holds, met: BTreeMap::new() };
    impacts.take_in_order();
    if predictions.terrain.budget.is_exceeded() {
        return Vec::new();
    }
    impacts.report_pairs(output);
    let held = impacts.movers.iter().zip(&impacts.holds).filter(|(_, holds)| **holds > 0);
    held.map(|(mover, _)| mover.revision()).collect()
}

struct Impacts<'a> {
    predictions: Predictions<'a>,
    narrow: &'a NarrowPhase<'a>,
    graph: Graph<()>,
    movers: Vec<Predicted>,
    /// How often each mover was held back.
    holds: Vec<u8>,
    /// The first impact of each pair that has had one.
    met: BTreeMap<u32, Impact>,
}

impl Impacts<'_> {
    fn take_in_order(&mut self) {
        // Times are never negative, so their bits compare as they do.
        let event = |pair, impact: Impact| Reverse((impact.time.to_bits(), pair));
        let pairs =
            (0..self.graph.pairs.len() as u32).into_par_iter().with_min_len(ITEMS_PER_JOB_MIN);
        let events = pairs.filter_map(|pair| Some(event(pair, self.pair(pair).impact()?)));
        let mut events = BinaryHeap::from(events.collect::<Vec<_>>());
        let mut is_waiting = vec![false; self.graph.pairs.len()];
        events.iter().for_each(|Reverse((_, pair))| is_waiting[*pair as usize] = true);
        let budget = self.predictions.terrain.budget;
        while let Some(Reverse((_, pair))) = events.pop().filter(|_| !budget.is_exceeded()) {
            is_waiting[pair as usize] = false;
            let Some(impact) = self.pair(pair).impact() else { continue };
            let is_first = !self.met.contains_key(&pair);
            if is_first {
                memory::or_fail_tick(memory::claim(2 * size_of::<Impact>()));
                self.met.insert(pair, impact);
            }
            for mover in self.hold_back(pair, &impact, is_first).into_iter().flatten() {
                budget.spend_tests(self.graph.pairs_of(mover).len());
                for &pair in self.graph.pairs_of(mover) {
                    let is_new = !is_waiting[pair as usize];
                    if let Some(impact) = is_new.then(|| self.pair(pair).impact()).flatten() {
                        is_waiting[pair as usize] = true;
                        events.push(event(pair, impact));
                    }
                }
            }
        }
    }

    /// Each gives way by its share of their approach. Returns those that did.
    fn hold_back(&mut self, pair: u32, impact: &Impact, is_first: bool) -> [Option<usize>; 2] {
        let (places, swept) = (self.graph.movers_of(pair), self.pair(pair));
        // Once turned aside they only graze, however far past the plane of that graze they go.
        let Some(excess) = swept.excess(impact).filter(|_| is_first || swept.go_too_deep()) else {
            return [None; 2];
        };
        let directions = [impact.normal, -impact.normal];
        let advances = [0, 1].map(|side| {
            let (mover, holds) = (&self.movers[places[side]], self.holds[places[side]]);
            let may_give_way = self.predictions.index.is_fast(mover.number) && holds <= HOLDS_MAX;
            if may_give_way { mover.arrival.path.dot(directions[side]).max(0.0) } else { 0.0 }
        });
        let share = (excess / (advances[0] + advances[1])).min(1.0);
        [0, 1].map(|side| {
            let retreat = directions[side] * (advances[side] * share);
            (advances[side] > 0.0).then(|| self.shorten(places[side], retreat))
        })
    }

    /// Takes `retreat` from the path of the mover at `place`, and returns that place.
    fn shorten(&mut self, place: usize, retreat: Vec3) -> usize {
        let mover = &mut self.movers[place];
        let (path, searched) =
            (mover.arrival.path - retreat, self.predictions.index.fast_path(mover.number));
        self.holds[place] += 1;
        let goes_on = self.holds[place] <= HOLDS_MAX;
        let path = if goes_on { within_sphere(path, searched) } else { Vec3::ZERO };
        // It may no longer reach the walls that took some of its velocity.
        *mover = self.predictions.rerouted(mover, path, mover.course.velocity);
        place
    }

    fn report_pairs(&self, output: &mut [WorkerOutput]) {
        let (count, budget) = (self.graph.pairs.len(), self.predictions.terrain.budget);
        let share = count.div_ceil(output.len());
        output.par_iter_mut().enumerate().for_each(|(worker, output)| {
            for pair in (worker * share..count.min((worker + 1) * share))
                .take_while(|_| !budget.is_exceeded())
            {
                let before = output.len();
                self.report_pair(pair as u32, output);
                budget.spend_contacts(output.len() - before);
            }
        });
    }

    fn report_pair(&self, pair: u32, output: &mut WorkerOutput) {
        let swept @ SweptPair { movers: [a, b], .. } = self.pair(pair);
        let (first, second) = (at_the_end(a), at_the_end(b));
        if let Some(impact) = self.met.get(&pair) {
            let closing = (a.arrival.path - b.arrival.path).dot(impact.normal);
            let gap = impact.closing - closing - impact.depth;
            memory::push_or_fail_tick(&mut output.contacts, impact.contact);
            let apart = Separation { gap: gap.min(0.0), normal: impact.normal };
            return self.narrow.push_apart(&first, &second, apart, output);
        }
        if self.narrow.meet(&first, &second, output) {
            return;
        }
        if let Some(apart) = swept.following() {
            self.narrow.push_apart(&first, &second, apart, output);
        }
        if let Some(contact) = swept.passing_contact() {
            memory::push_or_fail_tick(&mut output.contacts, contact);
        }
    }

    fn pair(&self, pair: u32) -> SweptPair<'_> {
        let movers = self.graph.movers_of(pair).map(|place| &self.movers[place]);
        SweptPair { movers, wrap: self.narrow.wrap, budget: self.predictions.terrain.budget }
    }
}

fn at_the_end(&Predicted { number, course, arrival, .. }: &Predicted) -> Mover {
    Mover {
        number,
        id: course.id,
        filter: course.filter,
        solid: course.moving.ending_at(arrival.end.rounded).end,
        velocity: arrival.velocity,
        is_idle: course.is_idle,
        is_swept: false,
    }
}
