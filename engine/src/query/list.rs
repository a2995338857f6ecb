//! The selected entities one by one: all of their components, or some fields.

use super::attribute::Attribute;
use super::order::Order;
use super::selection::{Selection, Selector};
use super::values::{Reader, Values, check_text_bytes};
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::names::Name;
use crate::reflect::Datum;
use crate::state::State;
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeMap;

const LISTED_MAX: usize = 10_000;
const READ_MAX: usize = 1_000_000;
const READ_WITHOUT_LIMIT_MAX: usize = 10_000;
/// Bounds the memory that one reply can take.
const READ_WORDS_MAX: usize = 32_000_000;

/// A stretch of a long list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Page {
    /// How many items to pass over.
    pub offset: usize,
    /// How many to give at most.
    pub limit: usize,
}

impl Page {
    /// Refuses a `limit` above `limit_max`.
    pub fn of<T>(self, items: &[T], limit_max: usize) -> Result<&[T]> {
        if self.limit > limit_max {
            return Err(Error::limit(format!(
                "limit: expected {limit_max} at most, got {}",
                self.limit
            )));
        }
        let rest = items.get(self.offset..).unwrap_or_default();
        Ok(&rest[..rest.len().min(self.limit)])
    }

    /// How many entities are selected, and at least those up to its end.
    pub(super) fn ids<'a>(
        self,
        state: &'a State,
        selector: &Selector,
        order: Option<&Order>,
        unordered: fn(&Selection<'a>) -> Vec<EntityId>,
    ) -> Result<(usize, Vec<EntityId>)> {
        match order {
            Some(order) => order.first(state, selector, self.offset.saturating_add(self.limit)),
            None => {
                Selection::new(state, selector).map(|it| unordered(&it)).map(|it| (it.len(), it))
            }
        }
    }
}

/// A page of entities.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Listing {
    /// How many are selected.
    pub total: usize,
    /// How many of those come before this page.
    pub offset: usize,
    /// By ascending slot, unless an order was given.
    pub entities: Vec<Listed>,
}

/// One entity of a [`Listing`].
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Listed {
    /// Its id.
    pub entity: EntityId,
    /// `{Name: value}` for each of its reflected components.
    #[schemars(with = "BTreeMap<String, Datum>")]
    pub components: Datum,
    /// The names of its unreflected ones.
    pub other_components: Vec<Name>,
}

/// Some fields of many entities.
#[derive(Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Readout {
    /// The world's tick.
    pub tick: u64,
    /// How many entities are selected.
    pub total: usize,
    /// Those that were read.
    pub entities: Vec<EntityId>,
    /// For each field, a value for each of `entities`. It is null if the entity lacks the component.
    #[schemars(with = "BTreeMap<String, Vec<Datum>>")]
    pub fields: BTreeMap<String, Values>,
}

impl Listing {
    /// A page of the selected entities, of 10,000 at most.
    pub fn of(
        state: &State,
        selector: &Selector,
        order: Option<&Order>,
        page: Page,
    ) -> Result<Self> {
        let (total, ids) = page.ids(state, selector, order, Selection::ids)?;
        let mut text_bytes = 0;
        let entities = page.of(&ids, LISTED_MAX)?.iter().map(|&entity| {
            let all = state.store.table(state.locate(entity)?.table).components();
            let components = state.get(entity)?;
            text_bytes += components.text_bytes();
            check_text_bytes(text_bytes)?;
            Ok(Listed {
                entity,
                components,
                other_components: state.registry.unreflected_names(all),
            })
        });
        Ok(Self { total, offset: page.offset, entities: entities.collect::<Result<_>>()? })
    }
}

impl Readout {
    /// The values of some paths or expressions, for up to a million of the selected entities. More than 10,000
    /// need a `limit`.
    pub fn of(
        state: &State,
        fields: &[String],
        selector: &Selector,
        order: Option<&Order>,
        offset: usize,
        limit: Option<usize>,
    ) -> Result<Self> {
        let attributes = Attribute::list(state, selector.compiler, fields);
        let attributes: BTreeMap<_, _> =
            fields.iter().zip(attributes.map_err(|error| error.at("fields"))?).collect();
        let page = Page { offset, limit: limit.unwrap_or(READ_WITHOUT_LIMIT_MAX) };
        let (total, ids) = page.ids(state, selector, order, Selection::ids_as_given)?;
        if limit.is_none() && total > READ_WITHOUT_LIMIT_MAX {
            return Err(Error::limit(format!(
                "{total} entities match; over {READ_WITHOUT_LIMIT_MAX} need a limit"
            )));
        }
        let entities = page.of(&ids, READ_MAX)?.to_vec();
        let words: usize = attributes.values().map(|it| it.path.data_type.words()).sum();
        if words * entities.len() > READ_WORDS_MAX {
            return Err(Error::limit(format!(
                "one read may give {READ_WORDS_MAX} numbers at most; ask for fewer fields or a lower limit"
            )));
        }
        let mut reader = Reader::new(state, &entities)?;
        let fields =
            attributes.into_iter().map(|(text, it)| Ok((text.clone(), reader.values(&it)?)));
        Ok(Self { tick: state.tick, total, fields: fields.collect::<Result<_>>()?, entities })
    }
}
