//! Shapes that the params of several methods share.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::refusal::Refusal;

pub type Members = Map<String, Value>;

/// Declares params that include a selector. serde's `flatten` would lose the paths in errors, and
/// let unknown params through.
macro_rules! with_selector {
    (pub struct $name:ident { $($fields:tt)* }) => {
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($fields)*
            /// Selects these entities, each of which must exist.
            entities: Option<$crate::methods::arrays::Many<throng_engine::EntityId>>,
            /// Selects entities that have all of these components.
            with: Option<$crate::methods::params::List<String>>,
            /// Selects entities that have none of these components.
            without: Option<$crate::methods::params::List<String>>,
            /// Conditions such as `Unit.hp < 5`, or any expression of the model language. All must hold; a nested list holds if any member does.
            r#where: Option<$crate::methods::params::List<$crate::methods::params::List<String>>>,
            /// Selects positions in a ball, `{center, radius}`, or in a box, `{min, max}`.
            within: Option<throng_engine::internal::Region>,
        }

        impl $name {
            pub fn take_selector(&mut self) -> throng_engine::internal::Selector {
                use $crate::methods::params::{conditions, items};
                let mut selector = throng_engine::internal::Selector::default();
                selector.entities = self.entities.take().map(|it| it.0);
                selector.with = items(self.with.take());
                selector.without = items(self.without.take());
                selector.conditions = conditions(self.r#where.take());
                selector.within = self.within.take();
                selector.compiler = throng_language::FORMULAS;
                selector
            }
        }
    };
}
pub(super) use with_selector;

with_selector! {
    pub struct SelectorParams {}
}

pub fn conditions(lists: Option<List<List<String>>>) -> Vec<Vec<String>> {
    items(lists).into_iter().map(|it| it.0).collect()
}

/// A list, for which one string may stand.
pub struct List<T>(pub Vec<T>);

pub fn items<T>(list: Option<List<T>>) -> Vec<T> {
    list.map_or_else(Vec::new, |list| list.0)
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany(PhantomData)).map(Self)
    }
}

struct OneOrMany<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrMany<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string or a list of strings")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
        T::deserialize(StrDeserializer::new(text)).map(|only| vec![only])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items))
    }
}

impl<T: JsonSchema> JsonSchema for List<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("ListOf{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["array", "string"], "items": generator.subschema_for::<T>()})
    }
}

/// The x and y of a point that is the param `name`, and its z if that is given.
pub fn xy_or_xyz(name: &str, point: &[f32]) -> Result<([f32; 2], Option<f32>), Refusal> {
    match *point {
        [x, y] => Ok(([x, y], None)),
        [x, y, z] => Ok(([x, y], Some(z))),
        _ => {
            Err(Refusal::invalid(format!("{name}: expected 2 or 3 numbers, found {}", point.len())))
        }
    }
}

pub fn one<T: From<u8>>() -> T {
    1.into()
}

pub fn yes() -> bool {
    true
}

/// The default `limit` of a list that comes in pages.
pub fn page() -> usize {
    100
}
