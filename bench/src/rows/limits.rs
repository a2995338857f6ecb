//! How far each stage of the swarm's tick is from what memory allows.

use crate::comparison::Stopwatch;
use crate::row::{Finding, Mode};
use crate::table::{Chart, Table};
use crate::worlds::{SETTLED, stage_ms, step, swarm};
use rayon::prelude::*;
use std::time::Duration;

const CHUNK_WORDS: usize = 1 << 15;

/// Each stage, and the bytes that it reads and writes for a mover and for a contact.
///
/// The prediction reads a slot and a generation (8), a pose (28), a velocity (24) and an input (24),
/// and writes 1.2 grid entries of 32. Detection reads those, and writes a note of the contact (40)
/// and two pushes (64). The commit reads the state and the pushes, and writes the pose and the
/// velocity.
const TRAFFIC: [(&str, [f64; 2], [f64; 2]); 3] = [
    ("motion", [84.0, 38.0], [0.0, 0.0]),
    ("detect", [38.0, 0.0], [0.0, 104.0]),
    ("resolve", [76.0, 52.0], [64.0, 0.0]),
];

pub fn stages(mode: Mode) -> Vec<Finding> {
    let mut world = swarm(mode.million(), mode.pick(1, 30, SETTLED));
    let (movers, contacts) = (world.len() as f64, world.contact_count() as f64);
    let bytes = TRAFFIC.map(|(_, mover, contact)| {
        [0, 1].map(|way| (mover[way] * movers + contact[way] * contacts) as usize)
    });
    let mut memory = bytes.map(|sizes| sizes.map(|bytes| vec![1; bytes / 4]));
    let mut watches: [[Stopwatch; 2]; 3] = Default::default();
    for _ in 0..mode.pick(1, 10, 60) {
        (0..3).for_each(|_| step(&mut world));
        for (((name, ..), [read, written]), [stage, limit]) in
            TRAFFIC.iter().zip(&mut memory).zip(&mut watches)
        {
            stage.add(Duration::from_secs_f64(stage_ms(&world, name) / 1e3));
            limit.time(|| {
                (
                    read_all(read),
                    written.par_chunks_mut(CHUNK_WORDS).for_each(|chunk| chunk.fill(1)),
                )
            });
        }
    }
    let method = "Medians for the swarm. The limit is a plain parallel read and fill of as many bytes as the \
                  stage must read and write, run between the ticks.";
    let headings =
        ["Stage", "Measured, ms", "Limit, ms", "Times the limit", "MB read", "MB written"];
    let mut table =
        Table { chart: Some(Chart::Bars), ..Table::new("A tick by stage", method, &headings) };
    for (((name, ..), [read, written]), watches) in TRAFFIC.iter().zip(bytes).zip(watches) {
        let [stage, limit] = watches.map(|it| it.side(name).p50_ms);
        table.rows.push((
            (*name).into(),
            vec![stage, limit, stage / limit, read as f64 / 1e6, written as f64 / 1e6],
        ));
    }
    vec![Finding::Table(table)]
}

pub fn read_all(words: &[u32]) -> u32 {
    let sums = words
        .par_chunks(CHUNK_WORDS)
        .map(|chunk| chunk.iter().fold(0u32, |sum, word| sum.wrapping_add(*word)));
    sums.reduce(|| 0, u32::wrapping_add)
}
