//! What a routine can ask for besides arithmetic. Each variant's comment gives the words that it
//! takes, and after the arrow those that it gives.

use super::search::{FoundWord, Search};
use crate::types::Type;
use std::sync::Arc;
use throng_engine::internal::{ComponentId, ComponentSet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RoutineId(pub usize);

#[derive(Clone, Debug)]
pub enum Action {
    Ask(Question),
    /// The site of an error, and its message. Nothing runs after it.
    Fail,
    /// What its kind takes → a cursor.
    Search(Arc<Search>),
    /// The cursor → whether it has found another, and these words of that.
    Next(Arc<Search>, Vec<FoundWord>),
    /// Only in a parallel system: keeps its words for the effect of this number.
    Defer(usize),
    /// This and the rest are only in sequential code.
    Edit(Edit),
    List(ListEdit),
    /// Arguments → results.
    Call(RoutineId),
    /// → 32 random bits.
    Draw,
    /// A list of entities, and an index. Starts to load those that come next.
    Prefetch,
}

/// These change nothing, so a parallel system may ask them too.
#[derive(Clone, Debug)]
pub enum Question {
    /// Entity, offset → stored words.
    Read(ComponentId),
    /// Entity → `Bool`.
    Has(ComponentId),
    /// Entity → `Bool`.
    Alive,
    /// → `Int`.
    Count(ComponentSet),
    /// Offset → stored words.
    Resource { index: usize, is_optional: bool },
    /// Offset → words of a top-level `let`, which may not be set yet while the set-up runs.
    Global { index: usize, is_set: bool },
    /// List → `Int`.
    Length,
    /// List, index, offset → words of an item that has `width` in all.
    Item { width: usize },
    /// Values of these types → `String`.
    Join(Arc<[Type]>),
    /// `String` → `Color`.
    ParseColor,
    /// Quaternion → angles.
    Angles,
    /// Angles → quaternion.
    Quaternion,
    /// → the tick, as 32 bits without a sign, or the most that they hold.
    Tick,
    /// → two words that stand for the seed, the tick, the system and its round.
    RandomKey,
    /// `Int` → `--count`, or that.
    RequestedCount,
    /// → the lowest corner, the highest, and whether they wrap. Without bounds they are infinite.
    Bounds,
    /// Entity → its position.
    Position,
    /// Column, row → entity.
    Cell,
    /// Position → entity.
    CellAt,
    /// The entity to pass through, origin, direction, length → entity, distance, normal.
    Raycast,
    /// Entity → entity.
    Won,
}

#[derive(Clone, Debug)]
pub enum Edit {
    /// The records, in the order of the set → entity.
    Spawn(ComponentSet),
    /// Entity.
    Despawn,
    /// Entity, record.
    Add(ComponentId),
    /// Entity.
    Remove(ComponentId),
    /// Entity, offset, stored words.
    Write(ComponentId),
    /// Entity, position.
    Teleport,
    /// Record.
    SetResource(usize),
    /// Offset, stored words.
    WriteResource(usize),
    /// Record.
    Send(usize),
    /// The value of the top-level `let` of this number.
    SetGlobal(usize, Type),
    /// Values of these types.
    Print(Arc<[Type]>),
    Stop,
    /// Width, height, whether it wraps, and the records in the order of the set.
    Grid(ComponentSet),
    /// Target, claimant.
    Claim,
}

#[derive(Clone, Debug)]
pub enum ListEdit {
    /// The words of `len` items → list.
    New { len: usize },
    /// Count, item → list.
    Filled(Type),
    /// List of these → a list that shares nothing with it.
    Copy(Type),
    /// List, item.
    Push,
    /// List → item.
    Pop,
    /// List, index, offset, words.
    Put { width: usize },
    /// List of these → the same list, sorted.
    Sort(Type),
    /// List → the same list, shuffled.
    Shuffle,
    /// → the entities that have these.
    Query(ComponentSet),
    /// `String` → a list of this component, which has this type.
    Rows(ComponentId, Type),
}

impl Action {
    pub fn is_pure(&self) -> bool {
        matches!(self, Self::Ask(question) if !question.may_fail())
    }

    /// Roughly its time, in instructions.
    #[inline(always)]
    pub fn steps(&self) -> u32 {
        match self {
            Self::Edit(Edit::Spawn(_) | Edit::Print(_)) => 128,
            Self::Ask(Question::Join(_) | Question::Angles | Question::ParseColor) => 128,
            Self::Ask(Question::Read(_) | Question::Quaternion | Question::Count(_)) => 32,
            Self::Ask(Question::Raycast) => 512,
            Self::Ask(Question::Position | Question::Cell | Question::CellAt | Question::Won) => 16,
            Self::Edit(_) | Self::Defer(_) | Self::Search(_) => 32,
            Self::Next(..) => 0,
            _ => 4,
        }
    }
}

impl Question {
    pub fn may_fail(&self) -> bool {
        match self {
            Self::Read(_) | Self::Item { .. } | Self::Join(_) | Self::ParseColor => true,
            Self::Position | Self::Cell | Self::CellAt | Self::Raycast => true,
            Self::Resource { is_optional, .. } => *is_optional,
            Self::Global { is_set, .. } => !is_set,
            _ => false,
        }
    }

    /// Whether the answer lies in the entities, which a parallel system may be changing.
    pub fn is_about_entities(&self) -> bool {
        use Question::*;
        matches!(
            self,
            Read(_) | Has(_) | Alive | Count(_) | Position | Cell | CellAt | Raycast | Won
        )
    }
}
