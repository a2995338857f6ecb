//! Who touched whom in the last tick.

use crate::entity::EntityId;
use crate::error::Fault;
use crate::geometry::{MovingSolid, Separation, Shape, Solid};
use crate::memory;
use glam::Vec3;
use schemars::JsonSchema;
use serde::Serialize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Metres. Two colliders this close are in contact.
pub const CONTACT_DISTANCE: f32 = 0.01;
/// What a contact takes as it becomes an event: sorted, as a pair, and in a list that doubles.
pub const ANNOUNCED_CONTACT_BYTES: usize = size_of::<Contact>() + 3 * size_of::<Pair>();

/// The contacts that any world may have: enough for 2,800 colliders that all touch each other.
const CONTACTS_MAX: usize = 4_000_000;
/// Further contacts for each collider, which lets every one touch 64 others.
const CONTACTS_A_COLLIDER: usize = 32;
/// How many pairs may be tested for each contact that is allowed. A mover that slides along an
/// obstacle tests it up to eight times, and about half of all neighbours touch.
const TESTS_A_CONTACT: usize = 16;

/// The lower id and the higher.
pub type Pair = (EntityId, EntityId);

/// Two colliders within a centimetre of each other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Contact {
    /// The lower id.
    pub a: EntityId,
    /// The higher id.
    pub b: EntityId,
    /// Midway between the two surfaces.
    pub point: [f32; 3],
    /// A unit vector from `a` to `b`.
    pub normal: [f32; 3],
    /// How far they overlapped, in metres, before they were pushed apart. Negative for a gap.
    pub depth: f32,
}

impl Contact {
    /// The ids may come in either order, and `normal` points from the first to the second.
    #[inline(always)]
    pub(crate) fn new(
        [first, second]: [EntityId; 2],
        point: Vec3,
        Separation { gap, normal }: Separation,
    ) -> Self {
        let (a, b, normal) =
            if first < second { (first, second, normal) } else { (second, first, -normal) };
        // These sums turn -0 into 0.
        Self { a, b, point: point.into(), normal: (normal + 0.0).into(), depth: 0.0 - gap }
    }

    /// The contact of `first` with a solid at `offset` from it, if they are close enough for one.
    #[inline(always)]
    pub(crate) fn between(
        ids: [EntityId; 2],
        first: &Solid,
        second: Shape,
        offset: Vec3,
        apart: Separation,
    ) -> Option<Self> {
        if !apart.is_within(CONTACT_DISTANCE, first.shape, second, offset) {
            return None;
        }
        Some(Self::new(ids, first.center + apart.midpoint(first.shape, second, offset), apart))
    }

    /// [`Self::between`], for two solids whose centres are offsets from `origin`.
    #[inline]
    pub(crate) fn of(
        ids: [EntityId; 2],
        origin: Vec3,
        first: &Solid,
        second: &Solid,
        apart: Separation,
    ) -> Option<Self> {
        let placed = Solid { center: origin + first.center, ..*first };
        Self::between(ids, &placed, second.shape, second.center - first.center, apart)
    }

    /// Whether two solids are in contact.
    pub(crate) fn exists(first: &Solid, second: &Solid) -> bool {
        let offset = second.center - first.center;
        Separation::of(first, second).is_within(CONTACT_DISTANCE, first.shape, second.shape, offset)
    }

    /// When and where two moving solids first touch, which is at once if they start in contact.
    /// Their centres are offsets from `origin`.
    pub(crate) fn first_on_the_way(
        ids: [EntityId; 2],
        origin: Vec3,
        first: &MovingSolid,
        second: &MovingSolid,
        tests: &mut usize,
    ) -> Option<(f32, Self)> {
        let touch = |(time, apart)| {
            let contact = Self::of(ids, origin, &first.at(time), &second.at(time), apart)?;
            contact.is_finite().then_some((time, contact))
        };
        // The sweep aims at the surfaces, so it would miss two that part from across a gap.
        touch((0.0, Separation::of(&first.at(0.0), &second.at(0.0))))
            .or_else(|| touch(first.meeting(second, 0.0, 0.5 * CONTACT_DISTANCE, tests)?))
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.point.iter().chain(&self.normal).chain([&self.depth]).all(|it| it.is_finite())
    }

    pub(crate) fn pair(&self) -> Pair {
        (self.a, self.b)
    }
}

/// Adds one contact of each pair to `contacts`: the deepest of those `standing` at the end of the
/// tick, or else the first of those `passed` on the way. A wrapping world can give a pair several.
pub fn keep_deepest(
    standing: &mut [Contact],
    mut passed: Vec<Contact>,
    contacts: &mut Vec<Contact>,
) {
    memory::or_fail_tick(memory::reserve(contacts, standing.len() + passed.len()));
    if standing.len() < 2 && passed.is_empty() {
        return contacts.extend_from_slice(standing);
    }
    standing.sort_by(|a, b| a.pair().cmp(&b.pair()).then(b.depth.total_cmp(&a.depth)));
    passed.retain(|it| standing.binary_search_by_key(&it.pair(), Contact::pair).is_err());
    passed.sort_by_key(Contact::pair);
    for sorted in [&*standing, &passed] {
        contacts.extend(sorted.chunk_by(|a, b| a.pair() == b.pair()).map(|same| same[0]));
    }
}

/// The work that one tick may spend on finding contacts. None is ever left out, so this is what
/// keeps a heap of colliders from taking time and memory that grow with the square of its size.
///
/// Threads share it. Whether it is exceeded depends only on the totals, and so not on who spends
/// first; once it is, they should stop, and the tick must fail.
#[derive(Default)]
pub struct ContactBudget {
    contacts_max: usize,
    contacts: AtomicUsize,
    tests: AtomicUsize,
}

impl ContactBudget {
    pub fn new(colliders: usize) -> Self {
        Self { contacts_max: CONTACTS_MAX + CONTACTS_A_COLLIDER * colliders, ..Self::default() }
    }

    #[inline]
    pub fn spend_contacts(&self, count: usize) {
        if count > 0 {
            self.contacts.fetch_add(count, Relaxed);
        }
    }

    /// For contacts that were paid for and then taken back. It must not be exceeded yet, or work
    /// that was cut short would pass for whole.
    pub fn refund_contacts(&self, count: usize) {
        self.contacts.fetch_sub(count, Relaxed);
    }

    /// For pairs that were tested, whether or not they touch.
    #[inline]
    pub fn spend_tests(&self, count: usize) {
        if count > 0 {
            self.tests.fetch_add(count, Relaxed);
        }
    }

    /// Lends `work` a copy, and pays for what that spends. It spares threads that spend little and
    /// often from waiting on each other.
    pub fn in_one_payment<T>(&self, work: impl FnOnce(&Self) -> T) -> T {
        let before = self.clone();
        let copy = before.clone();
        let result = work(&copy);
        self.spend_contacts(copy.contacts.into_inner() - before.contacts.into_inner());
        self.spend_tests(copy.tests.into_inner() - before.tests.into_inner());
        result
    }

    /// How many more tests would exceed it. Zero once it is exceeded.
    #[inline]
    pub fn tests_left(&self) -> usize {
        match self.contacts.load(Relaxed) > self.contacts_max {
            true => 0,
            false => (self.contacts_max * TESTS_A_CONTACT).saturating_sub(self.tests.load(Relaxed)),
        }
    }

    #[inline]
    pub fn is_exceeded(&self) -> bool {
        self.tests_left() == 0
    }

    /// Whether it would hold with so many more contacts.
    pub fn has_room_for(&self, contacts: usize) -> bool {
        !self.is_exceeded() && self.contacts.load(Relaxed) + contacts <= self.contacts_max
    }

    /// Fails the `stage` of the tick if it is exceeded.
    pub fn check(&self, stage: &'static str) -> Result<(), Fault> {
        if !self.is_exceeded() {
            return Ok(());
        }
        let complaint = format!(
            "too many colliders overlap or pass near each other: this world may have {} contacts; \
             spread them out, make them smaller, or keep them apart with Collider.layer and mask",
            self.contacts_max
        );
        Err(Fault::new(stage, None, complaint))
    }
}

impl Clone for ContactBudget {
    fn clone(&self) -> Self {
        let [contacts, tests] = [&self.contacts, &self.tests].map(|it| it.load(Relaxed).into());
        Self { contacts_max: self.contacts_max, contacts, tests }
    }
}
