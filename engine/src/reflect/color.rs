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

    /// Reads an opaque colour of CSS, such as `#ff8800`, `red` or `rgb(255 136 0)`.
    #[doc(hidden)]
    pub fn parse(text: &str) -> Option<Self> {
        /// The parser recurses, so it is given no text that could nest deeply.
        const BYTES_MAX: usize = 100;
        // It would also take "bed", a slip for "red", as `#bed`.
        let is_bare_hex = text.trim().bytes().all(|byte| byte.is_ascii_hexdigit());
        let text = Some(text).filter(|it| it.len() <= BYTES_MAX && !is_bare_hex)?;
        let color = csscolorparser::parse(text).ok()?;
        let [red, green, blue, opacity] = color.to_rgba8();
        (opacity == u8::MAX).then(|| Self(u32::from_be_bytes([0, red, green, blue])))
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}
