//! Calls, returns and errors.

use super::lowering::{Callee, Frame, Lowering, OnError, Place, Root, Stored};
use crate::ir::{Action, Op, Reg, Routine, RoutineId, Site};
use crate::limits::LOWERING_STEPS_MAX;
use crate::problem::Problem;
use crate::source::Span;
use crate::typed::{Expr, ExprKind, FunctionId};
use crate::types::{RES_HEAD_WORDS, Storage, Type};

impl Lowering<'_> {
    /// The body of a sequential routine. It gives the result, and then a `self` that it changes.
    pub(super) fn function(&mut self, (id, stored): Callee) -> Vec<Reg> {
        let function = &self.model.functions[id.0];
        let ty = function.owner.clone().map(Type::Struct);
        let receiver = ty.map(|ty| match stored {
            Some(stored) => {
                let is_component = matches!(stored, Stored::Component(_));
                let entity = self.builder.inputs(if is_component { 2 } else { 0 });
                Self::at_offset(Root::World { stored, entity }, &ty, self.builder.inputs(1)[0])
            }
            None => {
                let words = self.builder.inputs(ty.words());
                self.variable(&words, &ty)
            }
        });
        let parameters = function.signature.parameters.iter();
        let arguments = Vec::from_iter(parameters.map(|ty| self.builder.inputs(ty.words())));
        let mut result = self.body(id, receiver.clone(), &arguments, OnError::Return);
        if let Some(receiver) = receiver.filter(|_| function.changes_self && stored.is_none()) {
            result.extend(self.read(&receiver));
        }
        result
    }

    /// With [`OnError::Fault`], which only a parallel system asks for, it gives what is in an `Ok`.
    pub(super) fn written_call(&mut self, expr: &Expr, on_error: OnError) -> Vec<Reg> {
        let ExprKind::Call { function, receiver, arguments } = &expr.kind else {
            return Vec::new();
        };
        let receiver = receiver.as_ref().map(|it| match it.root().kind {
            ExprKind::Copied(_) => Place::value(&self.value(it), &it.ty),
            _ => self.place(it),
        });
        let arguments = self.arguments(arguments);
        self.call(*function, receiver, &arguments, expr.span, on_error)
    }

    pub(super) fn call(
        &mut self,
        id: FunctionId,
        mut receiver: Option<Place>,
        arguments: &[Vec<Reg>],
        span: Span,
        on_error: OnError,
    ) -> Vec<Reg> {
        self.builder.site = Site::at(span);
        let changes_self = self.model.functions[id.0].changes_self;
        if let Some(place) = &mut receiver {
            self.read_stored(place, 0);
            let is_item = matches!(place.root, Root::ListItem { .. });
            if changes_self && is_item && self.is_parallel() {
                self.refuse_list(span);
            }
            if changes_self && matches!(place.root, Root::Value(_)) {
                let words = self.read(place);
                *place = self.variable(&words, &place.ty);
            }
        }
        match self.is_parallel() {
            true => self.inline(id, receiver, arguments, span, on_error),
            false if self.is_worth_inlining(id) => {
                // It may be the very function that is being written.
                let own = (self.frames[0].function == Some(id)).then(|| self.locals.clone());
                let result = self.body(id, receiver, arguments, on_error);
                self.locals.extend(own.into_iter().flatten());
                result
            }
            false => self.call_routine(id, receiver, arguments),
        }
    }

    /// In sequential code: a small function, one level deep, where the call may be made often.
    fn is_worth_inlining(&self, id: FunctionId) -> bool {
        const SIZE_MAX: usize = 48;
        let [outermost] = &self.frames[..] else { return false };
        let is_repeated = outermost.function.is_some() || !self.loops.is_empty();
        is_repeated
            && self.model.functions[id.0].size <= SIZE_MAX
            && self.output.steps < LOWERING_STEPS_MAX / 8
    }

    /// Tries each function of that type which the program takes as a value.
    pub(super) fn call_value(
        &mut self,
        call: &Expr,
        callee: &Expr,
        arguments: &[Expr],
    ) -> Vec<Reg> {
        let (value, model) = (self.value(callee), self.model);
        let arguments = self.arguments(arguments);
        let (result, end) = (self.builder.variables(call.ty.words()), self.builder.label());
        self.output.steps += model.functions.len();
        for (index, function) in model.functions.iter().enumerate() {
            if !function.is_value || Type::Function(function.signature.clone()) != callee.ty {
                continue;
            }
            let name = self.builder.constant(function.name_handle);
            let is_named = self.builder.op(Op::Same, &[value[0], name]);
            let next = self.builder.label();
            self.builder.jump_if(is_named, false, next);
            if self.builder.is_reachable() {
                let receiver = function.owner.as_ref().map(|it| Place::stored(it, &value[1..]));
                let words =
                    self.call(FunctionId(index), receiver, &arguments, call.span, OnError::Return);
                self.builder.assign(&result, &words);
                self.builder.jump(end);
            }
            self.builder.place(next);
        }
        self.raise_here(call.span, model.messages.no_function, OnError::Fault);
        self.builder.place(end);
        self.builder.read(&result)
    }

    fn call_routine(
        &mut self,
        id: FunctionId,
        receiver: Option<Place>,
        arguments: &[Vec<Reg>],
    ) -> Vec<Reg> {
        let function = &self.model.functions[id.0];
        let (stored, mut from) = match &receiver {
            Some(place @ Place { root: Root::World { stored, entity }, .. }) => {
                (Some(*stored), [entity, &[self.offset(place)][..]].concat())
            }
            Some(place) => (None, self.read(place)),
            None => (None, Vec::new()),
        };
        from.extend(arguments.concat());
        let output = &mut *self.output;
        let routine = *output.called.entry((id, stored)).or_insert_with(|| {
            output.waiting.push(((id, stored), RoutineId(output.routines.len())));
            output.routines.push(Routine::default());
            RoutineId(output.routines.len() - 1)
        });
        let changed = receiver.filter(|_| function.changes_self && stored.is_none());
        let words = function.signature.result.words();
        let all_words = words + changed.as_ref().map_or(0, |it| it.ty.words());
        let mut result = self.builder.request(Action::Call(routine), &from, all_words);
        if let Some(place) = changed {
            self.write(&place, &result.split_off(words));
        }
        result
    }

    fn inline(
        &mut self,
        id: FunctionId,
        receiver: Option<Place>,
        arguments: &[Vec<Reg>],
        span: Span,
        on_error: OnError,
    ) -> Vec<Reg> {
        let function = &self.model.functions[id.0];
        let is_others = receiver.as_ref().is_some_and(|it| matches!(it.root, Root::World { .. }));
        let (complaint, instead) = if self.frames.iter().any(|it| it.function == Some(id)) {
            ("calls itself, which a parallel system cannot do", "write it as a loop")
        } else if is_others && function.changes_self {
            (
                "changes `self`, so a parallel system cannot call it through `bind` or on a resource",
                "change the fields themselves, as in `bind[T](e).field += 1`",
            )
        } else {
            return self.body(id, receiver, arguments, on_error);
        };
        self.refuse(Problem::new(span, format!("`{}` {complaint}", function.name)), instead);
        self.zeros(kept_type(&function.signature.result, on_error))
    }

    fn body(
        &mut self,
        id: FunctionId,
        receiver: Option<Place>,
        arguments: &[Vec<Reg>],
        on_error: OnError,
    ) -> Vec<Reg> {
        let function = &self.model.functions[id.0];
        self.locals.extend(function.receiver.zip(receiver));
        for (local, words) in function.parameters.iter().zip(arguments) {
            let declared = &self.model.locals[local.0];
            let words = match declared.is_mutable {
                true => self.unshared(&declared.ty, words.clone()),
                false => words.clone(),
            };
            self.bind(*local, &words);
        }
        let result = kept_type(&function.signature.result, on_error);
        self.in_frame(Some(id), result, on_error, |it| it.leave_with(&function.body))
    }

    /// Gives the value that `write` leaves with.
    pub(super) fn in_frame(
        &mut self,
        function: Option<FunctionId>,
        result: &Type,
        on_error: OnError,
        write: impl FnOnce(&mut Self),
    ) -> Vec<Reg> {
        let (result, exit) = (self.builder.variables(result.words()), self.builder.label());
        self.frames.push(Frame { function, exit, result: result.clone(), on_error });
        write(self);
        self.frames.pop();
        self.builder.place(exit);
        self.builder.read(&result)
    }

    pub(super) fn leave_with(&mut self, expr: &Expr) {
        let words = match (&expr.kind, &expr.ty, self.on_error()) {
            (ExprKind::Block(statements), ..) if let [earlier @ .., last] = &statements[..] => {
                earlier.iter().for_each(|it| _ = self.value(it));
                return self.leave_with(last);
            }
            (_, Type::Res(_), OnError::Fault) => self.unwrap(expr, OnError::Fault),
            // It is the variable's own list, and the variable ends here.
            (ExprKind::Local(id), ..) if self.model.locals[id.0].is_mutable => self.value(expr),
            _ => self.owned(expr),
        };
        self.leave(&words);
    }

    /// `?`.
    pub(super) fn attempt(&mut self, operand: &Expr, span: Span) -> Vec<Reg> {
        if let Type::Res(_) = operand.ty {
            return self.unwrap(operand, self.on_error());
        }
        let words = self.value(operand);
        self.builder.site = Site::at(span);
        let is_finite = match (&operand.ty, self.on_error()) {
            (Type::Int, _) => return words,
            (ty, OnError::Fault) => {
                self.need_storable(ty, Storage::Plain, &words, &[true; 3]);
                return words;
            }
            (Type::Double, _) => self.builder.op(Op::IsFiniteDouble, &words),
            _ => {
                let each = words.iter().map(|it| self.builder.op(Op::IsFinite, &[*it])).collect();
                self.all(each)
            }
        };
        let fine = self.builder.label();
        self.builder.jump_if(is_finite, true, fine);
        self.raise_here(span, self.model.messages.not_finite, OnError::Return);
        self.builder.place(fine);
        words
    }

    pub(super) fn unwrap(&mut self, res: &Expr, on_error: OnError) -> Vec<Reg> {
        if self.is_parallel()
            && on_error == OnError::Fault
            && matches!(res.kind, ExprKind::Call { .. })
        {
            return self.limited(kept_type(&res.ty, on_error), res.span, |it| {
                it.written_call(res, on_error)
            });
        }
        let words = self.value(res);
        self.inside_ok(&words, on_error)
    }

    pub(super) fn inside_ok(&mut self, res: &[Reg], on_error: OnError) -> Vec<Reg> {
        let ((head, value), fine) = (res.split_at(RES_HEAD_WORDS), self.builder.label());
        self.builder.jump_if(head[0], false, fine);
        self.raise(head, on_error);
        self.builder.place(fine);
        value.into()
    }

    fn raise_here(&mut self, span: Span, message: u32, on_error: OnError) {
        let head = self.builder.constants(&[Site::at(span).0, message]);
        self.raise(&head, on_error);
    }

    fn raise(&mut self, head: &[Reg], on_error: OnError) {
        match on_error {
            OnError::Fault => _ = self.builder.request(Action::Fail, head, 0),
            OnError::Return => self.leave(head),
        }
    }

    /// Zeros follow the words given.
    fn leave(&mut self, words: &[Reg]) {
        let Some(Frame { result, exit, .. }) = self.frames.last() else { return };
        let mut words = words.to_vec();
        words.resize(result.len(), self.builder.constant(0u32));
        self.builder.assign(result, &words);
        self.builder.jump(*exit);
    }

    fn on_error(&self) -> OnError {
        self.frames.last().map_or(OnError::Fault, |it| it.on_error)
    }
}

fn kept_type(result: &Type, on_error: OnError) -> &Type {
    match (result, on_error) {
        (Type::Res(value), OnError::Fault) => value,
        _ => result,
    }
}
