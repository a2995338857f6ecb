//! Stats through the socket, beside Polars on the same columns and beside a plain mean.

use serde_json::{Value, json};
use throng_bench::{Findings, Goal, Mode, Python, Stopwatch, Turns};

use crate::swarm::Swarm;

const SPEED: &str = "Motion.velocity.length()";
/// In each side's turn.
const QUESTIONS: usize = 10;

pub fn beside_polars(mode: Mode) -> Findings {
    let mut polars = Python::start(include_str!("../../src/peers/polars_stats.py"), &[], "polars")?;
    let swarm = Swarm::serve(mode, &["--paused"])?;
    swarm.run(&["ctl", "sim.step", r#"{"ticks": 60}"#]);
    let columns = ["Unit.hp", "Unit.team", "Transform.position", "Motion.velocity"];
    let rows = swarm.asker("entities.read", json!({"fields": columns, "limit": 1_000_000}))();
    polars.ask(&rows, &mut Stopwatch::default());

    let rounds = mode.pick(1, 20, 100);
    let timed = |method, params: Value| {
        let mut ask = swarm.asker(method, params);
        move |watch: &mut Stopwatch| (0..QUESTIONS).for_each(|_| drop(watch.time(&mut ask)))
    };
    let mut beside = |title, name, params: Value| {
        let reply: Value =
            serde_json::from_str(&swarm.asker("entities.stats", params.clone())()).unwrap();
        let turns = Turns::take(rounds, timed("entities.stats", params.clone()), |watch| {
            (0..QUESTIONS).for_each(|_| {
                assert_eq!(polars.ask(name, watch), reply["result"]["entities"].to_string())
            });
        });
        let method = format!(
            "`{params}` to a paused swarm, from the request to its reply. Polars {} has the same columns in its own \
             process, runs a lazy query with the same figures, and counts the same rows.",
            polars.version
        );
        turns.compare(title, ["entities.stats", "Polars"], Goal::Faster(1.0)).method(method).into()
    };
    let plain =
        json!({"fields": ["Unit.hp", "Transform.position", "Unit.team"], "where": "Unit.hp < 5"});
    let computed = json!({"fields": SPEED, "where": "Transform.position.x > Transform.position.z && Unit.hp < 50"});
    let mut findings = vec![
        beside("Filtered stats", "plain", plain),
        beside("Filtered stats of an expression", "computed", computed),
    ];

    for field in ["Unit.hp", SPEED] {
        let top_ten = json!({"fields": field, "order_by": field, "descending": true, "limit": 10});
        for (title, method, params) in [
            ("The median", "entities.stats", json!({"fields": field, "also": "p50"})),
            ("The 99th percentile", "entities.stats", json!({"fields": field, "also": "p99"})),
            ("The top ten", "entities.read", top_ten),
        ] {
            let turns = Turns::take(
                rounds,
                timed(method, params.clone()),
                timed("entities.stats", json!({"fields": field})),
            );
            let comparison = turns.compare(
                &format!("{title} of `{field}`"),
                [method, "its mean"],
                Goal::Within(3.0),
            );
            findings.push(
                comparison
                    .method(format!("`{params}` to a paused swarm, through the socket."))
                    .into(),
            );
        }
    }
    Ok(findings)
}
