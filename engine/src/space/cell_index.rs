//! Points sorted into the cells of a grid, for searches within a range.

use super::buckets::{Buckets, Entry};
use super::buffers::{Buffer, Buffers};
use super::torus::{Stencil, Torus};
use crate::error::Result;
use crate::geometry::{ROUNDING, WrappingBox};
use crate::lanes::{self, LANES, Lanes, Vec3Lanes, WordPack, splat};
use glam::Vec3;
use rayon::prelude::*;
use smallvec::SmallVec;
use std::array::from_fn;
use std::ops::Range;
use wide::u32x8;

/// A search goes the short way round, between points that are inside wrapping bounds. It meets
/// points by cell and then by slot, which depends only on the world's state.
pub struct CellIndex {
    space: WrappingBox,
    torus: Torus,
    /// For the range that it was planned for.
    stencil: Option<(f32, Stencil)>,
    buckets: Buckets,
    /// For each eight entries: their x, y and z, and their slots.
    groups: Buffer,
    /// The corners of the points that are inside the bounds.
    extent: [Vec3; 2],
}

/// What the searches with one range have in common.
#[derive(Clone, Copy)]
pub struct Reach {
    pub(super) range: f32,
    /// The square of a neighbour's distance is below this.
    pub(super) limit: f32,
    /// A search from inside this box need not look round the edge of the world.
    interior: [Vec3; 2],
}

/// Eight points, of which some are in reach.
pub(super) struct Tested {
    pub group: usize,
    pub is_near: Lanes,
    pub offset: Vec3Lanes,
    pub distance_squared: Lanes,
}

type Runs = SmallVec<[Range<u32>; 32]>;

impl CellIndex {
    /// As for [`Buckets::new`], with a position in each entry and no key. `sample` is what a
    /// [`Sampler`](super::Sampler) picks of those.
    pub(crate) fn new(
        buffers: &Buffers,
        (pieces, sample): (&[usize], &[Vec3]),
        range: Option<f32>,
        space: WrappingBox,
        fill: &(dyn Fn(usize, &mut [Entry]) + Sync),
    ) -> Result<Self> {
        let torus = Torus::new(sample, pieces.iter().sum(), range, &space.wrap);
        let buckets = Buckets::new(buffers, pieces, torus.cells(), &|piece, entries| {
            fill(piece, entries);
            entries.iter_mut().for_each(|it| it.key = torus.cell_of(it.position()) as u32);
        })?;
        let entries = buckets.entries();
        let mut groups = buffers.take(4 * entries.len().div_ceil(LANES))?;
        let tasks =
            groups.as_chunks_mut().0.par_chunks_mut(512).zip(entries.par_chunks(512 * LANES));
        let join = |[low, high]: [Vec3; 2], [a, b]: [Vec3; 2]| [low.min(a), high.max(b)];
        let nothing = [Vec3::MAX, Vec3::MIN];
        let extents = tasks.map(|(groups, entries)| {
            for (group, entries) in groups.iter_mut().zip(entries.chunks(LANES)) {
                let rows: [Lanes; LANES] =
                    from_fn(|lane| bytemuck::cast(entries[lane.min(entries.len() - 1)]));
                let [_, slots, _, _, x, y, z, _] =
                    Lanes::transpose(rows).map(bytemuck::cast::<_, WordPack>);
                *group = [x, y, z, slots];
            }
            let inside = entries.iter().map(Entry::position).filter(|it| space.contains(*it));
            inside.fold(nothing, |extent, it| join(extent, [it; 2]))
        });
        let extent = extents.reduce(|| nothing, join);
        let stencil = range.and_then(|it| Some((it, torus.stencil(padded(it, Vec3::ZERO, None))?)));
        Ok(Self { space, torus, stencil, buckets, groups, extent })
    }

    /// By cell, and then by slot. A *place* is an index into these.
    #[inline(always)]
    pub fn entries(&self) -> &[Entry] {
        self.buckets.entries()
    }

    /// A point is in reach if the length of its offset, as a 32-bit float, is below `range`.
    pub fn reach(&self, range: f32) -> Reach {
        // On an axis that wraps, a point's next image is one period from it.
        let ([low, high], period) = (self.extent, self.space.wrap.period);
        let clear = period - range - (period + low.abs() + high.abs()) * ROUNDING;
        let wraps = period.cmpgt(Vec3::ZERO);
        let interior = [
            Vec3::select(wraps, high - clear, Vec3::MIN),
            Vec3::select(wraps, low + clear, Vec3::MAX),
        ];
        Reach { range, limit: least_square_from(range), interior }
    }

    /// Adds the places of those in reach, but for the slot `except`. Returns how many it tested.
    #[inline]
    pub fn list(
        &self,
        center: Vec3,
        reach: &Reach,
        except: u32,
        places: &mut Places,
    ) -> Result<usize> {
        let runs = self.runs(center, reach);
        let tests: usize = runs.iter().map(ExactSizeIterator::len).sum();
        let (room, mut count) = (places.room(tests + LANES)?, 0);
        self.test(
            &runs,
            center,
            reach,
            except,
            #[inline(always)]
            |tested| {
                let bits = lanes::to_bits(tested.is_near);
                let found = u32x8::from(SET_LANES[usize::from(bits)])
                    + u32x8::splat((tested.group * LANES) as u32);
                room[count..count + LANES].copy_from_slice(found.as_array());
                count += bits.count_ones() as usize;
            },
        );
        places.len += count;
        Ok(tests + runs.len())
    }

    /// Like [`Self::list`], with only the `k` nearest: the nearest first, and ties by slot.
    pub fn list_nearest(
        &self,
        center: Vec3,
        (k, range): (usize, f32),
        except: u32,
        places: &mut Places,
    ) -> Result<usize> {
        let (mut found, mut tests) = (SmallVec::<[(u64, u32); 64]>::new(), 0);
        for radius in self.torus.widening(k, range) {
            let reach = self.reach(radius);
            let runs = self.runs(center, &reach);
            let count = runs.iter().map(ExactSizeIterator::len).sum::<usize>();
            crate::memory::claim(2 * count * size_of::<(u64, u32)>())?;
            found.clear();
            self.test(
                &runs,
                center,
                &reach,
                except,
                |Tested { group, is_near, distance_squared, .. }| {
                    let (distances, slots) =
                        (distance_squared.sqrt().to_array(), &self.groups[4 * group + 3]);
                    let rank = |lane: usize| {
                        u64::from(distances[lane].to_bits()) << 32 | u64::from(slots[lane])
                    };
                    found.extend(
                        lanes::set_lanes(lanes::to_bits(is_near))
                            .map(|it| (rank(it), (group * LANES + it) as u32)),
                    );
                },
            );
            tests += count + runs.len() + found.len();
            if found.len() >= k {
                break;
            }
        }
        if found.len() > k {
            found.select_nth_unstable(k);
            found.truncate(k);
        }
        found.sort_unstable();
        places.extend(found.iter().map(|it| it.1)).map(|()| tests)
    }

    /// Whether a search from `center` may have to look round the edge of the world.
    #[inline(always)]
    pub fn may_wrap(&self, center: Vec3, reach: &Reach) -> bool {
        (center.cmplt(reach.interior[0]) | center.cmpgt(reach.interior[1])).any()
    }

    /// From each of eight centres to a point, the short way round. Unless one of them
    /// [`may_wrap`](Self::may_wrap), a quicker way gives the same bits.
    #[inline(always)]
    pub fn offsets(&self, from: [Lanes; 3], to: [Lanes; 3], may_wrap: bool) -> [Lanes; 3] {
        let (from, to) =
            (Vec3Lanes::from_fn(|axis| from[axis]), Vec3Lanes::from_fn(|axis| to[axis]));
        let offsets = if may_wrap { self.space.offsets_between(from, to) } else { to - from };
        // The two differ in the sign of a zero, which this takes away.
        (offsets + Vec3Lanes::splat(Vec3::ZERO)).axes()
    }

    /// The places of the points that a search has to test. They are gathered first, so that the
    /// loop over them has the registers to itself.
    #[inline(always)]
    pub(super) fn runs(&self, center: Vec3, reach: &Reach) -> Runs {
        let (mut runs, may_wrap) = (Runs::new(), self.may_wrap(center, reach));
        let stencil = self.stencil.as_ref().filter(|it| it.0 == reach.range && !may_wrap);
        let mut add = |cells| {
            let run = self.buckets.places(cells);
            if !run.is_empty() {
                runs.push(run.start as u32..run.end as u32);
            }
        };
        if !stencil.is_some_and(
            #[inline(always)]
            |(_, it)| self.torus.cover_by(it, center, &mut add),
        ) {
            self.cover(
                center,
                padded(reach.range, center, may_wrap.then_some(&self.space)),
                &mut add,
            );
        }
        runs
    }

    #[inline(never)]
    fn cover(&self, center: Vec3, radius: f64, add: impl FnMut(Range<usize>)) {
        self.torus.cover(center, radius, add);
    }

    #[inline(always)]
    pub(super) fn test(
        &self,
        runs: &Runs,
        center: Vec3,
        reach: &Reach,
        except: u32,
        mut visit: impl FnMut(Tested),
    ) {
        match self.may_wrap(center, reach) {
            true => self.test_by(
                runs,
                reach.limit,
                except,
                #[inline(always)]
                |it| self.space.offsets(center, it),
                &mut visit,
            ),
            false => self.test_by(
                runs,
                reach.limit,
                except,
                #[inline(always)]
                |it| it - Vec3Lanes::splat(center),
                &mut visit,
            ),
        }
    }

    #[inline(always)]
    fn test_by(
        &self,
        runs: &Runs,
        limit: f32,
        except: u32,
        offset_to: impl Fn(Vec3Lanes) -> Vec3Lanes,
        visit: &mut impl FnMut(Tested),
    ) {
        let all: &[[WordPack; 4]] = self.groups.as_chunks().0;
        for run in runs {
            let (first, len) = (run.start as usize / LANES, u32x8::splat(run.end - run.start));
            // Before the run's start, these wrap round to great numbers.
            let mut ranks = u32x8::from(SET_LANES[0xff]) - u32x8::splat(run.start % LANES as u32);
            let end = (run.end as usize).div_ceil(LANES).min(all.len());
            for (group, packs) in (first..end).map(|it| (it, &all[it])) {
                let offset = offset_to(Vec3Lanes::load(packs));
                let distance_squared = offset.length_squared();
                let is_other = bytemuck::cast::<_, Lanes>(ranks.simd_lt(len))
                    & !lanes::equals(&packs[3], except);
                visit(Tested {
                    group,
                    is_near: distance_squared.simd_lt(splat(limit)) & is_other,
                    offset,
                    distance_squared,
                });
                ranks += u32x8::splat(LANES as u32);
            }
        }
    }
}

/// Lists of places, end to end. Past their end there are stale ones, so adding needs no branch.
#[derive(Default)]
pub struct Places {
    all: Vec<u32>,
    /// How many there are. Lower it to drop the last.
    pub len: usize,
}

impl Places {
    /// With the stale ones after them.
    #[inline(always)]
    pub fn all(&self) -> &[u32] {
        &self.all
    }

    /// Adds some at the end.
    #[inline]
    pub fn extend(&mut self, places: impl Iterator<Item = u32>) -> Result<()> {
        let room = self.room(places.size_hint().1.unwrap_or(0))?;
        self.len += room.iter_mut().zip(places).map(|(to, place)| *to = place).count();
        Ok(())
    }

    #[inline(always)]
    fn room(&mut self, count: usize) -> Result<&mut [u32]> {
        if self.all.len() < self.len + count {
            crate::memory::reserve(&mut self.all, count)?;
            self.all.resize(self.all.capacity(), 0);
        }
        Ok(&mut self.all[self.len..])
    }
}

/// The radius of cells that holds all that rounding could bring within `range`.
#[inline(always)]
pub fn padded(range: f32, center: Vec3, wrapping: Option<&WrappingBox>) -> f64 {
    let wrapped =
        wrapping.map_or(0.0, |it| it.wrap.period.max_element() + center.abs().max_element());
    f64::from(range) + f64::from(range.max(wrapped) * ROUNDING)
}

/// The least number whose square root, once rounded, is at least `range`.
fn least_square_from(range: f32) -> f32 {
    let halfway = (f64::from(range) + f64::from(range.next_down().max(0.0))) / 2.0;
    let nearest = (halfway * halfway) as f32;
    if nearest.sqrt() < range { nearest.next_up() } else { nearest }
}

/// For each eight bits, the numbers of those that are set.
static SET_LANES: [WordPack; 256] = {
    let (mut table, mut bits) = ([[0; LANES]; 256], 0);
    while bits < 256 {
        let (mut rest, mut count) = (bits as u32, 0);
        while rest != 0 {
            table[bits][count] = rest.trailing_zeros();
            (rest, count) = (rest & (rest - 1), count + 1);
        }
        bits += 1;
    }
    table
};
