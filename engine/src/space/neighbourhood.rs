//! Who is near whom, for systems.

use super::spread::Sampler;
use super::survey::Survey;
use super::torus::Torus;
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::geometry::{ROUNDING, WrappingBox};
use crate::lanes::{self, LANES, Lanes, Vec3Lanes, WordPack, splat};
use glam::Vec3;
use rayon::prelude::*;
use smallvec::SmallVec;
use std::array::from_fn;
use std::ops::Range;

/// Pairs that one search round every point may test, besides 4,096 for each: some seconds' worth.
const TESTS_MAX: usize = 1 << 30;

/// The positions of some entities at one moment, each with `N` numbers of a system's choosing.
/// [`Tick::neighbourhood`](crate::Tick::neighbourhood) makes one.
///
/// A search goes the short way round, between points that are inside wrapping bounds. It meets
/// neighbours in an order that depends only on the world's state, so sums over them are exact from
/// run to run.
pub struct Neighbourhood<const N: usize> {
    range: f32,
    space: WrappingBox,
    /// A search from inside this box need not look round the edge of the world.
    interior: [Vec3; 2],
    torus: Torus,
    /// Where each cell's points start.
    starts: Vec<u32>,
    /// By cell, and then by slot.
    groups: Vec<Group<N>>,
    len: usize,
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

struct Group<const N: usize> {
    position: Vec3Lanes,
    data: [Lanes; N],
    slots: WordPack,
    generations: WordPack,
}

impl<const N: usize> Neighbourhood<N> {
    pub(crate) fn new(points: &[Point<N>], range: f32, space: WrappingBox) -> Result<Self> {
        if !(0.0..=f32::MAX).contains(&range) {
            return Err(Error::invalid(format!(
                "a range must be finite and not negative, unlike {range}"
            )));
        }

        let sampler = Sampler::among(points.len());
        let sample = points.iter().filter(|it| sampler.picks(&[it.id.slot(); LANES]) != 0);
        let sample: Vec<Vec3> = sample.map(|it| it.position).collect();
        let torus = Torus::new(&sample, points.len(), range, &space.wrap);

        let key = |(point, index): (&Point<N>, u32)| {
            ((torus.cell_of(point.position) as u64) << 32 | u64::from(point.id.slot()), index)
        };
        let mut order: Vec<(u64, u32)> =
            points.par_iter().zip(0..points.len() as u32).with_min_len(4096).map(key).collect();
        order.par_sort_unstable_by_key(|(key, _)| *key);
        let mut starts = vec![0; torus.cells() + 1];
        order.iter().for_each(|(key, _)| starts[(key >> 32) as usize + 1] += 1);
        (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
        let groups = order.par_chunks(LANES).with_min_len(512).map(|chunk| {
            Group::new(from_fn(|lane| &points[chunk[lane.min(chunk.len() - 1)].1 as usize]))
        });
        let interior = interior(points, range, &space);
        let neighbourhood = Self {
            range,
            space,
            interior,
            torus,
            starts,
            groups: groups.collect(),
            len: points.len(),
        };
        neighbourhood.check_crowding(&sample, points.len())?;
        Ok(neighbourhood)
    }

    /// Works out a value for each of its entities, from the id, the position and the numbers. It
    /// takes them place by place, so searches from here find their neighbours in the cache.
    pub fn survey<T: Send>(
        &self,
        each: impl Fn(EntityId, Vec3, [f32; N]) -> T + Sync,
    ) -> Survey<T> {
        let values = (0..self.len).into_par_iter().with_min_len(256).map(|place| {
            let (group, lane) = (&self.groups[place / LANES], place % LANES);
            let id = EntityId::new(group.slots[lane], group.generations[lane]);
            (id, each(id, group.position.lane(lane), group.data.map(|it| it.as_array()[lane])))
        });
        Survey::new(values.collect())
    }

    /// Visits each entity but `except` that is less than the range from `center`.
    #[inline]
    pub fn for_each(&self, center: Vec3, except: EntityId, mut visit: impl FnMut(Near<N>)) {
        self.search(center, except, |group, near| {
            for lane in lanes::set_lanes(lanes::to_bits(near.is_near)) {
                let id = EntityId::new(group.slots[lane], group.generations[lane]);
                let offset = near.offset.map(|it| it.as_array()[lane]).into();
                visit(Near { id, offset, data: near.data.map(|it| it.as_array()[lane]) });
            }
        });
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
    fn search(
        &self,
        center: Vec3,
        except: EntityId,
        mut visit: impl FnMut(&Group<N>, NearLanes<N>),
    ) {
        // The runs are gathered first, so that the loop over them has the registers to itself.
        let mut runs = SmallVec::<[Range<usize>; 32]>::new();
        self.runs(center, |run| runs.push(run));
        if self.may_wrap(center) {
            self.test(
                &runs,
                except,
                #[inline(always)]
                |it| self.space.offsets(center, it),
                &mut visit,
            );
        } else {
            self.test(
                &runs,
                except,
                #[inline(always)]
                |it| it - Vec3Lanes::splat(center),
                &mut visit,
            );
        }
    }

    #[inline(always)]
    fn test(
        &self,
        runs: &[Range<usize>],
        except: EntityId,
        offset_to: impl Fn(Vec3Lanes) -> Vec3Lanes,
        visit: &mut impl FnMut(&Group<N>, NearLanes<N>),
    ) {
        let range_squared = splat(self.range * self.range);
        for run in runs {
            let groups = &self.groups[run.start / LANES..run.end.div_ceil(LANES)];
            let mut is_inside = lanes::from_bits(!0 << (run.start % LANES));
            for (index, group) in groups.iter().enumerate() {
                if index + 1 == groups.len() {
                    is_inside &=
                        lanes::from_bits(lanes::live_lanes(run.end, (run.end - 1) / LANES));
                }
                let offset = offset_to(group.position);
                let distance_squared = offset.length_squared();
                let is_other = !lanes::equals(&group.slots, except.slot());
                let is_near = distance_squared.simd_lt(range_squared) & is_inside & is_other;
                visit(
                    group,
                    NearLanes {
                        is_near,
                        offset: offset.axes(),
                        distance_squared,
                        data: group.data,
                    },
                );
                is_inside = !Lanes::ZERO;
            }
        }
    }

    /// The places of the points that a search from `center` has to test.
    #[inline(always)]
    fn runs(&self, center: Vec3, mut visit: impl FnMut(Range<usize>)) {
        let wrapped = if self.may_wrap(center) {
            self.space.wrap.period.max_element() + center.abs().max_element()
        } else {
            0.0
        };
        let radius = f64::from(self.range) + f64::from(self.range.max(wrapped) * ROUNDING);
        self.torus.cover(
            center,
            radius,
            #[inline(always)]
            |cells| {
                let run = self.starts[cells.start] as usize..self.starts[cells.end] as usize;
                if !run.is_empty() {
                    visit(run);
                }
            },
        );
    }

    #[inline(always)]
    fn may_wrap(&self, center: Vec3) -> bool {
        (center.cmplt(self.interior[0]) | center.cmpgt(self.interior[1])).any()
    }

    fn check_crowding(&self, sample: &[Vec3], count: usize) -> Result<()> {
        let mut tests = 0;
        sample.iter().for_each(|center| self.runs(*center, |run| tests += run.len()));
        match tests / sample.len().max(1) {
            each if each * count > TESTS_MAX + 4096 * count => Err(Error::limit(format!(
                "{count} entities have about {each} others near each, which is too many to search"
            ))),
            _ => Ok(()),
        }
    }
}

impl<const N: usize> Group<N> {
    fn new(points: [&Point<N>; LANES]) -> Self {
        Self {
            position: Vec3Lanes::from_fn(|axis| {
                Lanes::from_array(points.map(|it| it.position[axis]))
            }),
            data: from_fn(|index| Lanes::from_array(points.map(|it| it.data[index]))),
            slots: points.map(|it| it.id.slot()),
            generations: points.map(|it| it.id.generation()),
        }
    }
}

/// On an axis that wraps, a point's next image is one period from it. A search is safe where no
/// such image is in range.
fn interior<const N: usize>(points: &[Point<N>], range: f32, space: &WrappingBox) -> [Vec3; 2] {
    let (positions, period) = (points.iter().map(|it| it.position), space.wrap.period);
    let positions = positions.filter(|it| space.contains(*it));
    let (low, high) =
        positions.fold((Vec3::MAX, Vec3::MIN), |(low, high), it| (low.min(it), high.max(it)));
    let clear = period - range - (period + low.abs() + high.abs()) * ROUNDING;
    let wraps = period.cmpgt(Vec3::ZERO);
    [Vec3::select(wraps, high - clear, Vec3::MIN), Vec3::select(wraps, low + clear, Vec3::MAX)]
}
