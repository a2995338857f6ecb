//! `throng mcp`, as a client that shares no code with it sees it.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::harness::*;

struct Mcp {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Mcp {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut command = sandbox.command(&format!("mcp {arguments}"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut mcp = Self { process, replies, last_id: 0 };
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let greeting = json!({"serverInfo": {"name": "throng"}, "capabilities": {"tools": {}}});
        assert_holds(&mcp.ask("initialize", hello)["result"], greeting);
        mcp.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        mcp
    }

    fn write(&mut self, message: Value) {
        writeln!(self.process.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut replies = (&mut self.replies).map(|line| line.unwrap().parse::<Value>().unwrap());
        replies.find(|reply| reply["id"] == id).unwrap()
    }

    fn tools(&mut self) -> Value {
        self.ask("tools/list", json!({}))["result"]["tools"].take()
    }

    fn run(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}))["result"].take()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.run(tool, arguments);
        assert_eq!(result["isError"], false, "{tool}: {result}");
        text_of(&result)
    }

    #[track_caller]
    fn refused(&mut self, tool: &str, arguments: Value, code: &str, cause: &str) {
        let result = self.run(tool, arguments);
        let refusal = text_of(&result);
        let has_cause = refusal["error"].as_str().is_some_and(|it| it.contains(cause));
        assert!(
            result["isError"] == true && refusal["code"] == code && has_cause,
            "{tool}: {result}"
        );
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

fn text_of(result: &Value) -> Value {
    items(&result["content"]).last().unwrap()["text"].as_str().unwrap().parse().unwrap()
}

fn tool_name(method: &Value) -> String {
    method["name"].as_str().unwrap().replace('.', "_")
}

#[test]
fn each_method_is_a_tool_and_each_argument_has_a_type() {
    let (server, mut client) = paused();
    let tools = Mcp::start(&server.sandbox, "").tools();
    let methods = client.get("methods");
    assert_eq!(
        (&tools[0]["name"], items(&tools).len()),
        (&json!("instances"), items(&methods).len() + 1)
    );
    for method in items(&methods) {
        let tool = items(&tools).iter().find(|tool| tool["name"] == tool_name(method)).unwrap();
        let schema = json!({"type": "object", "properties": {"instance": {"type": "string"}}});
        let hints = json!({"readOnlyHint": method["read_only"]});
        assert_holds(
            tool,
            json!({"name": tool_name(method), "inputSchema": schema, "annotations": hints}),
        );
        for (name, argument) in tool["inputSchema"]["properties"].as_object().unwrap() {
            assert!(argument.get("type").is_some() && name != "when", "{name} of {tool}");
        }
        let has_every = tool["inputSchema"]["properties"].get("every").is_some();
        assert_eq!(has_every, tool["name"] == "record_start", "{tool}");
    }
    let read = items(&tools).iter().find(|tool| tool["name"] == "entities_read").unwrap();
    assert_eq!(read["inputSchema"]["properties"]["limit"]["type"], "integer");
}

/// Expects only what the APIs of all models take.
fn assert_portable(schema: &Value, place: &str) {
    const PLAIN: [&str; 7] =
        ["description", "required", "enum", "minimum", "maximum", "minItems", "maxItems"];
    assert!(schema["type"].is_string() != schema["anyOf"].is_array(), "{place}: {schema}");
    assert_eq!(schema["type"] == "array", schema["items"].is_object(), "{place}: {schema}");
    for (keyword, value) in schema.as_object().unwrap() {
        match keyword.as_str() {
            "type" => assert_ne!(value, "null", "{place}"),
            "items" => assert_portable(value, place),
            "anyOf" => items(value).iter().for_each(|choice| assert_portable(choice, place)),
            "properties" => {
                value.as_object().unwrap().values().for_each(|it| assert_portable(it, place))
            }
            "enum" => assert!(items(value).iter().all(Value::is_string), "{place}: {schema}"),
            other => assert!(PLAIN.contains(&other), "{place} has {other}"),
        }
    }
}

#[test]
fn every_tool_s_schema_is_one_that_all_clients_take_and_the_useful_ones_come_first() {
    let tools = Mcp::start(&Sandbox::new(), "").tools();
    for tool in items(&tools) {
        assert_portable(&tool["inputSchema"], tool["name"].as_str().unwrap());
    }
    let names = pluck(&tools, "name");
    for name in ["screenshot", "camera_set", "sim_step", "world_save", "events_take", "batch"] {
        assert!(items(&names)[..40].contains(&json!(name)), "{name}");
    }
}

#[test]
fn a_value_that_is_no_object_may_be_wrapped_in_one_and_a_list_fits_by_default() {
    let (server, mut client) = serving("swarm --count 500 --paused");
    let mut mcp = Mcp::start(&server.sandbox, "");
    mcp.call("component_set", json!({"entity": 0, "component": "Tag", "value": {"$value": "a"}}));
    mcp.call("resource_set", json!({"resource": "Bounds", "value": {"$value": null}}));
    assert_eq!(mcp.call("entities_list", json!({}))["entities"][0]["components"]["Tag"], "a");
    assert_eq!(client.get("resources.list")["Bounds"], Value::Null);
}

#[test]
fn a_client_asks_for_stats_steps_and_gets_a_screenshot() {
    let (server, mut client) = serving("battle --count 200 --paused");
    let mut mcp = Mcp::start(&server.sandbox, "");
    let stats = mcp.call("entities_stats", json!({"fields": "Unit.team"}));
    assert_eq!(stats["fields"]["Unit.team"]["values"], json!({"Blue": 100, "Red": 100}));
    assert_eq!(mcp.call("sim_step", json!({"ticks": 5}))["tick"], 5);
    let shot = mcp.run("screenshot", json!({"path": "mcp.png", "max_size": 320}));
    assert_holds(&shot["content"][0], json!({"type": "image", "mimeType": "image/png"}));
    let image = Image::from_base64(&shot["content"][0]["data"]);
    assert!(image == client.screenshot(320) && image.span(Tint::Red).is_some());

    mcp.refused("entity_get", json!({"entity": 999}), "not_found", "999");
    mcp.refused("sim_step", json!({"ticks": "5"}), "invalid", "ticks");
    mcp.refused("entities_stats", json!({"every": 1}), "invalid", "no streams");
    let misspelt = mcp.ask("tools/call", json!({"name": "sim.step"}));
    assert!(misspelt["error"]["message"].as_str().unwrap().contains("sim_step"));
    assert_eq!(client.tick(), 5);
    mcp.process.stdin.take();
    assert!(eventually("it to exit", || mcp.process.try_wait().unwrap()).success());
}

#[test]
fn a_read_only_server_offers_and_does_nothing_that_changes_anything() {
    let (server, mut client) = serving("spinners --paused");
    let mut mcp = Mcp::start(&server.sandbox, "--read-only");
    let (offered, before) = (pluck(&mcp.tools(), "name"), client.get("world.hash"));
    for method in items(&client.get("methods")) {
        let name = tool_name(method);
        assert_eq!(items(&offered).contains(&json!(name)), method["read_only"], "{name}");
        if method["read_only"] == false {
            mcp.refused(&name, json!({}), "forbidden", "read-only");
        }
    }
    assert_eq!(mcp.call("world_hash", json!({})), before);
}

#[test]
fn a_long_result_is_refused_with_advice() {
    let server = Server::start("swarm --count 20k --paused");
    let mut mcp = Mcp::start(&server.sandbox, "");
    mcp.refused("entities_list", json!({"limit": 5_000}), "limit", "over 64 KiB; lower `limit`");
    let spawn = json!({"count": 20_000, "components": {"Tag": "new"}, "ids": true});
    mcp.refused("entities_spawn", spawn, "limit", "took effect");
    // With its `{"Tag":""}`, this is the longest result that fits.
    let longest = "x".repeat((64 << 10) - 10);
    let entity = server.client().spawn(json!({"Tag": longest}));
    assert_eq!(mcp.call("entity_get", json!({"entity": entity}))["Tag"], longest);
    server.client().set(entity, "Tag", json!(longest + "x"));
    mcp.refused("entity_get", json!({"entity": entity}), "limit", "entities_read");
}

#[test]
fn it_finds_instances_as_they_come_and_a_long_step_holds_up_no_other_call() {
    let sandbox = Sandbox::new();
    let mut mcp = Mcp::start(&sandbox, "");
    mcp.refused("info", json!({}), "not_found", "no instance is running");
    let servers = ["one", "two"].map(|name| sandbox.serve(&format!("--paused --name {name}")));
    let listed = mcp.call("instances", json!({}));
    assert!(items(&listed).len() == 2 && !listed.to_string().contains("token"));
    mcp.refused("info", json!({}), "not_found", "pick one with `instance`");
    assert_eq!(mcp.call("info", json!({"instance": servers[1].pid()}))["name"], "two");
    assert_eq!(Mcp::start(&sandbox, "--instance one").call("info", json!({}))["name"], "one");

    let forever = json!({"name": "sim_step", "arguments": {"instance": "one", "ticks": 4e9}});
    mcp.send("tools/call", forever);
    wait_until("the step", || mcp.call("info", json!({"instance": "one"}))["tick"] != 0);
}

#[test]
fn a_list_or_an_object_may_come_as_a_string_but_a_tag_stays_text() {
    let (server, mut client) = serving("battle --count 2 --paused");
    let mut mcp = Mcp::start(&server.sandbox, "");
    for component in ["Unit", "Tag"] {
        mcp.call(
            "component_set",
            json!({"entity": "0", "component": component, "value": r#"{"hp":1}"#}),
        );
    }
    assert_holds(&client.entity(0), json!({"Unit": {"hp": 1}, "Tag": r#"{"hp":1}"#}));
    let stats = mcp.call("entities_stats", json!({"fields": r#"["Unit.hp"]"#}));
    assert_holds(&stats["fields"]["Unit.hp"], json!({"min": 1, "max": 10}));
}

#[test]
fn events_come_a_page_at_a_time_and_pictures_are_bounded_and_cleared_away() {
    let (server, mut client) = serving("swarm --count 20k --paused");
    client.call("events.subscribe", json!({"capacity": 2000}));
    client.step(1);
    let mut mcp = Mcp::start(&server.sandbox, "");
    for remaining in [Some(1_600), Some(1_200), Some(800), Some(400), None] {
        let page = mcp.call("events_take", json!({}));
        assert_eq!((items(&page["events"]).len(), page["remaining"].as_u64()), (400, remaining));
    }

    mcp.refused("screenshot", json!({"max_size": 4096}), "limit", "1536");
    let shot = mcp.run("screenshot", json!({"max_size": 64}));
    let taken: Value = shot["content"][1]["text"].as_str().unwrap().parse().unwrap();
    assert_eq!((taken.get("path"), taken.get("png"), &taken["width"]), (None, None, &json!(64)));
}

#[test]
fn no_key_of_an_argument_is_special() {
    const KEY: &str = "$serde_json::private::RawValue";
    let (server, _client) = paused();
    let spawn = json!({"components": {KEY: r#"{"Tag": "hidden"}"#}});
    Mcp::start(&server.sandbox, "").refused("entity_spawn", spawn, "invalid", KEY);
}

#[test]
fn an_agent_reads_the_language_mends_its_errors_and_calls_its_model() {
    let (server, _client) = paused();
    let mut mcp = Mcp::start(&server.sandbox, "");
    let description = mcp.call("program_language", json!({}))["description"].take();
    let example =
        description.as_str().unwrap().split("```").nth(1).unwrap().strip_prefix("kj").unwrap();
    let refused =
        mcp.run("program_load", json!({"source": example.replace("ret Ok", "return Ok")}));
    let refusal: Value = refused["content"][0]["text"].as_str().unwrap().parse().unwrap();
    assert_eq!(refusal["diagnostics"][0]["help"], "write `ret`");
    assert_eq!(mcp.call("program_load", json!({"source": example}))["entities"], 1002);
    let asked = json!({"name": "energy_of", "args": {"fish": 1000}});
    assert_eq!(mcp.call("program_call", asked)["value"], 3.0);
}
