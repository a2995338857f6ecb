//! The motion laws, and the exact step on SE(3) that follows from them.

use crate::components::{Motion, word_in};
use crate::lanes::{self, Lanes, MinMax, QuatLanes, Vec3Lanes, WordPack, splat};
use crate::store::Table;
use crate::time::DT;
use glam::Vec3;
use std::slice::from_ref;

/// Metres or radians a second. Drag takes a velocity below this to zero, rather than on into the
/// subnormal numbers, which some CPUs take a hundred times longer over.
const SPEED_MIN: f32 = 1e-30;

/// No tick can overflow from numbers that are no larger than this.
pub const SAFE_MAGNITUDE_MAX: f32 = 1e30;

/// The words of [`Motion::SETTINGS`].
pub type Settings = [WordPack; Motion::SETTINGS_WORDS];
const LEVEL: usize = word_in::<Motion>(Motion::SETTINGS, "physics_level");
const HOLD_INPUT: usize = word_in::<Motion>(Motion::SETTINGS, "hold_input");
const MAX_VELOCITIES: usize = word_in::<Motion>(Motion::SETTINGS, "max_velocities");
const MAX_ACCELERATIONS: usize = word_in::<Motion>(Motion::SETTINGS, "max_accelerations");
const DRAG: usize = word_in::<Motion>(Motion::SETTINGS, "drag_coefficient");

/// Eight movers, as they are stored.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    pub position: &'a [WordPack; 3],
    pub rotation: &'a [WordPack; 4],
    pub velocity: &'a [WordPack; 6],
    pub input: &'a [WordPack; 6],
    pub settings: &'a Settings,
}

/// Eight movers after a tick in which nothing is in their way.
#[derive(Clone, Copy)]
pub struct FreeStep {
    pub start: Vec3Lanes,
    /// From `start` to `position`, before rounding.
    pub path: Vec3Lanes,
    pub position: Vec3Lanes,
    pub rotation: QuatLanes,
    /// In the mover's own frame. Zero for one that idles, whatever it has stored.
    pub linear: Vec3Lanes,
    pub angular: Vec3Lanes,
    /// Those that do not idle.
    pub is_active: Lanes,
}

impl Group<'_> {
    /// Asks for the group that is a little further on in the same columns.
    #[inline(always)]
    fn prefetch_ahead(self) {
        const GROUPS_AHEAD: usize = 12;
        lanes::prefetch(from_ref(self.position), GROUPS_AHEAD);
        lanes::prefetch(from_ref(self.rotation), GROUPS_AHEAD);
        lanes::prefetch(from_ref(self.velocity), GROUPS_AHEAD);
        lanes::prefetch(from_ref(self.input), GROUPS_AHEAD);
    }

    #[inline(always)]
    pub fn integrate(self) -> FreeStep {
        self.prefetch_ahead();
        let (linear, angular, is_active) = self.velocities();
        let (start, facing) = (Vec3Lanes::load(self.position), QuatLanes::load(self.rotation));
        let (shift, turn, is_turning) = exp(linear * splat(DT), angular * splat(DT));
        let path = facing.rotate(shift);
        FreeStep {
            start,
            path,
            position: Vec3Lanes::select(is_active, start + path, start),
            rotation: QuatLanes::select(is_turning, (facing * turn).renormalized(), facing),
            linear,
            angular,
            is_active,
        }
    }

    #[inline(always)]
    fn velocities(self) -> (Vec3Lanes, Vec3Lanes, Lanes) {
        let setting = |word: usize| lanes::load(&self.settings[word]);
        let input =
            |axis: usize| lanes::load(&self.input[axis]).greater(splat(-1.0)).lesser(splat(1.0));
        let accelerated = |axis: usize| {
            let old = lanes::load(&self.velocity[axis]);
            let new = old
                + splat(DT)
                    * (input(axis) * setting(MAX_ACCELERATIONS + axis) - old * setting(DRAG));
            new & !new.abs().simd_lt(splat(SPEED_MIN))
        };
        let [is_steered, is_accelerated] =
            [1, 2].map(|level| lanes::equals(&self.settings[LEVEL], level));
        let mut linear = Vec3Lanes::from_fn(accelerated);
        let mut angular = Vec3Lanes::from_fn(|axis| accelerated(axis + 3));
        if !is_accelerated.all() {
            let steered =
                |axis| (input(axis) * setting(MAX_VELOCITIES + axis) + Lanes::ZERO) & is_steered;
            linear = Vec3Lanes::select(is_accelerated, linear, Vec3Lanes::from_fn(steered));
            angular = Vec3Lanes::select(
                is_accelerated,
                angular,
                Vec3Lanes::from_fn(|axis| steered(axis + 3)),
            );
        }
        (linear, angular, is_steered | is_accelerated)
    }
}

/// The step of eight movers that follow a `velocity` in the world's frame, and do not turn.
#[inline(always)]
pub fn coast(
    position: &[WordPack; 3],
    rotation: &[WordPack; 4],
    velocity: &[WordPack],
) -> FreeStep {
    let (start, velocity) = (Vec3Lanes::load(position), Vec3Lanes::load(velocity));
    let (path, rotation) = (velocity * splat(DT), QuatLanes::load(rotation));
    FreeStep {
        start,
        path,
        position: start + path,
        rotation,
        linear: rotation.inverse().rotate(velocity),
        angular: Vec3Lanes::default(),
        is_active: lanes::from_bits(!0),
    }
}

/// The limits of velocity and acceleration.
#[inline(always)]
pub fn limits(settings: &Settings) -> impl Iterator<Item = &WordPack> {
    settings[MAX_VELOCITIES..][..6].iter().chain(&settings[MAX_ACCELERATIONS..][..6])
}

/// Whether every number is within [`SAFE_MAGNITUDE_MAX`].
#[inline(always)]
pub fn are_safe<'a>(packs: impl Iterator<Item = &'a WordPack>) -> Lanes {
    let largest = packs.fold(Lanes::ZERO, |largest, pack| largest.greater(lanes::load(pack).abs()));
    largest.simd_le(splat(SAFE_MAGNITUDE_MAX))
}

impl FreeStep {
    /// A velocity that is not finite leaves no position finite, so one test covers the step.
    #[inline(always)]
    pub fn is_finite(&self) -> Lanes {
        self.position.is_finite()
    }

    /// What is wrong in a lane that is not finite.
    pub fn complaint(&self, lane: usize) -> &'static str {
        match self.linear.lane(lane).is_finite() && self.angular.lane(lane).is_finite() {
            true => "Transform.position would stop being finite",
            false => "Motion.velocity would stop being finite",
        }
    }

    #[inline(always)]
    pub fn store(
        &self,
        position: &mut [WordPack; 3],
        rotation: &mut [WordPack; 4],
        velocity: &mut [WordPack; 6],
    ) {
        self.position.store(position);
        self.rotation.store(rotation);
        if self.is_active.all() {
            self.linear.store(&mut velocity[..3]);
            self.angular.store(&mut velocity[3..]);
            return;
        }
        // A plain select here becomes a masked store, which some CPUs take twenty times as long over.
        let new = [self.linear.axes(), self.angular.axes()];
        for lane in lanes::set_lanes(lanes::to_bits(self.is_active)) {
            let words = velocity.iter_mut().zip(new.as_flattened());
            words.for_each(|(old, new)| old[lane] = new.as_array()[lane].to_bits());
        }
    }
}

/// Zeroes the input that is not held. Where all of it is held, memory is left clean.
#[inline(always)]
pub fn consume_input(input: &mut [WordPack; 6], settings: &Settings) {
    let is_held = lanes::equals(&settings[HOLD_INPUT], 1);
    if !is_held.all() {
        input.iter_mut().for_each(|pack| *pack = bytemuck::cast(lanes::load(pack) & is_held));
    }
}

/// The exponential of a twist: how far a body moves in its own starting frame, how it turns, and
/// whether it turns at all.
#[inline(always)]
fn exp(advance: Vec3Lanes, spin: Vec3Lanes) -> (Vec3Lanes, QuatLanes, Lanes) {
    // With θ = |spin|, each series is good to a 32-bit float for θ up to 1.
    let angle_squared = spin.length_squared();
    let angle_fourth = angle_squared * angle_squared;
    // In two halves, which the CPU works on at once.
    let series = |[a, b, c, d]: [f32; 4]| {
        (splat(a) + splat(b) * angle_squared) + (splat(c) + splat(d) * angle_squared) * angle_fourth
    };
    // sin(θ/2) / θ, cos(θ/2), and (θ − sin θ) / θ³.
    let sine = series([1.0 / 2.0, -1.0 / 48.0, 1.0 / 3840.0, -1.0 / 645_120.0]);
    let cosine = Lanes::ONE
        + series([-1.0 / 8.0, 1.0 / 384.0, -1.0 / 46_080.0, 1.0 / 10_321_920.0]) * angle_squared;
    let lag = series([1.0 / 6.0, -1.0 / 120.0, 1.0 / 5040.0, -1.0 / 362_880.0]);

    let aside = spin.cross(advance);
    let mut shift = advance + aside * ((sine + sine) * sine) + spin.cross(aside) * lag;
    let mut turn = QuatLanes { xyz: spin * sine, w: cosine };
    let is_fast = !angle_squared.simd_le(splat(1.0));
    if is_fast.any() {
        // As arrays, they go through memory only on this path.
        let mut ends = [shift.x, shift.y, shift.z, turn.xyz.x, turn.xyz.y, turn.xyz.z, turn.w];
        replace_fast_turns(is_fast, [advance.axes(), spin.axes()], &mut ends);
        shift = Vec3Lanes::from_fn(|axis| ends[axis]);
        turn = QuatLanes { xyz: Vec3Lanes::from_fn(|axis| ends[3 + axis]), w: ends[6] };
    }
    (shift, turn, angle_squared.simd_ne(Lanes::ZERO))
}

/// For the lanes that turn by more than a radian in a tick, where the series no longer hold. `ends`
/// has the shift and then the turn.
#[cold]
#[inline(never)]
fn replace_fast_turns(is_fast: Lanes, twist: [[Lanes; 3]; 2], ends: &mut [Lanes; 7]) {
    for lane in lanes::set_lanes(lanes::to_bits(is_fast)) {
        let [advance, spin] =
            twist.map(|it| Vec3::from(it.map(|it| it.as_array()[lane])).as_dvec3());
        let angle = spin.length();
        let (axis, (sine, cosine)) = (spin / angle, libm::sincos(angle / 2.0));
        let aside = axis.cross(advance);
        let bend = aside * (2.0 * sine * sine / angle)
            + axis.cross(aside) * (1.0 - 2.0 * sine * cosine / angle);
        let numbers = (advance + bend).to_array().into_iter().chain((axis * sine).to_array());
        for (end, number) in ends.iter_mut().zip(numbers.chain([cosine])) {
            end.as_mut_array()[lane] = number as f32;
        }
    }
}

/// Whether the mover in a row stays as it is.
pub fn idles(table: &Table, row: usize) -> bool {
    table.column(Motion::SETTINGS).is_some_and(|it| !matches!(it.word(row, LEVEL), 1 | 2))
}
