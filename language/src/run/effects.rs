//! What a parallel system does to others: kept as words while it runs, and done when it has ended.

use super::operands::Operands;
use super::sequential::Sequential;
use crate::compiled::{Effect, EffectKind, OwnWord, PROVISIONAL_ID};
use crate::ir::Word;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use throng_engine::internal::{Origin, State};
use throng_engine::{EntityId, Error, Result, memory};

/// The effects of one block's entities. Each entity's are in the order that it asked for them.
#[derive(Default)]
pub struct Effects {
    entries: Vec<Entry>,
    words: Vec<u32>,
}

struct Entry {
    entity: EntityId,
    effect: u32,
    /// Of its words.
    start: u32,
}

impl Effects {
    #[inline]
    pub fn add(&mut self, entity: EntityId, effect: usize, operands: &impl Operands) -> Result<()> {
        memory::reserve(&mut self.entries, 1)?;
        memory::reserve(&mut self.words, operands.rest(0).len())?;
        self.entries.push(Entry { entity, effect: effect as u32, start: self.words.len() as u32 });
        self.words.extend(operands.rest(0));
        Ok(())
    }

    /// What they take.
    pub fn weight_words(&self) -> usize {
        self.words.len() + size_of_val(&*self.entries) / size_of::<u32>()
    }

    fn words(&self, index: usize) -> &[u32] {
        let end = self.entries.get(index + 1).map_or(self.words.len(), |it| it.start as usize);
        &self.words[self.entries[index].start as usize..end]
    }
}

pub struct Replay<'a> {
    pub effects: &'a [Effect],
    /// Where the system's own entities may have stored provisional ids.
    pub written_ids: &'a [OwnWord],
    pub origin: Origin,
}

impl Replay<'_> {
    /// By ascending slot. An error comes with the entity whose effect it was.
    pub fn run(
        &self,
        blocks: &[Effects],
        sequential: &mut Sequential,
    ) -> Result<(), (Option<EntityId>, Error)> {
        let (mut order, mut doomed) = (Vec::new(), FxHashSet::default());
        let count = blocks.iter().map(|it| it.entries.len()).sum();
        memory::reserve(&mut order, count).map_err(|error| (None, error))?;
        for (effects, block) in blocks.iter().zip(0u32..) {
            for (entry, index) in effects.entries.iter().zip(0u32..) {
                order.push((entry.entity.slot(), block, index));
                if self.effects[entry.effect as usize].kind == EffectKind::Despawn {
                    doomed.insert(u64::read(effects.words(index as usize)));
                }
            }
        }
        order.par_sort_unstable();

        let (mut spawned, mut words) = (Vec::new(), Vec::new());
        for of_entity in order.chunk_by(|a, b| a.0 == b.0) {
            let entity = blocks[of_entity[0].1 as usize].entries[of_entity[0].2 as usize].entity;
            let blame = |error| (Some(entity), error);
            spawned.clear();
            for &(_, block, index) in of_entity {
                let (effects, index) = (&blocks[block as usize], index as usize);
                let Effect { routine, kind, id_words } =
                    &self.effects[effects.entries[index].effect as usize];
                effects.words(index).clone_into(&mut words);
                id_words.iter().for_each(|at| _ = make_real(&mut words[*at..], &spawned));
                match kind {
                    EffectKind::OnEntity if doomed.contains(&u64::read(&words)) => continue,
                    // It may have been provisional until now.
                    EffectKind::Despawn => _ = doomed.insert(u64::read(&words)),
                    _ => {}
                }
                let mut outputs = sequential.run(*routine, words.iter().copied()).map_err(blame)?;
                spawned.extend(outputs.next().zip(outputs.next()).map(<[u32; 2]>::from));
            }
            if !spawned.is_empty() {
                self.mend_own_ids(sequential.world.state, entity, &spawned).map_err(blame)?;
            }
        }
        Ok(())
    }

    fn mend_own_ids(
        &self,
        state: &mut State,
        entity: EntityId,
        spawned: &[[u32; 2]],
    ) -> Result<()> {
        for &(component, word) in self.written_ids {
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
