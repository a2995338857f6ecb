//! `throng ctl`, help and completions.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::*;

const COMMANDS: [&str; 8] =
    ["run", "bench", "serve", "ctl", "instances", "load", "ncat", "completions"];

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
fn ctl_sends_its_input_without_waiting_for_replies() {
    // A request that waited for the last one's reply would find a later tick.
    let server = Server::start("swarm --count 200k --speed max");
    let lines = server.sandbox.run_with_input("ctl", &"entities.stats\n".repeat(300)).lines();
    let ticks = whole(&lines[299]["tick"]) - whole(&lines[0]["tick"]);
    assert!(lines.len() == 300 && ticks < 100, "{ticks}");
}

#[test]
fn ctl_runs_several_streams_at_once_and_says_whose_each_result_is() {
    let server = Server::start("swarm --count 10 --paused");
    let script = r#"entities.stats {"every": 2, "count": 3}
        resource.get {"resource": "Physics.substeps", "every": 3}
        info {
        sim.step {"ticks": 4}
        stream.stop {"stream": 2}"#;
    let finished = server.sandbox.run_with_input("ctl", script);
    finished.failed(1, "line 3: the params are not JSON");
    let lines = Vec::from_iter(finished.stdout.lines().map(|it| it.parse::<Value>().unwrap()));
    let ticks = |line: u64| {
        Value::from_iter(lines.iter().filter(|it| it["line"] == line).map(|it| it["tick"].clone()))
    };
    assert_eq!((ticks(1), ticks(2), &lines[6]), (json!([0, 2, 4]), json!([0, 3]), &json!(true)));
}

#[test]
fn ctl_answers_what_came_before_input_that_is_no_text() {
    let server = Server::start("--paused");
    let mut shell = server.sandbox.other_command("bash");
    shell.args(["-c", r"printf 'sim.step\n\xff\n' | $0 ctl", server.sandbox.program]);
    let finished = Finished::of(shell, "");
    finished.failed(1, "line 2: cannot read stdin");
    assert!(finished.stdout.contains("\"ran\":1"));
}

#[test]
fn ctl_gives_up_on_a_stopped_instance_and_at_its_timeout() {
    let server = Server::start("--paused");
    let waiting = server.sandbox.run(r#"ctl --timeout 0.3 entities.stats '{"every": 1}'"#);
    waiting.failed(1, "did not answer within 0.3 s");
    assert_eq!(waiting.stdout.lines().count(), 1);
    server.signal(Signal::STOP);
    server.sandbox.run("ctl info").failed(1, "seems to be stopped");
}
