//! Health, metrics and requests over HTTP, by curl and by Prometheus.

use std::fs;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::harness::*;

struct Started(Child);

impl Drop for Started {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn has(program: &str) -> bool {
    let is_found = Command::new(program).arg("--version").output().is_ok();
    if !is_found {
        skip(&format!("{program} is not installed"));
    }
    is_found
}

/// The status and the body.
fn curl(port: &Value, path: &str, flags: &[&str]) -> (u16, String) {
    let mut command = Command::new("curl");
    command.args(["-s", "--noproxy", "*", "-m", "300", "-w", "%{http_code}"]).args(flags);
    let mut body = String::from_utf8(
        command.arg(format!("http://127.0.0.1:{port}{path}")).output().unwrap().stdout,
    )
    .unwrap();
    (body.split_off(body.len() - 3).parse().unwrap(), body)
}

fn rpc(server: &Server, token: &str, body: &str) -> (u16, Vec<Value>) {
    let header =
        format!("Authorization: Bearer {}", server.entry[token].as_str().unwrap_or("wrong"));
    let (status, text) = curl(&server.entry["http_port"], "/rpc", &["-H", &header, "-d", body]);
    (status, text.lines().map(|it| serde_json::from_str(it).unwrap()).collect())
}

fn free_port() -> Value {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().into()
}

fn block_of_the_guide(language: &str, nth: usize) -> String {
    let page = fs::read_to_string(repository().join("docs/operations.md")).unwrap();
    page.split(&format!("```{language}\n"))
        .nth(nth + 1)
        .unwrap()
        .split("```")
        .next()
        .unwrap()
        .into()
}

#[test]
fn curl_sends_requests_and_reads_streams() {
    if !has("curl") {
        return;
    }
    let mut server = Server::start("--http-port 0 --metrics-address 127.0.0.1:0 --speed max");
    let spawn = "{\"id\": \"a\", \"method\": \"entity.spawn\",\r\n \"params\": {\n\"components\": {\"Tag\": \"t\"}}}";
    let (status, lines) = rpc(&server, "token", spawn);
    assert!(status == 200 && lines[0]["id"] == "a" && lines[0]["tick"].is_u64(), "{lines:?}");
    let (_, lines) = rpc(
        &server,
        "read_token",
        r#"{"method": "entities.stats", "params": {"every": 2, "count": 3}}"#,
    );
    assert!(lines.len() == 3 && lines[2]["result"]["entities"] == 1, "{lines:?}");
    for (token, body, status, code) in [
        ("none", spawn, 401, "unauthorized"),
        ("read_token", spawn, 403, "forbidden"),
        ("token", "method=info", 400, "parse"),
        ("token", "{}", 400, "invalid"),
        ("token", r#"{"method": "info", "binary": true}"#, 400, "invalid"),
        ("token", r#"{"method": "entity.get", "params": {"entity": 5}}"#, 404, "not_found"),
    ] {
        let (found, lines) = rpc(&server, token, body);
        assert_eq!((found, &lines[0]["code"]), (status, &json!(code)));
    }
    let (port, open_port) = (&server.entry["http_port"], &server.entry["metrics_port"]);
    for header in ["Host: example.test", "Origin: http://example.test"] {
        assert_eq!(curl(port, "/rpc", &["-H", header, "-d", "{}"]).0, 403);
        assert_eq!(curl(open_port, "/readyz", &["-H", header]).0, 200);
    }
    assert_eq!(curl(open_port, "/rpc", &["-d", "{}"]).0, 404);
    assert_eq!(rpc(&server, "token", r#"{"method": "game.quit"}"#).0, 200);
    assert_eq!(server.exit_code(), Some(0));
}

#[test]
fn health_fails_while_stuck_and_readiness_while_loading_or_faulted() {
    if !has("curl") {
        return;
    }
    let (sandbox, port) = (Sandbox::new(), free_port());
    let model = "resource R { rounds: Int; share: Int = 1; }
        system S { func frame(dt: Number) { R.share = div(1, R.share); for i in 0..R.rounds { for j in 0..R.rounds { R.share = max(R.share, j); } } } }";
    sandbox.write("m.kj", model);
    sandbox.write("slow.kj", "let mut n = 0; while true { n = 1 - n; }");
    let loading = Started(
        sandbox
            .command(&format!("serve slow.kj --http-port {port}"))
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    wait_until("it to be loading", || curl(&port, "/readyz", &[]) == (503, "loading\n".into()));
    assert_eq!(curl(&port, "/healthz", &[]).0, 200);
    drop(loading);

    let server = sandbox.serve("m.kj --http-port 0 --stuck-after 0.2");
    let (mut client, port) = (server.client(), &server.entry["http_port"]);
    client.call("resource.set", json!({"resource": "R.share", "value": 0}));
    wait_until("the fault", || curl(port, "/readyz", &[]).1.contains("faulted"));
    client.call("resource.set", json!({"resource": "R.share", "value": 1}));
    client.step(1);
    wait_until("it to be ready", || curl(port, "/readyz", &[]).0 == 200);
    client.call("resource.set", json!({"resource": "R.rounds", "value": 1_000_000}));
    client.send("sim.step", json!({}));
    wait_until("it to be stuck", || curl(port, "/healthz", &[]).1.contains("stuck"));
    assert!(curl(port, "/metrics", &[]).1.contains("throng_faults_total"));
}

#[test]
fn prometheus_accepts_and_scrapes_the_metrics_with_the_guides_files() {
    if !(has("curl") && has("prometheus")) {
        return;
    }
    let (server, mut client) = serving("swarm --count 500 --paused --http-port 0");
    let (sandbox, port) = (&server.sandbox, &server.entry["http_port"]);
    client.step(12);
    client.reply_to("entity.get", json!({"entity": 500}));
    let (_, text) = curl(port, "/metrics", &[]);
    for line in [
        "throng_tick_duration_seconds_count 12",
        "throng_tick_interval_seconds_count 11",
        "throng_connections 1",
        r#"throng_requests_total{code="not_found",method="entity.get"} 1"#,
        r#"throng_requests_total{code="ok",method="sim.step"} 1"#,
    ] {
        assert!(text.lines().any(|it| it == line), "{line} in {text}");
    }
    let promtool = |words: &str, input| {
        let mut command = sandbox.other_command("promtool");
        command.args(words.split(' '));
        Finished::of(command, input).text()
    };
    let text = eventually("the resources", || {
        Some(curl(port, "/metrics", &[]).1).filter(|it| it.contains("Bounds.max.0"))
    });
    promtool("check metrics", &text);
    sandbox.write("throng-alerts.yml", block_of_the_guide("yaml", 1));
    sandbox.write(
        "prometheus.yml",
        block_of_the_guide("yaml", 0).replace("9310", &port.to_string()).replace("15s", "1s"),
    );
    assert!(promtool("check config prometheus.yml", "").contains("3 rules"));
    let (own_port, mut prometheus) = (free_port(), sandbox.other_command("prometheus"));
    prometheus.args([
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        &format!("--web.listen-address=127.0.0.1:{own_port}"),
    ]);
    let _prometheus = Started(prometheus.stderr(Stdio::null()).spawn().unwrap());
    wait_until("a scrape", || {
        curl(&own_port, "/api/v1/query?query=throng_entities", &[]).1.contains(r#","500"]"#)
    });
}

#[test]
fn the_guides_unit_and_configuration_are_accepted() {
    let sandbox = Sandbox::new();
    sandbox.write("token", "0123456789abcdef\n");
    sandbox.write("fire.kj", fs::read(repository().join("models/fire.kj")).unwrap());
    let config = block_of_the_guide("toml", 0)
        .replace("/etc/throng/", "")
        .replace("9300", "0")
        .replace("9310", "0");
    sandbox.write("throng.toml", config);
    assert!(sandbox.serve("--config throng.toml").client().get("info")["journal"].is_object());
    if has("systemd-analyze") {
        sandbox.write(
            "throng.service",
            block_of_the_guide("ini", 0).replace("/usr/local/bin/throng", sandbox.program),
        );
        let mut verify = sandbox.other_command("systemd-analyze");
        verify.args(["verify", "./throng.service"]);
        let finished = Finished::of(verify, "");
        assert!(
            finished.code == Some(0) && !finished.stderr.contains("throng.service"),
            "{finished:?}"
        );
    }
}
