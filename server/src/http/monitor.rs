//! `/healthz`, `/readyz` and `/metrics`.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use tokio::sync::{Semaphore, oneshot};

use crate::endpoint::Message;
use crate::memory;
use crate::metrics::{self, Metrics, Stage};

/// A scrape waits so long for the loop, and then has the world's figures of the scrape before.
const LOOP_PATIENCE: Duration = Duration::from_millis(250);
/// How many may be in the inbox of a loop that is stuck.
const QUESTIONS_MAX: usize = 16;

pub fn routes(stuck_after: Duration, to_loop: Sender<Message>) -> Router {
    let (metrics, questions) = (metrics::enable(), Arc::new(Semaphore::new(QUESTIONS_MAX)));
    let scrape = move || async move {
        if let Ok(question) = questions.try_acquire_owned() {
            let (answer, answered) = oneshot::channel();
            to_loop.send(Message::Scraped(Box::new(move || drop((answer, question))))).ok();
            tokio::time::timeout(LOOP_PATIENCE, answered)
                .await
                .map(|it: Result<(), _>| it.ok())
                .ok();
        }
        metrics.resident_bytes.set(memory::resident_bytes() as i64);
        ([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], metrics.text())
    };
    Router::new()
        .route("/healthz", get(move || async move { verdict(stuck(metrics, stuck_after)) }))
        .route(
            "/readyz",
            get(move || async move {
                verdict(unready(metrics).or_else(|| stuck(metrics, stuck_after)))
            }),
        )
        .route("/metrics", get(scrape))
}

fn stuck(metrics: &Metrics, stuck_after: Duration) -> Option<String> {
    let time = metrics.busy_time();
    (time > stuck_after)
        .then(|| format!("stuck in one tick or request for {:.1} s", time.as_secs_f64()))
}

/// It gives no fault's message, since it needs no token.
fn unready(metrics: &Metrics) -> Option<String> {
    match metrics.health().stage {
        Stage::Serving => None,
        Stage::Loading => Some("loading".into()),
        Stage::Faulted => Some("faulted; `info` says why".into()),
        Stage::Stopping => Some("stopping".into()),
    }
}

fn verdict(objection: Option<String>) -> (StatusCode, String) {
    objection
        .map_or((StatusCode::OK, "ok\n".into()), |it| (StatusCode::SERVICE_UNAVAILABLE, it + "\n"))
}
