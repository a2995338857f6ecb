//! The last tick's contacts of movers.
//!
//! Looking up the two ids of a contact misses the cache twice, and most ticks' contacts are never
//! asked for. So two plain movers that touch are only noted, and become a [`Contact`] when read.

use super::grid::Entry;
use super::narrow::Findings;
use super::roster::{Number, Page, Roster};
use crate::EntityId;
use crate::lanes::{Cell, LANES};
use crate::physics::contacts::Contact;
use crate::space::{Form, Separation, Wrap};
use crate::store::{Store, TableId};
use glam::Vec3;
use rayon::prelude::*;

#[derive(Default)]
pub struct Record {
    /// Both in no order, as each worker found them.
    contacts: Vec<Vec<Contact>>,
    touches: Vec<Vec<Touch>>,
    dropped: u64,
    wrap: Wrap,
    /// For each page of that tick's roster. Edits may have moved the rows since.
    names: Vec<Names>,
}

/// Two balls in contact, whose centres differ.
#[derive(Clone, Copy)]
pub struct Touch([Ball; 2]);

#[derive(Clone, Copy)]
struct Ball {
    center: Vec3,
    radius: f32,
    number: Number,
}

/// A copy of one block's ids.
#[derive(Default)]
struct Names {
    /// The store's epoch, the table, the block, and the revision of the column.
    source: Option<(u64, TableId, usize, u64)>,
    ids: Vec<[Cell; 2]>,
}

impl Record {
    pub fn restored(contacts: Vec<Contact>, dropped: u64) -> Self {
        Self { contacts: vec![contacts], dropped, ..Self::default() }
    }

    /// Takes what a tick found, and gives the workers the old buffers in exchange.
    pub(super) fn replace(
        &mut self,
        findings: &mut [Findings],
        roster: &Roster,
        store: &Store,
        wrap: Wrap,
    ) {
        self.contacts.resize_with(findings.len(), Vec::new);
        self.touches.resize_with(findings.len(), Vec::new);
        for ((contacts, touches), found) in
            self.contacts.iter_mut().zip(&mut self.touches).zip(&mut *findings)
        {
            std::mem::swap(contacts, &mut found.contacts);
            std::mem::swap(touches, &mut found.touches);
        }
        (self.dropped, self.wrap) = (findings.iter().map(|it| it.dropped).sum(), wrap);
        self.names.resize_with(roster.pages.len(), Names::default);
        let pages = self.names.par_iter_mut().zip(&roster.pages).with_min_len(64);
        pages.for_each(|(names, page)| names.refresh(store, page));
    }

    pub fn len(&self) -> usize {
        self.contacts.iter().map(Vec::len).chain(self.touches.iter().map(Vec::len)).sum()
    }

    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// In no order.
    pub fn contacts(&self) -> Vec<Contact> {
        let mut contacts = Vec::with_capacity(self.len());
        contacts.extend(self.contacts.iter().flatten());
        for touches in &self.touches {
            contacts.par_extend(touches.par_iter().with_min_len(4096).map(|it| self.contact(it)));
        }
        contacts
    }

    fn contact(&self, Touch(balls): &Touch) -> Contact {
        let [first, second] =
            balls.map(|ball| (self.names[ball.number.block()].id(ball.number.row()), ball));
        let ((low, a), (high, b)) =
            if first.0 < second.0 { (first, second) } else { (second, first) };
        let (offset, [form, other]) = (
            self.wrap.shortest(b.center - a.center),
            [a, b].map(|it| Form::Ball { radius: it.radius }),
        );
        let apart = Separation::of_forms(form, other, offset, || Vec3::X);
        Contact::new([low, high], a.center + apart.midpoint(form, other, offset), apart)
    }
}

impl Touch {
    #[inline(always)]
    pub fn new(a: &Entry, b: &Entry) -> Self {
        let ball =
            |it: &Entry| Ball { center: it.position, radius: it.radius, number: it.number() };
        Self([ball(a), ball(b)])
    }
}

impl Names {
    fn refresh(&mut self, store: &Store, &Page { table, block, .. }: &Page) {
        let column = store.table(table).ids();
        let source = Some((store.epoch(), table, block, column.revision()));
        if std::mem::replace(&mut self.source, source) != source {
            column.block(block).clone_into(&mut self.ids);
        }
    }

    fn id(&self, row: usize) -> EntityId {
        let [slots, generations] = &self.ids[row / LANES];
        EntityId::new(slots[row % LANES], generations[row % LANES])
    }
}
