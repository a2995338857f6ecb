//! From a table to entities, or to a program's `rows`.

use std::path::PathBuf;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use throng_engine::internal::{
    CellKind, ComponentId, MapOrigin, NewRows, PackedJson, State, TypeKind, TypeRegistry,
};
use throng_engine::{EntityId, World};

use super::csv_read::{self, RowNumbers};
use super::format::Format;
use super::frame::{ENTITY, Frame, Heading, Headings, TICK};
use super::parquet_read;
use crate::files::{Location, whole};
use crate::memory;
use crate::refusal::Result;

/// A file as it was read. A clone shares the bytes.
#[derive(Clone, Serialize, Deserialize)]
pub struct TableFile {
    pub path: PathBuf,
    bytes: Bytes,
}

/// A table that has been parsed.
pub struct Rows {
    path: PathBuf,
    frame: Frame,
    /// Of a CSV file, in which titles and empty rows count too.
    numbers: Option<RowNumbers>,
}

impl TableFile {
    pub fn read(file: &Location) -> Result<Self> {
        Format::of(file.path())?;
        Ok(Self {
            path: file.path().into(),
            bytes: whole::read(file, memory::total_bytes() / 4)?.into(),
        })
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// All its columns, of which a CSV file's are text.
    pub fn whole(&self) -> Result<Frame> {
        let as_text = |name: &str| Ok(Some(Heading { name: name.into(), kind: CellKind::Label }));
        Ok(self.parse(&as_text, usize::MAX)?.frame)
    }

    /// Every column must be a path into a component, or `entity` or `tick`.
    pub fn entities(&self, registry: &TypeRegistry, rows_max: usize) -> Result<Rows> {
        self.parse(&|name| heading(registry, name), rows_max)
    }

    /// One record of a component for each row. A column's name may leave out the component's. Other
    /// columns are passed over if there is one for every field; if not, they may be slips.
    pub fn records(&self, state: &State, component: ComponentId) -> Result<Vec<u32>> {
        let (registry, owner) = (state.registry(), state.registry().name_of(component));
        let own = |name: &str| match heading(registry, name) {
            Ok(Some(found)) if found.name.split('.').next() == Some(owner) => Ok(Some(found)),
            bare => heading(registry, &format!("{owner}.{name}")).or_else(|cause| {
                bare.map(|_| None).ok().filter(|_| !name.contains('.')).ok_or(cause)
            }),
        };
        let lenient = self.parse(&|name| Ok(own(name).unwrap_or(None)), World::ENTITIES_MAX);
        let fields = registry.columns(TypeKind::Component, owner)?.len();
        let rows = match lenient {
            Ok(rows) if rows.frame.0.len() >= fields => rows,
            _ => self.parse(&own, World::ENTITIES_MAX)?,
        };
        rows.with_new_rows(state.map_origin(), |rows| state.records_of(component, rows))
    }

    fn parse(&self, headings: Headings, rows_max: usize) -> Result<Rows> {
        let parsed = match Format::of(&self.path)? {
            Format::Csv => whole::text(&self.bytes)
                .and_then(|it| csv_read::read(&it, headings, rows_max))
                .map(|(frame, numbers)| (frame, Some(numbers))),
            Format::Parquet => parquet_read::read(self.bytes.clone(), headings, rows_max)
                .map(|frame| (frame, None)),
        };
        let (frame, numbers) = parsed.map_err(|refusal| refusal.in_file(&self.path))?;
        Ok(Rows { path: self.path.clone(), frame, numbers })
    }
}

impl Rows {
    /// Each entity also gets `shared`, which is `{Name: value}`.
    pub fn spawn(self, world: &mut World, shared: PackedJson) -> Result<Vec<EntityId>> {
        self.with_new_rows(world.state().map_origin(), |rows| {
            world.state_mut().spawn_rows(rows, shared, None)
        })
    }

    fn with_new_rows<T>(
        self,
        origin: Option<MapOrigin>,
        take: impl FnOnce(NewRows) -> throng_engine::Result<T>,
    ) -> Result<T> {
        let Self { path, mut frame, numbers } = self;
        let row_name =
            &|row: usize| format!("row {}", numbers.as_ref().map_or(row + 1, |it| it.of(row)));
        let taken = frame.subtract_origin(origin, row_name).and_then(|()| {
            let (count, ids) = (frame.rows(), frame.take(ENTITY));
            Ok(take(NewRows { count, columns: frame.0, ids, row_name })?)
        });
        taken.map_err(|refusal| refusal.in_file(&path))
    }
}

fn heading(registry: &TypeRegistry, name: &str) -> Result<Option<Heading>, String> {
    match registry.find_column(name) {
        Some((name, kind)) => Ok(Some(Heading { name, kind })),
        None if name.eq_ignore_ascii_case(ENTITY) => {
            Ok(Some(Heading { name: ENTITY.into(), kind: CellKind::Whole }))
        }
        // The others are what pandas calls its index.
        None if name.eq_ignore_ascii_case(TICK) || ["", "__index_level_0__"].contains(&name) => {
            Ok(None)
        }
        None => {
            Err(match registry.columns(TypeKind::Component, name).map(|it| it.into_iter().next()) {
                Ok(first) => format!(
                    "a column holds one value, such as {}",
                    first.map_or(name.into(), |it| it.0)
                ),
                Err(error) => error.message,
            })
        }
    }
}
