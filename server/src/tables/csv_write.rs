//! Writes a CSV file.

use std::fmt::Write as _;
use std::io::{self, Write};

use throng_engine::internal::{Cells, Series};

use super::csv_cells::guarded;
use super::frame::Frame;

/// Beyond this, the shortest digits that tell a 32-bit float from its neighbours may be a centimetre off.
const SHORT_DIGITS_MAX: f32 = 65_536.0;

pub struct CsvWriter<W: Write>(csv::Writer<W>);

impl<W: Write> CsvWriter<W> {
    pub fn new(file: W, model: &Frame) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(file);
        writer.write_record(model.0.iter().map(|it| guarded(&it.0).into_owned()))?;
        Ok(Self(writer))
    }

    pub fn write(&mut self, frame: &Frame) -> io::Result<()> {
        let mut cell = String::new();
        for row in 0..frame.rows() {
            for (_, series) in &frame.0 {
                cell.clear();
                if series.has(row) {
                    print(series, row, &mut cell).map_err(io::Error::other)?;
                }
                self.0.write_field(&cell)?;
            }
            self.0.write_record(None::<&[u8]>)?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// A float always has a point or an exponent, so that a reader takes its column for floats.
fn print(series: &Series, row: usize, cell: &mut String) -> std::fmt::Result {
    match &series.cells {
        _ if let Some(label) = series.label(row) => cell.write_str(&guarded(label)),
        Cells::F32(list) if list[row].abs() < SHORT_DIGITS_MAX => write!(cell, "{:?}", list[row]),
        Cells::F32(_) | Cells::F64(_) => write!(cell, "{:?}", series.cells.number(row)),
        Cells::I64(list) => write!(cell, "{}", list[row]),
        Cells::I32(_) | Cells::U32(_) => write!(cell, "{}", series.cells.number(row) as i64),
        Cells::Bool(list) => write!(cell, "{}", list[row] != 0),
    }
}
