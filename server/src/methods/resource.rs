//! Values that belong to the whole world.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_engine::internal::{Datum, PackedJson};

use super::streams::{self, plain, with_schedule};
use crate::instance::Question;
use crate::json::Untyped;
use crate::refusal::Result;
use crate::work::{Job, NoParams};

pub fn list(_: NoParams) -> Result<Job<Datum>> {
    Ok(Job::on_world(|world| Ok(world.state().resources())))
}

with_schedule! {
    plain! {
        pub struct Get {
            /// A resource's name, or a path into one, such as `Bounds.min.0`.
            resource: String,
        }
    }
}

pub fn get(mut params: Get) -> Result<Job<Datum>> {
    Ok(match params.take_repeats().schedule(Some(&params.resource))? {
        Some(schedule) => streams::start(Question::Resource(params.resource), schedule),
        None => Job::on_world(move |world| Ok(world.state().resource(&params.resource)?)),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Set {
    /// A resource's name, or a path into one, such as `Bounds.min.0`.
    resource: String,
    /// The fields to change.
    #[schemars(with = "Untyped")]
    value: PackedJson,
}

pub fn set(Set { resource, value }: Set) -> Result<Job<Datum>> {
    Ok(Job::on_world(move |world| Ok(world.state_mut().set_resource(&resource, value)?)))
}
