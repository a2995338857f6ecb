//! Sorts edges into colours. No two of one colour share a dynamic body, so they can be solved at
//! once, in any order, with one result.

use crate::physics::bodies::graph::{Address, Edge};
use std::ops::Range;

/// Colours that are handed out by first fit. A body with more edges than this takes further
/// ones in turn.
const FITTED: usize = u32::BITS as usize;

/// Edges in one unit of parallel work: a few microseconds' worth.
const CHUNK_LEN: usize = 128;

/// More than any edge has.
const CLASSES: usize = 16;

#[derive(Default)]
pub struct Colouring {
    /// Places among the lists of edges. By colour, then by class, so that a batch's lanes have the
    /// same work to do.
    pub order: Vec<Address>,
    /// The part of `order` that each chunk has.
    pub chunks: Vec<Range<usize>>,
    /// The chunks that each colour has.
    pub colours: Vec<Range<usize>>,
    /// For each body, a bit for each fitted colour that it has.
    taken: Vec<u32>,
    /// For each body, how many further colours it has passed.
    passed: Vec<u32>,
    /// For each edge, its colour and its class as one number.
    classes: Vec<u32>,
}

impl Colouring {
    /// Takes those of `edges` that are solved with so many `doublings`.
    pub fn assign(&mut self, edges: &mut [&mut [Edge]], doublings: u8, bodies: usize) {
        for marks in [&mut self.taken, &mut self.passed] {
            marks.clear();
            marks.resize(bodies, 0);
        }
        each_solved(edges, doublings, |_, edge| {
            edge.colour = edge.colour.filter(|it| self.take(edge, *it))
        });
        self.classes.clear();
        each_solved(edges, doublings, |_, edge| {
            edge.colour = edge.colour.or_else(|| self.first_fit(edge));
            let colour = edge.colour.map_or_else(|| self.next_in_turn(edge), u32::from);
            self.classes.push(colour * CLASSES as u32 + u32::from(edge.class));
        });
        self.sort(edges, doublings);
    }

    #[inline]
    fn take(&mut self, edge: &Edge, colour: u8) -> bool {
        let ([first, second], bit) = (edge.ends(), 1u32.unbounded_shl(colour.into()));
        let is_free = bit & !(self.taken[first] | self.taken[second]) != 0;
        if is_free {
            self.taken[first] |= bit;
            self.taken[second] |= bit;
        }
        is_free
    }

    /// Immovables take the last colours, and so have the last word.
    fn first_fit(&mut self, edge: &Edge) -> Option<u8> {
        let [first, second] = edge.ends();
        let free = !(self.taken[first] | self.taken[second]);
        let colour = if first == second { free.checked_ilog2()? } else { free.trailing_zeros() };
        Some(colour as u8).filter(|colour| self.take(edge, *colour))
    }

    fn next_in_turn(&mut self, edge: &Edge) -> u32 {
        let [first, second] = edge.ends();
        let turn = self.passed[first].max(self.passed[second]);
        (self.passed[first], self.passed[second]) = (turn + 1, turn + 1);
        FITTED as u32 + turn
    }

    fn sort(&mut self, edges: &mut [&mut [Edge]], doublings: u8) {
        let colours = FITTED + self.passed.iter().max().map_or(0, |most| *most as usize);
        let mut next = vec![0; colours * CLASSES + 1];
        self.classes.iter().for_each(|&class| next[class as usize + 1] += 1);
        (1..next.len()).for_each(|class| next[class] += next[class - 1]);
        self.cut_into_chunks((0..colours).map(|it| next[it * CLASSES]..next[(it + 1) * CLASSES]));

        self.order.resize(self.classes.len(), Address::default());
        let mut classes = self.classes.iter().map(|class| *class as usize);
        each_solved(edges, doublings, |address, edge| {
            let class = classes.next().expect("each edge has been given one");
            let first_chunk = self.colours[class / CLASSES].start;
            let place = next[class] - self.chunks[first_chunk].start;
            edge.in_chunks = Address::new(first_chunk + place / CHUNK_LEN, place % CHUNK_LEN);
            self.order[next[class]] = address;
            next[class] += 1;
        });
    }

    fn cut_into_chunks(&mut self, colours: impl Iterator<Item = Range<usize>>) {
        self.chunks.clear();
        self.colours.clear();
        for span in colours {
            let (first, starts) = (self.chunks.len(), span.clone().step_by(CHUNK_LEN));
            self.chunks.extend(starts.map(|start| start..span.end.min(start + CHUNK_LEN)));
            self.colours.push(first..self.chunks.len());
        }
    }
}

#[inline(always)]
fn each_solved(
    edges: &mut [&mut [Edge]],
    doublings: u8,
    mut visit: impl FnMut(Address, &mut Edge),
) {
    for (list, edges) in edges.iter_mut().enumerate() {
        for (index, edge) in edges.iter_mut().enumerate() {
            if edge.is_solved() && edge.doublings == doublings {
                visit(Address::new(list, index), edge);
            }
        }
    }
}
