//! Parsers of flags' values.

use std::time::Duration;

use serde_json::Value;
use throng_engine::World;

use crate::json::Untyped;

/// A whole number as people type it: `1000000`, `1_000_000`, `1e6`, `1M` or `1000k`.
pub fn count(text: &str) -> Result<usize, &'static str> {
    /// Beyond this an f64 is not exact, and no world is as large.
    const MAX: f64 = (1u64 << 53) as f64;
    let digits = text.replace('_', "");
    let scientific = match digits.split_at_checked(digits.len().saturating_sub(1)) {
        Some((number, "k" | "K")) => format!("{number}e3"),
        Some((number, "m" | "M")) => format!("{number}e6"),
        _ => digits,
    };
    let number = scientific.parse::<f64>().ok();
    let whole = number.filter(|number| (0.0..=MAX).contains(number) && number.fract() == 0.0);
    whole.map(|whole| whole as usize).ok_or("expected a whole number such as 500, 250k or 1.5M")
}

pub fn entity_limit(text: &str) -> Result<usize, String> {
    match count(text)? {
        limit @ ..=World::ENTITIES_MAX => Ok(limit),
        _ => Err(format!("no world holds more than {} entities", World::ENTITIES_MAX)),
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (1e-3..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, from 0.001 to 1e9")
}

/// `PATH=VALUE`, where a value that is not JSON is a string.
pub fn setting(text: &str) -> Result<(String, Value), &'static str> {
    let (path, value) =
        text.split_once('=').ok_or("expected a setting such as Physics.substeps=8")?;
    let value = value.trim();
    Ok((
        path.trim().into(),
        serde_json::from_str(value).map_or_else(|_| value.into(), |Untyped(json)| json),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_take_suffixes_and_refuse_fractions() {
        for text in ["1100000", "1_100_000", "1.1e6", "1.1M", "1100k"] {
            assert_eq!(count(text), Ok(1_100_000), "{text}");
        }
        for text in ["", "k", "-1", "1.5", "1.0001k", "1,000", "inf", "nan", "1e30", "1é"] {
            assert!(count(text).is_err(), "{text}");
        }
    }
}
