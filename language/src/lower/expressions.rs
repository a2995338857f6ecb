//! From an expression to the registers that hold its value.

use super::lowering::{Lowering, OnError, Root, Value};
use crate::ir::{Action, Edit, ListEdit, Op, Reg, Site};
use crate::limits::{LOWERING_DEPTH_MAX, LOWERING_STEPS_MAX};
use crate::problem::Problem;
use crate::source::Span;
use crate::typed::{Expr, ExprKind};
use crate::types::{LeafKind, Storage, Type};
use throng_engine::internal::{ComponentId, ComponentSet};

impl Lowering<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Vec<Reg> {
        let mut words = self.limited(&expr.ty, expr.span, |it| it.any_value(expr));
        // A branch that gives no value has no words.
        words.resize(expr.ty.words(), self.builder.constant(0u32));
        words
    }

    /// Passes over what cannot be reached, and all that comes after the program has grown too large.
    pub(super) fn limited(
        &mut self,
        ty: &Type,
        span: Span,
        write: impl FnOnce(&mut Self) -> Vec<Reg>,
    ) -> Vec<Reg> {
        let output = &mut *self.output;
        output.steps += 1 + ty.words();
        let is_too_large = output.steps > LOWERING_STEPS_MAX || output.depth > LOWERING_DEPTH_MAX;
        if is_too_large && !std::mem::replace(&mut output.is_too_large, true) {
            let help = "a parallel system has a copy of a function for each call of it, \
                and large arrays are copied word by word";
            output.problems.push(Problem::new(span, "the program is too large").help(help));
        }
        if output.is_too_large || !self.builder.is_reachable() {
            return self.zeros(ty);
        }
        output.depth += 1;
        let outer = std::mem::replace(&mut self.builder.site, Site::at(span));
        let words = write(self);
        self.builder.site = outer;
        self.output.depth -= 1;
        words
    }

    fn any_value(&mut self, expr: &Expr) -> Vec<Reg> {
        use ExprKind::*;
        match &expr.kind {
            Constant(words) => self.builder.constants(words),
            Local(_) | Global(_) | Resource | Component(_) | Copied(_) | Part(..) | Item(_) => {
                let place = self.place(expr);
                self.read(&place)
            }
            Record { base, parts } => self.record(&expr.ty, base.as_deref(), parts),
            Repeated(item) => self.value(item).into_iter().cycle().take(expr.ty.words()).collect(),
            Retyped(value) => self.value(value),
            Apply(op, operand) => {
                let words = self.value(operand);
                self.builder.apply(*op, &words)
            }
            Builtin(overload, arguments) => {
                let arguments = self.arguments(arguments).concat();
                let bits = Vec::from_iter((0..overload.draws).map(|_| self.draw()));
                overload.write(&mut self.builder, &[bits, arguments].concat())
            }
            Equal(operands) => {
                let [a, b] = operands.each_ref().map(|it| self.value(it));
                vec![self.equal(&operands[0].ty, &a, &b)]
            }
            Logic { goes_on_if, operands } => self.logic(*goes_on_if, operands),
            Ask(question, arguments) => {
                let words = self.arguments(arguments).concat();
                self.ask(question.clone(), &words, expr.ty.words())
            }
            Edit(edit, arguments) => {
                let values = self.arguments(arguments).into_iter().zip(arguments);
                let values = values.map(|(words, it)| Value { words, ty: it.ty.clone() }).collect();
                self.edit(edit, values)
            }
            Spawn(components) => self.with_records(Vec::new(), components, crate::ir::Edit::Spawn),
            Grid(shape, components) => {
                if self.is_parallel() {
                    self.refuse(
                        Problem::new(expr.span, "a grid is made only outside parallel systems"),
                        "make it at the top level",
                    );
                }
                let shape = shape.iter().map(|it| self.typed_value(it)).collect();
                self.with_records(shape, components, crate::ir::Edit::Grid)
            }
            Asker(part) => self.asker(*part, expr.span),
            Held(point) => self.held(point),
            Offset(ends) => self.shortest_offset(ends),
            NewList(edit, items) => {
                let words = self.all_owned(items);
                self.list_edit(edit, &words, expr)
            }
            ChangeList(edit, operands) => {
                let mut words = self.value(&operands[0]);
                words.extend(self.all_owned(&operands[1..]));
                self.list_edit(edit, &words, expr)
            }
            Rearranged(..) if self.is_parallel() => {
                self.refuse_list(expr.span);
                Vec::new()
            }
            Rearranged(edit, list) => {
                let copy = self.owned(list);
                self.list_edit(edit, &copy, expr)
            }
            Call { .. } => self.written_call(expr, OnError::Return),
            CallValue { callee, arguments } => self.call_value(expr, callee, arguments),
            Try(operand) => self.attempt(operand, expr.span),
            Block(statements) => statements.iter().fold(Vec::new(), |_, it| self.value(it)),
            If { arms, otherwise } => self.conditional(arms, otherwise.as_deref(), &expr.ty),
            _ => {
                self.statement(expr);
                Vec::new()
            }
        }
    }

    fn statement(&mut self, expr: &Expr) {
        use ExprKind::*;
        match &expr.kind {
            Discard(value) if let Type::Res(_) = value.ty => _ = self.unwrap(value, OnError::Fault),
            Discard(value) => _ = self.value(value),
            Let(local, value) => {
                let is_mutable = self.model.locals[local.0].is_mutable;
                let words = if is_mutable { self.owned(value) } else { self.stable(value) };
                self.bind(*local, &words);
            }
            SetGlobal(index) => self.set_global(*index),
            Assign { place, value, update } => {
                let value = Value { words: self.owned(value), ty: value.ty.clone() };
                let place = self.place(place);
                if self.is_parallel() && matches!(place.root, Root::ListItem { .. }) {
                    self.refuse_list(expr.span);
                }
                self.assign(&place, value, update.as_deref());
            }
            While(parts) => self.while_loop(parts, expr.span),
            ForRange { local, ends, is_inclusive, body } => {
                self.for_range(*local, ends, *is_inclusive, body, expr.span);
            }
            ForEach { local, items, body } => self.for_each(*local, items, body, expr.span),
            ForFound { local, search, body } => self.for_found(*local, search, body, expr.span),
            Claim(target) => self.claim(target, expr.span),
            Break => self.leave_round(|it| it.exit),
            Continue => self.leave_round(|it| it.next),
            Return(value) => self.leave_with(value),
            _ => self.output.has_met_broken = true,
        }
    }

    pub(super) fn set_global(&mut self, index: usize) {
        let value = &self.model.globals[index].value;
        let edit = Edit::SetGlobal(index, value.ty.clone());
        self.builder.site = Site::at(value.span);
        let value = self.typed_value(value);
        self.edit(&edit, vec![value]);
    }

    fn typed_value(&mut self, expr: &Expr) -> Value {
        Value { words: self.value(expr), ty: expr.ty.clone() }
    }

    /// A list is copied only if a later argument might change it.
    pub(super) fn arguments(&mut self, exprs: &[Expr]) -> Vec<Vec<Reg>> {
        let has_list = exprs.iter().any(|it| it.ty.list_word().is_some());
        let at_risk = exprs.iter().rposition(|it| has_list && !it.spares_variables()).unwrap_or(0);
        let value = |(index, it)| if index < at_risk { self.stable(it) } else { self.value(it) };
        exprs.iter().enumerate().map(value).collect()
    }

    fn all_owned(&mut self, exprs: &[Expr]) -> Vec<Reg> {
        exprs.iter().flat_map(|it| self.owned(it)).collect()
    }

    fn record(&mut self, ty: &Type, base: Option<&Expr>, parts: &[(usize, Expr)]) -> Vec<Reg> {
        let parts = Vec::from_iter(parts.iter().map(|(offset, it)| (*offset, self.owned(it))));
        let mut words = match base {
            Some(base) => self.value(base),
            None => self.zeros(ty),
        };
        parts.into_iter().for_each(|(at, part)| words[at..at + part.len()].copy_from_slice(&part));
        words
    }

    fn with_records(
        &mut self,
        mut values: Vec<Value>,
        components: &[(ComponentId, Expr)],
        edit: fn(ComponentSet) -> Edit,
    ) -> Vec<Reg> {
        let mut records =
            Vec::from_iter(components.iter().map(|(id, it)| (*id, self.typed_value(it))));
        records.sort_by_key(|(id, _)| *id);
        let edit = edit(records.iter().map(|(id, _)| *id).collect());
        values.extend(records.into_iter().map(|(_, value)| value));
        self.edit(&edit, values)
    }

    pub(super) fn equal(&mut self, ty: &Type, a: &[Reg], b: &[Reg]) -> Reg {
        let mut parts = Vec::new();
        for leaf in ty.leaves(Storage::Plain) {
            let (a, b) = (&a[leaf.word..], &b[leaf.word..]);
            parts.push(match leaf.kind {
                LeafKind::Number => self.builder.op(Op::Equal, &[a[0], b[0]]),
                LeafKind::Double => self.builder.op(Op::EqualDouble, &[a[0], a[1], b[0], b[1]]),
                _ => self.builder.op(Op::Same, &[a[0], b[0]]),
            });
            parts.extend(
                (leaf.kind == LeafKind::Entity).then(|| self.builder.op(Op::Same, &[a[1], b[1]])),
            );
        }
        self.all(parts)
    }

    pub(super) fn all(&mut self, conditions: Vec<Reg>) -> Reg {
        let all = conditions.into_iter().reduce(|a, b| self.builder.op(Op::And, &[a, b]));
        all.unwrap_or_else(|| self.builder.constant(true))
    }

    /// Its value, with a list in it that nothing else holds.
    pub(super) fn owned(&mut self, expr: &Expr) -> Vec<Reg> {
        let words = self.value(expr);
        if is_new(expr) { words } else { self.unshared(&expr.ty, words) }
    }

    /// Its value, with a list in it that nothing will change.
    pub(super) fn stable(&mut self, expr: &Expr) -> Vec<Reg> {
        match expr.root().kind {
            ExprKind::Local(id) if !self.model.locals[id.0].is_mutable => self.value(expr),
            ExprKind::Global(_) => self.value(expr),
            _ => self.owned(expr),
        }
    }

    /// A parallel system changes no list, so there all may share.
    pub(super) fn unshared(&mut self, ty: &Type, mut words: Vec<Reg>) -> Vec<Reg> {
        if let Some((word, item)) = ty.list_word().filter(|_| !self.is_parallel()) {
            let copy = Action::List(ListEdit::Copy(item.clone()));
            words[word] = self.builder.request(copy, &[words[word]], 1)[0];
        }
        words
    }

    fn list_edit(&mut self, edit: &ListEdit, from: &[Reg], expr: &Expr) -> Vec<Reg> {
        if self.is_parallel() {
            self.refuse_list(expr.span);
        }
        self.builder.request(Action::List(edit.clone()), from, expr.ty.words())
    }

    pub(super) fn refuse_list(&mut self, span: Span) {
        let problem =
            Problem::new(span, "lists are made and changed only outside parallel systems");
        self.refuse(problem, "use an array, or read a list from a top-level `let`");
    }
}

/// Whether any list in its value has just been made.
fn is_new(expr: &Expr) -> bool {
    use ExprKind::*;
    match &expr.kind {
        Try(inner) | Retyped(inner) => is_new(inner),
        NewList(..) | ChangeList(..) | Rearranged(..) | Record { .. } => true,
        Call { .. } | CallValue { .. } => true,
        _ => false,
    }
}
