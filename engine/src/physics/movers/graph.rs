//! Some pairs of movers, in an order that rows and threads have no part in.

use super::index::{MoverIndex, MoverNumber};
use crate::memory;
use crate::physics::union_find::UnionFind;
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
    /// In ascending order, each once and with the lower first.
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
        pairs.dedup_by_key(|(pair, _)| *pair);

        Self::of_sorted(order.into_iter().map(|it| numbers.0[it]).collect(), pairs)
    }

    /// Cuts it into `count` graphs that no pair joins. Each is made when it is wanted.
    pub fn into_parts(self, count: usize) -> impl Iterator<Item = Self>
    where
        T: Copy,
    {
        let Self { movers, pairs, .. } = self;
        let mut groups = UnionFind::new(movers.len());
        pairs.iter().for_each(|([a, b], _)| groups.join(*a, *b));
        let parts =
            Vec::from_iter((0..movers.len() as u32).map(|it| groups.root(it) as usize % count));
        let mut places = vec![0; movers.len()];
        (0..count).map(move |part| {
            let inside = (0..movers.len()).filter(|mover| parts[*mover] == part);
            let kept = inside.zip(0..).map(|(mover, place)| {
                places[mover] = place;
                movers[mover]
            });
            let kept = kept.collect();
            let pairs = pairs.iter().filter(|([first, _], _)| parts[*first as usize] == part);
            Self::of_sorted(
                kept,
                pairs.map(|(pair, value)| (pair.map(|it| places[it as usize]), *value)).collect(),
            )
        })
    }

    fn of_sorted(movers: Vec<MoverNumber>, pairs: Vec<([u32; 2], T)>) -> Self {
        // Filling a mover's list moves its start from where the list ends to where it begins.
        let mut starts = vec![0; movers.len() + 1];
        pairs.iter().flat_map(|(pair, _)| pair).for_each(|it| starts[*it as usize] += 1);
        (1..starts.len()).for_each(|place| starts[place] += starts[place - 1]);
        let mut pairs_by_mover = vec![0; 2 * pairs.len()];
        for (pair, (places, _)) in pairs.iter().enumerate().rev() {
            for start in places.map(|it| it as usize) {
                starts[start] -= 1;
                pairs_by_mover[starts[start] as usize] = pair as u32;
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_parts_have_each_pair_once_and_share_no_mover() {
        let pairs = [[0, 3], [1, 2], [2, 6], [3, 7], [4, 5]];
        let movers = Vec::from_iter((10..18).map(MoverNumber));
        let graph = Graph::of_sorted(movers, pairs.into_iter().zip("abcde".chars()).collect());
        let parts = graph.into_parts(3).map(|part| {
            let named = |(pair, name): &([u32; 2], char)| {
                (pair.map(|it| part.movers[it as usize].0), *name)
            };
            Vec::from_iter(part.pairs.iter().map(named))
        });
        let expected = [
            vec![([10, 13], 'a'), ([13, 17], 'd')],
            vec![([11, 12], 'b'), ([12, 16], 'c'), ([14, 15], 'e')],
            vec![],
        ];
        assert_eq!(Vec::from_iter(parts), expected);
    }
}
