//! Some pairs of movers, in an order that rows and threads have no part in.

use super::index::{MoverIndex, MoverNumber};
use crate::memory;
use crate::store::Store;
use rayon::prelude::*;

/// Items that are worth handing to another thread.
pub const ITEMS_PER_JOB_MIN: usize = 512;

/// What a graph takes for a pair as it is made, if neither of the two is in another.
const PAIR_BYTES: usize = 72;

/// Each pair carries a `T`. Movers and pairs are named by their places here.
pub struct Graph<T> {
    /// By ascending id.
    pub movers: Vec<MoverNumber>,
    /// In ascending order, each with the lower first.
    pub pairs: Vec<([u32; 2], T)>,
    /// The pairs of each mover in turn, and where each mover's begin.
    pairs_by_mover: Vec<u32>,
    starts: Vec<u32>,
}

impl<T: Send> Graph<T> {
    pub fn new(store: &Store, index: &MoverIndex, pairs: Vec<([MoverNumber; 2], T)>) -> Self {
        let bytes = size_of_val(&*pairs) + pairs.len() * PAIR_BYTES;
        memory::or_fail_tick(memory::claim(bytes));
        let numbers = MoverSet::of(&pairs);
        let mut order = Vec::from_iter(0..numbers.0.len());
        let ids = Vec::from_iter(numbers.0.iter().map(|it| index.id(store, *it)));
        order.par_sort_unstable_by_key(|it| ids[*it]);
        let mut places = vec![0; order.len()];
        (0..).zip(&order).for_each(|(place, it)| places[*it] = place);

        let placed = pairs.into_par_iter().with_min_len(ITEMS_PER_JOB_MIN).map(|(pair, value)| {
            let [a, b] = pair.map(|it| places[numbers.place(it) as usize]);
            ([a.min(b), a.max(b)], value)
        });
        let mut pairs: Vec<_> = placed.collect();
        pairs.par_sort_unstable_by_key(|([a, b], _)| u64::from(*a) << 32 | u64::from(*b));

        // Filling a mover's list moves its start from where the list ends to where it begins.
        let mut starts = vec![0; order.len() + 1];
        pairs.iter().flat_map(|(pair, _)| pair).for_each(|it| starts[*it as usize] += 1);
        (1..starts.len()).for_each(|place| starts[place] += starts[place - 1]);
        let mut pairs_by_mover = vec![0; 2 * pairs.len()];
        for (pair, (places, _)) in pairs.iter().enumerate().rev() {
            for start in places.map(|it| it as usize) {
                starts[start] -= 1;
                pairs_by_mover[starts[start] as usize] = pair as u32;
            }
        }
        let movers = order.into_iter().map(|it| numbers.0[it]).collect();
        Self { movers, pairs, pairs_by_mover, starts }
    }

    #[inline]
    pub fn movers_of(&self, pair: u32) -> [usize; 2] {
        self.pairs[pair as usize].0.map(|it| it as usize)
    }

    #[inline]
    pub fn pairs_of(&self, mover: usize) -> &[u32] {
        &self.pairs_by_mover[self.starts[mover] as usize..self.starts[mover + 1] as usize]
    }
}

/// The movers of some pairs, by ascending number.
pub struct MoverSet(pub Vec<MoverNumber>);

impl MoverSet {
    pub fn of<T>(pairs: &[([MoverNumber; 2], T)]) -> Self {
        let mut movers = Vec::from_iter(pairs.iter().flat_map(|(pair, _)| *pair));
        movers.par_sort_unstable();
        movers.dedup();
        Self(movers)
    }

    #[inline]
    pub fn place(&self, mover: MoverNumber) -> u32 {
        self.0.partition_point(|it| *it < mover) as u32
    }
}
