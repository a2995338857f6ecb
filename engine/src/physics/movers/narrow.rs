//! Whether two movers that are near each other touch, and what follows if they do.

use super::entry::Entry;
use super::index::{MoverIndex, MoverNumber};
use super::law;
use super::links::Link;
use super::output::WorkerOutput;
use super::pushes::Push;
use crate::components::{Bounds, Colliders};
use crate::entity::EntityId;
use crate::geometry::{Filter, PairKind, Separation, Shape, Solid, Wrap, has_direction};
use crate::lanes::Vec3Lanes;
use crate::memory;
use crate::physics::contacts::{CONTACT_DISTANCE, Contact};
use crate::random::Random;
use crate::store::Store;
use glam::Vec3;

/// Reads what the grid's entries leave out.
pub struct NarrowPhase<'a> {
    store: &'a Store,
    mover_index: &'a MoverIndex,
    pub wrap: Wrap,
    /// 0 on the flat axes, and 1 on the others.
    pub room: Vec3,
}

/// A mover, where its prediction took it.
#[derive(Clone, Copy)]
pub struct Mover {
    pub number: MoverNumber,
    pub id: EntityId,
    pub filter: Filter,
    pub solid: Solid,
    /// In the world's frame.
    pub velocity: Vec3,
    pub is_idle: bool,
    /// It is fast, and `solid` is only a sphere round its path.
    pub is_swept: bool,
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

    pub fn id(&self, mover: MoverNumber) -> EntityId {
        self.mover_index.id(self.store, mover)
    }

    pub fn mover(&self, entry: &Entry) -> Mover {
        let (table, row) = self.mover_index.locate(self.store, entry.number());
        let colliders = Colliders::of(table).expect("the index has only tables that collide");
        let (number, center) = (entry.number(), entry.position);
        let is_swept = self.mover_index.is_fast(number);
        Mover {
            number,
            id: table.id(row),
            filter: colliders.filter(row),
            solid: match is_swept {
                true => Solid { center, shape: Shape::Sphere { radius: entry.radius } },
                false => colliders.solid(row, center, self.mover_index.rotation(number)),
            },
            velocity: entry.velocity,
            is_idle: law::idles(table, row),
            is_swept,
        }
    }

    /// Records the contact of two movers and its pushes, or leaves them to be swept if one is fast.
    /// Says whether they [touch](Self::touch).
    #[inline(never)]
    pub fn meet(&self, a: &Mover, b: &Mover, output: &mut WorkerOutput) -> bool {
        let (a, b) = in_order(a, b);
        if a.is_swept || b.is_swept {
            let may_meet = self.touch(a, b);
            if may_meet {
                memory::push_or_fail_tick(&mut output.swept_pairs, [a.number, b.number]);
            }
            return may_meet;
        }
        let Some(contact) = self.contact(a, b, || self.parting_direction([a.id, b.id])) else {
            return false;
        };
        memory::push_or_fail_tick(&mut output.contacts, contact);
        if a.filter.pushes(b.filter) {
            self.push_apart(
                a,
                b,
                Separation { gap: 0.0 - contact.depth, normal: contact.normal.into() },
                output,
            );
        }
        true
    }

    /// Records what a contact does to two solid movers, of which `a` has the lower id.
    #[inline(always)]
    pub fn push_apart(&self, a: &Mover, b: &Mover, apart: Separation, output: &mut WorkerOutput) {
        let (numbers, normal, depth) = ([a.number, b.number], apart.normal, 0.0 - apart.gap);
        let size = 2.0 * a.solid.shape.inner_radius().min(b.solid.shape.inner_radius());
        let link = Link { normal, depth, size };
        let closing = (a.velocity - b.velocity).dot(normal);
        let is_strained = depth >= 0.0
            && link.is_deep(closing)
            && self.are_driven_together(numbers, [a.velocity, b.velocity], normal);
        let links = if is_strained { &mut output.strained_links } else { &mut output.links };
        memory::push_or_fail_tick(links, (numbers, link));
        if depth < 0.0 {
            return;
        }
        // One that idles does not give way.
        let share = if a.is_idle || b.is_idle { 1.0 } else { 0.5 };
        let (shift, kick) = (normal * (depth * share), normal * (closing.max(0.0) * share));
        for (mover, shift, kick) in [(a, -shift, -kick), (b, shift, kick)] {
            if !mover.is_idle {
                output.push(Push::new(mover.number, shift, kick));
            }
        }
    }

    /// Whether either heads for the other, or an obstacle pushes it. `normal` points at the second.
    pub fn are_driven_together(
        &self,
        movers: [MoverNumber; 2],
        velocities: [Vec3; 2],
        normal: Vec3,
    ) -> bool {
        [(0, normal), (1, -normal)].into_iter().any(|(side, direction)| {
            let stop = || self.mover_index.blocks[movers[side].block()].stop(movers[side].row());
            velocities[side].dot(direction) > 0.0
                || stop().is_some_and(|it| {
                    it.arrival.is_embedded || it.arrival.path.dot(direction) > 0.0
                })
        })
    }

    /// Whether the two are in contact, or if one is fast, whether they may be on their way.
    pub fn touch(&self, a: &Mover, b: &Mover) -> bool {
        let (a, b) = in_order(a, b);
        if a.is_swept || b.is_swept {
            let offset = self.wrap.shortest(b.solid.center - a.solid.center);
            let reach =
                a.solid.shape.outer_radius() + b.solid.shape.outer_radius() + CONTACT_DISTANCE;
            return a.filter.meets(b.filter) && offset.length_squared() <= reach * reach;
        }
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
