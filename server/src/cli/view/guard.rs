//! Keeps out other users, who lack the secret, and other pages, whatever they have learnt.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderName, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::protocol::{random_secret, same_secret};
use crate::same_origin;

const SAFEGUARDS: [(HeaderName, &str); 3] = [
    // The address holds the secret. With `no-referrer`, some browsers send `Origin: null`.
    (REFERRER_POLICY, "same-origin"),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (CACHE_CONTROL, "no-store"),
];

#[derive(Clone)]
pub struct Guard {
    secret: Arc<str>,
}

/// Lets the editor add its styles to the page of one response.
#[derive(Clone)]
pub struct StyleNonce(pub String);

pub async fn admit(State(guard): State<Guard>, mut request: Request, next: Next) -> Response {
    let Ok(nonce) = random_secret() else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    let policy = [(CONTENT_SECURITY_POLICY, policy(&nonce))];
    request.extensions_mut().insert(StyleNonce(nonce));
    match guard.objection(&request) {
        Some(cause) => (StatusCode::FORBIDDEN, policy, SAFEGUARDS, cause).into_response(),
        None => (policy, SAFEGUARDS, next.run(request).await).into_response(),
    }
}

fn policy(nonce: &str) -> String {
    format!(
        "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; \
         connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; \
         frame-ancestors 'none'"
    )
}

impl Guard {
    pub fn new() -> Result<Self, getrandom::Error> {
        Ok(Self { secret: random_secret()?.into() })
    }

    /// How every path begins.
    pub fn root(&self) -> String {
        format!("/{}/", self.secret)
    }

    fn objection(&self, request: &Request) -> Option<&'static str> {
        let offered = request.uri().path().split('/').nth(1).unwrap_or_default();
        let lacks_secret = !same_secret(offered, &self.secret);
        same_origin::objection(request.headers())
            .or(lacks_secret.then_some("Use the whole address that `throng view` printed.\n"))
    }
}
