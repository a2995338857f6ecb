//! Health, metrics and requests over HTTP. It has a thread of its own, and so answers during a long tick.

mod monitor;
mod rpc;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::sync::Semaphore;

use crate::endpoint::Message;
use crate::protocol::Tokens;
use crate::{logs, same_origin};
use rpc::Wire;

/// On each address. Others wait their turn.
const CONNECTIONS_MAX: usize = 256;
/// A connection that has no request for this long is closed.
const HEADER_TIME_MAX: Duration = Duration::from_secs(10);
const CLOSING_TIME_MAX: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Options {
    /// On 127.0.0.1.
    pub port: Option<u16>,
    /// For health and metrics alone.
    pub metrics_address: Option<SocketAddr>,
    pub stuck_after: Duration,
}

pub struct Http {
    pub port: Option<u16>,
    pub metrics_port: Option<u16>,
    wire: Arc<Wire>,
}

impl Http {
    pub fn open(options: &Options, tokens: Tokens, to_loop: Sender<Message>) -> Result<Self> {
        let wire = Arc::new(Wire { tokens, port: OnceLock::new(), under_way: Arc::default() });
        let monitor = monitor::routes(options.stuck_after, to_loop);
        let local = monitor.clone().merge(rpc::routes(wire.clone())).layer(from_fn(admit));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listen = |address: SocketAddr, routes, what| -> Result<u16> {
            let listener = TcpListener::bind(address)
                .with_context(|| format!("cannot listen on {address}"))?;
            let (address, _context) = (listener.local_addr()?, runtime.enter());
            listener.set_nonblocking(true)?;
            runtime.spawn(serve(listener.try_into()?, routes));
            logs::note(format!("{what} on http://{address}"));
            Ok(address.port())
        };
        let metrics_port = options
            .metrics_address
            .map(|it| listen(it, monitor, "health and metrics"))
            .transpose()?;
        let address = options.port.map(|port| (Ipv4Addr::LOCALHOST, port).into());
        let port =
            address.map(|it| listen(it, local, "health, metrics and requests")).transpose()?;
        thread::Builder::new()
            .name("http".into())
            .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
        Ok(Self { port, metrics_port, wire })
    }

    /// From now on it passes requests on to the wire at this port.
    pub fn connect_to(&self, port: u16) {
        self.wire.port.set(port).ok();
    }
}

impl Drop for Http {
    /// So that the reply to `game.quit` gets out.
    fn drop(&mut self) {
        let start = Instant::now();
        while Arc::strong_count(&self.wire.under_way) > 1 && start.elapsed() < CLOSING_TIME_MAX {
            thread::sleep(Duration::from_millis(5));
        }
        // The last bytes are written just after their request has ended.
        thread::sleep(Duration::from_millis(20));
    }
}

async fn serve(listener: tokio::net::TcpListener, routes: Router) {
    let places = Arc::new(Semaphore::new(CONNECTIONS_MAX));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely the process is out of descriptors.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        stream.set_nodelay(true).ok();
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME_MAX);
        let connection =
            http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes.clone()));
        tokio::spawn(async move { drop((connection.await, place)) });
    }
}

async fn admit(request: Request, next: Next) -> Response {
    match same_origin::objection(request.headers()) {
        Some(cause) => (StatusCode::FORBIDDEN, cause).into_response(),
        None => next.run(request).await,
    }
}
