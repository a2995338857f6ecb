//! Turns frames into requests, for all connections.

use super::Request;
use crate::json::Parser;
use crate::methods::{self, NamedWork};
use crate::protocol::{Access, Dialect, Envelope, ReplyTo, RequestId, Tokens};
use crate::refusal::{Code, Refusal, Result};
use crate::robosim;

/// Decoded requests take up to 18 times their weight in memory. Once this much waits for the loop,
/// each connection decodes one request at a time, and only a short one.
const WAITING_BYTES_MAX: usize = 96 << 20;

pub struct Decoder {
    tokens: Tokens,
    parser: Parser,
    /// The weight of the requests that were decoded, and not yet released.
    waiting_bytes: usize,
}

impl Decoder {
    pub fn new(tokens: Tokens) -> Self {
        Self { tokens, parser: Parser::default(), waiting_bytes: 0 }
    }

    pub fn is_crowded(&self) -> bool {
        self.waiting_bytes > WAITING_BYTES_MAX
    }

    pub fn release(&mut self, weight_bytes: usize) {
        self.waiting_bytes -= weight_bytes;
    }

    /// Like [`Self::decode`], for a frame that there is no room for.
    pub fn turn_down(&self, dialect: Dialect, frame: &[u8]) -> (bool, Request) {
        let (reply_to, admitted) = match dialect {
            Dialect::Robosim => (ReplyTo::Robosim, true),
            Dialect::Native => {
                let (id, token) = Envelope::skim(frame);
                (ReplyTo::Native(id), token.is_some_and(|it| self.tokens.admit(it).is_some()))
            }
        };
        let refusal = Refusal::limit("too many long requests are waiting; try again");
        (admitted, Request::refused(reply_to, refusal))
    }

    /// Also says whether the request had a valid token.
    pub fn decode(&mut self, dialect: Dialect, frame: &[u8]) -> (bool, Request) {
        let (reply_to, access, census, work) = match dialect {
            Dialect::Robosim => {
                let census = robosim::census(frame);
                let work = census.clone().and_then(|_| robosim::prepare(frame));
                (ReplyTo::Robosim, Some(Access::Full), census.unwrap_or_default(), work)
            }
            Dialect::Native => {
                let (id, access, work) = self.decode_line(frame);
                (ReplyTo::Native(id), access, self.parser.census, work)
            }
        };
        let request = match work.map(|work| (work, access.unwrap_or(Access::ReadOnly))) {
            Ok(((name, work), access)) => Request {
                name,
                reply_to,
                access,
                weight_bytes: census.weight_bytes(frame.len()),
                work,
            },
            // Its id may be as long as its text.
            Err(refusal) => {
                Request { weight_bytes: frame.len(), ..Request::refused(reply_to, refusal) }
            }
        };
        self.waiting_bytes += request.weight_bytes;
        (access.is_some(), request)
    }

    fn decode_line(&mut self, line: &[u8]) -> (RequestId, Option<Access>, Result<NamedWork>) {
        let admit = |token: Option<&str>| token.and_then(|token| self.tokens.admit(token));
        let parsed = self.parser.parse(line, |request| {
            let Envelope { id, token, call } = Envelope::open(request, line);
            let access = admit(token);
            let work = match (access, call) {
                (_, Err(refusal)) if refusal.code == Code::Parse => Err(refusal),
                (None, _) => Err(Refusal::new(Code::Unauthorized, "the token is missing or wrong")),
                (Some(access), call) => call.and_then(|(name, params)| {
                    let method = methods::find(name)?;
                    Ok((method.name, method.prepare(params, access)?))
                }),
            };
            (id, access, work)
        });
        parsed.unwrap_or_else(|refusal| {
            let (id, token) = Envelope::skim(line);
            (id, admit(token), Err(refusal))
        })
    }
}
