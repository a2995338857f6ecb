//! Turns frames into requests, for all connections.

use std::collections::VecDeque;
use std::time::Instant;

use super::Request;
use crate::journal::Change;
use crate::json::Parser;
use crate::methods;
use crate::protocol::{Access, Call, Dialect, Envelope, ReplyTo, Tokens, lend_arrays};
use crate::refusal::{Code, Refusal, unless_it_panics};
use crate::robosim;
use throng_engine::internal::Cells;

/// Decoded requests take up to 18 times their weight in memory. Once this much waits for the loop,
/// each connection decodes one request at a time, and only a short one.
const WAITING_BYTES_MAX: usize = 96 << 20;
/// An array takes no more once it is decoded, where JSON takes many times as much.
const ARRAY_BYTES_A_WEIGHT: usize = 8;

pub struct Decoder {
    tokens: Tokens,
    parser: Parser,
    pub is_journalled: bool,
    /// The weight of the requests that were decoded, and not yet released.
    waiting_bytes: usize,
    /// When the frames that it is given were read.
    pub now: Option<Instant>,
}

impl Decoder {
    pub fn new(tokens: Tokens) -> Self {
        Self {
            tokens,
            parser: Parser::default(),
            is_journalled: false,
            waiting_bytes: 0,
            now: None,
        }
    }

    pub fn is_overloaded(&self) -> bool {
        self.waiting_bytes > WAITING_BYTES_MAX
    }

    pub fn release(&mut self, weight_bytes: usize) {
        self.waiting_bytes -= weight_bytes;
    }

    /// Like [`Self::decode`], for a frame that cannot be read whole.
    pub fn refuse(
        &self,
        dialect: Dialect,
        frame: &[u8],
        refusal: Refusal,
        requests: &mut VecDeque<Request>,
    ) -> bool {
        let (reply_to, admitted) = match dialect {
            Dialect::Robosim => (ReplyTo::Robosim, true),
            Dialect::Native => {
                let (id, token) = Envelope::skim(frame);
                (ReplyTo::Native(id), token.is_some_and(|it| self.tokens.admit(it).is_some()))
            }
        };
        requests.push_back(Request::refused(reply_to, refusal));
        admitted
    }

    /// Adds one request to `requests`, since it is too large to hand back cheaply, and says whether
    /// it had a valid token. A panic costs this request alone.
    pub fn decode(
        &mut self,
        dialect: Dialect,
        (frame, arrays): (&[u8], Vec<Cells>),
        requests: &mut VecDeque<Request>,
    ) -> bool {
        let (len_before, array_bytes) =
            (requests.len(), arrays.iter().map(|it| it.bytes().len()).sum::<usize>());
        let decoded = unless_it_panics(|| {
            Ok(match dialect {
                Dialect::Native => self.decode_line(frame, arrays, requests),
                Dialect::Robosim => {
                    requests.push_back(decode_message(frame, self.is_journalled));
                    true
                }
            })
        });
        let admitted = decoded.unwrap_or_else(|refusal| {
            self.parser = Parser::default();
            requests.truncate(len_before);
            self.refuse(dialect, frame, refusal, requests)
        });
        // Even that of a refusal, whose id may be as long as its text.
        let Request { weight_bytes, arrived, .. } = &mut requests[len_before];
        *arrived = self.now;
        *weight_bytes = frame.len().max(*weight_bytes) + array_bytes / ARRAY_BYTES_A_WEIGHT;
        self.waiting_bytes += *weight_bytes;
        admitted
    }

    fn decode_line(
        &mut self,
        line: &[u8],
        arrays: Vec<Cells>,
        requests: &mut VecDeque<Request>,
    ) -> bool {
        let parsed = self.parser.parse(line, |request, value_count| {
            let Envelope { id, token, call } = Envelope::open(request, line);
            let (reply_to, access) =
                (ReplyTo::Native(id), token.and_then(|token| self.tokens.admit(token)));
            let found = match (access, call) {
                (_, Err(refusal)) if refusal.code == Code::Parse => Err(refusal),
                (None, _) => Err(Refusal::new(Code::Unauthorized, "the token is missing or wrong")),
                (Some(access), call) => {
                    call.and_then(|call| Ok((methods::table().find(call.method)?, call, access)))
                }
            };
            let refusal = match found {
                Ok((method, Call { params, epoch, is_binary, .. }, access)) => {
                    let is_change = !method.read_only;
                    let change = (is_change && self.is_journalled)
                        .then(|| Change::native(method.name, params, &arrays, line.len()));
                    let prepared = match arrays.is_empty() && !is_binary {
                        true => method.prepare(params, access),
                        false => lend_arrays(arrays, is_binary, || method.prepare(params, access)),
                    };
                    match prepared.and_then(|work| Ok((work, change.transpose()?))) {
                        Ok((work, change)) => {
                            let (name, weight_bytes) =
                                (method.name, value_count.weight_bytes(line.len()));
                            requests.push_back(Request {
                                name,
                                reply_to,
                                access,
                                epoch,
                                weight_bytes,
                                arrived: None,
                                work,
                                is_change,
                                adds_tick: method.adds_tick,
                                change,
                            });
                            return true;
                        }
                        Err(refusal) => {
                            requests.push_back(Request {
                                name: method.name,
                                ..Request::refused(reply_to, refusal)
                            });
                            return true;
                        }
                    }
                }
                Err(refusal) => refusal,
            };
            requests.push_back(Request::refused(reply_to, refusal));
            access.is_some()
        });
        parsed.unwrap_or_else(|refusal| self.refuse(Dialect::Native, line, refusal, requests))
    }
}

fn decode_message(frame: &[u8], is_journalled: bool) -> Request {
    let (reply_to, access) = (ReplyTo::Robosim, Access::Full);
    match robosim::count_values(frame)
        .and_then(|value_count| Ok((value_count, robosim::prepare(frame)?)))
    {
        Ok((value_count, (name, work))) => {
            let weight_bytes = value_count.weight_bytes(frame.len());
            let change =
                is_journalled.then(|| Change { dialect: Dialect::Robosim, bytes: frame.into() });
            Request {
                name,
                reply_to,
                access,
                epoch: None,
                weight_bytes,
                arrived: None,
                work,
                is_change: false,
                adds_tick: false,
                change,
            }
        }
        Err(refusal) => Request::refused(reply_to, refusal),
    }
}
