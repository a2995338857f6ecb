//! The camera, screenshots, and samples for viewers that draw by themselves.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use base64::display::Base64Display;
use base64::prelude::{BASE64_STANDARD, Engine};
use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use throng_engine::internal::{
    Coloring, DrawList, GridImage, GridView, Legend, Sample, Selection, State, View,
};

use super::params::{with_selector, xy_or_xyz};
use crate::files::picture;
use crate::hud::Hud;
use crate::instance::{Aim, Camera, Point};
use crate::refusal::{Refusal, Result, at_most};
use crate::work::{BackgroundJob, Job, NoParams};

const SIZE_MAX: u32 = 4_096;
const GRID_SIZE_MAX: u32 = 2_048;
/// Pixels a metre: from the largest box as a speck, to the smallest as the whole picture.
const ZOOMS: RangeInclusive<f32> = 1e-9..=1e8;

/// An orthographic view, with +Y up; seen from straight above, -Z is up.
#[derive(Serialize, JsonSchema)]
pub struct Viewpoint {
    /// What is behind this point is not drawn.
    position: [f32; 3],
    /// Pixels a metre, in a picture of 1,024 by 768.
    zoom: f32,
    /// The point that it looks at.
    center: [f32; 3],
    /// A box round what the picture shows of the plane through `center`.
    visible: Corners,
}

#[derive(Serialize, JsonSchema)]
struct Corners {
    min: [f32; 3],
    max: [f32; 3],
}

impl From<View> for Viewpoint {
    fn from(view: View) -> Self {
        // Adding zero turns -0 into 0.
        let narrow =
            |point: DVec3| point.to_array().map(|it| (it as f32).clamp(f32::MIN, f32::MAX) + 0.0);
        let [position, center] = [view.position, view.center].map(narrow);
        let [min, max] = view.visible().map(narrow);
        Self { position, zoom: view.zoom as f32, center, visible: Corners { min, max } }
    }
}

pub fn get_camera(_: NoParams) -> Result<Job<Viewpoint>> {
    Ok(Job::on_instance(|instance| Ok(instance.camera.view(&instance.world).into())))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CameraChange {
    /// Where it looks from. Until this is given, the camera moves along with `look_at`.
    #[schemars(length(min = 2, max = 3))]
    position: Option<Vec<f32>>,
    /// The point in the middle of the picture. Either point may be `[x, y]`, which keeps its z.
    #[schemars(length(min = 2, max = 3))]
    look_at: Option<Vec<f32>>,
    /// Pixels a metre, in a picture of 1,024 by 768.
    zoom: Option<f32>,
    /// First goes back to framing the whole world.
    #[serde(default)]
    reset: bool,
}

pub fn set_camera(change: CameraChange) -> Result<Job<Viewpoint>> {
    if let Some(zoom) = change.zoom.filter(|zoom| !ZOOMS.contains(zoom)) {
        let (min, max) = ZOOMS.into_inner();
        return Err(Refusal::invalid(format!("zoom: expected {min:e} to {max:e}, got {zoom}")));
    }
    let point = |name, given: Option<Vec<f32>>| -> Result<_> {
        let point = given.map(|it| xy_or_xyz(name, &it)).transpose()?;
        Ok(point.map(|(xy, z)| Point { xy: xy.map(f64::from).into(), z: z.map(f64::from) }))
    };
    let (position, look_at) =
        (point("position", change.position)?, point("look_at", change.look_at)?);
    let aim = Aim { position, look_at, zoom: change.zoom.map(f64::from) };
    Ok(Job::on_instance(move |instance| {
        let camera = if change.reset { Camera::default() } else { instance.camera };
        instance.camera = camera.aimed(&instance.world, aim)?;
        Ok(instance.camera.view(&instance.world).into())
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Shot {
    /// A `.png`, relative to the data directory. By default, a new temporary file.
    path: Option<String>,
    /// The width in pixels, up to 4,096. The height is three quarters of it, and the view the same.
    #[serde(default = "usual_size")]
    max_size: NonZeroU32,
    /// Whether a file that exists may be replaced.
    #[serde(default)]
    overwrite: bool,
    /// Colours the entities and cells that have this field by its value.
    color_by: Option<String>,
    /// The numbers at the ends of its scale. By default, the least and the greatest in the world.
    color_range: Option<[f64; 2]>,
    /// Puts the picture in the result. Without a `path`, no file is then written.
    #[serde(default)]
    inline: bool,
}

fn coloring<'a>(
    state: &'a State,
    color_by: Option<&str>,
    range: Option<[f64; 2]>,
) -> Result<Option<Coloring<'a>>> {
    if color_by.is_none() && range.is_some() {
        return Err(Refusal::invalid("color_range: it needs `color_by`"));
    }
    let coloring = color_by.map(|path| Coloring::new(state, path, range));
    coloring.transpose().map_err(|error| Refusal::from(error).at("color_by"))
}

fn usual_size() -> NonZeroU32 {
    const { NonZeroU32::new(1_024).unwrap() }
}

#[derive(Serialize, JsonSchema)]
pub struct Taken {
    /// Of the file, if one was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    /// For `inline`: the PNG, in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    png: Option<String>,
    width: u32,
    height: u32,
    /// The tick that it shows.
    tick: u64,
    /// For `color_by`, or else for the field that the cells show.
    #[serde(skip_serializing_if = "Option::is_none")]
    legend: Option<Legend>,
}

pub fn screenshot(
    Shot { path, max_size, overwrite, color_by, color_range, inline }: Shot,
) -> Result<Job<Taken>> {
    let width = at_most("max_size", max_size.get(), SIZE_MAX)?;
    Ok(Job::background(move |instance| {
        let (path, scratch) = (path.as_deref(), ("screenshot", "png"));
        let destination = (path.is_some() || !inline)
            .then(|| instance.destination_or_scratch(path, scratch, picture::KIND, overwrite))
            .transpose()?;
        let (world, hud) = (&instance.world, instance.has_hud.then(|| Hud::of(instance)));
        let (coloring, view) = (
            coloring(world.state(), color_by.as_deref(), color_range)?,
            instance.camera.view(world),
        );
        let draw_list = DrawList::of_view(world.state(), &view, width, coloring.as_ref())?;
        let legend = coloring.map(|it| it.legend).or_else(|| draw_list.legend_of_cells().cloned());
        let tick = world.tick();
        Ok(BackgroundJob::new(move || {
            let mut picture = draw_list.paint()?;
            hud.inspect(|hud| hud.draw(&mut picture));
            let png = picture::encode(&picture);
            if let Some(destination) = &destination {
                destination.write(|file| file.write_all(&png))?;
            }
            let path = destination.map(|it| it.path().display().to_string());
            let png = inline.then(|| BASE64_STANDARD.encode(png));
            Ok(Taken { path, png, width, height: picture.height, tick, legend })
        }))
    }))
}

with_selector! {
    pub struct SampleParams {
        /// How many entities at most, up to 250,000.
        #[serde(default = "super::params::page")]
        limit: usize,
        /// Colours the entities that have this field by its value.
        color_by: Option<String>,
        /// The numbers at the ends of its scale. By default, the least and the greatest in the world.
        color_range: Option<[f64; 2]>,
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Sampled {
    tick: u64,
    /// How many selected entities have a position.
    total: usize,
    /// How many of those are in `packed`.
    count: usize,
    /// Base64 of 44 little-endian bytes each: slot and generation (u32), position and half size
    /// (3 f32 each), quaternion (4 i16), red, green, blue, and mesh (0 ball, 1 box, 2 wall, 3 dart,
    /// 4 capsule).
    #[serde(serialize_with = "sample_as_base64")]
    #[schemars(with = "String")]
    packed: Sample,
    /// For `color_by`.
    #[serde(skip_serializing_if = "Option::is_none")]
    legend: Option<Legend>,
    /// The width and height of the world's grid, if it has one. `grid.image` draws its cells.
    #[serde(skip_serializing_if = "Option::is_none")]
    grid: Option<[usize; 2]>,
}

pub fn sample(mut params: SampleParams) -> Result<Job<Sampled>> {
    let selector = params.take_selector();
    Ok(Job::on_world(move |world| {
        let state = world.state();
        let (selected, coloring) = (
            Selection::new(state, &selector)?.rows(),
            coloring(state, params.color_by.as_deref(), params.color_range)?,
        );
        let packed = Sample::of(state, selected, params.limit, coloring.as_ref())?;
        let (legend, grid) =
            (coloring.map(|it| it.legend), state.grid()?.map(|it| [it.width, it.height]));
        Ok(Sampled {
            tick: world.tick(),
            total: packed.total,
            count: packed.count(),
            packed,
            legend,
            grid,
        })
    }))
}

with_selector! {
    pub struct GridParams {
        /// The first column and row to draw.
        #[serde(default)]
        from: [u32; 2],
        /// The column and the row to stop before. By default, the grid's far corner.
        to: Option<[u32; 2]>,
        /// The most pixels each way, up to 2,048. Where there are more cells, a pixel is their mean.
        #[serde(default = "usual_size")]
        max_size: NonZeroU32,
        /// Colours the cells by this field, if they have it.
        color_by: Option<String>,
        /// The numbers at the ends of its scale. By default, the least and the greatest in the world.
        color_range: Option<[f64; 2]>,
    }
}

#[derive(Serialize, JsonSchema)]
pub struct GridPixels {
    tick: u64,
    /// As it was asked for, but within the grid, as `to` is.
    from: [usize; 2],
    to: [usize; 2],
    /// In pixels, as `height` is.
    width: usize,
    height: usize,
    /// Base64 of each pixel's red, green and blue, row by row. A cell that is not selected is dark.
    #[serde(serialize_with = "pixels_as_base64")]
    #[schemars(with = "String")]
    packed: Vec<[u8; 3]>,
    /// If the cells show a field.
    #[serde(skip_serializing_if = "Option::is_none")]
    legend: Option<Legend>,
}

/// Null in a world with no grid.
pub fn grid_image(mut params: GridParams) -> Result<Job<Option<GridPixels>>> {
    let side_max = at_most("max_size", params.max_size.get(), GRID_SIZE_MAX)? as usize;
    let (selector, from, to) =
        (params.take_selector(), params.from, params.to.unwrap_or([u32::MAX; 2]));
    if from[0] > to[0] || from[1] > to[1] {
        return Err(Refusal::invalid(format!("to: {to:?} comes before {from:?}")));
    }
    Ok(Job::on_world(move |world| {
        let state = world.state();
        let (selected, coloring) = (
            Selection::new(state, &selector)?.rows(),
            coloring(state, params.color_by.as_deref(), params.color_range)?,
        );
        let Some(grid) = state.grid()? else { return Ok(None) };
        let window = [0, 1].map(|axis| from[axis] as usize..to[axis] as usize);
        let view =
            GridView { window, side_max, coloring: coloring.as_ref(), selected: Some(&selected) };
        let GridImage { window, size: [width, height], pixels: packed, legend } =
            GridImage::of(state, &grid, view)?;
        let (from, to) = (window.each_ref().map(|it| it.start), window.map(|it| it.end));
        Ok(Some(GridPixels { tick: world.tick(), from, to, width, height, packed, legend }))
    }))
}

fn sample_as_base64<S: Serializer>(sample: &Sample, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&Base64Display::new(sample.bytes(), &BASE64_STANDARD))
}

fn pixels_as_base64<S: Serializer>(pixels: &[[u8; 3]], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&Base64Display::new(pixels.as_flattened(), &BASE64_STANDARD))
}
