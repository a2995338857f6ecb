//! `--vary`, as it is typed.

use std::num::{NonZeroU32, NonZeroU64};

use crate::cli::values::{count, json_or_text, list, scaled};
use crate::sweep::Variation;

pub fn parse(text: &str) -> Result<(String, Variation), String> {
    let (path, values) =
        text.split_once('=').ok_or("expected a path and values, such as Forest.wind=0,2")?;
    let (path, values) = (path.trim(), values.trim());
    let variation = match values.split_once("..") {
        Some((first, rest)) if let Some(first) = number(first) => {
            let (last, steps) = rest.split_once(':').map_or((rest, None), |it| (it.0, Some(it.1)));
            let last = number(last).filter(|_| !last.starts_with('.'));
            let last = last.ok_or("expected a range such as 0.4..0.8 or 0.4..0.8:9")?;
            match steps.map(number_of_values).transpose()?.map(NonZeroU32::get) {
                Some(1) => return Err("both ends take at least 2 values".into()),
                Some(steps) => Variation::Steps(first, last, steps),
                None => Variation::Range(first, last),
            }
        }
        _ if list(values).iter().any(String::is_empty) => {
            return Err(r#"a value is missing; an empty string is """#.into());
        }
        _ if path == "count" => Variation::List(
            list(values).iter().map(|it| count(it).map(Into::into)).collect::<Result<_, _>>()?,
        ),
        _ => Variation::List(list(values).iter().map(|it| json_or_text(it)).collect()),
    };
    Ok((path.into(), variation))
}

fn number(text: &str) -> Option<f64> {
    let text = text.trim();
    text.strip_prefix('-').map_or_else(|| scaled(text), |it| scaled(it).map(|it| -it))
}

pub fn repeats(text: &str) -> Result<NonZeroU64, &'static str> {
    NonZeroU64::new(count(text.trim())? as u64).ok_or("expected at least 1")
}

pub fn number_of_values(text: &str) -> Result<NonZeroU32, &'static str> {
    repeats(text)?.try_into().map_err(|_| "that is more runs than a sweep may have")
}
