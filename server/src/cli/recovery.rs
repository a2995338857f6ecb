//! How `serve` carries on from its journal.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use throng_engine::{Catalog, Fault, World};
use throng_language::Program;

use super::world_flags::WorldFlags;
use crate::instance::{Clock, Origin, Source};
use crate::journal::Folder;
use crate::logs;
use crate::replay::{Checkpoint, Replay, Replayed};

/// What an instance starts with.
pub struct Beginning {
    pub world: World,
    pub clock: Clock,
    pub epoch: u64,
    pub fault: Option<Fault>,
}

impl Beginning {
    pub fn new(world: World, clock: Clock) -> Self {
        Self { world, clock, epoch: 0, fault: None }
    }
}

/// With the name of its world. The journal needs none of its files, so they may be gone or broken by now.
pub fn origin(flags: &WorldFlags, world: &str, catalog: Arc<Catalog>) -> Result<(Origin, String)> {
    let origin = flags.origin(world, catalog.clone()).or_else(|cause| {
        logs::warn(format!("{world} cannot be started, so a reset gives the journal's program or an empty world: {cause:#}"));
        flags.limits_alone().origin("empty", catalog)
    })?;
    Ok((origin, Path::new(world).file_stem().unwrap_or_default().display().to_string()))
}

/// `paused` can only stop the journal's clock.
pub fn recover(folder: &Folder, origin: &mut Origin, paused: bool) -> Result<Beginning> {
    let replay = Replay {
        folder,
        catalog: origin.catalog.clone(),
        max_entities: origin.max_entities,
        to: None,
    };
    let Replayed { mut world, mut pace, epoch, first_tick, changes, difference, .. } =
        replay.run(Checkpoint::Newest)?.context("its segments are gone")?;
    let (path, tick) = (folder.path.display(), world.tick());
    if let Some(difference) = difference {
        bail!(
            "{path} cannot be recovered exactly; {difference}. \
             `throng replay {path} --save FILE` saves what can be, to serve with a new journal"
        );
    }
    pace.paused |= paused;
    let state = if pace.paused { "paused" } else { "running" };
    logs::note(format!(
        "recovered {path} at tick {tick}, {state}, from its checkpoint at tick {first_tick} and {changes} changes"
    ));
    compare_programs(origin, &world, "journal");
    // A reset starts the program that was last loaded. If that is the named file, it has its newer text.
    let is_named = |program: &Program| matches!(&origin.source, Source::Program(it) if it.name() == program.name());
    if let Some(program) = Program::of(&world).filter(|it| !is_named(it)) {
        *origin = origin.clone().with_source(Source::Program(program));
    }
    // On a copy, since an edit may have mended it.
    let fault = (pace.faulted && world.claim_snapshot().is_ok())
        .then(|| world.clone().step().err())
        .flatten();
    fault.iter().for_each(logs::warn);
    Ok(Beginning { world, clock: Clock::at_pace(pace, Instant::now()), epoch, fault })
}

pub fn compare_programs(origin: &Origin, world: &World, kept_in: &str) {
    if let Source::Program(named) = &origin.source
        && Program::of(world).is_none_or(|saved| saved.source() != named.source())
    {
        logs::warn(format!("{} differs from the program in the {kept_in}", named.name()));
    }
}
