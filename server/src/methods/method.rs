//! One method, with its schemas and its handler, and a table to look it up in.

use std::sync::LazyLock;

use schemars::JsonSchema;
use schemars::generate::{Contract, SchemaSettings};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::json::Json;
use crate::protocol::Access;
use crate::refusal::{Code, Refusal, Result, unknown};
use crate::work::{Job, Work};

pub struct Table(pub(super) Vec<Method>);

impl Table {
    pub fn iter(&self) -> impl Iterator<Item = &Method> + Clone {
        self.0.iter()
    }

    pub fn find(&self, name: &str) -> Result<&Method> {
        self.iter().find(|method| method.name == name).ok_or_else(|| {
            let cause = unknown("method", name, self.iter().map(|method| method.name));
            Refusal::new(Code::UnknownMethod, cause)
        })
    }
}

pub struct Method {
    pub name: &'static str,
    pub about: &'static str,
    /// It leaves the world, the clock, the camera, event feeds, files and the process as they are.
    pub read_only: bool,
    /// Its reply has the tick beside its result.
    pub adds_tick: bool,
    params_schema: LazyLock<Value>,
    result_schema: LazyLock<Value>,
    bind: Bind,
}

type Bind = Box<dyn Fn(Json) -> Result<Work> + Send + Sync>;

pub trait Params: DeserializeOwned + JsonSchema + Send + 'static {}
impl<T: DeserializeOwned + JsonSchema + Send + 'static> Params for T {}

pub trait Outcome: Serialize + JsonSchema + Send + 'static {}
impl<T: Serialize + JsonSchema + Send + 'static> Outcome for T {}

/// Not a function pointer, so that it is inlined, and its params are not copied on their way in.
pub trait Handler<P, R>: Fn(P) -> Result<Job<R>> + Send + Sync + 'static {}
impl<P, R, F: Fn(P) -> Result<Job<R>> + Send + Sync + 'static> Handler<P, R> for F {}

impl Method {
    /// The handler runs on the I/O thread: it checks what it can, and says what is to be done where.
    pub(super) fn changes<P: Params, R: Outcome>(
        name: &'static str,
        handler: impl Handler<P, R>,
        about: &'static str,
    ) -> Self {
        Self::with_json(name, move |params, _| handler(params), about)
    }

    /// For a handler that reads some of its params itself, from their JSON.
    pub(super) fn with_json<P: Params, R: Outcome>(
        name: &'static str,
        handler: impl Fn(P, Json) -> Result<Job<R>> + Send + Sync + 'static,
        about: &'static str,
    ) -> Self {
        Self {
            name,
            about,
            read_only: false,
            adds_tick: true,
            params_schema: LazyLock::new(|| schema_of::<P>(Contract::Deserialize)),
            result_schema: LazyLock::new(|| schema_of::<R>(Contract::Serialize)),
            bind: Box::new(move |json| match P::deserialize(json) {
                Ok(params) => handler(params, json).map(|job| job.0),
                Err(mismatch) => Err(mismatch.into()),
            }),
        }
    }

    pub(super) fn reads<P: Params, R: Outcome>(
        name: &'static str,
        handler: impl Handler<P, R>,
        about: &'static str,
    ) -> Self {
        Self { read_only: true, adds_tick: false, ..Self::changes(name, handler, about) }
    }

    /// For one that starts or stops the clock, whose result is where that stands.
    pub(super) fn clocks<P: Params, R: Outcome>(
        name: &'static str,
        handler: impl Handler<P, R>,
        about: &'static str,
    ) -> Self {
        Self { adds_tick: false, ..Self::changes(name, handler, about) }
    }

    pub fn params_schema(&self) -> &Value {
        &self.params_schema
    }

    pub fn result_schema(&self) -> &Value {
        &self.result_schema
    }

    #[inline]
    pub fn prepare(&self, params: Json, access: Access) -> Result<Work> {
        if access == Access::ReadOnly && !self.read_only {
            let cause = format!("{} is not read-only, and this is the read token", self.name);
            return Err(Refusal::new(Code::Forbidden, cause));
        }
        (self.bind)(params)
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
