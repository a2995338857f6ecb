//! Text and single pixels on a picture.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use throng_engine::internal::Picture;

const FONT: (FontWeight, RasterHeight) = (FontWeight::Regular, RasterHeight::Size16);
pub const GLYPH_WIDTH: usize = get_raster_width(FONT.0, FONT.1);
pub const LINE_HEIGHT: usize = FONT.1.val();

pub fn draw_text(picture: &mut Picture, [left, top]: [usize; 2], text: &str, ink: [u8; 3]) {
    for (left, letter) in (left..).step_by(GLYPH_WIDTH).zip(text.chars()) {
        let Some(glyph) = get_raster(letter, FONT.0, FONT.1) else { continue };
        for (y, row) in (top..).zip(glyph.rows()) {
            (left..).zip(row).for_each(|(x, opacity)| blend(picture, [x, y], (ink, *opacity)));
        }
    }
}

pub fn blend(picture: &mut Picture, [x, y]: [usize; 2], (color, opacity): ([u8; 3], u8)) {
    let row = picture.pixels.chunks_mut(picture.width as usize).nth(y);
    let Some(pixel) = row.and_then(|row| row.get_mut(x)) else { return };
    for (old, new) in pixel.iter_mut().zip(color) {
        let mixed = u16::from(*old) * u16::from(!opacity) + u16::from(new) * u16::from(opacity);
        *old = (mixed / 255) as u8;
    }
}
