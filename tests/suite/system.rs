//! The whole system against a model: several clients make random edits, batches, failing ticks,
//! saves and loads, and hang up on the way.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::*;

const CLIENTS: usize = 4;
const MAX_ENTITIES: usize = 60;

/// The rigged system adds a click to every `Counter` in each tick, and only then fails, if it does.
#[derive(Clone, Default)]
struct Model {
    tick: u64,
    is_failing: bool,
    entities: BTreeMap<u64, Entity>,
    /// Every id that this world has given out.
    used_ids: BTreeSet<u64>,
}

#[derive(Clone, Default)]
struct Entity {
    clicks: Option<u64>,
    tag: Option<String>,
}

#[derive(Debug)]
enum Edit {
    Spawn {
        count: usize,
        clicks: u64,
    },
    Despawn(u64),
    Tag(u64, String),
    RemoveCounter(u64),
    /// Of every entity with at least so many clicks.
    ResetFrom(u64),
    DespawnFrom(u64),
    Write(Vec<u64>),
    Malformed(u64),
}

impl Edit {
    /// Only of ids that were given out before, so that none can be one that its own batch makes.
    fn random(model: &Model, random: &mut Rng) -> Self {
        let mut id = || match random.u8(..10) {
            0 => random.choice(&model.used_ids).copied().unwrap_or(1 << 40),
            _ => random.choice(model.entities.keys()).copied().unwrap_or(1 << 40),
        };
        let (first, second) = (id(), id());
        match random.u8(..20) {
            0..6 => Self::Spawn { count: random.usize(..12), clicks: random.u64(..20) },
            6..9 => Self::Despawn(first),
            9..13 => Self::Tag(first, format!("tag {}", random.u16(..))),
            13 => Self::RemoveCounter(first),
            14 => Self::ResetFrom(random.u64(..30)),
            15 => Self::DespawnFrom(random.u64(..30)),
            16..19 => Self::Write(vec![first, second]),
            _ => Self::Malformed(first),
        }
    }

    fn request(&self) -> (&'static str, Value) {
        let from = |clicks| format!("Counter.clicks >= {clicks}");
        match self {
            Self::Spawn { count, clicks } => (
                "entities.spawn",
                json!({"count": count, "components": {"Counter": {"clicks": clicks}}, "ids": true}),
            ),
            Self::Despawn(id) => ("entity.despawn", json!({"entity": id})),
            Self::Tag(id, tag) => {
                ("component.set", json!({"entity": id, "component": "Tag", "value": tag}))
            }
            Self::RemoveCounter(id) => {
                ("component.remove", json!({"entity": id, "component": "Counter"}))
            }
            Self::ResetFrom(clicks) => (
                "entities.set",
                json!({"where": from(clicks), "component": "Counter", "value": {"clicks": 0}}),
            ),
            Self::DespawnFrom(clicks) => ("entities.despawn", json!({"where": from(clicks)})),
            Self::Write(ids) => (
                "entities.write",
                json!({"entities": ids, "field": "Counter.clicks", "values": [3, 4]}),
            ),
            Self::Malformed(id) => (
                "component.set",
                json!({"entity": id, "component": "Counter", "value": {"clicks": 1, "value": "x"}}),
            ),
        }
    }
}

impl Model {
    /// Returns the result to expect, or the code of the refusal. `new_ids` are those that the
    /// instance chose, if it made any.
    fn apply(&mut self, edit: &Edit, new_ids: &Value) -> Result<Value, &'static str> {
        let has_from = |entity: &Entity, least: &u64| entity.clicks.is_some_and(|it| it >= *least);
        Ok(match edit {
            Edit::Spawn { count, .. } if self.entities.len() + count > MAX_ENTITIES => {
                return Err("limit");
            }
            Edit::Spawn { count, clicks } => {
                for place in 0..*count {
                    let id =
                        new_ids[place].as_u64().unwrap_or(u64::MAX - self.used_ids.len() as u64);
                    assert!(self.used_ids.insert(id), "id {id} was given out twice");
                    self.entities.insert(id, Entity { clicks: Some(*clicks), tag: None });
                }
                json!({"entities": count})
            }
            Edit::Despawn(id) => json!(self.entities.remove(id).is_some()),
            Edit::Tag(id, tag) => json!(self.entity(id)?.tag.insert(tag.clone())),
            Edit::RemoveCounter(id) => json!(self.entity(id)?.clicks.take().is_some()),
            Edit::ResetFrom(least) => {
                let selected = self.entities.values_mut().filter(|it| has_from(it, least));
                json!({"entities": selected.fold(0, |count, it| { it.clicks = Some(0); count + 1 })})
            }
            Edit::DespawnFrom(least) => {
                json!({"entities": self.entities.extract_if(.., |_, it| has_from(it, least)).count()})
            }
            Edit::Write(ids) => {
                for (id, value) in ids.iter().zip(3..) {
                    *self.entity(id)?.clicks.as_mut().ok_or("invalid")? = value;
                }
                json!({"entities": 2})
            }
            Edit::Malformed(id) => return self.entity(id).and(Err("invalid")),
        })
    }

    fn entity(&mut self, id: &u64) -> Result<&mut Entity, &'static str> {
        self.entities.get_mut(id).ok_or("not_found")
    }

    fn edit(&mut self, client: &mut Client, edit: &Edit) {
        let (method, params) = edit.request();
        let (reply, mut after) = (client.reply_to(method, params), self.clone());
        match after.apply(edit, &reply["result"]["ids"]) {
            Ok(result) => {
                assert_holds(&reply, json!({"result": result}));
                *self = after;
            }
            Err(code) => assert_holds(&reply, json!({"code": code})),
        }
    }

    fn batch(&mut self, client: &mut Client, edits: &[Edit]) {
        let requests = edits
            .iter()
            .map(Edit::request)
            .map(|(method, params)| json!({"method": method, "params": params}));
        let (reply, mut after) = (
            client.reply_to("batch", json!({"requests": requests.collect::<Value>()})),
            self.clone(),
        );
        let results = edits.iter().enumerate().map(|(index, edit)| {
            after
                .apply(edit, &reply["result"][index]["ids"])
                .map_err(|code| json!({"code": code, "index": index}))
        });
        match results.collect::<Result<Value, Value>>() {
            Ok(results) => {
                assert_holds(&reply, json!({"result": results}));
                *self = after;
            }
            Err(refusal) => assert_holds(&reply, refusal),
        }
    }

    fn step(&mut self, client: &mut Client, ticks: u64) {
        if self.is_failing {
            client.refused_whole("sim.step", json!({"ticks": ticks}), "fault", "rigged");
        } else {
            client.step(ticks);
            self.tick += ticks;
            self.entities
                .values_mut()
                .filter_map(|it| it.clicks.as_mut())
                .for_each(|it| *it += ticks);
        }
    }

    fn assert_matches(&self, client: &mut Client) {
        let mut entities: Vec<_> = self.entities.iter().collect();
        entities.sort_by_key(|(id, _)| **id as u32);
        let (ids, (clicks, tags)): (Vec<u64>, (Vec<_>, Vec<_>)) =
            entities.into_iter().map(|(id, it)| (id, (it.clicks, it.tag.clone()))).unzip();
        let expected = json!({"tick": self.tick, "entities": ids, "fields": {"Counter.clicks": clicks, "Tag": tags}});
        assert_holds(
            &client.call("entities.read", json!({"fields": ["Counter.clicks", "Tag"]})),
            expected,
        );
    }
}

/// Leaves with a stream running, replies unread and half a request sent.
fn hang_up(mut client: Client, random: &mut Rng) {
    client.send("entities.stats", json!({"fields": "Counter", "every": 1}));
    let unfinished = client.line("entities.despawn", json!({"all": true}));
    client.write(&unfinished[..random.usize(..unfinished.len() - 1)]);
}

fn play(server: &Server, mut random: Rng) {
    let mut clients: Vec<_> = (0..CLIENTS).map(|_| server.client()).collect();
    clients.iter_mut().for_each(|client| _ = client.get("world.reset"));
    let (mut model, mut saves) = (Model::default(), BTreeMap::new());
    for _ in 0..300 {
        let (client, file) = (&mut clients[random.usize(..CLIENTS)], random.u8(..3).to_string());
        match random.u8(..40) {
            0..18 => model.edit(client, &Edit::random(&model, &mut random)),
            18..26 => {
                let edits: Vec<_> =
                    (0..random.u8(..6)).map(|_| Edit::random(&model, &mut random)).collect();
                model.batch(client, &edits);
            }
            26..32 => model.step(client, random.u64(1..4)),
            32..35 => {
                let mode = random.choice(["Calm", "Calm", "Fail", "Panic"]).unwrap();
                client.rig(mode);
                model.is_failing = mode != "Calm";
            }
            35 => {
                client.call("world.save", json!({"path": file, "overwrite": true}));
                saves.insert(file, (model.clone(), client.hash()));
            }
            36..38 => {
                if let Some((saved, hash)) = saves.get(&file) {
                    client.call("world.load", json!({"path": file}));
                    assert_eq!(client.hash(), *hash);
                    model = saved.clone();
                }
            }
            _ => hang_up(std::mem::replace(client, server.client()), &mut random),
        }
        model.assert_matches(&mut clients[random.usize(..CLIENTS)]);
    }
}

#[test]
fn random_requests_from_several_clients_agree_with_a_model() {
    for driver in drivers() {
        let server = Sandbox::rigged()
            .serve(&format!("--paused --max-entities {MAX_ENTITIES} --io {driver}"));
        seeds(5).for_each(|random| play(&server, random));
    }
}
