//! What one thread has recorded, in bounded memory.
//!
//! A long slice is always kept. Short ones are kept at a limited rate, and the rest are merged into
//! one slice for every few milliseconds. So a flood costs a trace its detail, and never its stalls.

use super::slice::{Count, Kind, Slice};
use std::collections::VecDeque;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

const LONG: Duration = Duration::from_millis(1);
/// Like slices that are closer together than this become one.
const GAP_MAX: Duration = Duration::from_micros(20);
/// Of short slices and counts, for each thread and kind: enough for 30 stages at 60 ticks a second.
const SHORT_MARK_PERIOD: Duration = Duration::from_micros(500);
/// How many of those may come at once.
const BURST: u32 = 4_000;
/// While everything is kept, short marks are limited by their number alone.
const SHORT_MARKS_MAX: usize = 250_000;
/// Past this, the oldest are forgotten. It takes at least four minutes of long slices.
const MARKS_MAX: usize = 500_000;
const MERGED_TIME: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keeping {
    /// What is no older than this.
    Recent(Duration),
    All,
}

pub struct Track {
    thread: ThreadId,
    name: String,
    /// By kind, so that a flood of requests cannot crowd out the ticks.
    marks: [Marks; 3],
    merged: VecDeque<Slice>,
    /// The kind of the last slice, unless that was merged.
    last_kept: Option<Kind>,
    /// When the newest that was forgotten too early ended, and how many were.
    lost: Option<(Instant, u64)>,
}

/// Each list is in the order in which its items ended.
#[derive(Default)]
struct Marks {
    slices: VecDeque<Slice>,
    counts: VecDeque<Count>,
    /// The short ones so far have used up the allowance until then.
    paid_until: Option<Instant>,
}

/// What one thread did.
pub struct Timeline {
    /// The thread.
    pub thread: ThreadId,
    /// Its name.
    pub name: String,
    /// Any two of [`Kind::Work`] nest or are apart, and so do any two others.
    pub slices: Vec<Slice>,
    /// These stand for the short ones that there was no room for. No two overlap.
    pub merged: Vec<Slice>,
    /// The counters that it noted.
    pub counts: Vec<Count>,
    /// How many slices are missing from its start.
    pub dropped: u64,
}

impl Track {
    pub fn of_this_thread() -> Self {
        let (thread, (marks, merged, last_kept, lost)) = (thread::current(), Default::default());
        Self {
            thread: thread.id(),
            name: thread.name().unwrap_or("unnamed").into(),
            marks,
            merged,
            last_kept,
            lost,
        }
    }

    pub fn add(&mut self, slice: Slice, follows_sibling: bool, keeping: Keeping) {
        let (marks, now) = (&mut self.marks[slice.kind as usize], slice.end);
        let follows_sibling = follows_sibling && self.last_kept == Some(slice.kind);
        if let Some(last) =
            marks.slices.back_mut().filter(|it| follows_sibling && goes_on_in(it, &slice))
        {
            return join(last, &slice);
        }
        let is_kept = slice.duration() >= LONG || marks.admit_short(now, keeping);
        self.last_kept = is_kept.then_some(slice.kind);
        let list = if is_kept {
            marks.slices.push_back(slice);
            &mut marks.slices
        } else {
            match self.merged.back_mut() {
                Some(last) if now - last.start < MERGED_TIME => return join(last, &slice),
                last => {
                    let start = last.map_or(slice.start, |it| it.end.max(slice.start));
                    self.merged.push_back(Slice {
                        name: "short slices",
                        start,
                        notes: Vec::new(),
                        ..slice
                    });
                }
            }
            &mut self.merged
        };
        while list.pop_front_if(|it| is_stale(it.end, now, keeping)).is_some() {}
        if list.len() > MARKS_MAX {
            let earlier = self.lost.map_or(0, |it| it.1);
            self.lost = list.pop_front().map(|it| (it.end, earlier + 1));
        }
    }

    pub fn add_count(&mut self, kind: Kind, count: Count, keeping: Keeping) {
        let marks = &mut self.marks[kind as usize];
        while marks.counts.pop_front_if(|it| is_stale(it.at, count.at, keeping)).is_some() {}
        if marks.admit_short(count.at, keeping) {
            marks.counts.push_back(count);
        }
    }

    /// Whether a trace might still ask for any of it.
    pub fn is_wanted(&self, keeping: Keeping) -> bool {
        let mut newest = self.marks.iter().filter_map(|it| it.slices.back());
        newest.any(|it| !is_stale(it.end, Instant::now(), keeping))
    }

    pub fn between(&self, from: Instant, to: Instant) -> Timeline {
        let is_within = |it: &&Slice| it.end >= from && it.start <= to;
        let counts = self.marks.iter().flat_map(|it| &it.counts);
        Timeline {
            thread: self.thread,
            name: self.name.clone(),
            slices: self
                .marks
                .iter()
                .flat_map(|it| &it.slices)
                .filter(is_within)
                .cloned()
                .collect(),
            merged: self.merged.iter().filter(is_within).cloned().collect(),
            counts: counts.filter(|it| (from..=to).contains(&it.at)).copied().collect(),
            dropped: self.lost.filter(|it| it.0 >= from).map_or(0, |it| it.1),
        }
    }
}

impl Marks {
    fn admit_short(&mut self, now: Instant, keeping: Keeping) -> bool {
        if keeping == Keeping::All {
            return self.slices.len() + self.counts.len() < SHORT_MARKS_MAX;
        }
        let paid_until = self.paid_until.map_or(now, |it| it.max(now)) + SHORT_MARK_PERIOD;
        let has_room = paid_until - now <= SHORT_MARK_PERIOD * BURST;
        self.paid_until = if has_room { Some(paid_until) } else { self.paid_until };
        has_room
    }
}

fn is_stale(time: Instant, now: Instant, keeping: Keeping) -> bool {
    matches!(keeping, Keeping::Recent(history) if now - time > history)
}

fn goes_on_in(last: &Slice, next: &Slice) -> bool {
    let is_plain =
        |it: &Slice| it.notes.is_empty() && (it.kind == Kind::Work || it.duration() < LONG);
    (last.name, last.stage) == (next.name, next.stage)
        && is_plain(last)
        && is_plain(next)
        && next.start.checked_duration_since(last.end).is_some_and(|gap| gap < GAP_MAX)
}

fn join(last: &mut Slice, next: &Slice) {
    last.end = next.end;
    last.pieces += next.pieces;
    last.entities += next.entities;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_two_minutes_leaves_the_last_one_with_every_stall_in_bounded_memory() {
        let (mut track, start) = (Track::of_this_thread(), Instant::now());
        let mut now = start;
        for turn in 0..1_200_000u32 {
            let (name, took) = match turn % 100_000 {
                0 => ("stall", 93_000),
                _ => (["get", "set"][turn as usize % 2], 99),
            };
            let slice = Slice::new(Kind::Request, name, now);
            now += Duration::from_micros(took);
            track.add(Slice { end: now, ..slice }, true, Keeping::Recent(Duration::from_secs(60)));
        }
        let Timeline { slices, merged, dropped, .. } = track.between(start, now);
        assert_eq!((slices.iter().filter(|it| it.name == "stall").count(), dropped), (6, 0));
        assert!(slices.len() + merged.len() < 130_000);
        assert!(merged.is_sorted_by(|a, b| a.end <= b.start));
        let told: u64 = slices.iter().chain(&merged).map(|it| it.pieces).sum();
        assert!(told.abs_diff(600_400) < 500, "{told}");
    }
}
