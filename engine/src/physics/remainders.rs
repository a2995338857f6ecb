//! What rounding takes from positions far from the origin.
//!
//! At 4,600 km a float moves in steps of half a metre, and a tick's walk would round away to
//! nothing. So what is lost is kept, and added to the next tick's path. It is state, as positions
//! are, but only the entities that are far out have any.

use crate::entity::EntityId;
use crate::lanes::{self, LaneBits, Vec3Lanes, splat};
use crate::memory::{self, HighWaterMark, recycle};
use crate::store::Store;
use glam::Vec3;

/// Metres from the origin, on any axis. Nearer than this, rounding changes no speed by as much as
/// a millimetre a second, and nothing is kept.
const FAR: f32 = 512.0;

/// A position with more digits than a `Transform` has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FinePosition {
    /// What the `Transform` holds.
    pub rounded: Vec3,
    /// The rest, which is too small to change `rounded`.
    pub remainder: Vec3,
}

impl FinePosition {
    #[inline]
    pub fn exactly(rounded: Vec3) -> Self {
        Self { rounded, remainder: Vec3::ZERO }
    }

    /// Drops the remainder on any axis where it does not fit.
    #[inline]
    pub fn new(rounded: Vec3, remainder: Vec3) -> Self {
        let fits = (rounded + remainder).cmpeq(rounded);
        Self { rounded, remainder: Vec3::select(fits, remainder, Vec3::ZERO) }
    }

    /// `origin + offset`. Unless `origin` is far, that is just the sum of the floats.
    #[inline]
    pub fn sum(origin: Vec3, offset: Vec3) -> Self {
        let rounded = origin + offset;
        if origin.abs().max_element() < FAR {
            return Self::exactly(rounded);
        }
        // Knuth's two-sum, which gives the error of an addition exactly.
        let taken = rounded - origin;
        Self::new(rounded, (origin - (rounded - taken)) + (offset - taken))
    }

    /// It is finite whenever `rounded + path` is.
    #[inline]
    #[must_use]
    pub fn moved(self, path: Vec3) -> Self {
        let moved = Self::sum(self.rounded, self.remainder + path);
        if moved.rounded.is_finite() { moved } else { Self::exactly(self.rounded + path) }
    }

    #[inline]
    pub fn offset_to(self, other: Self) -> Vec3 {
        (other.rounded - self.rounded) + (other.remainder - self.remainder)
    }

    /// Put at `rounded` instead. It keeps its remainder on the axes that this leaves alone.
    #[inline]
    #[must_use]
    pub fn placed(self, rounded: Vec3) -> Self {
        let remainder = Vec3::select(rounded.cmpeq(self.rounded), self.remainder, Vec3::ZERO);
        Self { rounded, remainder }
    }

    /// Which of eight positions keep what rounding takes from their next move.
    #[inline(always)]
    pub fn are_far(positions: Vec3Lanes) -> LaneBits {
        lanes::to_bits(positions.max_abs().simd_ge(splat(FAR)))
    }
}

/// Where a tick left an entity.
pub type Remainder = (EntityId, FinePosition);

/// The remainders that the last tick left.
#[derive(Default)]
pub struct Remainders {
    /// In no order.
    kept: Vec<Remainder>,
    /// A cache of where in `kept` each slot is. Those of other slots hold anything.
    places: Vec<u32>,
    buffers: HighWaterMark,
}

impl Remainders {
    pub fn restored(kept: Vec<Remainder>) -> Self {
        Self { kept, ..Self::default() }
    }

    pub fn all(&self) -> &[Remainder] {
        &self.kept
    }

    /// Must come before a tick's calls of [`Self::position`].
    pub fn prepare(&mut self, store: &Store) {
        if self.kept.is_empty() {
            return;
        }
        // A commit cannot fail, so the room for its lists is claimed here.
        let slots = store.slots().generations().len();
        let bytes = 2 * size_of_val(&*self.kept) + slots * size_of::<u32>();
        memory::or_fail_tick(self.buffers.raise_to(bytes));
        self.places.resize(slots, 0);
        for (place, (entity, _)) in (0..).zip(&self.kept) {
            if let Some(slot) = self.places.get_mut(entity.slot() as usize) {
                *slot = place;
            }
        }
    }

    /// Where an entity is whose `Transform` has the position `stored`. An edit of a coordinate
    /// discards its remainder.
    #[inline]
    pub fn position(&self, entity: EntityId, stored: Vec3) -> FinePosition {
        let place = self.places.get(entity.slot() as usize);
        match place.and_then(|place| self.kept.get(*place as usize)) {
            Some((owner, position)) if *owner == entity => position.placed(stored),
            _ => FinePosition::exactly(stored),
        }
    }

    /// Keeps these, and forgets all others.
    pub fn replace(&mut self, positions: impl IntoIterator<Item = Remainder>) {
        recycle(&mut self.kept);
        self.kept.extend(positions.into_iter().filter(|(_, it)| it.remainder != Vec3::ZERO));
    }
}

/// The copy has no caches.
impl Clone for Remainders {
    fn clone(&self) -> Self {
        Self::restored(self.kept.clone())
    }
}
