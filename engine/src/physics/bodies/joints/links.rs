//! The joints that take part in one tick: those with an awake body.

use super::index::{IndexedJoint, JointIndex};
use super::state::JointState;
use crate::components::{Joint, JointKind};
use crate::memory::{self, HighWaterMark};
use crate::physics::bodies::body::{Body, Reader};
use crate::physics::bodies::graph::{Address, Edge};
use crate::physics::bodies::immovables::KinematicObject;
use crate::physics::bodies::object::{CollisionObject, MotionType};
use crate::physics::remainders::FinePosition;
use glam::{Quat, Vec3};
use rayon::prelude::*;

/// With its forces, its edge and its share of a batch of the solver.
const BUFFER_BYTES_A_JOINT: usize = 1536;

#[derive(Default)]
pub struct Links {
    pub links: Vec<Link>,
    /// One for each link.
    pub edges: Vec<Edge>,
    /// One for each joint of the index.
    pub states: Vec<JointState>,
    /// By slot, the awake and the driven bodies. Other slots hold anything.
    motion_types: Vec<MotionType>,
    buffers: HighWaterMark,
}

#[derive(Clone, Copy)]
pub struct Link {
    /// In the index.
    pub place: usize,
    pub ends: [MotionType; 2],
    /// From the first's centre to the second's.
    pub offset: Vec3,
    /// What each end has turned by before the solver, which has only the rotations of dynamic ones.
    pub turns: [Quat; 2],
}

/// Which motions a joint forbids.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lock {
    Ball,
    Hinge,
    Slider,
    Weld,
    Rod,
    /// A distance that only its limits, its spring and its motor hold.
    Tether,
}

impl Lock {
    pub fn of(joint: &Joint) -> Self {
        match joint.kind {
            JointKind::Ball => Self::Ball,
            JointKind::Hinge => Self::Hinge,
            JointKind::Slider => Self::Slider,
            JointKind::Weld => Self::Weld,
            JointKind::Distance if joint.controls_coordinate() => Self::Tether,
            JointKind::Distance => Self::Rod,
        }
    }
}

/// The bodies that move in this tick.
#[derive(Clone, Copy)]
pub struct Moving<'a> {
    pub awake: &'a [Body],
    pub driven: &'a [KinematicObject],
    pub reader: &'a Reader<'a>,
}

impl Links {
    pub fn gather(
        &mut self,
        index: &JointIndex,
        previous: &[JointState],
        moving: Moving,
        substeps: u32,
    ) {
        let joints = &index.joints;
        memory::or_fail_tick(self.buffers.raise_to(joints.len() * BUFFER_BYTES_A_JOINT));
        if !joints.is_empty() {
            self.note_motion_types(moving);
        }
        let all = || joints.par_iter().enumerate().with_min_len(512);
        let states = all().map(|(place, it)| {
            let new = || JointState::new(it.id, it.demand.doublings_expected(substeps));
            JointState::find(previous, it.id, place).copied().unwrap_or_else(new)
        });
        states.collect_into_vec(&mut self.states);
        (self.links, self.edges) =
            all().filter_map(|(place, it)| self.link(place, it, moving)).unzip();
    }

    fn note_motion_types(&mut self, Moving { awake, driven, .. }: Moving) {
        let awake = (0..).zip(awake).map(|(place, it)| (it.object.id, MotionType::Dynamic(place)));
        let driven =
            (0..).zip(driven).map(|(place, it)| (it.object.id, MotionType::Kinematic(place)));
        for (id, motion_type) in awake.chain(driven) {
            let slot = id.slot() as usize;
            if let Some(more) = (slot + 1).checked_sub(self.motion_types.len()) {
                memory::or_fail_tick(memory::reserve(&mut self.motion_types, more));
                self.motion_types.resize(slot + 1, MotionType::Static);
            }
            self.motion_types[slot] = motion_type;
        }
    }

    fn link(&self, place: usize, it: &IndexedJoint, moving: Moving) -> Option<(Link, Edge)> {
        let ends = it.ends.map(|end| {
            let Some((id, _)) = end else { return MotionType::Static };
            let noted = self.motion_types.get(id.slot() as usize).copied();
            noted
                .filter(|it| moving.object(*it).is_some_and(|it| it.id == id))
                .unwrap_or(MotionType::Static)
        });
        let (first, second) = match ends {
            [MotionType::Dynamic(place), other] | [other, MotionType::Dynamic(place)] => {
                (place, other)
            }
            _ => return None,
        };
        let [(from, first_turn), (to, second_turn)] =
            [0, 1].map(|end| match (ends[end], it.ends[end]) {
                (MotionType::Dynamic(place), _) => {
                    (moving.awake[place as usize].object.position(), Quat::IDENTITY)
                }
                (_, Some((_, location))) => {
                    let body = moving.reader.body(location);
                    (body.object.position(), body.rotation)
                }
                // The world's anchor is its centre, so that a far one loses no digits.
                (_, None) => (FinePosition::exactly(it.joint.anchor_b), Quat::IDENTITY),
            });
        let offset = (to.rounded - from.rounded) + (to.remainder - from.remainder);
        let has_free_axes = it.joint.controls_coordinate() || it.joint.swing > 0.0;
        let edge = Edge {
            first,
            second,
            class: 1 + 2 * Lock::of(&it.joint) as u8 + u8::from(has_free_axes),
            doublings: self.states[place].doublings,
            colour: None,
            in_chunks: Address::default(),
        };
        Some((Link { place, ends, offset, turns: [first_turn, second_turn] }, edge))
    }
}

impl Moving<'_> {
    fn object(&self, motion_type: MotionType) -> Option<&CollisionObject> {
        match motion_type {
            MotionType::Dynamic(place) => Some(&self.awake.get(place as usize)?.object),
            MotionType::Kinematic(place) => Some(&self.driven.get(place as usize)?.object),
            MotionType::Static => None,
        }
    }
}
