//! Takes up the predictions of single movers again, for the stages that hold some of them back.

use super::block::Block;
use super::course::{Arrival, Course};
use super::graph::ITEMS_PER_JOB_MIN;
use super::index::{MoverIndex, MoverNumber, Stop};
use super::travel::Terrain;
use crate::components::Colliders;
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
    pub arrival: Arrival,
}

/// What is to take the place of a mover's prediction.
pub type Revision = (MoverNumber, Stop);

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
        let course = Course::new(table, colliders, row, &step, self.remainders);
        let stop = block.stop(number.row());
        let arrival = stop.map_or_else(|| self.terrain.unobstructed(&course), |it| it.arrival);
        Predicted { number, course, arrival }
    }

    /// Where another path and velocity would take a mover. Its contacts with obstacles go to
    /// `contacts`.
    pub fn rerouted(
        &self,
        mover: &Predicted,
        path: Vec3,
        velocity: Vec3,
        contacts: Option<&mut Vec<Contact>>,
    ) -> Arrival {
        let course = mover.course.redirected(path, velocity);
        let arrival = match self.terrain.obstacles.is_empty() {
            true => self.terrain.unobstructed(&course),
            false => self.terrain.travel(&course, contacts),
        };
        Arrival { is_embedded: mover.arrival.is_embedded || arrival.is_embedded, ..arrival }
    }
}

impl Predicted {
    pub fn revision(&self) -> Revision {
        let (arrival, kick) = (self.arrival, self.arrival.velocity - self.course.velocity);
        (self.number, Stop { row: self.number.row(), arrival, kick })
    }
}
