//! A solid that moves and turns through one tick, and when two of them meet.

use super::aabb::Aabb;
use super::contact::Separation;
use super::shape::{Solid, length};
use glam::{Quat, Vec3};

/// A turn is followed in steps of at least this share of the tick, which bounds the work.
const TURN_STEP_MIN: f32 = 1.0 / 128.0;
/// Enough for a whole turn. Without one, even a graze converges in about ten.
const STEPS_MAX: usize = 160;

/// Times run from 0 at the start to 1 at the end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MovingSolid {
    pub end: Solid,
    /// From where its centre starts to where it ends.
    pub path: Vec3,
    /// The rotations that it starts and ends with. `None` if turning changes nothing.
    turn: Option<[Quat; 2]>,
}

impl MovingSolid {
    #[inline]
    pub fn straight(end: Solid, path: Vec3) -> Self {
        Self { end, path, turn: None }
    }

    /// It turns the short way round. `to` is the rotation that it ends with.
    #[inline]
    #[must_use]
    pub fn turning(self, from: Quat, to: Quat) -> Self {
        let turns = from != to && self.end.shape.turning_radius() > 0.0;
        Self { turn: turns.then(|| [if from.dot(to) < 0.0 { -from } else { from }, to]), ..self }
    }

    /// The same turn, on another path.
    #[inline]
    #[must_use]
    pub fn between(self, start: Vec3, end: Vec3) -> Self {
        Self { end: Solid { center: end, ..self.end }, path: end - start, ..self }
    }

    /// The same end, reached by another path.
    #[inline]
    #[must_use]
    pub fn along(self, path: Vec3) -> Self {
        Self { path, ..self }
    }

    /// The same path, to another end.
    #[inline]
    #[must_use]
    pub fn ending_at(self, center: Vec3) -> Self {
        Self { end: Solid { center, ..self.end }, ..self }
    }

    #[inline]
    pub fn at(&self, time: f32) -> Solid {
        let shape = self.end.shape;
        Solid {
            center: self.end.center - self.path * (1.0 - time),
            shape: self.rotation_at(time).map_or(shape, |it| shape.with_rotation(it)),
        }
    }

    /// Where a direction that turns with it from `time` on points in the end.
    pub fn carry(&self, direction: Vec3, time: f32) -> Vec3 {
        let rotations = self.rotation_at(1.0).zip(self.rotation_at(time));
        rotations.map_or(direction, |(end, then)| end * (then.inverse() * direction))
    }

    /// The most that its turn moves any point of it.
    #[inline]
    pub fn swing(&self) -> f32 {
        length(self.swing_about())
    }

    /// The most that any point of it moves.
    #[inline]
    pub fn travel(&self) -> f32 {
        length(self.path) + self.swing()
    }

    /// Round all that it passes through.
    #[inline]
    pub fn bounds(&self) -> Aabb {
        let whole = Vec3::splat(self.end.shape.outer_radius());
        let Aabb { center, half } = self.end.bounds();
        let half = if self.turn.is_some() { (half + self.swing()).min(whole) } else { half };
        Aabb { center, half }.swept(-self.path)
    }

    /// When the gap between the two is first within `tolerance` of `gap_aimed`, or below that, and
    /// how they then lie. This is the method of [`Solid::cast`], with turns. Each of its steps
    /// is counted in `tests`.
    pub fn meeting(
        &self,
        other: &Self,
        gap_aimed: f32,
        tolerance: f32,
        tests: &mut usize,
    ) -> Option<(f32, Separation)> {
        let (path, swings) = (self.path - other.path, [self.swing_about(), other.swing_about()]);
        let step_min = if swings == [Vec3::ZERO; 2] { 0.0 } else { TURN_STEP_MIN };
        let mut time = 0.0;
        for _ in 0..STEPS_MAX {
            *tests += 1;
            let apart = Separation::of(&self.at(time), &other.at(time));
            let room = apart.gap - gap_aimed;
            if room <= tolerance {
                return Some((time, apart));
            }
            let [ours, theirs] = swings.map(|swing| length(swing.cross(apart.normal)));
            let closing = path.dot(apart.normal) + ours + theirs;
            (closing * (1.0 - time) >= room - tolerance).then_some(())?;
            time = (time + (room / closing).max(step_min)).min(1.0);
        }
        None
    }

    #[inline]
    fn rotation_at(&self, time: f32) -> Option<Quat> {
        self.turn.map(|[from, to]| (from * (1.0 - time) + to * time).normalize())
    }

    /// Along the axis of its turn, and as long as [`Self::swing`].
    #[inline]
    fn swing_about(&self) -> Vec3 {
        self.turn.map_or(Vec3::ZERO, |[from, to]| {
            // A blend of two rotations turns fastest half way, at 4 tan(angle / 4).
            let turn = to * from.inverse();
            turn.xyz() * (4.0 * self.end.shape.turning_radius() / (1.0 + turn.w))
        })
    }
}
