//! Writes a Parquet file.

use std::io::Write;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{
    BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int64Type,
};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;
use throng_engine::internal::{CellKind, Cells, Series};

use super::frame::Frame;

/// Frames wait until they have this many cells, since readers are slow on small groups of rows.
const GROUP_CELLS: usize = 1 << 20;
const GROUP_FRAMES_MAX: usize = 4_096;

pub struct ParquetWriter<W: Write + Send> {
    file: SerializedFileWriter<W>,
    waiting: Vec<Frame>,
    waiting_cells: usize,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub fn new(file: W, model: &Frame) -> Result<Self> {
        let fields = model.headings().map(|(name, kind)| {
            let (physical, logical) = match kind {
                CellKind::F32 => (Physical::FLOAT, None),
                CellKind::F64 => (Physical::DOUBLE, None),
                CellKind::Whole => (Physical::INT64, None),
                CellKind::Bool => (Physical::BOOLEAN, None),
                CellKind::Label => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            };
            let field = Type::primitive_type_builder(name, physical).with_logical_type(logical);
            field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
        });
        let schema = Type::group_type_builder("schema")
            .with_fields(fields.collect::<Result<_>>()?)
            .build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(file, schema.into(), properties.into())?;
        Ok(Self { file, waiting: Vec::new(), waiting_cells: 0 })
    }

    pub fn write(&mut self, frame: Frame) -> Result<()> {
        self.waiting_cells += frame.rows() * frame.0.len();
        self.waiting.extend((frame.rows() > 0).then_some(frame));
        if self.waiting_cells >= GROUP_CELLS || self.waiting.len() >= GROUP_FRAMES_MAX {
            self.write_group()
        } else {
            Ok(())
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.write_group()?;
        self.file.close().map(drop)
    }

    fn write_group(&mut self) -> Result<()> {
        let frames = std::mem::take(&mut self.waiting);
        if std::mem::take(&mut self.waiting_cells) == 0 {
            return Ok(());
        }
        let (mut group, mut nth) = (self.file.next_row_group()?, 0);
        while let Some(mut column) = group.next_column()? {
            frames.iter().try_for_each(|frame| write_series(&mut column, &frame.0[nth].1))?;
            column.close()?;
            nth += 1;
        }
        group.close().map(drop)
    }
}

fn write_series(column: &mut SerializedColumnWriter, series: &Series) -> Result<()> {
    let cells = &series.cells;
    match series.kind() {
        CellKind::F32 => write_values::<FloatType>(column, series, |row| cells.number(row) as f32),
        CellKind::F64 => write_values::<DoubleType>(column, series, |row| cells.number(row)),
        CellKind::Bool => write_values::<BoolType>(column, series, |row| cells.number(row) != 0.0),
        CellKind::Whole => write_values::<Int64Type>(column, series, |row| match cells {
            Cells::I64(list) => list[row],
            _ => cells.number(row) as i64,
        }),
        CellKind::Label => {
            let labels =
                Vec::from_iter(series.labels.iter().flatten().map(|it| ByteArray::from(&**it)));
            write_values::<ByteArrayType>(column, series, |row| {
                labels[cells.number(row) as usize].clone()
            })
        }
    }
}

fn write_values<T: DataType>(
    column: &mut SerializedColumnWriter,
    series: &Series,
    value: impl Fn(usize) -> T::T,
) -> Result<()> {
    let levels = Vec::from_iter((0..series.rows()).map(|row| i16::from(series.has(row))));
    let values = Vec::from_iter((0..series.rows()).filter(|row| series.has(*row)).map(value));
    column.typed::<T>().write_batch(&values, Some(&levels), None).map(drop)
}
