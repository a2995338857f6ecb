//! A table in memory.

use throng_engine::internal::{CellKind, Columns, Series};

/// The names of the columns that are no paths.
pub const ENTITY: &str = "entity";
pub const TICK: &str = "tick";

/// Columns of one length, each of scalars.
#[derive(Default)]
pub struct Frame(pub Vec<(String, Series)>);

/// What a column of a file is read as.
#[derive(Clone)]
pub struct Heading {
    pub name: String,
    pub kind: CellKind,
}

/// Gives the heading that a column's name stands for, `None` if that column is to be passed over, or
/// why there is none.
pub type Headings<'a> = &'a (dyn Fn(&str) -> Result<Option<Heading>, String> + Sync);

impl Frame {
    /// A column of the entities, and one for each scalar of the series.
    pub fn of(Columns { entities, series, .. }: Columns) -> Self {
        let ids = Vec::from_iter(entities.into_iter().map(|it| it.to_bits().cast_signed()));
        let mut columns = vec![(ENTITY.into(), ids.into())];
        for (name, series) in series {
            for (suffix, part) in series.split() {
                let name = name.clone() + &suffix;
                columns.extend(columns.iter().all(|it| it.0 != name).then_some((name, part)));
            }
        }
        Self(columns)
    }

    pub fn rows(&self) -> usize {
        self.0.first().map_or(0, |it| it.1.rows())
    }

    pub fn headings(&self) -> impl Iterator<Item = (&str, CellKind)> {
        self.0.iter().map(|(name, series)| (&**name, series.kind()))
    }

    pub fn take(&mut self, name: &str) -> Option<Series> {
        self.0.iter().position(|it| it.0 == name).map(|place| self.0.remove(place).1)
    }
}
