//! `--config`, tokens from files, and the log in JSON.

use serde_json::{Value, json};

use crate::harness::*;

const TOKEN: &str = "a-token-of-my-own-choosing";

#[test]
fn a_file_gives_any_flag_and_the_command_line_wins() {
    let sandbox = Sandbox::new();
    sandbox.write("m.kj", "resource R { rate: Number; label: String; } print(requested_count(1));");
    sandbox.write("token", format!("\u{feff}{TOKEN}\r\n"));
    let config = "\u{feff}world = 'm.kj'\r\ncount = '2k'\nname = 'a'\npaused = true\nwatch = false\nspeed = 2\norigin = [1, 0, -2.5]\n\
        Token_File = 'token'\nlog-format = 'json'\n[set]\nR.rate = 0.5\n'R.label' = '12'";
    sandbox.write("t.toml", config);
    let server = sandbox.serve("--config t.toml --name b");
    let mut client = Client::new(server.connect("port"), TOKEN);
    let (info, resources) = (client.get("info"), client.get("resources.list"));
    assert_eq!(
        [&info["name"], &info["paused"], &info["speed"]],
        [&json!("b"), &json!(true), &json!(2.0)]
    );
    assert_eq!(resources["R"], json!({"rate": 0.5, "label": "12"}));
    assert_eq!(resources["MapOrigin"]["position"], json!([1.0, 0.0, -2.5]));

    wait_until("the log", || server.output().matches('\n').count() == 2);
    let lines = Vec::from_iter(
        server.output().lines().map(|it| serde_json::from_str::<Value>(it).unwrap()),
    );
    assert!(
        lines.iter().all(|it| it["level"] == "info" && it["time"].as_str().unwrap().ends_with('Z'))
    );
    assert!(lines.iter().any(|it| it["source"] == "program" && it["message"] == "2000"));

    let elsewhere = Sandbox::new();
    elsewhere.write("token", TOKEN);
    let tunnel = format!("--address localhost:{} --token-file token", server.entry["port"]);
    assert_eq!(elsewhere.run(&format!("ctl info {tunnel}")).last_line()["name"], "b");
    elsewhere.run(&format!("load --seconds 0.1 {tunnel}")).text();
}

#[test]
fn a_wrong_file_names_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("short", "secret");
    sandbox.write("token", TOKEN);
    for (config, cause) in [
        ("http-prot = 1", "http-port"),
        ("name = a", "line 1"),
        ("paused = 'yes'", "paused: expected true or false"),
        ("speed = -1", "t.toml: invalid value '-1' for '--speed"),
        ("journal-limit = '4 parsecs'", "such as 500MB"),
        ("token-file = 'short'", "16 or more"),
        ("token-file = 'token'\nread-token-file = 'token'", "the same token"),
        ("log-format = 'json'\nworld = 'nowhere'", r#""level":"error""#),
    ] {
        sandbox.write("t.toml", config);
        sandbox.run("serve --config t.toml").failed(1, cause);
    }
}
