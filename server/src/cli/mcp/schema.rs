//! Cuts a JSON Schema down to what the API of every model takes.
//!
//! That is one `type` for each value, `items` for each array, and a few plain keywords. Some refuse
//! a whole request over a list of types, a `const`, a `format` or a `default` in any one tool.

use serde_json::{Value, json};

const KEPT_KEYWORDS: [&str; 6] = ["enum", "required", "minimum", "maximum", "minItems", "maxItems"];

/// With one type, which is the first that `schema` admits.
pub fn portable(schema: &Value) -> Value {
    let mut portable = as_kind(schema, kinds(schema).first().unwrap_or(&"string"));
    let default = schema.get("default").filter(|it| !it.is_null() && *it != "");
    let sentences = schema["description"].as_str().map(|it| it.replace('\n', " ")).into_iter();
    let sentences: Vec<_> =
        sentences.chain(default.map(|it| format!("By default, {it}."))).collect();
    if !sentences.is_empty() {
        portable["description"] = sentences.join(" ").into();
    }
    portable
}

/// Whether it admits any JSON at all.
pub fn is_untyped(schema: &Value) -> bool {
    kinds(schema).len() > 3
}

fn kinds(schema: &Value) -> Vec<&str> {
    let listed = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), |it| it);
    listed.iter().filter_map(Value::as_str).filter(|kind| *kind != "null").collect()
}

fn as_kind(schema: &Value, kind: &str) -> Value {
    let mut portable = json!({"type": kind});
    for keyword in KEPT_KEYWORDS.into_iter().filter(|it| schema.get(it).is_some()) {
        portable[keyword] = schema[keyword].clone();
    }
    if let Some(variants) = schema["oneOf"].as_array() {
        portable["enum"] = variants.iter().map(|variant| variant["const"].clone()).collect();
    }
    if let Some(properties) = schema["properties"].as_object() {
        let each =
            properties.iter().map(|(name, property)| (name.clone(), self::portable(property)));
        portable["properties"] = each.collect();
    }
    if kind == "array" {
        portable["items"] = schema.get("items").map_or(json!({"type": "number"}), item);
    }
    portable
}

/// The items of a list may be of several types, as a choice between them.
fn item(schema: &Value) -> Value {
    match kinds(schema)[..] {
        // A string only stands in for an id.
        [] | [_] | ["integer", "string"] => portable(schema),
        ref kinds => json!({"anyOf": Vec::from_iter(kinds.iter().map(|it| as_kind(schema, it)))}),
    }
}
