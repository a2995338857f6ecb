//! What the methods that can stream share.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::params::{List, conditions};
use crate::instance::{Question, Schedule, When};
use crate::protocol::StreamId;
use crate::refusal::{Refusal, Result};
use crate::work::{Job, Progress};

/// Adds the params that make a stream to a struct, which it hands on to the macro `$declare`.
macro_rules! with_schedule {
    ($declare:ident! { pub struct $name:ident { $($fields:tt)* } }) => {
        $declare! {
            pub struct $name {
                $($fields)*
                /// Makes this a stream, with a further result after every so many ticks.
                every: Option<std::num::NonZeroU64>,
                /// Ends the stream after this many results in all, of which a slow reader may skip some.
                count: Option<std::num::NonZeroU64>,
                /// Conditions on the result, such as `entities < 100`. Makes this a stream, with a further result only when they turn true or false.
                when: Option<$crate::methods::params::List<$crate::methods::params::List<String>>>,
            }
        }

        impl $name {
            pub fn take_repeats(&mut self) -> $crate::methods::streams::Repeats {
                $crate::methods::streams::Repeats { every: self.every, count: self.count, when: self.when.take() }
            }
        }
    };
}
pub(super) use with_schedule;

/// Declares params that have no selector.
macro_rules! plain {
    ($params:item) => {
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        $params
    };
}
pub(super) use plain;

/// As they were given.
pub struct Repeats {
    pub every: Option<NonZeroU64>,
    pub count: Option<NonZeroU64>,
    pub when: Option<List<List<String>>>,
}

impl Repeats {
    /// `None` if one result is all that is wanted. `resource` is the path that is asked for, if one is.
    pub fn schedule(self, resource: Option<&str>) -> Result<Option<Schedule>> {
        let when = self.when.map(|it| When::new(conditions(Some(it)), resource.map(String::from)));
        match (self.every, self.count, when.transpose()?) {
            (None, None, None) => Ok(None),
            (None, Some(_), None) => {
                Err(Refusal::invalid("count: it ends a stream, so it needs `every` or `when`"))
            }
            (every, count, when) => {
                Ok(Some(Schedule { every: every.unwrap_or(NonZeroU64::MIN), count, when }))
            }
        }
    }
}

pub fn start<R: Serialize + Send + 'static>(question: Question, schedule: Schedule) -> Job<R> {
    Job::for_caller(move |instance, caller| {
        let (streams, readings) = instance.streams();
        streams.start(readings, caller, question, schedule).map(Progress::Replied)
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stop {
    /// The `stream` of its lines.
    stream: StreamId,
}

pub fn stop(Stop { stream }: Stop) -> Result<Job<bool>> {
    Ok(Job::for_caller(move |instance, caller| {
        instance.streams.stop(stream, caller).map(Progress::done)
    }))
}
