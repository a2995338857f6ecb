//! The edits that joints need before a tick: one that has lost a body goes, and a new one notes
//! how its bodies stand. They are part of the tick's transaction.

use super::index::{joint_stamp, stored_joints};
use crate::components::{Joint, JointKind, stored_pose};
use crate::entity::EntityId;
use crate::error::{Error, Fault};
use crate::memory;
use crate::physics::obstacles::has_bodies;
use crate::state::State;
use crate::store::{Stamp, Store};
use glam::{Quat, Vec3};

const STAGE: &str = "joints";

#[derive(Default)]
pub struct JointUpkeep {
    /// The joints, and the ids of the bodies, when they last needed nothing.
    settled: Option<[Stamp; 2]>,
}

enum Need {
    Despawn,
    Reference(Joint),
}

impl JointUpkeep {
    pub fn run(&mut self, state: &mut State) -> Result<(), Fault> {
        let stamps = |store: &Store| {
            let bodies = store.tables().filter(|(_, table)| has_bodies(table)).map(|(id, _)| id);
            Some([joint_stamp(store), Stamp::new(store, bodies, &[])])
        };
        if self.settled == stamps(&state.store) {
            return Ok(());
        }
        let whole = |error: Error| Fault::new(STAGE, None, error);
        let (mut lost, mut new) = (Vec::new(), Vec::new());
        for (id, joint) in stored_joints(&state.store).map_err(whole)? {
            match need(&state.store, joint).map_err(|error| Fault::new(STAGE, Some(id), error))? {
                Some(Need::Despawn) => lost.push(id),
                Some(Need::Reference(joint)) => {
                    memory::reserve(&mut new, 1).map_err(whole)?;
                    new.push((id, joint));
                }
                None => {}
            }
        }
        state.despawn_each(&lost).map_err(whole)?;
        for (id, joint) in new {
            state.replace(id, &joint, false).map_err(|error| Fault::new(STAGE, Some(id), error))?;
        }
        self.settled = stamps(&state.store);
        Ok(())
    }
}

fn need(store: &Store, joint: Joint) -> Result<Option<Need>, Error> {
    let mut poses = [(Vec3::ZERO, Quat::IDENTITY); 2];
    let ends: [(_, Option<EntityId>); 2] = [("a", Some(joint.a)), ("b", joint.b)];
    for (pose, (field, end)) in poses.iter_mut().zip(ends) {
        let Some(end) = end else { continue };
        match store.locate(end).map(|it| (store.table(it.table), it.row())) {
            Some((table, row)) if has_bodies(table) => *pose = stored_pose(table, row),
            Some(_) if !joint.has_reference => {
                return Err(Error::invalid(format!(
                    "Joint.{field}: entity {end} has no RigidBody; give it one, which may be fixed or kinematic"
                )));
            }
            _ => return Ok(Some(Need::Despawn)),
        }
    }
    Ok((!joint.has_reference).then(|| Need::Reference(referenced(joint, poses))))
}

fn referenced(joint: Joint, [(a, turn_a), (b, turn_b)]: [(Vec3, Quat); 2]) -> Joint {
    let apart = (a - b) + (turn_a * joint.anchor_a - turn_b * joint.anchor_b);
    let lacks_length = joint.kind == JointKind::Distance && joint.length == 0.0;
    Joint {
        length: if lacks_length { apart.length() } else { joint.length },
        reference: (turn_b.inverse() * turn_a).normalize(),
        has_reference: true,
        ..joint
    }
}
