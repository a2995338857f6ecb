//! Takes up the predictions of single movers again, for the stages that hold some of them back.

use super::block::Block;
use super::course::{Arrival, Course};
use super::graph::ITEMS_PER_JOB_MIN;
use super::index::{MoverIndex, MoverNumber, Revision, Stop};
use super::output::WorkerOutput;
use super::travel::Terrain;
use crate::components::Colliders;
use crate::entity::EntityId;
use crate::lanes::LANES;
use crate::memory;
use crate::physics::contacts::Contact;
use crate::physics::remainders::Remainders;
use crate::store::Store;
use glam::Vec3;
use rayon::prelude::*;

#[derive(Clone, Copy)]
pub struct Predictions<'a> {
    pub store: &'a Store,
    pub index: &'a MoverIndex,
    pub terrain: Terrain<'a>,
    pub remainders: &'a Remainders,
}

#[derive(Clone, Copy)]
pub struct Predicted {
    pub number: MoverNumber,
    pub course: Course,
    /// The path on which its contacts with obstacles are found, before they turn it aside.
    pub aim: Vec3,
    pub arrival: Arrival,
}

impl Predictions<'_> {
    pub fn of_all(&self, numbers: &[MoverNumber]) -> Vec<Predicted> {
        memory::or_fail_tick(memory::claim(2 * numbers.len() * size_of::<Predicted>()));
        numbers.par_iter().with_min_len(ITEMS_PER_JOB_MIN).map(|it| self.of(*it)).collect()
    }

    pub fn of(&self, number: MoverNumber) -> Predicted {
        let (block, (table, row)) =
            (&self.index.blocks[number.block()], self.index.locate(self.store, number));
        let colliders = Colliders::of(table).expect("the index has only tables that collide");
        let step = Block::new(table, block.drive, block.in_table).rare_step(number.row() / LANES);
        let remainders = self.remainders.of_block(block.table, block.in_table);
        let start = remainders.positions(number.row() / LANES, step.start).lane(row % LANES);
        let course = Course::new(table, colliders, row, &step, start);
        let stop = block.stop(number.row());
        let arrival = stop.map_or_else(|| self.terrain.unobstructed(&course), |it| it.arrival);
        Predicted { number, course, aim: course.moving.path, arrival }
    }

    /// The same mover, where another path and velocity take it.
    pub fn rerouted(&self, mover: &Predicted, path: Vec3, velocity: Vec3) -> Predicted {
        let course = mover.course.redirected(path, velocity);
        let mut arrival = match self.terrain.obstacles.is_empty() {
            true => self.terrain.unobstructed(&course),
            false => self.terrain.travel(&course, None),
        };
        arrival.is_embedded |= mover.arrival.is_embedded;
        Predicted { aim: path, arrival, ..*mover }
    }

    /// Replaces the contacts of revised movers with obstacles by those of their new ways.
    pub fn report_obstacles_again(&self, revisions: &[Revision], output: &mut [WorkerOutput]) {
        let Terrain { obstacles, budget, .. } = self.terrain;
        if revisions.is_empty() || obstacles.is_empty() || budget.is_exceeded() {
            return;
        }
        memory::or_fail_tick(memory::claim(revisions.len() * size_of::<EntityId>()));
        let mut ids =
            Vec::from_iter(revisions.iter().map(|it| self.index.id(self.store, it.mover)));
        ids.par_sort_unstable();
        let is_stale = |it: &Contact| [it.a, it.b].iter().any(|id| ids.binary_search(id).is_ok());
        let stale = output.par_iter_mut().map(|it| it.remove_obstacle_contacts(is_stale));
        budget.refund_contacts(stale.sum());

        let shares = revisions.par_chunks(revisions.len().div_ceil(output.len()));
        shares.zip(output).for_each(|(revisions, output)| {
            output.add_obstacle_contacts(|contacts| {
                for revisions in revisions.chunks(ITEMS_PER_JOB_MIN) {
                    budget.in_one_payment(|budget| {
                        for Revision { mover, stop, aim } in revisions {
                            let course =
                                self.of(*mover).course.redirected(*aim, stop.arrival.velocity);
                            Terrain { budget, ..self.terrain }.travel(&course, Some(contacts));
                        }
                    });
                }
            });
        });
    }
}

/// As much of `path` as lies in the sphere that has `diameter` from the same start. Giving up a
/// part of a step, in any direction, never leaves the sphere of that step.
pub fn within_sphere(path: Vec3, diameter: Vec3) -> Vec3 {
    let kept = path * (path.dot(diameter) / path.length_squared()).clamp(0.0, 1.0);
    if kept.is_finite() { kept } else { Vec3::ZERO }
}

impl Predicted {
    pub fn revision(&self) -> Revision {
        let (arrival, kick) = (self.arrival, self.arrival.velocity - self.course.velocity);
        let stop = Stop { row: self.number.row(), arrival, kick };
        Revision { mover: self.number, stop, aim: self.aim }
    }
}
