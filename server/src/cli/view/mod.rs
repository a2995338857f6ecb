//! `throng view`: serves the inspector's page, and passes its requests on to an instance.

mod guard;
mod page;

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{StatusCode, header::CONTENT_TYPE};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use tokio::net::TcpListener;

use super::client::InstanceChoice;
use super::relay::{self, Relay, Relayed};
use crate::json::UntypedMap;
use crate::refusal::{Code, Refusal};
use crate::registry::{self, Entry};
use guard::Guard;

/// The largest sample is 15 MB.
const REPLY_BYTES_MAX: usize = 32 << 20;

/// All that the page asks for. None of them ends the process, or touches a file without a `path`.
const METHODS: [&str; 25] = [
    "info",
    "schema",
    "world.summary",
    "resources.list",
    "resource.set",
    "entities.sample",
    "grid.image",
    "entities.list",
    "entities.stats",
    "entities.write",
    "entity.get",
    "entity.despawn",
    "component.set",
    "component.remove",
    "controls.list",
    "control.invoke",
    "program.get",
    "program.load",
    "sim.pause",
    "sim.resume",
    "sim.step",
    "sim.speed",
    "logs.get",
    "perf.get",
    "perf.hud",
];

const EXAMPLES: &str = "Examples:
  throng view
  throng view --instance boids --port 8080";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The inspector's port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    instance: InstanceChoice,
}

/// The instance that is being inspected, or that last was.
struct Inspected {
    entry: Mutex<Entry>,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let inspected = Inspected { entry: args.instance.find()?.into() };
    relay::run(async {
        let port = args.port.unwrap_or(0);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
        let guard = Guard::new()?;
        let router = routes(&guard.root(), inspected);
        writeln!(io::stdout(), "http://{}{}", listener.local_addr()?, guard.root())?;
        eprintln!(
            "Open that address in a browser. Ctrl-C stops the inspector, and not the instance."
        );
        axum::serve(listener, router.layer(from_fn_with_state(guard, guard::admit))).await?;
        Ok(ExitCode::SUCCESS)
    })
}

fn routes(root: &str, inspected: Inspected) -> Router {
    let router = page::routes(root);
    let router = router.route(root.trim_end_matches('/'), get(Redirect::temporary(root)));
    let router = router.route(&format!("{root}examples"), get(examples));
    router.route(&format!("{root}call"), post(call)).with_state(Arc::new(inspected))
}

async fn examples() -> Response {
    let examples = throng_language::EXAMPLES
        .iter()
        .map(|it| serde_json::json!({"name": it.name, "about": it.about(), "source": it.source}));
    json(StatusCode::OK, serde_json::Value::from_iter(examples).to_string())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    method: String,
    #[serde(default)]
    params: UntypedMap,
    /// The world that the page was showing.
    epoch: Option<u64>,
}

/// Answers with the result, or with a refusal and a status that says whose it is.
async fn call(State(inspected): State<Arc<Inspected>>, body: Bytes) -> Response {
    let Call { method, params, epoch } = match serde_json::from_slice(&body) {
        Ok(call) => call,
        Err(error) => {
            return refuse(StatusCode::BAD_REQUEST, Refusal::new(Code::Parse, error.to_string()));
        }
    };
    if !METHODS.contains(&method.as_str()) {
        let cause = format!("the inspector does not pass on {method:?}");
        return refuse(StatusCode::FORBIDDEN, Refusal::new(Code::Forbidden, cause));
    }
    if params.0.contains_key("path") {
        let cause = "path: the inspector touches no file";
        return refuse(StatusCode::FORBIDDEN, Refusal::new(Code::Forbidden, cause));
    }
    match inspected.relay().ask(epoch, &method, &params.0, REPLY_BYTES_MAX).await {
        Ok(Relayed::Result(result)) => json(StatusCode::OK, result),
        Ok(Relayed::Refused(refusal)) => refuse(StatusCode::UNPROCESSABLE_ENTITY, refusal),
        Ok(Relayed::TooLong) => {
            let cause = format!("the result is over {} MiB", REPLY_BYTES_MAX >> 20);
            refuse(StatusCode::UNPROCESSABLE_ENTITY, Refusal::limit(cause))
        }
        Err(error) => {
            inspected.look_again();
            refuse(StatusCode::BAD_GATEWAY, Refusal::new(Code::Io, format!("{error:#}")))
        }
    }
}

fn refuse(status: StatusCode, refusal: Refusal) -> Response {
    json(status, serde_json::json!(refusal).to_string())
}

fn json(status: StatusCode, body: String) -> Response {
    (status, [(CONTENT_TYPE, "application/json")], body).into_response()
}

impl Inspected {
    fn relay(&self) -> Relay {
        let entry = self.entry.lock().unwrap_or_else(PoisonError::into_inner);
        Relay { address: entry.address(), token: entry.tokens.token.clone() }
    }

    /// Once the instance has gone, turns to one of the same name.
    fn look_again(&self) {
        let mut entry = self.entry.lock().unwrap_or_else(PoisonError::into_inner);
        let [pid, name] = [entry.listing.pid.to_string(), entry.listing.name.clone()];
        let same = registry::find(Some(&pid)).or_else(|_| registry::find(Some(&name)));
        if let (Ok(found), None) = (same, entry.tunnel) {
            *entry = found;
        }
    }
}
