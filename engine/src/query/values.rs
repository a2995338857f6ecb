//! One attribute of each of some entities, copied out of the world.

use super::attribute::{Attribute, Origin};
use super::formula::Formula;
use super::selection::{block_of, masks_of};
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::huge_pages;
use crate::lanes::LANES;
use crate::memory;
use crate::reflect::{DataType, Datum, Path, Scalar, Series, Texts};
use crate::state::State;
use crate::store::{BLOCK_ROWS, ComponentId, Location, Runs};
use rayon::prelude::*;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;
use std::sync::Arc;

const TEXT_BYTES_MAX: usize = 256 << 20;

/// One field of many entities. It is a copy of the stored words, which become values only as they
/// are written out.
#[derive(Clone)]
pub struct Values {
    data_type: DataType,
    words: Vec<u32>,
    /// Unless all are.
    present: Option<Vec<bool>>,
    texts: Arc<Texts>,
}

impl Values {
    /// Each entity's value.
    pub fn iter(&self) -> impl Iterator<Item = Datum> {
        self.words.chunks(self.data_type.words()).enumerate().map(|(place, words)| {
            let is_present = self.present.as_ref().is_none_or(|it| it[place]);
            if is_present { self.data_type.datum(words, &self.texts) } else { Datum::Null }
        })
    }

    /// `None` if the values have fields.
    pub(super) fn into_series(self) -> Option<Series> {
        Some(Series {
            present: self.present,
            ..Series::of_words(&self.data_type, self.words, &self.texts)?
        })
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

pub struct Reader<'a> {
    state: &'a State,
    runs: Runs,
    count: usize,
    /// Only the strings that were read, so that the result can outlive the world's.
    texts: Arc<Texts>,
    text_bytes: usize,
}

impl<'a> Reader<'a> {
    pub fn new(state: &'a State, entities: &[EntityId]) -> Result<Self> {
        let runs = Runs::of(&state.store, entities).map_err(Error::no_entity)?;
        Ok(Self { state, runs, count: entities.len(), texts: Texts::new().into(), text_bytes: 0 })
    }

    pub fn values(&mut self, attribute: &Attribute) -> Result<Values> {
        let (Attribute { path, origin }, State { store, texts, .. }) = (attribute, self.state);
        let (width, components) = (path.data_type.words(), attribute.components());
        memory::claim(self.count * width * size_of::<u32>())?;
        let mut words = vec![0; self.count * width];
        huge_pages::ask_for(words.as_ptr(), words.len());
        match origin {
            Origin::Stored(component) => self.gather(*component, path, &mut words),
            Origin::Computed(formula) => self.compute(formula, &mut words)?,
        }
        let leaves = path.data_type.stored_leaves();
        for leaf in leaves.iter().filter(|it| matches!(it.scalar, Scalar::Text)) {
            for handle in words.iter_mut().skip(leaf.word).step_by(width) {
                let text = match origin {
                    Origin::Stored(_) => texts.get(*handle),
                    Origin::Computed(formula) => formula.literals.text(texts, *handle),
                };
                self.text_bytes += text.len();
                check_text_bytes(self.text_bytes)?;
                *handle = self.texts.intern(&text);
            }
        }
        let has_value = |it: Location| store.table(it.table).components().has_all(components);
        let is_any_missing = !self.runs.iter().all(|run| has_value(run.first));
        let present = is_any_missing.then(|| self.runs.locations().map(has_value).collect());
        Ok(Values { data_type: path.data_type.clone(), words, present, texts: self.texts.clone() })
    }

    fn gather(&self, component: ComponentId, path: &Path, words: &mut [u32]) {
        let (store, width) = (&self.state.store, path.data_type.words());
        let sources = (path.word..path.word + width).map(|it| store.layout().locate(component, it));
        self.runs.gather(store, &Vec::from_iter(sources), words);
    }

    fn compute(&self, formula: &Formula, words: &mut [u32]) -> Result<()> {
        let (store, width) = (&self.state.store, formula.width());
        let locations = Vec::from_iter(self.runs.locations());
        let mut masks = masks_of(&locations);
        masks.retain(|(table, _), _| formula.fits(store.table(*table)));
        memory::claim(masks.len() * BLOCK_ROWS * width * size_of::<u32>())?;
        let blocks = masks.into_par_iter().map(|(id @ (table, block), mask)| {
            let mut packs = Vec::new();
            formula.append(self.state, (store.table(table), block), &mask, &mut packs)?;
            Ok((id, packs))
        });
        let blocks: BTreeMap<_, _> =
            blocks.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
        for (location, record) in locations.iter().zip(words.chunks_mut(width)) {
            let Some(packs) = blocks.get(&block_of(*location)) else { continue };
            let row = location.row() % BLOCK_ROWS;
            let group = &packs[row / LANES * width..];
            record.iter_mut().zip(group).for_each(|(word, pack)| *word = pack[row % LANES]);
        }
        Ok(())
    }
}

/// Entities may share one long string, which a reply repeats for each.
pub fn check_text_bytes(bytes: usize) -> Result<()> {
    if bytes > TEXT_BYTES_MAX {
        let mebibytes = TEXT_BYTES_MAX >> 20;
        return Err(Error::limit(format!("one read may give {mebibytes} MiB of strings at most")));
    }
    Ok(())
}
