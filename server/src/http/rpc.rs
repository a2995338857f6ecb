//! `POST /rpc`. Each request gets a connection to the wire, so it has the wire's limits and order.

use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::post;
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::json::{BYTE_ORDER_MARK, Raw};
use crate::metrics;
use crate::protocol::{REQUEST_BYTES_MAX, Tokens};
use crate::refusal::{Code, Refusal, Result};

pub struct Wire {
    pub tokens: Tokens,
    /// Once the world has been loaded.
    pub port: OnceLock<u16>,
    /// Each request holds a clone.
    pub under_way: Arc<()>,
}

struct Replies {
    connection: BufReader<TcpStream>,
    _under_way: Arc<()>,
}

struct Line {
    bytes: Vec<u8>,
    refusal: Option<Code>,
    is_of_stream: bool,
    is_last: bool,
}

pub fn routes(wire: Arc<Wire>) -> Router {
    Router::new().route("/rpc", post(call)).with_state(wire)
}

async fn call(State(wire): State<Arc<Wire>>, headers: HeaderMap, body: Body) -> Response {
    let request = match admit(&wire.tokens, &headers, body).await {
        Ok(request) => request,
        Err(refusal) => {
            metrics::with(|it| it.count_request("refused", Some(refusal.code)));
            return refuse(status(refusal.code), &refusal);
        }
    };
    exchange(&wire, &request).await.unwrap_or_else(|error| {
        refuse(StatusCode::SERVICE_UNAVAILABLE, &Refusal::new(Code::Io, error.to_string()))
    })
}

/// Gives the wire's line.
async fn admit(tokens: &Tokens, headers: &HeaderMap, body: Body) -> Result<Vec<u8>> {
    let words = headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
    let token = words.filter(|it| it.0.eq_ignore_ascii_case("bearer")).map(|it| it.1.trim());
    let token = token.filter(|it| tokens.admit(it).is_some()).ok_or_else(|| {
        Refusal::new(
            Code::Unauthorized,
            "the token is missing or wrong; send `Authorization: Bearer TOKEN`",
        )
    })?;
    let body = to_bytes(body, REQUEST_BYTES_MAX).await.map_err(|_| {
        Refusal::limit(format!("a request may have {} MiB at most", REQUEST_BYTES_MAX >> 20))
    })?;
    let request = Raw::new(body.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&body));
    let request =
        request.map_err(|error| Refusal::new(Code::Parse, format!("not JSON: {error}")))?;
    let members =
        request.members().ok_or_else(|| Refusal::new(Code::Parse, "a request is a JSON object"))?;
    let mut line = format!(r#"{{"token":{}"#, json!(token)).into_bytes();
    for (key, value) in members.filter(|it| it.0 != "token") {
        if key == "binary" && value.bytes() == b"true" {
            return Err(Refusal::invalid("binary: arrays travel only on the wire's own port"));
        }
        line.extend(format!(",{}:", json!(key)).bytes());
        // In JSON, a raw newline is only ever white space.
        line.extend(value.bytes().iter().filter(|it| **it != b'\n'));
    }
    line.extend(b"}\n");
    Ok(line)
}

async fn exchange(wire: &Wire, request: &[u8]) -> io::Result<Response> {
    let port = wire.port.get().ok_or_else(|| io::Error::other("the world is loading"))?;
    let connection = BufReader::new(TcpStream::connect((Ipv4Addr::LOCALHOST, *port)).await?);
    let mut replies = Replies { connection, _under_way: wire.under_way.clone() };
    replies.connection.write_all(request).await?;
    let Line { bytes, refusal, is_of_stream, is_last } = replies.next().await?;
    if !is_of_stream {
        return Ok(respond(
            refusal.map_or(StatusCode::OK, status),
            "application/json",
            bytes.into(),
        ));
    }
    let rest = stream::try_unfold((replies, is_last), async |(mut replies, has_ended)| {
        let line = if has_ended { None } else { Some(replies.next().await?) };
        io::Result::Ok(line.map(|it| (it.bytes, (replies, it.is_last))))
    });
    Ok(respond(
        StatusCode::OK,
        "application/jsonl",
        Body::from_stream(stream::iter([Ok(bytes)]).chain(rest)),
    ))
}

impl Replies {
    async fn next(&mut self) -> io::Result<Line> {
        let mut bytes = Vec::new();
        self.connection.read_until(b'\n', &mut bytes).await?;
        let reply = Raw::new(&bytes).map_err(|_| io::Error::other("the instance is stopping"))?;
        let (refusal, is_of_stream) =
            (reply.get("code").and_then(Raw::read), reply.get("stream").is_some());
        let is_last = refusal.is_some()
            || is_of_stream && reply.get("result").and_then(|it| it.get("done")).is_some();
        Ok(Line { bytes, refusal, is_of_stream, is_last })
    }
}

fn status(code: Code) -> StatusCode {
    match code {
        Code::Unauthorized => StatusCode::UNAUTHORIZED,
        Code::Forbidden => StatusCode::FORBIDDEN,
        Code::NotFound | Code::UnknownMethod => StatusCode::NOT_FOUND,
        Code::Conflict => StatusCode::CONFLICT,
        Code::Limit => StatusCode::UNPROCESSABLE_ENTITY,
        Code::Io | Code::Fault => StatusCode::INTERNAL_SERVER_ERROR,
        _ => StatusCode::BAD_REQUEST,
    }
}

fn refuse(status: StatusCode, refusal: &Refusal) -> Response {
    respond(status, "application/json", format!("{}\n", json!(refusal)).into())
}

fn respond(status: StatusCode, content_type: &'static str, body: Body) -> Response {
    let challenge = (status == StatusCode::UNAUTHORIZED).then_some((WWW_AUTHENTICATE, "Bearer"));
    let headers = [(CONTENT_TYPE, content_type), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
    (status, headers, AppendHeaders(challenge), body).into_response()
}
