//! Reads a Parquet file. A column of lists of one length becomes a column for each item.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type,
};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;
use throng_engine::internal::{Cells, Series, excerpt};
use throng_engine::memory;

use super::frame::{Frame, Headings};
use crate::refusal::{Refusal, Result, unless_it_panics};

const ROWS_A_READ: usize = 8_192;
/// No field has more numbers.
const LIST_LEN_MAX: usize = 1_024;
const CELL_BYTES: usize = 20;

type File = SerializedFileReader<Bytes>;

pub fn read(bytes: Bytes, headings: Headings, rows_max: usize) -> Result<Frame> {
    let file = guarded(|| SerializedFileReader::new(bytes).map_err(damaged))?;
    let rows = file
        .metadata()
        .row_groups()
        .iter()
        .fold(0, |rows: usize, it| rows.saturating_add(it.num_rows() as usize));
    if rows > rows_max {
        return Err(Refusal::limit(format!(
            "it has {rows} rows, and there is room for {rows_max} at most"
        )));
    }
    let columns = file.metadata().file_metadata().schema_descr().columns().par_iter().enumerate();
    let columns = columns.map(|(nth, descriptor)| {
        // A list is a group that holds a repeated group.
        let (parts, is_list) = (descriptor.path().parts(), descriptor.max_rep_level() > 0);
        let name = parts[..parts.len().saturating_sub(2 * usize::from(is_list)).max(1)].join(".");
        let blame = |refusal: Refusal| refusal.at(format_args!("column {:?}", excerpt(&name)));
        let heading = |suffix: &str| {
            headings(&format!("{name}{suffix}")).map_err(Refusal::invalid).map_err(blame)
        };
        if heading(if is_list { ".0" } else { "" })?.is_none() {
            return Ok(Vec::new());
        }
        let series =
            guarded(|| Column { file: &file, nth, descriptor, rows }.read()).map_err(blame)?;
        let parts = series
            .split()
            .into_iter()
            .map(|(suffix, part)| Ok(heading(&suffix)?.map(|it| (it.name, part))));
        parts.filter_map(Result::transpose).collect()
    });
    let columns =
        columns.collect::<Vec<Result<Vec<_>>>>().into_iter().collect::<Result<Vec<_>>>()?;
    Ok(Frame(columns.into_iter().flatten().collect()))
}

/// The parquet crate panics on some damaged files.
fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    unless_it_panics(|| Ok(read())).unwrap_or_else(|_| Err(Refusal::invalid("the file is damaged")))
}

fn damaged(error: ParquetError) -> Refusal {
    Refusal::invalid(format!("it cannot be read as Parquet: {error}"))
}

struct Column<'a> {
    file: &'a File,
    nth: usize,
    descriptor: &'a ColumnDescriptor,
    rows: usize,
}

impl Column<'_> {
    fn read(&self) -> Result<Series> {
        let converted = self.descriptor.converted_type();
        let is_unsigned = matches!(converted, ConvertedType::UINT_32 | ConvertedType::UINT_64);
        let scale =
            (converted == ConvertedType::DECIMAL).then(|| 10f64.powi(self.descriptor.type_scale()));
        let scaled = |whole: f64| Ok(whole / scale.unwrap_or(1.0));
        match self.descriptor.physical_type() {
            Physical::BOOLEAN => self.cells::<BoolType, u8>(|it| Ok((*it).into())),
            Physical::FLOAT => self.cells::<FloatType, f32>(|it| Ok(*it)),
            Physical::DOUBLE => self.cells::<DoubleType, f64>(|it| Ok(*it)),
            Physical::INT32 => self.cells::<Int32Type, f64>(|it| {
                scaled(if is_unsigned { it.cast_unsigned().into() } else { (*it).into() })
            }),
            Physical::INT64 if scale.is_none() && !is_unsigned => {
                self.cells::<Int64Type, i64>(|it| Ok(*it))
            }
            Physical::INT64 => self.cells::<Int64Type, f64>(|it| {
                scaled(if is_unsigned { it.cast_unsigned() as f64 } else { *it as f64 })
            }),
            Physical::FIXED_LEN_BYTE_ARRAY if scale.is_some() => {
                self.cells::<FixedLenByteArrayType, f64>(|it| scaled(decimal(it.data())))
            }
            Physical::BYTE_ARRAY if scale.is_some() => {
                self.cells::<ByteArrayType, f64>(|it| scaled(decimal(it.data())))
            }
            Physical::BYTE_ARRAY => self.labels(),
            other => Err(Refusal::invalid(format!(
                "its type, {other}, holds no numbers, booleans or strings"
            ))),
        }
    }

    fn labels(&self) -> Result<Series> {
        let (mut places, mut labels) = (HashMap::<Arc<str>, i32>::new(), Vec::<Arc<str>>::new());
        let codes = self.cells::<ByteArrayType, i32>(|bytes| {
            let text =
                bytes.as_utf8().map_err(|_| Refusal::invalid("it holds bytes that are no text"))?;
            if let Some(place) = places.get(text) {
                return Ok(*place);
            }
            memory::claim(text.len() + 4 * CELL_BYTES)?;
            labels.push(Arc::from(text));
            Ok(*places.entry(labels[labels.len() - 1].clone()).or_insert(labels.len() as i32 - 1))
        })?;
        Ok(Series { labels: Some(labels), ..codes })
    }

    fn cells<T: DataType, C: Copy + Default>(
        &self,
        mut cell: impl FnMut(&T::T) -> Result<C>,
    ) -> Result<Series>
    where
        Vec<C>: Into<Cells>,
    {
        // Of the rows that have a value, one after another; and how many each row has.
        let (mut cells, mut lens) = (Vec::new(), Vec::<u16>::new());
        let (mut values, mut defined, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
        let uneven = |row: usize| {
            Refusal::invalid(format!(
                "row {row}: its lists must all have one length, and no nulls in them"
            ))
        };
        for group in 0..self.file.num_row_groups() {
            let reader =
                self.file.get_row_group(group).and_then(|it| it.get_column_reader(self.nth));
            let mut reader = get_typed_column_reader::<T>(reader.map_err(damaged)?);
            while let (1.., _, levels) = reader
                .read_records(ROWS_A_READ, Some(&mut defined), Some(&mut repeated), &mut values)
                .map_err(damaged)?
            {
                memory::claim(levels * CELL_BYTES)?;
                for level in 0..levels {
                    let has_value =
                        defined.get(level).is_none_or(|it| *it == self.descriptor.max_def_level());
                    match (repeated.get(level).copied().unwrap_or(0), lens.last_mut()) {
                        (0, _) => lens.push(has_value.into()),
                        (1, Some(len @ 1..)) if has_value && usize::from(*len) < LIST_LEN_MAX => {
                            *len += 1
                        }
                        _ => return Err(uneven(lens.len())),
                    }
                }
                values.drain(..).try_for_each(|value| cell(&value).map(|it| cells.push(it)))?;
                (defined, repeated) = Default::default();
                if lens.len() > self.rows {
                    break;
                }
            }
        }
        let width = lens.iter().copied().max().unwrap_or(0).max(1);
        if let Some(row) = lens.iter().position(|it| ![0, width].contains(it)) {
            return Err(uneven(row + 1));
        } else if lens.len() != self.rows {
            return Err(Refusal::invalid("the file is damaged"));
        }
        let shape = Vec::from_iter((self.descriptor.max_rep_level() > 0).then_some(width.into()));
        memory::claim(self.rows * usize::from(width) * CELL_BYTES)?;
        let mut stored = cells.into_iter();
        let mut next =
            |len: u16| if len > 0 { stored.next().unwrap_or_default() } else { C::default() };
        let all = Vec::from_iter(
            lens.iter().flat_map(|len| std::iter::repeat_n(*len, width.into())).map(&mut next),
        );
        Ok(Series { shape, ..Series::from(all) }.only(lens.iter().map(|it| *it > 0).collect()))
    }
}

/// From two's complement, with the highest byte first.
fn decimal(bytes: &[u8]) -> f64 {
    let sign = bytes.first().map_or(0, |it| i128::from(it.cast_signed()) >> 7);
    bytes.iter().fold(sign, |whole, byte| whole.saturating_mul(256).saturating_add((*byte).into()))
        as f64
}
