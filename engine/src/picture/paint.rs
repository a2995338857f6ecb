//! Turns a draw list into pixels.

use super::band::{Band, Fog, Layers, bytes};
use super::draw_list::{DrawList, Part, SPECK_REACH_MAX, Speck};
use super::primitive::Primitive;
use crate::error::Result;
use crate::memory;
use glam::{UVec2, Vec2, Vec3};
use rayon::prelude::*;

const BAND_ROWS: u32 = 16;
/// How many times over the shapes may cover the picture. Those further back become specks, so
/// that a million large shapes in one place take no longer than a crowd.
const OVERDRAW_MAX: f64 = 96.0;
/// Pixels. The radius that specks are enlarged to when there are very few.
const DOT_RADIUS_MAX: f32 = 3.0;

/// Red, green and blue bytes, row by row from the top.
pub struct Picture {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// `width * height` of them.
    pub pixels: Vec<[u8; 3]>,
}

impl DrawList {
    /// Paints it, on the current rayon pool.
    pub fn paint(mut self) -> Result<Picture> {
        let (UVec2 { x: width, y: height }, lines) = (self.size, self.lines.clone());
        let (lens, ground) = (self.lens, self.ground.take());
        // Gathered into lists that double as they grow.
        memory::claim(2 * self.parts.iter().map(Part::bytes).sum::<usize>())?;
        let (shapes, specks) = self.arrange();
        let depths =
            shapes.iter().flat_map(Primitive::depths).chain(specks.iter().map(|it| it.at.z));
        let fog = fog(depths.map(|depth| if lens.sees(depth) { depth } else { 0.0 }), width);
        let shapes =
            by_band(&shapes, height, |it| lens.cover(it.center, it.reach()).map(|it| it.y))?;
        let specks = by_band(&specks, height, |it| [it.at.y - 1.0, it.at.y + 1.0])?;
        claim_pixels(width as usize, height as usize)?;
        let bands =
            (shapes, specks).into_par_iter().enumerate().map(|(index, (shapes, specks))| {
                let _span = crate::spans::work("paint");
                let top = index as u32 * BAND_ROWS;
                let mut band = Band::new(width, top..height.min(top + BAND_ROWS), fog);
                ground.iter().for_each(|it| band.draw_ground(it));
                lines.iter().for_each(|ends| band.draw_line(*ends));
                shapes.into_iter().for_each(|shape| band.draw_shape(shape, lens));
                specks.into_iter().for_each(|speck| band.add_speck(speck));
                band.finish()
            });
        let bands: Vec<Vec<Layers>> = bands.collect();
        let usual = usual_density(bands.iter().flatten());
        let pixels = bands.iter().flatten().map(|layers| flatten(layers, usual)).collect();
        Ok(Picture { width, height, pixels })
    }

    /// Settles what is a shape and what is a speck, and puts the shapes in order.
    fn arrange(self) -> (Vec<Primitive>, Vec<Speck>) {
        let (size, mut shapes, mut specks) = (self.size.as_vec2(), Vec::new(), Vec::new());
        for mut part in self.parts {
            shapes.append(&mut part.shapes);
            specks.append(&mut part.specks);
        }
        let spacing = (size.element_product() / specks.len() as f32).sqrt();
        let radius = DOT_RADIUS_MAX.min(spacing / 6.0);
        if radius >= SPECK_REACH_MAX {
            shapes.extend(specks.drain(..).map(|speck| speck.enlarged(radius, self.lens)));
        }
        shapes.par_sort_unstable_by(Primitive::painting_order);
        let mut pixels_left = OVERDRAW_MAX * f64::from(size.element_product());
        shapes.retain(|shape| {
            let cover = self.lens.cover(shape.center, shape.reach());
            let [low, high] = cover.map(|corner| corner.max(Vec2::ZERO).min(size));
            let pixels = f64::from((high - low + 1.0).element_product());
            // One that does not fit leaves room for smaller ones.
            let fits = pixels <= pixels_left;
            match fits {
                true => pixels_left -= pixels,
                false => specks.push(Speck::new(shape.center, shape.color, self.lens)),
            }
            fits
        });
        (shapes, specks)
    }
}

/// For the layers of all pixels, their colours as a list that doubles, and a band on each thread.
fn claim_pixels(width: usize, height: usize) -> Result<()> {
    let bands_bytes = rayon::current_num_threads() * BAND_ROWS as usize * Band::PIXEL_BYTES;
    memory::claim(width * (height * (size_of::<Layers>() + 2 * size_of::<[u8; 3]>()) + bands_bytes))
}

/// Spans the depths, and at least half of the picture's width, so that a flat world hardly fades.
fn fog(depths: impl Iterator<Item = f32>, width: u32) -> Fog {
    let (near, far) =
        depths.fold((f32::MAX, f32::MIN), |(near, far), it| (near.min(it), far.max(it)));
    Fog { near, depth: (far - near).max(width as f32 / 2.0) }
}

/// For each band, the items that reach into it, given each one's lowest and highest y.
fn by_band<T>(items: &[T], height: u32, span: impl Fn(&T) -> [f32; 2]) -> Result<Vec<Vec<&T>>> {
    let mut bands = vec![Vec::new(); height.div_ceil(BAND_ROWS) as usize];
    for item in items {
        let [first, last] = span(item).map(|y| y as usize / BAND_ROWS as usize);
        for band in bands.iter_mut().take(last + 1).skip(first) {
            memory::reserve(band, 1)?;
            band.push(item);
        }
    }
    Ok(bands)
}

/// The mean over the pixels that have any speck.
fn usual_density<'a>(pixels: impl Iterator<Item = &'a Layers>) -> f32 {
    let occupied = pixels.map(|it| f64::from(it.density)).filter(|it| *it > 0.0);
    let (sum, count) = occupied.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    if count > 0.0 { (sum / count) as f32 } else { 1.0 }
}

/// The usual density is mostly opaque, a far greater one glows, and a lone speck still shows.
fn flatten(&Layers { shapes, specks, density }: &Layers, usual: f32) -> [u8; 3] {
    if density == 0.0 {
        return shapes;
    }
    let [shapes, specks] = [shapes, specks].map(|color| Vec3::from(color.map(f32::from)));
    let crowding = density / usual;
    let opacity = (1.0 - libm::expf(-1.6 * crowding)).max(0.6 * density.min(1.0));
    let glow = (crowding - 1.5).max(0.0);
    bytes(shapes.lerp(specks.lerp(Vec3::splat(255.0), 0.7 * glow / (glow + 8.0)), opacity))
}
