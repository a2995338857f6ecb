//! `throng ncat`: a line-by-line client of the robosim dialect.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::client::split_command;
use crate::json::UntypedMap;
use crate::protocol::write_robosim_frame;

const EXAMPLES: &str = "Examples:
  echo sim_get_state | throng ncat localhost -p 42069";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Usually `localhost`
    host: String,
    /// The instance's --robosim-port
    #[arg(short, long)]
    port: u16,
    /// Print only the replies, with no greeting on a terminal
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let Args { host, port, .. } = args;
    let mut stream = TcpStream::connect((host.as_str(), *port))
        .with_context(|| format!("cannot connect to {host}:{port}; is --robosim-port set?"))?;
    stream.set_nodelay(true)?;
    if !args.json && io::IsTerminal::is_terminal(&io::stdin()) {
        eprintln!("Connected to {host}:{port}. Type NAME [JSON]; `help` lists the commands.");
    }
    let mut status = ExitCode::SUCCESS;
    for (index, line) in io::stdin().lines().enumerate() {
        let line = line.context("cannot read stdin")?;
        let Some((name, json)) = split_command(&line) else { continue };
        match serde_json::from_str(json.unwrap_or("{}")) {
            Ok(UntypedMap(mut request)) => {
                request.insert("cmd".into(), name.into());
                let reply = exchange(&mut stream, &request).context("the connection broke")?;
                writeln!(io::stdout(), "{reply}")?;
            }
            Err(error) => {
                eprintln!("error: line {}: the arguments are no JSON object: {error}", index + 1);
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}

/// Gives the reply as JSON, in which binary data is a list of its bytes.
fn exchange(stream: &mut TcpStream, request: &Map<String, Value>) -> Result<String> {
    let mut frame = Vec::new();
    write_robosim_frame(request, &mut frame);
    stream.write_all(&frame)?;
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let mut body = Vec::new();
    stream.take(u32::from_be_bytes(length).into()).read_to_end(&mut body)?;
    let mut json = serde_json::Serializer::new(Vec::new());
    serde_transcode::transcode(&mut rmp_serde::Deserializer::new(&body[..]), &mut json)?;
    Ok(String::from_utf8(json.into_inner())?)
}
