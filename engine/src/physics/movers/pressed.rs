//! Finds the groups of touching movers that one round of pushes cannot keep apart.

use super::graph::{ITEMS_PER_JOB_MIN, MoverSet};
use super::index::MoverNumber;
use super::links::{Link, LinkedPair};
use super::output::{SphereContact, WorkerOutput};
use super::revision::{Predicted, Predictions};
use crate::geometry::{ROUNDING, length};
use crate::memory;
use crate::physics::union_find::{UnionFind, add_joined};
use fixedbitset::FixedBitSet;
use rayon::prelude::*;

/// Shorter chains of strained links come and go by chance, a few in each tick among a million
/// movers.
const PRESSED_CHAIN_MOVERS_MIN: u32 = 8;

/// The strained links that share a mover, and every link of the groups that are pressed. Finding
/// those takes a look at every contact, which a world of brief collisions is spared. A touch
/// that is strained may come twice.
pub fn links(predictions: Predictions, output: &[WorkerOutput]) -> Vec<LinkedPair> {
    let lists = output.iter().map(|it| &it.strained_links[..]);
    memory::or_fail_tick(memory::claim(3 * lists.clone().map(size_of_val).sum::<usize>()));
    let strained = Vec::from_iter(lists).concat();
    if strained.is_empty() {
        return strained;
    }
    let chains = chain_lengths(&strained);
    let pressed = strained.par_iter().zip(&chains).with_min_len(ITEMS_PER_JOB_MIN).filter(
        |((pair, _), length)| {
            **length >= PRESSED_CHAIN_MOVERS_MIN
                || pair.iter().any(|it| is_stopped_or_fast(&predictions.of(*it)))
        },
    );
    let pressed: Vec<MoverNumber> = pressed.map(|(([first, _], _), _)| *first).collect();
    let in_groups =
        if pressed.is_empty() { FixedBitSet::new() } else { groups(&pressed, predictions, output) };
    let is_pressed = |[first, _]: [MoverNumber; 2]| in_groups.contains(first.0 as usize);

    let kept = strained
        .into_iter()
        .zip(chains)
        .filter(|((pair, _), length)| *length > 2 || is_pressed(*pair));
    let mut links = Vec::from_iter(kept.map(|(link, _)| link));
    for output in output.iter().filter(|_| !pressed.is_empty()) {
        let count = output.links.len() + output.touches.len();
        memory::or_fail_tick(memory::claim(count * size_of::<LinkedPair>()));
        links.extend(output.links.iter().filter(|(pair, _)| is_pressed(*pair)));
        let touches = output.touches.par_iter().with_min_len(8 * ITEMS_PER_JOB_MIN);
        let touches = touches.filter(|it| is_pressed(it.numbers()));
        links.par_extend(touches.map(|it| (it.numbers(), link_of(it, predictions))));
    }
    links
}

/// For each link, how many movers these links join it to.
fn chain_lengths(links: &[LinkedPair]) -> Vec<u32> {
    let movers = MoverSet::of(links);
    let pairs = links.par_iter().with_min_len(ITEMS_PER_JOB_MIN);
    let pairs: Vec<[u32; 2]> = pairs.map(|(pair, _)| pair.map(|it| movers.place(it))).collect();
    let (mut chains, mut lengths) = (UnionFind::new(movers.0.len()), vec![0; movers.0.len()]);
    pairs.iter().for_each(|[a, b]| chains.join(*a, *b));
    (0..movers.0.len() as u32).for_each(|mover| lengths[chains.root(mover) as usize] += 1);
    pairs.iter().map(|[first, _]| lengths[chains.root(*first) as usize]).collect()
}

fn is_stopped_or_fast(Predicted { course, arrival, .. }: &Predicted) -> bool {
    let rounding = ROUNDING * (length(course.moving.path) + length(course.start.remainder));
    course.is_idle
        || arrival.is_embedded
        || length(arrival.path - course.moving.path) > rounding
        || course.is_fast(length(course.moving.path))
}

/// By number, the movers that any links join to one of those that are `pressed`.
fn groups(
    pressed: &[MoverNumber],
    predictions: Predictions,
    output: &[WorkerOutput],
) -> FixedBitSet {
    let count: usize =
        output.iter().map(|it| it.touches.len() + it.links.len() + it.strained_links.len()).sum();
    // The pairs, and at worst as many again as they are followed.
    memory::or_fail_tick(memory::claim(2 * count * size_of::<[u32; 2]>()));
    let mut pairs = Vec::with_capacity(count);
    for output in output {
        let touches = output.touches.par_iter().with_min_len(8 * ITEMS_PER_JOB_MIN);
        pairs.par_extend(touches.map(|it| it.numbers().map(|it| it.0)));
        let others = output.links.iter().chain(&output.strained_links);
        pairs.extend(others.map(|(pair, _)| pair.map(|it| it.0)));
    }
    let mut reached = FixedBitSet::with_capacity(predictions.index.numbers());
    reached.extend(pressed.iter().map(|it| it.0 as usize));
    add_joined(&mut reached, &pairs);
    reached
}

fn link_of(&SphereContact(mut spheres): &SphereContact, predictions: Predictions) -> Link {
    spheres.sort_by_key(|it| predictions.index.id(predictions.store, it.number));
    SphereContact(spheres).link(predictions.terrain.obstacles.wrap())
}
