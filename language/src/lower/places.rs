//! Reading and writing variables, items of lists, and the world's components and resources.

use super::lowering::{Lowering, Place, Root, Stored, Term, Value};
use crate::compiled::{EffectKind, Sum};
use crate::ir::{Action, Edit, ListEdit, Op, Question, Reg, Site};
use crate::typed::{Expr, ExprKind, LocalId, Update};
use crate::types::{Field, Home, LeafKind, ROTATION_WORDS, Storage, Structure, Type};
use std::ops::Range;
use std::sync::Arc;

impl Place {
    /// A resource, or the component of `entity`.
    pub(super) fn stored(structure: &Arc<Structure>, entity: &[Reg]) -> Self {
        let (stored, entity) = match structure.home {
            Home::Component(id) => (Stored::Component(id), entity.into()),
            Home::Resource { index, is_optional } => {
                (Stored::Resource { index, is_optional }, vec![])
            }
            Home::Event(_) | Home::Nowhere => unreachable!("the checker binds only what is stored"),
        };
        Self::whole(Root::World { stored, entity }, &Type::Struct(structure.clone()))
    }

    fn part(self, Field { ty, offset, storage, .. }: &Field) -> Self {
        // An axis has the range of its vector.
        let storage = if self.ty == Type::Vec3 { self.storage } else { *storage };
        let is_quaternion = storage == Storage::Rotation && matches!(self.root, Root::World { .. });
        let part = Self { ty: ty.clone(), storage, start: self.start + offset, ..self };
        if is_quaternion { Self::whole(Root::Angles(part.into()), ty) } else { part }
    }

    fn range(&self) -> Range<usize> {
        self.start..self.start + self.ty.words()
    }

    /// All the words that it might be.
    fn reach(&self) -> Range<usize> {
        self.index.map_or(self.range(), |(_, end)| self.start..end)
    }
}

impl Lowering<'_> {
    pub(super) fn bind(&mut self, id: LocalId, words: &[Reg]) {
        let local = &self.model.locals[id.0];
        // An array that is indexed must lie in one piece, so it is put there once.
        let is_indexed = local.ty.has_array() && self.builder.values_of(words).is_none();
        let place = match local.is_mutable || is_indexed {
            true => self.variable(words, &local.ty),
            false => Place::value(words, &local.ty),
        };
        self.locals.insert(id, place);
    }

    pub(super) fn variable(&mut self, words: &[Reg], ty: &Type) -> Place {
        Place::whole(Root::Variable { regs: self.builder.declare(words).into(), own: None }, ty)
    }

    pub(super) fn place(&mut self, expr: &Expr) -> Place {
        match (&expr.kind, &expr.ty) {
            (ExprKind::Local(id), ty) if let Some(place) = self.locals.get(id) => {
                Place { ty: ty.clone(), ..place.clone() }
            }
            // Its `let` could not be reached, so neither can this.
            (ExprKind::Local(_), ty) => Place::value(&self.zeros(ty), ty),
            (ExprKind::Global(index), ty) => Place::whole(Root::Global(*index), ty),
            (ExprKind::Resource, Type::Struct(structure)) => Place::stored(structure, &[]),
            (ExprKind::Component(entity), Type::Struct(structure)) => {
                Place::stored(structure, &self.value(entity))
            }
            (ExprKind::Copied(place), _) => self.place(place),
            (ExprKind::Part(whole, field), _) => self.place(whole).part(field),
            (ExprKind::Item(operands), _) => {
                let (items, index) = (self.place(&operands[0]), self.value(&operands[1])[0]);
                self.builder.site = Site::at(expr.span);
                self.item(items, index)
            }
            (_, ty) => Place::value(&self.value(expr), ty),
        }
    }

    pub(super) fn item(&mut self, mut items: Place, index: Reg) -> Place {
        let (ty, len) = match items.ty.clone() {
            Type::Array(item, len) => ((*item).clone(), len),
            Type::List(item) => {
                let list = self.read(&items)[0];
                return Place::whole(Root::ListItem { list, index, width: item.words() }, &item);
            }
            _ => unreachable!("the checker indexes only arrays and lists"),
        };
        if let Some(index) = self.builder.value_of(index).filter(|it| (*it as usize) < len) {
            return Place { start: items.start + index as usize * ty.words(), ty, ..items };
        }
        if let (Root::Value(words), None) = (&items.root, items.index) {
            items = Place::value(&self.builder.side_by_side(&words[items.range()]), &items.ty);
        }
        let [len, width] = [len, ty.words()].map(|it| self.builder.constant(it as u32));
        let mut offset = self.builder.op(Op::Index, &[index, len]);
        if ty.words() != 1 {
            offset = self.builder.op(Op::Times, &[offset, width]);
        }
        let index = match items.index {
            Some((outer, end)) => (self.builder.op(Op::Plus, &[outer, offset]), end),
            None => (offset, items.range().end),
        };
        Place { ty, index: Some(index), ..items }
    }

    pub(super) fn read(&mut self, place: &Place) -> Vec<Reg> {
        let words = place.ty.words();
        match (&place.root, place.index) {
            (Root::Value(regs) | Root::Variable { regs, .. }, Some((offset, _))) => {
                self.builder.pick(&regs[place.reach()], offset, words)
            }
            (Root::Value(regs), None) => regs[place.range()].into(),
            (Root::Variable { regs, .. }, None) => self.builder.read(&regs[place.range()]),
            (&Root::Global(index), _) => {
                let question = Question::Global { index, is_set: self.is_parallel() };
                self.ask_at(question, &[], place, words)
            }
            (&Root::ListItem { list, index, width }, _) => {
                self.ask_at(Question::Item { width }, &[list, index], place, words)
            }
            (Root::World { .. }, _) => {
                let stored = self.read_stored(place, words);
                self.with_angles(&place.ty, stored)
            }
            (Root::Angles(rotation), _) => {
                let quaternion = self.read_stored(rotation, ROTATION_WORDS);
                self.ask(Question::Angles, &quaternion, 3)[place.range()].into()
            }
        }
    }

    /// With no words, it only fails if the component is not there.
    pub(super) fn read_stored(&mut self, place: &Place, words: usize) -> Vec<Reg> {
        let Root::World { stored, entity } = &place.root else { return Vec::new() };
        let question = match *stored {
            Stored::Component(id) => Question::Read(id),
            Stored::Resource { index, is_optional } => Question::Resource { index, is_optional },
        };
        self.ask_at(question, entity, place, words)
    }

    /// Stores `value`, or what `update` makes of it and the old value.
    pub(super) fn assign(&mut self, place: &Place, value: Value, update: Option<&Update>) {
        if self.is_parallel() && matches!(place.root, Root::World { .. } | Root::Angles(_)) {
            return self.assign_later(place, value, update);
        }
        let mut words = value.words;
        if let Some(Update { old, operand, result, .. }) = update {
            let before = self.read(place);
            self.locals.insert(*old, Place::value(&before, &place.ty));
            self.locals.insert(*operand, Place::value(&words, &value.ty));
            words = self.value(result);
        }
        self.write(place, &words);
    }

    pub(super) fn write(&mut self, place: &Place, words: &[Reg]) {
        match &place.root {
            Root::Variable { regs, own } => {
                own.iter().for_each(|own| self.note_own_write(*own, place, regs, words));
                match place.index {
                    Some((offset, _)) => self.builder.put(&regs[place.reach()], offset, words),
                    None => self.builder.assign(&regs[place.range()], words),
                }
            }
            &Root::ListItem { list, index, width } => {
                let from = [&[list, index, self.offset(place)], words].concat();
                self.builder.request(Action::List(ListEdit::Put { width }), &from, 0);
            }
            Root::World { .. } => {
                let (rotations, mut stored) = (place.ty.rotations(), words.to_vec());
                for at in rotations {
                    let rotation = Place { start: place.start + at, ..place.clone() };
                    let quaternion = self.turned_to(&rotation, 0..3, &words[at..at + 3]);
                    stored[at..at + ROTATION_WORDS].copy_from_slice(&quaternion);
                }
                self.write_stored(place, &stored);
            }
            Root::Angles(rotation) => {
                let quaternion = self.turned_to(rotation, place.range(), words);
                self.write_stored(rotation, &quaternion);
            }
            Root::Value(_) | Root::Global(_) => unreachable!("the checker assigns to neither"),
        }
    }

    /// A stored value, with angles in place of its quaternions.
    pub(super) fn with_angles(&mut self, ty: &Type, mut words: Vec<Reg>) -> Vec<Reg> {
        for at in ty.rotations() {
            let angles = self.ask(Question::Angles, &words[at..at + ROTATION_WORDS], 3);
            words[at..at + 3].copy_from_slice(&angles);
            words[at + 3] = self.builder.constant(0u32);
        }
        words
    }

    /// The reverse.
    pub(super) fn with_quaternions(&mut self, Value { ty, mut words }: Value) -> Vec<Reg> {
        for at in ty.rotations() {
            let quaternion = self.quaternion(&words[at..at + 3]);
            words[at..at + ROTATION_WORDS].copy_from_slice(&quaternion);
        }
        words
    }

    /// The quaternion of `angles` if `is_turned`, and else the old one.
    pub(super) fn turned(&mut self, is_turned: Reg, angles: &[Reg], old: &[Reg]) -> Vec<Reg> {
        let (result, end) = (self.builder.declare(old), self.builder.label());
        self.builder.jump_if(is_turned, false, end);
        let quaternion = self.quaternion(angles);
        self.builder.assign(&result, &quaternion);
        self.builder.place(end);
        self.builder.read(&result)
    }

    /// Angles that are written back as they were read leave the quaternion's last bits alone.
    fn turned_to(&mut self, rotation: &Place, axes: Range<usize>, new: &[Reg]) -> Vec<Reg> {
        let old = self.read_stored(rotation, ROTATION_WORDS);
        let before = self.ask(Question::Angles, &old, 3);
        let mut angles = before.clone();
        angles[axes].copy_from_slice(new);
        let is_same = self.equal(&Type::Vec3, &before, &angles);
        let is_turned = self.builder.op(Op::Not, &[is_same]);
        self.turned(is_turned, &angles, &old)
    }

    fn quaternion(&mut self, angles: &[Reg]) -> Vec<Reg> {
        if self.builder.values_of(angles).is_some_and(|it| it == [0; 3]) {
            return [0f32, 0.0, 0.0, 1.0].map(|it| self.builder.constant(it)).into();
        }
        self.builder.apply(Op::NeedFiniteVector, angles);
        self.ask(Question::Quaternion, angles, ROTATION_WORDS)
    }

    /// A place in the world, with its whole offset in one register.
    pub(super) fn at_offset(root: Root, ty: &Type, offset: Reg) -> Place {
        Place { index: Some((offset, usize::MAX)), ..Place::whole(root, ty) }
    }

    pub(super) fn offset(&mut self, place: &Place) -> Reg {
        let start = self.builder.constant(place.start as u32);
        match place.index {
            Some((offset, _)) if place.start == 0 => offset,
            Some((offset, _)) => self.builder.op(Op::Plus, &[offset, start]),
            None => start,
        }
    }

    fn assign_later(&mut self, place: &Place, value: Value, update: Option<&Update>) {
        let whole = if let Root::Angles(rotation) = &place.root { rotation } else { place };
        let Root::World { stored, entity } = &whole.root else { return };
        let (kind, ty) = match stored {
            Stored::Component(id) => (EffectKind::OnEntity(*id), Type::Entity),
            Stored::Resource { .. } => (EffectKind::OnWorld, Type::Unit),
        };
        if let (&Stored::Resource { index, .. }, Some(own)) = (stored, &mut self.entity) {
            let (effect, constant) = (
                self.output.effects.len(),
                self.builder.value_of(value.words.first().copied().unwrap_or_default()),
            );
            let sign = update.and_then(|it| it.sign).filter(|_| whole.index.is_none());
            let term = sign.map(|sign| Term {
                effect,
                sum: Sum {
                    resource: index,
                    word: whole.start,
                    sign,
                    constant,
                    site: self.builder.site,
                },
            });
            own.on_resources.push((index, whole.reach(), term));
        }
        let offset = Value { ty: Type::Int, words: vec![self.offset(whole)] };
        self.defer(
            kind,
            vec![Value { ty, words: entity.clone() }, offset, value],
            |it, mut kept| {
                let root = Root::World { stored: *stored, entity: kept[0].words.clone() };
                let whole = Self::at_offset(root, &whole.ty, kept[1].words[0]);
                let place = match place.root {
                    Root::Angles(_) => Place { root: Root::Angles(whole.into()), ..place.clone() },
                    _ => whole,
                };
                it.assign(&place, kept.remove(2), update);
                Vec::new()
            },
        );
    }

    fn write_stored(&mut self, place: &Place, words: &[Reg]) {
        let Root::World { stored, entity } = &place.root else { return };
        let edit = match *stored {
            Stored::Component(id) => Edit::Write(id),
            Stored::Resource { index, .. } => Edit::WriteResource(index),
        };
        let from = [entity, &[self.offset(place)][..], words].concat();
        self.builder.request(Action::Edit(edit), &from, 0);
    }

    /// The engine would refuse a bad value too when the system ends, but could not name the line.
    fn note_own_write(&mut self, own: usize, place: &Place, regs: &[Reg], words: &[Reg]) {
        let is_known = |word: usize| {
            place.index.is_none() && self.builder.holds(regs[place.start + word], words[word])
        };
        let changed = Vec::from_iter((0..words.len()).map(|word| !is_known(word)));
        self.need_storable(&place.ty, place.storage, words, &changed);
        let Some(component) = self.entity.as_mut().map(|it| &mut it.components[own]) else {
            return;
        };
        component.first_write.get_or_insert(self.builder.site);
        let reach =
            place.reach().filter(|word| place.index.is_some() || changed[word - place.start]);
        reach.clone().for_each(|word| component.is_written[word] = true);
        if reach.clone().any(|word| component.is_angle[word]) {
            let yes = self.builder.constant(true);
            self.builder.assign(&[component.is_turned], &[yes]);
        }
    }

    /// Fails unless the `changed` words are finite and in range.
    pub(super) fn need_storable(
        &mut self,
        ty: &Type,
        storage: Storage,
        words: &[Reg],
        changed: &[bool],
    ) {
        let mut numbers = Vec::new();
        for leaf in ty.leaves(storage) {
            let at = leaf.word;
            match (leaf.kind, leaf.storage) {
                (LeafKind::Double, _) => {
                    _ = self.builder.apply(Op::NeedFiniteDouble, &words[at..at + 2])
                }
                (LeafKind::Number, Storage::Ranged(ends)) if changed[at] => {
                    let [low, high] = ends.map(|it| self.builder.constant(it));
                    self.builder.apply(Op::NeedBetween, &[words[at], low, high]);
                }
                (LeafKind::Number, _) if changed[at] => numbers.push(words[at]),
                _ => {}
            }
        }
        let (triples, rest) = numbers.as_chunks::<3>();
        triples.iter().for_each(|it| _ = self.builder.apply(Op::NeedFiniteVector, it));
        rest.iter().for_each(|it| _ = self.builder.apply(Op::NeedFinite, &[*it]));
    }

    fn ask_at(
        &mut self,
        question: Question,
        owner: &[Reg],
        place: &Place,
        words: usize,
    ) -> Vec<Reg> {
        let from = [owner, &[self.offset(place)]].concat();
        self.ask(question, &from, words)
    }

    pub(super) fn ask(&mut self, question: Question, from: &[Reg], words: usize) -> Vec<Reg> {
        self.builder.request(Action::Ask(question), from, words)
    }
}
