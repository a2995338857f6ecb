//! The narrow phase of plain movers, eight pairs at a time. It gives the bits that
//! [`NarrowPhase::meet`] would, from nothing but the grid's entries.

use super::entry::{Entry, EntryLanes};
use super::links::are_deep;
use super::narrow::NarrowPhase;
use super::output::{SphereContact, WorkerOutput};
use super::pushes::Push;
use crate::geometry::{SeparationLanes, SpherePairs, has_direction};
use crate::lanes::{self, LANES, Lanes, MinMax, splat};
use crate::memory;
use crate::physics::contacts::CONTACT_DISTANCE;

impl NarrowPhase<'_> {
    /// Records the contacts and pushes of `pairs`, which are places in `entries`.
    #[inline(never)]
    pub fn meet_pairs(&self, entries: &[Entry], pairs: &[[u32; 2]], output: &mut WorkerOutput) {
        WorkerOutput::claim(pairs.len());
        memory::or_fail_tick(memory::reserve(&mut output.touches, pairs.len()));
        for pairs in pairs.chunks(LANES) {
            let mut sides = [[entries[0]; LANES]; 2];
            for (lane, [a, b]) in pairs.iter().enumerate() {
                (sides[0][lane], sides[1][lane]) = (entries[*a as usize], entries[*b as usize]);
            }
            self.meet_lanes(&sides, lanes::live_lanes(pairs.len(), 0), output);
        }
    }

    #[inline(always)]
    fn meet_lanes(
        &self,
        [firsts, seconds]: &[[Entry; LANES]; 2],
        live: u8,
        output: &mut WorkerOutput,
    ) {
        let (a, b) = (EntryLanes::of(firsts), EntryLanes::of(seconds));
        let offset = self.wrap.shortest_lanes(b.position - a.position);
        let SeparationLanes { gap, normal } =
            SpherePairs { first: a.radius, second: b.radius }.separation(offset);
        let depth = Lanes::ZERO - gap;
        let closing = (a.velocity - b.velocity).dot(normal);
        let plain = live & a.plain() & b.plain() & lanes::to_bits(has_direction(offset));
        let simple = plain & !are_deep(depth, a.radius.lesser(b.radius) * splat(2.0), closing);

        for lane in
            lanes::set_lanes(simple & lanes::to_bits(depth.simd_ge(splat(-CONTACT_DISTANCE))))
        {
            output.touches.push(SphereContact::new(&firsts[lane], &seconds[lane]));
        }

        let shift = normal * (depth * splat(0.5));
        let kick = normal * ((closing & closing.simd_gt(Lanes::ZERO)) * splat(0.5));
        let (on_firsts, on_seconds) =
            (Push::eight(a.numbers(), -shift, -kick), Push::eight(b.numbers(), shift, kick));
        let pushing = simple & lanes::to_bits(depth.simd_ge(Lanes::ZERO));
        for lane in lanes::set_lanes(pushing) {
            output.push(firsts[lane].number(), on_firsts[lane]);
            output.push(seconds[lane].number(), on_seconds[lane]);
        }

        for lane in lanes::set_lanes(live & !simple) {
            self.meet(&self.mover(&firsts[lane]), &self.mover(&seconds[lane]), output);
        }
    }
}
