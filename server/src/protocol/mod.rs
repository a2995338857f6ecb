//! The shape of messages in both dialects: frames, tokens, request envelopes and replies.

mod arrays;
mod envelope;
mod frames;
mod peer;
mod reply;
mod token;

pub use arrays::{
    ARRAY_BYTES_MAX, ARRAYS_MAX, ArrayHeader, lend_arrays, take_array, wants_arrays, write_array,
};
pub use envelope::{Call, Envelope, RequestId};
pub use frames::{Frame, Frames, REQUEST_BYTES_MAX, write_robosim_frame};
pub use peer::{Caller, ConnectionId, Peer};
pub use reply::{Binary, Payload, Reply, ReplyTo, StreamId, encode_within};
pub use token::{Access, Tokens, random_secret, same_secret};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// JSON lines, each with a token.
    Native,
    /// Length-prefixed MessagePack, with no token.
    Robosim,
}
