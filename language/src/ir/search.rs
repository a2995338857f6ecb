//! What a `for` over other entities looks for, and what it reads of each that it finds.

use std::sync::OnceLock;
use throng_engine::internal::{ComponentId, ComponentSet};

#[derive(Debug)]
pub struct Search {
    /// Among those of its routine.
    pub number: usize,
    pub kind: SearchKind,
    /// What an entity must have to be found.
    pub components: ComponentSet,
    /// Whether its entity is the one that the system is running for. If so, it is given no words.
    pub is_about_asker: bool,
    /// Only those that the loop reads, which are known when its routine is finished.
    pub words: OnceLock<Vec<FoundWord>>,
}

/// Each comment gives the words that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchKind {
    /// Centre, radius.
    Near,
    /// Centre, radius, how many.
    Nearest,
    /// An entity, which the id that begins at this word must be.
    Referring(ComponentId, usize),
    /// An entity.
    Contacts,
    /// A cell, or an entity that stands in one.
    Adjacent(&'static [[i32; 2]]),
    /// The same.
    Inside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoundWord {
    /// The low or the high half.
    Id(usize),
    /// Towards it, on one axis.
    Offset(usize),
    /// As it is stored.
    Field(ComponentId, usize),
    /// Of the normal, and then the depth.
    Contact(usize),
}

impl Search {
    pub fn words(&self) -> &[FoundWord] {
        self.words.get().map_or(&[], Vec::as_slice)
    }
}

impl SearchKind {
    /// The steps to the cells that share an edge with one, row by row.
    pub const EDGES: Self = Self::Adjacent(&[[0, -1], [-1, 0], [1, 0], [0, 1]]);
    /// With those that share a corner.
    pub const CORNERS: Self =
        Self::Adjacent(&[[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]]);

    pub fn is_by_distance(self) -> bool {
        matches!(self, Self::Near | Self::Nearest)
    }

    pub fn has_offset(self) -> bool {
        self.is_by_distance() || matches!(self, Self::Adjacent(_))
    }
}
