//! Who is near whom, for systems.

use super::buckets::{Entry, PIECE_ENTRIES};
use super::buffers::{Buffer, Buffers};
use super::cell_index::{CellIndex, Reach, Tested};
use super::spread::Sampler;
use super::survey::Survey;
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::geometry::WrappingBox;
use crate::lanes::{self, LANES, Lanes};
use glam::Vec3;
use rayon::prelude::*;
use std::array::from_fn;

/// The pairs that searches round so many points may test: some seconds' worth.
pub fn tests_max(searches: usize) -> usize {
    (1 << 30) + 4096 * searches
}

/// The positions of some entities at one moment, each with `N` numbers of a system's choosing.
/// [`Tick::neighbourhood`](crate::Tick::neighbourhood) makes one.
///
/// A search goes the short way round, between points that are inside wrapping bounds. It meets
/// neighbours in an order that depends only on the world's state, so sums over them are exact from
/// run to run.
pub struct Neighbourhood<const N: usize> {
    index: CellIndex,
    reach: Reach,
    /// For each group of the index, `N` packs.
    data: Buffer,
}

/// One neighbour.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Near<const N: usize> {
    /// Who it is.
    pub id: EntityId,
    /// From the centre of the search to it.
    pub offset: Vec3,
    /// The numbers that it was given.
    pub data: [f32; N],
}

/// Eight entities, of which some are neighbours. The other lanes hold finite numbers of no meaning.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NearLanes<const N: usize> {
    /// All ones in the lanes of neighbours, and zero in the others.
    pub is_near: Lanes,
    /// From the centre of the search, along x, y and z.
    pub offset: [Lanes; 3],
    /// The square of the offset's length.
    pub distance_squared: Lanes,
    /// The numbers that they were given.
    pub data: [Lanes; N],
}

pub struct Point<const N: usize> {
    pub id: EntityId,
    pub position: Vec3,
    pub data: [f32; N],
}

impl<const N: usize> Neighbourhood<N> {
    /// No piece of the points has more than [`PIECE_ENTRIES`].
    pub(crate) fn new(
        buffers: &Buffers,
        pieces: &[Vec<Point<N>>],
        range: f32,
        space: WrappingBox,
    ) -> Result<Self> {
        if !(0.0..=f32::MAX).contains(&range) {
            return Err(Error::invalid(format!(
                "a range must be finite and not negative, unlike {range}"
            )));
        }
        let lens = Vec::from_iter(pieces.iter().map(Vec::len));
        let sampler = Sampler::among(lens.iter().sum());
        let sample = pieces.par_iter().flat_map_iter(|points| {
            points.iter().filter(move |it| sampler.picks_one(it.id.slot())).map(|it| it.position)
        });
        let sample: Vec<Vec3> = sample.collect();
        let index =
            CellIndex::new(buffers, (&lens, &sample), Some(range), space, &|piece, entries| {
                entries
                    .iter_mut()
                    .zip(&pieces[piece])
                    .for_each(|(entry, it)| *entry = Entry::at(it.id, it.position));
            })?;

        let mut data = buffers.take(N * index.entries().len().div_ceil(LANES))?;
        let groups = data.par_chunks_mut(N.max(1)).zip(index.entries().par_chunks(LANES));
        groups.with_min_len(512).for_each(|(packs, entries)| {
            let points: [_; LANES] = from_fn(|lane| {
                let address = entries[lane.min(entries.len() - 1)].address as usize;
                &pieces[address / PIECE_ENTRIES][address % PIECE_ENTRIES]
            });
            packs
                .iter_mut()
                .enumerate()
                .for_each(|(nth, pack)| *pack = points.map(|it| it.data[nth].to_bits()));
        });
        let mut reach = index.reach(range);
        reach.limit = range * range;
        let neighbourhood = Self { index, reach, data };
        neighbourhood.check_crowding(&sample).map(|()| neighbourhood)
    }

    /// Works out a value for each of its entities, from the id, the position and the numbers. It
    /// takes them place by place, so searches from here find their neighbours in the cache.
    pub fn survey<T: Send>(
        &self,
        each: impl Fn(EntityId, Vec3, [f32; N]) -> T + Sync,
    ) -> Survey<T> {
        let entries = self.index.entries().par_iter().enumerate().with_min_len(256);
        let values = entries.map(|(place, entry)| {
            let data = self.data_of(place / LANES).map(|it| it.as_array()[place % LANES]);
            (entry.id(), each(entry.id(), entry.position(), data))
        });
        Survey::new(values, self.index.entries())
    }

    /// Visits each entity but `except` that is less than the range from `center`.
    #[inline]
    pub fn for_each(&self, center: Vec3, except: EntityId, mut visit: impl FnMut(Near<N>)) {
        let entries = self.index.entries();
        self.search(
            center,
            except,
            #[inline(always)]
            |group, near| {
                for lane in lanes::set_lanes(lanes::to_bits(near.is_near)) {
                    let offset = near.offset.map(|it| it.as_array()[lane]).into();
                    let data = near.data.map(|it| it.as_array()[lane]);
                    visit(Near { id: entries[group * LANES + lane].id(), offset, data });
                }
            },
        );
    }

    /// Like [`Self::for_each`], eight at a time.
    #[inline(always)]
    pub fn for_each_lanes(
        &self,
        center: Vec3,
        except: EntityId,
        mut visit: impl FnMut(NearLanes<N>),
    ) {
        self.search(
            center,
            except,
            #[inline(always)]
            |_, near| visit(near),
        );
    }

    #[inline(always)]
    fn search(&self, center: Vec3, except: EntityId, mut visit: impl FnMut(usize, NearLanes<N>)) {
        let runs = self.index.runs(center, &self.reach);
        self.index.test(
            &runs,
            center,
            &self.reach,
            except.slot(),
            #[inline(always)]
            |Tested { group, is_near, offset, distance_squared }| {
                visit(
                    group,
                    NearLanes {
                        is_near,
                        offset: offset.axes(),
                        distance_squared,
                        data: self.data_of(group),
                    },
                );
            },
        );
    }

    #[inline(always)]
    fn data_of(&self, group: usize) -> [Lanes; N] {
        let packs = &self.data[group * N..][..N];
        from_fn(|nth| lanes::load(&packs[nth]))
    }

    fn check_crowding(&self, sample: &[Vec3]) -> Result<()> {
        let runs = sample.iter().flat_map(|center| self.index.runs(*center, &self.reach));
        let count = self.index.entries().len();
        match runs.map(|it| it.len()).sum::<usize>() / sample.len().max(1) {
            each if each * count > tests_max(count) => Err(Error::limit(format!(
                "{count} entities have about {each} others near each, which is too many to search"
            ))),
            _ => Ok(()),
        }
    }
}
