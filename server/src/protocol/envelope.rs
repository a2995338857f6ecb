//! The outside of a native request: `id`, `token`, `method`, `params`, `epoch` and `binary`.

use crate::json::{Json, Raw};
use crate::refusal::{Code, Refusal, Result, unknown};

const KEYS: [&str; 6] = ["id", "token", "method", "params", "epoch", "binary"];

/// A request's `id`, as it was written.
#[derive(Clone, Debug)]
pub enum RequestId {
    Null,
    /// The usual case, which needs no allocation.
    Counter(u64),
    Verbatim(Box<str>),
}

pub struct Envelope<'a> {
    pub id: RequestId,
    pub token: Option<&'a str>,
    pub call: Result<Call<'a>>,
}

pub struct Call<'a> {
    pub method: &'a str,
    pub params: Json<'a>,
    /// That of the world which the request is meant for.
    pub epoch: Option<u64>,
    /// Whether the long lists of its result are to be arrays.
    pub is_binary: bool,
}

impl<'a> Envelope<'a> {
    /// Opens `request`, which was parsed from `line`.
    #[inline]
    pub fn open(request: Json<'a>, line: &'a [u8]) -> Self {
        let Some(members) = request.members() else {
            let call = Err(Refusal::new(Code::Parse, "a request is a JSON object"));
            return Self { id: RequestId::Null, token: None, call };
        };
        let [mut id, mut token, mut method, mut params, mut epoch, mut binary] = [None; KEYS.len()];
        let mut complaint = None;
        for (key, value) in members {
            let known = match key {
                "id" => &mut id,
                "token" => &mut token,
                "method" => &mut method,
                "params" => &mut params,
                "epoch" => &mut epoch,
                "binary" => &mut binary,
                _ => {
                    complaint.get_or_insert_with(|| unknown("request key", key, KEYS));
                    continue;
                }
            };
            match known {
                None => *known = Some(value),
                Some(_) => _ = complaint.get_or_insert_with(|| format!("`{key}` is given twice")),
            }
        }
        let given = |value: Option<Json<'a>>| value.filter(|json| !json.is_null());
        let (id, params, epoch) = (given(id), given(params), given(epoch));
        let id = match id.map(Json::as_positive_integer) {
            None => RequestId::Null,
            Some(Some(counter)) => RequestId::Counter(counter),
            Some(None) => Raw::new(line).map_or(RequestId::Null, verbatim_id),
        };
        let call = match (complaint, method.and_then(Json::as_str)) {
            (Some(complaint), _) => Err(Refusal::invalid(complaint)),
            (None, None) => Err(Refusal::invalid("`method` is required, as a string")),
            (None, Some(method)) => {
                let params = params.unwrap_or(Json::EMPTY_OBJECT);
                let epoch = epoch.map(Json::read).transpose().map_err(|it| it.at("epoch"));
                let binary =
                    given(binary).map_or(Ok(false), Json::read).map_err(|it| it.at("binary"));
                epoch.and_then(|epoch| Ok(Call { method, params, epoch, is_binary: binary? }))
            }
        };
        Self { id, token: token.and_then(Json::as_str), call }
    }

    /// The id and the token of a line, even one that nests too deeply or holds an unusable number.
    pub fn skim(line: &'a [u8]) -> (RequestId, Option<&'a str>) {
        let Ok(request) = Raw::new(line) else { return (RequestId::Null, None) };
        (verbatim_id(request), request.get("token").and_then(Raw::read))
    }
}

fn verbatim_id(request: Raw) -> RequestId {
    let id = request.get("id").and_then(|id| str::from_utf8(id.bytes()).ok());
    id.map_or(RequestId::Null, |id| RequestId::Verbatim(id.into()))
}
