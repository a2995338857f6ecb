//! Pipelining, half-closed and slow connections, and both drivers under strain.

use std::io::{ErrorKind, Write};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn info_names_the_driver() {
    for driver in drivers() {
        assert_eq!(serving(&format!("--io {driver}")).1.get("info")["io"], driver);
    }
}

#[test]
fn the_end_of_input_is_not_a_hang_up() {
    on_each_driver("--paused", |server| {
        let mut client = server.client();
        client.send("sim.step", json!({"ticks": 100}));
        client.send("info", json!({}));
        client.end_input();
        let expected =
            json!([{"id": 1, "result": {"ran": 100}}, {"id": 2, "result": {"tick": 100}}]);
        assert_holds(&client.receive_rest().into(), expected);
    });
}

#[test]
fn pipelined_requests_take_effect_and_are_answered_in_order() {
    on_each_driver("", |server| {
        let mut client = server.client();
        let entity = client.spawn(json!({"Counter": {}}));
        let mut lines = String::new();
        for clicks in 0..3_000 {
            let set =
                json!({"entity": entity, "component": "Counter", "value": {"clicks": clicks}});
            lines += &client.line("component.set", set);
            // These two are answered off the loop, and must still keep their places.
            lines += &client.line(if clicks % 2 == 0 { "nope" } else { "logs.get" }, json!({}));
            lines += &client.line("entity.get", json!({"entity": entity}));
        }
        client.write(lines);
        for clicks in 0..3_000 {
            let replies: Value = (0..3).map(|_| client.receive()).collect();
            assert_eq!(pluck(&replies, "id"), json!([2, 3, 4].map(|id| id + 3 * clicks)));
            assert_eq!(replies[2]["result"]["Counter"]["clicks"], clicks);
        }
    });
}

#[test]
fn a_request_may_arrive_a_byte_at_a_time() {
    on_each_driver("--paused", |server| {
        let mut client = server.client();
        for byte in client.line("entity.spawn", json!({"components": {"Tag": "héé"}})).bytes() {
            client.write([byte]);
            thread::yield_now();
        }
        let entity = whole(&client.receive()["result"]["entity"]);
        assert_eq!(client.entity(entity), json!({"Tag": "héé"}));
    });
}

#[test]
fn sixty_four_clients_send_a_megabyte_each_during_a_stuck_tick() {
    const REQUESTS: u64 = 1_000;
    for driver in drivers() {
        let server = Sandbox::rigged().serve(&format!("--io {driver}"));
        server.jam();
        thread::scope(|scope| {
            for _ in 0..64 {
                let mut client = server.client();
                let params = json!({"where": format!("Tag == {}", "x".repeat(1_000))});
                let lines: String =
                    (0..REQUESTS).map(|_| client.line("entities.stats", params.clone())).collect();
                let mut writer = client.stream().try_clone().unwrap();
                scope.spawn(move || writer.write_all(lines.as_bytes()).unwrap());
                scope.spawn(move || {
                    for id in 1..=REQUESTS {
                        assert_holds(
                            &client.receive(),
                            json!({"id": id, "result": {"entities": 0}}),
                        );
                    }
                    client.end_input();
                    assert_eq!(client.receive_text(), None);
                });
            }
            server.unjam();
        });
    }
}

#[test]
fn all_that_arrives_during_a_tick_is_applied_before_the_next() {
    for driver in drivers() {
        // The next tick is always overdue, so none waits for a request that is still on its way.
        let server = Sandbox::rigged().serve(&format!("--speed max --io {driver}"));
        let (mut client, mut other) = (server.client(), server.client());
        server.jam();
        for method in ["info", "info", "nope", "info"] {
            client.send(method, json!({}));
            // The I/O thread answers these itself, and has then dealt with what came before.
            (0..3).for_each(|_| _ = other.get("logs.get"));
        }
        client.end_input();
        server.unjam();
        let replies: Value = client.receive_rest().into();
        let info = |id| json!({"id": id, "result": {"tick": replies[0]["result"]["tick"]}});
        assert_holds(
            &replies,
            json!([info(1), info(2), {"id": 3, "code": "unknown_method"}, info(4)]),
        );
    }
}

#[test]
fn a_client_that_writes_on_during_a_stuck_tick_is_soon_not_read_from() {
    const SENT_BYTES_MAX: usize = 64 << 20;
    for driver in drivers() {
        let server = Sandbox::rigged().serve(&format!("--io {driver}"));
        let mut client = server.client();
        server.jam();
        let lines = client.line("entities.stats", json!({})).repeat(1_000);
        client.stream().set_write_timeout(Some(Duration::from_millis(300))).unwrap();
        let mut attempts =
            (0..SENT_BYTES_MAX / lines.len()).map(|_| client.stream().write_all(lines.as_bytes()));
        assert_eq!(attempts.find_map(Result::err).map(|it| it.kind()), Some(ErrorKind::WouldBlock));
        server.unjam();
        assert_holds(&client.receive(), json!({"result": {"entities": 0}}));
    }
}

#[test]
fn a_long_reply_reaches_a_slow_reader_whole_and_in_order_while_ticks_go_on() {
    on_each_driver("", |server| {
        let (mut slow, mut other) = (server.client(), server.client());
        let tag = "t".repeat(1_000);
        other.spawn_many(20_000, json!({"Tag": tag}));
        slow.send("entities.read", json!({"fields": "Tag", "limit": 20_000}));
        slow.send("info", json!({}));
        slow.stream().peek(&mut [0]).unwrap();
        let tick = other.tick();
        wait_until("ticks to go on", || other.tick() > tick + 5);
        assert!(slow.receive()["result"]["fields"]["Tag"] == json!(vec![tag; 20_000]));
        assert_holds(&slow.receive(), json!({"id": 2, "result": {"entities": 20_000}}));
    });
}

#[test]
fn a_client_that_never_reads_is_not_read_from_and_delays_nobody() {
    const SENT_BYTES_MAX: usize = 64 << 20;
    on_each_driver("", |server| {
        let (mut deaf, mut other) = (server.client(), server.client());
        let entity = other.spawn(json!({"Tag": "t".repeat(10_000)}));
        let resident_before = whole(&other.get("info")["rss_bytes"]);
        let lines = deaf.line("entity.get", json!({"entity": entity})).repeat(1_000);
        deaf.stream().set_write_timeout(Some(Duration::from_millis(300))).unwrap();
        let mut attempts =
            (0..SENT_BYTES_MAX / lines.len()).map(|_| deaf.stream().write_all(lines.as_bytes()));
        assert_eq!(attempts.find_map(Result::err).map(|it| it.kind()), Some(ErrorKind::WouldBlock));

        let tick = other.tick();
        wait_until("ticks to go on", || other.tick() > tick + 5);
        assert!(whole(&other.get("info")["rss_bytes"]) < resident_before + (40 << 20));
        assert!(deaf.receive()["result"]["Tag"].is_string());
    });
}

#[test]
fn a_flood_of_requests_does_not_starve_the_ticks() {
    on_each_driver("swarm --count 2000", |server| {
        let mut client = server.client();
        let lines = client.line("entities.stats", json!({"fields": "Transform"})).repeat(200);
        client.write(&lines);
        let first_tick = whole(&client.receive()["result"]["tick"]);
        // A further round is always on its way before the last is read.
        wait_until("ticks amid the flood", || {
            client.write(&lines);
            let last = (0..200).map(|_| client.receive()).last().unwrap();
            whole(&last["result"]["tick"]) > first_tick + 10
        });
    });
}

#[test]
#[cfg(target_os = "linux")]
fn thousands_of_reset_connections_leave_no_stray_reply_and_no_descriptor() {
    on_each_driver("", |server| {
        let mut steady = server.client();
        let entity = steady.spawn(json!({"Tag": "steady"}));
        let descriptors = server.descriptors();
        for cycle in 0..5_000 {
            let mut fleeting = server.client();
            fleeting.send(
                "entities.stats",
                if cycle % 2 == 0 { json!({}) } else { json!({"every": 1}) },
            );
            socket2::SockRef::from(fleeting.stream()).set_linger(Some(Duration::ZERO)).unwrap();
            drop(fleeting);
            if cycle % 50 == 0 {
                assert_eq!(steady.entity(entity), json!({"Tag": "steady"}));
                assert_eq!(server.client().entity(entity), json!({"Tag": "steady"}));
            }
        }
        wait_until("the descriptors to be closed", || server.descriptors() == descriptors);
        steady.end_input();
        assert_eq!(steady.receive_text(), None);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_paused_instance_uses_no_cpu() {
    on_each_driver("swarm --count 1000 --paused", |server| {
        let mut client = server.client();
        client.step(1);
        client.call("entities.stats", json!({"every": 1}));
        wait_until("every thread to sleep for a third of a second", || {
            let before = server.context_switches();
            thread::sleep(Duration::from_millis(330));
            server.context_switches() == before
        });
        assert_eq!(client.tick(), 1);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn the_portable_driver_serves_where_io_uring_is_refused() {
    // As Docker does by default.
    with_failing_call(libc::SYS_io_uring_setup, rustix::io::Errno::PERM, || {
        let (server, mut client) = paused();
        assert_eq!(client.get("info")["io"], "poll");
        wait_until("the reason to be logged", || server.output().contains("not permitted"));
        server.sandbox.run("serve --io uring").failed(1, "--io poll");
    });
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_instance_is_not_counted_as_waiting_for_a_disk() {
    let waiting = || {
        let figures = std::fs::read_to_string("/proc/stat").unwrap();
        let count = figures.lines().find_map(|line| line.strip_prefix("procs_blocked "));
        count.unwrap().parse::<u32>().unwrap()
    };
    // Other tests wait for the disk now and then, but an idle instance would do so all the time.
    let fewest = || {
        let samples = (0..100).map(|_| thread::sleep(std::time::Duration::from_millis(5)));
        samples.map(|()| waiting()).min().unwrap()
    };
    let before = fewest();
    let _instances = [(); 8].map(|()| paused());
    assert!(fewest() < before + 4);
}

#[test]
fn a_token_that_came_in_time_is_admitted_however_long_the_instance_was_stopped() {
    let stopped = drivers().into_iter().map(|driver| {
        let server = Server::start(&format!("--paused --io {driver}"));
        let mut client = server.client();
        // Connections are accepted in order, so the first one's ten seconds have begun.
        server.client().tick();
        server.signal(rustix::process::Signal::STOP);
        thread::sleep(std::time::Duration::from_millis(200));
        client.send("info", json!({}));
        (server, client)
    });
    let stopped: Vec<_> = stopped.collect();
    thread::sleep(std::time::Duration::from_secs(11));
    for (server, mut client) in stopped {
        server.signal(rustix::process::Signal::CONT);
        assert_holds(&client.receive(), json!({"result": {"tick": 0}}));
        assert_eq!(client.tick(), 0);
    }
}
