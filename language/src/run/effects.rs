//! What a parallel system does to others: kept as words while it runs, and done when it has ended.

use super::operands::Operands;
use super::questions::RandomKey;
use super::sequential::{Sequential, WorldHost};
use crate::compiled::{Effect, EffectKind, PROVISIONAL_ID, Parallel, Sum};
use crate::ir::{Site, Word};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use throng_engine::internal::{Origin, State};
use throng_engine::{EntityId, Error, Random, Result, memory};

/// The effects of one batch of entities. Each entity's are in the order that it asked for them.
#[derive(Default)]
pub struct Effects {
    entries: Vec<Entry>,
    words: Vec<u32>,
    /// By the number of the effect, the total of its terms.
    totals: Vec<i64>,
    /// How many words they have grown by since that was last taken.
    weight_words: usize,
}

#[derive(Clone, Copy)]
struct Entry {
    entity: EntityId,
    effect: u32,
    /// Of its words.
    start: u32,
    len: u32,
}

impl Effects {
    #[inline]
    pub fn add(&mut self, entity: EntityId, effect: usize, operands: &impl Operands) -> Result<()> {
        memory::reserve(&mut self.entries, 1)?;
        memory::reserve(&mut self.words, operands.rest(0).len())?;
        let (start, len) = (self.words.len() as u32, operands.rest(0).len());
        self.entries.push(Entry { entity, effect: effect as u32, start, len: len as u32 });
        self.words.extend(operands.rest(0));
        self.weight_words += len + size_of::<Entry>() / size_of::<u32>();
        Ok(())
    }

    #[inline]
    pub fn add_term(&mut self, effect: usize, term: u32) {
        if self.totals.len() <= effect {
            self.totals.resize(effect + 1, 0);
        }
        self.totals[effect] += i64::from(term.cast_signed());
    }

    pub fn weight_words(&self) -> usize {
        self.weight_words
    }

    pub fn take_weight_words(&mut self) -> usize {
        std::mem::take(&mut self.weight_words)
    }

    /// By slot, so that the batches only have to be merged.
    pub fn sorted(mut self) -> Self {
        self.entries.sort_by_key(|it| it.entity.slot());
        self
    }

    fn words(&self, entry: &Entry) -> &[u32] {
        &self.words[entry.start as usize..][..entry.len as usize]
    }
}

pub struct Replay<'a> {
    pub system: &'a Parallel,
    pub effects: &'a [Effect],
    pub origin: Origin,
    pub key: RandomKey,
}

impl Replay<'_> {
    /// By ascending slot. An error comes with the entity whose effect it was.
    pub fn run(
        &self,
        batches: &[Effects],
        sequential: &mut Sequential,
    ) -> Result<(), (Option<EntityId>, Error)> {
        let (mut order, mut doomed) = (Vec::new(), FxHashSet::default());
        let count = batches.iter().map(|it| it.entries.len()).sum::<usize>();
        // The merge takes half as much again, and a doomed id or a claim about as much as an entry.
        memory::claim(count * 4 * size_of::<Entry>()).map_err(|error| (None, error))?;
        order.reserve_exact(count);
        for (effects, batch) in batches.iter().zip(0u32..) {
            for (entry, index) in effects.entries.iter().zip(0u32..) {
                order.push((entry.entity.slot(), batch, index));
                if self.effects[entry.effect as usize].kind == EffectKind::Despawn {
                    doomed.insert(u64::read(effects.words(entry)));
                }
            }
        }
        if !order.is_sorted_by_key(|it| it.0) {
            order.par_sort_by_key(|it| it.0);
        }

        let (mut spawned, mut words, mut claims) = (Vec::new(), Vec::new(), Vec::new());
        let mut done = 0;
        for of_entity in order.chunk_by(|a, b| a.0 == b.0) {
            let effects = &batches[of_entity[0].1 as usize];
            let entity = effects.entries[of_entity[0].2 as usize].entity;
            let blame = |error| (Some(entity), error);
            spawned.clear();
            for entry in of_entity.iter().map(|it| &effects.entries[it.2 as usize]) {
                self.prefetch(sequential.world.state, batches, &order[done..]);
                done += 1;
                let Effect { routine, kind, id_words, .. } = &self.effects[entry.effect as usize];
                effects.words(entry).clone_into(&mut words);
                id_words.iter().for_each(|at| _ = make_real(&mut words[*at..], &spawned));
                match kind {
                    EffectKind::OnEntity(_) if doomed.contains(&u64::read(&words)) => continue,
                    // It may have been provisional until now.
                    EffectKind::Despawn if !spawned.is_empty() => {
                        _ = doomed.insert(u64::read(&words))
                    }
                    EffectKind::Claim => {
                        claims.extend(
                            EntityId::from_bits(u64::read(&words)).map(|target| (entity, target)),
                        );
                        continue;
                    }
                    _ => {}
                }
                let mut outputs = sequential.run(*routine, words.iter().copied()).map_err(blame)?;
                spawned.extend(outputs.next().zip(outputs.next()).map(<[u32; 2]>::from));
            }
            if !spawned.is_empty() {
                self.mend_own_ids(sequential.world.state, entity, &spawned).map_err(blame)?;
            }
        }
        if self.system.claims {
            self.draw_winners(sequential.world.state, &claims);
        }
        self.add_sums(batches, sequential).map_err(|error| (None, error))
    }

    /// Targets lie anywhere, so the two loads that lead to each are begun some effects ahead.
    #[inline(always)]
    fn prefetch(&self, state: &State, batches: &[Effects], waiting: &[(u32, u32, u32)]) {
        const AHEAD: usize = 4;
        let target = |nth: usize| {
            let &(_, batch, index) = waiting.get(nth)?;
            let (effects, index) = (&batches[batch as usize], index as usize);
            let component = match self.effects[effects.entries[index].effect as usize].kind {
                EffectKind::OnEntity(component) => Some(component),
                EffectKind::Despawn => None,
                _ => return None,
            };
            Some((
                EntityId::from_bits(u64::read(effects.words(&effects.entries[index])))?,
                component,
            ))
        };
        target(2 * AHEAD).inspect(|(entity, _)| state.prefetch_location(*entity));
        target(AHEAD).inspect(|(entity, component)| state.prefetch_records(*entity, *component));
    }

    /// Of each target's claimants that are still alive, the one with the lowest random number wins.
    fn draw_winners(&self, state: &mut State, claims: &[(EntityId, EntityId)]) {
        let mut best = FxHashMap::with_capacity_and_hasher(claims.len(), Default::default());
        for &(claimant, target) in claims.iter().filter(|it| state.is_alive(it.0)) {
            let drawn =
                (Random::keyed(&[u64::read(&self.key), claimant.to_bits()]).bits(), claimant);
            best.entry(target).and_modify(|it| *it = drawn.min(*it)).or_insert(drawn);
        }
        state.wins = best.into_iter().map(|(target, (_, winner))| (winner, target)).collect();
    }

    fn add_sums(&self, batches: &[Effects], sequential: &mut Sequential) -> Result<()> {
        let mut totals = BTreeMap::<_, (i128, Site)>::new();
        for (total, effect) in batches.iter().flat_map(|it| it.totals.iter().zip(self.effects)) {
            if let Some(Sum { resource, word, sign, site, .. }) = effect.sum.filter(|_| *total != 0)
            {
                let (all, first_site) = totals.entry((resource, word)).or_insert((0, site));
                (*all, *first_site) =
                    (*all + i128::from(sign * total), Site(site.0.min(first_site.0)));
            }
        }
        let WorldHost { state, running, .. } = &mut sequential.world;
        totals.into_iter().try_for_each(|((resource, word), (total, site))| {
            let old =
                state.resource_records()[resource].as_ref().map_or(0, |it| it[word].cast_signed());
            let new = i32::try_from(total + i128::from(old))
                .map_err(|_| Error::invalid(format!("{old} + {total} overflows an Int")));
            let origin = Origin { site: site.0, ..self.origin };
            let written = new
                .and_then(|it| state.write_resource(resource, word, &[it.cast_unsigned()], origin));
            written.map_err(|error| running.compiled.explain(site, error))
        })
    }

    fn mend_own_ids(
        &self,
        state: &mut State,
        entity: EntityId,
        spawned: &[[u32; 2]],
    ) -> Result<()> {
        for &(component, word) in &self.system.written_ids {
            let Ok(record) = state.record(entity, component) else { continue };
            let mut id = [record.word(word), record.word(word + 1)];
            if make_real(&mut id, spawned) {
                state.write_record(entity, component, word, &id, self.origin)?;
            }
        }
        Ok(())
    }
}

/// Says whether the id that `words` begin with was provisional.
fn make_real(words: &mut [u32], spawned: &[[u32; 2]]) -> bool {
    let real = spawned
        .get((words[0] ^ PROVISIONAL_ID[0]) as usize)
        .filter(|_| words[1] == PROVISIONAL_ID[1]);
    real.inspect(|real| words[..2].copy_from_slice(*real)).is_some()
}
