//! `throng ctl`, `throng load`, help and completions.

use serde_json::{Value, json};

use crate::harness::*;

const COMMANDS: [&str; 7] = ["run", "serve", "ctl", "instances", "load", "ncat", "completions"];

#[test]
fn ctl_prints_the_result_or_fails_with_the_message() {
    let server = Server::start("--paused");
    let ctl = |arguments: &str| server.sandbox.run(&format!("ctl {arguments}"));
    assert_eq!(
        ctl("entity.spawn '{\n  \"components\": {\"Unit\": {\"hp\": 0.1}}\n}'").text(),
        "{\"entity\":0}\n"
    );
    assert_eq!(
        ctl(r#"entity.get '{"entity": 0}'"#).text(),
        "{\"Unit\":{\"team\":\"Red\",\"hp\":0.1}}\n"
    );
    assert_eq!(ctl(r#"resource.get '{"resource": "Bounds"}'"#).text(), "null\n");
    let refused = ctl(r#"entity.get '{"entity": 7}'"#);
    refused.failed(1, "entity 7 does not exist");
    assert_eq!(refused.stdout, "");
    ctl("entity.get {entity}").failed(1, "not JSON");
}

#[test]
fn ctl_prints_a_line_for_each_result_of_a_stream() {
    let server = Server::start("");
    let lines = server.sandbox.run(r#"ctl entities.stats '{"every": 2, "count": 3}'"#).lines();
    let first = whole(&lines[0]["tick"]);
    assert_eq!(pluck(&lines.into(), "tick"), json!([first, first + 2, first + 4]));
}

#[test]
fn ctl_sends_each_line_of_its_input_and_reports_those_that_fail() {
    let server = Server::start("--paused");
    let script = "\u{feff}sim.step {\"ticks\": 2}\r\n\r\n# a comment\nnope\nsim.step";
    let finished = server.sandbox.run_with_input("ctl", script);
    finished.failed(1, "line 4");
    let ticks = finished.stdout.lines().map(|line| line.parse::<Value>().unwrap()["tick"].take());
    assert_eq!(ticks.collect::<Value>(), json!([2, 3]));
}

#[test]
fn load_reports_its_rate_and_leaves_only_what_was_there() {
    on_each_driver("swarm --count 300 --paused", |server| {
        let mut client = server.client();
        let everything = json!({"fields": ["Transform", "Motion", "Unit"]});
        let before = client.call("entities.read", everything.clone());
        let load =
            "load --connections 3 --pipeline 8 --seconds 0.2 --mix set,get,stats,spawn --json";
        let report = server.sandbox.run(load).last_line();
        assert_holds(&report, json!({"errors": 0, "ticks_per_s": 0}));
        assert!(
            number(&report["requests_per_s"]) > 0.0 && whole(&report["requests"]) >= 24,
            "{report}"
        );
        assert!(["p50", "p99", "max"].map(|key| number(&report["latency_ms"][key])).is_sorted());
        assert_eq!(client.call("entities.read", everything), before);
    });
}

#[test]
fn load_counts_refusals_as_errors() {
    let server = Server::start("--max-entities 1000");
    let report = server.sandbox.run("load --seconds 0.1 --mix spawn --json").last_line();
    assert_eq!(report["errors"], report["requests"]);
    assert!(server.sandbox.run("load --seconds 0.1").text().contains("errors    0"));
}

#[test]
fn every_command_has_help_with_examples() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("--version").text(), format!("throng {}\n", env!("CARGO_PKG_VERSION")));
    let overview = sandbox.run("--help").text();
    for command in COMMANDS {
        assert!(overview.contains(&format!("\n  {command} ")), "{command}");
        let help = sandbox.run(&format!("{command} --help")).text();
        let (_, examples) = help.split_once("Examples:").unwrap();
        assert!(examples.contains(&format!("throng {command}")), "{help}");
    }
}

#[test]
fn completions_complete_in_bash() {
    let sandbox = Sandbox::new();
    for shell in ["zsh", "fish"] {
        assert!(sandbox.run(&format!("completions {shell}")).text().contains("robosim-port"));
    }
    let mut script = sandbox.run("completions bash").text();
    script += "\nCOMP_WORDS=(throng serve --aut); COMP_CWORD=2; _throng throng --aut serve; echo $COMPREPLY";
    assert_eq!(Finished::of(sandbox.other_command("bash"), &script).text(), "--autosave\n");
}

#[test]
fn load_ends_at_a_reset_and_touches_nothing_of_the_new_world() {
    let (server, mut client) = paused();
    let sandbox = server.sandbox.clone();
    let load = "load --connections 4 --seconds 20 --mix set,spawn";
    let load = std::thread::spawn(move || sandbox.run(load));
    wait_until("the load", || number(&client.get("perf.get")["requests_per_s"]) > 1_000.0);
    client.call("world.reset", json!({"world": "swarm", "count": 3_000}));
    let finished = load.join().unwrap();
    assert_eq!(client.hash(), server.sandbox.summary_of("swarm --count 3000")["hash"]);
    finished.failed(1, "replaced the world");
}
