//! Tables: Parquet and CSV files whose columns are paths.

mod csv_cells;
mod csv_read;
mod csv_write;
mod format;
mod frame;
mod load;
mod parquet_read;
mod parquet_write;
mod positions;
mod write;

pub use format::{Format, RECORDING, TABLE};
pub use frame::{Frame, TICK};
pub use load::TableFile;
pub use write::{TableWriter, write, write_to};
