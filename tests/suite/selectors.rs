//! Selectors, stats and nearest neighbours, against plain loops over a list of entities.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::*;

/// The edge of the cube in which entities lie, and round which the world may wrap.
const EDGE: f64 = 16.0;
const COMPONENTS: [&str; 5] = ["Transform", "Unit", "Tag", "Counter", "Motion"];
const NUMBERS: [&str; 3] = ["Unit.hp", "Transform.position.1", "Counter.clicks"];
const LABELS: [&str; 3] = ["Unit.team", "Tag", "Motion.hold_input"];

/// Each living entity's id and its `{Name: value}`, by ascending slot.
struct Reference {
    entities: Vec<(u64, Value)>,
    wraps: bool,
}

type Test = Box<dyn Fn(u64, &Value) -> bool>;

/// A multiple of a quarter, so that sums are exact and ties are common.
fn coordinate(random: &mut Rng) -> f64 {
    f64::from(random.u8(0..64)) / 4.0
}

fn point(random: &mut Rng) -> [f64; 3] {
    [(); 3].map(|()| coordinate(random))
}

fn value_for(path: &str, random: &mut Rng) -> Value {
    match path {
        "Unit.hp" => json!(f64::from(random.i8(-20..20)) / 10.0),
        "Counter.clicks" => json!(random.u8(0..5)),
        "Unit.team" => json!(random.choice(["Red", "Blue"])),
        "Tag" => json!(random.choice(["a", "b", "two words", ""])),
        "Motion.hold_input" => json!(random.bool()),
        _ => json!(coordinate(random)),
    }
}

fn at<'a>(entity: &'a Value, path: &str) -> Option<&'a Value> {
    entity.pointer(&format!("/{}", path.replace('.', "/")))
}

fn position(entity: &Value) -> Option<[f64; 3]> {
    serde_json::from_value(at(entity, "Transform.position")?.clone()).ok()
}

fn distance(a: [f64; 3], b: [f64; 3], wraps: bool) -> f64 {
    let gaps = (0..3).map(|axis| (a[axis] - b[axis]).abs());
    gaps.map(|gap| if wraps { gap.min(EDGE - gap) } else { gap })
        .map(|gap| gap * gap)
        .sum::<f64>()
        .sqrt()
}

fn label(value: &Value) -> String {
    value.as_str().map_or(value.to_string(), str::to_owned)
}

fn condition(random: &mut Rng) -> (String, Test) {
    let path = random.choice([NUMBERS, LABELS].concat()).unwrap();
    let values: Vec<_> = (0..random.usize(1..4)).map(|_| value_for(path, random)).collect();
    let operators = ["in", "==", "!=", "<", "<=", ">", ">="];
    let operator = operators[random.usize(..if NUMBERS.contains(&path) { 7 } else { 3 })];
    let (space, spelling) = (if random.bool() { " " } else { "" }, random.u8(..3));
    let text = match values[0].as_str() {
        _ if operator == "in" => format!("{path} in {}", json!(values)),
        Some(word) if spelling == 0 => format!("{path}{space}{operator}{space}'{word}'"),
        Some(word @ ("Red" | "Blue" | "a")) if spelling == 1 => {
            format!("{path}{space}{operator}{space}{word}")
        }
        _ => format!("{path}{space}{operator}{space}{}", values[0]),
    };
    let holds = move |found: &Value| match operator {
        "in" => values.contains(found),
        "==" => *found == values[0],
        "!=" => *found != values[0],
        "<" => number(found) < number(&values[0]),
        "<=" => number(found) <= number(&values[0]),
        ">" => number(found) > number(&values[0]),
        _ => number(found) >= number(&values[0]),
    };
    (text, Box::new(move |_, entity| at(entity, path).is_some_and(&holds)))
}

impl Reference {
    fn populate(client: &mut Client, random: &mut Rng) -> Self {
        client.get("world.reset");
        let wraps = random.bool();
        if wraps {
            client.call(
                "resource.set",
                json!({"resource": "Bounds", "value": {"min": [0, 0, 0], "max": vec![EDGE; 3]}}),
            );
        }
        let count = random.choice([0, 1, 7, 9, 300, 3_000]).unwrap();
        let mut entities: Vec<_> = (0..count).map(|id| (id, Self::entity(random))).collect();
        let spawns = entities
            .iter()
            .map(|(_, it)| json!({"method": "entity.spawn", "params": {"components": it}}));
        client.call("batch", json!({"requests": spawns.collect::<Value>()}));
        let doomed: Vec<_> =
            entities.extract_if(.., |_| random.u8(..10) == 0).map(|(id, _)| id).collect();
        client.call("entities.despawn", json!({"entities": doomed}));
        Self { entities, wraps }
    }

    fn entity(random: &mut Rng) -> Value {
        let mut entity = json!({
            "Transform": {"position": point(random)},
            "Unit": {"hp": value_for("Unit.hp", random), "team": value_for("Unit.team", random)},
            "Tag": value_for("Tag", random),
            "Counter": {"clicks": value_for("Counter.clicks", random)},
            "Motion": {"hold_input": random.bool()},
        });
        entity.as_object_mut().unwrap().retain(|_, _| random.u8(..8) > 0);
        entity
    }

    /// A selector's params, and the entities that it should pick.
    fn select(&self, random: &mut Rng) -> (Value, Vec<&(u64, Value)>) {
        let (mut params, mut tests) = (json!({"where": []}), Vec::<Test>::new());
        for (key, wanted) in [("with", true), ("without", false)] {
            if let Some(&name) = COMPONENTS.get(random.usize(..25)) {
                params[key] = if random.bool() { json!(name) } else { json!([name]) };
                tests.push(Box::new(move |_, entity| entity.get(name).is_some() == wanted));
            }
        }
        for _ in 0..random.u8(..3) {
            let (texts, any): (Vec<_>, Vec<_>) =
                (0..random.u8(1..4)).map(|_| condition(random)).unzip();
            params["where"].as_array_mut().unwrap().push(if texts.len() == 1 {
                json!(texts[0])
            } else {
                json!(texts)
            });
            tests.push(Box::new(move |id, entity| any.iter().any(|test| test(id, entity))));
        }
        let (corner, size, wraps) = (point(random), coordinate(random), self.wraps);
        match random.u8(..6) {
            0 => {
                params["within"] = json!({"center": corner, "radius": size});
                tests.push(Box::new(move |_, it| {
                    position(it).is_some_and(|it| distance(it, corner, wraps) <= size)
                }));
            }
            1 => {
                params["within"] = json!({"min": corner.map(|it| it - size), "max": corner});
                let is_inside = move |it: [f64; 3]| {
                    (0..3).all(|axis| (0.0..=size).contains(&(corner[axis] - it[axis])))
                };
                tests.push(Box::new(move |_, it| position(it).is_some_and(is_inside)));
            }
            2 => {
                let ids: Vec<_> =
                    self.entities.iter().map(|(id, _)| *id).filter(|_| random.bool()).collect();
                params["entities"] = json!(ids);
                tests.push(Box::new(move |id, _| ids.binary_search(&id).is_ok()));
            }
            _ => {}
        }
        (
            params,
            self.entities
                .iter()
                .filter(|(id, it)| tests.iter().all(|test| test(*id, it)))
                .collect(),
        )
    }
}

fn with(mut params: Value, more: Value) -> Value {
    params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    params
}

fn stat(path: &str, entities: &[&Value]) -> Value {
    let values = entities.iter().map(|entity| at(entity, path).unwrap());
    if entities.is_empty() {
        return if LABELS.contains(&path) {
            json!({"count": 0})
        } else {
            json!({"count": 0, "sum": 0})
        };
    }
    if LABELS.contains(&path) {
        let mut counts = BTreeMap::new();
        values.for_each(|value| *counts.entry(label(value)).or_insert(0) += 1);
        return json!({"count": entities.len(), "values": counts});
    }
    let numbers: Vec<f64> = values.map(number).collect();
    let (count, sum) = (numbers.len() as f64, numbers.iter().sum::<f64>());
    let variance = numbers.iter().map(|it| (it - sum / count).powi(2)).sum::<f64>() / count;
    let between =
        |low: f64, high: f64| numbers.iter().filter(|it| (low..high).contains(it)).count();
    json!({
        "count": count, "sum": sum, "mean": sum / count, "stddev": variance.sqrt(),
        "min": numbers.iter().copied().reduce(f64::min), "max": numbers.iter().copied().reduce(f64::max),
        "below": between(f64::MIN, -1.0), "above": between(3.0, f64::MAX),
        "bins": ([-1.0, 0.0, 1.0, 2.0].map(|low| between(low, low + 1.0))),
    })
}

/// Calls `check` with many selectors over many worlds.
fn for_random_selections(
    check: impl Fn(&mut Client, &Reference, Value, &[&(u64, Value)], &mut Rng),
) {
    let (_server, mut client) = paused();
    for mut random in seeds(12) {
        let reference = Reference::populate(&mut client, &mut random);
        for _ in 0..40 {
            let (params, selected) = reference.select(&mut random);
            eprintln!("{:.300}", params.to_string());
            check(&mut client, &reference, params, &selected, &mut random);
        }
    }
}

#[test]
fn a_selector_picks_what_a_plain_filter_does() {
    for_random_selections(|client, _, selector, selected, random| {
        let read =
            client.call("entities.read", with(selector.clone(), json!({"fields": "Unit.hp"})));
        let (ids, values): (Vec<u64>, Vec<_>) =
            selected.iter().map(|(id, it)| (id, at(it, "Unit.hp"))).unzip();
        assert_holds(
            &read,
            json!({"total": ids.len(), "entities": ids, "fields": {"Unit.hp": values}}),
        );
        let offset = random.usize(..=ids.len());
        let listed = client.call("entities.list", with(selector, json!({"offset": offset})));
        assert_eq!(
            pluck(&listed["entities"], "entity"),
            json!(ids[offset..ids.len().min(offset + 100)])
        );
    });
}

#[test]
fn stats_are_what_plain_sums_give() {
    for_random_selections(|client, _, selector, selected, random| {
        let fields = [random.choice(NUMBERS).unwrap(), random.choice(LABELS).unwrap()];
        let group_by =
            random.choice(["Unit.team", "Tag", "Motion.hold_input", "Counter.clicks"]).unwrap();
        let summary = |entities: &[&Value]| {
            let stats: Value = fields.iter().map(|path| (*path, stat(path, entities))).collect();
            json!({"entities": entities.len(), "fields": stats})
        };
        let counted = selected
            .iter()
            .map(|(_, it)| it)
            .filter(|it| fields.iter().all(|path| at(it, path).is_some()));
        let counted: Vec<_> = counted.collect();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (key, entity) in counted.iter().filter_map(|it| Some((label(at(it, group_by)?), *it))) {
            groups.entry(key).or_default().push(entity);
        }
        let histogram = json!({"min": -1, "max": 3, "bins": 4});
        let asked = json!({"fields": fields, "group_by": group_by, "also": ["sum", "stddev"], "histogram": histogram});
        let stats = client.call("entities.stats", with(selector, asked));
        assert_near(&stats, summary(&counted), 1e-4);
        assert_eq!(stats["groups"].as_object().unwrap().len(), groups.len());
        groups
            .iter()
            .for_each(|(key, group)| assert_near(&stats["groups"][key], summary(group), 1e-4));
    });
}

#[test]
fn the_nearest_are_those_that_a_plain_sort_finds() {
    for_random_selections(|client, reference, selector, selected, random| {
        let (origin, k) = (point(random), random.usize(..12));
        let placed = selected
            .iter()
            .filter_map(|(id, it)| Some((distance(position(it)?, origin, reference.wraps), id)));
        let mut placed: Vec<_> = placed.collect();
        placed.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let expected =
            placed.iter().take(k).map(|(distance, id)| json!({"entity": id, "distance": distance}));
        let nearest =
            client.call("space.nearest", with(selector, json!({"point": origin, "k": k})));
        assert_near(&nearest, expected.collect(), 1e-5);
    });
}

#[test]
fn a_condition_of_the_wrong_type_is_refused() {
    let (_server, mut client) = paused();
    for condition in [
        "Unit.hp == Red",
        "Unit.team == 1",
        "Unit.hp < 1e39",
        "Unit.hp",
        "Unit < 1",
        "Transform.position.3 > 0",
    ] {
        client.refused("entities.stats", json!({"where": condition}), "invalid", condition);
    }
    client.refused("entities.stats", json!({"group_by": "Unit.hp"}), "invalid", "group_by");
    client.refused("entities.stats", json!({"within": {"center": [0, 0, 0]}}), "invalid", "radius");
}

#[test]
fn beyond_the_256_commonest_values_the_rest_are_counted_together() {
    let (_server, mut client) = paused();
    (0..300).for_each(|index| {
        _ = client.spawn_many(if index < 256 { 2 } else { 1 }, json!({"Tag": index.to_string()}))
    });
    let stat = client.call("entities.stats", json!({"fields": "Tag"}))["fields"]["Tag"].take();
    let commonest: Value = (0..256).map(|index| (index.to_string(), 2)).collect();
    assert_eq!(stat, json!({"count": 556, "values": commonest, "other_values": 44}));
}
