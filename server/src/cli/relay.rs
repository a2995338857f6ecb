//! How the inspector and the MCP server pass a request on to an instance.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::runtime::Builder;

use super::client::{read_reply, request_line, stream_param};
use crate::refusal::Refusal;

/// Runs a server on this thread until it ends.
pub fn run<T>(server: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(server);
    // A read of standard input cannot be called off, and must not be waited for.
    runtime.shutdown_background();
    outcome
}

/// An instance, and the token to show it.
pub struct Relay {
    pub address: SocketAddr,
    pub token: String,
}

pub enum Relayed {
    Result(String),
    Refused(Refusal),
    /// The request took effect, but its reply was left unread.
    TooLong,
}

impl Relay {
    /// Each request has a connection of its own, so that a slow one holds up no other, and one that
    /// is called off leaves nothing behind. An error means that the instance cannot be reached.
    pub async fn ask(
        &self,
        epoch: Option<u64>,
        method: &str,
        params: &Map<String, Value>,
        reply_bytes_max: usize,
    ) -> Result<Relayed> {
        if let Some(param) = stream_param(method, params) {
            let cause = format!("{param}: there are no streams here; ask again for each result");
            return Ok(Relayed::Refused(Refusal::invalid(cause)));
        }
        let connecting = TcpStream::connect(self.address);
        let mut stream = connecting.await.context("cannot reach the instance")?;
        let (params, mut line) = (serde_json::to_string(params)?, Vec::new());
        let exchange = async {
            stream.set_nodelay(true)?;
            stream.write_all(&request_line(&self.token, epoch, method, params)).await?;
            BufReader::new(stream.take((reply_bytes_max as u64).saturating_add(1)))
                .read_until(b'\n', &mut line)
                .await
        };
        if exchange.await.context("the connection to the instance broke")? > reply_bytes_max {
            return Ok(Relayed::TooLong);
        }
        ensure!(line.ends_with(b"\n"), "the instance closed the connection");
        let reply = read_reply(str::from_utf8(&line)?)?;
        Ok(reply.outcome.map_or_else(Relayed::Refused, Relayed::Result))
    }
}
