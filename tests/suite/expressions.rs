//! Expressions, percentiles, orders and groups, held against plain code on the values that were read.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::harness::*;

#[derive(Clone)]
struct Row {
    id: u64,
    position: [f32; 3],
    velocity: Option<[f32; 3]>,
    unit: Option<(String, f32)>,
    clicks: Option<i64>,
    tag: Option<String>,
}

impl Row {
    fn hp(&self) -> Option<f32> {
        self.unit.as_ref().map(|it| it.1)
    }

    fn speed(&self) -> Option<f32> {
        self.velocity.map(|[x, y, z]| (x * x + y * y + z * z).sqrt())
    }
}

/// Several tables of several blocks, large enough for percentiles to start from a sample.
fn mixed_world(seed: u64, threads: u32) -> (Server, Client, Vec<Row>) {
    let (server, mut client) =
        serving(&format!("swarm --count 30k --paused --seed {seed} --threads {threads}"));
    client.step(3);
    let transform = json!({"position": {"$normal": [0, 40]}});
    let unit = json!({"hp": {"$choice": [1, 1, 1, 7, 100]}, "team": {"$choice": ["Red", "Blue"]}});
    let (counter, tag) =
        (json!({"clicks": {"$uniform": [0, 999]}}), json!({"$choice": ["b", "a,b", "", "Red"]}));
    for (count, components) in [
        (9_001, json!({"Transform": transform, "Unit": unit, "Counter": counter})),
        (2_500, json!({"Transform": transform, "Tag": tag, "Counter": counter})),
    ] {
        client.call(
            "entities.spawn",
            json!({"count": count, "components": components, "seed": seed}),
        );
    }
    let fields = ["Transform.position", "Motion.velocity", "Unit", "Counter.clicks", "Tag"];
    let read = client.call("entities.read", json!({"fields": fields, "limit": 100_000}));
    let vector =
        |it: &Value| it.as_array().map(|it| [0, 1, 2].map(|axis| number(&it[axis]) as f32));
    let rows = items(&read["entities"]).iter().enumerate().map(|(nth, id)| {
        let [position, velocity, unit, clicks, tag] = fields.map(|it| &read["fields"][it][nth]);
        Row {
            id: whole(id),
            position: vector(position).unwrap(),
            velocity: vector(velocity),
            unit: unit["team"].as_str().map(|team| (team.into(), number(&unit["hp"]) as f32)),
            clicks: clicks.as_i64(),
            tag: tag.as_str().map(String::from),
        }
    });
    let rows = rows.collect();
    (server, client, rows)
}

type Number = fn(&Row) -> Option<f32>;
type Test = fn(&Row) -> Option<bool>;

const NUMBERS: [(&str, Number); 6] = [
    ("Unit.hp", Row::hp),
    ("Motion.velocity.length()", Row::speed),
    ("Transform.position.x", |it| Some(it.position[0])),
    ("abs(Transform.position.1) - Unit.hp * 2", |it| Some(it.position[1].abs() - it.hp()? * 2.0)),
    ("Counter.clicks % 7 - 3", |it| Some((it.clicks? % 7 - 3) as f32)),
    ("if Unit.team == Red { Unit.hp } else { 0 }", |it| {
        it.unit.as_ref().map(|it| if it.0 == "Red" { it.1 } else { 0.0 })
    }),
];

const CONDITIONS: [(&str, Test); 8] = [
    ("Transform.position.x > Transform.position.z && Unit.hp < 5", |it| {
        Some(it.hp()? < 5.0 && it.position[0] > it.position[2])
    }),
    ("Unit.hp < Transform.position.y", |it| Some(it.hp()? < it.position[1])),
    ("Motion.velocity.length() > 0.3 || Unit.team == \"Blue\"", |it| {
        Some(it.speed()? > 0.3 || it.unit.as_ref()?.0 == "Blue")
    }),
    ("Tag == \"b\" || Tag.text == \"absent\" || Tag == Red", |it| {
        Some(["b", "Red"].contains(&it.tag.as_deref()?))
    }),
    ("Counter.clicks != 0 && div(5000, Counter.clicks) == 7", |it| {
        Some(it.clicks? != 0 && 5000 / it.clicks? == 7)
    }),
    ("me != none && !has[Unit](me)", |it| Some(it.unit.is_none())),
    ("Unit.team != Team.Red && Unit.hp > Physics.substeps * 0", |it| {
        it.unit.as_ref().map(|it| it.0 != "Red" && it.1 > 0.0)
    }),
    ("Transform.position.0 < 1e9", |_| Some(true)),
];

#[test]
fn conditions_figures_and_percentiles_agree_with_plain_code() {
    for (seed, threads) in [(1, 1), (2, 3)] {
        let (_server, mut client, rows) = mixed_world(seed, threads);
        for (condition, holds) in CONDITIONS {
            let selected = Vec::from_iter(rows.iter().filter(|it| holds(it) == Some(true)));
            let read = client
                .call("entities.read", json!({"fields": [], "where": condition, "limit": 100_000}));
            assert!(
                !selected.is_empty()
                    && read["entities"] == Value::from_iter(selected.iter().map(|it| it.id)),
                "{condition}"
            );
            for (field, value) in NUMBERS {
                let mut values = Vec::from_iter(selected.iter().filter_map(|it| value(it)));
                values.sort_by(f32::total_cmp);
                let also = ["sum", "p0", "p0.1", "p50", "p50.5", "p99.9", "p100"];
                let stats = client.call(
                    "entities.stats",
                    json!({"fields": field, "where": condition, "also": also}),
                );
                let (stat, count) = (&stats["fields"][field], values.len());
                let sum: f64 = values.iter().map(|it| f64::from(*it)).sum();
                assert_eq!(stat["count"], count, "{field} where {condition}");
                assert!(
                    (number(&stat["sum"]) - sum).abs() <= 1e-6 * (1.0 + sum.abs()),
                    "{field} where {condition}"
                );
                for (name, thousandths) in also[1..].iter().zip([0, 1, 500, 505, 999, 1000]) {
                    let expected =
                        values.get((count * thousandths).div_ceil(1000).saturating_sub(1));
                    assert_eq!(
                        stat[name].as_f64().map(|it| it as f32),
                        expected.copied(),
                        "{name} of {field} where {condition}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_percentile_is_exact_even_where_a_sample_misleads() {
    let (_server, mut client) = paused();
    let ids = client.spawn_many(100_000, json!({"Counter": {}}));
    // A sample takes eight neighbours together, which here tell no more than one.
    for mut random in seeds(12) {
        let mut clicks = Vec::from_iter((0..12_500).flat_map(|_| [random.u32(..1 << 20); 8]));
        client.call(
            "entities.write",
            json!({"entities": ids, "field": "Counter.clicks", "values": clicks}),
        );
        clicks.sort_unstable();
        let also = Vec::from_iter((1..10).map(|it| format!("p{it}0")));
        let stats =
            client.call("entities.stats", json!({"fields": "Counter.clicks", "also": also}));
        for (name, rank) in also.iter().zip((9_999..).step_by(10_000)) {
            assert_eq!(stats["fields"]["Counter.clicks"][name], clicks[rank], "{name}");
        }
    }
}

#[test]
fn an_order_is_that_of_a_stable_sort_with_missing_values_last() {
    let (_server, mut client, rows) = mixed_world(3, 2);
    let mut check = |field,
                     compare: &dyn Fn(&Row, &Row) -> std::cmp::Ordering,
                     has: &dyn Fn(&Row) -> bool| {
        for (descending, offset, limit) in
            [(true, 0, 3), (false, 0, 10), (true, 2_400, 300), (false, 0, 50_000), (true, 5, 0)]
        {
            let mut sorted = Vec::from_iter(&rows);
            sorted.sort_by(|a, b| {
                has(b).cmp(&has(a)).then(if descending { compare(b, a) } else { compare(a, b) })
            });
            let ids = Value::from_iter(sorted.iter().skip(offset).take(limit).map(|it| it.id));
            let mut params = json!({"order_by": field, "descending": descending, "offset": offset, "limit": limit});
            if limit <= 10 {
                assert_eq!(
                    pluck(&client.call("entities.list", params.clone())["entities"], "entity"),
                    ids
                );
            }
            params["fields"] = json!([]);
            let read = client.call("entities.read", params.clone());
            assert!(read["total"] == rows.len() && read["entities"] == ids, "{params}");
        }
    };
    for (field, value) in NUMBERS {
        check(field, &|a, b| value(a).partial_cmp(&value(b)).unwrap(), &|it| value(it).is_some());
    }
    check("me", &|a, b| a.id.cmp(&b.id), &|_| true);
    check("Tag", &|a, b| a.tag.cmp(&b.tag), &|it| it.tag.is_some());

    let (speed, label) =
        ("Motion.velocity.length()", "if Unit.hp < 50 { \"weak\" } else { \"strong\" }");
    let read = client
        .call("entities.read", json!({"fields": [speed, label], "entities": [41_500, 7, 30_000]}));
    let name = |row: &Row| row.hp().map(|it| if it < 50.0 { "weak" } else { "strong" });
    assert_eq!(read["fields"][label], json!([null, name(&rows[7]), name(&rows[30_000])]));
    let speeds = Vec::from_iter(
        items(&read["fields"][speed]).iter().map(|it| it.as_f64().map(|it| it as f32)),
    );
    assert_eq!(speeds, [None, rows[7].speed(), None]);
}

#[test]
fn groups_of_several_keys_and_those_past_the_limit_account_for_every_entity() {
    let (_server, mut client, rows) = mixed_world(4, 2);
    type Label = fn(&Row) -> Option<String>;
    let groupings: [(Value, Label); 5] = [
        (json!(["Unit.team", "Unit.hp < 50"]), |it| {
            it.unit.as_ref().map(|it| format!("{},{}", it.0, it.1 < 50.0))
        }),
        (json!("if Unit.hp < 9 { \"weak\" } else { \"well\" }"), |it| {
            Some(if it.hp()? < 9.0 { "weak" } else { "well" }.into())
        }),
        (json!("Counter.clicks"), |it| Some(it.clicks?.to_string())),
        (json!("floor(Transform.position.x * 4)"), |it| {
            Some(((it.position[0] * 4.0).floor() as i32).to_string())
        }),
        (json!(["Tag", "Counter.clicks % 2"]), |it| {
            Some(format!("{},{}", it.tag.as_ref()?.replace("a,b", "\"a,b\""), it.clicks? % 2))
        }),
    ];
    for (group_by, label) in groupings {
        let mut groups = BTreeMap::<_, Vec<f32>>::new();
        rows.iter().for_each(|row| {
            label(row)
                .into_iter()
                .for_each(|it| groups.entry(it).or_default().push(row.position[1]))
        });
        let mut ranked = Vec::from_iter(groups);
        ranked.sort_by_key(|it| std::cmp::Reverse(it.1.len()));
        let others = ranked.split_off(ranked.len().min(256));
        let stats = client.call(
            "entities.stats",
            json!({"fields": "Transform.position.y", "group_by": group_by, "also": "p50"}),
        );
        let counts = ["other_groups", "in_other_groups", "without_key"]
            .map(|it| stats[it].as_u64().unwrap_or(0) as usize);
        assert_eq!(
            counts,
            [
                others.len(),
                others.iter().map(|it| it.1.len()).sum(),
                rows.iter().filter(|it| label(it).is_none()).count()
            ]
        );
        assert_eq!(stats["groups"].as_object().unwrap().len(), ranked.len(), "{group_by}");
        for (name, mut heights) in ranked {
            heights.sort_by(f32::total_cmp);
            let group = &stats["groups"][&name];
            let median = number(&group["fields"]["Transform.position.y"]["p50"]) as f32;
            assert_eq!(
                (&group["entities"], median),
                (&json!(heights.len()), heights[(heights.len() - 1) / 2]),
                "{name}"
            );
        }
    }
}

#[test]
fn a_vector_has_bins_for_each_axis_and_a_sum_of_nothing_is_zero() {
    let (_server, mut client) = paused();
    let params = json!({"fields": "Transform.position", "also": ["sum", "p50"], "histogram": {"min": 0, "max": 2, "bins": 2}});
    let stat = |client: &mut Client| {
        client.call("entities.stats", params.clone())["fields"]["Transform.position"].take()
    };
    assert_eq!(stat(&mut client), json!({"count": 0, "sum": [0.0, 0.0, 0.0]}));
    client.spawn_many(3, json!({"Transform": {"position": [0.5, 1.5, -1]}}));
    let axis = |bins, below| json!({"bins": bins, "below": below, "above": 0});
    let expected = json!({"histograms": [axis([3, 0], 0), axis([0, 3], 0), axis([0, 0], 3)], "p50": [0.5, 1.5, -1]});
    assert_holds(&stat(&mut client), expected);
}

#[test]
fn a_wrong_expression_is_refused_with_its_cause_and_changes_nothing() {
    let (_server, mut client) = paused();
    for tag in ["Material.color", "top-left", "notes.txt"] {
        client.spawn(json!({"Tag": tag, "Sphere": {}, "Unit": {"hp": 0}}));
    }
    for condition in ["Tag == 'Material.color'", "Tag == top-left", "Tag==notes.txt"] {
        assert_eq!(
            client.call("entities.stats", json!({"where": condition}))["entities"],
            1,
            "{condition}"
        );
    }
    for (condition, cause) in [
        ("Tag == Material.color", "in quotes"),
        ("Tag == Material.colr", "did you mean `color`"),
        ("Unit.hp", "true or false"),
        ("Unti.hp * 2 > 1", "did you mean `Unit`"),
        ("Unit.hp * 2 > 1 and Unit.hp < 3", "&&"),
        ("floor(1 / Unit.hp) > 0", "entity 0"),
        ("{ while true {} true }", "cannot loop"),
        ("{ despawn(me); true }", "cannot change"),
        ("{ Unit.hp = 3; true }", "cannot be changed"),
        ("text(Unit.hp) == Tag", "make strings"),
        (&format!("{}true{}", "(".repeat(900), ")".repeat(900)), "nest"),
    ] {
        client.refused_whole("entities.despawn", json!({"where": condition}), "invalid", cause);
    }
    client.refused(
        "entities.stats",
        json!({"fields": "1 / Unit.hp"}),
        "invalid",
        "not a finite number",
    );
    client.refused("entities.stats", json!({"also": "p101"}), "invalid", "percentile");
    client.refused(
        "entities.list",
        json!({"order_by": "Transform.position"}),
        "invalid",
        "not one value",
    );
    client.refused("entities.list", json!({"descending": true}), "invalid", "order_by");
}

#[test]
fn a_programs_types_are_named_as_in_the_program() {
    let source = "enum Tree { Green, Ash } type Patch { tree: Tree; age: Double; } resource Forest { old: Int = 2; }
        for i in 0..5 { spawn(Patch { tree: if i < 4 { Tree.Green } else { Tree.Ash }, age: i }); }";
    let (_server, mut client) = paused();
    client.call("program.load", json!({"source": source}));
    let params = json!({"fields": "Patch.age * 2", "where": "Patch.tree == Tree.Green && Patch.age >= Forest.old", "also": "p50"});
    assert_holds(
        &client.call("entities.stats", params)["fields"]["Patch.age * 2"],
        json!({"count": 2, "p50": 4, "max": 6}),
    );
}
