//! Whether two movers that are near each other touch, and what follows if they do.

use super::grid::Entry;
use super::law;
use super::pushes::Push;
use super::record::Touch;
use super::recycle;
use super::roster::{Number, Roster};
use crate::lanes;
use crate::physics::colliders::{Colliders, Filter};
use crate::physics::contacts::Contact;
use crate::space::{Form, Separation, Solid, Wrap};
use crate::store::Store;
use crate::{Bounds, EntityId, Random, memory};
use glam::Vec3;

/// Reads what the grid's entries leave out.
pub struct Narrow<'a> {
    store: &'a Store,
    roster: &'a Roster,
    pub wrap: Wrap,
    /// 0 on the flat axes, and 1 on the others.
    room: Vec3,
}

/// A mover, where its rehearsal took it.
#[derive(Clone, Copy)]
pub struct Mover {
    pub entry: Entry,
    pub id: EntityId,
    pub filter: Filter,
    pub solid: Solid,
    is_idle: bool,
}

/// What one worker has found.
#[derive(Default)]
#[repr(align(128))]
pub struct Findings {
    pub contacts: Vec<Contact>,
    pub touches: Vec<Touch>,
    /// For each page of the roster.
    pub pushes: Vec<Vec<Push>>,
    pub dropped: u64,
}

impl Findings {
    /// Forgets all but the first `contacts_kept` contacts.
    pub fn reset(&mut self, pages: usize, contacts_kept: usize) {
        self.contacts.truncate(contacts_kept);
        recycle(&mut self.touches);
        self.pushes.resize_with(pages, Vec::new);
        self.pushes.iter_mut().for_each(recycle);
        self.dropped = 0;
    }

    pub fn len(&self) -> usize {
        self.contacts.len() + self.touches.len()
    }

    /// Claims the memory for what so many pairs may give.
    pub fn claim(pairs: usize) {
        memory::or_fail_tick(memory::claim(pairs * (size_of::<Contact>() + 2 * size_of::<Push>())));
    }

    #[inline(always)]
    pub fn push(&mut self, mover: Number, push: Push) {
        let pushes = &mut self.pushes[mover.block()];
        lanes::prefetch(pushes, pushes.len() + 2);
        memory::push_or_fail_tick(pushes, push);
    }
}

impl<'a> Narrow<'a> {
    pub fn new(store: &'a Store, roster: &'a Roster, bounds: Option<Bounds>) -> Self {
        let room = bounds
            .map_or(Vec3::ONE, |it| Vec3::select(it.min.cmplt(it.max), Vec3::ONE, Vec3::ZERO));
        Self { store, roster, wrap: Wrap::new(bounds), room }
    }

    pub fn pages(&self) -> usize {
        self.roster.pages.len()
    }

    pub fn mover(&self, entry: &Entry) -> Mover {
        let (table, row) = self.roster.locate(self.store, entry.number());
        let colliders = Colliders::of(table).expect("the roster has only tables that collide");
        Mover {
            entry: *entry,
            id: table.id(row),
            filter: colliders.filter(row),
            solid: colliders.solid(row, entry.position, self.roster.rotation(entry.number())),
            is_idle: law::idles(table, row),
        }
    }

    /// Records the contact of two movers and its pushes, if they touch.
    #[inline(never)]
    pub fn meet(&self, a: &Mover, b: &Mover, findings: &mut Findings) {
        let (a, b) = in_order(a, b);
        let Some(contact) = self.contact(a, b, || self.parting_direction([a.id, b.id])) else {
            return;
        };
        memory::push_or_fail_tick(&mut findings.contacts, contact);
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
                findings.push(number, Push::new(number, shift, kick));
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
        let mut apart = Separation::of_forms(a.solid.form, b.solid.form, offset, tie);
        // The bounds would undo a push along a flat axis, which is where boxes often overlap least.
        let has_brick = [a, b].iter().any(|it| matches!(it.solid.form, Form::Brick { .. }));
        if has_brick && apart.gap < 0.0 && (apart.normal * self.room).length_squared() < 0.5 {
            apart = Separation::within_room(a.solid.form, b.solid.form, offset, self.room)
                .unwrap_or(apart);
        }
        Contact::between([a.id, b.id], &a.solid, b.solid.form, offset, apart)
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
