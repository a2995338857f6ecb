//! Conditions on a stream's own results, such as `Unit.hp.mean < 5`.

use serde::Serialize;
use serde_json::Value;
use throng_engine::internal::{Condition, Demand, Operator, Percentile, axis, excerpt};

use crate::refusal::{Refusal, Result, at_most, unknown};

const CONDITIONS_MAX: usize = 16;
/// A path may leave these out from its start.
const WRAPPERS: [&str; 3] = ["fields", "resources", "value"];
/// Results leave these out when they are zero.
const COUNTS: [&str; 4] = ["other_groups", "in_other_groups", "without_key", "other_values"];
/// A summary of nothing lacks these, and the percentiles.
const FIGURES: [&str; 8] = ["min", "max", "mean", "stddev", "bins", "below", "above", "histograms"];

pub struct When {
    test: Test,
    /// What the result's `value` may also be called.
    resource: Option<String>,
}

enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Compare(String, Demand),
}

impl When {
    /// One of each inner list must hold.
    pub fn new(texts: Vec<Vec<String>>, resource: Option<String>) -> Result<Self> {
        let counts = texts
            .iter()
            .flatten()
            .map(|it| 1 + it.matches("&&").count() + it.matches("||").count());
        at_most("when: the number of conditions", counts.sum(), CONDITIONS_MAX)?;
        let one =
            |text: &str| parse(text).map_err(|it| it.at(format_args!("when {:?}", excerpt(text))));
        let all = |text: &str| text.split("&&").map(one).collect::<Result<_>>().map(Test::All);
        let any = |texts: &Vec<String>| {
            texts
                .iter()
                .flat_map(|it| it.split("||"))
                .map(all)
                .collect::<Result<_>>()
                .map(Test::Any)
        };
        Ok(Self { test: Test::All(texts.iter().map(any).collect::<Result<_>>()?), resource })
    }

    /// A path that no such result could have is an error, whatever the other conditions come to.
    pub fn holds(&self, result: &impl Serialize) -> Result<bool> {
        // By way of text, so that a stored 0.1 equals a typed one.
        let result = serde_json::to_string(result).and_then(|it| serde_json::from_str(&it));
        let result: Value = result.map_err(|error| Refusal::invalid(error.to_string()))?;
        self.passes(&self.test, &result)
    }

    fn passes(&self, test: &Test, result: &Value) -> Result<bool> {
        match test {
            Test::All(tests) => {
                tests.iter().try_fold(true, |all, it| Ok(all & self.passes(it, result)?))
            }
            Test::Any(tests) => {
                tests.iter().try_fold(false, |any, it| Ok(any | self.passes(it, result)?))
            }
            Test::Compare(path, demand) => {
                let met = self.find(result, path).and_then(|found| meets(&found, demand));
                met.map_err(|it| it.at(format_args!("when: {}", excerpt(path))))
            }
        }
    }

    fn find(&self, result: &Value, path: &str) -> Result<Value> {
        match self.resource.as_ref().and_then(|name| after(path, name)) {
            Some(rest) => follow(&result["value"], "", rest),
            None => follow(result, "", path),
        }
    }
}

/// A field that is an expression may have spaces and operators in it, so the path ends at the
/// first place from which the rest is a comparison with one value.
fn parse(text: &str) -> Result<Test> {
    const PATH_BYTES_MAX: usize = 4_096;
    let demand = |rest: &str| Condition::parse(&format!("_ {rest}")).map(|it| it.demand);
    let ends = text.match_indices([' ', '=', '!', '<', '>']).map(|it| it.0);
    let mut ends = ends.take_while(|_| text.len() <= PATH_BYTES_MAX);
    match ends
        .find_map(|end| Some(Test::Compare(text[..end].trim().into(), demand(&text[end..]).ok()?)))
    {
        Some(found) => Ok(found),
        None => Ok(Condition::parse(text).map(|it| Test::Compare(it.path.into(), it.demand))?),
    }
}

/// What follows `start` in a path, if it starts so.
fn after<'a>(path: &'a str, start: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(start)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
}

/// `name` is that of `value` in its parent. What there is none of just now is null, or 0 if it is a count.
fn follow(value: &Value, name: &str, path: &str) -> Result<Value> {
    let first = path.split('.').next().unwrap_or(path);
    match value {
        _ if path.is_empty() || value.is_null() => Ok(value.clone()),
        Value::Array(items) => {
            let index = axis(first).or(first.parse().ok());
            let named = items.iter().find(|it| it["name"] == first);
            match index.and_then(|it| items.get(it)).or(named) {
                Some(item) => follow(item, first, after(path, first).unwrap_or_default()),
                None => Err(Refusal::invalid(format!("{name} has no item {first:?}"))),
            }
        }
        Value::Object(members) => {
            let fitting =
                members.iter().filter_map(|(key, member)| Some((member, key, after(path, key)?)));
            let is_empty = members.get("count").is_some_and(|it| it == 0);
            match fitting.min_by_key(|(.., rest)| rest.len()) {
                Some((member, key, rest)) => follow(member, key, rest),
                None if path.contains(['<', '>', '=']) && ["values", "groups"].contains(&name) => {
                    Err(Refusal::invalid("join conditions with && or ||"))
                }
                None if name == "values" || COUNTS.contains(&path) => Ok(0.into()),
                None if name == "groups" => Ok([".entities", ".count"]
                    .iter()
                    .any(|it| path.ends_with(it))
                    .then_some(0)
                    .into()),
                None if is_empty && first == "values" => Ok(0.into()),
                None if is_empty
                    && (FIGURES.contains(&first) || Percentile::parse(first).is_some()) =>
                {
                    Ok(Value::Null)
                }
                None => {
                    let wrappers = WRAPPERS.iter().filter_map(|key| members.get_key_value(*key));
                    let mut inner = wrappers.map(|(key, member)| follow(member, key, path));
                    let is_deeper =
                        |it: &Result<Value>| it.is_ok() || !path.starts_with(char::is_lowercase);
                    let unknown = || {
                        Err(Refusal::invalid(unknown(
                            "figure",
                            path,
                            members.keys().map(String::as_str),
                        )))
                    };
                    inner
                        .clone()
                        .find(Result::is_ok)
                        .or_else(|| inner.find(is_deeper))
                        .unwrap_or_else(unknown)
                }
            }
        }
        _ => Err(Refusal::invalid(format!("{name} has no parts"))),
    }
}

/// Null meets only `== null`.
fn meets(found: &Value, demand: &Demand) -> Result<bool> {
    let compare = |operator: Operator, wanted: &Value| match (
        found.as_f64().zip(wanted.as_f64()),
        operator,
    ) {
        (Some((found, wanted)), _) => Ok(operator.holds(found, wanted)),
        (None, Operator::Equal) if found.is_null() || wanted.is_null() => Ok(found == wanted),
        _ if found.is_null() => Ok(false),
        _ if wanted.is_null() => Ok(operator == Operator::NotEqual),
        _ if found.is_object() || found.is_array() => {
            Err(Refusal::invalid("it is not one value; name a part of it"))
        }
        (None, Operator::Equal | Operator::NotEqual) if !found.is_number() => {
            Ok((found == wanted) == (operator == Operator::Equal))
        }
        _ => Err(Refusal::invalid(format!("{found} cannot be compared so with {wanted}"))),
    };
    match demand {
        Demand::Compare(operator, wanted) => compare(*operator, wanted),
        Demand::In(values) => {
            values.iter().try_fold(false, |any, it| Ok(any | compare(Operator::Equal, it)?))
        }
    }
}
