//! A copy of a world for other types, as when a program is reloaded.
//!
//! Types, fields and variants are matched by name. Unlike the loading of a save, this looks at the
//! values: it converts numbers, and only a variant that is in use can be lost.

use super::State;
use super::registry::{ActionKind, TypeRegistry};
use crate::components::{Builtin, Button, Slider};
use crate::error::{Error, Result};
use crate::memory;
use crate::reflect::{Description, Leaf, Number, Scalar, Value};
use crate::store::{ComponentId, ComponentSet, Slots, Table};
use std::collections::BTreeSet;
use std::sync::Arc;

struct Transfer<'a> {
    old: &'a State,
    new: State,
    /// The new handle of each old string.
    handles: Arc<[Option<u32>]>,
    /// Each is a path, or names what is lost in another way.
    losses: BTreeSet<String>,
    notes: Vec<String>,
}

/// What becomes of one old scalar.
struct Move<'a> {
    from: &'a Leaf,
    to: Option<(usize, Conversion)>,
}

enum Conversion {
    Copy,
    Lookup(Arc<[Option<u32>]>),
    Number(Number, Number),
}

impl State {
    /// The copy has no program. It comes with notes for the user, which say what was lost.
    pub(crate) fn transferred(
        &self,
        registry: Arc<TypeRegistry>,
        may_lose: bool,
    ) -> Result<(Self, Vec<String>)> {
        memory::claim(
            self.texts.bytes() + self.store.slots().generations().len() * Slots::SLOT_BYTES,
        )?;
        let mut new = Self::new(registry, self.seed, self.max_entities);
        (new.tick, new.draws, new.store) =
            (self.tick, self.draws, self.store.emptied(new.registry.layout().clone()));
        let texts = self.texts.all().into_iter().zip(self.used_texts());
        let handles =
            texts.map(|(text, is_used)| is_used.then(|| new.texts.intern(&text))).collect();
        let mut transfer =
            Transfer { old: self, new, handles, losses: BTreeSet::new(), notes: Vec::new() };
        transfer.resources();
        self.store.tables().try_for_each(|(_, table)| transfer.table(table))?;

        let Transfer { new, losses, mut notes, .. } = transfer;
        if !losses.is_empty() {
            const LISTED_MAX: usize = 12;
            let more = if losses.len() > LISTED_MAX { ", and more" } else { "" };
            let listed = Vec::from_iter(losses.into_iter().take(LISTED_MAX)).join(", ") + more;
            if !may_lose {
                return Err(Error::invalid(format!(
                    "this would lose the values of {listed}; `force` allows that"
                )));
            }
            notes.push(format!("the values of {listed} are lost"));
        }
        new.check_every_row().map(|()| (new, notes))
    }
}

impl<'a> Transfer<'a> {
    /// One that still has its defaults has nothing to lose.
    fn resources(&mut self) {
        let (registry, old) = (self.new.registry.clone(), self.old);
        for (from, record) in old.registry.resource_descriptions().zip(&old.resources) {
            let Some(record) = record else { continue };
            let is_changed = |leaf: &Leaf| {
                (leaf.word..leaf.word + leaf.scalar.words())
                    .any(|it| record[it] != from.default[it])
            };
            let Some((index, to)) = counterpart(from, registry.resource_descriptions()) else {
                self.losses.extend(
                    from.stored_leaves.iter().any(is_changed).then(|| from.name.to_string()),
                );
                continue;
            };
            let (mut words, mut defaults) = (to.default.clone(), to.default.clone());
            for step in self.moves(from, to) {
                step.apply(&from.default, &mut defaults);
                if !step.apply(record, &mut words) && is_changed(step.from) {
                    self.losses.insert(step.path(from));
                }
            }
            if defaults != to.default {
                self.notes.push(format!(
                    "{} keeps its values, although its defaults have changed",
                    to.name
                ));
            }
            self.new.resources[index] = Some(words);
        }
    }

    fn table(&mut self, table: &Table) -> Result<()> {
        let (registry, old) = (self.new.registry.clone(), self.old);
        let mut parts = Vec::new();
        for (id, from) in table.components().iter().map(|it| (it, old.registry.description(it))) {
            match counterpart(from, registry.components().iter()) {
                Some((index, to)) => {
                    parts.push((ComponentId(index as u8), to, id, from, self.moves(from, to)))
                }
                None => _ = self.losses.insert(from.name.to_string()),
            }
        }
        parts.sort_by_key(|it| it.0);
        self.new.store.claim_rows(parts.iter().map(|it| it.0).collect(), table.len())?;
        let (mut records, mut record, mut lost) = (Vec::new(), Vec::new(), BTreeSet::new());
        for row in 0..table.len() {
            let mut components = ComponentSet::default();
            records.clear();
            for (part, (component, to, id, from, moves)) in parts.iter().enumerate() {
                let start = records.len();
                records.extend(&to.default);
                record.resize(from.words(), 0);
                table.read_into(*id, row, &mut record);
                for (index, step) in moves.iter().enumerate() {
                    lost.extend(
                        (!step.apply(&record, &mut records[start..])).then_some((part, index)),
                    );
                }
                match self.missing_action(*component, &records[start..]) {
                    Some(action) => {
                        self.losses.insert(format!("each {} with the action {action:?}", to.name));
                        records.truncate(start);
                    }
                    None => components = components.with(*component),
                }
            }
            self.new.store.insert(Some(table.id(row)), components, &records);
        }
        self.losses
            .extend(lost.into_iter().map(|(part, index)| parts[part].4[index].path(parts[part].3)));
        Ok(())
    }

    fn missing_action(&self, component: ComponentId, record: &[u32]) -> Option<String> {
        let (name, kind) = match component {
            Button::ID => (Button::load(record, &self.new.texts).action.0, ActionKind::Button),
            Slider::ID => (Slider::load(record, &self.new.texts).action.0, ActionKind::Slider),
            _ => return None,
        };
        (self.new.registry.actions.get(name.as_str()) != Some(&kind)).then_some(name)
    }

    fn moves(&self, from: &'a Description, to: &Description) -> Vec<Move<'a>> {
        let moves = from.stored_leaves.iter().map(|from| {
            let leaf = to.stored_leaves.iter().find(|it| it.suffix == from.suffix);
            Move {
                from,
                to: leaf.and_then(|it| Some((it.word, self.conversion(&from.scalar, &it.scalar)?))),
            }
        });
        moves.collect()
    }

    fn conversion(&self, from: &Scalar, to: &Scalar) -> Option<Conversion> {
        Some(match (from, to) {
            (Scalar::Text, Scalar::Text) => Conversion::Lookup(self.handles.clone()),
            (Scalar::Enum(old), Scalar::Enum(new)) => {
                let places =
                    old.iter().map(|name| Some(new.iter().position(|it| it == name)? as u32));
                Conversion::Lookup(places.collect())
            }
            (Scalar::Number(old, _), Scalar::Number(new, _)) if old != new => {
                Conversion::Number(*old, *new)
            }
            _ if std::mem::discriminant(from) == std::mem::discriminant(to) => Conversion::Copy,
            _ => return None,
        })
    }
}

impl Move<'_> {
    /// Says whether the value is kept. If not, the new record keeps its default or the nearest number.
    fn apply(&self, old: &[u32], new: &mut [u32]) -> bool {
        let Some((word, conversion)) = &self.to else { return false };
        let (old, new) = (&old[self.from.word..][..self.from.scalar.words()], &mut new[*word..]);
        match conversion {
            Conversion::Copy => new[..old.len()].copy_from_slice(old),
            Conversion::Lookup(table) => {
                return table[old[0] as usize].map(|it| new[0] = it).is_some();
            }
            Conversion::Number(from, to) => {
                let (number, range) = (from.decode(old), to.range());
                to.encode(number.clamp(*range.start(), *range.end()), new);
                return to.decode(new) == number;
            }
        }
        true
    }

    /// An array or a vector counts once.
    fn path(&self, owner: &Description) -> String {
        let fields = self.from.suffix.split('.').take_while(|it| it.parse::<usize>().is_err());
        format!("{}{}", owner.name, Vec::from_iter(fields).join("."))
    }
}

/// The same Rust type, or else a type made at run time that has its name.
fn counterpart<'a>(
    old: &Description,
    types: impl Iterator<Item = &'a Description> + Clone,
) -> Option<(usize, &'a Description)> {
    let same = types
        .clone()
        .enumerate()
        .find(|(_, it)| old.type_id.is_some() && it.type_id == old.type_id);
    same.or_else(|| types.enumerate().find(|(_, it)| it.type_id.is_none() && it.name == old.name))
}
