//! The figures that `perf.hud` draws over a screenshot.

use throng_engine::internal::Picture;

use crate::instance::Instance;
use crate::pixels::{GLYPH_WIDTH, LINE_HEIGHT, blend, draw_text};

/// Pixels round the text.
const PADDING: usize = 8;
const PANEL: ([u8; 3], u8) = ([0, 0, 0], 190);
const INK: [u8; 3] = [235, 238, 245];
/// Milliseconds. A system with no entities to work on takes less, and is left out.
const SHOWN_MS_MIN: f64 = 0.005;

pub struct Hud {
    lines: Vec<String>,
}

impl Hud {
    pub fn of(instance: &Instance) -> Self {
        let world = &instance.world;
        let timings = world.timings();
        let total: f64 = timings.iter().map(|timing| timing.avg_ms).sum();
        let mut figures = vec![
            ("tick".into(), world.tick().to_string()),
            ("entities".into(), world.len().to_string()),
            ("contacts".into(), world.contact_count().to_string()),
            ("ticks/s".into(), format!("{:.1}", instance.fps())),
            ("tick time".into(), format!("{total:.2} ms")),
        ];
        let busy = timings.iter().filter(|timing| timing.avg_ms >= SHOWN_MS_MIN);
        figures.extend(busy.map(|it| (format!(" {}", it.name), format!("{:.2} ms", it.avg_ms))));
        let width = figures.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        let lines =
            figures.iter().map(|(name, figure)| format!("{name:<width$}{figure:>11}")).collect();
        Self { lines }
    }

    /// In the top left corner. What does not fit is cut off.
    pub fn draw(&self, picture: &mut Picture) {
        let columns = self.lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        for y in 0..self.lines.len() * LINE_HEIGHT + 2 * PADDING {
            (0..columns * GLYPH_WIDTH + 2 * PADDING).for_each(|x| blend(picture, [x, y], PANEL));
        }
        for (row, line) in self.lines.iter().enumerate() {
            draw_text(picture, [PADDING, PADDING + row * LINE_HEIGHT], line, INK);
        }
    }
}
