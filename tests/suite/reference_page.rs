//! Writes docs/methods.md from the results of `methods` and `schema`.

use serde_json::Value;

use crate::harness::items;

const INTRODUCTION: &str = "\
# Methods

<!-- Generated from the method table by `THRONG_UPDATE=1 cargo test generated`. -->

Every method, component, resource and event of the stock `throng`. [The wire](wire.md) says how to
call them, and what selectors, stats and generators are. [`schemas/`](../schemas) has the same as
JSON Schemas; so has the `schema` method, which includes a model's own types.

A name that ends in `?` is optional. The read token admits the methods marked *read-only*. A field
of a component or a resource that has no default must be given when that is made.
";

const SELECTOR: [&str; 5] = ["entities", "with", "without", "where", "within"];

pub fn render(methods: &Value, schemas: &Value) -> String {
    let mut page = format!("{INTRODUCTION}\n| Method | Does |\n|---|---|\n");
    for method in items(methods) {
        let (name, about) = (text(&method["name"]), text(&method["about"]));
        page += &format!("| [`{name}`](#{}) | {about} |\n", name.replace('.', ""));
    }
    for method in items(methods) {
        let (name, about) = (text(&method["name"]), text(&method["about"]));
        let (params, result) =
            (&schemas["methods"][name]["params"], &schemas["methods"][name]["result"]);
        let mark = if method["read_only"] == true { " *Read-only.*" } else { "" };
        page += &format!("\n## {name}\n\n{about}{mark}\n");
        let takes_selector = params["properties"].get("within").is_some();
        page += &table("Param", params, |name| !(takes_selector && SELECTOR.contains(&name)));
        if takes_selector {
            page += "\nTakes a [selector](wire.md#selectors).\n";
        }
        page += &format!("\nReturns `{}`.\n", outline(result));
        page += &notes(result);
    }
    for (group, title) in
        [("components", "Components"), ("resources", "Resources"), ("events", "Events")]
    {
        page += &format!("\n## {title}\n");
        for (name, schema) in schemas[group].as_object().unwrap() {
            page += &format!(
                "\n### {name}\n\n{}\n{}",
                description(schema),
                table("Field", schema, |_| true).replace("?` |", "` |")
            );
        }
    }
    page
}

fn table(heading: &str, object: &Value, is_shown: impl Fn(&str) -> bool) -> String {
    let rows = members(object).filter(|(name, _)| is_shown(name)).map(|(name, schema)| {
        let default = schema.get("default").filter(|it| !it.is_null()).map(|it| format!("`{it}`"));
        let (name, shape) = (marked(object, name), outline(schema).replace(" or null", ""));
        format!(
            "| `{name}` | `{shape}`{} | {} | {} |\n",
            range(schema),
            default.unwrap_or_default(),
            description(schema)
        )
    });
    match rows.collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => format!("\n| {heading} | Type | Default | Meaning |\n|---|---|---|---|\n{rows}"),
    }
}

/// What the members of a result mean, where their names do not say.
fn notes(result: &Value) -> String {
    let object = if result["items"].is_object() { &result["items"] } else { result };
    let described = members(object).filter(|(_, schema)| schema.get("description").is_some());
    let lines: String =
        described.map(|(name, it)| format!("- `{name}`: {}\n", description(it))).collect();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}

/// Unless it is only that of the type.
fn range(schema: &Value) -> String {
    match (schema["minimum"].as_f64(), schema["maximum"].as_f64()) {
        (Some(min), Some(max)) if max <= 1e7 => format!(", {min} to {max}"),
        _ => String::new(),
    }
}

/// A schema in a few words, such as `{total, entities: [id]}`.
fn outline(schema: &Value) -> String {
    let either = |choices: Vec<String>| choices.join(" or ");
    if let Some(choices) =
        schema.get("enum").map(items).or(schema.get("const").map(std::slice::from_ref))
    {
        return either(choices.iter().map(Value::to_string).collect());
    }
    if let Some(choices) =
        schema.get("anyOf").or(schema.get("oneOf")).filter(|_| schema["properties"].is_null())
    {
        return either(items(choices).iter().map(outline).collect());
    }
    let kinds =
        schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    match kinds.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
        [] | [_, _, _, _, ..] => "any".into(),
        ["integer", "string", ..] => "id".into(),
        ref kinds => either(kinds.iter().map(|kind| outline_as(kind, schema)).collect()),
    }
}

fn outline_as(kind: &str, schema: &Value) -> String {
    match kind {
        "array" if schema["maxItems"].is_u64() && schema["minItems"] == schema["maxItems"] => {
            format!("[{} × {}]", outline(&schema["items"]), schema["maxItems"])
        }
        "array" => format!("[{}]", outline(&schema["items"])),
        "object" if schema["additionalProperties"].is_object() => {
            format!("{{NAME: {}}}", outline(&schema["additionalProperties"]))
        }
        "object" if schema["properties"].is_object() => {
            let each = members(schema).map(|(name, member)| match outline(member) {
                inner if inner.contains('{') => {
                    format!("{}: {}", marked(schema, name), inner.trim_end_matches(" or null"))
                }
                _ => marked(schema, name),
            });
            format!("{{{}}}", each.collect::<Vec<_>>().join(", "))
        }
        _ => kind.into(),
    }
}

/// Its own members, and then those that only some of its variants have.
fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let richest_variant = object["oneOf"].as_array().and_then(|variants| variants.last());
    [object]
        .into_iter()
        .chain(richest_variant)
        .filter_map(|it| it["properties"].as_object())
        .flatten()
}

fn marked(object: &Value, name: &str) -> String {
    let requires =
        |it: &Value| it["required"].as_array().is_some_and(|names| names.contains(&name.into()));
    let variants = object["oneOf"].as_array();
    let is_required = requires(object) || variants.is_some_and(|it| it.iter().all(requires));
    format!("{name}{}", if is_required { "" } else { "?" })
}

fn description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
