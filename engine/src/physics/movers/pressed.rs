//! Finds the groups of touching movers that one round of pushes cannot keep apart.

use super::graph::{ITEMS_PER_JOB_MIN, MoverSet};
use super::index::MoverNumber;
use super::links::{Link, LinkedPair};
use super::output::{SphereContact, WorkerOutput};
use super::revision::{Predicted, Predictions};
use crate::geometry::{ROUNDING, Separation, Shape, length};
use crate::memory;
use crate::physics::union_find::UnionFind;
use rayon::prelude::*;

/// Shorter chains come and go by chance, a few in each tick among a million movers.
const CHAIN_MOVERS_MIN: usize = 8;

/// The strained links, and all others of the groups in which strain is passed on. Those take a look
/// at every contact, which a world of brief collisions is spared.
pub fn links(predictions: Predictions, output: &[WorkerOutput]) -> Vec<LinkedPair> {
    let lists = output.iter().map(|it| &it.strained_links[..]);
    memory::or_fail_tick(memory::claim(lists.clone().map(size_of_val).sum()));
    let mut links = Vec::from_iter(lists.flatten().copied());
    if !links.is_empty() {
        let pressed = pressed_movers(&links, predictions);
        if !pressed.is_empty() {
            add_groups(&pressed, predictions, output, &mut links);
        }
    }
    links
}

/// The movers of the `strained` links that are in a long chain of those, or are stopped, or fast.
fn pressed_movers(strained: &[LinkedPair], predictions: Predictions) -> Vec<MoverNumber> {
    memory::or_fail_tick(memory::claim(size_of_val(strained)));
    let set = MoverSet::of(strained);
    let (movers, links) = (&set.0, strained.par_iter().with_min_len(ITEMS_PER_JOB_MIN));
    let pairs = links.map(|(pair, _)| pair.map(|it| set.place(it)));
    let (mut chains, mut lengths) = (UnionFind::new(movers.len()), vec![0; movers.len()]);
    pairs.collect::<Vec<_>>().into_iter().for_each(|[a, b]| chains.join(a, b));
    let roots = Vec::from_iter((0..movers.len() as u32).map(|it| chains.root(it) as usize));
    roots.iter().for_each(|root| lengths[*root] += 1);

    let is_pressed = |number, root: usize| {
        lengths[root] >= CHAIN_MOVERS_MIN || is_stopped_or_fast(&predictions.of(number))
    };
    let movers = movers.par_iter().zip(roots).with_min_len(ITEMS_PER_JOB_MIN);
    movers.filter(|(number, root)| is_pressed(**number, *root)).map(|(number, _)| *number).collect()
}

fn is_stopped_or_fast(Predicted { course, arrival, .. }: &Predicted) -> bool {
    let rounding = ROUNDING * (length(course.moving.path) + length(course.start.remainder));
    course.is_idle
        || arrival.is_embedded
        || length(arrival.path - course.moving.path) > rounding
        || course.is_fast(length(course.moving.path))
}

/// Adds the other links of the groups that the `pressed` movers are in to the strained `links`.
fn add_groups(
    pressed: &[MoverNumber],
    predictions: Predictions,
    output: &[WorkerOutput],
    links: &mut Vec<LinkedPair>,
) {
    let numbers = predictions.index.numbers();
    memory::or_fail_tick(memory::claim(numbers * (size_of::<u32>() + size_of::<bool>())));
    let (mut groups, mut is_pressed) = (UnionFind::new(numbers), vec![false; numbers]);
    let touches = || output.iter().flat_map(|it| &it.touches);
    let others = || output.iter().flat_map(|it| &it.links);
    let linked = output.iter().flat_map(|it| it.links.iter().chain(&it.strained_links));
    let pairs = touches().map(SphereContact::numbers).chain(linked.map(|(pair, _)| *pair));
    pairs.for_each(|[a, b]| groups.join(a.0, b.0));
    pressed.iter().for_each(|it| is_pressed[groups.root(it.0) as usize] = true);

    let mut is_wanted = |[a, _]: [MoverNumber; 2]| is_pressed[groups.root(a.0) as usize];
    for link in others().filter(|(pair, _)| is_wanted(*pair)) {
        memory::push_or_fail_tick(links, *link);
    }
    for touch in touches().filter(|it| is_wanted(it.numbers())) {
        memory::push_or_fail_tick(links, (touch.numbers(), link_of(touch, predictions)));
    }
}

fn link_of(&SphereContact(mut spheres): &SphereContact, predictions: Predictions) -> Link {
    spheres.sort_by_key(|it| predictions.index.id(predictions.store, it.number));
    let offset =
        predictions.terrain.obstacles.wrap().shortest(spheres[1].center - spheres[0].center);
    let [first, second] = spheres.map(|it| Shape::Sphere { radius: it.radius });
    let Separation { gap, normal } = Separation::of_shapes(&first, &second, offset);
    Link {
        normal: normal + 0.0,
        depth: 0.0 - gap,
        size: 2.0 * spheres[0].radius.min(spheres[1].radius),
    }
}
