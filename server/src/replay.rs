//! Makes a journal's world again, by running its ticks and its changes.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use serde::Serialize;
use throng_engine::{Catalog, World};

use crate::files::{Location, save};
use crate::journal::{Begin, Body, Change, Folder, Pace, Reader, Record, SegmentNumber};
use crate::json::{Json, Parser};
use crate::protocol::{Access, Dialect, lend_arrays};
use crate::refusal::{Refusal, Result, unless_it_panics};
use crate::work::Work;
use crate::{methods, robosim};

#[derive(Clone, Copy)]
pub enum Checkpoint {
    Oldest,
    Newest,
}

pub struct Replayed {
    pub world: World,
    pub epoch: u64,
    pub pace: Pace,
    pub first_tick: u64,
    pub changes: u64,
    /// How many agreed.
    pub hashes: u64,
    /// The first.
    pub difference: Option<Difference>,
    last_agreed: u64,
    /// The one that wrote the segment.
    release: String,
}

#[derive(Serialize)]
pub struct Difference {
    pub tick: u64,
    /// That of the hash before it.
    pub last_agreed: u64,
    pub cause: String,
}

pub struct Replay<'a> {
    pub folder: &'a Folder,
    pub catalog: Arc<Catalog>,
    pub max_entities: usize,
    /// It ends when the world is about to leave this tick.
    pub to: Option<u64>,
}

impl Replay<'_> {
    /// Nothing if the folder has no segment. After a difference it goes on as well as it can.
    pub fn run(&self, from: Checkpoint) -> Result<Option<Replayed>> {
        let segments = self.folder.segments()?;
        let has_checkpoint = |it: &SegmentNumber| self.folder.checkpoint(*it).exists();
        let first = match from {
            _ if segments.is_empty() => return Ok(None),
            Checkpoint::Oldest => segments.iter().position(has_checkpoint),
            Checkpoint::Newest => segments.iter().rposition(has_checkpoint),
        };
        let first = first
            .ok_or_else(|| Refusal::invalid("it has no checkpoint").in_file(&self.folder.path))?;
        let mut replayed = None;
        for &segment in &segments[first..] {
            if self.run_segment(segment, &mut replayed)?.is_break() {
                break;
            }
        }
        Ok(replayed)
    }

    fn run_segment(
        &self,
        segment: SegmentNumber,
        replayed: &mut Option<Replayed>,
    ) -> Result<ControlFlow<()>> {
        let path = self.folder.segment(segment);
        let mut reader = Reader::open(&path)?;
        let Some(Record { tick, body: Body::Begin(begin), .. }) = reader.next_record()? else {
            return Err(Refusal::invalid("its first record is missing").in_file(&path));
        };
        let Begin { release, hash, epoch, pace, follows } = begin;
        // Another release may hash the same world otherwise.
        let load = || self.load(segment, (release == env!("CARGO_PKG_VERSION")).then_some(hash));
        let replayed = match replayed {
            None => {
                let (world, (changes, hashes, difference)) = (load()?, Default::default());
                let (first_tick, last_agreed, release) = (tick, tick, release.clone());
                replayed.insert(Replayed {
                    world,
                    epoch,
                    pace,
                    first_tick,
                    changes,
                    hashes,
                    difference,
                    last_agreed,
                    release,
                })
            }
            Some(replayed) if follows => {
                if replayed.run_to(tick, self.to).is_break() {
                    return Ok(Break(()));
                }
                // The checkpoint has what was meant, whatever this release makes of the ticks before it.
                if !replayed.check(hash) && self.folder.checkpoint(segment).exists() {
                    replayed.world = load()?;
                }
                replayed
            }
            Some(replayed) if self.to == Some(replayed.world.tick()) && self.to != Some(tick) => {
                return Ok(Break(()));
            }
            Some(replayed) => {
                (replayed.world, replayed.last_agreed) = (load()?, tick);
                replayed
            }
        };
        (replayed.epoch, replayed.pace, replayed.release) = (epoch, pace, release);
        loop {
            match reader.next_record() {
                Ok(Some(record)) if replayed.run_to(record.tick, self.to).is_break() => {
                    return Ok(Break(()));
                }
                Ok(Some(record)) => replayed.apply(record.body),
                Ok(None) => return Ok(Continue(())),
                Err(refusal) => {
                    replayed.differ(refusal.message);
                    return Ok(Continue(()));
                }
            }
        }
    }

    fn load(&self, segment: SegmentNumber, hash: Option<u64>) -> Result<World> {
        let file = Location::unconfined(self.folder.checkpoint(segment));
        let world =
            save::load(file.path(), &save::read(&file)?, self.catalog.clone(), self.max_entities)?;
        if hash.is_some_and(|it| it != world.hash()) {
            return Err(Refusal::invalid("it is not the world that its segment begins with")
                .in_file(file.path()));
        }
        Ok(world)
    }
}

impl Replayed {
    fn run_to(&mut self, tick: u64, to: Option<u64>) -> ControlFlow<()> {
        while self.world.tick() < tick {
            if to == Some(self.world.tick()) {
                return Break(());
            } else if let Err(fault) = self.world.step() {
                self.differ(fault.to_string());
                break;
            }
            self.world.state_mut().take_output();
        }
        Continue(())
    }

    fn apply(&mut self, body: Body) {
        match body {
            Body::Edit(change) => match unless_it_panics(|| edit(&mut self.world, &change)) {
                Ok(()) => self.changes += 1,
                Err(refusal) => self.differ(format!("a change is refused: {refusal}")),
            },
            Body::Loaded(_) => self.changes += 1,
            Body::Pace(pace) => self.pace = pace,
            Body::Reached(hash) => _ = hash.map(|it| self.check(it)),
            Body::Begin(_) => self.differ("a segment begins twice".into()),
        }
    }

    fn check(&mut self, noted: u64) -> bool {
        let hash = self.world.hash();
        if hash == noted {
            (self.hashes, self.last_agreed) = (self.hashes + 1, self.world.tick());
        } else {
            self.differ(format!(
                "the hash is {hash:016x}, where release {} noted {noted:016x}",
                self.release
            ));
        }
        hash == noted
    }

    fn differ(&mut self, cause: String) {
        self.difference.get_or_insert(Difference {
            tick: self.world.tick(),
            last_agreed: self.last_agreed,
            cause,
        });
    }
}

impl std::fmt::Display for Difference {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { tick, last_agreed, cause } = self;
        write!(
            formatter,
            "it first differs at tick {tick}, and last agreed at tick {last_agreed}: {cause}"
        )
    }
}

fn edit(world: &mut World, change: &Change) -> Result<()> {
    let work = match change.dialect {
        Dialect::Robosim => robosim::prepare(&change.bytes)?.1,
        Dialect::Native => {
            let (arrays, text) = change.parts();
            Parser::default().parse(text, |call, _| {
                let method = methods::table()
                    .find(call.get("method").and_then(Json::as_str).unwrap_or_default())?;
                let params = call.get("params").unwrap_or(Json::EMPTY_OBJECT);
                lend_arrays(arrays, false, || method.prepare(params, Access::Full))
            })??
        }
    };
    let Work::OnWorld(mut edit) = work else {
        return Err(Refusal::invalid("it is no edit of the world"));
    };
    edit.run(world)?;
    world.state_mut().take_output();
    Ok(())
}
