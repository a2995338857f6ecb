//! An edit that gives each of many records its own values, made from [`Series`].

use super::data_type::{DataType, Number, Scalar};
use super::generator::Draw;
use super::json::{JsonPath, encode_scalar};
use super::normalize::find_name;
use super::packed::PackedJson;
use super::patch::{Patch, Step};
use super::path::Path;
use super::series::{Cells, Series};
use super::texts::Texts;
use super::words::split_words;
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::memory;
use rayon::prelude::*;
use serde_json::Value as Json;
use std::sync::Arc;

/// Says which row a message is about.
pub type RowName<'a> = &'a (dyn Fn(usize) -> String + Sync);

/// The values of one path, as the words that they are stored in. Each is within its range.
pub struct Part {
    pub word: usize,
    /// Of one row, in words.
    pub width: usize,
    pub words: Vec<u32>,
    pub present: Option<Vec<bool>>,
    /// Where the quaternion lies of which these are angles.
    rotation: Option<usize>,
    is_quaternion: bool,
}

/// The parts of one component.
#[derive(Default)]
pub struct SeriesPatch {
    pub parts: Vec<Part>,
    /// All the angles of a rotation must be set before it is a quaternion again.
    before: Patch,
    after: Patch,
}

impl Part {
    pub fn new(
        path: &Path,
        series: Series,
        rows: usize,
        texts: &Texts,
        row_name: RowName,
    ) -> Result<Self> {
        let name = &path.name;
        let (shape, scalar) = path
            .data_type
            .shape()
            .ok_or_else(|| Error::invalid(format!("{name} has fields; name one of them")))?;
        let (width, given) = (shape.iter().product::<usize>(), series.cells.count());
        if given != rows * width
            || series.width() != width
            || series.present.as_ref().is_some_and(|it| it.len() != rows)
        {
            let [wanted, given] = [(rows, &shape), (series.rows(), &series.shape)]
                .map(|(rows, it)| [&[rows], &it[..]].concat());
            return Err(Error::invalid(format!(
                "{name}: expected the shape {wanted:?}, got {given:?}"
            )));
        }
        let (word, rotation, scalar) = match scalar {
            Scalar::Angle(axis) => (
                path.word + axis,
                Some(path.word),
                Scalar::Number(Number::F32, Number::F32.range()),
            ),
            scalar => (path.word, None, scalar),
        };
        memory::claim(given * scalar.words() * size_of::<u32>())?;
        let Series { cells, labels, present, .. } = series;
        let is_wanted = |place: usize| present.as_ref().is_none_or(|it| it[place / width]);
        let words = match labels {
            Some(labels) => encode_labels(&scalar, &cells, &labels, texts, is_wanted),
            None => encode_numbers(&scalar, cells, is_wanted),
        };
        let words = words.map_err(|(place, cause)| {
            let cell = if shape.len() == 1 { format!(".{}", place % width) } else { String::new() };
            Error::invalid(format!("{}, column {name}{cell}: {cause}", row_name(place / width)))
        })?;
        let is_quaternion = matches!(path.data_type, DataType::Quaternion);
        Ok(Self { word, width: width * scalar.words(), words, present, rotation, is_quaternion })
    }

    pub fn has(&self, row: usize) -> bool {
        self.present.as_ref().is_none_or(|it| it[row])
    }

    pub fn row(&self, row: usize) -> &[u32] {
        &self.words[row * self.width..][..self.width]
    }

    /// Whether its words go into a record as they are.
    pub fn is_plain(&self) -> bool {
        self.present.is_none() && self.rotation.is_none() && !self.is_quaternion
    }

    fn overlaps(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| it.word..it.word + it.width);
        let is_of_one_rotation = |a: &Self, b: &Self| {
            b.rotation.is_none() && a.rotation.is_some_and(|it| (it..it + 4).contains(&b.word))
        };
        ours.start < theirs.end && theirs.start < ours.end
            || is_of_one_rotation(self, other)
            || is_of_one_rotation(other, self)
    }
}

impl SeriesPatch {
    pub fn add(&mut self, name: &str, part: Part) -> Result<()> {
        if self.parts.iter().any(|it| it.overlaps(&part)) {
            return Err(Error::invalid(format!("{name} is given twice")));
        }
        if let Some(word) =
            part.rotation.filter(|_| self.parts.iter().all(|it| it.rotation != part.rotation))
        {
            self.before.0.push(Step::Unfold { word });
            self.after.0.push(Step::Fold { word });
        }
        self.after.0.extend(part.is_quaternion.then_some(Step::Normalize { word: part.word }));
        self.parts.push(part);
        Ok(())
    }

    #[inline]
    pub fn apply(&self, row: usize, record: &mut [u32]) {
        self.before.apply(record, Draw::default());
        for part in self.parts.iter().filter(|it| it.has(row)) {
            record[part.word..].iter_mut().zip(part.row(row)).for_each(|(to, from)| *to = *from);
        }
        self.after.apply(record, Draw::default());
    }

    /// What [`Self::apply`] does for one row.
    pub fn patch(&self, row: usize) -> Patch {
        let parts = self.parts.iter().filter(|it| it.has(row));
        let sets = parts.flat_map(|it| {
            (it.word..).zip(it.row(row)).map(|(word, &value)| Step::Set { word, value })
        });
        Patch(
            self.before.0.iter().cloned().chain(sets).chain(self.after.0.iter().cloned()).collect(),
        )
    }
}

/// The place of the cell that is wrong, and why.
type Encoded = Result<Vec<u32>, (usize, String)>;

fn encode_numbers(
    scalar: &Scalar,
    cells: Cells,
    is_wanted: impl Fn(usize) -> bool + Sync,
) -> Encoded {
    const CELLS_A_TASK: usize = 1 << 14;
    let (width, count) = (scalar.words(), cells.count());
    if let (Scalar::Number(Number::F32, range), Cells::F32(list)) = (scalar, &cells) {
        let (min, max) = (*range.start() as f32, *range.end() as f32);
        let are_admitted =
            |list: &[f32]| list.iter().fold(true, |all, it| all & (min <= *it) & (*it <= max));
        if list.par_chunks(CELLS_A_TASK).all(are_admitted) {
            let Cells::F32(list) = cells else { unreachable!("it has just matched") };
            return Ok(bytemuck::cast_vec(list));
        }
    }
    let mut words = vec![0; count * width];
    let refusal =
        words.par_chunks_mut(width).enumerate().with_min_len(CELLS_A_TASK).find_map_first(
            |(place, words)| {
                Some((
                    place,
                    is_wanted(place)
                        .then(|| encode_number(scalar, cells.number(place), words))?
                        .err()?,
                ))
            },
        );
    refusal.map_or(Ok(words), Err)
}

#[inline]
fn encode_number(scalar: &Scalar, given: f64, words: &mut [u32]) -> Result<(), String> {
    let expected = |wanted: &str| Err(format!("expected {wanted}, got {given}"));
    let is_whole = given.fract() == 0.0;
    match scalar {
        Scalar::Number(number, _)
            if number.is_integer() && !(is_whole && number.range().contains(&given)) =>
        {
            let (min, max) = number.range().into_inner();
            return expected(&format!("a whole number from {min} to {max}"));
        }
        Scalar::Number(number, _) => number.encode(given, words),
        Scalar::Bool if given == 0.0 || given == 1.0 => words[0] = given as u32,
        Scalar::Bool => return expected("true or false"),
        Scalar::Entity { .. } if given == -1.0 => split_words(Scalar::NO_ENTITY, words),
        Scalar::Entity { .. } => {
            match EntityId::from_bits(given as u64).filter(|_| is_whole && given >= 0.0) {
                Some(id) => split_words(id.to_bits(), words),
                None => return expected("an entity id"),
            }
        }
        _ => return expected("a string"),
    }
    if scalar.admits(words) { Ok(()) } else { Err(scalar.complaint(words)) }
}

fn encode_labels(
    scalar: &Scalar,
    codes: &Cells,
    labels: &[Arc<str>],
    texts: &Texts,
    is_wanted: impl Fn(usize) -> bool,
) -> Encoded {
    let encode = |label: &str| {
        let variants = if let Scalar::Enum(names) = scalar { &names[..] } else { &[] };
        let label = find_name(label, variants.iter().map(|it| it.as_str())).unwrap_or(label);
        let json = PackedJson::from(&Json::from(label));
        let words = encode_scalar(scalar, json.root(), &JsonPath::Root(""), |it| texts.admit(it));
        words.map_err(|error| error.message.trim_start_matches(": ").to_owned())
    };
    let (mut known, mut words) =
        (vec![None; labels.len()], vec![0; codes.count() * scalar.words()]);
    for (place, cell) in words.chunks_mut(scalar.words()).enumerate().filter(|it| is_wanted(it.0)) {
        let code = Some(codes.number(place))
            .filter(|it| it.fract() == 0.0 && *it >= 0.0)
            .map(|it| it as usize);
        let code =
            code.filter(|it| *it < labels.len()).ok_or((place, "there is no such label".into()))?;
        let encoded = known[code]
            .map_or_else(|| encode(&labels[code]), Ok)
            .map_err(|cause| (place, cause))?;
        cell.copy_from_slice(&known[code].insert(encoded)[..cell.len()]);
    }
    Ok(words)
}
