//! Parsers of flags' values.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use throng_engine::World;

use crate::json::Untyped;

/// A whole number as people type it: `1000000`, `1_000_000`, `1e6`, `1M` or `1000k`.
pub fn count(text: &str) -> Result<usize, &'static str> {
    /// Beyond this an f64 is not exact, and no world is as large.
    const MAX: f64 = (1u64 << 53) as f64;
    let whole = scaled(text).filter(|number| *number <= MAX && number.fract() == 0.0);
    whole.map(|whole| whole as usize).ok_or("expected a whole number such as 500, 250k or 1.5M")
}

/// The same with a fraction. It is finite, and not negative.
pub fn scaled(text: &str) -> Option<f64> {
    let digits = text.replace('_', "");
    let scientific = match digits.split_at_checked(digits.len().saturating_sub(1)) {
        Some((number, "k" | "K")) => format!("{number}e3"),
        Some((number, "m" | "M")) => format!("{number}e6"),
        _ => digits,
    };
    scientific.parse().ok().filter(|number| (0.0..=f64::MAX).contains(number))
}

/// Of requests a second.
pub fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = scaled(text.trim().trim_end_matches("/s")).filter(|it| (1e-3..=1e9).contains(it));
    rate.ok_or("expected a rate such as 500 or 20k, from 0.001 to 1e9")
}

pub fn rates(text: &str) -> Result<RangeInclusive<f64>, &'static str> {
    let (low, high) = text.split_once("..").ok_or("expected two rates, such as 1k..500k")?;
    Some(rate(low)?..=rate(high)?).filter(|it| !it.is_empty()).ok_or("the lower rate comes first")
}

/// `5%` or `0.05`, as a share.
pub fn share(text: &str) -> Result<f64, &'static str> {
    let share = match text.strip_suffix('%') {
        Some(percent) => scaled(percent).map(|it| it / 1e2),
        None => scaled(text).filter(|it| *it < 1.0),
    };
    share.ok_or("expected a share such as 5% or 0.05")
}

/// Such as `500MB`, `4G` or `2GiB`.
pub fn bytes(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = text[number.len()..].trim_end_matches('b');
    let (prefix, base) = unit.strip_suffix('i').map_or((unit, 1e3), |it| (it, 1_024f64));
    let power = ["", "k", "m", "g", "t"].iter().position(|it| *it == prefix);
    let size = number
        .trim()
        .parse()
        .ok()
        .zip(power)
        .map(|(it, power): (f64, _)| it * base.powi(power as i32));
    size.filter(|it| (1e6..1e18).contains(it))
        .map(|it| it as u64)
        .ok_or("expected a size such as 500MB or 4GB, of 1MB at least")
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

pub fn seconds_or_none(text: &str) -> Result<Duration, &'static str> {
    if text.parse() == Ok(0.0) { Ok(Duration::ZERO) } else { seconds(text) }
}

pub fn named_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, path) =
        text.split_once('=').ok_or("expected a name and a file, such as homes=homes.csv")?;
    Ok((name.trim().into(), path.into()))
}

pub fn point(text: &str) -> Result<[f64; 3], &'static str> {
    let numbers: Option<Vec<f64>> = text
        .split(',')
        .map(|it| it.trim().parse().ok().filter(|it: &f64| it.is_finite()))
        .collect();
    numbers
        .and_then(|it| it.try_into().ok())
        .ok_or("expected three numbers, such as 500000,0,4649776")
}

/// Cuts a list at the commas that are outside brackets and strings, since its items may be expressions.
pub fn list(text: &str) -> Vec<String> {
    let (mut depth, mut is_quoted) = (0, false);
    let items = text.split(|next| {
        is_quoted ^= next == '"';
        depth += i32::from(!is_quoted && "([{".contains(next))
            - i32::from(!is_quoted && ")]}".contains(next));
        next == ',' && depth == 0 && !is_quoted
    });
    items.map(|it| it.trim().to_owned()).collect()
}

/// `PATH=VALUE`, where a value that is not JSON is a string.
pub fn setting(text: &str) -> Result<(String, Value), &'static str> {
    let (path, value) =
        text.split_once('=').ok_or("expected a setting such as Physics.substeps=8")?;
    Ok((path.trim().into(), json_or_text(value.trim())))
}

pub fn json_or_text(text: &str) -> Value {
    serde_json::from_str(text).map_or_else(|_| text.into(), |Untyped(json)| json)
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
