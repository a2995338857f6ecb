//! Joints, from their components to what the solver takes.
//!
//! Throughout, a joint's *first* end is its `b` and its *second* is its `a`, so that a coordinate
//! is that of the second relative to the first.

mod demand;

mod index;
mod links;
mod state;
mod upkeep;

pub use demand::{JointLoad, SPRING_ANGLE_MAX};
pub use index::{IndexedJoint, JointIndex, joint_stamp};
pub use links::{JointInput, Links, Lock, Moving};
pub use state::{JointForces, JointState};
pub use upkeep::JointUpkeep;
