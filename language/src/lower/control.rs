//! Branches and loops.

use super::lowering::{Loop, Lowering, Place};
use crate::ir::{Action, Label, ListEdit, Op, Question, Reg, Site};
use crate::source::Span;
use crate::typed::{Expr, ExprKind, LocalId};
use crate::types::Type;

impl Lowering<'_> {
    pub(super) fn conditional(
        &mut self,
        arms: &[[Expr; 2]],
        otherwise: Option<&Expr>,
        ty: &Type,
    ) -> Vec<Reg> {
        let (result, end) = (self.builder.variables(ty.words()), self.builder.label());
        for (nth, [condition, value]) in arms.iter().enumerate() {
            let (condition, next) = (self.value(condition)[0], self.builder.label());
            self.builder.jump_if(condition, false, next);
            let words = self.value(value);
            if let Some(other) = otherwise.filter(|_| nth + 1 == arms.len() && !words.is_empty())
                && self.is_parallel()
                && self.builder.unbranch(next)
            {
                let words = self.unless(condition, true, &words, other);
                self.builder.assign(&result, &words);
                self.builder.place(end);
                return self.builder.read(&result);
            }
            self.builder.assign(&result, &words);
            if arms.len() > 1 || otherwise.is_some() {
                self.builder.jump(end);
            }
            self.builder.place(next);
        }
        if let Some(value) = otherwise {
            let words = self.value(value);
            self.builder.assign(&result, &words);
        }
        self.builder.place(end);
        self.builder.read(&result)
    }

    pub(super) fn logic(&mut self, goes_on_if: bool, [first, second]: &[Expr; 2]) -> Vec<Reg> {
        let first = self.value(first);
        self.unless(first[0], !goes_on_if, &first, second)
    }

    /// The value of `other`, unless `condition` is as `is` says, and then `known`. If `other` is
    /// cheap and harmless, it is worked out either way.
    fn unless(&mut self, condition: Reg, is: bool, known: &[Reg], other: &Expr) -> Vec<Reg> {
        let (result, end) = (self.builder.declare(known), self.builder.label());
        self.builder.jump_if(condition, is, end);
        let mut words = self.value(other);
        if self.builder.unbranch(end) {
            for (word, &known) in words.iter_mut().zip(known) {
                *word = match (is, known == condition) {
                    (false, true) => self.builder.op(Op::And, &[known, *word]),
                    (true, true) if other.ty == Type::Bool => {
                        self.builder.op(Op::Or, &[known, *word])
                    }
                    (false, _) => self.builder.op(Op::Select, &[condition, *word, known]),
                    (true, _) => self.builder.op(Op::Select, &[condition, known, *word]),
                };
            }
        }
        self.builder.assign(&result, &words);
        self.builder.place(end);
        self.builder.read(&result)
    }

    pub(super) fn while_loop(&mut self, [condition, body]: &[Expr; 2], span: Span) {
        let (exit, start) = (self.builder.label(), self.builder.begin_loop());
        let goes_on = self.value(condition)[0];
        self.builder.jump_if(goes_on, false, exit);
        self.round(body, exit);
        self.end_loop([start, exit], span);
    }

    pub(super) fn for_range(
        &mut self,
        local: LocalId,
        ends: &[Expr; 2],
        is_inclusive: bool,
        body: &Expr,
        span: Span,
    ) {
        let ends = ends.each_ref().map(|it| self.value(it)[0]);
        self.counting(ends, is_inclusive, body, span, |it, index| it.bind(local, &[index]));
    }

    pub(super) fn for_each(&mut self, local: LocalId, items: &Expr, body: &Expr, span: Span) {
        let words = self.stable(items);
        let jumps_about = matches!(&items.kind, ExprKind::Rearranged(ListEdit::Shuffle, _))
            && self.model.locals[local.0].ty == Type::Entity;
        let (items, len) = match &items.ty {
            Type::Array(_, len) if self.builder.values_of(&words).is_none() => {
                (self.variable(&words, &items.ty), self.builder.constant(*len as u32))
            }
            Type::Array(_, len) => {
                (Place::value(&words, &items.ty), self.builder.constant(*len as u32))
            }
            _ => (Place::value(&words, &items.ty), self.ask(Question::Length, &words, 1)[0]),
        };
        let zero = self.builder.constant(0u32);
        self.counting([zero, len], false, body, span, |it, index| {
            if jumps_about && !it.is_parallel() {
                it.builder.request(Action::Prefetch, &[words[0], index], 0);
            }
            let item = it.item(items, index);
            let item = it.read(&item);
            it.bind(local, &item);
        });
    }

    /// `begin` is given each round's number.
    fn counting(
        &mut self,
        [first, end]: [Reg; 2],
        is_inclusive: bool,
        body: &Expr,
        span: Span,
        begin: impl FnOnce(&mut Self, Reg),
    ) {
        let (exit, one) = (self.builder.label(), self.builder.constant(1u32));
        let has_rounds =
            self.builder.op(if is_inclusive { Op::AtMostInt } else { Op::LessInt }, &[first, end]);
        self.builder.jump_if(has_rounds, false, exit);
        // Past the largest `Int`, this and the counter both wrap round.
        let end = if is_inclusive { self.builder.op(Op::Plus, &[end, one]) } else { end };
        let (counter, start) = (self.builder.declare(&[first])[0], self.builder.begin_loop());
        let index = self.builder.read(&[counter])[0];
        begin(self, index);
        self.round(body, exit);
        self.count(counter);
        let next = self.builder.read_afresh(counter);
        let is_over = self.builder.op(Op::Same, &[next, end]);
        self.builder.jump_if(is_over, true, exit);
        self.end_loop([start, exit], span);
    }

    pub(super) fn round(&mut self, body: &Expr, exit: Label) {
        let next = self.builder.label();
        self.loops.push(Loop { next, exit });
        self.value(body);
        self.loops.pop();
        self.builder.place(next);
    }

    pub(super) fn end_loop(&mut self, [start, exit]: [Label; 2], span: Span) {
        self.builder.site = Site::at(span);
        self.builder.repeat(start);
        self.builder.place(exit);
    }

    pub(super) fn leave_round(&mut self, to: impl FnOnce(Loop) -> Label) {
        if let Some(labels) = self.loops.last() {
            self.builder.jump(to(*labels));
        }
    }
}
