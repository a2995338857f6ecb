//! Each limit of docs/limits.md refuses, and the connection and the world survive it.

use std::io::Write;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Resource, getrlimit, setrlimit};
use serde_json::{Value, json};

use crate::harness::*;

const REQUEST_BYTES_MAX: usize = 16 << 20;

/// An instance that the system ends if it takes 3 GiB of memory, or five minutes of CPU time.
fn capped(arguments: &str) -> (Server, Client) {
    let sandbox = Sandbox::rigged();
    let server = sandbox.launch(
        sandbox.after_shell("ulimit -d 3145728 -t 300", &format!("serve --paused {arguments}")),
    );
    let client = server.client();
    (server, client)
}

fn repeated(method: &str, params: Value, times: usize) -> Value {
    json!({"requests": vec![json!({"method": method, "params": params}); times]})
}

#[test]
fn a_request_may_be_16_mib_long() {
    for driver in drivers() {
        let (_server, mut client) = capped(&format!("--io {driver}"));
        let mut padded = |length: usize| {
            let line = client.line("world.hash", json!({}));
            client.write(format!("{{{}{}", " ".repeat(length + 1 - line.len()), &line[1..]));
            client.receive()
        };
        assert_holds(&padded(REQUEST_BYTES_MAX), json!({"result": {"tick": 0}}));
        assert_eq!(padded(REQUEST_BYTES_MAX + 1)["code"], "limit");
        assert_eq!(padded(5 * REQUEST_BYTES_MAX)["code"], "limit");
        assert_eq!(client.tick(), 0);
    }
}

#[test]
fn a_request_of_tiny_values_is_refused_or_fits_in_memory() {
    let (server, mut client) = capped("--robosim-port 0");
    client.tick();
    for (lists, code) in [(1_600_000, "invalid"), (4_000_000, "limit")] {
        let params = format!(r#"{{"components": {{"Tag": [{}0]}}}}"#, "[0],".repeat(lists));
        let batch =
            format!(r#"{{"requests": [{{"method": "entity.spawn", "params": {params}}}]}}"#);
        let line = format!(r#"{{"token": "TOKEN", "method": "batch", "params": {batch}}}"#);
        assert_eq!(client.exchange(&line)["code"], code);
    }
    let lists = [&b"\xdd"[..], &8_000_000u32.to_be_bytes(), &b"\x91\0".repeat(8_000_000)].concat();
    let mut robosim = server.robosim();
    robosim.write(&[&(lists.len() as u32).to_be_bytes(), &lists[..]].concat());
    assert_eq!(robosim.receive().unwrap()["code"], "limit");
}

#[test]
fn the_requests_of_all_streams_may_take_16_mib() {
    let (_server, mut client) = capped("");
    let long = json!({"every": 1, "with": vec!["Box"; 500_000]});
    (0..5).for_each(|_| _ = client.call("entities.stats", long.clone()));
    client.refused("entities.stats", long, "limit", "16 MiB");
}

#[test]
fn json_may_nest_64_deep() {
    let (_server, mut client) = capped("");
    let mut nested = |depth: usize| {
        let list = format!("{}1{}", "[".repeat(depth - 2), "]".repeat(depth - 2));
        client.exchange(&format!(
            r#"{{"id": 1, "token": "TOKEN", "method": "info", "params": {{"a": {list}}}}}"#
        ))
    };
    assert_holds(&nested(64), json!({"id": 1, "code": "invalid"}));
    assert_holds(&nested(65), json!({"id": 1, "code": "limit"}));
    assert_eq!(nested(1_000_000)["code"], "limit");
}

fn admitted(server: &Server) -> Client {
    eventually("room for one more", || {
        let mut newcomer = server.client();
        newcomer.send("info", json!({}));
        newcomer.receive().get("result").is_some().then_some(newcomer)
    })
}

#[test]
fn there_may_be_1024_connections() {
    let mut descriptors = getrlimit(Resource::Nofile);
    descriptors.current = descriptors.maximum.map(|maximum| maximum.min(8_192));
    setrlimit(Resource::Nofile, descriptors).unwrap();
    for driver in drivers() {
        let (server, mut first) = capped(&format!("--io {driver}"));
        first.tick();
        let mut others: Vec<_> =
            (1..1_024).map(|_| server.client()).map(|mut it| (it.tick(), it)).collect();
        assert_holds(
            &server.client().receive_rest().into(),
            json!([{"id": null, "code": "limit"}]),
        );
        others.pop();
        admitted(&server);
        assert_eq!(first.tick(), 0);

        // One that has left, with a stream that the pause holds up, makes room too.
        let mut leavers = [others.pop().unwrap().1, admitted(&server)];
        for leaver in &mut leavers {
            leaver.call("entities.stats", json!({"every": 1, "count": 5}));
            leaver.end_input();
        }
        admitted(&server);
    }
}

#[test]
fn a_connection_has_ten_seconds_to_show_a_token() {
    let servers: Vec<_> =
        drivers().iter().map(|driver| capped(&format!("--io {driver}"))).collect();
    let start = Instant::now();
    let silent: Vec<_> = servers.iter().map(|(server, _)| server.client()).collect();
    let proven: Vec<_> =
        servers.into_iter().map(|(server, mut client)| (client.tick(), server, client)).collect();
    for (mut silent, (_, _server, mut proven)) in silent.into_iter().zip(proven) {
        silent.write("\n{\"id\": ");
        assert_holds(&silent.receive_rest().into(), json!([{"id": null, "code": "unauthorized"}]));
        assert!(start.elapsed() >= Duration::from_secs(10));
        assert_eq!(proven.tick(), 0);
    }
}

#[test]
fn the_world_never_passes_max_entities() {
    let (server, mut client) = capped("--max-entities 10");
    let spawn = |count: u64| json!({"count": count, "components": {"Unit": {}}});
    for count in [11, 1 << 40, u64::MAX] {
        client.refused_whole("entities.spawn", spawn(count), "limit", "10");
    }
    client.call("entities.spawn", spawn(10));
    client.refused_whole("entity.spawn", json!({"components": {}}), "limit", "10");
    for entry in [spawn(11), json!({"entity": 4_000_000_000u64, "components": {}})] {
        server.sandbox.write("assets/large.json", json!({"entities": [entry]}).to_string());
        client.refused_whole("scene.load", json!({"path": "large.json"}), "limit", "10");
    }
    server.sandbox.run("run --count 11 --ticks 0 --save large.throng").text();
    client.refused_whole("world.load", json!({"path": "large.throng"}), "limit", "10");
}

#[test]
fn by_default_the_world_holds_what_fits_in_the_memory_that_the_process_may_have() {
    let (_server, mut client) = capped("");
    let max_entities = whole(&client.get("info")["max_entities"]);
    assert!((1_000_000..(3 << 30) / 350).contains(&max_entities), "{max_entities}");
    client.refused_whole(
        "world.reset",
        json!({"world": "swarm", "count": max_entities + 1}),
        "limit",
        "limit",
    );
}

#[test]
fn a_request_that_asks_for_too_much_is_refused() {
    let (_server, mut client) = capped("swarm --count 10001");
    let bins = |bins: u64| json!({"min": 0, "max": 1, "bins": bins});
    client.call("entities.set", json!({"all": true, "component": "Counter", "value": {"clicks": {"$uniform": [0, 999]}}, "add": true}));
    for (method, params, cause) in [
        ("entities.list", json!({"limit": 10_001}), "10000"),
        ("entities.read", json!({"fields": "Unit"}), "10000"),
        ("entities.read", json!({"fields": "Unit", "limit": 1_000_001}), "1000000"),
        ("entities.stats", json!({"where": vec!["Unit.hp < 1"; 257]}), "256"),
        (
            "entities.stats",
            json!({"where": format!("Unit.hp in [{}0]", "0,".repeat(1 << 19))}),
            "1048576",
        ),
        ("entities.stats", json!({"where": vec!["Transform.rotation.0 in [1, 2]"; 17]}), "16"),
        ("entities.stats", json!({"group_by": vec!["Counter.clicks"; 5]}), "4 keys"),
        ("entities.stats", json!({"fields": vec!["Unit.hp + 1"; 17]}), "16 expressions"),
        ("entities.stats", json!({"where": vec!["Unit.hp + 1 > 0"; 17]}), "16 expressions"),
        ("entities.stats", json!({"fields": format!("({}1)", " ".repeat(2_048))}), "2048 bytes"),
        ("entities.stats", json!({"fields": "[Unit.hp; 1000][tick()]"}), "512 operations"),
        (
            "entities.stats",
            json!({"also": Vec::from_iter((0..17).map(|it| format!("p{it}")))}),
            "16 percentiles",
        ),
        ("entities.stats", json!({"when": vec!["entities > 0"; 17]}), "when"),
        ("perf.trace", json!({"last": 61}), "last"),
        ("entities.stats", json!({"fields": "Unit.hp", "histogram": bins(u64::MAX)}), "100000"),
        (
            "entities.stats",
            json!({"fields": "Unit.hp", "histogram": bins(4_097), "group_by": "Unit.team"}),
            "4096",
        ),
        ("space.nearest", json!({"point": [0, 0, 0], "k": 10_001}), "10000"),
        ("contacts.list", json!({"limit": u64::MAX}), "limit"),
        ("events.subscribe", json!({"capacity": 1_000_001}), "1000000"),
        ("entity.spawn", json!({"components": {"Tag": "t".repeat(65_537)}}), "65536"),
        ("events.subscribe", json!({"feed": "f".repeat(257)}), "256"),
        ("batch", repeated("entity.despawn", json!({"entity": 0}), 100_001), "100000"),
        ("batch", repeated("entities.stats", json!({}), 1_001), "1000"),
        ("batch", repeated("entities.list", json!({"limit": 10_000}), 1_000), "MiB"),
    ] {
        client.refused_whole(method, params, "limit", cause);
    }
    client.refused(
        "entities.stats",
        json!({"fields": "Transform.position.00"}),
        "invalid",
        "index",
    );
}

#[test]
fn one_long_string_that_many_entities_share_cannot_make_a_huge_reply() {
    let (server, mut client) = capped("--robosim-port 0");
    client.spawn_many(10_000, json!({"Tag": "t".repeat(65_536)}));
    client.refused("entities.read", json!({"fields": "Tag"}), "limit", "MiB");
    client.refused("entities.list", json!({"limit": 10_000}), "limit", "MiB");
    server.robosim().refused("sim_get_state", json!({}), "limit");
    let tags = ["a", "b", "c", "d", "e", "f"].map(|letter| letter.repeat(65_536));
    client.spawn_many(
        10_000,
        json!({"Tag": {"$choice": tags}, "Counter": {"clicks": {"$uniform": [0, 255]}}}),
    );
    client.refused(
        "entities.stats",
        json!({"fields": "Tag", "group_by": "Counter.clicks"}),
        "limit",
        "64 MiB",
    );
}

#[test]
fn a_read_or_a_batch_over_a_million_entities_is_bounded() {
    let (_server, mut client) = capped("swarm");
    client.refused(
        "entities.read",
        json!({"fields": ["Transform", "Motion"], "limit": 1e6}),
        "limit",
        "32000000",
    );
    let spawn = json!({"count": 1e6, "components": {"Sphere": {}, "Motion": {}}});
    let churn = [
        json!({"method": "entities.despawn", "params": {"all": true}}),
        json!({"method": "entities.spawn", "params": spawn}),
    ];
    let requests: Value = churn.iter().cycle().take(1_000).cloned().collect();
    client.refused_whole("batch", json!({"requests": requests}), "limit", "MiB");
}

#[test]
fn distinct_strings_may_take_a_gibibyte() {
    let (_server, mut client) = capped("");
    let (token, padding) = (client.token.clone(), "t".repeat(65_000));
    let first_refusal = (0..20_000).find_map(|index| {
        let params = format!(r#"{{"components": {{"Tag": "{index}{padding}"}}}}"#);
        client.write(format!(
            "{{\"token\": {token:?}, \"method\": \"entity.spawn\", \"params\": {params}}}\n"
        ));
        client.receive().get("code").map(|code| (index / 1_000, code.clone()))
    });
    assert_eq!(first_refusal, Some((16, json!("limit"))));
}

#[test]
fn many_clients_that_leave_long_replies_unread_are_cut_off() {
    let (server, mut client) = capped("");
    client.spawn_many(1_000, json!({"Tag": "t".repeat(65_536)}));
    let mut deaf: Vec<_> = (0..26).map(|_| server.client()).collect();
    deaf.iter_mut().for_each(|it| _ = it.send("entities.read", json!({"fields": "Tag"})));
    // About sixteen replies of 62.5 MiB fit.
    wait_until("the others to be closed", || server.output().matches("bytes unread").count() >= 6);
    assert_eq!(client.tick(), 0);
}

#[test]
fn long_requests_do_not_pile_up_behind_a_stuck_tick() {
    let (server, mut client) = capped("");
    client.get("sim.resume");
    server.jam();
    let long = client.line("world.hash", json!({})).replacen(
        '{',
        &format!("{{{}", " ".repeat(15 << 20)),
        1,
    );
    let (report, codes) = mpsc::channel();
    for _ in 0..10 {
        let (mut sender, report) = (server.client(), report.clone());
        sender.write(&long);
        thread::spawn(move || report.send(sender.receive()["code"].take()));
    }
    assert_eq!(codes.iter().take(3).collect::<Value>(), json!(vec!["limit"; 3]));
    server.unjam();
    assert_eq!(codes.iter().take(7).collect::<Value>(), json!(vec![(); 7]));
}

#[test]
fn feeds_streams_and_controls_are_counted() {
    let (server, mut client) = capped("spinners");
    let feed =
        |index: usize, capacity: usize| json!({"feed": index.to_string(), "capacity": capacity});
    (0..4).for_each(|index| _ = client.call("events.subscribe", feed(index, 1_000_000)));
    client.refused("events.subscribe", feed(4, 1), "limit", "4000000");
    (0..64).for_each(|index| _ = client.call("events.subscribe", feed(index, 1)));
    client.refused("events.subscribe", feed(64, 1), "limit", "64");

    let mut watcher = server.client();
    (0..1_024).for_each(|_| _ = watcher.call("entities.stats", json!({"every": 1})));
    client.refused("entities.stats", json!({"every": 1}), "limit", "1024");
    drop(watcher);
    let one_result = json!({"every": 1, "count": 1});
    wait_until("its streams to end", || {
        client.reply_to("entities.stats", one_result.clone())["code"].is_null()
    });

    let button = client.call("entities.read", json!({"with": "Button", "fields": "Button"}))["fields"]["Button"][0].take();
    client.spawn_many(10_000, json!({"Button": button}));
    client.refused("controls.list", json!({}), "limit", "10000");
}

#[test]
fn a_file_that_is_too_long_is_refused_unread() {
    let (server, mut client) = capped("");
    server.sandbox.write("assets/huge", "");
    std::fs::File::create(server.sandbox.path("assets/huge")).unwrap().set_len(1 << 36).unwrap();
    let long_entry =
        format!(r#"{{"entities": [{{{}"components": {{}}}}]}}"#, " ".repeat(REQUEST_BYTES_MAX));
    server.sandbox.write("assets/long", long_entry);
    client.refused("scene.load", json!({"path": "long"}), "limit", "entities.0");
    client.refused("scene.load", json!({"path": "huge"}), "limit", "bytes");
    client.refused("prefab.spawn", json!({"path": "huge", "at": [0, 0]}), "limit", "bytes");
    client.refused("world.load", json!({"path": "assets/huge"}), "limit", "bytes");
}

#[test]
fn strangers_cannot_fill_the_memory_with_unfinished_lines() {
    let (server, mut client) = capped("");
    client.tick();
    let unfinished = vec![b' '; REQUEST_BYTES_MAX - 1];
    let strangers: Vec<_> = (0..200).map(|_| server.connect("port")).collect();
    // Those that are turned away may have been closed before the end of the write.
    strangers.iter().for_each(|mut stranger| _ = stranger.write_all(&unfinished));
    assert_eq!(client.tick(), 0);
}
