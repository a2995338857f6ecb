//! Compiled conditions, and the kernels that apply them to a block.

use super::condition::{Condition, Demand, Operator};
use super::region::Region;
use crate::components::Transform;
use crate::error::{Error, Result};
use crate::geometry::WrappingBox;
use crate::lanes::{self, LANES, LaneBits, Vec3Lanes, WordPack, splat};
use crate::reflect::{DataType, JsonPath, Number, PackedJson, Scalar, encode_scalar};
use crate::state::State;
use crate::store::{ColumnKey, Mask, Table, WordAddress, masked_rows};
use serde_json::Value as Json;
use wide::u32x8;

pub enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Within(Region, WrappingBox),
    Value { column: ColumnKey, word: usize, scalar: Scalar, accepted: Accepted },
}

/// Values, as the numbers that [`key`] gives them.
pub enum Accepted {
    /// From `low` to `high`, both included, or with `is_negated` all the others.
    Interval {
        low: f64,
        high: f64,
        is_negated: bool,
    },
    Sorted(Vec<f64>),
}

impl Test {
    pub fn compile(state: &State, text: &str) -> Result<Self> {
        /// Up to this many vector scans beat one scalar scan with a search.
        const SCANS_MAX: usize = 8;
        let Condition { path, demand, .. } = Condition::parse(text)?;
        let (component, path) = state.registry.path(path)?;
        let DataType::Scalar(scalar) = &path.data_type else {
            let part = path.leaves().first().map(|leaf| leaf.suffix.clone()).unwrap_or_default();
            let name = &path.name;
            return Err(Error::invalid(format!(
                "a condition tests one value, such as {name}{part}"
            )));
        };
        let WordAddress { column, word } = state.store.layout().locate(component, path.word);
        let test = |accepted| Self::Value { column, word, scalar: scalar.clone(), accepted };
        let operand = Operand { state, scalar, json_path: JsonPath::Root(&path.name) };
        match demand {
            Demand::Compare(operator, value) => Ok(test(operand.interval(operator, &value)?)),
            Demand::In(values) if values.len() <= SCANS_MAX && scalar.words() == 1 => {
                let each = values.iter().map(|it| operand.interval(Operator::Equal, it).map(test));
                each.collect::<Result<_>>().map(Self::Any)
            }
            Demand::In(values) => {
                let mut keys =
                    values.iter().map(|it| operand.key(it)).collect::<Result<Vec<_>>>()?;
                keys.sort_by(f64::total_cmp);
                Ok(test(Accepted::Sorted(keys)))
            }
        }
    }

    /// How many of its conditions are on an Euler angle.
    pub fn angles(&self) -> usize {
        match self {
            Self::All(tests) | Self::Any(tests) => tests.iter().map(Self::angles).sum(),
            _ => matches!(self, Self::Value { scalar: Scalar::Angle(_), .. }).into(),
        }
    }

    /// Whether one row passes.
    pub fn holds(&self, table: &Table, row: usize) -> bool {
        match self {
            Self::All(tests) => tests.iter().all(|test| test.holds(table, row)),
            Self::Any(tests) => tests.iter().any(|test| test.holds(table, row)),
            Self::Within(region, space) => region.holds(table, row, space),
            Self::Value { column, word, scalar, accepted } => {
                table.column(*column).is_some_and(|column| {
                    let packs = &column.packs()[*word..];
                    let words = lanes::row_words(packs, column.width(), row, scalar.words());
                    accepted.contains(key(scalar, &words))
                })
            }
        }
    }

    /// Clears the rows that fail.
    pub fn narrow(&self, table: &Table, block: usize, mask: &mut Mask) {
        match self {
            Self::All(tests) => tests.iter().for_each(|test| test.narrow(table, block, mask)),
            Self::Any(tests) => {
                let candidates = std::mem::replace(mask, [0; _]);
                for test in tests {
                    let mut passed = candidates;
                    test.narrow(table, block, &mut passed);
                    mask.iter_mut().zip(passed).for_each(|(bits, passed)| *bits |= passed);
                }
            }
            Self::Within(region, space) => match table.column(Transform::POSITION) {
                Some(column) => scan(mask, column.block::<3>(block).iter(), |packs| {
                    lanes::to_bits(region.contains(Vec3Lanes::load(packs), space))
                }),
                None => mask.fill(0),
            },
            Self::Value { column, word, scalar, accepted } => match table.column(*column) {
                Some(column) => accepted.narrow(
                    scalar,
                    &column.block_packs(block)[*word..],
                    column.width(),
                    mask,
                ),
                None => mask.fill(0),
            },
        }
    }
}

impl Accepted {
    /// The scalar is in every `stride`th of `packs`.
    pub fn narrow(&self, scalar: &Scalar, packs: &[WordPack], stride: usize, mask: &mut Mask) {
        let groups = (0..packs.len().div_ceil(stride)).map(|group| &packs[group * stride]);
        match (self, scalar) {
            (&Self::Interval { low, high, is_negated }, Scalar::Number(Number::F32, _)) => {
                let (low, high, flip) = (splat(low as f32), splat(high as f32), all_if(is_negated));
                scan(mask, groups.map(lanes::load), |it| {
                    lanes::to_bits(it.simd_ge(low) & it.simd_le(high)) ^ flip
                });
            }
            (&Self::Interval { low, high, is_negated }, _) if scalar.words() == 1 => {
                // Wrapping subtraction makes one comparison of two, whether signed or not.
                let (start, span) =
                    (u32x8::splat(low as i64 as u32), u32x8::splat((high - low) as u32));
                let (any, flip) = (all_if(low <= high), all_if(is_negated));
                scan(mask, groups.map(|pack| u32x8::from(*pack) - start), |offset| {
                    offset.min(span).simd_eq(offset).to_bitmask() as LaneBits & any ^ flip
                });
            }
            _ => {
                for row in masked_rows(&mask.clone()) {
                    let words = lanes::row_words(packs, stride, row, scalar.words());
                    mask[row / LANES] &=
                        !(u8::from(!self.contains(key(scalar, &words))) << (row % LANES));
                }
            }
        }
    }

    fn contains(&self, key: f64) -> bool {
        match self {
            Self::Interval { low, high, is_negated } => {
                (*low..=*high).contains(&key) != *is_negated
            }
            Self::Sorted(keys) => keys.binary_search_by(|it| it.total_cmp(&key)).is_ok(),
        }
    }
}

#[inline(always)]
fn scan<T>(mask: &mut Mask, groups: impl Iterator<Item = T>, passes: impl Fn(T) -> LaneBits) {
    mask.iter_mut().zip(groups).for_each(|(bits, group)| *bits &= passes(group));
}

fn all_if(condition: bool) -> LaneBits {
    if condition { !0 } else { 0 }
}

/// A number that is equal for equal values. No entity is -1, and zero has no sign.
pub fn key(scalar: &Scalar, words: &[u32]) -> f64 {
    let number = scalar.number(words);
    if number.is_nan() { -1.0 } else { number + 0.0 }
}

/// Reads the value on the right of a condition, as the type of the path on its left.
struct Operand<'a> {
    state: &'a State,
    scalar: &'a Scalar,
    json_path: JsonPath<'a>,
}

impl Operand<'_> {
    fn key(&self, value: &Json) -> Result<f64> {
        // No column holds this handle, so a string that the world lacks equals nothing.
        let handle = |text: &str| Ok(self.state.texts.find(text).unwrap_or(u32::MAX));
        let words =
            encode_scalar(self.scalar, PackedJson::from(value).root(), &self.json_path, handle)?;
        Ok(match self.scalar {
            Scalar::Angle(_) => f64::from(f32::from_bits(words[0])) + 0.0,
            scalar => key(scalar, &words),
        })
    }

    fn interval(&self, operator: Operator, value: &Json) -> Result<Accepted> {
        if let Operator::Equal | Operator::NotEqual = operator {
            let key = self.key(value)?;
            return Ok(Accepted::Interval {
                low: key,
                high: key,
                is_negated: operator == Operator::NotEqual,
            });
        }
        let number = match self.scalar {
            Scalar::Number(number, _) => *number,
            Scalar::Angle(_) => Number::F32,
            _ => {
                return Err(Error::invalid("only numbers have an order; use ==, != or in")
                    .at(self.json_path));
            }
        };
        let value = PackedJson::from(value);
        // The type's nearest values: below, at most, at least and above the given one.
        let [below, at_most, at_least, above] = match number {
            Number::F32 => {
                let given = self.json_path.number(value.root(), number)? as f32;
                [given.next_down(), given, given, given.next_up()].map(f64::from)
            }
            _ => match self.json_path.number(value.root(), Number::F64)? {
                given if number.is_integer() => {
                    [given.ceil() - 1.0, given.floor(), given.ceil(), given.floor() + 1.0]
                }
                given => [given.next_down(), given, given, given.next_up()],
            },
        };
        let (min, max) = number.range().into_inner();
        let (low, high) = match operator {
            Operator::Below => (min, below.min(max)),
            Operator::AtMost => (min, at_most.min(max)),
            Operator::AtLeast => (at_least.max(min), max),
            _ => (above.max(min), max),
        };
        Ok(Accepted::Interval { low, high, is_negated: false })
    }
}
