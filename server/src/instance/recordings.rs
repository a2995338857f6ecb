//! Tables that grow as the world runs. The loop copies, and a thread for each writes.

use std::fs::File;
use std::io;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use schemars::JsonSchema;
use serde::Serialize;
use throng_engine::World;
use throng_engine::internal::Selector;

use super::recorded_fields::RecordedFields;
use crate::files::{Destination, Location};
use crate::logs;
use crate::refusal::{Code, Refusal, Result, unless_it_panics};
use crate::tables::{Format, Frame, TableWriter};

const RECORDINGS_MAX: usize = 16;
/// With about this many rows unwritten, the loop waits for the disk, so that none is missed.
const QUEUED_ROWS_MAX: usize = 2_000_000;
const QUEUED_FRAMES_MAX: usize = 256;

type Copy = Box<dyn FnOnce() -> Frame + Send>;

#[derive(Default)]
pub struct Recordings(Vec<Recording>);

pub struct Recording {
    path: PathBuf,
    fields: RecordedFields,
    every: NonZeroU64,
    ticks_waited: u64,
    /// `None` once it has ended.
    queue: Option<SyncSender<Copy>>,
    writer: JoinHandle<io::Result<usize>>,
    failure: Option<Refusal>,
}

/// Which recordings a new one may replace. A user's own data may start with `tick` too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Replaced {
    Any,
    SameColumns,
}

#[derive(Serialize, JsonSchema)]
pub struct Recorded {
    path: String,
    rows: usize,
}

impl Recordings {
    pub fn check_room(&self, destination: &Destination) -> Result<()> {
        if self.0.iter().any(|it| it.path == destination.path()) {
            return Err(Refusal::new(
                Code::Conflict,
                "it is being recorded; `record.stop` ends that",
            )
            .in_file(destination.path()));
        }
        match self.0.len() < RECORDINGS_MAX {
            true => Ok(()),
            false => {
                Err(Refusal::limit(format!("there may be {RECORDINGS_MAX} recordings at most")))
            }
        }
    }

    pub fn add(&mut self, recording: Recording) {
        self.0.push(recording);
    }

    /// The one of this file, or else the only one.
    pub fn take(&mut self, file: Option<&Location>) -> Result<Recording> {
        let real = file.and_then(|it| it.real().ok());
        match self.0.iter().position(|it| {
            file.is_none() || real.as_ref().is_some_and(|real| real.path() == it.path)
        }) {
            Some(_) if file.is_none() && self.0.len() > 1 => {
                Err(Refusal::invalid("path: there are several recordings; name one"))
            }
            Some(place) => Ok(self.0.remove(place)),
            None => Err(Refusal::new(Code::NotFound, "there is no such recording")),
        }
    }

    #[inline]
    pub fn count_tick(&mut self, world: &mut World) {
        for recording in &mut self.0 {
            recording.ticks_waited = (recording.ticks_waited + 1) % recording.every;
            if recording.ticks_waited == 0 || recording.fields.are_events() {
                recording.add_rows(world);
            }
        }
    }

    /// Whether any has had to end.
    pub fn has_failed(&self) -> bool {
        self.0.iter().any(|it| it.queue.is_none())
    }

    /// Ends them, since another world has other entities and ticks. Each waits to be asked how it went.
    pub fn leave_world(&mut self, world: &mut World) {
        self.0.iter_mut().for_each(|it| it.end(world));
    }

    /// Ends them, and waits until every file is whole.
    pub fn finish(&mut self, world: &mut World) -> Result<()> {
        let outcomes = Vec::from_iter(self.0.drain(..).map(|it| it.stop(world)().map(drop)));
        outcomes.into_iter().collect()
    }
}

impl Recording {
    /// Its first rows are of the world as it is. If the fields are wrong, no file is touched.
    pub fn start(
        world: &mut World,
        destination: &Destination,
        fields: Vec<String>,
        selector: Selector,
        every: NonZeroU64,
        replaced: Replaced,
    ) -> Result<Self> {
        let (path, fields) = (destination.path(), RecordedFields::new(world, fields, selector)?);
        let (queue, copies) =
            mpsc::sync_channel((QUEUED_ROWS_MAX / world.len().max(1)).clamp(1, QUEUED_FRAMES_MAX));
        let writer = fields.take(world).and_then(|first| {
            let (first, old) = (first(), Format::columns(destination.location()));
            if replaced == Replaced::SameColumns && !old.is_empty() && !first.headings().map(|it| it.0).eq(&old) {
                let cause = "it has other columns, so it is not replaced; remove it, or choose another path";
                return Err(Refusal::new(Code::Conflict, cause).in_file(path));
            }
            let (format, file) = (Format::of(path)?, destination.create()?);
            let writer = thread::Builder::new()
                .name("record".into())
                .spawn(move || write(format, &file, first, &copies));
            writer.map_err(|error| Refusal::from_io(path, &error))
        });
        let writer = writer.inspect_err(|_| fields.release(world))?;
        Ok(Self {
            path: path.into(),
            fields,
            every,
            ticks_waited: 0,
            queue: Some(queue),
            writer,
            failure: None,
        })
    }

    /// What it returns waits for the writer.
    pub fn stop(mut self, world: &mut World) -> impl FnOnce() -> Result<Recorded> + use<> {
        self.end(world);
        let Self { path, writer, failure, .. } = self;
        move || {
            let written =
                writer.join().unwrap_or_else(|_| Err(io::Error::other("its writer panicked")));
            let rows = written.map_err(|error| Refusal::from_io(&path, &error))?;
            failure.map_or(Ok(Recorded { path: path.display().to_string(), rows }), Err)
        }
    }

    fn end(&mut self, world: &mut World) {
        if self.fields.are_events() {
            self.add_rows(world);
        }
        self.fields.release(world);
        self.queue = None;
    }

    fn add_rows(&mut self, world: &mut World) {
        let Some(queue) = &self.queue else { return };
        let stopped = |_| Refusal::new(Code::Io, "it cannot be written");
        if let Err(refusal) =
            unless_it_panics(|| queue.send(self.fields.take(world)?).map_err(stopped))
        {
            let refusal = refusal.at(format_args!(
                "the recording {} ended at tick {}",
                self.path.display(),
                world.tick()
            ));
            logs::warn(&refusal);
            (self.queue, self.failure) = (None, Some(refusal));
            self.fields.release(world);
        }
    }
}

/// Returns the number of rows. What came before a frame that does not fit stays readable.
fn write(format: Format, file: &File, first: Frame, copies: &Receiver<Copy>) -> io::Result<usize> {
    let mut rows = first.rows();
    let mut writer = TableWriter::new(format, file, first)?;
    let mut write_all = || -> io::Result<()> {
        while let Ok(copy) =
            copies.try_recv().map(Ok).or_else(|_| writer.flush().map(|()| copies.recv()))?
        {
            let frame = copy();
            rows += frame.rows();
            writer.write(frame)?;
        }
        Ok(())
    };
    write_all().and(writer.finish()).map(|()| rows)
}
