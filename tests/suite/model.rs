//! The model of the guide, built as a stranger would build it: in a crate of its own.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::guides::run_page_in;
use crate::harness::*;

fn fenced<'a>(page: &'a str, language: &str) -> &'a str {
    page.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
}

/// From the guide's own manifest and source.
fn build() -> &'static str {
    let page = fs::read_to_string(repository().join("docs/models.md")).unwrap();
    let source = fenced(&page, "rust");
    assert_eq!(
        source,
        fs::read_to_string(repository().join("server/examples/circles.rs")).unwrap()
    );

    let folder = format!("{}/circles", env!("CARGO_TARGET_TMPDIR"));
    let manifest = fenced(&page, "toml").replace("../throng", repository().to_str().unwrap());
    fs::create_dir_all(format!("{folder}/src")).unwrap();
    // An empty `[workspace]` keeps it out of ours, inside whose target directory it lies.
    fs::write(format!("{folder}/Cargo.toml"), manifest + "[workspace]\n").unwrap();
    fs::write(format!("{folder}/src/main.rs"), source).unwrap();
    fs::copy(repository().join("Cargo.lock"), format!("{folder}/Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--target-dir", "target"]).current_dir(&folder);
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
    Finished::of(cargo, "").text();
    format!("{folder}/target/debug/circles").leak()
}

#[test]
fn a_crate_outside_the_workspace_is_served_filtered_saved_and_resumed() {
    let mut sandbox = Sandbox::new();
    sandbox.program = build();
    run_page_in(&sandbox, "models.md", "circles");

    let server = sandbox.serve("circles --count 400 --paused");
    let mut client = server.client();
    let mut felt = |ticks| {
        client.step(ticks);
        let stats = client.call(
            "entities.stats",
            json!({"fields": "Particle.neighbours", "where": "Particle.neighbours > 0"}),
        );
        number(&stats["fields"]["Particle.neighbours"]["mean"])
    };
    let (scattered, gathered) = (felt(1), felt(300));
    assert!(gathered > 1.2 * scattered, "{scattered} neighbours at first, and {gathered} later");

    client.call("world.save", json!({"path": "circles.throng"}));
    client.step(20);
    let resumed = sandbox.run("run circles.throng --ticks 20 --threads 3 --json").last_line();
    assert_eq!(resumed["hash"], client.hash());
}
