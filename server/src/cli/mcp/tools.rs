//! Describes each method as a tool.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::schema;
use crate::json::Untyped;
use crate::methods::{self, Method};
use crate::refusal::{Result, at_most};

/// The one tool that is no method.
pub const INSTANCES: &str = "instances";
/// The one argument that is no param.
pub const INSTANCE: &str = "instance";

/// The one key of an object that stands for another value, in an argument that must be an object.
const WRAPPER: &str = "$value";

/// Some clients take only forty tools, so these come first, and the rest after them.
const MOST_USEFUL: &str = "info world.summary schema screenshot entities.stats entities.list \
    entities.read entity.get sim.step sim.pause sim.resume sim.speed entity.spawn entities.spawn \
    component.set entities.set entities.write component.remove entity.despawn entities.despawn \
    resources.list resource.set camera.set controls.list control.invoke world.reset world.save \
    world.load program.language program.load program.get program.call contacts.list space.raycast \
    space.nearest events.subscribe events.take logs.get batch perf.get scene.save scene.load";

/// About as many as a result has room for.
const EVENTS_MAX: u64 = 400;
const LISTED_ENTITIES: u64 = 25;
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

/// Every method, in the order in which they are offered.
pub fn by_usefulness() -> Vec<&'static Method> {
    let mut methods = Vec::from_iter(methods::table().iter());
    let rank = |method: &Method| MOST_USEFUL.split(' ').position(|name| name == method.name);
    methods.sort_by_key(|method| rank(method).unwrap_or(usize::MAX));
    methods
}

pub fn name_of(method: &Method) -> String {
    method.name.replace('.', "_")
}

pub fn instances() -> Tool {
    let about = "Lists the running instances. Other tools take the name, pid or port of one.";
    tool(INSTANCES.into(), about, json!({"type": "object", "properties": {}}), true)
}

pub fn of(method: &Method) -> Tool {
    let mut schema = schema::portable(method.params_schema());
    let params = method.params_schema()["properties"].as_object().into_iter().flatten();
    for (name, _) in params.filter(|(_, param)| schema::is_untyped(param)) {
        let description = &mut schema["properties"][name]["description"];
        *description = format!(
            "{} Give what is no object, such as a Tag's text or null, as {{{WRAPPER:?}: …}}.",
            description.as_str().unwrap_or_default()
        )
        .into();
    }
    let mut describe =
        |param, about: &str| schema["properties"][param]["description"] = about.into();
    match method.name {
        "entities.list" => {
            describe("limit", &format!("How many at most. By default, {LISTED_ENTITIES}."));
        }
        "screenshot" => {
            describe("path", "Also keeps it in this `.png`, relative to the data directory.");
            describe("max_size", &format!("The width in pixels, up to {PICTURE_SIZE_MAX}."));
        }
        _ => {}
    }
    schema["properties"][INSTANCE] = json!({
        "type": "string",
        "description": "The name, pid or port of an instance. Needed only if several are running.",
    });
    let mut about = method.about;
    let params = schema["properties"].as_object_mut().expect("it has just been given one");
    // `prepare` sets it.
    params.shift_remove("inline");
    if params.shift_remove("when").is_some() {
        // It is a method that can stream, and a tool has one result.
        params.retain(|name, _| name != "every" && name != "count");
        about = about.split(" `every`").next().unwrap_or(about);
    }
    tool(name_of(method), about, schema, method.read_only)
}

fn tool(name: String, about: &'static str, schema: Value, read_only: bool) -> Tool {
    let schema: JsonObject = serde_json::from_value(schema).expect("params are an object");
    let hints = ToolAnnotations::new().read_only(read_only).open_world(false);
    Tool::new(name, about, schema).with_annotations(hints)
}

/// Turns a tool's arguments into the method's params.
pub fn prepare(method: &Method, arguments: &mut JsonObject) -> Result<()> {
    let is_tag = arguments.get("component").is_some_and(|it| it == "Tag");
    for (name, argument) in &mut *arguments {
        let param = &method.params_schema()["properties"][name];
        let kind = &param["type"];
        let is_text =
            kind == "string" || *kind == json!(["string", "null"]) || is_tag && name == "value";
        // Some clients send a list or an object as a string.
        let unquoted = argument.as_str().filter(|_| !is_text).map(serde_json::from_str);
        if let Some(Ok(Untyped(value @ (Value::Array(_) | Value::Object(_))))) = unquoted {
            *argument = value;
        }
        if schema::is_untyped(param)
            && let Some(wrapper) = argument.as_object_mut().filter(|it| it.len() == 1)
            && let Some(value) = wrapper.shift_remove(WRAPPER)
        {
            *argument = value;
        }
    }
    let number = |name| arguments.get(name).and_then(Value::as_f64);
    match method.name {
        "screenshot" => {
            at_most("max_size", number("max_size").unwrap_or(0.0), PICTURE_SIZE_MAX)?;
            arguments.insert("inline".into(), true.into());
        }
        "events.take" if number("limit").is_none_or(|it| it > EVENTS_MAX as f64) => {
            arguments.insert("limit".into(), EVENTS_MAX.into());
        }
        "entities.list" => _ = arguments.entry("limit").or_insert(LISTED_ENTITIES.into()),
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
