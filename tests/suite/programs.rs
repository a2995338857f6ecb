//! Programs in the model language, from the command line and over the wire.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

const HERD: &str = "
enum Mood { Calm, Cross }
/// A grazer.
type Goat { age: Int; mood: Mood; }
resource Hill { growth: Int = 1; }
event Born { goat: Entity; }
for i in 0..requested_count(3) { spawn(Goat { age: i }); }
system Age of (goat: Goat) { func frame(dt: Number) { goat.age += Hill.growth; } }
func breed(age: Int) -> Entity {
  let goat = spawn(Goat { age });
  send(Born { goat });
  print(\"born\", goat);
  div(1, age);
  ret goat;
}
export breed;
";

fn herd(arguments: &str) -> (Server, Client) {
    let sandbox = Sandbox::new();
    sandbox.write("herd.kj", HERD);
    let server = sandbox.serve(&format!("herd.kj --paused {arguments}"));
    let client = server.client();
    (server, client)
}

fn last_logged(client: &mut Client) -> Value {
    client.call("logs.get", json!({"lines": 1}))["lines"][0].take()
}

#[test]
fn a_run_prints_what_commits_and_ends_at_stop() {
    let sandbox = Sandbox::new();
    let source = "print(\"a\\tb\\u{1b}[2J\");
        system S { func frame(dt: Number) { print(tick()); if tick() == 2 { END } } }";
    sandbox.write("stops.kj", source.replace("END", "stop();"));
    let printed = sandbox.run("run stops.kj --json").text();
    assert!(
        printed.starts_with("a\tb\\u{1b}[2J\n1\n2\n{") && printed.contains("\"ticks\":2,"),
        "{printed}"
    );

    sandbox.write("fails.kj", source.replace("END", "Err(\"enough\")?;"));
    let failed = sandbox.run("run fails.kj --json");
    failed.failed(1, "fails.kj:2:");
    assert!(failed.stdout.contains("\n1\n{"), "{failed:?}");
    sandbox.run("run stops.kj --count 5").failed(1, "never calls `requested_count`");
}

#[test]
fn stop_pauses_a_served_world_and_a_burst_of_lines_all_reach_stdout() {
    let sandbox = Sandbox::new();
    sandbox.write("m.kj", "system S { func frame(dt: Number) { if tick() % 5 == 0 { for i in 0..50000 { print(i); } stop(); } } }");
    let mut server = sandbox.serve("m.kj");
    let mut client = server.client();
    wait_until("it to pause", || client.get("info")["paused"] == true);
    assert_eq!(client.tick(), 5);
    assert_holds(&client.step(100), json!({"ran": 5, "tick": 10}));
    client.get("game.quit");
    assert_eq!(server.exit_code(), Some(0));
    assert_eq!(server.output().lines().filter(|it| it.parse::<u32>().is_ok()).count(), 100_000);
}

#[test]
fn check_and_run_show_every_error_however_the_file_was_saved() {
    let sandbox = Sandbox::new();
    let source =
        HERD.replace("goat.age +=", "\t/* é */ goat.aeg +=").replace("ret goat", "return goat");
    let utf16 = format!("\u{feff}{source}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        source.clone().into_bytes(),
        format!("\u{feff}{}", source.replace('\n', "\r\n")).into(),
        utf16,
    ] {
        sandbox.write("herd.kj", bytes);
        for command in ["check", "run", "serve"] {
            let finished = sandbox.run(&format!("{command} herd.kj"));
            ["--> herd.kj:8:69", "did you mean `age`?", "write `ret`", "herd.kj has 2 errors"]
                .iter()
                .for_each(|it| finished.failed(1, it));
        }
        let report: Value =
            serde_json::from_str(&sandbox.run("check herd.kj --json").stdout).unwrap();
        assert_holds(
            &report["diagnostics"][0],
            json!({"file": "herd.kj", "line": 8, "column": 69}),
        );
    }
    sandbox.write("herd.kj", b"// caf\xe9");
    sandbox.run("check herd.kj").failed(1, "not UTF-8");
    sandbox.write("herd.kj", sandbox.run("examples jump").text());
    assert_eq!(
        sandbox.run("check herd.kj --json").last_line(),
        json!({"ok": true, "diagnostics": []})
    );
}

#[test]
fn a_programs_types_have_all_that_built_in_ones_have() {
    let (_server, mut client) = herd("--count 4 --set Hill.growth=10");
    client.step(1);
    client.spawn_many(2, json!({"Goat": {"mood": {"$choice": ["Cross"]}}}));
    let stats =
        client.call("entities.stats", json!({"fields": "Goat.age", "where": "Goat.mood == Calm"}));
    assert_holds(&stats["fields"]["Goat.age"], json!({"count": 4, "min": 10, "max": 13}));
    let schema = client.call("schema", json!({"name": "Goat"}));
    assert_eq!(schema["components"]["Goat"]["description"], "A grazer.");
    assert!(client.get("systems.timings").to_string().contains("\"Age\""));

    let ages = client.column("Goat.age");
    client.call("scene.save", json!({"path": "herd.json"}));
    client.call("prefab.save", json!({"entity": 0, "path": "goat.json"}));
    client.step(1);
    client.call("scene.load", json!({"path": "herd.json"}));
    assert_eq!(client.column("Goat.age"), ages);
    client.call("prefab.spawn", json!({"path": "goat.json", "at": [0, 0]}));
    client.call("prefab.save", json!({"entity": 1, "path": "goat.json", "overwrite": true}));
    client.step(1);
    assert_eq!(client.column("Goat.age"), json!([20, 21, 22, 23, 10, 10, 20]));
}

#[test]
fn a_call_commits_its_spawns_events_and_lines_or_none_of_them() {
    let (server, mut client) = herd("");
    client.call("events.subscribe", json!({"types": ["Born"]}));
    assert_eq!(
        client.call("program.call", json!({"name": "breed", "args": [7]})),
        json!({"value": 3})
    );
    client.refused_whole(
        "program.call",
        json!({"name": "breed", "args": {"age": 0}}),
        "fault",
        "herd.kj:13:3",
    );
    assert_eq!(last_logged(&mut client), "born 3");
    assert_eq!(pluck(&client.get("events.take")["events"], "data"), json!([{"goat": 3}]));

    let mut reader = server.read_only_client();
    reader.refused("program.call", json!({"name": "breed", "args": [1]}), "forbidden", "");
    reader.refused("program.load", json!({"source": ""}), "forbidden", "");
    let exports = json!([{"name": "breed", "signature": "breed(age: Int) -> Entity"}]);
    assert_eq!(
        reader.get("program.get"),
        json!({"name": "herd.kj", "source": HERD, "exports": exports, "resources": ["Hill"]})
    );
}

#[test]
fn a_load_restarts_or_keeps_and_a_failure_changes_nothing() {
    let (server, mut client) = herd("--count 2");
    client.step(5);
    let faster = HERD.replace("+= Hill.growth", "+= 100");
    let refused = client.refused_whole(
        "program.load",
        json!({"source": "let a = 1\nlet b = c;"}),
        "invalid",
        "program.kj:1:10",
    );
    assert_eq!(pluck(&refused["diagnostics"], "line"), json!([1, 2]));
    let script = "info\nprogram.load {\"source\": \"let b = c;\"}\n";
    server.sandbox.run_with_input("ctl", script).failed(1, "line 2: program.kj has 1 error");
    client.refused_whole(
        "program.load",
        json!({"source": "spawn(); div(1, tick());"}),
        "fault",
        "program.kj:1:10",
    );
    client.refused_whole(
        "program.load",
        json!({"source": "", "keep": true}),
        "invalid",
        "lose the values of Goat",
    );
    server.sandbox.write("notes.txt", "private");
    client.refused_whole("program.load", json!({"path": "notes.txt"}), "invalid", "ends in .kj");
    client.refused_whole("program.load", json!({"path": "../herd.kj"}), "forbidden", "");
    assert_eq!(client.get("program.get")["source"], HERD);

    let before = client.get("info");
    client.call("program.load", json!({"source": faster, "name": "herd.kj", "keep": true}));
    client.step(1);
    assert_eq!(client.column("Goat.age"), json!([105, 106]));
    let after = client.get("info");
    assert!(after["epoch"] == before["epoch"] && after["program"] != before["program"]);
    client.get("world.reset");
    client.step(1);
    assert_eq!(client.column("Goat.age"), json!([100, 101]));

    server.sandbox.write("other.kj", HERD);
    assert_holds(
        &client.call("program.load", json!({"path": "other.kj"})),
        json!({"entities": 3, "tick": 0}),
    );
    client.call("world.reset", json!({"world": "spinners"}));
    assert_eq!(
        client.get("program.get"),
        json!({"name": null, "source": null, "exports": [], "resources": []})
    );
}

#[test]
fn watch_reloads_each_version_that_compiles_and_loses_nothing() {
    let (server, mut client) = herd("--watch");
    let mut save = |source: String, awaited: &str| {
        server.sandbox.write("new", source);
        fs::rename(server.sandbox.path("new"), server.sandbox.path("herd.kj")).unwrap();
        wait_until(awaited, || server.output().contains(awaited));
        client.step(1);
        client.entity(0)["Goat"]["age"].take()
    };
    assert_eq!(save(HERD.replace("+= Hill.growth", "+= 10"), "reloaded at tick 0"), 10);
    assert_eq!(save(HERD.replace("Hill.growth", "Hil.growth"), "did you mean `Hill`?"), 20);
    assert_eq!(save(HERD.replace("mood: Mood;", ""), "lose the values of Goat.mood"), 30);
    assert_eq!(save(HERD.into(), "reloaded at tick 3"), 31);
    Sandbox::new().run("serve swarm --watch").failed(1, "--watch is for a program");
}

/// `tests/formats/` has such a save, which every later release must open.
#[test]
fn a_save_resumes_without_its_programs_file() {
    let (sandbox, stored) =
        (Sandbox::new(), repository().join("tests/formats/save-2-program.throng"));
    sandbox.write(
        "herd.kj",
        format!(
            "{HERD}let kept = [Goat {{ age: 7 }}]; func old() -> Int {{ kept[0].age }} export old;"
        ),
    );
    let whole = sandbox.run("run herd.kj --ticks 9 --json").last_line();
    sandbox.run("run herd.kj --ticks 4 --save new.throng").text();
    fs::remove_file(sandbox.path("herd.kj")).unwrap();
    if std::env::var_os("THRONG_UPDATE").is_some() {
        fs::write(&stored, sandbox.read("new.throng")).unwrap();
    }
    sandbox.write("stored.throng", fs::read(stored).unwrap());
    for save in ["new.throng", "stored.throng"] {
        let server = sandbox.serve(&format!("{save} --paused"));
        let mut client = server.client();
        client.step(5);
        assert_eq!(
            (client.hash(), client.column("Goat.age")),
            (whole["hash"].clone(), json!([9, 10, 11]))
        );
        assert_eq!(client.call("program.call", json!({"name": "old"}))["value"], 7);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_never_ends_gets_an_error_under_a_memory_cap_and_the_instance_lives() {
    let sandbox = Sandbox::new();
    sandbox.write("herd.kj", HERD);
    fs::File::create(sandbox.path("huge.kj")).unwrap().set_len(100_000_000).unwrap();
    let server = sandbox
        .launch(sandbox.after_shell("ulimit -v 900000", "serve herd.kj --paused --threads 2"));
    let mut client = server.client();
    client.refused_whole(
        "program.load",
        json!({"path": "huge.kj"}),
        "limit",
        "over the limit of 1048576",
    );
    let nested = format!("let x = {}1{};", "(".repeat(100_000), ")".repeat(100_000));
    client.refused_whole("program.load", json!({"source": nested}), "invalid", "256 deep at most");
    for (source, cause) in [
        ("func f(n: Int) -> Int { f(n) + 1 } f(1);", "this recursion may never end"),
        ("let mut l = [0]; while true { l.push(1); }", "program.kj:1:31"),
        ("while true { despawn(spawn(Sphere {}, RigidBody {})); }", "past its budget"),
        ("while true { spawn(Sphere {}); }", "entities"),
        ("let mut s = \"a\"; while true { s = s + s; }", "over 64 KiB"),
        ("while true { print(\"a line of text that is printed again and again\"); }", "64 MiB"),
    ] {
        client.refused_whole("program.load", json!({"source": source}), "fault", cause);
    }
    for (system, cause) in [
        ("{ func frame(dt: Number) { while true {} } }", "past its budget"),
        (
            "of (goat: Goat) { func frame(dt: Number) { while true { goat.age = 1; } } }",
            "past its budget",
        ),
        (
            "of (goat: Goat) { func frame(dt: Number) { while true { spawn(goat); } } }",
            "program.kj:17",
        ),
    ] {
        client.call(
            "program.load",
            json!({"source": format!("{HERD}system Endless {system}"), "keep": true}),
        );
        client.refused_whole("sim.step", json!({}), "fault", cause);
    }
    client.call("program.load", json!({"source": HERD, "keep": true}));
    assert_eq!(client.step(1)["tick"], 1);
}
