//! Variables, loops and `ret`.

use super::checker::{Checker, Context, Origin, Want};
use crate::problem::Problem;
use crate::source::Span;
use crate::syntax::tree::{self, Items, Name, TypeExpr};
use crate::typed::{Expr, ExprKind};
use crate::types::Type;

impl Checker<'_> {
    /// The variables that `check` declares end with it.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let len = self.body.scope.len();
        let checked = check(self);
        self.body.scope.truncate(len);
        checked
    }

    pub(super) fn declaration(
        &mut self,
        name: &Name,
        is_mutable: bool,
        ty: Option<&TypeExpr>,
        written: &tree::Expr,
        span: Span,
    ) -> Expr {
        let value = self.first_value(name, ty, written);
        let is_whole = ty.is_none() && self.literal_type(written) == Some(Type::Int);
        let origin = Origin::Let { whole_literal: is_whole.then_some(written.span) };
        let local = self.variable(&name.text, value.ty.clone(), is_mutable, origin);
        let ty = if value.ty == Type::Never { Type::Never } else { Type::Unit };
        Expr::new(ExprKind::Let(local, value.into()), ty, span)
    }

    pub(super) fn first_value(
        &mut self,
        name: &Name,
        ty: Option<&TypeExpr>,
        written: &tree::Expr,
    ) -> Expr {
        if let Some(ty) = ty {
            let ty = self.type_of(ty);
            return self.expect(written, &ty);
        }
        let value = self.any(written);
        match &value.ty {
            Type::Array(item, _) if self.is_grown(name) => {
                let list = Type::List(item.clone());
                self.convert(value, &list)
            }
            _ => value,
        }
    }

    /// Whether `push` or `pop` is called on a variable, in the rest of its block.
    fn is_grown(&self, Name { text, span }: &Name) -> bool {
        let grown = &self.file.grown;
        let next = grown.get(grown.partition_point(|(name, at)| (name, at) < (text, span)));
        next.is_some_and(|(name, at)| name == text && at.start < self.body.block_end)
    }

    pub(super) fn while_loop(&mut self, [condition, body]: &[tree::Expr; 2], span: Span) -> Expr {
        let is_endless = matches!(condition.kind, tree::ExprKind::Bool(true));
        let condition = self.expect(condition, &Type::Bool);
        let (body, has_break) = self.loop_body(body);
        let ty = if is_endless && !has_break { Type::Never } else { Type::Unit };
        Expr::new(ExprKind::While([condition, body].into()), ty, span)
    }

    pub(super) fn for_loop(
        &mut self,
        name: &Name,
        items: &Items,
        body: &tree::Expr,
        span: Span,
    ) -> Expr {
        let round = |it: &mut Self, ty: Type| {
            it.scoped(|it| {
                (it.variable(&name.text, ty, false, Origin::Other), it.loop_body(body).0.into())
            })
        };
        let kind = match items {
            Items::Range { ends, is_inclusive } => {
                let ends = ends.each_ref().map(|it| self.expect(it, &Type::Int)).into();
                let (local, body) = round(self, Type::Int);
                ExprKind::ForRange { local, ends, is_inclusive: *is_inclusive, body }
            }
            Items::Of(written) if let Some((ty, found)) = self.search(written) => {
                let (local, body) = round(self, ty);
                found.map_or(ExprKind::Broken, |it| ExprKind::ForFound {
                    local,
                    search: it.into(),
                    body,
                })
            }
            Items::Of(written) => {
                let items = self.any(written);
                let item = match &items.ty {
                    Type::Array(item, _) | Type::List(item) => (**item).clone(),
                    ty if ty.is_unknown() => Type::Unknown,
                    ty => {
                        let help = (*ty == Type::Int)
                            .then(|| format!("write `0..{}`", self.source.slice(items.span)));
                        let message =
                            format!("`for` takes a range, an array or a list, not a `{ty}`");
                        self.report(Problem::new(items.span, message).maybe_help(help)).ty
                    }
                };
                let (local, body) = round(self, item.clone());
                if item.is_unknown() {
                    ExprKind::Broken
                } else {
                    ExprKind::ForEach { local, items: items.into(), body }
                }
            }
        };
        Expr::new(kind, Type::Unit, span)
    }

    /// Also says whether it has a `break`.
    fn loop_body(&mut self, body: &tree::Expr) -> (Expr, bool) {
        self.body.loops.push(false);
        (self.wanted(body, Want::Nothing), self.body.loops.pop() == Some(true))
    }

    pub(super) fn leaving_round(&mut self, kind: ExprKind, span: Span) -> Expr {
        let Some(has_break) = self.body.loops.last_mut() else {
            let problem = Problem::new(
                span,
                format!("`{}` stands outside any loop", self.source.slice(span)),
            );
            return self.report(problem.help("`ret` leaves a function"));
        };
        *has_break |= matches!(kind, ExprKind::Break);
        Expr::new(kind, Type::Never, span)
    }

    pub(super) fn returning(&mut self, value: Option<&tree::Expr>, span: Span) -> Expr {
        let Some(result) = self.body.result.clone() else {
            return self.report(Problem::new(span, "`ret` stands outside any function"));
        };
        let value = match (value, &result) {
            (None, _) => self.convert(Expr::unit(span), &result),
            (Some(value), Type::Unit) => match self.any(value) {
                value if matches!(value.ty, Type::Unit | Type::Never) || value.ty.is_unknown() => {
                    value
                }
                Expr { ty, span, .. } => {
                    let is_res = matches!(ty, Type::Res(_)) || self.body.context == Context::System;
                    let ty = if is_res { Type::res(Type::Unit) } else { ty };
                    let problem = Problem::new(span, "this function is declared to return nothing");
                    self.report(problem.help(format!("add `-> {ty}` after its parameters")))
                }
            },
            (Some(value), _) => self.expect(value, &result),
        };
        Expr::new(ExprKind::Return(value.into()), Type::Never, span)
    }
}
