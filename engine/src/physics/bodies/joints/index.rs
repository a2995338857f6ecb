//! The joints by slot, with what follows from them and their bodies. A cache, made again after an
//! edit.

use super::demand::JointDemand;
use crate::components::{BodyKind, Builtin, Joint};
use crate::entity::EntityId;
use crate::error::Result;
use crate::memory;
use crate::physics::bodies::body::{Body, Reader};
use crate::random::Random;
use crate::reflect::{Texts, load_with, record_of};
use crate::store::{Location, Stamp, Store};
use glam::{DQuat, DVec3, Quat};
use rayon::prelude::*;

#[derive(Default)]
pub struct JointIndex {
    pub joints: Vec<IndexedJoint>,
    /// In order, the pairs of bodies that do not collide.
    apart: Vec<u64>,
    /// By slot, each end of a joint with a hash of all that it feels of that joint.
    fingerprints: Vec<(u32, u64)>,
}

pub struct IndexedJoint {
    pub id: EntityId,
    pub joint: Joint,
    /// `None` for the world.
    pub ends: [Option<(EntityId, Location)>; 2],
    /// In each body's own frame, one whose x is the axis. They line up at an angle of zero.
    pub frames: [Quat; 2],

    pub demand: JointDemand,
}

impl JointIndex {
    pub fn refresh(&mut self, store: &Store, reader: &Reader) {
        let joints = memory::or_fail_tick(stored_joints(store));
        memory::or_fail_tick(memory::claim(joints.len() * (size_of::<IndexedJoint>() + 64)));
        let texts = Texts::new();
        let indexed = joints.into_par_iter().with_min_len(256).map(|(id, joint)| {
            let ends = [joint.b, Some(joint.a)].map(|end| Some((end?, store.locate(end?)?)));
            let bodies = ends.map(|end| end.map(|(_, it)| (reader.body(it), reader.kind(it))));
            let dynamic = bodies.each_ref().map(|it| {
                it.as_ref()
                    .filter(|(_, kind)| *kind == Some(BodyKind::Dynamic))
                    .map(|(body, _)| body)
            });
            let immovable =
                bodies.iter().zip(dynamic).filter(|(_, it)| it.is_none()).flat_map(|(it, _)| it);
            let print =
                fingerprint(record_of(&joint, &texts).as_ref(), immovable.map(|(body, _)| body));
            let frames = frames(&joint);
            (
                IndexedJoint { id, joint, ends, frames, demand: JointDemand::new(&joint, dynamic) },
                print,
            )
        });
        let prints: Vec<u64>;
        (self.joints, prints) = indexed.unzip();

        let ends = self.joints.iter().zip(prints).flat_map(|(it, print)| {
            it.ends.iter().flatten().map(move |(id, _)| (id.slot(), print))
        });
        self.fingerprints = ends.collect();
        self.fingerprints.par_sort_unstable();
        let apart = self.joints.iter().filter(|it| !it.joint.collide);
        self.apart = apart.filter_map(|it| Some(pair_key(it.joint.a, it.joint.b?))).collect();
        self.apart.par_sort_unstable();
    }

    #[inline]
    pub fn let_collide(&self, a: EntityId, b: EntityId) -> bool {
        self.apart.is_empty() || self.apart.binary_search(&pair_key(a, b)).is_err()
    }

    /// Of all its joints. Zero for a body with none.
    pub fn fingerprint(&self, body: EntityId) -> u64 {
        let from = self.fingerprints.partition_point(|(slot, _)| *slot < body.slot());
        let own = self.fingerprints[from..].iter().take_while(|(slot, _)| *slot == body.slot());
        own.fold(0, |sum, (_, print)| sum.wrapping_add(*print))
    }
}

pub fn joint_stamp(store: &Store) -> Stamp {
    let tables = store.tables().filter(|(_, table)| table.has(Joint::ID)).map(|(id, _)| id);
    Stamp::new(store, tables, &[Joint::COLUMN])
}

/// By ascending slot.
pub fn stored_joints(store: &Store) -> Result<Vec<(EntityId, Joint)>> {
    let (mut joints, texts) = (Vec::new(), Texts::new());
    for (_, table) in store.tables().filter(|(_, table)| table.has(Joint::ID)) {
        memory::reserve(&mut joints, table.len())?;
        let read = |row| load_with(&texts, |record| table.read_into(Joint::ID, row, record));
        joints.extend((0..table.len()).map(|row| (table.id(row), read(row))));
    }
    joints.par_sort_unstable_by_key(|(id, _)| id.slot());
    Ok(joints)
}

#[inline]
fn pair_key(a: EntityId, b: EntityId) -> u64 {
    u64::from(a.slot().min(b.slot())) << 32 | u64::from(a.slot().max(b.slot()))
}

fn frames(joint: &Joint) -> [Quat; 2] {
    let second = DQuat::from_rotation_arc(DVec3::X, joint.axis.as_dvec3().normalize());
    [joint.reference.as_dquat().normalize() * second, second].map(DQuat::as_quat)
}

fn fingerprint<'a>(record: &[u32], immovables: impl Iterator<Item = &'a Body>) -> u64 {
    let numbers = immovables.flat_map(|body| {
        let vectors = [body.object.solid.center, body.linear, body.angular].map(|it| it.to_array());
        vectors.into_iter().flatten().chain(body.rotation.to_array())
    });
    let words = record.iter().copied().chain(numbers.map(f32::to_bits));
    words.fold(0, |print, word| Random::keyed(&[print ^ u64::from(word)]).bits())
}
