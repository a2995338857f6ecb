//! The rows of a sweep's table.

use std::io;

use serde_json::Value;
use throng_engine::internal::{CellKind, Series};

use crate::files::Kind;
use crate::tables::{Format, Frame};

pub const RUN: &str = "run";
pub const SEED: &str = "seed";
pub const HASH: &str = "hash";
pub const ERROR: &str = "error";
pub const KIND: Kind = Format::kind("sweep's table", |file| Format::first_column_is(file, RUN));

const ROWS_A_FRAME: usize = 4_096;

/// A cell for each heading. One with no value is null.
pub type Row = Vec<Value>;

/// The rows of one run, by tick. There is at least one.
#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Run {
    pub number: u64,
    pub rows: Vec<Row>,
}

#[derive(Clone, PartialEq)]
pub struct Heading {
    pub name: String,
    pub kind: CellKind,
}

impl Run {
    pub fn error(&self) -> Option<&str> {
        self.rows.last()?.last()?.as_str()
    }
}

impl Heading {
    /// A 32-bit float is kept as the 64-bit one with the same digits, so that both formats have one value.
    pub fn new(name: &str, kind: CellKind) -> Self {
        Self { name: name.into(), kind: if kind == CellKind::F32 { CellKind::F64 } else { kind } }
    }

    fn series<'a>(&self, cells: impl Iterator<Item = &'a Value> + Clone) -> Series {
        let numbers = cells.clone().map(|it| it.as_f64().unwrap_or_default());
        let whole =
            |it: &Value| it.as_i64().or(it.as_f64().map(|it| it as i64)).unwrap_or_default();
        let series: Series = match self.kind {
            CellKind::F32 | CellKind::F64 => Vec::from_iter(numbers).into(),
            CellKind::Whole => Vec::from_iter(cells.clone().map(whole)).into(),
            CellKind::Bool => Vec::from_iter(cells.clone().map(|it| u8::from(*it == true))).into(),
            CellKind::Label => Series::labelled(cells.clone(), |it| {
                it.as_str().map_or_else(|| it.to_string().into(), Into::into)
            }),
        };
        series.only(cells.map(|it| !it.is_null()).collect())
    }
}

/// A few thousand rows at a time. There is one frame even if there are no rows.
pub fn frames(
    headings: &[Heading],
    rows: impl Iterator<Item = io::Result<Row>>,
) -> impl Iterator<Item = io::Result<Frame>> {
    let (mut rows, mut is_first) = (rows.peekable(), true);
    std::iter::from_fn(move || {
        (std::mem::take(&mut is_first) || rows.peek().is_some()).then(|| {
            let rows = rows.by_ref().take(ROWS_A_FRAME).collect::<io::Result<Vec<_>>>()?;
            let column = |(nth, heading): (usize, &Heading)| {
                let cells = rows.iter().map(move |row| row.get(nth).unwrap_or(&Value::Null));
                (heading.name.clone(), heading.series(cells))
            };
            Ok(Frame(headings.iter().enumerate().map(column).collect()))
        })
    })
}
