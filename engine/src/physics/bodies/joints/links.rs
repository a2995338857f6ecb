//! The joints as one tick sees them. Only those with an awake body take part.

use super::index::{IndexedJoint, JointIndex};
use super::state::JointState;
use crate::components::{Joint, JointKind};
use crate::memory::{self, HighWaterMark};
use crate::physics::bodies::body::{Body, Reader};
use crate::physics::bodies::graph::Edge;
use crate::physics::bodies::immovables::KinematicObject;
use crate::physics::bodies::object::{CollisionObject, MotionType};
use crate::physics::remainders::FinePosition;
use glam::{Quat, Vec3};
use rayon::prelude::*;

/// With its edge, its state of this tick and the last, and its place in the colouring.
const BUFFER_BYTES_A_JOINT: usize = 384;
/// Radians, a little under half a turn. A new joint may start this far outside its limits.
const OVERSHOOT_MAX: f32 = 3.0;

#[derive(Default)]
pub struct Links {
    /// Of each of these three, one for each joint of the index.
    pub links: Vec<Link>,
    pub edges: Vec<Edge>,
    pub states: Vec<JointState>,
    /// For each awake body, whether it has a joint. Empty if there are no joints.
    pub is_jointed: Vec<bool>,
    /// By slot, the awake and the driven bodies. Other slots hold anything.
    motion_types: Vec<MotionType>,
    buffers: HighWaterMark,
}

/// Of a joint that takes part.
#[derive(Clone, Copy)]
pub struct Link {
    pub ends: [MotionType; 2],
    /// From the first's centre to the second's.
    pub offset: Vec3,
    /// What each linear row is right at: a rod's length, and zero for the rest.
    pub length: f32,
    /// In a dynamic body's own frame. The solver knows only how others turn, so theirs are in the
    /// world's.
    pub anchors: [Vec3; 2],
    pub frames: [Quat; 2],
}

/// All that is known of one joint in this tick.
#[derive(Clone, Copy)]
pub struct JointInput<'a> {
    pub indexed: &'a IndexedJoint,
    pub link: &'a Link,
    pub state: &'a JointState,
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

    /// Whether its coordinate is an angle.
    #[inline(always)]
    pub fn turns(self) -> bool {
        matches!(self, Self::Ball | Self::Hinge)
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
        self.is_jointed.clear();
        if !joints.is_empty() {
            self.note_motion_types(moving);
            self.is_jointed.resize(moving.awake.len(), false);
        }
        let all = || joints.par_iter().enumerate().with_min_len(512);
        let states = all().map(|(place, it)| {
            let new = || {
                JointState::new(
                    it.id,
                    first_angle(&it.joint),
                    it.demand.doublings_expected(substeps),
                )
            };
            JointState::find(previous, it.id, place).copied().unwrap_or_else(new)
        });
        states.collect_into_vec(&mut self.states);
        let Self { links, edges, states, motion_types, is_jointed, .. } = self;
        let linked = all().map(|(place, it)| {
            let link = Link::new(it, motion_types, moving);
            (link, link.edge(it, &states[place], substeps))
        });
        linked.unzip_into_vecs(links, edges);
        let solved = edges.iter().filter(|edge| edge.is_solved());
        solved.flat_map(Edge::ends).for_each(|body| is_jointed[body] = true);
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
}

impl Link {
    #[inline]
    fn new(it: &IndexedJoint, motion_types: &[MotionType], moving: Moving) -> Self {
        let (joint, frames) = (&it.joint, it.frames);
        let mut link = Self {
            ends: [MotionType::Static; 2],
            offset: Vec3::ZERO,
            length: joint.length,
            anchors: [joint.anchor_b, joint.anchor_a],
            frames,
        };
        let mut centers = [FinePosition::default(); 2];
        for (end, center) in centers.iter_mut().enumerate() {
            let Some((id, location)) = it.ends[end] else {
                // The world's anchor is its centre, so that a far one loses no digits.
                *center = FinePosition::exactly(std::mem::take(&mut link.anchors[end]));
                continue;
            };
            let noted = motion_types.get(id.slot() as usize).copied();
            let noted = noted.filter(|it| moving.object(*it).is_some_and(|it| it.id == id));
            link.ends[end] = noted.unwrap_or(MotionType::Static);
            *center = match link.ends[end].place() {
                Some(place) => moving.awake[place].object.position(),
                None => {
                    let Body { object, rotation, .. } = moving.reader.body(location);
                    (link.anchors[end], link.frames[end]) =
                        (rotation * link.anchors[end], rotation * frames[end]);
                    object.position()
                }
            };
        }
        let [from, to] = centers;
        Self { offset: from.offset_to(to), ..link }
    }

    #[inline]
    fn edge(&self, it: &IndexedJoint, state: &JointState, substeps: u32) -> Edge {
        let ([MotionType::Dynamic(first), second] | [second, MotionType::Dynamic(first)]) =
            self.ends
        else {
            return Edge::UNSOLVED;
        };
        let has_free_rows = it.joint.controls_coordinate() || it.joint.swing > 0.0;
        Edge {
            first,
            second,
            class: 1 + 2 * Lock::of(&it.joint) as u8 + u8::from(has_free_rows),
            doublings: it.demand.doublings_to_stay_calm(&state.forces, substeps),
            doublings_wished: state.doublings,
            ..Edge::UNSOLVED
        }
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

/// A new joint's angle is taken to be within half a turn of this: as few turns as its limits allow.
fn first_angle(&Joint { limits: [least, greatest], .. }: &Joint) -> f32 {
    let middle = 0.5 * (least + greatest);
    0f32.clamp(middle.min(least + OVERSHOOT_MAX), middle.max(greatest - OVERSHOOT_MAX))
}
