//! A value with all that is needed to show it, and its text for `print`.

use crate::ir::Word;
use crate::lists::ListView;
use crate::types::{Field, LeafKind, RES_HEAD_WORDS, Storage, Type};
use std::fmt::{self, Write};
use throng_engine::internal::Texts;
use throng_engine::{Color, EntityId, Error, Result};

#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub ty: &'a Type,
    /// From its first on. More may follow its last.
    pub words: &'a [u32],
    pub texts: &'a Texts,
    pub lists: ListView<'a>,
}

impl<'a> Shown<'a> {
    pub fn part(self, ty: &'a Type, offset: usize) -> Self {
        Self { ty, words: &self.words[offset..], ..self }
    }

    pub fn field(self, field: &'a Field) -> Self {
        self.part(&field.ty, field.offset)
    }

    pub fn entity(self) -> Option<EntityId> {
        EntityId::from_bits(u64::read(self.words))
    }

    /// Of a vector, an array or a list.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let (ty, len, words) = match self.ty {
            Type::Vec3 => (&Type::Number, 3, self.words),
            Type::Array(item, len) => (&**item, *len, self.words),
            Type::List(item) => {
                let list = self.lists.get(self.words[0]);
                (&**item, list.len, &list.words[..])
            }
            _ => (self.ty, 0, self.words),
        };
        let width = ty.words();
        (0..len).map(move |index| Self { ty, words: &words[index * width..], ..self })
    }

    /// Refuses a number that is not finite, and adds the handles of its strings to `texts`.
    pub fn check(self, texts: &mut Vec<u32>) -> Result<()> {
        self.check_each(self.ty, &mut std::iter::once(self.words), texts)
    }

    fn check_each(
        self,
        ty: &Type,
        values: &mut dyn Iterator<Item = &'a [u32]>,
        texts: &mut Vec<u32>,
    ) -> Result<()> {
        let leaves = ty.leaves(Storage::Plain);
        for words in values {
            if !leaves.iter().all(|it| it.is_finite(words)) {
                return Err(Error::invalid("the value has a number that is not finite"));
            }
            texts.extend(
                leaves.iter().filter(|it| it.kind == LeafKind::Text).map(|it| words[it.word]),
            );
            if let Some((word, item)) = ty.list_word() {
                self.check_each(item, &mut self.lists.get(words[word]).items(), texts)?;
            }
        }
        Ok(())
    }
}

/// Some values in a row, as `print` and `text` give them.
pub fn join(types: &[Type], all: Shown, separator: &str, bytes_max: usize) -> Result<String> {
    let (mut out, mut offset) = (Bounded { text: String::new(), bytes_max }, 0);
    for (index, ty) in types.iter().enumerate() {
        let (separator, value) = (if index == 0 { "" } else { separator }, all.part(ty, offset));
        let written = match ty {
            Type::String => write!(out, "{separator}{}", value.texts.get(value.words[0])),
            _ => write!(out, "{separator}{value}"),
        };
        written.map_err(|_| {
            Error::limit(format!("this text would have over {} KiB", bytes_max >> 10))
        })?;
        offset += ty.words();
    }
    Ok(out.text)
}

struct Bounded {
    text: String,
    bytes_max: usize,
}

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fits = self.text.len() + text.len() <= self.bytes_max;
        fits.then(|| self.text.push_str(text)).ok_or(fmt::Error)
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.words;
        let comma = |index| if index == 0 { "" } else { ", " };
        match self.ty {
            Type::Unit | Type::Never | Type::Unknown => f.write_str("()"),
            Type::Bool => bool::read(words).fmt(f),
            Type::Int => i32::read(words).fmt(f),
            Type::Number => f32::read(words).fmt(f),
            Type::Double => f64::read(words).fmt(f),
            Type::String => write!(f, "{:?}", self.texts.get(words[0])),
            Type::Function(_) => f.write_str(&self.texts.get(words[0])),
            Type::Color => Color::from_hex(words[0]).fmt(f),
            Type::Entity | Type::Bound(_) => match self.entity() {
                Some(entity) => entity.fmt(f),
                None => f.write_str("none"),
            },
            Type::Enum(it) => f.write_str(&it.variants[words[0] as usize]),
            Type::Res(value) if words[0] == 0 => {
                write!(f, "Ok({})", self.part(value, RES_HEAD_WORDS))
            }
            Type::Res(_) => write!(f, "Err({})", self.part(&Type::String, 1)),
            Type::Vec3 | Type::Array(..) | Type::List(_) => {
                f.write_str("[")?;
                self.items()
                    .enumerate()
                    .try_for_each(|(index, it)| write!(f, "{}{it}", comma(index)))?;
                f.write_str("]")
            }
            Type::Struct(it) if it.fields.is_empty() => write!(f, "{} {{}}", it.name),
            Type::Struct(it) => {
                write!(f, "{} {{ ", it.name)?;
                for (index, field) in it.fields.iter().enumerate() {
                    write!(f, "{}{}: {}", comma(index), field.name, self.field(field))?;
                }
                f.write_str(" }")
            }
        }
    }
}
