//! The requests that the load is made of, and the entities that they act on.

use std::collections::HashMap;
use std::io::Write;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};
use throng_engine::Random;

use super::mix::Line;
use crate::cli::client::{Client, request_line};
use crate::refusal::{Code, Refusal};

/// The entities that the load sets and gets. They have no collider, so they disturb nothing.
const TARGETS: usize = 1_000;
/// Each target cycles through this many positions, so that every `set` changes it.
const POSITIONS: usize = 4;
/// A random entity is one of an even sample of this many.
const SAMPLED_IDS_MAX: usize = 1_000_000;
/// Each different selector keeps a sample.
const SELECTORS_MAX: usize = 64;
/// No JSON has this byte, so it can mark a gap while a request is made.
const GAP: &str = "\0";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Kind {
    /// component.set of a position
    Set,
    /// entity.get
    Get,
    /// entities.stats of every position in the world
    Stats,
    /// entity.spawn, and later entity.despawn of what it made
    Spawn,
}

pub struct Workload {
    /// A request's method is known by its place here.
    pub methods: Vec<String>,
    pub is_world_replaced: bool,
    token: String,
    /// Every request names it, since in a later world the same ids are others' entities.
    epoch: u64,
    mix: Mix,
}

/// Requests are encoded beforehand, to keep the generator cheap.
enum Mix {
    Kinds {
        /// Marks every entity of this load, and no other.
        tag: String,
        /// In turn, each with its method and its lines.
        kinds: Vec<(Kind, usize, Vec<Vec<u8>>)>,
        sent: usize,
        spawned: Vec<u64>,
        despawn: Template,
    },
    Lines {
        /// Each with the weights up to and including its own.
        lines: Vec<(f64, Template, Vec<Candidates>)>,
        random: Random,
    },
}

/// The entities that one gap of a request is filled from.
type Candidates = Rc<[u64]>;

/// A request, with a gap for an id between each two pieces.
struct Template {
    method: usize,
    pieces: Vec<Vec<u8>>,
}

impl Template {
    fn write(&self, output: &mut Vec<u8>, mut ids: impl Iterator<Item = u64>) -> usize {
        for piece in &self.pieces {
            output.extend_from_slice(piece);
            ids.next().inspect(|id| _ = write!(output, "{id}"));
        }
        self.method
    }
}

impl Workload {
    pub fn of_kinds(client: &mut Client, token: &str, kinds: &[Kind]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Spawned {
            ids: Vec<u64>,
        }
        let mut workload = Self::new(client, token)?;
        let tag = format!("throng-load-{:016x}", getrandom::u64()?);
        let components = json!({"Transform": {}, "Tag": tag});
        let spawn = json!({"count": TARGETS, "components": components, "ids": true, "seed": 0});
        let Spawned { ids } = client.call("entities.spawn", spawn)?;

        let set = |(turn, id): (usize, &u64)| {
            let value = json!({"position": [turn as f64 / 8.0, 1.5, -2.25]});
            json!({"entity": id, "component": "Transform", "value": value})
        };
        let kinds = Vec::from_iter(kinds.iter().map(|&kind| {
            let (method, params): (_, Vec<_>) = match kind {
                Kind::Set => (
                    "component.set",
                    ids.iter().cycle().take(TARGETS * POSITIONS).enumerate().map(set).collect(),
                ),
                Kind::Get => ("entity.get", ids.iter().map(|id| json!({"entity": id})).collect()),
                Kind::Stats => ("entities.stats", vec![json!({"fields": "Transform.position"})]),
                Kind::Spawn => ("entity.spawn", vec![json!({"components": components})]),
            };
            let lines =
                params.iter().map(|it| request_line(token, Some(workload.epoch), method, it));
            let lines = lines.collect();
            (kind, workload.place_of(method), lines)
        }));
        let despawn = workload.template("entity.despawn", &[r#"{"entity":"#.into(), "}".into()]);
        Ok(Self {
            mix: Mix::Kinds { tag, kinds, sent: 0, spawned: Vec::new(), despawn },
            ..workload
        })
    }

    pub fn of_lines(client: &mut Client, token: &str, written: Vec<Line>) -> Result<Self> {
        let (mut workload, mut samples) = (Self::new(client, token)?, HashMap::new());
        let (mut lines, mut weights) = (Vec::new(), 0.0);
        for Line { number, weight, method, pieces, selectors } in written {
            let mut pools = Vec::new();
            for selector in selectors {
                if !samples.contains_key(&selector) {
                    ensure!(
                        samples.len() < SELECTORS_MAX,
                        "a mix may have {SELECTORS_MAX} different selectors at most"
                    );
                    let ids = sample_ids(client, &selector)
                        .with_context(|| format!("--requests: line {number}: $entity"))?;
                    samples.insert(selector.clone(), ids);
                }
                pools.push(samples[&selector].clone());
            }
            weights += weight;
            lines.push((weights, workload.template(&method, &pieces), pools));
        }
        Ok(Self { mix: Mix::Lines { lines, random: Random::keyed(&[]) }, ..workload })
    }

    fn new(client: &mut Client, token: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Info {
            epoch: u64,
        }
        let Info { epoch } = client.call("info", json!({}))?;
        let mix = Mix::Lines { lines: Vec::new(), random: Random::keyed(&[]) };
        Ok(Self { methods: Vec::new(), is_world_replaced: false, token: token.into(), epoch, mix })
    }

    fn place_of(&mut self, method: &str) -> usize {
        self.methods.iter().position(|it| it == method).unwrap_or_else(|| {
            self.methods.push(method.into());
            self.methods.len() - 1
        })
    }

    fn template(&mut self, method: &str, params: &[String]) -> Template {
        let line = request_line(&self.token, Some(self.epoch), method, params.join(GAP));
        let pieces = line.split(|byte| GAP.as_bytes() == [*byte]).map(Vec::from).collect();
        Template { method: self.place_of(method), pieces }
    }

    /// Returns the place of its method.
    pub fn write_request(&mut self, output: &mut Vec<u8>) -> usize {
        match &mut self.mix {
            Mix::Kinds { kinds, sent, spawned, despawn, .. } => {
                let (turn, (kind, method, lines)) =
                    (*sent / kinds.len(), &kinds[*sent % kinds.len()]);
                *sent += 1;
                if let Some(id) = spawned.pop_if(|_| *kind == Kind::Spawn) {
                    return despawn.write(output, [id].into_iter());
                }
                output.extend_from_slice(&lines[turn % lines.len()]);
                *method
            }
            Mix::Lines { lines, random } => {
                let drawn = random.unit() * lines.last().map_or(0.0, |it| it.0);
                let (_, template, pools) =
                    &lines[lines.partition_point(|it| it.0 <= drawn).min(lines.len() - 1)];
                template.write(
                    output,
                    pools.iter().map(|ids| ids[random.below(ids.len() as u64) as usize]),
                )
            }
        }
    }

    /// Of a result, only the start is read, which is all that differs.
    pub fn read_reply(&mut self, line: &[u8]) -> Result<(), Refusal> {
        let Some(result) = line.strip_prefix(br#"{"id":1,"result":"#) else {
            let refusal = serde_json::from_slice(line)
                .unwrap_or_else(|_| Refusal::new(Code::Parse, "the reply cannot be read"));
            self.is_world_replaced |=
                refusal.code == Code::Conflict && refusal.message.starts_with("epoch");
            return Err(refusal);
        };
        if let (Mix::Kinds { spawned, .. }, Some(id)) =
            (&mut self.mix, result.strip_prefix(br#"{"entity":"#))
        {
            let digits = id.split(|it| *it == b'}').next().unwrap_or(id);
            spawned.extend(serde_json::from_slice::<u64>(digits));
        }
        Ok(())
    }

    /// What a user's own requests have done is left as it is.
    pub fn clean_up(self, mut client: Client) -> Result<()> {
        let Mix::Kinds { tag, .. } = self.mix else { return Ok(()) };
        client
            .call("entities.despawn", json!({"where": format!("Tag == {tag:?}")}))
            .map(|IgnoredAny| ())
    }
}

fn sample_ids(client: &mut Client, selector: &Map<String, Value>) -> Result<Rc<[u64]>> {
    #[derive(Deserialize)]
    struct Read {
        total: usize,
        entities: Rc<[u64]>,
    }
    let mut params = Value::from(selector.clone());
    (params["fields"], params["limit"]) = (json!([]), 0.into());
    let Read { total, .. } = client.call("entities.read", params.clone())?;
    params["limit"] = SAMPLED_IDS_MAX.into();
    if total > SAMPLED_IDS_MAX {
        params["order_by"] = "random()".into();
    }
    let Read { entities, .. } = client.call("entities.read", params)?;
    ensure!(!entities.is_empty(), "there is no entity to choose");
    Ok(entities)
}
