//! A few rows of a picture, which one thread paints within its cache.

use super::draw_list::Speck;
use super::grid_image::BACKGROUND;
use super::ground::Ground;
use super::lens::Lens;
use super::mesh::Mesh;
use super::primitive::{Primitive, Target};
use glam::{DVec3, UVec2, Vec2, Vec3};
use std::ops::Range;

/// Along each side of a pixel.
const SAMPLES: u32 = 2;
const LINE: u32 = 0x566078;
/// How much of a pane's colour covers what is behind it: on its faces, and on its rim.
const GLASS: [f32; 2] = [0.06, 0.55];
/// What the nearest speck adds to the weights of the pixels that it lies between.
const SPECK_WEIGHT: f32 = 1024.0;

/// The depths between which things fade, so that near can be told from far.
#[derive(Clone, Copy)]
pub struct Fog {
    pub near: f32,
    pub depth: f32,
}

impl Fog {
    /// From 1 at the front to 0 at the back.
    fn nearness(self, depth: f32) -> f32 {
        1.0 - ((depth - self.near) / self.depth).clamp(0.0, 1.0)
    }
}

pub struct Band {
    width: u32,
    rows: Range<u32>,
    fog: Fog,
    samples: Vec<Sample>,
    /// For each pixel, the weight of its specks, and their weighted red, green and blue.
    sums: Vec<[u64; 4]>,
}

#[derive(Clone, Copy)]
struct Sample {
    color: Vec3,
    depth: f32,
}

/// A pixel before the specks are laid over the shapes, for which all bands must be known.
#[derive(Clone, Copy)]
pub struct Layers {
    pub shapes: [u8; 3],
    pub specks: [u8; 3],
    /// How many specks there are, with far ones counting for less.
    pub density: f32,
}

impl Band {
    pub const PIXEL_BYTES: usize =
        (SAMPLES * SAMPLES) as usize * size_of::<Sample>() + size_of::<[u64; 4]>();

    pub fn new(width: u32, rows: Range<u32>, fog: Fog) -> Self {
        let pixels = width as usize * rows.len();
        let blank = Sample { color: channels(BACKGROUND), depth: f32::INFINITY };
        let samples = vec![blank; pixels * (SAMPLES * SAMPLES) as usize];
        Self { width, rows, fog, samples, sums: vec![[0; 4]; pixels] }
    }

    /// It has no depth, so it hides nothing.
    pub fn draw_ground(&mut self, ground: &Ground) {
        let rows = self.samples.chunks_mut((self.width * SAMPLES) as usize);
        for (samples, y) in rows.zip(self.rows.start * SAMPLES..) {
            for (sample, x) in samples.iter_mut().zip(0..) {
                let color = ground.color_at((UVec2::new(x, y).as_vec2() + 0.5) / SAMPLES as f32);
                sample.color = color.map_or(sample.color, |it| it.map(f32::from).into());
            }
        }
    }

    pub fn draw_shape(&mut self, shape: &Primitive, lens: Lens) {
        let (target, color, reach) =
            (Target::new(shape, lens), channels(shape.color), shape.reach());
        let (first, end) = (UVec2::new(0, self.rows.start), UVec2::new(self.width, self.rows.end));
        let [low, high] = lens.cover(shape.center, reach).map(|corner| {
            let corner = (corner * SAMPLES as f32).round().as_uvec2();
            corner.clamp(first * SAMPLES, end * SAMPLES)
        });
        let (front, fog) = (shape.center.z - reach.z, self.fog);
        for y in low.y..high.y {
            let row = self.index(UVec2::new(low.x, y));
            for (x, sample) in (low.x..high.x).zip(&mut self.samples[row..]) {
                let pixel = (UVec2::new(x, y).as_vec2() + 0.5) / SAMPLES as f32;
                let hit = (front < sample.depth).then(|| target.cast(pixel, sample.depth));
                let Some(hit) = hit.flatten() else { continue };
                if shape.mesh == Mesh::Pane {
                    sample.color = sample.color.lerp(color, GLASS[usize::from(hit.is_on_rim)]);
                } else {
                    let lit = color * hit.brightness * (0.55 + 0.45 * fog.nearness(hit.depth));
                    *sample = Sample { color: lit, depth: hit.depth };
                }
            }
        }
    }

    /// One pixel wide.
    pub fn draw_line(&mut self, ends: [DVec3; 2]) {
        let [from, to] = ends.map(|end| end * DVec3::new(SAMPLES.into(), SAMPLES.into(), 1.0));
        let limits = [0..self.width * SAMPLES, self.rows.start * SAMPLES..self.rows.end * SAMPLES];
        let along = usize::from((to - from).y.abs() > (to - from).x.abs());
        for step in limits[along].clone() {
            let share = (f64::from(step) + 0.5 - from[along]) / (to - from)[along];
            let point = from.lerp(to, share);
            for side in [-0.5, 0.5].map(|aside| point[1 - along] + aside) {
                if (0.0..=1.0).contains(&share)
                    && side >= 0.0
                    && limits[1 - along].contains(&(side as u32))
                {
                    let mut at = UVec2::splat(side as u32);
                    at[along] = step;
                    let (index, depth) = (self.index(at), point.z as f32);
                    self.samples[index] = Sample { color: channels(LINE), depth };
                }
            }
        }
    }

    /// Shares it among the four nearest pixels, which keeps a lattice from showing as moiré.
    pub fn add_speck(&mut self, speck: &Speck) {
        let corner = speck.at.truncate() - 0.5;
        let (first, beyond) = (corner.floor(), corner - corner.floor());
        let nearness = self.fog.nearness(speck.at.z);
        let weight = SPECK_WEIGHT * (0.08 + 0.92 * nearness * nearness * nearness);
        let [_, red, green, blue] = speck.color.to_be_bytes();
        for step in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE] {
            let pixel = (first + step).as_uvec2();
            let is_here = (first + step).min_element() >= 0.0
                && pixel.x < self.width
                && self.rows.contains(&pixel.y);
            if is_here && speck.at.z <= self.samples[self.index(pixel * SAMPLES)].depth {
                let share = ((1.0 - step - beyond).abs().element_product() * weight) as u32;
                let sums =
                    &mut self.sums[((pixel.y - self.rows.start) * self.width + pixel.x) as usize];
                for (sum, value) in sums.iter_mut().zip([1, red, green, blue]) {
                    *sum += u64::from(share * u32::from(value));
                }
            }
        }
    }

    pub fn finish(self) -> Vec<Layers> {
        let pixels = self.rows.clone().flat_map(|y| (0..self.width).map(move |x| UVec2::new(x, y)));
        let layers = pixels.zip(&self.sums).map(|(pixel, &[weight, red, green, blue])| {
            let samples = (0..SAMPLES * SAMPLES).map(|it| UVec2::new(it % SAMPLES, it / SAMPLES));
            let colors = samples.map(|it| self.samples[self.index(pixel * SAMPLES + it)].color);
            let specks = Vec3::new(red as f32, green as f32, blue as f32) / weight.max(1) as f32;
            Layers {
                shapes: bytes(colors.sum::<Vec3>() / (SAMPLES * SAMPLES) as f32),
                specks: bytes(specks),
                density: weight as f32 / SPECK_WEIGHT,
            }
        });
        layers.collect()
    }

    #[inline]
    fn index(&self, sample: UVec2) -> usize {
        ((sample.y - self.rows.start * SAMPLES) * self.width * SAMPLES + sample.x) as usize
    }
}

fn channels(color: u32) -> Vec3 {
    let [_, red, green, blue] = color.to_be_bytes();
    Vec3::new(red.into(), green.into(), blue.into())
}

#[inline]
pub fn bytes(color: Vec3) -> [u8; 3] {
    color.to_array().map(|channel| (channel + 0.5) as u8)
}
