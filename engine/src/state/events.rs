//! Sending events, and taking them from feeds.

use super::State;
use super::feeds::{Event, Feed};
use crate::error::{Error, ErrorCode, Result};
use crate::memory;
use crate::names::{Name, excerpt};
use crate::reflect::{Datum, Draw, Generators, PackedJson, Reflect, record_of};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;
use std::num::NonZeroUsize;

/// About what an event of two fields takes in a feed.
const EVENT_BYTES: usize = 256;

/// A kind of event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct EventType {
    /// Its name.
    pub name: Name,
    /// Whether some feed keeps events of this type.
    pub subscribed: bool,
    /// How many of them the feeds hold now, all together.
    pub kept: usize,
}

/// What a feed keeps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Subscription {
    /// The kinds of event.
    pub types: Vec<Name>,
    /// How many of the newest.
    pub capacity: usize,
}

/// Events out of a feed.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TakenEvents {
    /// Oldest first.
    pub events: Vec<Event>,
    /// How many were lost since the last take: for lack of room, or with the world that they
    /// happened in.
    pub dropped: u64,
    /// How many more wait in the feed, if any do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remaining: Option<NonZeroUsize>,
}

impl State {
    /// Every kind of event.
    pub fn event_types(&self) -> Vec<EventType> {
        let held = || self.feeds.feeds.values().flat_map(|feed| &feed.events);
        let types = self.event_names().map(|name| EventType {
            subscribed: self.feeds.keep(&name),
            kept: held().filter(|event| event.name == name).count(),
            name,
        });
        types.collect()
    }

    /// Starts a feed, or changes what it keeps. Without `types` it keeps every kind.
    pub fn subscribe(
        &mut self,
        feed: &str,
        types: Option<&[String]>,
        capacity: usize,
    ) -> Result<Subscription> {
        let named = types.into_iter().flatten().map(|name| self.registry.event_named(name));
        let named: Vec<usize> = named.collect::<Result<_>>().map_err(|error| error.at("types"))?;
        let is_named =
            |name: &Name| named.iter().any(|it| self.registry.events()[*it].name == *name);
        let types: Vec<_> =
            self.event_names().filter(|it| types.is_none() || is_named(it)).collect();
        self.feeds.check_room(feed, capacity)?;
        let feed = self.feeds.feeds.entry(feed.into()).or_default();
        (feed.types, feed.capacity) = (types.clone(), capacity);
        feed.trim();
        feed.events.shrink_to(capacity);
        Ok(Subscription { types, capacity })
    }

    /// Takes up to `limit` of a feed's oldest events.
    pub fn take_events(&mut self, feed: &str, limit: Option<usize>) -> Result<TakenEvents> {
        let Some(feed) = self.feeds.feeds.get_mut(feed) else {
            let message =
                format!("there is no feed {:?}; events.subscribe starts one", excerpt(feed));
            return Err(Error::new(ErrorCode::NotFound, message));
        };
        let count = feed.events.len().min(limit.unwrap_or(usize::MAX));
        let events = feed.events.drain(..count).collect();
        let remaining = NonZeroUsize::new(feed.events.len());
        Ok(TakenEvents { events, dropped: std::mem::take(&mut feed.dropped), remaining })
    }

    /// Ends a feed. Says whether there was one.
    pub fn unsubscribe(&mut self, feed: &str) -> bool {
        self.feeds.feeds.remove(feed).is_some()
    }

    /// Sends an event to the feeds that keep its kind.
    pub(crate) fn send<T: Reflect>(&mut self, event: T) -> Result<()> {
        self.queue_event(self.registry.event_of::<T>()?, record_of(&event, &self.texts).as_ref())?;
        self.clean_up();
        Ok(())
    }

    /// Sends an event, from the name of a kind and those of its fields that are not defaults.
    pub fn send_json(&mut self, name: &str, value: &Json) -> Result<()> {
        let kind = self.registry.event_named(name)?;
        let description = &self.registry.events()[kind];
        let patch =
            description.patch(PackedJson::from(value).root(), &self.texts, Generators::Refused)?;
        description.check_complete(&patch)?;
        let mut record = description.default.clone();
        patch.apply(&mut record, Draw::default());
        self.queue_event(kind, &record)?;
        self.clean_up();
        Ok(())
    }

    pub(super) fn queue_event(&mut self, kind: usize, record: &[u32]) -> Result<()> {
        let description = &self.registry.events()[kind];
        description.check(record, &self.texts)?;
        if self.feeds.keep(&description.name) {
            memory::claim(EVENT_BYTES + record.len() * size_of::<(Name, Datum)>())?;
            let (name, data) =
                (description.name.clone(), description.datum(record, &self.texts).into());
            self.feeds.unsent.push(Event { tick: self.tick, name, data });
        }
        Ok(())
    }

    /// Sends many events of one kind at once, outside any transaction. Only those that some feed
    /// has room for are built.
    pub(crate) fn publish_all<T: Reflect>(&mut self, events: &[T]) {
        let feeds = self.feeds.feeds.values_mut().filter(|feed| feed.keeps(T::NAME));
        let feeds: Vec<&mut Feed> = feeds.collect();
        let room = feeds.iter().map(|feed| feed.capacity).max().unwrap_or(0);
        let fits = memory::claim(room.min(events.len()) * EVENT_BYTES).is_ok();
        let room = if fits { room } else { 0 };
        let (data_type, newest) = (T::data_type(), &events[events.len().saturating_sub(room)..]);
        let built = newest.iter().map(|event| {
            let data = data_type.datum(record_of(event, &self.texts).as_ref(), &self.texts).into();
            Event { tick: self.tick, name: T::NAME.into(), data }
        });
        let built: Vec<Event> = built.collect();
        for feed in feeds {
            let kept = &built[built.len().saturating_sub(feed.capacity)..];
            feed.dropped += (events.len() - kept.len()) as u64;
            kept.iter().for_each(|event| feed.push(event));
        }
    }

    fn event_names(&self) -> impl Iterator<Item = Name> {
        self.registry.events().iter().filter(|it| it.reflected).map(|it| it.name.clone())
    }
}
