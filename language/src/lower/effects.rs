//! Changes to the world. Sequential code makes them at once. A parallel system keeps their words,
//! for a sequential routine that is run when it has ended.

use super::lowering::{Lowering, Value};
use crate::compiled::{Effect, EffectKind, PROVISIONAL_ID};
use crate::ir::{Action, Edit, Op, Reg};
use crate::types::LeafKind;
use throng_engine::internal::State;

impl Lowering<'_> {
    pub(super) fn edit(&mut self, edit: &Edit, values: Vec<Value>) -> Vec<Reg> {
        let kind = match edit {
            Edit::Spawn(_) => EffectKind::Spawn,
            Edit::Despawn => EffectKind::Despawn,
            Edit::Claim => EffectKind::Claim,
            Edit::Add(id) | Edit::Remove(id) | Edit::Write(id) => EffectKind::OnEntity(*id),
            Edit::Teleport => EffectKind::OnEntity(State::TRANSFORM),
            _ => EffectKind::OnWorld,
        };
        let is_spawn = kind == EffectKind::Spawn;
        if let (Edit::SetResource(index), Some(entity)) = (edit, &mut self.entity) {
            entity.on_resources.push((*index, 0..usize::MAX, None));
        }
        if self.is_parallel() {
            self.defer(kind, values, |it, kept| it.edit(edit, kept));
            return if is_spawn { self.provisional_id() } else { Vec::new() };
        }
        let words = values.into_iter().flat_map(|value| match edit {
            Edit::Print(_) | Edit::SetGlobal(..) => value.words,
            _ => self.with_quaternions(value),
        });
        let words = Vec::from_iter(words);
        self.builder.request(Action::Edit(edit.clone()), &words, if is_spawn { 2 } else { 0 })
    }

    /// `write` is given the same values, in the effect's own routine.
    pub(super) fn defer(
        &mut self,
        kind: EffectKind,
        values: Vec<Value>,
        write: impl FnOnce(&mut Lowering, Vec<Value>) -> Vec<Reg>,
    ) {
        let (mut kept, mut id_words, builder) = (Vec::new(), Vec::new(), &self.builder);
        let routine = self.output.add(self.model, |effect| {
            effect.builder.site = builder.site;
            let values = values.into_iter().map(|Value { ty, words }| {
                let ids = Vec::from_iter(ty.words_of(LeafKind::Entity));
                let words = words.into_iter().enumerate().map(|(word, reg)| {
                    let in_id = ids.binary_search(&word).is_ok();
                    let ends_id = word > 0 && ids.binary_search(&(word - 1)).is_ok();
                    // A constant need not be kept for each entity.
                    if let Some(constant) = builder.value_of(reg).filter(|_| !in_id && !ends_id) {
                        return effect.builder.constant(constant);
                    }
                    id_words.extend(in_id.then_some(kept.len()));
                    kept.push(reg);
                    effect.builder.inputs(1)[0]
                });
                Value { words: words.collect(), ty }
            });
            let values = values.collect();
            write(effect, values)
        });
        self.output.effects.push(Effect { routine, kind, id_words, sum: None });
        self.builder.request(Action::Defer(self.output.effects.len() - 1), &kept, 0);
    }

    /// 32 random bits.
    pub(super) fn draw(&mut self) -> Reg {
        let Some(entity) = &self.entity else {
            return self.builder.request(Action::Draw, &[], 1)[0];
        };
        let [own, shared] = entity.random_key;
        let count = self.count(entity.draws);
        let salt = self.builder.op(Op::Mix, &[count, shared]);
        self.builder.op(Op::Mix, &[own, salt])
    }

    fn provisional_id(&mut self) -> Vec<Reg> {
        let mut id = self.builder.constants(&PROVISIONAL_ID);
        if let Some(entity) = &self.entity {
            let earlier = self.count(entity.spawns);
            id[0] = self.builder.op(Op::Or, &[id[0], earlier]);
        }
        id
    }

    /// Adds one to a variable, and gives what it was.
    pub(super) fn count(&mut self, counter: Reg) -> Reg {
        let (before, one) = (self.builder.read(&[counter])[0], self.builder.constant(1u32));
        let after = self.builder.op(Op::Plus, &[before, one]);
        self.builder.assign(&[counter], &[after]);
        before
    }
}
