//! Sorting rows into groups, by the values of one or more keys.

use super::span::{Span, SpanMask};
use super::tally::{Key, few_variants, key, lanes_of};
use crate::error::{Error, Result};
use crate::query::attribute::{Attribute, Source};
use crate::query::formula::FormulaCompiler;
use crate::reflect::{Datum, Number, Scalar};
use crate::state::State;
use crate::store::ComponentSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::sync::Arc;

pub const GROUPS_MAX: usize = 256;
const KEYS_MAX: usize = 4;
/// Up to this many groups, a vector scan for each is quicker than a look at every row.
const SCANS_MAX: u32 = 64;

/// The value of each key, and zeros for those that there are not.
pub type GroupKey = [Key; KEYS_MAX];
/// How many entities each group has.
pub type Sizes = FxHashMap<GroupKey, u64>;

pub struct Grouping {
    pub keys: Vec<Source>,
    /// An entity that lacks any of them is in no group.
    pub components: ComponentSet,
    /// The largest, once there are known to be too many.
    kept: Option<FxHashSet<GroupKey>>,
    /// How many that leaves out.
    pub others: u64,
}

impl Grouping {
    /// Also gives the keys as attributes.
    pub fn new(
        state: &State,
        compiler: FormulaCompiler,
        texts: &[String],
    ) -> Result<(Self, Vec<Attribute>)> {
        if texts.len() > KEYS_MAX {
            return Err(Error::limit(format!("there may be {KEYS_MAX} keys at most")));
        }
        let attributes = Attribute::list(state, compiler, texts)?;
        let keys = attributes.iter().map(|it| key_source(state, it)).collect::<Result<_>>()?;
        let each = attributes.iter().map(Attribute::components);
        let components = each.fold(ComponentSet::default(), ComponentSet::union);
        Ok((Self { keys, components, kept: None, others: 0 }, attributes))
    }

    /// The rows of `mask` that are in each group. If there are too many groups, it gives one too many.
    pub fn split(&self, span: &mut Span, mask: &SpanMask) -> Vec<(GroupKey, SpanMask)> {
        let variants = self.keys.iter().map(|it| few_variants(&it.scalar));
        if (1..=SCANS_MAX).contains(&variants.product()) {
            return self.split_by_scans(span, mask);
        }
        let mut masks = FxHashMap::default();
        self.for_each_row(span, mask, |row, key| {
            if masks.len() <= GROUPS_MAX && self.kept.as_ref().is_none_or(|it| it.contains(&key)) {
                masks.entry(key).or_insert_with(|| SpanMask::empty(mask.bits().len())).set(row);
            }
        });
        masks.into_iter().collect()
    }

    fn split_by_scans(&self, span: &mut Span, mask: &SpanMask) -> Vec<(GroupKey, SpanMask)> {
        let mut groups = vec![(GroupKey::default(), mask.clone())];
        for (nth, source) in self.keys.iter().enumerate() {
            let values = span.values(source);
            let parts = groups
                .iter()
                .flat_map(|it| (0..few_variants(&source.scalar)).map(move |variant| (it, variant)));
            let parts = parts.filter_map(|(whole, variant)| {
                let (mut key, mut rows) = whole.clone();
                key[nth] = [variant, 0];
                for (group, bits) in rows.bits_mut().iter_mut().enumerate() {
                    *bits &= lanes_of(variant, values, group);
                }
                (rows.count() > 0).then_some((key, rows))
            });
            groups = parts.collect();
        }
        groups
    }

    #[inline]
    pub fn for_each_row(
        &self,
        span: &mut Span,
        mask: &SpanMask,
        mut visit: impl FnMut(usize, GroupKey),
    ) {
        let mut rows = Vec::with_capacity(mask.count());
        mask.for_each_row(|row| rows.push((row, GroupKey::default())));
        for (nth, source) in self.keys.iter().enumerate() {
            let values = span.values(source);
            rows.iter_mut().for_each(|(row, keys)| keys[nth] = key(values, *row));
        }
        rows.into_iter().for_each(|(row, key)| visit(row, key));
    }

    /// Equal ones go by their labels, since the stored words of a string are not state.
    pub fn keep_largest(&mut self, state: &State, sizes: Sizes) {
        let ranked =
            sizes.into_iter().map(|(key, size)| (Reverse(size), self.label(state, &key), key));
        let mut ranked = Vec::from_iter(ranked);
        if ranked.len() > GROUPS_MAX {
            ranked.select_nth_unstable(GROUPS_MAX);
            self.others = ranked.drain(GROUPS_MAX..).len() as u64;
        }
        self.kept = Some(ranked.into_iter().map(|(.., key)| key).collect());
    }

    pub fn values(&self, state: &State, key: &GroupKey) -> impl Iterator<Item = Datum> {
        self.keys.iter().zip(key).map(|(source, words)| source.datum(state, words))
    }

    /// Of several keys, their values with commas between, each in quotes if it could mislead.
    pub fn label(&self, state: &State, key: &GroupKey) -> Arc<str> {
        let labels = Vec::from_iter(self.values(state, key).map(|it| it.label()));
        let quoted = |it: &Arc<str>| match it.contains([',', '"']) {
            true => serde_json::Value::from(&**it).to_string(),
            false => it.to_string(),
        };
        match &labels[..] {
            [only] => only.clone(),
            _ => Vec::from_iter(labels.iter().map(quoted)).join(",").into(),
        }
    }
}

fn key_source(state: &State, attribute: &Attribute) -> Result<Source> {
    let name = &attribute.path.name;
    let source = attribute.only_source(state)?;
    match source.scalar {
        Scalar::Number(Number::F32 | Number::F64, _) | Scalar::Angle(_) => {
            Err(Error::invalid(format!(
                "{name} is not an enum, a boolean, a string or an integer; `floor({name})` is one"
            )))
        }
        _ => Ok(source),
    }
}
