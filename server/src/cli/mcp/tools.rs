//! Describes each method as a tool.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::methods::Method;
use crate::refusal::{Result, at_most};

/// The one tool that is no method.
pub const INSTANCES: &str = "instances";
/// The one argument that is no param.
pub const INSTANCE: &str = "instance";

/// Events that are taken are gone, so no more are taken than a result has room for.
const EVENTS_MAX: u64 = 400;
/// Pixels. Clients scale a larger picture down.
const PICTURE_SIZE_MAX: f64 = 1536.0;

/// The params that make a result shorter, and how.
const NARROWINGS: [(&str, &str); 8] = [
    ("name", "give a `name`"),
    ("limit", "lower `limit`"),
    ("lines", "lower `lines`"),
    ("k", "lower `k`"),
    ("ids", "leave out `ids`"),
    ("fields", "ask for fewer `fields`"),
    ("where", "select fewer entities with `where`, or summarise them with entities_stats"),
    ("requests", "send fewer `requests` at once"),
];

pub fn name_of(method: &Method) -> String {
    method.name.replace('.', "_")
}

pub fn instances() -> Tool {
    let about = "Lists the running instances. Other tools take the name, pid or port of one.";
    tool(INSTANCES.into(), about, json!({"type": "object", "properties": {}}), true)
}

pub fn of(method: &Method) -> Tool {
    let mut schema = method.params_schema().clone();
    simplify_types(&mut schema);
    schema["properties"][INSTANCE] = json!({
        "type": "string",
        "description": "The name, pid or port of an instance. Needed only if several are running.",
    });
    let mut about = method.about;
    if let Some(params) = schema["properties"].as_object_mut()
        && params.shift_remove("every").is_some()
    {
        params.shift_remove("count");
        about = about.split(" `every`").next().unwrap_or(about);
    }
    tool(name_of(method), about, schema, method.read_only)
}

fn tool(name: String, about: &'static str, schema: Value, read_only: bool) -> Tool {
    let schema: JsonObject = serde_json::from_value(schema).expect("params are an object");
    let hints = ToolAnnotations::new().read_only(read_only).open_world(false);
    Tool::new(name, about, schema).with_annotations(hints)
}

/// Gives each param one type where that will do. Some clients take a list of types for none, and
/// then send a string.
fn simplify_types(schema: &mut Value) {
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let params = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for (name, param) in params {
        let Some(Value::Array(types)) = param.get_mut("type") else { continue };
        types.retain(|kind| kind != "null" || required.contains(&json!(name)));
        // A string only stands in for a list of one, or for an id.
        if types.len() == 1 || *types == ["array", "string"] || *types == ["integer", "string"] {
            param["type"] = types.swap_remove(0);
        }
    }
}

/// Turns a tool's arguments into the method's params.
pub fn prepare(method: &Method, arguments: &mut JsonObject) -> Result<()> {
    let is_tag = arguments.get("component").is_some_and(|it| it == "Tag");
    for (name, argument) in &mut *arguments {
        let kind = &method.params_schema()["properties"][name]["type"];
        let is_text =
            kind == "string" || *kind == json!(["string", "null"]) || is_tag && name == "value";
        // What such a client sends for a list or an object.
        let unquoted =
            argument.as_str().filter(|_| !is_text).and_then(|it| it.parse::<Value>().ok());
        if let Some(value @ (Value::Array(_) | Value::Object(_))) = unquoted {
            *argument = value;
        }
    }
    let number = |name| arguments.get(name).and_then(Value::as_f64);
    match method.name {
        "screenshot" => {
            _ = at_most("max_size", number("max_size").unwrap_or(0.0), PICTURE_SIZE_MAX)?
        }
        "events.take" if number("limit").is_none_or(|it| it > EVENTS_MAX as f64) => {
            arguments.insert("limit".into(), EVENTS_MAX.into());
        }
        _ => {}
    }
    Ok(())
}

/// Advice on getting a shorter result.
pub fn narrowing(method: &Method) -> String {
    let params = &method.params_schema()["properties"];
    let ways = NARROWINGS.iter().filter(|(param, _)| params.get(param).is_some());
    let ways: Vec<&str> = ways.map(|(_, advice)| *advice).collect();
    if ways.is_empty() {
        "ask for a part of it with entities_read".into()
    } else {
        ways.join(", or ")
    }
}
