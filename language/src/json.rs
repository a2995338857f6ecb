//! Values to and from JSON, in the form that the wire gives components.

use crate::ir::Word;
use crate::lists::{List, Lists};
use crate::shown::Shown;
use crate::types::{Field, NO_ENTITY, RES_HEAD_WORDS, Storage, Type};
use serde::Deserialize;
use serde_json::Value as Json;
use throng_engine::internal::{Datum, Texts, excerpt, unknown_name};
use throng_engine::{Color, EntityId, Error, Result};

/// About the most that one word takes as a [`Datum`] or as a parsed JSON value, and as text.
pub const BYTES_A_WORD: usize = 192;

pub fn datum(value: Shown) -> Datum {
    let words = value.words;
    let member = |name: &str, datum| Datum::Object([(name.into(), datum)].into());
    let object = |fields: &mut dyn Iterator<Item = &Field>| {
        let members = fields.map(|field| match field.storage {
            Storage::Unsigned => {
                (field.name.as_str().into(), Datum::Integer(words[field.offset].into()))
            }
            _ => (field.name.as_str().into(), datum(value.field(field))),
        });
        Datum::Object(members.collect())
    };
    match value.ty {
        Type::Unit | Type::Never | Type::Unknown => Datum::Null,
        Type::Bool => Datum::Bool(bool::read(words)),
        Type::Int => Datum::Integer(i32::read(words).into()),
        Type::Number => Datum::F32(f32::read(words)),
        Type::Double => Datum::F64(f64::read(words)),
        Type::String => Datum::Text(value.texts.get(words[0])),
        Type::Color => Datum::Color(Color::from_hex(words[0])),
        Type::Entity | Type::Bound(_) => {
            value.entity().map_or(Datum::Null, |it| Datum::Integer(it.to_bits().cast_signed()))
        }
        Type::Enum(it) => Datum::Name(it.variants[words[0] as usize].as_str().into()),
        Type::Vec3 | Type::Array(..) | Type::List(_) => {
            Datum::List(value.items().map(datum).collect())
        }
        Type::Res(inner) if words[0] == 0 => member("ok", datum(value.part(inner, RES_HEAD_WORDS))),
        Type::Res(_) => member("error", datum(value.part(&Type::String, 1))),
        Type::Function(_) => object(&mut Field::of_function().iter()),
        Type::Struct(it) if it.is_bare => datum(value.field(&it.fields[0])),
        Type::Struct(it) => object(&mut it.own_fields()),
    }
}

/// Gives strings and lists their handles.
pub struct Reader<'a> {
    pub texts: &'a Texts,
    pub lists: &'a mut Lists,
}

impl Reader<'_> {
    pub fn value(&mut self, ty: &Type, json: &Json) -> Result<Vec<u32>> {
        let finite =
            |it: &f64| if *ty == Type::Number { (*it as f32).is_finite() } else { it.is_finite() };
        let words = match (ty, json) {
            (Type::Unit, Json::Null) => Some(Vec::new()),
            (Type::Bool, _) => json.as_bool().map(Word::to_vec),
            (Type::Int, _) => whole(json).and_then(|it| i32::try_from(it).ok()).map(Word::to_vec),
            (Type::Number, _) => json.as_f64().filter(finite).map(|it| (it as f32).to_vec()),
            (Type::Double, _) => json.as_f64().filter(finite).map(Word::to_vec),
            (Type::String, Json::String(text)) => Some(vec![self.texts.admit(text)?]),
            (Type::Color, _) => json.as_str().and_then(Color::parse).map(|it| vec![it.to_hex()]),
            (Type::Entity | Type::Bound(_), Json::Null) => Some(NO_ENTITY.into()),
            (Type::Entity | Type::Bound(_), _) => {
                EntityId::deserialize(json).ok().map(|it| it.to_bits().to_vec())
            }
            (Type::Enum(it), Json::String(name)) => {
                let unknown = || {
                    Error::invalid(unknown_name(
                        "variant",
                        name,
                        it.variants.iter().map(String::as_str),
                    ))
                };
                Some(vec![it.variants.iter().position(|it| it == name).ok_or_else(unknown)? as u32])
            }
            (Type::Vec3, Json::Array(items)) if items.len() == 3 => {
                Some(self.items(&Type::Number, items)?)
            }
            (Type::Array(item, len), Json::Array(items)) if items.len() == *len => {
                Some(self.items(item, items)?)
            }
            (Type::List(item), Json::Array(items)) => {
                self.lists.claim(items.len().saturating_mul(item.words().max(1)))?;
                let list = List { len: items.len(), words: self.items(item, items)? };
                Some(vec![self.lists.add(list)?])
            }
            (Type::Res(inner), _) if let Some(value) = json.get("ok") => {
                Some([vec![0; RES_HEAD_WORDS], self.value(inner, value)?].concat())
            }
            (Type::Res(inner), _) if let Some(message) = json.get("error") => Some(
                [vec![1], self.value(&Type::String, message)?, vec![0; inner.words()]].concat(),
            ),
            (Type::Function(_), Json::Object(_)) => {
                Some(self.fields(ty, &Field::of_function(), json)?)
            }
            (Type::Struct(it), _) if it.is_bare => Some(self.value(&it.fields[0].ty, json)?),
            (Type::Struct(it), Json::Object(_)) => Some(self.fields(ty, &it.fields, json)?),
            _ => None,
        };
        words.ok_or_else(|| {
            let given = match json {
                Json::Array(items) => format!("an array of {}", items.len()),
                Json::Object(_) => "an object".into(),
                _ => excerpt(&json.to_string()).into(),
            };
            Error::invalid(format!("expected {ty}, got {given}"))
        })
    }

    fn items(&mut self, item: &Type, items: &[Json]) -> Result<Vec<u32>> {
        let mut words = Vec::with_capacity(items.len() * item.words());
        for (index, json) in items.iter().enumerate() {
            words.extend(self.value(item, json).map_err(|error| error.at(index))?);
        }
        Ok(words)
    }

    /// Those that are left out keep their defaults.
    fn fields(&mut self, ty: &Type, fields: &[Field], object: &Json) -> Result<Vec<u32>> {
        let mut words = ty.zero();
        for (name, json) in object.as_object().into_iter().flatten() {
            let unknown = || {
                Error::invalid(unknown_name(
                    "field",
                    name,
                    fields.iter().map(|it| it.name.as_str()),
                ))
            };
            let field = fields.iter().find(|it| it.name == *name).ok_or_else(unknown)?;
            let value = match whole(json).and_then(|it| u32::try_from(it).ok()) {
                Some(bits) if field.storage == Storage::Unsigned => vec![bits],
                _ => self.value(&field.ty, json).map_err(|error| error.at(name))?,
            };
            words[field.offset..][..value.len()].copy_from_slice(&value);
        }
        Ok(words)
    }
}

fn whole(json: &Json) -> Option<i64> {
    json.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i64)
}
