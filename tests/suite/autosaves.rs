//! `serve --autosave` and `--resume`.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::*;

/// Waits until the autosave holds the world as it is now, and returns its path.
fn autosaved(server: &Server) -> String {
    let hash = server.client().hash();
    eventually("an autosave", || {
        let status = server.client().get("info")["autosave"].take();
        let path = status["path"].as_str().unwrap().to_owned();
        (!status["tick"].is_null() && server.sandbox.summary_of(&path)["hash"] == hash)
            .then_some(path)
    })
}

/// The name and the hash of each save in the working directory, but for the running autosave.
fn set_aside(sandbox: &Sandbox) -> Vec<(String, Value)> {
    let names = fs::read_dir(sandbox.path("")).unwrap().map(|it| it.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap());
    let names = names.filter(|name| name.ends_with(".throng") && name != "autosave.throng");
    names.map(|name| (name.clone(), sandbox.summary_of(&name)["hash"].take())).collect()
}

#[test]
fn an_autosave_is_written_in_time_and_again_at_a_clean_exit() {
    let often = Server::start("spinners --autosave 0.05 --data-dir data");
    wait_until("an autosave", || often.sandbox.path("data/autosave.throng").exists());
    assert_eq!(often.sandbox.summary_of("data/autosave.throng")["entities"], 7);

    for signal in [Signal::TERM, Signal::HUP] {
        let (mut seldom, mut client) = serving("spinners --paused --autosave 3600");
        client.step(12);
        let hash = client.hash();
        seldom.signal(signal);
        assert_eq!(seldom.exit_code(), Some(0));
        assert_eq!(seldom.sandbox.summary_of("autosave.throng")["hash"], hash);
    }
}

#[test]
fn an_autosave_is_not_written_again_for_nothing() {
    let server = Server::start("--paused --autosave 0.01");
    let path = server.sandbox.path("autosave.throng");
    wait_until("an autosave", || path.exists());
    fs::remove_file(&path).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(200));
    assert!(!path.exists());
    server.client().step(1);
    wait_until("the next autosave", || path.exists());
}

#[test]
fn every_earlier_run_s_autosave_is_kept_with_its_mode() {
    let sandbox = Sandbox::new();
    let mut hashes = Vec::new();
    for ticks in 1..=4 {
        let mut server = sandbox.serve("swarm --count 200 --paused --autosave 0.01");
        let kept = set_aside(&sandbox);
        assert!(kept.len() == hashes.len() && kept.iter().all(|(_, it)| hashes.contains(it)));
        if let Some((name, _)) = kept.iter().find(|(_, hash)| Some(hash) == hashes.last()) {
            wait_until("a line that names it", || server.output().contains(name));
            assert_eq!(sandbox.mode(name), 0o660);
        }
        server.client().step(ticks);
        autosaved(&server);
        hashes.push(server.client().hash());
        server.kill();
        sandbox.set_mode("autosave.throng", 0o660);
    }
    (0..3).for_each(|_| sandbox.serve("--autosave 3600").kill());
    assert_eq!(set_aside(&sandbox).len(), 4, "runs that wrote nothing made copies of their own");
}

#[test]
fn the_same_command_resumes_with_the_pause_and_the_speed_and_resets_to_its_own_world() {
    let (sandbox, command) =
        (Sandbox::new(), "battle --count 200 --seed 4 --autosave 0.01 --resume");
    let mut first = sandbox.serve(command);
    first.client().call("sim.speed", json!({"speed": 2.5}));
    first.client().step(30);
    autosaved(&first);
    let then = first.client().get("world.hash");
    first.kill();

    let second = sandbox.serve(command);
    let mut client = second.client();
    assert_holds(&client.get("info"), json!({"paused": true, "speed": 2.5}));
    assert_eq!(client.get("world.hash"), then);
    wait_until("a line that says so", || second.output().contains("resumed"));
    client.get("world.reset");
    assert_eq!(client.hash(), sandbox.summary_of("battle --count 200 --seed 4")["hash"]);
}

#[test]
fn a_damaged_or_foreign_autosave_stops_the_start_and_stays() {
    let sandbox = Sandbox::new();
    sandbox.run("run jump --ticks 1 --save autosave.throng").text();
    let half = sandbox.read("autosave.throng")[..100].to_vec();
    for (content, cause) in [(half, "cut short"), (b"notes".to_vec(), "is not a save")] {
        sandbox.write("autosave.throng", &content);
        sandbox.run("serve --autosave 1 --resume").failed(1, cause);
        assert_eq!(sandbox.read("autosave.throng"), content);
    }
}

#[test]
fn instances_in_one_folder_have_a_file_each_and_resume_their_own_in_any_order() {
    for worlds in [["jump", "spinners"], ["jump --name a", "spinners --name b"]] {
        let sandbox = Sandbox::new();
        let serve = |world| sandbox.serve(&format!("{world} --paused --autosave 0.01 --resume"));
        let ended = worlds.map(serve).map(|mut server| {
            server.client().step(5);
            let ended = (autosaved(&server), server.client().hash());
            server.kill();
            ended
        });
        assert_ne!(ended[0].0, ended[1].0);
        let [second, first] = [worlds[1], worlds[0]].map(serve);
        assert_eq!([first, second].map(|it| it.client().hash()), ended.map(|(_, hash)| hash));
    }
    let sandbox = Sandbox::new();
    let twins = [(); 3].map(|()| sandbox.serve("jump --paused --autosave 0.01"));
    let [a, b, c] = twins.each_ref().map(autosaved);
    assert!(a != b && b != c && a != c);
}

#[test]
fn an_instance_with_a_name_and_one_without_keep_their_files_while_the_other_is_down() {
    for worlds in [["jump --name east", "spinners"], ["spinners", "jump --name east"]] {
        let sandbox = Sandbox::new();
        let serve = |world| sandbox.serve(&format!("{world} --paused --autosave 0.01 --resume"));
        let run_and_kill = |world| {
            let mut server = serve(world);
            let mut client = server.client();
            let ticks_before = client.tick();
            client.step(5);
            autosaved(&server);
            server.kill();
            ticks_before
        };
        assert_eq!([worlds.map(run_and_kill), worlds.map(run_and_kill)], [[0, 0], [5, 5]]);
    }
}

#[test]
fn a_wrong_flag_is_refused_even_if_there_is_an_autosave() {
    let sandbox = Sandbox::new();
    sandbox.run("run jump --ticks 1 --save autosave.throng").text();
    sandbox.run("serve jump --set Bogus.x=1 --resume").failed(1, "Bogus");
}

#[test]
fn info_shows_a_failing_autosave_until_one_succeeds() {
    let sandbox = Sandbox::new();
    let server = sandbox.launch(sandbox.after_shell("ulimit -f 100", "serve --autosave 0.01"));
    let mut client = server.client();
    client.spawn_many(20_000, json!({"Transform": {}}));
    let error = eventually("a failure", || {
        client.get("info")["autosave"]["error"].as_str().map(String::from)
    });
    assert!(error.contains("too large"), "{error}");
    client.get("world.reset");
    wait_until("a success", || client.get("info")["autosave"]["error"].is_null());
}

#[test]
fn a_reset_goes_to_the_start_whatever_has_become_of_its_file() {
    let sandbox = Sandbox::new();
    sandbox.run("run spinners --ticks 5 --save autosave.throng").text();
    let server = sandbox.serve("autosave.throng --paused --autosave 0.01");
    let mut client = server.client();
    let start = client.get("world.hash");
    client.step(10);
    assert!(autosaved(&server).ends_with("/autosave.throng"));
    client.get("world.reset");
    assert_eq!(client.get("world.hash"), start);
}
