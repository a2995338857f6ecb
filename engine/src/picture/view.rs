//! An orthographic camera, and how to frame a whole world with it.

use super::appearance::Appearances;
use crate::components::Bounds;
use crate::state::State;
use glam::{BVec3, DMat3, DVec2, DVec3, Vec3};
use rayon::prelude::*;

/// Pixels. A picture of another size shows the same things, at another zoom.
pub const FRAME: DVec2 = DVec2::new(1024.0, 768.0);
/// The share of the frame that a framed world takes up.
const FILL: f64 = 0.94;
/// From the front, the right and above, so that three faces of a box show.
const OBLIQUE: DVec3 = DVec3::new(0.55, 0.6, 1.0);
/// Metres: half of the size of what is framed when there is nothing, or only one point.
const VOID_HALF: f64 = 1.0;

/// Where a camera is, and how much it sees. In `f64`, since a world may be as wide as an `f32`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// What is behind this is not drawn.
    pub position: DVec3,
    /// The point in the middle of the picture. It is not `position`.
    pub center: DVec3,
    /// Pixels a metre, in a picture 1,024 pixels wide.
    pub zoom: f64,
}

impl View {
    /// Its columns point right, down and into the picture. +Y is up, or -Z when seen from above.
    pub(super) fn axes(&self) -> DMat3 {
        axes(self.center - self.position)
    }

    /// The lowest and the highest corner of a box round the part of the plane through `center`
    /// that is in the picture.
    pub fn visible(&self) -> [DVec3; 2] {
        let half = self.axes().abs() * (FRAME / 2.0 / self.zoom).extend(0.0);
        [self.center - half, self.center + half]
    }
}

fn axes(sight: DVec3) -> DMat3 {
    let forward = sight.normalize_or(DVec3::NEG_Z);
    let right = forward.cross(DVec3::Y).normalize_or(DVec3::X);
    DMat3::from_cols(right, forward.cross(right), forward)
}

/// A box round all that there is to draw.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    center: DVec3,
    half: DVec3,
    /// The entities are spread over the ground, and not above one another.
    is_flat: bool,
}

impl Extent {
    /// The view that frames it: from above if it is flat, and otherwise from a corner.
    pub fn view(&self) -> View {
        let back = if self.is_flat { DVec3::Y } else { OBLIQUE.normalize() };
        // The second term keeps the two points apart in an `f32`, however far out they are.
        let distance = 2.0 * self.half.length() + 1e-3 * self.center.length();
        let position = self.center + back * distance;
        View { position, center: self.center, zoom: self.zoom_along(-back) }
    }

    /// The zoom at which it fills the picture, seen in this direction.
    pub fn zoom_along(&self, sight: DVec3) -> f64 {
        let half = (axes(sight).transpose().abs() * self.half).truncate();
        FILL * (FRAME / 2.0 / half.max(DVec2::splat(1e-3 * self.half.length()))).min_element()
    }
}

/// A lowest and a highest corner.
#[derive(Clone, Copy)]
struct Corners(Vec3, Vec3);

impl Corners {
    const EMPTY: Self = Self(Vec3::MAX, Vec3::MIN);

    #[inline]
    fn union(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    fn size(self) -> DVec3 {
        self.1.as_dvec3() - self.0.as_dvec3()
    }
}

impl Extent {
    /// Measures the entities, the grid and the `Bounds`.
    pub fn of(state: &State) -> Extent {
        let union = |a: [Corners; 2], b: [Corners; 2]| [a[0].union(b[0]), a[1].union(b[1])];
        let blocks = Appearances::blocks(state, None).into_par_iter().map(|(appearances, rows)| {
            let each = rows.map(|row| {
                let (at, reach) = (appearances.position(row), appearances.reach(row));
                [Corners(at, at), Corners(at - reach, at + reach)]
            });
            each.fold([Corners::EMPTY; 2], union)
        });
        let bounds =
            state.get_resource().map_or(Corners::EMPTY, |it: Bounds| Corners(it.min, it.max));
        let grid = state.grid().ok().flatten().map(|it| it.corners());
        let fixed = grid.map_or(bounds, |[min, max]| bounds.union(Corners(min, max)));
        let [centers, whole] = blocks.reduce(|| [fixed; 2], union);
        let spread = centers.size();
        let is_flat = spread.y >= 0.0 && spread.y < 0.01 * spread.x.min(spread.z);
        let center = (whole.0.as_dvec3() + whole.1.as_dvec3()) / 2.0;
        let has_size = whole.size().max_element() > 0.0;
        let half = if has_size { whole.size() / 2.0 } else { DVec3::splat(VOID_HALF) };
        Extent { center, half, is_flat }
    }
}

/// The twelve edges of a box.
pub fn edges(Bounds { min, max, .. }: Bounds) -> impl Iterator<Item = [Vec3; 2]> {
    let corner = move |bits: u8| {
        Vec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), max, min)
    };
    let starts = (0..8).flat_map(|bits| [1, 2, 4].map(|axis| (bits, axis)));
    starts
        .filter(|(bits, axis)| bits & axis == 0)
        .map(move |(bits, axis)| [bits, bits | axis].map(corner))
}
