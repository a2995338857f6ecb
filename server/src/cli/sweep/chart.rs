//! Charts of means with their intervals, one below another in an SVG or a PNG file.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, anyhow};
use plotters::coord::Shift;
use plotters::prelude::*;
use throng_engine::internal::Picture;

use super::canvas::Canvas;
use crate::files::{Destination, Kind, Location, picture, starts_with};
use crate::refusal::Refusal;
use crate::sweep::Estimate;

pub const KIND: Kind = Kind { name: "picture", describes: is_picture, check_name };

const SIZE: (u32, u32) = (900, 480);
const FONT: (&str, u32) = ("sans-serif", 16);

pub struct Chart {
    pub title: String,
    pub x: String,
    pub lines: Vec<Line>,
    pub is_joined: bool,
}

pub struct Line {
    pub name: String,
    pub points: Vec<(f64, Estimate)>,
}

pub fn write(destination: &Destination, charts: &[Chart]) -> Result<()> {
    let (width, height) = (SIZE.0, SIZE.1 * charts.len() as u32);
    if ends_in(destination.path(), "svg") {
        let mut text = String::new();
        draw_all(SVGBackend::with_string(&mut text, (width, height)), charts)?;
        destination.write(|file| file.write_all(text.as_bytes()))?;
    } else {
        let mut picture =
            Picture { width, height, pixels: vec![[0; 3]; (width * height) as usize] };
        draw_all(Canvas(&mut picture), charts)?;
        destination.write(|file| file.write_all(&picture::encode(&picture)))?;
    }
    Ok(())
}

fn draw_all(backend: impl DrawingBackend, charts: &[Chart]) -> Result<()> {
    let page = backend.into_drawing_area();
    let areas = page.split_evenly((charts.len(), 1));
    page.fill(&WHITE)
        .and_then(|()| charts.iter().zip(&areas).try_for_each(|(chart, area)| chart.draw(area)))
        .and_then(|()| page.present())
        .map_err(|error| anyhow!("{error}"))
}

impl Chart {
    fn draw<B: DrawingBackend>(
        &self,
        area: &DrawingArea<B, Shift>,
    ) -> Result<(), DrawingAreaErrorKind<B::ErrorType>> {
        let all = || self.lines.iter().flat_map(Line::intervals);
        let mut chart = ChartBuilder::on(area)
            .caption(&self.title, FONT)
            .margin(16)
            .x_label_area_size(48)
            .y_label_area_size(90)
            .build_cartesian_2d(span(all().map(|it| it.0)), span(all().flat_map(|it| it.1)))?;
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(&self.x)
            .label_style(FONT)
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .draw()?;
        for (nth, line) in self.lines.iter().enumerate() {
            let color = HSLColor((0.6 + nth as f64 * 0.382) % 1.0, 0.7, 0.42);
            let means = || line.intervals().map(|(x, [_, mean, _])| (x, mean));
            let bar = |(x, [low, _, high]): (f64, [f64; 3])| {
                PathElement::new([(x, low), (x, high)], color.mix(0.5))
            };
            chart.draw_series(line.intervals().map(bar))?;
            if self.is_joined {
                chart.draw_series(LineSeries::new(means(), color))?;
            }
            let dots = chart.draw_series(means().map(|it| Circle::new(it, 2, color.filled())))?;
            dots.label(&line.name)
                .legend(move |(x, y)| Circle::new((x + 10, y), 4, color.filled()));
        }
        if self.lines.iter().any(|it| !it.name.is_empty()) {
            let mut legend = chart.configure_series_labels();
            legend.position(SeriesLabelPosition::UpperLeft).label_font(FONT);
            legend.background_style(WHITE.mix(0.8)).draw()?;
        }
        Ok(())
    }
}

impl Line {
    /// Each x, with the lower end, the mean and the upper end.
    fn intervals(&self) -> impl Iterator<Item = (f64, [f64; 3])> {
        let intervals = self.points.iter().filter(|it| it.1.count > 0).map(|(x, estimate)| {
            let margin = estimate.margin().unwrap_or(0.0);
            (*x, [-margin, 0.0, margin].map(|it| estimate.mean + it))
        });
        intervals.filter(|(x, ys)| ys.iter().chain([x]).all(|it| it.abs() < 1e300))
    }
}

/// With some room at each end. It is never empty.
fn span(numbers: impl Iterator<Item = f64>) -> Range<f64> {
    let ends = numbers.map(|it| (it, it)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = ends.unwrap_or_default();
    let room = ((high - low) * 0.04).max(high.abs() * 1e-6);
    let room = if low == high { room.max(0.5) } else { room };
    low - room..high + room
}

fn ends_in(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending))
}

fn is_picture(file: &Location) -> bool {
    starts_with(file, picture::SIGNATURE) || starts_with(file, b"<svg width=")
}

fn check_name(path: &Path) -> Result<(), Refusal> {
    match ends_in(path, "png") || ends_in(path, "svg") {
        true => Ok(()),
        false => Err(Refusal::invalid("the name of a chart ends in .png or .svg").in_file(path)),
    }
}
