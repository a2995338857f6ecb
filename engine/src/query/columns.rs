//! Fields of many entities as [`Series`], for numpy and for tables.

use super::attribute::Attribute;
use super::list::Page;
use super::order::Order;
use super::selection::{Selection, Selector};
use super::values::Reader;
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::reflect::Series;
use crate::state::State;

/// Only memory limits how many entities it has.
pub struct Columns {
    /// How many are selected.
    pub total: usize,
    /// Those that were read.
    pub entities: Vec<EntityId>,
    /// By path or expression. A struct has one for each of its fields.
    pub series: Vec<(String, Series)>,
}

impl Columns {
    /// Of all the selected entities.
    pub fn of(state: &State, fields: &[String], selector: Selector) -> Result<Self> {
        Self::page_of(state, fields, selector, None, Page { offset: 0, limit: usize::MAX })
    }

    /// In the order that a [`Readout`](super::list::Readout) would have.
    pub fn page_of(
        state: &State,
        fields: &[String],
        mut selector: Selector,
        order: Option<&Order>,
        page: Page,
    ) -> Result<Self> {
        let attributes = Attribute::list(state, selector.compiler, fields)
            .map_err(|error| error.at("fields"))?;
        let (total, mut entities) = match selector.entities.take() {
            // There is nothing to select, and the reader finds any that is gone.
            Some(given) if selector.is_empty() && order.is_none() => (given.len(), given),
            given => page.ids(
                state,
                &Selector { entities: given, ..selector },
                order,
                Selection::ids_as_given,
            )?,
        };
        entities.truncate(page.offset.saturating_add(page.limit));
        entities.drain(..page.offset.min(entities.len()));
        let (mut reader, mut series) =
            (Reader::new(state, &entities)?, Vec::<(String, Series)>::new());
        let parts =
            attributes.into_iter().flat_map(|attribute| match attribute.path.data_type.shape() {
                Some(_) => vec![attribute],
                None => attribute.expanded().collect(),
            });
        for part in parts {
            let name = &part.path.name;
            if series.iter().all(|it| it.0 != *name) {
                let values = reader.values(&part)?.into_series();
                series.push((
                    name.clone(),
                    values.ok_or_else(|| Error::invalid(format!("{name} is no array")))?,
                ));
            }
        }
        Ok(Self { total, entities, series })
    }
}
