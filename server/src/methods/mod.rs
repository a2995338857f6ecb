//! The methods of the native dialect. [`table`] lists them, and the other modules hold their
//! params, results and handlers.

mod about;
mod batch;
mod bulk;
mod entity;
mod events;
mod files;
mod params;
mod pictures;
mod queries;
mod resource;
mod sim;
mod space;
mod table;
mod timings;

use std::marker::PhantomData;
use std::sync::LazyLock;

use schemars::JsonSchema;
use schemars::generate::{Contract, SchemaSettings};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use smallbox::{SmallBox, smallbox};
use throng_engine::World;

pub use params::NoParams;
pub use queries::StatsParams;
pub use table::{all, find};

use crate::instance::{Errand, Instance, Outing};
use crate::json::Json;
use crate::protocol::{Access, Caller, ConnectionId, Payload, Reply};
use crate::refusal::{Code, Refusal, Result};

pub struct Method {
    pub name: &'static str,
    pub about: &'static str,
    /// It leaves the world, the clock, the camera, event feeds, files and the process as they are.
    pub read_only: bool,
    params_schema: LazyLock<Value>,
    result_schema: LazyLock<Value>,
    bind: Bind,
}

type Bind = Box<dyn Fn(Json) -> Result<Work> + Send + Sync>;

/// A request whose params have been read, ready to be applied.
pub enum Work {
    Refuse(Refusal),
    /// Needs nothing from the loop, so it is answered even while a tick is stuck.
    Anywhere(Box<dyn FnOnce() -> Result<Payload> + Send>),
    OnWorld(WorldWork),
    OnInstance(InstanceWork),
    /// Starts on the loop, once no other errand is out.
    Errand(ErrandWork),
}

/// Work, and the method or the command that asked for it.
pub type NamedWork = (&'static str, Work);

type InstanceWork = Box<dyn FnOnce(&mut Instance, &Caller) -> Result<Progress> + Send>;
type ErrandWork = Box<dyn FnOnce(&mut Instance, ConnectionId) -> Result<Outing> + Send>;

/// The commonest work. It lies in the parcel itself if it is small, which spares each request an
/// allocation on one thread that another has to free.
pub struct WorldWork(SmallBox<OnWorld, [usize; 16]>);

type OnWorld = dyn FnMut(&mut World) -> Result<Payload> + Send;

impl WorldWork {
    fn new(act: impl FnOnce(&mut World) -> Result<Payload> + Send + 'static) -> Self {
        // Only a `Box` can call an `FnOnce` whose size it does not know.
        let mut act = Some(act);
        Self(smallbox!(move |world: &mut World| act.take().expect("`run` consumes it")(world)))
    }

    pub fn run(mut self, world: &mut World) -> Result<Payload> {
        self.0(world)
    }
}

pub enum Progress {
    Replied(Reply),
    /// The connection waits until the instance owes it the reply.
    Pending,
}

/// [`Work`] whose result is of type `R`.
pub struct Job<R>(pub Work, PhantomData<R>);

pub trait Params: DeserializeOwned + JsonSchema + Send + 'static {}
impl<T: DeserializeOwned + JsonSchema + Send + 'static> Params for T {}

pub trait Outcome: Serialize + JsonSchema + Send + 'static {}
impl<T: Serialize + JsonSchema + Send + 'static> Outcome for T {}

impl Method {
    /// The handler runs on the I/O thread: it checks what it can, and says what is to be done where.
    fn changes<P: Params, R: Outcome>(
        name: &'static str,
        handler: fn(P) -> Result<Job<R>>,
        about: &'static str,
    ) -> Self {
        Self {
            name,
            about,
            read_only: false,
            params_schema: LazyLock::new(|| schema_of::<P>(Contract::Deserialize)),
            result_schema: LazyLock::new(|| schema_of::<R>(Contract::Serialize)),
            bind: Box::new(move |params| Ok(handler(params.read()?)?.0)),
        }
    }

    fn reads<P: Params, R: Outcome>(
        name: &'static str,
        handler: fn(P) -> Result<Job<R>>,
        about: &'static str,
    ) -> Self {
        Self { read_only: true, ..Self::changes(name, handler, about) }
    }

    pub fn params_schema(&self) -> &Value {
        &self.params_schema
    }

    pub fn prepare(&self, params: Json, access: Access) -> Result<Work> {
        if access == Access::ReadOnly && !self.read_only {
            let cause = format!("{} is not read-only, and this is the read token", self.name);
            return Err(Refusal::new(Code::Forbidden, cause));
        }
        (self.bind)(params)
    }
}

impl<R: Serialize + Send + 'static> Job<R> {
    fn of(work: Work) -> Self {
        Self(work, PhantomData)
    }

    pub fn anywhere(answer: impl FnOnce() -> Result<R> + Send + 'static) -> Self {
        Self::of(Work::Anywhere(Box::new(|| answer().map(Payload::new))))
    }

    pub fn on_world(act: impl FnOnce(&mut World) -> Result<R> + Send + 'static) -> Self {
        Self::of(Work::OnWorld(WorldWork::new(|world| act(world).map(Payload::new))))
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

    pub fn errand(pack: impl FnOnce(&mut Instance) -> Result<Errand<R>> + Send + 'static) -> Self {
        Self::errand_for_caller(|instance, _| pack(instance))
    }

    pub fn errand_for_caller(
        pack: impl FnOnce(&mut Instance, ConnectionId) -> Result<Errand<R>> + Send + 'static,
    ) -> Self {
        Self::of(Work::Errand(Box::new(|instance, caller| Ok(pack(instance, caller)?.0))))
    }
}

impl Progress {
    pub fn done(result: impl Serialize + Send + 'static) -> Self {
        Self::Replied(Reply::Result(Payload::new(result)))
    }
}

/// A schema that stands alone, with no references.
fn schema_of<T: JsonSchema>(contract: Contract) -> Value {
    let mut settings = SchemaSettings::draft2020_12();
    (settings.contract, settings.inline_subschemas, settings.meta_schema) = (contract, true, None);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value()
}
