//! What a query asks of each entity: the value at a path, or that of an expression.

use super::formula::{self, Formula, FormulaCompiler};
use crate::error::{Error, Result};
use crate::names::excerpt;
use crate::reflect::{DataType, Datum, Path, Scalar};
use crate::state::State;
use crate::store::{ComponentId, ComponentSet, WordAddress};
use std::sync::Arc;

#[derive(Clone)]
pub struct Attribute {
    /// An expression is named by its text, and is a record of its own.
    pub path: Path,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Origin {
    Stored(ComponentId),
    Computed(Arc<Formula>),
}

/// Where one scalar of an attribute comes from.
#[derive(Clone)]
pub struct Source {
    pub place: Place,
    pub scalar: Scalar,
}

#[derive(Clone)]
pub enum Place {
    Stored(WordAddress),
    /// With the word of its value.
    Computed(Arc<Formula>, usize),
}

impl Attribute {
    pub fn new(state: &State, compiler: FormulaCompiler, text: &str) -> Result<Self> {
        if is_path(text) {
            let (component, path) = state.registry.path(text)?;
            return Ok(Self { path, origin: Origin::Stored(component) });
        }
        let formula = compiler.compile(state, text).map_err(|error| error.at(excerpt(text)))?;
        let path = Path { name: text.into(), word: 0, data_type: formula.data_type.clone() };
        Ok(Self { path, origin: Origin::Computed(formula.into()) })
    }

    /// Refuses too many expressions before it compiles any.
    pub fn list(state: &State, compiler: FormulaCompiler, texts: &[String]) -> Result<Vec<Self>> {
        formula::check_count(texts.iter().filter(|it| !is_path(it)).count())?;
        texts.iter().map(|text| Self::new(state, compiler, text)).collect()
    }

    /// An entity that lacks any of them has no value.
    pub fn components(&self) -> ComponentSet {
        match &self.origin {
            Origin::Stored(component) => ComponentSet::of(&[*component]),
            Origin::Computed(formula) => formula.components,
        }
    }

    pub fn formula(&self) -> Option<&Arc<Formula>> {
        if let Origin::Computed(formula) = &self.origin { Some(formula) } else { None }
    }

    /// Its parts that are scalars or vectors of numbers.
    pub fn expanded(self) -> impl Iterator<Item = Self> {
        self.path.expanded().into_iter().map(move |path| Self { path, origin: self.origin.clone() })
    }

    /// One for each of its scalars.
    pub fn sources(&self, state: &State) -> impl Iterator<Item = Source> {
        self.path.leaves().into_iter().map(|leaf| {
            let place = match &self.origin {
                Origin::Stored(id) => Place::Stored(state.store.layout().locate(*id, leaf.word)),
                Origin::Computed(formula) => Place::Computed(formula.clone(), leaf.word),
            };
            Source { place, scalar: leaf.scalar }
        })
    }

    /// Refuses one that has parts.
    pub fn only_source(&self, state: &State) -> Result<Source> {
        let only = self.sources(state).next();
        only.filter(|_| matches!(self.path.data_type, DataType::Scalar(_))).ok_or_else(|| {
            Error::invalid(format!("{} is not one value; name a part of it", self.path.name))
        })
    }
}

/// Whether it is meant as one, and not as an expression.
pub fn is_path(text: &str) -> bool {
    Path::is_spelt_as_one(text.trim()) && text.trim() != "me"
}

impl Source {
    /// The value in `words`.
    pub fn datum(&self, state: &State, words: &[u32]) -> Datum {
        match (&self.scalar, &self.place) {
            (Scalar::Text, Place::Computed(formula, _)) => {
                Datum::Text(formula.literals.text(&state.texts, words[0]))
            }
            _ => self.scalar.datum(words, &state.texts),
        }
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Stored(a), Self::Stored(b)) => a == b,
            (Self::Computed(a, a_word), Self::Computed(b, b_word)) => {
                Arc::ptr_eq(a, b) && a_word == b_word
            }
            _ => false,
        }
    }
}
