//! The journal: a folder from which a world can be made again. `docs/journal.md` has its format.

mod change;
mod folder;
mod open;
mod reader;
mod record;
mod segment;
mod writer;

pub use change::Change;
pub use folder::{Folder, SegmentNumber};
pub use open::{Journal, JournalStatus, Moment, Options};
pub use reader::Reader;
pub use record::{Begin, Body, Pace, Record};
pub use writer::AfterSync;
