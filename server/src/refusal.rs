//! Why a request was turned down.

use std::{fmt, io, path::Path};

use serde::{Deserialize, Serialize};
pub use throng_engine::ErrorCode as Code;
use throng_engine::Fault;
pub use throng_engine::internal::unknown_name as unknown;
use throng_language::{CompileError, Diagnostic};

/// Messages quote what the client sent, which may be megabytes long.
const MESSAGE_BYTES_MAX: usize = 2_000;

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

/// The members of a reply that has no result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    #[serde(rename = "error")]
    pub message: String,
    pub code: Code,
    /// Which request of a `batch` failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    /// All that is wrong with a program.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub diagnostics: Box<[Diagnostic]>,
}

impl Refusal {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let mut message = message.into();
        if message.len() > MESSAGE_BYTES_MAX {
            // The subject of a message is at its start, and the advice at its end.
            let head = message.floor_char_boundary(MESSAGE_BYTES_MAX / 2);
            let tail = message.ceil_char_boundary(message.len() - MESSAGE_BYTES_MAX / 2);
            message = format!("{}…{}", &message[..head], &message[tail..]);
        }
        Self { message, code, index: None, diagnostics: Box::default() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::Invalid, message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(Code::Limit, message)
    }

    pub fn from_io(path: &Path, error: &io::Error) -> Self {
        let code = match error.kind() {
            io::ErrorKind::NotFound => Code::NotFound,
            _ => Code::Io,
        };
        Self::new(code, error.to_string()).at(path.display())
    }

    /// Blames a file. What is wrong with its syntax is not wrong with the request's.
    pub fn in_file(self, path: &Path) -> Self {
        let code = if self.code == Code::Parse { Code::Invalid } else { self.code };
        Self::new(code, self.message).at(path.display())
    }

    /// Puts the place where it happened before the message.
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { message: Self::new(self.code, format!("{place}: {}", self.message)).message, ..self }
    }
}

/// Passes `value` on, unless it is over the limit of the param `name`.
pub fn at_most<T: PartialOrd + fmt::Display>(name: &str, value: T, max: T) -> Result<T> {
    if value > max {
        return Err(Refusal::limit(format!("{name}: {value} is over the limit of {max}")));
    }
    Ok(value)
}

/// Turns a panic, which the panic hook has logged, into a refusal.
#[inline]
pub fn unless_it_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Refusal::new(Code::Fault, "the request panicked; see logs.get")))
}

impl From<throng_engine::Error> for Refusal {
    fn from(error: throng_engine::Error) -> Self {
        Self::new(error.code, error.message)
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self::new(Code::Fault, fault.to_string())
    }
}

impl From<Refusal> for throng_engine::Error {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.code, refusal.message)
    }
}

impl From<CompileError> for Refusal {
    fn from(error: CompileError) -> Self {
        Self { diagnostics: error.diagnostics().into(), ..Self::invalid(error.to_string()) }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}
