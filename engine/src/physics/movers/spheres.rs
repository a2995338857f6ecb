//! The narrow phase of plain movers, eight pairs at a time. It gives the bits that
//! [`NarrowPhase::meet`] would, from nothing but the grid's entries.

use super::entry::{Entry, EntryLanes};
use super::links::are_deep;
use super::narrow::NarrowPhase;
use super::output::{SphereContact, WorkerOutput};
use super::pushes::Push;
use crate::geometry::{SeparationLanes, SpherePairs, has_direction};
use crate::lanes::{self, LANES, LaneBits, Lanes, MinMax, gather, splat};
use crate::memory;
use crate::physics::contacts::CONTACT_DISTANCE;
use bytemuck::Zeroable;

/// The groups of pairs that are worked out before any is recorded. Each loop that records them then
/// has one end to mispredict.
const BATCH_GROUPS: usize = 8;

/// What a batch of pairs gives. Each mask has a bit for each pair.
#[derive(Zeroable)]
struct Batch {
    pushes: [[[Push; LANES]; 2]; BATCH_GROUPS],
    touching: [LaneBits; BATCH_GROUPS],
    pushing: [LaneBits; BATCH_GROUPS],
    /// Those that push, and may be strained.
    deep: [LaneBits; BATCH_GROUPS],
    /// Those that need more than their entries.
    others: [LaneBits; BATCH_GROUPS],
}

impl NarrowPhase<'_> {
    /// Records the contacts and pushes of `pairs`, which are places in `entries`.
    #[inline(never)]
    pub fn meet_pairs(&self, entries: &[Entry], pairs: &[[u32; 2]], output: &mut WorkerOutput) {
        WorkerOutput::claim(pairs.len());
        memory::or_fail_tick(memory::reserve(&mut output.touches, pairs.len()));
        let mut batch = Batch::zeroed();
        for pairs in pairs.chunks(BATCH_GROUPS * LANES) {
            let (groups, last) = gather::groups(pairs);
            for (index, group) in groups.iter().chain(&last).enumerate() {
                let side = |side: usize| gather::each(group, |pair| entries[pair[side] as usize]);
                self.meet_lanes(
                    [EntryLanes::of(&side(0)), EntryLanes::of(&side(1))],
                    index,
                    &mut batch,
                );
            }
            let places =
                |mask| lanes::set_bits(u64::from_le_bytes(mask) & !0 >> (64 - pairs.len()));
            let pair = |place: usize| [0, 1].map(|side| &entries[pairs[place][side] as usize]);
            for [first, second] in places(batch.touching).map(pair) {
                lanes::prefetch(&output.touches, output.touches.len() + 2 * BATCH_GROUPS * LANES);
                output.touches.push(SphereContact::new(first, second));
            }
            for place in places(batch.pushing) {
                let [on_firsts, on_seconds] = &batch.pushes[place / LANES];
                output.push(on_firsts[place % LANES]);
                output.push(on_seconds[place % LANES]);
            }
            for entries in places(batch.deep).map(pair) {
                self.note_strain(entries, output);
            }
            for [first, second] in places(batch.others).map(pair) {
                self.meet(&self.mover(first), &self.mover(second), output);
            }
        }
    }

    #[inline(always)]
    fn meet_lanes(&self, [a, b]: [EntryLanes; 2], index: usize, batch: &mut Batch) {
        let offset = self.wrap.shortest_lanes(b.position - a.position);
        let SeparationLanes { gap, normal } =
            SpherePairs { first: a.radius, second: b.radius }.separation(offset);
        let depth = Lanes::ZERO - gap;
        let closing = (a.velocity - b.velocity).dot(normal);
        let plain = a.plain() & b.plain() & lanes::to_bits(has_direction(offset));
        let deep = are_deep(depth, a.radius.lesser(b.radius) * splat(2.0), closing);

        let shift = normal * (depth * splat(0.5));
        let kick = normal * ((closing & closing.simd_gt(Lanes::ZERO)) * splat(0.5));
        batch.pushes[index] =
            [Push::eight(a.numbers(), -shift, -kick), Push::eight(b.numbers(), shift, kick)];
        batch.touching[index] = plain & lanes::to_bits(depth.simd_ge(splat(-CONTACT_DISTANCE)));
        batch.pushing[index] = plain & lanes::to_bits(depth.simd_ge(Lanes::ZERO));
        batch.deep[index] = batch.pushing[index] & deep;
        batch.others[index] = !plain;
    }

    #[inline(never)]
    fn note_strain(&self, mut entries: [&Entry; 2], output: &mut WorkerOutput) {
        entries.sort_by_key(|it| self.id(it.number()));
        let touch = SphereContact::new(entries[0], entries[1]);
        let link = touch.link(&self.wrap);
        if self.are_driven_together(touch.numbers(), entries.map(|it| it.velocity), link.normal) {
            memory::push_or_fail_tick(&mut output.strained_links, (touch.numbers(), link));
        }
    }
}
