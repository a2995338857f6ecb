//! Several requests as one transaction.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use throng_engine::internal::PrintedJson;
use throng_engine::spans;

use super::method::Table;
use super::params::Members;
use crate::json::Json;
use crate::protocol::{Access, Payload, encode_within, lend_arrays};
use crate::refusal::{Refusal, Result, at_most};
use crate::work::{Job, Work, WorldWork};

const FAMILIES: [&str; 4] = ["entity.", "entities.", "component.", "resource."];
/// No tick runs during a batch, so these two bound how long it can stop the world.
const REQUESTS_MAX: usize = 100_000;
const SCANS_MAX: usize = 1_000;
const RESULT_BYTES_MAX: usize = 64 << 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    /// Calls of `entity.*`, `entities.*`, `component.*` and `resource.*`, but no streams.
    // Each is read where it lies.
    #[schemars(with = "Vec<Call>")]
    requests: Vec<IgnoredAny>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Call {
    method: String,
    // Read where it lies, once the method is known.
    #[serde(rename = "params")]
    #[schemars(with = "Option<Members>")]
    _params: Option<IgnoredAny>,
}

pub fn batch(Batch { requests }: Batch, params: Json, table: &Table) -> Result<Job<Vec<Value>>> {
    at_most("the number of requests", requests.len(), REQUESTS_MAX)?;
    let (mut edits, mut scans) = (Vec::new(), 0);
    for (index, request) in
        params.get("requests").and_then(Json::items).into_iter().flatten().enumerate()
    {
        let (method, edit) = prepare(request, table).map_err(blame(index))?;
        scans += usize::from(method.starts_with("entities."));
        edits.push((method, edit));
    }
    at_most("the number of `entities.*` requests", scans, SCANS_MAX)?;

    Ok(Job::of(Work::OnWorld(WorldWork::new(|world| {
        world.transaction(|world| {
            let mut list = Vec::from("[");
            for (index, (method, mut edit)) in edits.into_iter().enumerate() {
                let _span = spans::request(method);
                list.extend((index > 0).then_some(b','));
                let result = edit.run(world).map_err(blame(index))?;
                encode_within(&result, &mut list, RESULT_BYTES_MAX).map_err(|_| {
                    let cause = format!("the results are over {} MiB", RESULT_BYTES_MAX >> 20);
                    blame(index)(Refusal::limit(cause))
                })?;
            }
            list.push(b']');
            Ok(Payload::printed(PrintedJson(list)))
        })
    }))))
}

/// Also gives the method's name.
fn prepare(request: Json, table: &Table) -> Result<(&'static str, WorldWork)> {
    let method = table.find(&request.read::<Call>()?.method)?;
    if !FAMILIES.iter().any(|family| method.name.starts_with(family)) {
        let families = FAMILIES.map(|family| format!("{family}*")).join(", ");
        return Err(Refusal::invalid(format!("a batch takes {families}; not {}", method.name)));
    }
    let params = request.get("params").filter(|it| !it.is_null()).unwrap_or(Json::EMPTY_OBJECT);
    match lend_arrays(Vec::new(), false, || method.prepare(params, Access::Full))? {
        Work::OnWorld(edit) => Ok((method.name, edit)),
        _ => Err(Refusal::invalid("a batch cannot start a stream")),
    }
}

fn blame(index: usize) -> impl Fn(Refusal) -> Refusal {
    move |refusal| Refusal { index: Some(index), ..refusal.at(format!("requests.{index}")) }
}
