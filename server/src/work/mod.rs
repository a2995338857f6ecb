//! What a request of either dialect asks for, and on which thread that is to be done.

mod background;

use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smallbox::{SmallBox, smallbox};
use throng_engine::internal::PrintedJson;
use throng_engine::{World, spans};

pub use background::{BackgroundJob, BackgroundTask, Continuation};

use crate::instance::Instance;
use crate::protocol::{Caller, ConnectionId, Payload, Reply};
use crate::refusal::{Refusal, Result};

/// A request whose params have been read, ready to be applied.
pub enum Work {
    Refuse(Refusal),
    /// Needs nothing from the loop, so it is answered even while a tick is stuck.
    Anywhere(Box<dyn FnOnce() -> Result<Payload> + Send>),
    OnWorld(WorldWork),
    OnInstance(InstanceWork),
    /// Starts on the loop, once no other background job is running.
    Background(BackgroundWork),
}

/// Work, and the method or the command that asked for it.
pub type NamedWork = (&'static str, Work);

type InstanceWork = Box<dyn FnOnce(&mut Instance, &Caller) -> Result<Progress> + Send>;
type BackgroundWork = Box<dyn FnOnce(&mut Instance, ConnectionId) -> Result<BackgroundTask> + Send>;

/// The commonest work. It lies in the batch itself if it is small, which spares each request an
/// allocation on one thread that another has to free.
pub struct WorldWork {
    act: SmallBox<OnWorld, [usize; 24]>,
    /// It takes about a microsecond, however large the world is.
    pub is_brief: bool,
}

type OnWorld = dyn FnMut(&mut World) -> Result<Payload> + Send;

impl WorldWork {
    #[inline]
    pub fn new(act: impl FnOnce(&mut World) -> Result<Payload> + Send + 'static) -> Self {
        // Only a `Box` can call an `FnOnce` whose size it does not know.
        let mut act = Some(act);
        let once = move |world: &mut World| act.take().expect("work runs once")(world);
        Self { act: smallbox!(once), is_brief: false }
    }

    /// Runs it where it lies, since it is large to move. It must not be run again.
    pub fn run(&mut self, world: &mut World) -> Result<Payload> {
        (self.act)(world)
    }
}

pub enum Progress {
    Replied(Reply),
    /// The connection waits until the instance has the reply.
    Pending,
}

/// [`Work`] whose result is of type `R`.
pub struct Job<R>(pub Work, PhantomData<R>);

impl<R: Serialize + Send + 'static> Job<R> {
    pub fn of(work: Work) -> Self {
        Self(work, PhantomData)
    }

    pub fn anywhere(answer: impl FnOnce() -> Result<R> + Send + 'static) -> Self {
        Self::of(Work::Anywhere(Box::new(|| answer().map(Payload::new))))
    }

    pub fn on_world(act: impl FnOnce(&mut World) -> Result<R> + Send + 'static) -> Self {
        Self::of(Work::OnWorld(WorldWork::new(|world| act(world).map(Payload::new))))
    }

    /// For brief work on one entity, where the engine gives the text of the result.
    #[inline]
    pub fn on_entity(act: impl FnOnce(&mut World) -> Result<PrintedJson> + Send + 'static) -> Self {
        let mut work = WorldWork::new(|world| {
            spans::count_entities(1);
            act(world).map(Payload::printed)
        });
        work.is_brief = true;
        Self::of(Work::OnWorld(work))
    }

    pub fn on_instance(act: impl FnOnce(&mut Instance) -> Result<R> + Send + 'static) -> Self {
        Self::for_caller(|instance, _| Ok(Progress::done(act(instance)?)))
    }

    /// For a reply that depends on the connection, or that may come later.
    pub fn for_caller(
        act: impl FnOnce(&mut Instance, &Caller) -> Result<Progress> + Send + 'static,
    ) -> Self {
        Self::of(Work::OnInstance(Box::new(act)))
    }

    pub fn background(
        prepare: impl FnOnce(&mut Instance) -> Result<BackgroundJob<R>> + Send + 'static,
    ) -> Self {
        Self::background_for_caller(|instance, _| prepare(instance))
    }

    pub fn background_for_caller(
        prepare: impl FnOnce(&mut Instance, ConnectionId) -> Result<BackgroundJob<R>> + Send + 'static,
    ) -> Self {
        Self::of(Work::Background(Box::new(|instance, caller| Ok(prepare(instance, caller)?.0))))
    }
}

impl Progress {
    pub fn done(result: impl Serialize + Send + 'static) -> Self {
        Self::Replied(Reply::Result(Payload::new(result)))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoParams {}
