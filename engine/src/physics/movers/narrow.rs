//! Whether two movers that are near each other touch, and what follows if they do.

use super::grid::Entry;
use super::law;
use super::pushes::Push;
use super::recycle;
use super::roster::Roster;
use crate::lanes::{self, LANES};
use crate::physics::colliders::{Colliders, Filter};
use crate::physics::contacts::Contact;
use crate::space::{Form, Separation, Solid, Wrap};
use crate::store::Store;
use crate::{Bounds, EntityId, Random};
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
    /// For each page of the roster.
    pub pushes: Vec<Vec<Push>>,
    pub dropped: u64,
}

impl Findings {
    /// Forgets all but the first `contacts_kept` contacts.
    pub fn reset(&mut self, pages: usize, contacts_kept: usize) {
        self.contacts.truncate(contacts_kept);
        self.pushes.resize_with(pages, Vec::new);
        self.pushes.iter_mut().for_each(recycle);
        self.dropped = 0;
    }

    #[inline(always)]
    fn push(&mut self, mover: &Mover, shift: Vec3, kick: Vec3) {
        if !mover.is_idle {
            let number = mover.entry.number();
            let pushes = &mut self.pushes[number.block()];
            lanes::prefetch(pushes, pushes.len() + 2);
            pushes.push(Push::new(number, shift, kick));
        }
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

    #[inline(always)]
    pub fn prefetch_id(&self, entry: &Entry) {
        let (table, row) = self.roster.locate(self.store, entry.number());
        lanes::prefetch(table.ids().cells(), row / LANES * 2);
        lanes::prefetch(table.ids().cells(), row / LANES * 2 + 1);
    }

    #[inline(always)]
    fn id(&self, entry: &Entry) -> EntityId {
        let (table, row) = self.roster.locate(self.store, entry.number());
        table.id(row)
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

    /// [`Self::meet`], for two entries. Plain ones need nothing else but their ids.
    #[inline(always)]
    pub fn meet_entries(&self, a: &Entry, b: &Entry, findings: &mut Findings) {
        let plain = |entry: &Entry, id| Mover {
            entry: *entry,
            id,
            filter: Filter { layer: 1, mask: 1, is_sensor: false },
            solid: Solid { center: entry.position, form: Form::Ball { radius: entry.radius } },
            is_idle: false,
        };
        if a.is_plain() && b.is_plain() {
            let ids = [self.id(a), self.id(b)];
            let [low, high] = std::hint::select_unpredictable(ids[0] < ids[1], [a, b], [b, a]);
            self.meet_in_order(
                &plain(low, ids[0].min(ids[1])),
                &plain(high, ids[0].max(ids[1])),
                findings,
            );
        } else {
            self.meet(&self.mover(a), &self.mover(b), findings);
        }
    }

    /// Records the contact of two movers and its pushes, if they touch.
    #[inline(never)]
    pub fn meet(&self, a: &Mover, b: &Mover, findings: &mut Findings) {
        let (low, high) = if a.id < b.id { (a, b) } else { (b, a) };
        self.meet_in_order(low, high, findings);
    }

    pub fn touch(&self, a: &Mover, b: &Mover) -> bool {
        let (low, high) = if a.id < b.id { (a, b) } else { (b, a) };
        self.contact(low, high, || Vec3::X).is_some()
    }

    /// With the lower id first, rounding is the same whichever of the two found the other.
    #[inline(always)]
    fn meet_in_order(&self, a: &Mover, b: &Mover, findings: &mut Findings) {
        let Some(contact) = self.contact(a, b, || self.parting_direction([a.id, b.id])) else {
            return;
        };
        findings.contacts.push(contact);
        if contact.depth < 0.0 || !a.filter.pushes(b.filter) {
            return;
        }
        let normal = Vec3::from(contact.normal);
        let closing = (a.entry.velocity - b.entry.velocity).dot(normal).max(0.0);
        // One that idles does not give way.
        let share = if a.is_idle || b.is_idle { 1.0 } else { 0.5 };
        let (shift, kick) = (normal * (contact.depth * share), normal * (closing * share));
        findings.push(a, -shift, -kick);
        findings.push(b, shift, kick);
    }

    #[inline(always)]
    fn contact(&self, a: &Mover, b: &Mover, tie: impl FnOnce() -> Vec3) -> Option<Contact> {
        a.filter.meets(b.filter).then_some(())?;
        let offset = self.wrap.shortest(b.solid.center - a.solid.center);
        let apart = Separation::of_forms(a.solid.form, b.solid.form, offset, tie);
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
