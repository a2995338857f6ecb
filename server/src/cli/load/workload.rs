//! The requests that the load is made of, and the entities that they act on.

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::cli::client::{Client, request_line};
use crate::refusal::{Code, Refusal};

/// The entities that the load sets and gets. They have no collider, so they disturb nothing.
const TARGETS: usize = 1_000;
/// Each target cycles through this many positions, so that every `set` changes it.
const POSITIONS: usize = 4;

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
    token: String,
    /// Every request names it, since in a later world the same ids are others' entities.
    epoch: u64,
    pub is_world_replaced: bool,
    /// Marks every entity of this load, and no other.
    tag: String,
    /// The kinds in turn, each with its lines, encoded beforehand to keep the generator cheap.
    mix: Vec<(Kind, Vec<Vec<u8>>)>,
    sent: usize,
    spawned: Vec<u64>,
}

impl Workload {
    pub fn set_up(client: &mut Client, token: &str, mix: &[Kind]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Spawned {
            ids: Vec<u64>,
        }
        #[derive(Deserialize)]
        struct Info {
            epoch: u64,
        }
        let Info { epoch } = client.call("info", json!({}))?;
        let tag = format!("throng-load-{:016x}", getrandom::u64()?);
        let components = json!({"Transform": {}, "Tag": tag});
        let spawn = json!({"count": TARGETS, "components": components, "ids": true, "seed": 0});
        let Spawned { ids } = client.call("entities.spawn", spawn)?;

        let line = |method, params: Value| request_line(token, Some(epoch), method, params);
        let set = |(turn, id): (usize, &u64)| {
            let value = json!({"position": [turn as f64 / 8.0, 1.5, -2.25]});
            line("component.set", json!({"entity": id, "component": "Transform", "value": value}))
        };
        let lines = |kind| match kind {
            Kind::Set => {
                ids.iter().cycle().take(TARGETS * POSITIONS).enumerate().map(set).collect()
            }
            Kind::Get => ids.iter().map(|id| line("entity.get", json!({"entity": id}))).collect(),
            Kind::Stats => vec![line("entities.stats", json!({"fields": "Transform.position"}))],
            Kind::Spawn => vec![line("entity.spawn", json!({"components": components}))],
        };
        let mix = mix.iter().map(|&kind| (kind, lines(kind))).collect();
        Ok(Self {
            token: token.into(),
            epoch,
            is_world_replaced: false,
            tag,
            mix,
            sent: 0,
            spawned: Vec::new(),
        })
    }

    pub fn write_request(&mut self, output: &mut Vec<u8>) {
        let (kind, lines) = &self.mix[self.sent % self.mix.len()];
        if *kind == Kind::Spawn
            && let Some(id) = self.spawned.pop()
        {
            let params = json!({"entity": id});
            output.extend(request_line(&self.token, Some(self.epoch), "entity.despawn", params));
        } else {
            output.extend_from_slice(&lines[self.sent / self.mix.len() % lines.len()]);
        }
        self.sent += 1;
    }

    /// Returns whether the reply is a result. Only its start is read, which is all that differs.
    pub fn read_reply(&mut self, line: &[u8]) -> bool {
        let Some(result) = line.strip_prefix(br#"{"id":1,"result":"#) else {
            let refusal = serde_json::from_slice::<Refusal>(line);
            self.is_world_replaced |= refusal.is_ok_and(|it| it.code == Code::Conflict);
            return false;
        };
        if let Some(id) = result.strip_prefix(br#"{"entity":"#) {
            let digits = id.strip_suffix(b"}}").unwrap_or(id);
            self.spawned.extend(serde_json::from_slice::<u64>(digits));
        }
        true
    }

    pub fn clean_up(self, client: &mut Client) -> Result<()> {
        let ours = json!({"where": format!("Tag == {:?}", self.tag)});
        client.call("entities.despawn", ours).map(|IgnoredAny| ())
    }
}
