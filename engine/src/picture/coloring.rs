//! Colours that show the values of one field.

use crate::error::{Error, Result};
use crate::random::hash_text;
use crate::reflect::{Color, DataType, Datum, Path, Scalar, Texts};
use crate::state::State;
use crate::store::{BLOCK_ROWS, Column, ComponentId, Table, WordAddress};
use colorous::{SINEBOW, VIRIDIS};
use glam::Vec3;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

/// Blue, red and grey come first, which suits the well, the ill and the immune.
const VARIANT_COLORS: [u32; 8] =
    [0x3e8bff, 0xe5484d, 0x394152, 0x46a758, 0xffc53d, 0xb48cff, 0x5ad1e6, 0xf28ad0];
const BOOL_COLORS: [u32; 2] = [0x394152, 0xffc53d];
const RAMP_COLORS: usize = 256;
/// 2^32 over the golden ratio. Its multiples are spread evenly, whichever of them are taken.
pub const GOLDEN: u32 = 0x9e37_79b9;

/// A field, and a colour for each of its values.
pub struct Coloring<'a> {
    field: WordAddress,
    scale: Scale,
    texts: &'a Texts,
    /// What the colours stand for.
    pub legend: Legend,
}

enum Scale {
    Variants(Vec<u32>),
    Ramp(Scalar, Ramp),
    Stored,
    Text,
    Entity,
    Heading,
}

/// It works in halves, since no difference of those overflows.
struct Ramp {
    half_low: f64,
    steps_a_half: f64,
    colors: Vec<u32>,
}

/// What the colours of a picture stand for.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Legend {
    /// The path that is shown.
    pub field: String,
    /// Every variant, or some numbers from the least to the greatest. Other kinds have none.
    pub keys: Vec<Key>,
}

/// One value in a legend.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Key {
    /// As the field would hold it.
    pub value: Datum,
    /// As "#rrggbb".
    pub color: String,
}

/// A [`Coloring`] of a table that has its field.
#[derive(Clone, Copy)]
pub struct ColoredColumn<'a> {
    coloring: &'a Coloring<'a>,
    column: &'a Column,
}

impl<'a> Coloring<'a> {
    /// The colours of numbers span `range`, or else those that the world has.
    pub fn new(state: &'a State, path: &str, range: Option<[f64; 2]>) -> Result<Self> {
        let (component, path) = state.registry.path(path)?;
        Self::of_path(state, component, &path, range)
    }

    fn of_path(
        state: &'a State,
        component: ComponentId,
        path: &Path,
        range: Option<[f64; 2]>,
    ) -> Result<Self> {
        let field = state.store.layout().locate(component, path.word);
        let refusal = |cause: &str| Err(Error::invalid(format!("{} {cause}", path.name)));
        let (scale, values) = match (&path.data_type, range) {
            (_, Some([low, high])) if !(low < high && (high - low).is_finite()) => {
                return refusal("needs a range whose low end comes first");
            }
            (DataType::Scalar(scalar), _) if scalar.is_numeric() => {
                let range = range.unwrap_or_else(|| range_of(state, field, scalar));
                let (ramp, numbers) = (Ramp::new(range), legend_numbers(scalar, range));
                let values =
                    numbers.into_iter().map(|it| (scalar.number_datum(it), ramp.color(it)));
                let values = values.collect();
                (Scale::Ramp(scalar.clone(), ramp), values)
            }
            (_, Some(_)) => return refusal("is not one number, so it takes no range"),
            (DataType::Scalar(scalar @ (Scalar::Enum(_) | Scalar::Bool)), _) => {
                let colors = variant_colors(state, field, scalar);
                let value =
                    |(index, color): (u32, &u32)| (scalar.datum(&[index], &state.texts), *color);
                let values = (0..).zip(&colors).map(value).collect();
                (Scale::Variants(colors), values)
            }
            (DataType::Scalar(Scalar::Color), _) => (Scale::Stored, Vec::new()),
            (DataType::Scalar(Scalar::Text), _) => (Scale::Text, Vec::new()),
            (DataType::Scalar(_), _) => (Scale::Entity, Vec::new()),
            (vector, _) if vector.is_vector() => (Scale::Heading, Vec::new()),
            _ => return refusal("has several parts; name one of them"),
        };
        let keys = values
            .into_iter()
            .map(|(value, color)| Key { value, color: Color::from_hex(color).to_string() });
        let legend = Legend { field: path.name.clone(), keys: keys.collect() };
        Ok(Self { field, scale, texts: &state.texts, legend })
    }

    /// By the first field of a component, if it has any.
    pub(super) fn of_first_field(state: &'a State, component: ComponentId) -> Option<Self> {
        let description = state.registry.description(component);
        let first = description.data_type.leaves().into_iter().next()?;
        let path = Path::parse(description, &format!("{}{}", description.name, first.suffix));
        Self::of_path(state, component, &path.ok()?, None).ok()
    }

    pub(super) fn of_table(&'a self, table: &'a Table) -> Option<ColoredColumn<'a>> {
        Some(ColoredColumn { coloring: self, column: table.column(self.field.column)? })
    }
}

impl ColoredColumn<'_> {
    /// As `0xRRGGBB`.
    #[inline]
    pub fn color(&self, row: usize) -> u32 {
        let Coloring { field: WordAddress { word, .. }, scale, texts, .. } = self.coloring;
        let first = self.column.word(row, *word);
        match scale {
            Scale::Variants(colors) => colors[first as usize],
            Scale::Ramp(scalar, ramp) => ramp.color(number_at(self.column, row, *word, scalar)),
            Scale::Stored => first,
            Scale::Text => scattered(hash_text(&texts.get(first)) as u32),
            Scale::Entity if first == u32::MAX => BOOL_COLORS[0],
            Scale::Entity => scattered(first),
            Scale::Heading => hue(self.column.vector(row, *word).normalize_or_zero()),
        }
    }
}

/// The colour wheel, laid on the ground.
#[inline]
pub fn hue(heading: Vec3) -> u32 {
    let wheel = Vec3::new(1.0, -0.5, -0.5) * heading.x + Vec3::new(0.0, 0.866, -0.866) * heading.z;
    let [red, green, blue] = (wheel * 110.0 + 160.0).to_array().map(|it| it as u8);
    u32::from_be_bytes([0, red, green, blue])
}

impl Ramp {
    fn new([low, high]: [f64; 2]) -> Self {
        let colors = (0..RAMP_COLORS).map(|it| hex(VIRIDIS.eval_rational(it, RAMP_COLORS)));
        let steps_a_half = (RAMP_COLORS - 1) as f64 / (high / 2.0 - low / 2.0);
        Self { half_low: low / 2.0, steps_a_half, colors: colors.collect() }
    }

    #[inline]
    fn color(&self, number: f64) -> u32 {
        let steps = (number / 2.0 - self.half_low) * self.steps_a_half;
        self.colors[((steps + 0.5) as usize).min(RAMP_COLORS - 1)]
    }
}

/// Some numbers from one end to the other, which the field could hold.
fn legend_numbers(scalar: &Scalar, [low, high]: [f64; 2]) -> Vec<f64> {
    let is_whole = matches!(scalar, Scalar::Number(number, _) if number.is_integer());
    let shares = [0.0, 0.25, 0.5, 0.75, 1.0].into_iter();
    let numbers = shares.map(|share| (low * (1.0 - share) + high * share).clamp(low, high));
    let mut numbers = Vec::from_iter(numbers.map(|it| if is_whole { it.round() } else { it }));
    numbers.dedup();
    numbers
}

/// The least and the greatest in the world, or zeros.
fn range_of(state: &State, field: WordAddress, scalar: &Scalar) -> [f64; 2] {
    let join = |[low, high]: [f64; 2], [a, b]: [f64; 2]| [low.min(a), high.max(b)];
    let columns = state.store.tables().filter_map(|(_, table)| table.column(field.column));
    let ranges = columns.filter_map(|column| {
        let rows = (0..column.len()).into_par_iter().with_min_len(BLOCK_ROWS);
        rows.map(|row| [number_at(column, row, field.word, scalar); 2]).reduce_with(join)
    });
    ranges.reduce(join).unwrap_or_default()
}

#[inline(always)]
fn number_at(column: &Column, row: usize, first: usize, scalar: &Scalar) -> f64 {
    let mut words = [0; 4];
    (0..scalar.words()).for_each(|word| words[word] = column.word(row, first + word));
    scalar.number(&words)
}

fn variant_colors(state: &State, field: WordAddress, scalar: &Scalar) -> Vec<u32> {
    match (state.registry.styles.palette_of(field), scalar) {
        (Some(palette), _) => palette.colors.iter().map(|it| it.to_hex()).collect(),
        (_, Scalar::Enum(names)) => match VARIANT_COLORS.get(..names.len()) {
            Some(colors) => colors.into(),
            None => (0..names.len() as u32).map(scattered).collect(),
        },
        _ => BOOL_COLORS.into(),
    }
}

/// Numbers that follow each other get hues that are far apart.
fn scattered(number: u32) -> u32 {
    hex(SINEBOW.eval_continuous(f64::from(number.wrapping_mul(GOLDEN)) / f64::from(u32::MAX)))
}

fn hex(colorous::Color { r, g, b }: colorous::Color) -> u32 {
    u32::from_be_bytes([0, r, g, b])
}
