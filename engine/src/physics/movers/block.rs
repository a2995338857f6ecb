//! One block of a table of movers, to read or to write, whatever drives them.

use super::law::{self, FreeStep, Group};
use crate::components::{Motion, Transform};
use crate::lanes::{self, Lanes, QuatLanes, Vec3Lanes, WordPack};
use crate::physics::drive::Drive;
use crate::store::{BLOCK_GROUPS, SharedBlock, Table, View};
use rayon::prelude::*;

#[derive(Clone, Copy)]
pub struct Block<'a> {
    position: &'a [[WordPack; 3]],
    rotation: &'a [[WordPack; 4]],
    drive: DriveColumns<'a>,
}

#[derive(Clone, Copy)]
enum DriveColumns<'a> {
    Motion {
        velocity: &'a [[WordPack; 6]],
        input: &'a [[WordPack; 6]],
        settings: SharedBlock<'a, { Motion::SETTINGS_WORDS }>,
    },
    /// From the first group's velocity on, in a column of this width.
    Velocity { packs: &'a [WordPack], width: usize },
}

impl<'a> Block<'a> {
    pub fn new(table: &'a Table, drive: Drive, block: usize) -> Self {
        let drive = match drive {
            Drive::Motion => DriveColumns::Motion {
                velocity: table[Motion::VELOCITY].block(block),
                input: table[Motion::INPUT].block(block),
                settings: table[Motion::SETTINGS].shared_block(block),
            },
            Drive::Velocity(field) => DriveColumns::Velocity {
                packs: &table[field.column].block_packs(block)[field.word..],
                width: table[field.column].width(),
            },
        };
        Self {
            position: table[Transform::POSITION].block(block),
            rotation: table[Transform::ROTATION].block(block),
            drive,
        }
    }

    /// In groups.
    pub fn len(&self) -> usize {
        self.position.len()
    }

    #[inline(always)]
    pub fn step(&self, index: usize) -> FreeStep {
        let (position, rotation) = (&self.position[index], &self.rotation[index]);
        match self.drive {
            DriveColumns::Motion { velocity, input, settings } => {
                let (velocity, input) = (&velocity[index], &input[index]);
                Group { position, rotation, velocity, input, settings: settings.group(index) }
                    .integrate()
            }
            DriveColumns::Velocity { packs, width } => {
                law::coast(position, rotation, &packs[index * width..])
            }
        }
    }

    /// Visits the [`Self::step`] of each group, with its index.
    #[inline(always)]
    pub fn for_each_step(&self, mut visit: impl FnMut(usize, FreeStep)) {
        let poses = self.position.iter().zip(self.rotation);
        match self.drive {
            DriveColumns::Motion { velocity, input, settings } => {
                let groups = poses.zip(velocity.iter().zip(input));
                for (index, ((position, rotation), (velocity, input))) in groups.enumerate() {
                    let settings = settings.group(index);
                    visit(
                        index,
                        Group { position, rotation, velocity, input, settings }.integrate(),
                    );
                }
            }
            DriveColumns::Velocity { packs, width } => {
                for (index, ((position, rotation), velocity)) in
                    poses.zip(packs.chunks(width)).enumerate()
                {
                    visit(index, law::coast(position, rotation, velocity));
                }
            }
        }
    }

    /// [`Self::step`], where speed matters less than the size of the code.
    #[inline(never)]
    pub fn rare_step(&self, index: usize) -> FreeStep {
        self.step(index)
    }

    /// As the last tick left them.
    pub fn positions_and_velocities(&self, index: usize) -> [Vec3Lanes; 2] {
        let velocities = match self.drive {
            DriveColumns::Motion { velocity, .. } => &velocity[index],
            DriveColumns::Velocity { packs, width } => &packs[index * width..],
        };
        [&self.position[index], velocities].map(Vec3Lanes::load)
    }

    /// Those whose numbers are too small for any tick to overflow.
    #[inline(always)]
    pub fn is_safe(&self, index: usize) -> Lanes {
        let position = self.position[index].iter();
        match self.drive {
            DriveColumns::Motion { velocity, settings, .. } => law::are_safe(
                position.chain(&velocity[index]).chain(law::limits(settings.group(index))),
            ),
            DriveColumns::Velocity { packs, width } => {
                law::are_safe(position.chain(&packs[index * width..][..3]))
            }
        }
    }
}

pub enum BlockMut<'a> {
    Motion {
        position: &'a mut [[WordPack; 3]],
        rotation: &'a mut [[WordPack; 4]],
        velocity: &'a mut [[WordPack; 6]],
        input: &'a mut [[WordPack; 6]],
        settings: SharedBlock<'a, { Motion::SETTINGS_WORDS }>,
    },
    Velocity {
        position: &'a mut [[WordPack; 3]],
        rotation: &'a [[WordPack; 4]],
        packs: &'a mut [WordPack],
        width: usize,
    },
}

impl BlockMut<'_> {
    /// Runs `each` in parallel. It is given a block's index, and the columns that are not written.
    pub fn map_all<T: Send>(
        table: &mut Table,
        drive: Drive,
        each: impl Fn(usize, BlockMut, &View) -> Option<T> + Sync,
    ) -> Vec<T> {
        let written = match drive {
            Drive::Motion => {
                &[Transform::POSITION, Transform::ROTATION, Motion::VELOCITY, Motion::INPUT][..]
            }
            Drive::Velocity(field) => &[Transform::POSITION, field.column],
        };
        let (mut columns, rest) = table.split(written);
        match (drive, &mut columns[..]) {
            (Drive::Motion, [position, rotation, velocity, input]) => {
                let poses = position.blocks_mut().zip(rotation.blocks_mut());
                let blocks = poses.zip(velocity.blocks_mut().zip(input.blocks_mut())).enumerate();
                let results =
                    blocks.filter_map(|(block, ((position, rotation), (velocity, input)))| {
                        let settings = rest[Motion::SETTINGS].shared_block(block);
                        each(
                            block,
                            BlockMut::Motion { position, rotation, velocity, input, settings },
                            &rest,
                        )
                    });
                results.collect()
            }
            (Drive::Velocity(field), [position, column]) => {
                let width = column.width();
                let packs = column.packs_mut().par_chunks_mut(BLOCK_GROUPS * width);
                let blocks = position.blocks_mut().zip(packs).enumerate();
                let results = blocks.filter_map(|(block, (position, packs))| {
                    let (rotation, packs) =
                        (rest[Transform::ROTATION].block(block), &mut packs[field.word..]);
                    each(block, BlockMut::Velocity { position, rotation, packs, width }, &rest)
                });
                results.collect()
            }
            _ => unreachable!("these columns were named"),
        }
    }

    /// Writes each group's step, as `adjust` leaves it. That is also given the group's index.
    #[inline(always)]
    pub fn advance(self, mut adjust: impl FnMut(usize, FreeStep) -> FreeStep) {
        match self {
            Self::Motion { position, rotation, velocity, input, settings } => {
                let groups = position.iter_mut().zip(rotation).zip(velocity.iter_mut().zip(input));
                for (index, ((position, rotation), (velocity, input))) in groups.enumerate() {
                    let settings = settings.group(index);
                    let step = Group { position, rotation, velocity, input, settings }.integrate();
                    adjust(index, step).store(position, rotation, velocity);
                    law::consume_input(input, settings);
                }
            }
            Self::Velocity { position, rotation, packs, width } => {
                let groups = position.iter_mut().zip(rotation).zip(packs.chunks_mut(width));
                for (index, ((position, rotation), velocity)) in groups.enumerate() {
                    let free = law::coast(position, rotation, velocity);
                    let step = adjust(index, free);
                    step.position.store(position);
                    keep_kick(velocity, step.rotation, step.linear - free.linear);
                }
            }
        }
    }
}

/// Adds a change that is in the movers' own frames to their velocities, unless they would overflow.
#[inline(always)]
fn keep_kick(velocity: &mut [WordPack], rotation: QuatLanes, kick: Vec3Lanes) {
    let is_kicked = kick.max_abs().simd_gt(Lanes::ZERO);
    if lanes::to_bits(is_kicked) != 0 {
        let old = Vec3Lanes::load(velocity);
        let new = old + rotation.rotate(kick);
        Vec3Lanes::select(is_kicked & new.is_finite(), new, old).store(velocity);
    }
}
