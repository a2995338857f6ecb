//! One world that takes every method of the wire. Each runs to its end on the calling thread.

use std::path::Path;
use std::process;
use std::time::{Duration, Instant};

use throng_engine::World;
use throng_engine::internal::Cells;

use super::start::Start;
use crate::files::{DataDir, save};
use crate::instance::{Clock, Instance, OnStop, Origin, Speed};
use crate::json::Parser;
use crate::protocol::{
    Access, Caller, ConnectionId, Payload, Peer, Reply, ReplyTo, RequestId, lend_arrays,
};
use crate::refusal::{Refusal, Result, unless_it_panics};
use crate::work::{Progress, Work};
use crate::{logs, methods};

const CALLER: ConnectionId = ConnectionId { slot: 0, serial: 0 };

pub struct Embedded {
    instance: Instance,
    parser: Parser,
    /// That of the process whose threads write its recordings.
    pid: u32,
}

pub enum Outcome {
    /// The result's JSON, and its arrays.
    Done(Vec<u8>, Vec<Cells>),
    /// It waits for ticks, which [`Embedded::go_on`] runs.
    Stepping,
}

impl Embedded {
    pub fn new(start: Start) -> Result<Self> {
        let origin = start.origin()?;
        let data_dir = DataDir::unconfined(Path::new("."))
            .map_err(|error| Refusal::from_io(Path::new("."), &error))?;
        Ok(Self::of(origin.build()?, origin, data_dir))
    }

    fn of(world: World, origin: Origin, data_dir: DataDir) -> Self {
        let (name, clock) = (origin.source.name(), Clock::new(true, Speed::MAX, Instant::now()));
        let mut instance = Instance::new(world, origin, name, data_dir, clock, OnStop::Pause);
        instance.pass_on_output();
        Self { instance, parser: Parser::default(), pid: process::id() }
    }

    /// One with the same future.
    pub fn copy(&mut self) -> Result<Self> {
        let Instance { world, origin, data_dir, .. } = &mut self.instance;
        world.claim_snapshot()?;
        Ok(Self::of(world.clone(), origin.clone(), data_dir.clone()))
    }

    pub fn save(&mut self) -> Result<Vec<u8>> {
        save::to_bytes(&save::snapshot(&mut self.instance.world)?)
    }

    pub fn call(
        &mut self,
        method: &str,
        params: &str,
        arrays: Vec<Cells>,
        is_binary: bool,
    ) -> Result<Outcome> {
        self.leave_parent();
        let method = methods::table().find(method)?;
        let work = self.parser.parse(params.as_bytes(), |params, _| {
            lend_arrays(arrays, is_binary, || method.prepare(params, Access::Full))
        })??;
        let reply = unless_it_panics(|| apply(&mut self.instance, work));
        self.instance.pass_on_output();
        self.outcome(reply?)
    }

    /// Runs the ticks that are queued, for about `time`.
    pub fn go_on(&mut self, time: Duration) -> Result<Outcome> {
        let start = Instant::now();
        while self.instance.steps.are_queued()
            && start.elapsed() < time
            && self.instance.tick().is_ok()
        {}
        let reply = self.instance.deferred_replies.pop().map(|(_, reply)| reply);
        self.outcome(reply)
    }

    /// Drops the ticks that are still queued.
    pub fn interrupt(&mut self) {
        self.instance.drop_steps();
        self.instance.deferred_replies.clear();
    }

    fn outcome(&mut self, reply: Option<Reply>) -> Result<Outcome> {
        match reply {
            None => Ok(Outcome::Stepping),
            Some(Reply::Result(payload)) => {
                let parts = payload.into_parts().map_err(|error| Refusal::limit(error.to_string()));
                parts.map(|(json, arrays)| Outcome::Done(json, arrays))
            }
            Some(Reply::Refused(refusal) | Reply::StreamRefused(_, refusal)) => Err(refusal),
            Some(Reply::StreamResult(..)) => {
                self.instance.streams.forget(CALLER);
                Err(Refusal::invalid(
                    "a world in this process has no streams, since only you step it",
                ))
            }
        }
    }

    /// A forked process has none of the threads that write its parent's files, and would wait for them for ever.
    fn leave_parent(&mut self) {
        if std::mem::replace(&mut self.pid, process::id()) != process::id() {
            std::mem::forget(std::mem::take(&mut self.instance.recordings));
            std::mem::forget(std::mem::take(&mut self.instance.tracer));
        }
    }
}

/// Gives nothing if the reply waits for ticks.
fn apply(instance: &mut Instance, work: Work) -> Result<Option<Reply>> {
    let payload: Payload = match work {
        Work::Refuse(refusal) => return Err(refusal),
        Work::Anywhere(answer) => answer()?,
        Work::OnWorld(mut edit) => edit.run(&mut instance.world)?,
        Work::Background(prepare) => prepare(instance, CALLER)?()?(instance)?,
        Work::OnInstance(act) => {
            let (peer, reply_to) = (&Peer::new(CALLER), &ReplyTo::Native(RequestId::Null));
            return Ok(
                match act(
                    instance,
                    &Caller { peer, reply_to, access: Access::Full, weight_bytes: 0, epoch: None },
                )? {
                    Progress::Replied(reply) => Some(reply),
                    Progress::Pending => None,
                },
            );
        }
    };
    Ok(Some(Reply::Result(payload)))
}

impl Drop for Embedded {
    fn drop(&mut self) {
        self.leave_parent();
        self.instance.recordings.finish(&mut self.instance.world).unwrap_or_else(logs::warn);
    }
}
