//! Feeds of events. They are the clients' own, so to work them is no edit of the world, and the journal has none of it.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_engine::internal::{EventType, Subscription, TakenEvents};

use super::params::List;
use crate::refusal::Result;
use crate::work::{Job, NoParams};

pub fn list(_: NoParams) -> Result<Job<Vec<EventType>>> {
    Ok(Job::on_world(|world| Ok(world.state().event_types())))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Subscribe {
    /// The types of event to keep. By default, all.
    types: Option<List<String>>,
    /// How many of the newest to keep, up to 1,000,000.
    #[serde(default = "capacity")]
    capacity: usize,
    /// The feed's name. Readers with feeds of their own do not take each other's events.
    #[serde(default)]
    feed: String,
}

fn capacity() -> usize {
    1_000
}

pub fn subscribe(Subscribe { types, capacity, feed }: Subscribe) -> Result<Job<Subscription>> {
    let types = types.map(|list| list.0);
    Ok(Job::on_instance(move |instance| {
        Ok(instance.world.state_mut().subscribe(&feed, types.as_deref(), capacity)?)
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Take {
    /// The feed's name.
    #[serde(default)]
    feed: String,
    /// How many at most. By default, all that it has.
    limit: Option<usize>,
}

pub fn take(Take { feed, limit }: Take) -> Result<Job<TakenEvents>> {
    Ok(Job::on_instance(move |instance| {
        Ok(instance.world.state_mut().take_events(&feed, limit)?)
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unsubscribe {
    /// The feed's name.
    #[serde(default)]
    feed: String,
}

pub fn unsubscribe(Unsubscribe { feed }: Unsubscribe) -> Result<Job<bool>> {
    Ok(Job::on_instance(move |instance| Ok(instance.world.state_mut().unsubscribe(&feed))))
}
