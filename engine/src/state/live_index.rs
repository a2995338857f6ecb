//! An index for sequential code, which follows each move, birth and death at a constant cost.

use super::State;
use super::grid::Grid;
use crate::components::Bounds;
use crate::entity::EntityId;
use crate::error::Result;
use crate::geometry::WrappingBox;
use crate::memory;
use crate::space::{Torus, padded};
use crate::store::{ComponentId, ComponentSet};
use glam::Vec3;

const NONE: u32 = u32::MAX;

/// What entities are filed under.
#[derive(Clone, Copy, PartialEq)]
pub enum Filing {
    /// Their positions.
    Space,
    /// The cells that they stand in.
    Cell,
    /// The slot of the id that begins at this word.
    Id(ComponentId, usize),
}

/// Each bucket is a linked list of slots. It must be made again if the `Bounds` or the grid change.
pub struct LiveIndex {
    components: ComponentSet,
    filing: Filing,
    space: WrappingBox,
    torus: Torus,
    grid: Option<Grid>,
    firsts: Vec<u32>,
    /// By slot.
    links: Vec<Link>,
    /// How many more changes its plan is good for.
    changes_left: usize,
}

#[derive(Clone, Copy)]
struct Link {
    bucket: u32,
    previous: u32,
    next: u32,
    position: Vec3,
    id: EntityId,
}

/// An entity that a search of space has found.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Nearby {
    pub id: EntityId,
    pub offset: Vec3,
}

impl LiveIndex {
    /// `components` include the one that it files by.
    pub fn new(state: &State, components: ComponentSet, filing: Filing) -> Result<Self> {
        let (members, space) = (
            state.members(components, ComponentSet::default()),
            WrappingBox::from(state.get_resource::<Bounds>()),
        );
        let sample = if filing == Filing::Space { members.sample() } else { Vec::new() };
        let (torus, grid) =
            (Torus::new(&sample, members.count(), None, &space.wrap), state.grid()?);
        let changes_left = 4 * members.count() + state.slot_count() / 8 + 64;
        let mut index = Self {
            components,
            filing,
            space,
            torus,
            grid,
            firsts: Vec::new(),
            links: Vec::new(),
            changes_left: usize::MAX,
        };
        members.ids().try_for_each(|entity| index.update(state, entity))?;
        Ok(Self { changes_left, ..index })
    }

    /// Whether it is the one for these.
    pub fn is_for(&self, components: ComponentSet, filing: Filing) -> bool {
        (self.components, self.filing) == (components, filing)
    }

    /// Whether so much has changed that a new one would search faster.
    pub fn is_worn(&self) -> bool {
        self.filing == Filing::Space && self.changes_left == 0
    }

    /// Whether a new value of this component can change where an entity is filed.
    pub fn files_by(&self, component: ComponentId) -> bool {
        match self.filing {
            Filing::Space | Filing::Cell => component == State::TRANSFORM,
            Filing::Id(own, _) => component == own,
        }
    }

    /// After an entity has been spawned, changed or despawned.
    pub fn update(&mut self, state: &State, entity: EntityId) -> Result<()> {
        let (slot, unlinked) = (
            entity.slot() as usize,
            Link { bucket: NONE, previous: NONE, next: NONE, position: Vec3::ZERO, id: entity },
        );
        let filed = match state.store.locate(entity) {
            Some(at) if state.store.table(at.table).components().has_all(self.components) => {
                self.file(state, entity)?
            }
            _ => None,
        };
        if filed.is_some() {
            grow(&mut self.links, slot, unlinked)?;
        }
        // The slot of an entity that went long ago may be another's by now.
        let own = self.links.get_mut(slot).filter(|it| it.id == entity || it.bucket == NONE);
        let Some(old) = own.map(|it| std::mem::replace(it, unlinked)) else { return Ok(()) };
        match old {
            Link { bucket: NONE, .. } => {}
            Link { previous: NONE, bucket, next, .. } => self.firsts[bucket as usize] = next,
            Link { previous, next, .. } => self.links[previous as usize].next = next,
        }
        self.links.get_mut(old.next as usize).into_iter().for_each(|it| it.previous = old.previous);
        let Some((bucket, position)) = filed else { return Ok(()) };
        grow(&mut self.firsts, bucket, NONE)?;
        let next = std::mem::replace(&mut self.firsts[bucket], slot as u32);
        self.links.get_mut(next as usize).into_iter().for_each(|it| it.previous = slot as u32);
        self.links[slot] =
            Link { bucket: bucket as u32, previous: NONE, next, position, id: entity };
        self.changes_left =
            self.changes_left.saturating_sub(usize::from(old.bucket != bucket as u32));
        Ok(())
    }

    /// Those filed under the number of a cell, or under a slot, in no order.
    #[inline]
    pub fn bucket(&self, key: usize) -> impl Iterator<Item = EntityId> {
        self.linked(self.firsts.get(key).copied().unwrap_or(NONE)).map(|it| it.id)
    }

    /// Finds those closer than `range`, in no order. If `wanted` are closer than some shorter
    /// distance, it may leave out all beyond that. Returns how many it tested.
    pub fn near(
        &self,
        center: Vec3,
        (wanted, range): (usize, f32),
        found: &mut Vec<Nearby>,
    ) -> Result<usize> {
        let mut tests = 0;
        for radius in self.torus.widening(wanted, range) {
            let mut room = Ok(());
            found.clear();
            self.torus.cover(center, padded(radius, center, Some(&self.space)), |cells| {
                tests += cells.len();
                let firsts = self.firsts.iter().take(cells.end).skip(cells.start);
                for &Link { position, id, .. } in firsts.flat_map(|it| self.linked(*it)) {
                    let offset = self.space.offset(center, position) + 0.0;
                    tests += 4;
                    if offset.length() < radius && room.is_ok() {
                        room =
                            memory::reserve(found, 1).map(|()| found.push(Nearby { id, offset }));
                    }
                }
            });
            room?;
            if found.len() >= wanted {
                break;
            }
        }
        Ok(tests)
    }

    #[inline]
    fn linked(&self, first: u32) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.links.get(first as usize), |it| self.links.get(it.next as usize))
    }

    fn file(&self, state: &State, entity: EntityId) -> Result<Option<(usize, Vec3)>> {
        Ok(match self.filing {
            Filing::Space => Some(state.position(entity)?).map(|it| (self.torus.cell_of(it), it)),
            Filing::Cell => {
                let position = state.position(entity)?;
                self.grid.and_then(|grid| Some((grid.number_at(position)?, position)))
            }
            Filing::Id(component, word) => Some((
                Self::bucket_of_slot(state.record(entity, component)?.word(word)),
                Vec3::ZERO,
            )),
        })
    }

    /// Where the ids with this slot are filed, with few others.
    pub fn bucket_of_slot(slot: u32) -> usize {
        slot.wrapping_add(1) as usize % (1 << 22)
    }
}

fn grow<T: Copy>(items: &mut Vec<T>, index: usize, fill: T) -> Result<()> {
    if index >= items.len() {
        memory::reserve(items, index + 1 - items.len())?;
        items.resize(index + 1, fill);
    }
    Ok(())
}
