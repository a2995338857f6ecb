//! All that is known of one component, resource or event type.

use super::data_type::{DataType, Field, Leaf, Number, Scalar};
use super::datum::Datum;
use super::generator::Generators;
use super::packed::JsonRef;
use super::patch::Patch;
use super::texts::Texts;
use super::value::Reflect;
use super::words::join_words;
use crate::entity::EntityId;
use crate::error::{Error, Result, catch_panic};
use crate::names::Name;
use std::any::TypeId;
use std::sync::Arc;

/// A rule over a whole value.
pub type RecordCheck = Arc<dyn Fn(&[u32], &Texts) -> Result<(), String> + Send + Sync>;

#[derive(Clone)]
pub struct Description {
    pub name: Name,
    pub about: String,
    /// `None` for a type that was made at run time.
    pub type_id: Option<TypeId>,
    pub reflected: bool,
    pub data_type: DataType,
    pub column_widths: Vec<usize>,
    pub default: Box<[u32]>,
    pub stored_leaves: Vec<Leaf>,
    pub whole_check: Option<RecordCheck>,
}

impl Description {
    pub fn of<T: Reflect + Default>(texts: &Texts) -> Self {
        let mut default = vec![0; T::WORDS].into_boxed_slice();
        T::default().store(&mut default, texts);
        let check: RecordCheck = Arc::new(|record, texts| T::load(record, texts).check_rules());
        Self {
            name: T::NAME.into(),
            about: T::ABOUT.into(),
            type_id: Some(TypeId::of::<T>()),
            column_widths: T::COLUMN_WIDTHS.into(),
            reflected: T::REFLECTED,
            data_type: T::data_type(),
            default,
            stored_leaves: T::data_type().stored_leaves(),
            whole_check: T::HAS_RULES.then_some(check),
        }
    }

    pub fn words(&self) -> usize {
        self.default.len()
    }

    /// The words of the record that are handles of strings.
    pub fn text_words(&self) -> impl Iterator<Item = usize> {
        self.stored_leaves.iter().filter(|it| matches!(it.scalar, Scalar::Text)).map(|it| it.word)
    }

    pub fn datum(&self, record: &[u32], texts: &Texts) -> Datum {
        self.data_type.datum(record, texts)
    }

    pub fn patch(&self, json: JsonRef, texts: &Texts, generators: Generators) -> Result<Patch> {
        Patch::compile((&self.name, &self.data_type, 0), json, texts, generators)
    }

    /// Refuses a patch that would make a new value without one of its required fields.
    pub fn check_complete(&self, patch: &Patch) -> Result<()> {
        let DataType::Struct(fields) = &self.data_type else { return Ok(()) };
        let is_given = |field: &Field| {
            field.data_type.leaves().iter().all(|it| patch.sets(field.offset + it.word))
        };
        match fields.iter().find(|field| field.required && !is_given(field)) {
            Some(field) => Err(Error::invalid(format!("{}.{} is required", self.name, field.name))),
            None => Ok(()),
        }
    }

    /// Refuses a record with a value out of range, or one that breaks the type's own rule.
    pub fn check(&self, record: &[u32], texts: &Texts) -> Result<()> {
        self.check_words(0, record)?;
        self.check_whole(record, texts)
    }

    /// Refuses a value out of range among some of a record's words, which begin at `first`.
    pub fn check_words(&self, first: usize, words: &[u32]) -> Result<()> {
        let leaves =
            &self.stored_leaves[self.stored_leaves.partition_point(|it| it.word < first)..];
        for Leaf { suffix, word, scalar } in
            leaves.iter().take_while(|it| it.word < first + words.len())
        {
            if !scalar.admits(&words[word - first..]) {
                let complaint = scalar.complaint(&words[word - first..]);
                return Err(Error::invalid(format!("{}{suffix}: {complaint}", self.name)));
            }
        }
        Ok(())
    }

    /// Refuses a record that breaks the type's own rule.
    pub fn check_whole(&self, record: &[u32], texts: &Texts) -> Result<()> {
        let Some(check) = &self.whole_check else { return Ok(()) };
        let checked = catch_panic(|| check(record, texts).map_err(Error::invalid));
        checked.map_err(|error| Error::invalid(error.message).at(&self.name))
    }
}

impl Scalar {
    #[inline]
    pub(crate) fn admits(&self, words: &[u32]) -> bool {
        match self {
            // The ends are rounded as the value was, so that a typed 0.1 is within 0.1..=1.
            Self::Number(Number::F32, range) => {
                (*range.start() as f32..=*range.end() as f32).contains(&f32::from_bits(words[0]))
            }
            Self::Number(number, range) => range.contains(&number.decode(words)),
            Self::Bool => words[0] <= 1,
            Self::Enum(names) => (words[0] as usize) < names.len(),
            Self::Color => words[0] <= 0xff_ffff,
            Self::Entity { optional } => match join_words(words) {
                Self::NO_ENTITY => *optional,
                bits => EntityId::from_bits(bits).is_some(),
            },
            Self::Text | Self::Angle(_) => true,
        }
    }

    pub(super) fn complaint(&self, words: &[u32]) -> String {
        let number = self.number(words);
        match self {
            Self::Number(_, range) if number.is_finite() => {
                let [min, max, number] = [*range.start(), *range.end(), number]
                    .map(|it| self.number_datum(it).to_json());
                format!("expected a number from {min} to {max}, got {number}")
            }
            Self::Number(..) => format!("expected a finite number, got {number}"),
            Self::Entity { .. } => "expected an entity".into(),
            _ => format!("{number} is not a value of this type"),
        }
    }
}
