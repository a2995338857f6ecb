//! The rounds in which a group resolves the impacts of one substep, and how many a tick may take.

use super::chunk::Chunk;
use super::joints::JointChunk;
use super::schedule::{ChunkRows, Schedule};
use crate::lanes::Lanes;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Beyond one for each substep, a tick may take this many rounds of impacts. A blow passes at least
/// one body on in each.
const ROUNDS_MAX: usize = 16;

/// The same if some contact has restitution, whose energy an impact that is left over would lose.
const ELASTIC_ROUNDS_MAX: usize = 256;

/// A small group may take more, until it has looked at this many batches. A light body takes a few
/// rounds for each time that the one it stops is heavier.
const BATCH_ROUNDS_MAX: usize = 1 << 14;

/// What is left for this tick.
pub struct Rounds {
    of_contacts: usize,
    of_joints: usize,
}

impl Rounds {
    /// `None` if there are no impacts to resolve.
    pub fn new(contacts: &Schedule<Chunk>, joints: &Schedule<JointChunk>) -> Option<Self> {
        let bounces = || contacts.chunks().flat_map(|chunk| &chunk.bounces);
        let is_elastic = bounces().any(|it| it.restitution.simd_gt(Lanes::ZERO).any());
        let for_any_size = if is_elastic { ELASTIC_ROUNDS_MAX } else { ROUNDS_MAX };
        let of_joints = BATCH_ROUNDS_MAX.checked_div(joints.chunks().map(JointChunk::len).sum());
        Some(Self {
            of_contacts: BATCH_ROUNDS_MAX.checked_div(bounces().count())?.max(for_any_size),
            of_joints: of_joints.map_or(0, |it| it.max(ROUNDS_MAX)),
        })
    }

    pub fn resolve(
        &mut self,
        contacts: &mut Schedule<Chunk>,
        joints: &mut Schedule<JointChunk>,
        [velocities, shifts]: [&mut [Lanes]; 2],
        substep: f32,
    ) {
        while any(contacts, [velocities, shifts], |chunk, rows| chunk.bounce(rows, substep)) {
            self.pass_through_joints(contacts, joints, velocities);
            let Some(fewer) = self.of_contacts.checked_sub(1) else { break };
            self.of_contacts = fewer;
        }
    }

    /// The part that was struck keeps its rebound, and takes the rest along.
    fn pass_through_joints(
        &mut self,
        contacts: &mut Schedule<Chunk>,
        joints: &mut Schedule<JointChunk>,
        velocities: &mut [Lanes],
    ) {
        if self.of_joints == 0
            || !any(contacts, [velocities], |chunk, [rows]| chunk.note_rebounds(rows))
        {
            return;
        }
        while self.of_joints > 0 {
            self.of_joints -= 1;
            joints.run([velocities], |chunk, [rows]| chunk.transmit(rows));
            if !any(contacts, [velocities], |chunk, [rows]| chunk.restore_rebounds(rows)) {
                break;
            }
        }
        contacts.run([], |chunk, []| chunk.forget_rebounds());
    }
}

/// Runs `work` on every chunk, and says whether it held for any.
fn any<const N: usize>(
    contacts: &mut Schedule<Chunk>,
    lists: [&mut [Lanes]; N],
    work: impl Fn(&mut Chunk, [ChunkRows; N]) -> bool + Sync,
) -> bool {
    let has_held = AtomicBool::new(false);
    contacts.run(lists, |chunk, rows| {
        if work(chunk, rows) {
            has_held.store(true, Relaxed);
        }
    });
    has_held.into_inner()
}
