//! Keeps other sites' pages from a server on loopback.

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;

pub fn objection(headers: &HeaderMap) -> Option<&'static str> {
    let header = |name| headers.get(name).map(|it| it.to_str().unwrap_or_default());
    let host = header(HOST).unwrap_or_default();
    if !is_loopback(host) {
        Some("The Host must be 127.0.0.1 or localhost.\n")
    } else if header(ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
        Some("The Origin is another page's.\n")
    } else {
        None
    }
}

/// Any port will do, since a tunnel may have another. What matters is that no site owns the name.
fn is_loopback(host: &str) -> bool {
    host.parse().is_ok_and(|it: Authority| ["127.0.0.1", "localhost"].contains(&it.host()))
}
