//! What `throng view` serves and to whom, and the samples that its page draws.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn only_a_request_with_the_secret_and_from_the_page_itself_is_served() {
    let (server, mut client) = serving("spinners --paused");
    let inspector = server.sandbox.view();
    let (host, root) = (format!("Host: {}", inspector.host), &inspector.root);
    assert!(inspector.host.starts_with("127.0.0.1:"));
    let step = |path: &str, headers: &[&str]| {
        inspector.fetch(&format!("POST {path}call"), headers, r#"{"method": "sim.step"}"#)
    };
    let wrong_secret = format!("/{}/", "0".repeat(32));
    for (path, headers, cause) in [
        ("/", &[&host[..]][..], "whole address"),
        (&wrong_secret, &[&host], "whole address"),
        (root, &["Host: rebound.example"], "Host"),
        (root, &["Host: 127.0.0.1.example"], "Host"),
        (root, &[], "Host"),
        (root, &[&host, "Origin: http://other.example"], "Origin"),
        (root, &[&host, "Origin: http://127.0.0.1:1"], "Origin"),
        (root, &[&host, "Origin: null"], "Origin"),
    ] {
        for page in [step(path, headers), inspector.fetch(&format!("GET {path}"), headers, "")] {
            assert!(page.status == 403 && page.body.contains(cause), "{headers:?}: {page:?}");
        }
    }
    assert_eq!(client.tick(), 0);
    assert_eq!(step(root, &["Host: localhost:9000", "Origin: http://localhost:9000"]).status, 200);
    assert_eq!(client.tick(), 1);
    assert_ne!(server.sandbox.view().root, *root);
}

#[test]
fn every_file_of_the_page_is_embedded_and_none_names_another_site_or_the_token() {
    let server = Server::start("--paused");
    let inspector = server.sandbox.view();
    let page = repository().join("server/inspector/page");
    let folders = std::fs::read_dir(&page).unwrap().flatten().map(|it| it.path());
    let inner = folders.filter_map(|it| std::fs::read_dir(it).ok()).flatten().flatten();
    for file in inner.map(|it| it.path()).chain([page.join("main.js")]) {
        let name = file.strip_prefix(&page).unwrap().to_str().unwrap();
        let Page { status, head, body } = inspector.get(name);
        if name.ends_with(".d.ts") {
            assert_eq!(status, 404, "{name}");
            continue;
        }
        assert!(status == 200 && head.contains("default-src 'none'"), "{name}: {head}");
        assert_eq!(body, std::fs::read_to_string(&file).unwrap());
        // The libraries name XML namespaces, and their licences name sites.
        assert!(name.starts_with("vendor/") || !body.contains("://"), "{name}");
        assert!(!body.contains(&server.client().token), "{name}");
    }
    assert_eq!(inspector.get("package.json").status, 404);
}

#[test]
fn the_page_cannot_reach_files_the_process_or_streams() {
    let server = Server::start("--paused");
    let inspector = server.sandbox.view();
    for method in ["world.save", "screenshot", "batch", "game.quit", "nonsense"] {
        assert_eq!(inspector.call(method, json!({"path": "file"})).status, 403, "{method}");
    }
    assert!(inspector.call("entities.stats", json!({"every": 1})).body.contains("no streams"));
    assert!(inspector.call("entity.get", json!({"entity": 9})).body.contains("not_found"));
    assert_eq!(inspector.call("info", json!([])).status, 400);
    assert_eq!(inspector.call("info", json!({})).status, 200);
}

#[test]
fn a_program_is_passed_on_as_source_and_never_as_a_path() {
    let (server, mut client) = paused();
    server.sandbox.write("one.kj", "spawn(Sphere {});");
    let inspector = server.sandbox.view();
    for params in [json!({"path": "one.kj"}), json!({"path": "one.kj", "source": ""})] {
        let page = inspector.call("program.load", params);
        assert!(page.status == 403 && page.body.contains("touches no file"), "{page:?}");
    }
    assert_eq!(client.population(), 0);
    assert_eq!(inspector.call("program.load", json!({"source": "spawn(Sphere {});"})).status, 200);
    assert_eq!(client.population(), 1);
}

#[test]
fn each_response_has_a_new_nonce_that_admits_only_styles() {
    let server = Server::start("--paused");
    let inspector = server.sandbox.view();
    let nonce = || {
        let Page { head, body, .. } = inspector.get("");
        let nonce = body.split("nonce=\"").nth(1).unwrap().split('"').next().unwrap().to_owned();
        let sources = format!("script-src 'self'; style-src 'self' 'nonce-{nonce}';");
        assert!(nonce.len() == 32 && head.contains(&sources) && !head.contains("unsafe"), "{head}");
        nonce
    };
    assert_ne!(nonce(), nonce());
}

#[test]
fn it_needs_an_instance_and_a_free_port() {
    Sandbox::new().run("view").failed(1, "no instance is running");
    let server = Server::start("--paused");
    server.sandbox.run(&format!("view --port {}", server.entry["port"])).failed(1, "cannot listen");
}

#[test]
fn traces_pictures_and_an_inspector_leave_the_hash_as_it_would_be() {
    for world in ["swarm --count 3k", "pile --count 200"] {
        let unwatched = Sandbox::new().run(&format!("run {world} --ticks 300 --json")).last_line();
        let (server, mut client) = serving(&format!("{world} --paused"));
        let inspector = server.sandbox.view();
        client.call("perf.trace", json!({"path": "trace.json", "frames": 250}));
        client.call("perf.hud", json!({"on": true}));
        client.get("events.subscribe");
        let mut listener = server.client();
        listener.call("entities.stats", json!({"fields": "Transform.position", "every": 7}));
        for _ in 0..10 {
            client.call("sim.step", json!({"ticks": 29, "wait": false}));
            client.screenshot(128);
            for method in ["entities.sample", "entities.stats", "perf.get", "controls.list"] {
                assert_eq!(inspector.call(method, json!({})).status, 200);
            }
            client.step(1);
        }
        assert_eq!(client.get("world.hash"), json!({"tick": 300, "hash": unwatched["hash"]}));
        wait_until("the trace", || server.sandbox.path("trace.json").exists());
    }
}

fn records(sample: &Value) -> Vec<[u8; 44]> {
    let bytes = BASE64_STANDARD.decode(sample["packed"].as_str().unwrap()).unwrap();
    assert_eq!(bytes.len() as u64, 44 * whole(&sample["count"]));
    bytes.as_chunks().0.to_vec()
}

fn slots(sample: &Value) -> Vec<u32> {
    records(sample).iter().map(|record| u32::from_le_bytes(record.as_chunks().0[0])).collect()
}

#[test]
fn a_sample_is_laid_out_as_its_schema_says() {
    let (_server, mut client) = paused();
    client.spawn(json!({"Tag": "nowhere"}));
    let transform = json!({"position": [1, 2, 3], "scale": [1, 1, 2], "quaternion": [0, 1, 0, 0]});
    client.spawn(json!({"Transform": transform, "Box": {"size": [2, 4, 6]}, "Material": {"color": "#102030"}}));
    let sample = client.get("entities.sample");
    let expected = [
        [1u32, 0].map(u32::to_le_bytes).as_flattened(),
        [1f32, 2.0, 3.0, 1.0, 2.0, 6.0].map(f32::to_le_bytes).as_flattened(),
        [0, i16::MAX, 0, 0].map(i16::to_le_bytes).as_flattened(),
        &[0x10, 0x20, 0x30, 1],
    ]
    .concat();
    assert_eq!((records(&sample).concat(), whole(&sample["total"])), (expected, 1));
    client.refused("entities.sample", json!({"limit": 250_001}), "limit", "250000");
}

#[test]
fn a_sample_is_even_steady_and_keeps_the_scenery() {
    let (_server, mut client) = serving("pile --count 2k --paused");
    let mut sample = |limit: usize| client.call("entities.sample", json!({"limit": limit}));
    for limit in [0, 1, 7, 2_004, 2_005, 9_000] {
        let count = slots(&sample(limit)).len();
        assert!(count <= limit && count + 3 >= limit.min(2_005), "{count} for {limit}");
    }
    let before = slots(&sample(205));
    assert!(before.ends_with(&[2_000, 2_001, 2_002, 2_003, 2_004]), "the pit is in {before:?}");
    for quarter in 0..4 {
        assert!((45..=55).contains(&before.iter().filter(|slot| *slot / 500 == quarter).count()));
    }
    client.step(3);
    assert_eq!(slots(&client.call("entities.sample", json!({"limit": 205}))), before);
    assert_eq!(client.call("entities.sample", json!({"with": "Sphere"}))["total"], 1_000);
}
