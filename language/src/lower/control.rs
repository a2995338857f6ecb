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
        self.in_loop(body, span, |it| it.value(condition)[0], |_, _| {});
    }

    pub(super) fn for_range(
        &mut self,
        local: LocalId,
        ends: &[Expr; 2],
        is_inclusive: bool,
        body: &Expr,
        span: Span,
    ) {
        let [first, end] = ends.each_ref().map(|it| self.value(it)[0]);
        let counter = self.builder.declare(&[first]);
        let begin = |it: &mut Self| {
            let index = it.builder.read(&counter);
            it.bind(local, &index);
            it.builder.op(if is_inclusive { Op::AtMostInt } else { Op::LessInt }, &[index[0], end])
        };
        self.in_loop(body, span, begin, |it, exit| {
            let index = it.count(counter[0]);
            // The end may be the largest `Int`.
            if is_inclusive {
                let is_last = it.builder.op(Op::Same, &[index, end]);
                it.builder.jump_if(is_last, true, exit);
            }
        });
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
        let (counter, exit) = (self.builder.declare(&[zero]), self.builder.label());
        let start = self.builder.begin_loop();
        let index = self.builder.read(&counter)[0];
        let has_item = self.builder.op(Op::LessInt, &[index, len]);
        self.builder.jump_if(has_item, false, exit);
        let item = self.item(items, index);
        let item = self.read(&item);
        self.bind(local, &item);
        self.loop_body(body, span, [start, exit], |it, _| _ = it.count(counter[0]));
    }

    /// `begin` says whether there is another round, and `end` follows each.
    fn in_loop(
        &mut self,
        body: &Expr,
        span: Span,
        begin: impl FnOnce(&mut Self) -> Reg,
        end: impl FnOnce(&mut Self, Label),
    ) {
        let exit = self.builder.label();
        let start = self.builder.begin_loop();
        let goes_on = begin(self);
        self.builder.jump_if(goes_on, false, exit);
        self.loop_body(body, span, [start, exit], end);
    }

    fn loop_body(
        &mut self,
        body: &Expr,
        span: Span,
        [start, exit]: [Label; 2],
        end: impl FnOnce(&mut Self, Label),
    ) {
        let next = self.builder.label();
        self.loops.push(Loop { next, exit });
        self.value(body);
        self.loops.pop();
        self.builder.place(next);
        end(self, exit);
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
