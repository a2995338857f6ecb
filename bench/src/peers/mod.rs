//! The same work in other libraries, written as their own users would write it for speed.

pub mod bevy;
pub mod parry;
pub mod parry_rays;
pub mod rapier;
pub mod rapier_bodies;
