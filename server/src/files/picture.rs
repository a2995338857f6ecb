//! A picture, as a PNG.

use std::io::{self, Write};
use std::path::Path;

use throng_engine::internal::Picture;

use super::{Destination, Kind, starts_with};
use crate::refusal::{Refusal, Result};

pub const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

pub const KIND: Kind =
    Kind { check_name, ..Kind::new("PNG picture", |file| starts_with(file, SIGNATURE)) };

pub fn write(destination: &Destination, picture: &Picture) -> Result<()> {
    destination.write(|file| write_png(file, picture)).map(drop)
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
