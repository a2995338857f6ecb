//! Searches, claims, and what else a system knows of the space round its entity.

use super::lowering::{Lowering, Place, Value};
use crate::ir::{Action, Edit, FoundWord, Op, Question, Reg, Search, SearchKind, Site};
use crate::problem::Problem;
use crate::source::Span;
use crate::typed::{Asker, Expr, Found, LocalId};
use crate::types::{NO_ENTITY, Type};
use std::sync::{Arc, OnceLock};

impl Lowering<'_> {
    pub(super) fn for_found(&mut self, local: LocalId, found: &Found, body: &Expr, span: Span) {
        let Found { kind, required, components, arguments } = found;
        let mut arguments = self.arguments(arguments).concat();
        let is_about_asker = self.entity.as_ref().is_some_and(|it| it.id[..] == arguments);
        arguments.retain(|_| !is_about_asker);
        let search = Arc::new(Search {
            number: self.searches.len(),
            kind: *kind,
            components: *required,
            is_about_asker,
            words: OnceLock::new(),
        });
        self.searches.push(search.clone());
        self.builder.site = Site::at(span);
        let cursor = self.builder.request(Action::Search(search.clone()), &arguments, 1);

        let mut wanted = Vec::from([0, 1].map(FoundWord::Id));
        wanted.extend((0..3).map(FoundWord::Offset).filter(|_| kind.has_offset()));
        wanted.extend((0..4).map(FoundWord::Contact).filter(|_| *kind == SearchKind::Contacts));
        let first_field = wanted.len();
        components.iter().for_each(|(id, ty)| {
            wanted.extend((0..ty.words()).map(|word| FoundWord::Field(*id, word)))
        });
        self.output.steps += wanted.len();

        let (exit, start) = (self.builder.label(), self.builder.begin_loop());
        let given =
            self.builder.request(Action::Next(search, wanted.clone()), &cursor, 1 + wanted.len());
        self.builder.jump_if(given[0], false, exit);
        let (mut words, mut fields) = (given[1..=first_field].to_vec(), &given[1 + first_field..]);
        words.extend(kind.has_offset().then(|| self.builder.op(Op::Length, &given[3..6])));
        for (_, ty) in components {
            words.extend(
                self.with_angles(ty, fields.split_off(..ty.words()).unwrap_or_default().into()),
            );
        }
        self.bind(local, &words);
        self.round(body, exit);
        self.end_loop([start, exit], span);
    }

    pub(super) fn asker(&mut self, part: Asker, span: Span) -> Vec<Reg> {
        let Some((id, position)) = self.entity.as_ref().map(|it| (it.id, it.position.clone()))
        else {
            if !matches!(part, Asker::IdIfAny) {
                self.refuse_without_asker(span);
            }
            return self.builder.constants(&NO_ENTITY);
        };
        match (part, position) {
            (Asker::Position, Some(position)) => self.read(&position),
            (Asker::Position, None) => self.ask(Question::Position, &id, 3),
            (Asker::Place, Some(position)) => {
                let position = self.read(&position);
                self.ask(Question::CellAt, &position, 2)
            }
            _ => id.into(),
        }
    }

    pub(super) fn claim(&mut self, target: &Expr, span: Span) {
        let (words, nobody) = (self.value(target), self.builder.constants(&NO_ENTITY));
        let Some(entity) = &mut self.entity else { return self.refuse_without_asker(span) };
        entity.claims = true;
        let (claimed, end) = (entity.claimed, self.builder.label());
        let is_nobody = self.builder.op(Op::Same, &[words[1], nobody[1]]);
        self.builder.jump_if(is_nobody, true, end);
        self.builder.assign(&claimed, &words);
        self.builder.place(end);
    }

    /// At the end of a system, when it is known which claim was the last.
    pub(super) fn lodge_claim(&mut self) {
        let Some((id, claimed)) =
            self.entity.as_ref().filter(|it| it.claims).map(|it| (it.id, it.claimed))
        else {
            return;
        };
        let (target, nobody, end) = (
            self.builder.read(&claimed),
            self.builder.constant(NO_ENTITY[1]),
            self.builder.label(),
        );
        let is_nobody = self.builder.op(Op::Same, &[target[1], nobody]);
        self.builder.jump_if(is_nobody, true, end);
        self.edit(
            &Edit::Claim,
            [target, id.into()].map(|words| Value { ty: Type::Entity, words }).into(),
        );
        self.builder.place(end);
    }

    pub(super) fn held(&mut self, point: &Expr) -> Vec<Reg> {
        let (point, bounds) = (self.value(point), self.ask(Question::Bounds, &[], 7));
        (0..3)
            .map(|axis| {
                self.builder.op(Op::Hold, &[point[axis], bounds[axis], bounds[3 + axis], bounds[6]])
            })
            .collect()
    }

    /// What is outside the bounds has no short way round.
    pub(super) fn shortest_offset(&mut self, ends: &[Expr; 2]) -> Vec<Reg> {
        let ([a, b], bounds) =
            (ends.each_ref().map(|it| self.value(it)), self.ask(Question::Bounds, &[], 7));
        let mut conditions = vec![bounds[6]];
        for axis in 0..3 {
            let (low, high) = (bounds[axis], bounds[3 + axis]);
            let [has_a, has_b] =
                [a[axis], b[axis]].map(|at| self.builder.op(Op::Within, &[at, low, high]));
            let (has_both, is_flat) = (
                self.builder.op(Op::And, &[has_a, has_b]),
                self.builder.op(Op::Equal, &[low, high]),
            );
            conditions.push(self.builder.op(Op::Or, &[has_both, is_flat]));
        }
        let wraps = self.all(conditions);
        let axes = (0..3).map(|axis| {
            let straight = self.builder.op(Op::Subtract, &[b[axis], a[axis]]);
            let period = self.builder.op(Op::Subtract, &[bounds[3 + axis], bounds[axis]]);
            self.builder.op(Op::Shortest, &[straight, period, wraps])
        });
        axes.collect()
    }

    /// The position within a `Transform`.
    pub(super) fn position_in(transform: &Place) -> Place {
        Place { ty: Type::Vec3, ..transform.clone() }
    }

    fn refuse_without_asker(&mut self, span: Span) {
        let problem = Problem::new(
            span,
            "this is about a parallel system's own entity, but sequential code comes here",
        );
        let help = "there, give `near` and `nearest` a point and `adjacent` a cell; `contacts`, `claim` and `won` need a system with `of (…)`";
        self.output.problems.push(problem.help(help));
    }
}
