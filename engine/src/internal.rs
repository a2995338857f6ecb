//! What the `throng` crate and `#[derive(Reflect)]` need besides the public API. They are released
//! together with this crate, and none of this is promised to others.

pub use crate::lanes::SIMD;
pub use crate::names::{Name, nearest_name, unknown_name};
pub use crate::picture::{DrawList, Extent, Picture, Sample, View};
pub use crate::query::{
    Archetype, Askers, Control, ControlKind, Extra, Group, Histogram, Hits, Listed, Listing,
    Neighbour, Neighbours, Page, Raycast, Readout, Region, Selection, Selector, Stat, Stats,
    StatsQuery, Summary, Values,
};
pub use crate::reflect::{Datum, PackedJson, PrintedJson, find_name, normalize_keys};
pub use crate::scenarios::{Alive, Boid, Counter, Fallen, Flocking, Score, Spinner, Team, Unit};
pub use crate::state::{
    EditOptions, Event, EventType, Provenance, State, Subscription, TakenEvents, TypeKind,
    TypeRegistry,
};

pub use crate::reflect::{DataType, Field, Reflect, Texts, Value};

pub use crate::reflect::{Definition, FieldDefinition, FieldType, Rule};
