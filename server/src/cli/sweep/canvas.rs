//! Lets plotters draw on a picture, with the font that Throng has built in.

use std::convert::Infallible;

use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendTextStyle, DrawingBackend, DrawingErrorKind,
};
use throng_engine::internal::Picture;

use crate::pixels::{GLYPH_WIDTH, LINE_HEIGHT, blend, draw_text};

type Result<T = ()> = std::result::Result<T, DrawingErrorKind<Infallible>>;

pub struct Canvas<'a>(pub &'a mut Picture);

impl DrawingBackend for Canvas<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        (self.0.width, self.0.height)
    }

    fn ensure_prepared(&mut self) -> Result {
        Ok(())
    }

    fn present(&mut self) -> Result {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, color: BackendColor) -> Result {
        if let (Ok(x), Ok(y)) = (x.try_into(), y.try_into()) {
            blend(self.0, [x, y], (color.rgb.into(), (color.alpha * 255.0) as u8));
        }
        Ok(())
    }

    fn estimate_text_size<S: BackendTextStyle>(&self, text: &str, _: &S) -> Result<(u32, u32)> {
        Ok(((text.chars().count() * GLYPH_WIDTH) as u32, LINE_HEIGHT as u32))
    }

    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (x, y): BackendCoord,
    ) -> Result {
        let (width, height) = self.estimate_text_size(text, style)?;
        let left = match style.anchor().h_pos {
            HPos::Left => 0,
            HPos::Center => width / 2,
            HPos::Right => width,
        };
        let above = match style.anchor().v_pos {
            VPos::Top => 0,
            VPos::Center => height / 2,
            VPos::Bottom => height,
        };
        let corner = [x - left as i32, y - above as i32].map(|it| it.max(0) as usize);
        draw_text(self.0, corner, text, style.color().rgb.into());
        Ok(())
    }
}
