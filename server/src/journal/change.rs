//! A request as the journal keeps it, which is without its token.

use serde::Serialize;
use serde_json::Value;
use throng_engine::internal::Cells;

use crate::json::Json;
use crate::protocol::{ArrayHeader, Dialect, write_array};
use crate::refusal::{Refusal, Result};

#[derive(Clone)]
pub struct Change {
    pub dialect: Dialect,
    /// Any arrays as on the wire, and then `{method, params}`; or a message of the robosim dialect.
    pub bytes: Vec<u8>,
}

impl Change {
    /// `usual_bytes` is about how long its JSON is.
    pub fn native(
        method: &str,
        params: Json,
        arrays: &[Cells],
        usual_bytes: usize,
    ) -> Result<Self> {
        let mut bytes = Vec::with_capacity(usual_bytes);
        arrays
            .iter()
            .try_for_each(|it| write_array(it, &mut bytes))
            .expect("a vector takes every write");
        Self::with_params(bytes, method, serde_transcode::Transcoder::new(params))
    }

    /// For a change that came as no native request.
    pub fn of(method: &str, params: Value) -> Self {
        Self::with_params(Vec::new(), method, params).expect("a value is JSON")
    }

    fn with_params(mut bytes: Vec<u8>, method: &str, params: impl Serialize) -> Result<Self> {
        #[derive(Serialize)]
        struct Call<'a, P> {
            method: &'a str,
            params: P,
        }
        serde_json::to_writer(&mut bytes, &Call { method, params })
            .map_err(|error| Refusal::invalid(error.to_string()))?;
        Ok(Self { dialect: Dialect::Native, bytes })
    }

    /// The arrays and the JSON of a native one.
    pub fn parts(&self) -> (Vec<Cells>, &[u8]) {
        let (mut arrays, mut rest) = (Vec::new(), &self.bytes[..]);
        while let Some(end) = memchr::memchr(b'\n', rest)
            && let Some(header) = ArrayHeader::parse(&rest[..end])
            && let Some((bytes, after)) = rest[end + 1..].split_at_checked(header.bytes)
        {
            arrays.push((header.read)(bytes));
            rest = after;
        }
        (arrays, rest)
    }
}
