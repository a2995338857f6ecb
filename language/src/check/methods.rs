//! Calls of methods.

use super::checker::Checker;
use super::hints;
use super::operators::Operand;
use crate::builtins::{self, Form};
use crate::ir::{ListEdit, Question};
use crate::problem::Problem;
use crate::source::Span;
use crate::syntax::tree::{self, Name};
use crate::typed::{Expr, ExprKind, FunctionId};
use crate::types::Type;

impl Checker<'_> {
    pub(super) fn method_call(
        &mut self,
        receiver: &tree::Expr,
        name: &Name,
        arguments: &[tree::Expr],
        span: Span,
    ) -> Expr {
        let receiver = self.whole(receiver);
        let receiver = self.unbound(receiver);
        if let Some(id) = self.method_of(&receiver.ty, &name.text) {
            self.note_receiver(id, &receiver, span);
            return self.function_call(id, Some(receiver), arguments, span);
        }
        let is_of_vectors = builtins::find(Form::Method, &name.text).is_some();
        let receiver = if is_of_vectors { Self::linear_part(receiver) } else { receiver };
        match (&receiver.ty, name.text.as_str()) {
            (Type::Vec3, text) if let Some(builtin) = builtins::find(Form::Method, text) => {
                let others = arguments.iter().map(|it| self.operand(it));
                let operands = std::iter::once(Operand::Checked(receiver)).chain(others).collect();
                self.builtin(builtin, operands, None, span)
            }
            (Type::Array(_, len), "len") => {
                self.arguments("`len`", &[], arguments, span);
                let len = Expr::constant([*len as u32], Type::Int, span);
                match receiver.kind {
                    ExprKind::Constant(_) | ExprKind::Local(_) => len,
                    _ => len.wrap_after(receiver),
                }
            }
            (Type::List(_), "len") => {
                self.arguments("`len`", &[], arguments, span);
                Expr::new(ExprKind::Ask(Question::Length, vec![receiver]), Type::Int, span)
            }
            (Type::List(item), "push") => {
                let item = (**item).clone();
                self.push(receiver, &item, arguments, span)
            }
            (Type::List(item), "pop") if **item == Type::Never => self.untyped_items(receiver),
            (Type::List(item), "pop") => {
                let ty = (**item).clone();
                self.arguments("`pop`", &[], arguments, span);
                let receiver = self.refuse_untyped_list(receiver);
                self.note_change(&receiver);
                Expr::new(ExprKind::ChangeList(ListEdit::Pop, vec![receiver]), ty, span)
            }
            (ty, text) if ty.fields().iter().any(|it| it.name == text) => {
                let callee = self.field(receiver, name, name.span);
                self.value_call(callee, arguments, span)
            }
            (ty, _) => {
                self.unknown_member(ty, name, "method");
                self.only_check(arguments, span)
            }
        }
    }

    pub(super) fn method_of(&self, ty: &Type, name: &str) -> Option<FunctionId> {
        let Type::Struct(owner) = ty else { return None };
        self.functions.get(&format!("{}.{name}", owner.name)).copied()
    }

    /// Whether a method changes `self` is known only when all have been checked.
    fn note_receiver(&mut self, method: FunctionId, receiver: &Expr, span: Span) {
        self.self_calls.extend(self.method_whose_self_is(receiver).map(|caller| [caller, method]));
        use ExprKind::{Constant, Copied, Global, Local};
        let is_named =
            matches!(receiver.root().kind, Local(_) | Global(_) | Copied(_) | Constant(_));
        if let Some(problem) = self.why_fixed(receiver).filter(|_| is_named) {
            let message = format!(
                "`{}` changes `self`, but {}",
                self.model.functions[method.0].name, problem.message
            );
            self.if_changes_self.push((method, Problem { span, message, ..problem }));
        }
    }

    fn push(&mut self, mut list: Expr, item: &Type, arguments: &[tree::Expr], span: Span) -> Expr {
        self.note_change(&list);
        let value = match arguments {
            [written] if list.ty.has_untyped_list() => {
                let value = self.any(written);
                self.settle_type(&mut list, &Type::list(value.ty.clone()));
                let Type::List(item) = list.ty.clone() else { return Expr::broken(span) };
                self.convert(value, &item)
            }
            _ => self.arguments("`push`", std::slice::from_ref(item), arguments, span).remove(0),
        };
        Expr::new(ExprKind::ChangeList(ListEdit::Push, vec![list, value]), Type::Unit, span)
    }

    /// `kind` is "field" or "method".
    pub(super) fn unknown_member(
        &mut self,
        ty: &Type,
        Name { text, span }: &Name,
        kind: &str,
    ) -> Expr {
        if ty.is_unknown()
            || self.broken.contains(ty.to_string().as_str())
            || self.problems.is_full()
        {
            return Expr::broken(*span);
        }
        let (fields, prefix) = (ty.fields(), format!("{ty}."));
        let of_vectors =
            builtins::all().iter().filter(|it| it.form == Form::Method).map(|it| it.name);
        let mut methods: Vec<&str> = match ty {
            Type::Vec3 => of_vectors.collect(),
            Type::Array(..) => vec!["len"],
            Type::List(_) => vec!["len", "push", "pop"],
            _ => self.functions.keys().filter_map(|it| it.strip_prefix(&prefix)).collect(),
        };
        methods.sort_unstable();
        let is_function =
            builtins::find(Form::Function, text).is_some() || self.functions.contains_key(text);
        let help = match (ty, text.as_str()) {
            _ if methods.contains(&text.as_str()) => {
                Some(format!("it is a method: write `{text}()`"))
            }
            (Type::Array(..), "push" | "pop") => {
                Some("an array has a fixed length; declare it a `List`".into())
            }
            (Type::Entity, _) => Some(
                "an `Entity` is only an id; `get[T](e)` and `bind[T](e)` reach its components"
                    .into(),
            ),
            (Type::Res(_), _) => Some("add `?` to take what is inside its `Ok`".into()),
            (Type::Struct(_), _) => None,
            _ if is_function => Some(format!("it is a function: write `{text}(…)`")),
            _ => hints::for_method(text).map(String::from),
        };
        let known = if kind == "field" {
            fields.iter().map(|it| it.name.as_str()).collect()
        } else {
            methods
        };
        let problem =
            Problem::new(*span, format!("`{ty}` has no {kind} `{text}`")).maybe_help(help);
        self.report(problem.suggest_one_of(text, &known))
    }
}
