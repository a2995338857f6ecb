//! Many values of one field as plain arrays: the form that numpy, tables and the wire's arrays share.

use super::data_type::{DataType, Number, Scalar};
use super::datum::Datum;
use super::euler;
use super::texts::Texts;
use super::words::join_words;
use bytemuck::{cast_slice, cast_vec};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::Arc;

/// Numbers of one type.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Cells {
    F32(Vec<f32>),
    F64(Vec<f64>),
    I32(Vec<i32>),
    U32(Vec<u32>),
    /// An entity is its id, and none is -1.
    I64(Vec<i64>),
    /// Anything but 0 is true.
    Bool(Vec<u8>),
}

/// Evaluates `$body` with `$list` bound to the vector inside, whatever its type.
#[doc(hidden)]
#[macro_export]
macro_rules! with_cells {
    ($cells:expr, $list:ident => $body:expr) => {
        match $cells {
            Cells::F32($list) => $body,
            Cells::F64($list) => $body,
            Cells::I32($list) => $body,
            Cells::U32($list) => $body,
            Cells::I64($list) => $body,
            Cells::Bool($list) => $body,
        }
    };
}

macro_rules! cells_from {
    ($($variant:ident($number:ty)),*) => {$(
        impl From<Vec<$number>> for Cells {
            fn from(list: Vec<$number>) -> Self {
                Self::$variant(list)
            }
        }
    )*};
}
cells_from!(F32(f32), F64(f64), I32(i32), U32(u32), I64(i64), Bool(u8));

impl Cells {
    /// How many there are.
    pub fn count(&self) -> usize {
        with_cells!(self, list => list.len())
    }

    /// As they lie in memory.
    pub fn bytes(&self) -> &[u8] {
        with_cells!(self, list => cast_slice(list))
    }

    /// One of them. Only an `I64` beyond 2^53 is rounded.
    #[inline]
    pub fn number(&self, place: usize) -> f64 {
        match self {
            Self::F32(list) => list[place].into(),
            Self::F64(list) => list[place],
            Self::I32(list) => list[place].into(),
            Self::U32(list) => list[place].into(),
            Self::I64(list) => list[place] as f64,
            Self::Bool(list) => (list[place] != 0).into(),
        }
    }
}

/// What a field's cells are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum CellKind {
    F32,
    F64,
    /// An integer or an entity.
    Whole,
    Bool,
    /// A string, a variant or a colour.
    Label,
}

/// A value for each row, of one or more cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Row after row. Those of a row that has no value mean nothing.
    pub cells: Cells,
    /// That of one row: nothing for a scalar, and `[3]` for a position.
    pub shape: Vec<usize>,
    /// With these, each cell is the place of its text here.
    pub labels: Option<Vec<Arc<str>>>,
    /// Whether each row has a value, unless all have.
    pub present: Option<Vec<bool>>,
}

impl<T: Into<Cells>> From<T> for Series {
    fn from(cells: T) -> Self {
        Self { cells: cells.into(), shape: Vec::new(), labels: None, present: None }
    }
}

impl Series {
    /// Of one row, in cells.
    pub fn width(&self) -> usize {
        self.shape.iter().product()
    }

    /// How many it has.
    pub fn rows(&self) -> usize {
        self.cells.count() / self.width().max(1)
    }

    /// Whether a row has a value.
    #[inline]
    pub fn has(&self, row: usize) -> bool {
        self.present.as_ref().is_none_or(|it| it[row])
    }

    /// What its cells are.
    pub fn kind(&self) -> CellKind {
        match self.cells {
            _ if self.labels.is_some() => CellKind::Label,
            Cells::F32(_) => CellKind::F32,
            Cells::F64(_) => CellKind::F64,
            Cells::I32(_) | Cells::U32(_) | Cells::I64(_) => CellKind::Whole,
            Cells::Bool(_) => CellKind::Bool,
        }
    }

    /// The text of a cell, if it is a label.
    pub fn label(&self, place: usize) -> Option<&Arc<str>> {
        self.labels.as_ref()?.get(self.cells.number(place) as usize)
    }

    /// The same, but for the rows that `present` says have no value.
    #[must_use]
    pub fn only(self, present: Vec<bool>) -> Self {
        Self { present: present.contains(&false).then_some(present), ..self }
    }

    /// One of labels. `text` is asked once for each different key.
    pub fn labelled<K: Hash + Eq>(
        keys: impl Iterator<Item = K>,
        text: impl Fn(&K) -> Arc<str>,
    ) -> Self {
        let (mut places, mut labels) = (FxHashMap::default(), Vec::new());
        let codes = Vec::from_iter(keys.map(|key| {
            *places.entry(key).or_insert_with_key(|key| {
                labels.push(text(key));
                labels.len() as i32 - 1
            })
        }));
        Self { labels: Some(labels), ..codes.into() }
    }

    /// One of scalars, in which a null has no value.
    pub fn of_data<'a>(kind: CellKind, data: impl Iterator<Item = &'a Datum> + Clone) -> Self {
        let numbers = data.clone().map(|it| it.number().unwrap_or(0.0));
        let series: Self = match kind {
            CellKind::F32 => Vec::from_iter(numbers.map(|it| it as f32)).into(),
            CellKind::F64 => Vec::from_iter(numbers).into(),
            CellKind::Whole => {
                let whole = |it: &Datum| if let Datum::Integer(it) = it { *it } else { 0 };
                Vec::from_iter(data.clone().map(whole)).into()
            }
            CellKind::Bool => Vec::from_iter(numbers.map(|it| it as u8)).into(),
            CellKind::Label => Self::labelled(data.clone().map(Datum::label), Arc::clone),
        };
        series.only(data.map(|it| *it != Datum::Null).collect())
    }

    /// A series for each cell of a row, and what follows a path to name that cell, such as `.0`.
    pub fn split(self) -> Vec<(String, Self)> {
        if self.shape.is_empty() {
            return vec![(String::new(), self)];
        }
        let each = suffixes(&self.shape).into_iter().enumerate().map(|(nth, suffix)| {
            let cells = with_cells!(&self.cells, list => {
                Vec::from_iter(list.iter().skip(nth).step_by(self.width()).copied()).into()
            });
            (
                suffix,
                Self {
                    cells,
                    shape: Vec::new(),
                    labels: self.labels.clone(),
                    present: self.present.clone(),
                },
            )
        });
        each.collect()
    }

    /// From the stored words of values of a type that has a [shape](DataType::shape).
    pub(crate) fn of_words(data_type: &DataType, words: Vec<u32>, texts: &Texts) -> Option<Self> {
        let (shape, scalar) = data_type.shape()?;
        let pairs = || words.as_chunks::<2>().0.iter().map(|it| join_words(it));
        let series: Self = match scalar {
            Scalar::Number(Number::F32, _) => cast_vec::<_, f32>(words).into(),
            Scalar::Number(Number::I32, _) => cast_vec::<_, i32>(words).into(),
            Scalar::Number(Number::U32, _) => words.into(),
            Scalar::Number(Number::F64, _) => Vec::from_iter(pairs().map(f64::from_bits)).into(),
            Scalar::Entity { .. } => Vec::from_iter(pairs().map(u64::cast_signed)).into(),
            Scalar::Bool => Vec::from_iter(words.iter().map(|it| *it as u8)).into(),
            Scalar::Angle(axis) => {
                let axes = if shape.is_empty() { axis..axis + 1 } else { 0..3 };
                let each = words.chunks(4).map(euler::from_words);
                Vec::from_iter(each.flat_map(|it| axes.clone().map(move |axis| it[axis]))).into()
            }
            Scalar::Enum(names) => {
                let labels = names.iter().map(|it| it.as_str().into()).collect();
                Self { labels: Some(labels), ..cast_vec::<_, i32>(words).into() }
            }
            Scalar::Text | Scalar::Color => {
                Self::labelled(words.into_iter(), |it| scalar.datum(&[*it], texts).label())
            }
        };
        Some(Self { shape, ..series })
    }
}

/// What follows a path to name each cell of a value of this shape.
fn suffixes(shape: &[usize]) -> Vec<String> {
    shape.iter().fold(vec![String::new()], |starts, len| {
        starts.iter().flat_map(|start| (0..*len).map(move |it| format!("{start}.{it}"))).collect()
    })
}

impl DataType {
    /// The lengths of its arrays and their scalar, unless it has fields.
    pub(crate) fn shape(&self) -> Option<(Vec<usize>, Scalar)> {
        match self {
            Self::Scalar(scalar) => Some((Vec::new(), scalar.clone())),
            Self::Rotation | Self::Quaternion => {
                Some((vec![self.item_count()?], self.item(0).1.shape()?.1))
            }
            Self::Array(item, len) if !matches!(**item, Self::Rotation | Self::Quaternion) => {
                item.shape().map(|(shape, scalar)| ([vec![*len], shape].concat(), scalar))
            }
            Self::Array(..) | Self::Struct(_) => None,
        }
    }
}

impl Scalar {
    pub(crate) fn cell_kind(&self) -> CellKind {
        match self {
            Self::Number(Number::F32, _) | Self::Angle(_) => CellKind::F32,
            Self::Number(Number::F64, _) => CellKind::F64,
            Self::Number(Number::I32 | Number::U32, _) | Self::Entity { .. } => CellKind::Whole,
            Self::Bool => CellKind::Bool,
            Self::Enum(_) | Self::Text | Self::Color => CellKind::Label,
        }
    }
}
