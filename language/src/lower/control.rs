//! Branches and loops.

use super::lowering::{Loop, Lowering, Place};
use crate::ir::{Label, Op, Question, Reg, Site};
use crate::source::Span;
use crate::typed::{Expr, LocalId};
use crate::types::Type;

impl Lowering<'_> {
    pub(super) fn conditional(
        &mut self,
        arms: &[[Expr; 2]],
        otherwise: Option<&Expr>,
        ty: &Type,
    ) -> Vec<Reg> {
        let (result, end) = (self.builder.variables(ty.words()), self.builder.label());
        for [condition, value] in arms {
            let (condition, next) = (self.value(condition)[0], self.builder.label());
            self.builder.jump_if(condition, false, next);
            let words = self.value(value);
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
        let (result, end) = (self.builder.declare(&first), self.builder.label());
        self.builder.jump_if(first[0], !goes_on_if, end);
        let mut second = self.value(second);
        if self.builder.unbranch(end) {
            let op = if goes_on_if { Op::And } else { Op::Or };
            second = self.builder.apply(op, &[first[0], second[0]]);
        }
        self.builder.assign(&result, &second);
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
