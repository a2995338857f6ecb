//! The journal: recovery, replay, and disks that are full or fail.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::*;

const TOWN: &str = "type Mark { nth: Int; } type Life { age: Int; }
resource Town { births: Int; }
export found;
func found(n: Int) { for i in 0..n { spawn(Life {}, Transform { position: random_direction() }); } }
system Live of (life: Life, me: Entity) { func frame(dt: Number) { life.age += 1; if chance(0.05) { despawn(me); } } }
system Bear { func frame(dt: Number) { found(3); Town.births += 3; } }";

fn town() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("town.kj", TOWN);
    sandbox
}

fn files(sandbox: &Sandbox, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(sandbox.path("j")).unwrap().map(|it| it.unwrap().path());
    Vec::from_iter(BTreeSet::from_iter(paths.filter(|it| it.to_str().unwrap().ends_with(ending))))
}

fn disk_bytes(sandbox: &Sandbox) -> u64 {
    files(sandbox, "").iter().map(|it| fs::metadata(it).map_or(0, |it| it.len())).sum()
}

/// Where each record of a segment starts, and where the last one ends.
fn record_starts(bytes: &[u8]) -> Vec<usize> {
    let next = |at: &usize| {
        let length = u32::from_le_bytes(*bytes.get(*at..)?.first_chunk()?) as usize;
        (length > 0).then_some(at + 8 + length)
    };
    std::iter::successors(Some(b"throng journal 1\n".len()), next).collect()
}

/// Sends marks until the connection breaks, every third one wrong. Gives those that were acknowledged.
fn mark_until_killed(mut client: Client, first: u64) -> Vec<u64> {
    let (mut replies, mut kept) =
        (BufReader::new(client.stream().try_clone().unwrap()).lines(), Vec::new());
    for burst in (first..first + 10_000).step_by(6) {
        for nth in burst..burst + 6 {
            let spawn =
                json!({"method": "entity.spawn", "params": {"components": {"Mark": {"nth": nth}}}});
            let wrong = json!({"method": "entity.get", "params": {"entity": 1u64 << 50}});
            let line = match nth % 3 {
                0 => client.line("batch", json!({"requests": [spawn, wrong]})),
                _ => client.line("entity.spawn", spawn["params"].clone()),
            };
            client.stream().write_all(line.as_bytes()).ok();
        }
        for nth in burst..burst + 6 {
            let reply = replies.next().and_then(|it| serde_json::from_str::<Value>(&it.ok()?).ok());
            let Some(reply) = reply else { return kept };
            assert_eq!(reply.get("result").is_some(), nth % 3 != 0, "{reply}");
            kept.extend(reply.get("result").map(|_| nth));
        }
    }
    kept
}

#[test]
fn two_hundred_kills_lose_no_acknowledged_change_and_keep_no_refused_one() {
    let (sandbox, mut random) = (town(), fastrand::Rng::with_seed(1));
    let (mut acknowledged, mut total, mut in_checkpoints, mut torn) = (Vec::new(), 0, 0, 0);
    for round in 0..=200 {
        let mut server = sandbox
            .serve("town.kj --journal j --journal-limit 2MB --checkpoint-every 0.005 --speed 10");
        let mut client = server.client();
        let marks = client
            .call("entities.read", json!({"fields": "Mark.nth", "with": "Mark", "limit": 100_000}));
        let marks: BTreeSet<u64> =
            serde_json::from_value(marks["fields"]["Mark.nth"].clone()).unwrap();
        assert!(acknowledged.iter().all(|it| marks.contains(it)), "round {round} lost a change");
        assert!(
            marks.iter().all(|it| it % 3 != 0 && it / 100_000 + 1 == round),
            "round {round}: {marks:?}"
        );
        client.call("entities.despawn", json!({"with": "Mark"}));
        acknowledged = thread::scope(|scope| {
            let writers = [0, 1].map(|nth| {
                let client = server.client();
                scope.spawn(move || mark_until_killed(client, round * 100_000 + nth * 50_000))
            });
            // Eight at most are waiting for their replies, so even a slow machine acknowledges some.
            wait_until("the load", || {
                let marks = client.call("entities.stats", json!({"with": "Mark"}));
                marks["entities"].as_u64().unwrap() >= 16
            });
            thread::sleep(Duration::from_micros(random.u64(..30_000)));
            if round % 4 == 0 {
                let start = Instant::now();
                while files(&sandbox, ".partial").is_empty() && start.elapsed().as_secs() < 1 {}
            }
            server.kill();
            writers.map(|it| it.join().unwrap()).concat()
        });
        total += acknowledged.len();
        let (segment, checkpoint) =
            (files(&sandbox, ".journal").pop().unwrap(), files(&sandbox, ".throng").pop().unwrap());
        in_checkpoints += usize::from(segment.file_stem() != checkpoint.file_stem());
        let mut bytes = fs::read(&segment).unwrap();
        if let [.., start, end] = record_starts(&bytes)[..]
            && end <= bytes.len()
            && random.bool()
        {
            let part = bytes[start..random.usize(start + 1..end - 8)].to_vec();
            bytes.splice(end..bytes.len().min(end + part.len()), part);
            fs::write(&segment, bytes).unwrap();
            torn += 1;
        }
    }
    assert!(total > 1_000 && in_checkpoints > 10 && torn > 10, "{total}, {in_checkpoints}, {torn}");
    assert_eq!(sandbox.run("replay j --json").last_line()["difference"], Value::Null);
}

#[test]
fn a_live_run_through_every_door_replays_without_its_files_on_other_threads() {
    let sandbox = town();
    sandbox.write("more.csv", "Mark.nth\n7\n8\n");
    let mut server =
        sandbox.serve("town.kj --journal j --watch --threads 2 --speed 5 --robosim-port 0");
    let (mut a, mut b, mut robot) = (server.client(), server.client(), server.robosim());
    let mover = json!({"Transform": {"position": {"$uniform": [-3, 3]}}, "Motion": {}, "Sphere": {}, "Collider": {}});
    let movers = a.spawn_many(100, mover);
    b.call("world.save", json!({"path": "early.throng"}));
    a.call("program.call", json!({"name": "found", "args": [20]}));
    b.call("world.load", json!({"path": "early.throng"}));
    a.write([&b"#float32 3\n"[..], &[0.1f32, 2.0, 3.0].map(f32::to_le_bytes).concat()].concat());
    let values = json!({"$array": 0, "shape": [1, 3]});
    a.call(
        "entities.write",
        json!({"entities": [movers[3]], "field": "Transform.position", "values": values}),
    );
    b.set(movers[0], "Motion", json!({"physics_level": 1}));
    robot.call("connect", json!({}));
    robot.call("move", json!({"control_input": [0.3, 0, 0, 0, 0, 0]}));
    robot.call("entity_destroy", json!({"entity_id": movers[9]}));
    b.call("table.load", json!({"path": "more.csv"}));
    a.call("events.subscribe", json!({}));
    b.refused(
        "entity.spawn",
        json!({"components": {"Sphere": {"radius": -1}}}),
        "invalid",
        "radius",
    );
    sandbox.write("town.kj", TOWN.replace("0.05", "0.2"));
    wait_until("the reload", || server.output().contains("reloaded"));
    a.get("events.take");
    a.step(20);
    let middle = a.get("world.hash");
    a.step(5);
    let reply = b.reply_to("resource.set", json!({"resource": "Town.births", "value": -1}));
    let end = a.get("world.hash");
    assert_eq!(reply["tick"], end["tick"]);
    server.kill();

    ["town.kj", "more.csv", "early.throng"]
        .iter()
        .for_each(|it| fs::remove_file(sandbox.path(it)).unwrap());
    let replayed = sandbox.run("replay j --threads 1 --json").last_line();
    assert_eq!((&replayed["hash"], &replayed["first_tick"]), (&end["hash"], &json!(0)));
    sandbox.run(&format!("replay j --to {} --save then.throng", middle["tick"])).text();
    assert_eq!(sandbox.summary_of("then.throng")["hash"], middle["hash"]);
    sandbox.run("replay j --to 1e9").failed(1, "never at tick");

    let changes = sandbox.run("journal j").lines();
    let methods = "entities.spawn program.call world.load entities.write component.set component.set entity_destroy \
        table.load program.load sim.pause resource.set";
    assert_eq!(
        Vec::from_iter(changes.iter().map(|it| it["method"].as_str().unwrap())).join(" "),
        methods
    );
    assert!(
        changes[0]["connection"] == changes[1]["connection"]
            && changes[0]["connection"] != changes[2]["connection"]
    );
    let has_token =
        |path: &PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap()).contains(&a.token);
    assert!(!files(&sandbox, "").iter().any(has_token));

    let recovered = sandbox.serve("--journal j");
    let info = recovered.client().get("info");
    assert_eq!(
        (&info["paused"], &info["speed"], &info["epoch"]),
        (&json!(true), &json!(5.0), &json!(1))
    );
    assert_eq!(recovered.client().get("world.hash"), end);
    sandbox.run("serve --journal j").failed(1, "another instance");
    sandbox.run("serve --journal .").failed(1, "a folder of its own");
}

#[test]
fn a_run_that_differs_or_is_damaged_is_named_and_never_served() {
    let sandbox = town();
    let mut server = sandbox.serve("town.kj --journal j --paused");
    let mut client = server.client();
    client.step(7);
    client.spawn(json!({"Mark": {"nth": 1234}}));
    eventually("a hash after it", || {
        client.step(1);
        let bytes = fs::read(&files(&sandbox, ".journal")[0]).unwrap();
        matches!(record_starts(&bytes)[..], [.., start, end] if end - start == 41).then_some(())
    });
    server.kill();
    let segment = &files(&sandbox, ".journal")[0];
    let whole = fs::read(segment).unwrap();
    let at = whole.windows(4).position(|it| it == b"1234").unwrap();
    let starts = record_starts(&whole);
    let edit = starts.windows(2).find(|it| it[1] > at).unwrap();

    fs::write(segment, [&whole[..at], b"9", &whole[at + 1..]].concat()).unwrap();
    sandbox.run("serve town.kj --journal j").failed(1, &format!("damaged at byte {}", edit[0]));
    fs::write(segment, [&whole[..edit[0]], &whole[edit[1]..]].concat()).unwrap();
    sandbox.run("serve town.kj --journal j").failed(1, "cannot be recovered exactly");
    let replayed = sandbox.run("replay j --json --save best.throng");
    replayed.failed(1, "first differs at tick");
    let difference = &serde_json::from_str::<Value>(&replayed.stdout).unwrap()["difference"];
    assert!(
        difference["last_agreed"].as_u64().unwrap() <= 7
            && difference["tick"].as_u64().unwrap() >= 7
    );
    assert_eq!(sandbox.summary_of("best.throng")["tick"].as_u64().map(|it| it > 7), Some(true));
}

#[test]
fn a_full_disk_refuses_changes_and_says_so() {
    let sandbox = town();
    let mut server =
        sandbox.launch(sandbox.after_shell("ulimit -f 1024", "serve town.kj --journal j --paused"));
    let (mut client, long) = (server.client(), json!({"components": {"Tag": "x".repeat(50_000)}}));
    let spawned = (0..100)
        .take_while(|_| client.reply_to("entity.spawn", long.clone()).get("result").is_some());
    assert!((10..21).contains(&spawned.count()));
    client.refused_whole("entity.spawn", long, "io", "no room");
    client.refused_whole("world.reset", json!({}), "io", "no room");
    assert!(client.get("info")["journal"]["error"].as_str().unwrap().contains("no room"));
    client.step(3);
    let hash = client.hash();
    server.kill();
    assert_eq!(sandbox.serve("town.kj --journal j").client().hash(), hash);
}

#[cfg(target_os = "linux")]
#[test]
fn a_sync_that_fails_stops_the_instance_before_any_reply() {
    with_failing_call(libc::SYS_fdatasync, rustix::io::Errno::IO, || {
        town().run("serve town.kj --journal j").failed(1, "the journal failed");
    });
}

#[test]
fn a_journal_of_format_1_opens() {
    let (sandbox, stored) = (Sandbox::new(), repository().join("tests/formats/journal-1"));
    for file in fs::read_dir(stored).unwrap().map(Result::unwrap) {
        sandbox.write(&format!("j/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    assert_eq!(sandbox.run("journal j").lines().len(), 5);
    let replayed = sandbox.run("replay j --json").last_line();
    let server = sandbox.serve("--journal j");
    assert_eq!(server.client().hash(), replayed["hash"]);
    assert_eq!(server.client().column("Tag"), json!(["kept", "loaded"]));
}

/// `THRONG_SOAK_SECONDS` makes it a long one.
#[test]
fn births_and_deaths_under_load_keep_memory_flat_and_the_disk_bounded() {
    const LIMIT_BYTES: u64 = 4_000_000;
    let seconds = env::var("THRONG_SOAK_SECONDS").map_or(0, |it| it.parse().unwrap());
    let (sandbox, start) = (town(), Instant::now());
    let mut server =
        sandbox.serve("town.kj --journal j --journal-limit 4MB --http-port 0 --trace-history 1");
    let (mut memory, mut disk_max) = (Vec::new(), 0);
    while start.elapsed().as_secs() < seconds
        || memory.len() < 4
        || files(&sandbox, "0000000001.journal").len() == 1
    {
        sandbox.run("load --seconds 1 --rate 5000 --connections 4 --mix set,set,get,spawn --timeout 100 --require errors<=100%").text();
        memory.push(server.resident_bytes());
        disk_max = disk_max.max(disk_bytes(&sandbox));
    }
    println!(
        "memory by tenths: {:?}; disk: {disk_max}",
        Vec::from_iter(memory.iter().step_by(memory.len().div_ceil(10)))
    );
    assert!(disk_max < LIMIT_BYTES * 3 / 2, "{disk_max}");
    assert!(memory[memory.len() - 1] < memory[memory.len() / 3] + (32 << 20), "{memory:?}");
    server.signal(Signal::TERM);
    assert_eq!(server.exit_code(), Some(0));
    assert!(sandbox.run("replay j --json").last_line()["first_tick"].as_u64().unwrap() > 0);
}

#[test]
fn a_restart_keeps_a_loaded_program_and_a_fault_whatever_became_of_the_files() {
    let (sandbox, flags) = (town(), "town.kj --journal j --watch --paused");
    let mut server = sandbox.serve(flags);
    let mut client = server.client();
    let source =
        "resource R { n: Int; } system S { func frame(dt: Number) { R.n = div(1, R.n); } }";
    client.call("program.load", json!({"source": source}));
    assert_eq!(client.reply_to("sim.step", json!({}))["code"], "fault");
    client.refused("world.save", json!({"path": "j/0000000003.throng"}), "forbidden", "hidden");
    let twice =
        r#"{"token": "TOKEN", "method": "entity.despawn", "params": {"entity": 0, "entity": 0}}"#;
    assert_eq!(client.exchange(twice)["code"], "invalid");
    for text in [TOWN, "oops("] {
        server.kill();
        sandbox.write("town.kj", text);
        server = sandbox.serve(flags);
        // Time for the watcher to do what it should not.
        thread::sleep(Duration::from_millis(400));
        assert_eq!(server.client().get("program.get")["source"], source);
        assert!(server.client().get("info")["fault"].is_object());
    }
    server.client().get("world.reset");
    assert_eq!(server.client().get("program.get")["source"], source);
    server.kill();
    let checkpoints = files(&sandbox, ".throng");
    fs::copy(&checkpoints[0], checkpoints.last().unwrap()).unwrap();
    sandbox.run("serve --journal j").failed(1, "not the world that its segment begins with");
}
