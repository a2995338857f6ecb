//! The world, as a system sees it.

use super::entity::Entity;
use super::{Edit, Tick, World};
use crate::components::Bounds;
use crate::error::{Fault, Result};
use crate::lanes::Lanes;
use crate::memory;
use crate::physics::Placed;
use crate::random::{Random, hash_text};
use crate::reflect::Reflect;
use crate::space::{Neighbourhood, Point};
use crate::store::BLOCK_ROWS;
use crate::systems::{Access, AccessSet, Block, Commands, Deferred, LaneAccess, Pass, for_each_in};
use glam::Vec3;
use std::array::from_fn;

impl<'a> Tick<'a> {
    pub(super) fn new(
        world: &'a mut World,
        system: &'static str,
        deferred: &'a mut Vec<Deferred<Edit>>,
        placed: &'a mut Placed,
    ) -> Self {
        Self { world, system, deferred, placed, streams: 0, failure: None }
    }

    pub(super) fn finish(self, outcome: Result<()>) -> Result<(), Fault> {
        let failure = self.failure.or(outcome.err().map(|error| (None, error)));
        failure.map_or(Ok(()), |(entity, error)| Err(Fault::new(self.system, entity, error)))
    }

    /// The world as earlier systems have left it. Its tick is the one being computed.
    pub fn world(&self) -> &World {
        self.world
    }

    /// Sets a resource, at once.
    pub fn insert_resource<T: Reflect>(&mut self, value: T) -> Result<()> {
        self.world.insert_resource(value)
    }

    /// Defers any edit of the world until the last system has run.
    pub fn defer(&mut self, edit: impl FnOnce(&mut World) -> Result<()> + Send + 'static) {
        self.deferred.push(Deferred { system: self.system, entity: None, edit: Box::new(edit) });
    }

    /// A new stream of random numbers, which depends on the world's seed, the tick and the system.
    pub fn random(&mut self) -> Random {
        self.streams += 1;
        Random::keyed(&[self.world.seed(), self.world.tick(), hash_text(self.system), self.streams])
    }

    /// Runs `each` for every entity that fits `A`.
    pub fn for_each<A: Access>(
        &mut self,
        each: impl Fn(&mut Entity, A::Item<'_>) + Sync,
    ) -> Result<()> {
        self.run_access::<A, ()>(|(), entity, item| each(entity, item)).map(drop)
    }

    /// Adds up `N` whole numbers over every entity that fits `A`. Floats would make the sum depend
    /// on the order; scale them and round instead.
    pub fn sum<A: Access, const N: usize>(
        &mut self,
        each: impl Fn(A::Item<'_>) -> [i64; N] + Sync,
    ) -> Result<[i64; N]> {
        let add = |sums: [i64; N], terms: [i64; N]| {
            from_fn(|index| sums[index].wrapping_add(terms[index]))
        };
        let sums = self.run_access::<A, Option<[i64; N]>>(|sum, _, item| {
            *sum = Some(add(sum.unwrap_or([0; N]), each(item)))
        })?;
        Ok(sums.into_iter().flatten().fold([0; N], add))
    }

    /// Notes a position and `N` numbers for every entity that fits `A`, to be searched within
    /// `range`. It is an error if they are so crowded that a search round each would take minutes.
    pub fn neighbourhood<A: Access, const N: usize>(
        &mut self,
        range: f32,
        each: impl Fn(A::Item<'_>) -> (Vec3, [f32; N]) + Sync,
    ) -> Result<Neighbourhood<N>> {
        let count = AccessSet::of::<A>(&self.world.state.registry)?.count(&self.world.state);
        // A table's last block may not fill its room.
        memory::claim(2 * count * size_of::<Point<N>>())?;
        let blocks =
            self.run_access::<A, Vec<Point<N>>>(|points, entity, item| match each(item) {
                (position, data) if position.is_finite() => {
                    points.reserve_exact(if points.is_empty() { count.min(BLOCK_ROWS) } else { 0 });
                    points.push(Point { id: entity.id(), position, data })
                }
                (position, _) => {
                    entity.fail(format!("{position} is no position for a neighbourhood"))
                }
            })?;
        let space = self.world.get_resource::<Bounds>().into();
        Neighbourhood::new(self.world.state.buffers(), &blocks, range, space)
    }

    /// Runs `kernel` over blocks of columns, eight entities at a time, for every entity that has
    /// all the fields named. Each path is to an `f32` or a vector of them, and gives one [`Lanes`]
    /// for each number. Spare lanes hold anything, and what is written to them is ignored.
    ///
    /// ```
    /// # use throng_engine::*;
    /// Catalog::new().system("sink", |tick| {
    ///     tick.for_each_lanes(&["Sphere.radius"], &["Transform.position.1"], |[r], [y]| *y -= r * DT)
    /// });
    /// ```
    pub fn for_each_lanes<const R: usize, const W: usize>(
        &mut self,
        read: &[&str],
        written: &[&str],
        kernel: impl Fn([Lanes; R], &mut [Lanes; W]) + Sync,
    ) -> Result<()> {
        let access = LaneAccess::<R, W>::new(&self.world.state.registry, read, written)?;
        self.run(&access.columns, |block, _| access.run(block, &kernel)).map(drop)
    }

    /// Folds each block's entities into a value of its own.
    fn run_access<A: Access, R: Default + Send>(
        &mut self,
        each: impl Fn(&mut R, &mut Entity, A::Item<'_>) + Sync,
    ) -> Result<Vec<R>> {
        self.run(&AccessSet::of::<A>(&self.world.state.registry)?, |block, commands| {
            let mut result = R::default();
            for_each_in::<A>(
                block,
                #[inline(always)]
                |id, item| each(&mut result, &mut Entity::new(id, commands), item),
            );
            result
        })
    }

    pub(super) fn run<R: Send>(
        &mut self,
        access: &AccessSet,
        kernel: impl Fn(&mut Block, &mut Commands<Edit>) -> R + Sync,
    ) -> Result<Vec<R>> {
        if let Some((_, error)) = &self.failure {
            return Err(error.clone());
        }
        let seed = self.random().bits();
        let pass = Pass { access, system: self.system, seed, deferred: self.deferred };
        let results = pass.run(&mut self.world.state, &kernel).and_then(|results| {
            self.placed.add_written(&self.world.state.store).map_err(|error| (None, error))?;
            Ok(results)
        });
        results.map_err(|failure| self.failure.insert(failure).1.clone())
    }
}
