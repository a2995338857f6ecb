//! A decoded PNG.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Client;

#[derive(PartialEq)]
pub struct Image {
    pub width: usize,
    pub pixels: Vec<[u8; 3]>,
}

/// Which of red, green and blue clearly outshines the other two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tint {
    Red,
    Green,
    Blue,
    Neutral,
}

impl Tint {
    fn of([red, green, blue]: [u8; 3]) -> Self {
        let outshines = |one: u8, a: u8, b: u8| one.saturating_sub(a.max(b)) > 35;
        match [
            outshines(red, green, blue),
            outshines(green, red, blue),
            outshines(blue, red, green),
        ] {
            [true, ..] => Self::Red,
            [_, true, _] => Self::Green,
            [.., true] => Self::Blue,
            _ => Self::Neutral,
        }
    }
}

impl Image {
    pub fn decode(png: &[u8]) -> Self {
        let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        let pixels = bytes.chunks(frame.color_type.samples()).map(|it| [it[0], it[1], it[2]]);
        Self { width: frame.width as usize, pixels: pixels.collect() }
    }

    pub fn from_base64(text: &Value) -> Self {
        Self::decode(&BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap())
    }

    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    pub fn at(&self, x: usize, y: usize) -> [u8; 3] {
        self.pixels[y * self.width + x]
    }

    pub fn tint(&self, x: usize, y: usize) -> Tint {
        Tint::of(self.at(x, y))
    }

    /// The x and y of each pixel of a tint.
    pub fn places(&self, tint: Tint) -> impl Iterator<Item = [usize; 2]> {
        let all = (0..self.pixels.len()).map(|index| [index % self.width, index / self.width]);
        all.filter(move |[x, y]| self.tint(*x, *y) == tint)
    }

    /// The first and the last column, and then row, that has a tint.
    pub fn span(&self, tint: Tint) -> Option<[[usize; 2]; 2]> {
        let ends = |axis| {
            let along = || self.places(tint).map(|place: [usize; 2]| place[axis]);
            Some([along().min()?, along().max()?])
        };
        Some([ends(0)?, ends(1)?])
    }
}

impl Client {
    pub fn screenshot(&mut self, width: usize) -> Image {
        let params = json!({"path": "shot.png", "overwrite": true, "max_size": width});
        let taken = self.call("screenshot", params);
        let image = Image::decode(&std::fs::read(taken["path"].as_str().unwrap()).unwrap());
        assert_eq!([&taken["width"], &taken["height"]], [image.width, image.height()]);
        image
    }
}
