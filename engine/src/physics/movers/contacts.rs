//! The last tick's contacts of movers.
//!
//! Looking up the two ids of a contact misses the cache twice, and most ticks' contacts are never
//! asked for. So two plain movers that touch are only noted, and become a [`Contact`] when read.

use super::index::{MoverBlock, MoverIndex};
use super::output::{SphereContact, WorkerOutput};
use crate::entity::EntityId;
use crate::geometry::{Separation, Shape, Wrap};
use crate::lanes::{self, LANES, WordPack};
use crate::physics::contacts::Contact;
use crate::store::{Stamp, Store};
use rayon::prelude::*;
use std::array::from_fn;

#[derive(Clone, Default)]
pub struct MoverContacts {
    /// Both in no order, as each worker found them.
    contacts: Vec<Vec<Contact>>,
    touches: Vec<Vec<SphereContact>>,

    wrap: Wrap,
    /// For each block of that tick's index. Edits may have moved the rows since.
    ids: Vec<BlockIds>,
}

/// A copy of one block's ids.
#[derive(Clone, Default)]
struct BlockIds {
    /// Of the table, and which block of it.
    source: (Stamp, usize),
    /// The slot and the generation of its first row.
    first: [u32; 2],
    /// Empty if the others are in the slots after `first` and of its generation, as they are after
    /// a bulk spawn.
    ids: Vec<[WordPack; 2]>,
}

impl MoverContacts {
    pub fn restored(contacts: Vec<Contact>) -> Self {
        Self { contacts: vec![contacts], ..Self::default() }
    }

    /// Takes what a tick found, and gives the workers the old buffers in exchange.
    pub(super) fn replace(
        &mut self,
        output: &mut [WorkerOutput],
        mover_index: &MoverIndex,
        store: &Store,
        wrap: Wrap,
    ) {
        self.contacts.resize_with(output.len(), Vec::new);
        self.touches.resize_with(output.len(), Vec::new);
        for ((contacts, touches), found) in
            self.contacts.iter_mut().zip(&mut self.touches).zip(&mut *output)
        {
            std::mem::swap(contacts, &mut found.contacts);
            std::mem::swap(touches, &mut found.touches);
        }
        self.wrap = wrap;
        self.ids.resize_with(mover_index.blocks.len(), BlockIds::default);
        let blocks = self.ids.par_iter_mut().zip(&mover_index.blocks).with_min_len(64);
        blocks.for_each(|(ids, block)| ids.refresh(store, block));
    }

    pub fn len(&self) -> usize {
        self.contacts.iter().map(Vec::len).chain(self.touches.iter().map(Vec::len)).sum()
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

    fn contact(&self, SphereContact(spheres): &SphereContact) -> Contact {
        let [first, second] =
            spheres.map(|sphere| (self.ids[sphere.number.block()].id(sphere.number.row()), sphere));
        let ((low, a), (high, b)) =
            if first.0 < second.0 { (first, second) } else { (second, first) };
        let (offset, [shape, other]) = (
            self.wrap.shortest(b.center - a.center),
            [a, b].map(|it| Shape::Sphere { radius: it.radius }),
        );
        let apart = Separation::of_shapes(&shape, &other, offset);
        Contact::new([low, high], a.center + apart.midpoint(shape, other, offset), apart)
    }
}

impl BlockIds {
    fn refresh(&mut self, store: &Store, &MoverBlock { table, in_table: block, .. }: &MoverBlock) {
        let source = (Stamp::new(store, [table], &[]), block);
        if source != self.source {
            let (ids, rows) =
                (store.table(table).ids().block::<2>(block), store.table(table).rows_in(block));
            let first @ [slot, generation] = ids[0].map(|words| words[0]);
            let is_run = ids.iter().enumerate().all(|(group, [slots, generations])| {
                let run = from_fn(|lane| slots[lane].wrapping_sub((group * LANES + lane) as u32));
                let follows = lanes::equals(&run, slot) & lanes::equals(generations, generation);
                lanes::live_lanes(rows, group) & !lanes::to_bits(follows) == 0
            });
            ids[..if is_run { 0 } else { ids.len() }].clone_into(&mut self.ids);
            self.first = first;
            self.source = source;
        }
    }

    fn id(&self, row: usize) -> EntityId {
        let [slot, generation] = match self.ids.get(row / LANES) {
            Some(group) => lanes::lane_words(group, row % LANES),
            None => [self.first[0] + row as u32, self.first[1]],
        };
        EntityId::new(slot, generation)
    }
}
