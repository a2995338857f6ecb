//! Params that may be arrays in place of lists, and results that are.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use throng_engine::internal::{Cells, Series};
use throng_engine::{EntityId, World};

use crate::protocol::{Payload, take_array, wants_arrays};
use crate::refusal::Result;
use crate::work::{Job, Work, WorldWork};

/// One of the arrays that came before the request.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Named")]
#[schemars(with = "Named")]
pub struct Array(pub Series);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    /// Its place among them, from 0.
    #[serde(rename = "$array")]
    index: usize,
    /// The number of rows first. By default it is flat.
    shape: Option<Vec<usize>>,
    /// The strings that its numbers stand for.
    labels: Option<Vec<Arc<str>>>,
}

impl TryFrom<Named> for Array {
    type Error = String;

    fn try_from(Named { index, shape, labels }: Named) -> Result<Self, String> {
        let cells = take_array(index)?;
        let shape = shape.unwrap_or_else(|| vec![cells.count()]);
        let count = shape.iter().try_fold(1, |count: usize, len| count.checked_mul(*len));
        match shape.split_first() {
            Some((_, row))
                if count == Some(cells.count())
                    && row.iter().all(|it| (1..=1 << 10).contains(it))
                    && row.len() <= 4 =>
            {
                Ok(Self(Series { cells, shape: row.into(), labels, present: None }))
            }
            _ => Err(format!(
                "the shape {shape:?} is not that of rows with {} numbers in all",
                cells.count()
            )),
        }
    }
}

/// A list, for which an array may stand.
pub enum ListOrArray<L> {
    List(L),
    Array(Series),
}

impl<'de, L: Deserialize<'de>> Deserialize<'de> for ListOrArray<L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either(PhantomData))
    }
}

struct Either<L>(PhantomData<L>);

impl<'de, L: Deserialize<'de>> Visitor<'de> for Either<L> {
    type Value = ListOrArray<L>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        L::deserialize(SeqAccessDeserializer::new(items)).map(ListOrArray::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Self::Value, A::Error> {
        let array = Array::deserialize(MapAccessDeserializer::new(members));
        array.map(|it| ListOrArray::Array(it.0)).map_err(|error| {
            de::Error::custom(format_args!("expected a list, or an array's name: {error}"))
        })
    }
}

/// The same, where both come to the same items.
pub struct Many<T>(pub Vec<T>);

pub trait Item: Sized {
    const ARRAY: &str;

    fn all(series: Series) -> Option<Vec<Self>>;
}

impl<'de, T: Deserialize<'de> + Item> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match ListOrArray::deserialize(deserializer)? {
            ListOrArray::List(items) => Ok(Self(items)),
            ListOrArray::Array(series) => T::all(series)
                .map(Self)
                .ok_or_else(|| de::Error::custom(format_args!("expected {}", T::ARRAY))),
        }
    }
}

impl<T: JsonSchema> JsonSchema for Many<T> {
    fn schema_name() -> Cow<'static, str> {
        Vec::<T>::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Vec::<T>::json_schema(generator)
    }
}

impl Item for EntityId {
    const ARRAY: &str = "a flat int64 array of entity ids, none of which is negative or past 2^53";

    fn all(series: Series) -> Option<Vec<Self>> {
        let (Cells::I64(ids), []) = (series.cells, &series.shape[..]) else { return None };
        // Ids lie below a power of two, so one test serves for all.
        let mut all = 0;
        let each = ids.into_iter().map(i64::cast_unsigned).inspect(|bits| all |= bits);
        let ids = each.map(|bits| Self::from_bits(bits).unwrap_or_default()).collect();
        Self::from_bits(all).map(|_| ids)
    }
}

impl Item for Option<EntityId> {
    const ARRAY: &str = "a flat int64 array of entity ids, with -1 for none";

    fn all(series: Series) -> Option<Vec<Self>> {
        let (Cells::I64(ids), []) = (series.cells, &series.shape[..]) else { return None };
        ids.into_iter()
            .map(|it| {
                if it == -1 {
                    Some(None)
                } else {
                    EntityId::from_bits(it.cast_unsigned()).map(Some)
                }
            })
            .collect()
    }
}

impl Item for [f32; 3] {
    const ARRAY: &str = "an array of the shape (n, 3)";

    fn all(series: Series) -> Option<Vec<Self>> {
        let vector =
            |row: usize| std::array::from_fn(|axis| series.cells.number(3 * row + axis) as f32);
        (series.shape == [3] && series.labels.is_none())
            .then(|| (0..series.rows()).map(vector).collect())
    }
}

/// The arrays of a result.
#[derive(Default)]
pub struct Arrays(Vec<Cells>);

impl Arrays {
    /// Returns what names it in the result.
    pub fn add(&mut self, series: impl Into<Series>) -> Value {
        let series = series.into();
        let mut name = json!({"$array": self.0.len(), "shape": ([&[series.rows()], &series.shape[..]].concat())});
        self.0.push(series.cells);
        if let Some(labels) = series.labels {
            name["labels"] = json!(labels);
        }
        if let Some(present) = series.present {
            name["present"] = self.add(Vec::from_iter(present.into_iter().map(u8::from)));
        }
        name
    }

    pub fn add_rows(&mut self, cells: impl Into<Series>, width: usize) -> Value {
        self.add(Series { shape: vec![width], ..cells.into() })
    }

    pub fn add_ids(&mut self, ids: Vec<EntityId>) -> Value {
        self.add(Vec::from_iter(ids.into_iter().map(|it| it.to_bits().cast_signed())))
    }
}

pub fn id_or_none(entity: Option<EntityId>) -> i64 {
    entity.map_or(-1, |it| it.to_bits().cast_signed())
}

/// Work whose result has arrays in it, in place of the `R` of its schema.
pub fn binary_job<R: Serialize + Send + 'static>(
    act: impl FnOnce(&mut World, &mut Arrays) -> Result<Value> + Send + 'static,
) -> Job<R> {
    Job::of(Work::OnWorld(WorldWork::new(|world| {
        let mut arrays = Arrays::default();
        act(world, &mut arrays).map(|result| Payload::new(result).with_arrays(arrays.0))
    })))
}

/// `binary` gives the result its other form, if the request asks for that.
pub fn job<R: Serialize + Send + 'static>(
    act: impl FnOnce(&mut World) -> Result<R> + Send + 'static,
    binary: impl FnOnce(R, &mut Arrays) -> Result<Value> + Send + 'static,
) -> Job<R> {
    match wants_arrays() {
        true => binary_job(|world, arrays| binary(act(world)?, arrays)),
        false => Job::on_world(act),
    }
}
