//! What the `throng` crate, the model language and `#[derive(Reflect)]` need besides the public API. They are released
//! together with this crate, and none of this is promised to others.

pub use crate::lanes::SIMD;
pub use crate::names::{Name, axis, excerpt, nearest_name, unknown_name};
pub use crate::picture::{
    Coloring, DrawList, Extent, GridImage, GridView, Legend, Picture, Sample, View,
};
pub use crate::query::{
    Archetype, Askers, Condition, Control, ControlKind, Demand, Extra, Formula, FormulaBlock,
    FormulaCompiler, Group, Histogram, Hits, Listed, Listing, Literals, Neighbour, Neighbours,
    Operator, Order, Page, Percentile, Raycast, Readout, Region, Selection, Selector, Stat, Stats,
    StatsQuery, Summary, Values,
};
pub use crate::reflect::{Datum, PackedJson, PrintedJson, find_name, normalize_keys};
pub use crate::scenarios::{Alive, Boid, Counter, Fallen, Flocking, Score, Spinner, Team, Unit};
pub use crate::state::{
    ActionKind, EditOptions, Event, EventType, Origin, Output, ProgramState, Provenance,
    Registered, ResourceRecords, SavedProgram, State, Subscription, TakenEvents, TypeKind,
    TypeRegistry,
};

pub use crate::reflect::{DataType, Field, Reflect, Texts, Value};

pub use crate::reflect::{Definition, FieldDefinition, FieldType, Rule};

pub use crate::components::MapOrigin;
pub use crate::query::Columns;
pub use crate::reflect::{CellKind, Cells, Series};
pub use crate::state::NewRows;
pub use crate::with_cells;

pub use crate::random::hash_text;
pub use crate::reflect::euler;
pub use crate::store::{ComponentId, ComponentSet, Stamp};
pub use crate::systems::{Block, WordAccess};

pub use crate::lanes::{LANES, WordPack, prefetch};
pub use crate::space::{
    Buckets, Buffer, CellIndex, Entry, PIECE_ENTRIES, Places, Reach, tests_max,
};
pub use crate::state::{Filing, Grid, LiveIndex, MemberWord, Members, Nearby, Record};
