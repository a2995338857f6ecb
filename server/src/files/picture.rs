//! A picture, as a PNG.

use std::io::{self, Write};
use std::path::Path;

use throng_engine::internal::Picture;

use super::{Kind, starts_with};
use crate::refusal::{Refusal, Result};

pub const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

pub const KIND: Kind =
    Kind { check_name, ..Kind::new("PNG picture", |file| starts_with(file, SIGNATURE)) };

pub fn encode(picture: &Picture) -> Vec<u8> {
    let mut png = Vec::new();
    write_png(&mut png, picture).expect("a picture has pixels, and a list takes any bytes");
    png
}

fn write_png(file: &mut dyn Write, picture: &Picture) -> io::Result<()> {
    let mut encoder = png::Encoder::new(file, picture.width, picture.height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(picture.pixels.as_flattened())?;
    Ok(writer.finish()?)
}

fn check_name(path: &Path) -> Result<()> {
    if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("png")) {
        return Err(Refusal::invalid("a picture is a PNG, so end its name in .png").in_file(path));
    }
    Ok(())
}
