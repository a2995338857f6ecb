//! Colours.

use std::fmt;

/// An sRGB colour, written `"#rrggbb"` on the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Color(u32);

impl Color {
    /// From `0xRRGGBB`.
    pub const fn from_hex(hex: u32) -> Self {
        Self(hex & 0xff_ffff)
    }

    /// As `0xRRGGBB`.
    pub const fn to_hex(self) -> u32 {
        self.0
    }

    /// Reads `#rrggbb`, or `#rgb` as CSS does.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('#')?;
        let (base, repeat) = match digits.len() {
            6 => (0x10, 0x1),
            3 => (0x100, 0x11),
            _ => return None,
        };
        digits.chars().try_fold(0, |hex, it| Some(hex * base + it.to_digit(16)? * repeat)).map(Self)
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}
