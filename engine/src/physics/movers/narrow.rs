//! Whether two movers that are near each other touch, and what follows if they do.

use super::entry::Entry;
use super::index::MoverIndex;
use super::law;
use super::output::WorkerOutput;
use super::pushes::Push;
use crate::components::{Bounds, Colliders};
use crate::entity::EntityId;
use crate::geometry::{Filter, PairKind, Separation, Solid, Wrap, has_direction};
use crate::lanes::Vec3Lanes;
use crate::memory;
use crate::physics::contacts::Contact;
use crate::random::Random;
use crate::store::Store;
use glam::Vec3;

/// Reads what the grid's entries leave out.
pub struct NarrowPhase<'a> {
    store: &'a Store,
    mover_index: &'a MoverIndex,
    pub wrap: Wrap,
    /// 0 on the flat axes, and 1 on the others.
    room: Vec3,
}

/// A mover, where its prediction took it.
#[derive(Clone, Copy)]
pub struct Mover {
    pub entry: Entry,
    pub id: EntityId,
    pub filter: Filter,
    pub solid: Solid,
    is_idle: bool,
}

impl<'a> NarrowPhase<'a> {
    pub fn new(store: &'a Store, mover_index: &'a MoverIndex, bounds: Option<Bounds>) -> Self {
        let room = bounds
            .map_or(Vec3::ONE, |it| Vec3::select(it.min.cmplt(it.max), Vec3::ONE, Vec3::ZERO));
        Self { store, mover_index, wrap: Wrap::from(bounds), room }
    }

    pub fn blocks(&self) -> usize {
        self.mover_index.blocks.len()
    }

    pub fn mover(&self, entry: &Entry) -> Mover {
        let (table, row) = self.mover_index.locate(self.store, entry.number());
        let colliders = Colliders::of(table).expect("the index has only tables that collide");
        Mover {
            entry: *entry,
            id: table.id(row),
            filter: colliders.filter(row),
            solid: colliders.solid(row, entry.position, self.mover_index.rotation(entry.number())),
            is_idle: law::idles(table, row),
        }
    }

    /// Records the contact of two movers and its pushes, if they touch.
    #[inline(never)]
    pub fn meet(&self, a: &Mover, b: &Mover, output: &mut WorkerOutput) {
        let (a, b) = in_order(a, b);
        let Some(contact) = self.contact(a, b, || self.parting_direction([a.id, b.id])) else {
            return;
        };
        memory::push_or_fail_tick(&mut output.contacts, contact);
        if contact.depth < 0.0 || !a.filter.pushes(b.filter) {
            return;
        }
        let normal = Vec3::from(contact.normal);
        let closing = (a.entry.velocity - b.entry.velocity).dot(normal).max(0.0);
        // One that idles does not give way.
        let share = if a.is_idle || b.is_idle { 1.0 } else { 0.5 };
        let (shift, kick) = (normal * (contact.depth * share), normal * (closing * share));
        for (mover, shift, kick) in [(a, -shift, -kick), (b, shift, kick)] {
            if !mover.is_idle {
                let number = mover.entry.number();
                output.push(number, Push::new(number, shift, kick));
            }
        }
    }

    pub fn touch(&self, a: &Mover, b: &Mover) -> bool {
        let (a, b) = in_order(a, b);
        self.contact(a, b, || Vec3::X).is_some()
    }

    #[inline(always)]
    fn contact(&self, a: &Mover, b: &Mover, tie: impl FnOnce() -> Vec3) -> Option<Contact> {
        a.filter.meets(b.filter).then_some(())?;
        let offset = self.wrap.shortest(b.solid.center - a.solid.center);
        let (first, second) = (a.solid.shape, b.solid.shape);
        let mut apart = Separation::of_shapes(&first, &second, offset);
        if PairKind::of(&first, &second) == PairKind::Spheres {
            if has_direction(Vec3Lanes::splat(offset)).none() {
                apart.normal = tie();
            }
        } else if apart.gap < 0.0 && (apart.normal * self.room).length_squared() < 0.5 {
            // The bounds would undo a push along a flat axis, where boxes often overlap least.
            apart = Separation::within_room(first, second, offset, self.room).unwrap_or(apart);
        }
        Contact::between([a.id, b.id], &a.solid, b.solid.shape, offset, apart)
    }

    /// Where two spheres at one point go. It differs from pair to pair, so that a heap spreads.
    #[cold]
    fn parting_direction(&self, ids: [EntityId; 2]) -> Vec3 {
        let mut random = Random::keyed(&ids.map(EntityId::to_bits));
        let direction = Vec3::from(std::array::from_fn(|_| random.uniform(-1.0..1.0)));
        (direction * self.room).normalize_or(Vec3::X)
    }
}

/// With the lower id first, rounding is the same whichever of the two found the other.
fn in_order<'a>(a: &'a Mover, b: &'a Mover) -> (&'a Mover, &'a Mover) {
    if a.id < b.id { (a, b) } else { (b, a) }
}
