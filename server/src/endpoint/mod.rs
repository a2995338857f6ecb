//! The I/O thread: sockets in, batches of typed requests out.
//!
//! A connection has one [`RequestBatch`], which goes to the loop full of requests and comes back
//! when they are answered. Requests that arrive while it is away are sent after it, and whichever
//! thread has the batch adds them at its end, so they stay in order. [`connection`] and
//! [`connection_table`] take bytes and a time and never touch a socket; [`uring`] and [`poll`] are
//! the two drivers that do.

mod connection;
mod connection_table;
mod decoder;
mod driver;
mod messages;
mod poll;
#[cfg(target_os = "linux")]
mod ring;
#[cfg(target_os = "linux")]
mod uring;

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};
use rustix::process::{Resource, getrlimit, setrlimit};
use socket2::{Domain, Socket, Type};

use crate::protocol::{Dialect, Tokens};
pub use connection::BACKLOG_BYTES_MAX;
use connection_table::{CONNECTIONS_MAX, ConnectionTable};
use driver::{Driver, Listener};
pub use messages::{Delivery, Message, Outbox, Request, RequestBatch};
#[cfg(test)]
pub use {
    connection::{Connection, SocketState},
    decoder::Decoder,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum IoChoice {
    /// io_uring where the system allows it, else poll
    #[default]
    Auto,
    /// io_uring, or fail
    Uring,
    /// The portable driver (epoll or kqueue)
    Poll,
}

#[derive(Default)]
pub struct Options {
    /// Zero is any free port.
    pub port: u16,
    pub robosim_port: Option<u16>,
    pub io: IoChoice,
    pub is_journalled: bool,
}

/// The open endpoint. Dropping it sends what is still unsent, for a moment, and closes it.
pub struct Endpoint {
    pub port: u16,
    pub robosim_port: Option<u16>,
    pub driver_name: &'static str,
    pub outbox: Outbox,
    thread: Option<JoinHandle<()>>,
}

impl Endpoint {
    pub fn open(options: &Options, tokens: Tokens, to_loop: Sender<Message>) -> Result<Self> {
        raise_descriptor_limit();
        let mut listeners = Vec::new();
        let mut listen_on = |port, dialect| -> Result<u16> {
            let socket = listen(port).with_context(|| format!("cannot listen on port {port}"))?;
            let bound = socket.local_addr()?.port();
            listeners.push(Listener { socket, dialect });
            Ok(bound)
        };
        // Before "any free port" is chosen, which might be this one.
        let robosim = options.robosim_port.map(|port| listen_on(port, Dialect::Robosim));
        let robosim_port = robosim.transpose()?;
        let port = listen_on(options.port, Dialect::Native)?;

        let mut driver = choose_driver(options.io)?;
        let driver_name = driver.name();
        let (outbox, deliveries) = messages::outbox(driver.waker());
        let mut decoder = decoder::Decoder::new(tokens);
        decoder.is_journalled = options.is_journalled;
        let mut connections = ConnectionTable::new(decoder, to_loop.clone(), deliveries);
        let thread = thread::Builder::new().name("io".into()).spawn(move || {
            let serve = AssertUnwindSafe(|| driver.run(listeners, &mut connections));
            let outcome = catch_unwind(serve).unwrap_or_else(|_| Err(io::Error::other("a panic")));
            if let Err(error) = outcome {
                to_loop.send(Message::EndpointFailed(error)).ok();
            }
        })?;
        Ok(Self { port, robosim_port, driver_name, outbox, thread: Some(thread) })
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.outbox.close();
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}

fn choose_driver(choice: IoChoice) -> Result<Box<dyn Driver>> {
    match choice {
        IoChoice::Poll => Ok(Box::new(poll::PollDriver::new()?)),
        IoChoice::Uring => uring_driver().context("io_uring is not available; try --io poll"),
        IoChoice::Auto if cfg!(not(target_os = "linux")) => choose_driver(IoChoice::Poll),
        IoChoice::Auto => uring_driver().or_else(|error| {
            eprintln!("io_uring is not available, so the portable driver serves: {error}");
            choose_driver(IoChoice::Poll)
        }),
    }
}

fn uring_driver() -> io::Result<Box<dyn Driver>> {
    #[cfg(target_os = "linux")]
    return Ok(Box::new(uring::UringDriver::new()?));
    #[cfg(not(target_os = "linux"))]
    Err(io::Error::other("it needs Linux"))
}

fn listen(port: u16) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, port)).into())?;
    socket.listen(CONNECTIONS_MAX as i32)?;
    Ok(socket.into())
}

/// The usual soft limit of 1,024 descriptors is less than a full endpoint needs. If it cannot be
/// raised, the last connections wait to be accepted.
pub fn raise_descriptor_limit() {
    let mut limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(u64::MAX).min(4 * CONNECTIONS_MAX as u64);
    limit.current = limit.current.map(|current| current.max(wanted));
    setrlimit(Resource::Nofile, limit).ok();
}
