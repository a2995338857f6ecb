//! Blocks and `if`, which may give a value.

use super::checker::{Checker, Want};
use crate::problem::Problem;
use crate::source::Span;
use crate::syntax::tree::{self, ExprKind as Written};
use crate::typed::{Expr, ExprKind};
use crate::types::Type;

impl Checker<'_> {
    pub(super) fn block(
        &mut self,
        written: &[tree::Expr],
        last: Option<&tree::Expr>,
        want: Want,
        span: Span,
    ) -> Expr {
        let has_no_value = |it: &&tree::Expr| {
            use Written::*;
            matches!(it.kind, If { otherwise: None, .. } | While(_) | For { .. } | Assign(..))
        };
        let (last_statement, value) =
            (last.filter(has_no_value), last.filter(|it| !has_no_value(it)));
        let outer_end = std::mem::replace(&mut self.body.block_end, span.end);
        let (mut statements, value) = self.scoped(|it| {
            let statements = written.iter().chain(last_statement);
            let statements =
                Vec::from_iter(statements.map(|written| it.wanted(written, Want::Nothing)));
            (statements, value.map(|written| it.wanted(written, want)))
        });
        self.body.block_end = outer_end;

        let has = |ty: Type| statements.iter().any(|it| it.ty == ty);
        let ty = match (&value, want) {
            (Some(value), _) => value.ty.clone(),
            _ if has(Type::Never) => Type::Never,
            _ if has(Type::Unknown) => Type::Unknown,
            (None, Want::Type(ty)) if *ty != Type::Unit && !ty.is_unknown() => {
                let help = match ty {
                    _ if *ty == Type::res(Type::Unit) => "end it with `ret Ok(());`",
                    _ => "end it with `ret` and a value, or with a value and no `;`",
                };
                let end = Span { start: span.end - 1, ..span };
                return self.report(
                    Problem::new(
                        end,
                        format!("this block ends without a value of the type `{ty}`"),
                    )
                    .help(help),
                );
            }
            _ => Type::Unit,
        };
        statements.extend(value);
        match <[Expr; 1]>::try_from(statements) {
            Ok([only]) if only.ty == ty => only,
            Ok(one) => Expr::new(ExprKind::Block(one.into()), ty, span),
            Err(statements) => Expr::new(ExprKind::Block(statements), ty, span),
        }
    }

    pub(super) fn conditional(
        &mut self,
        arms: &[[tree::Expr; 2]],
        otherwise: Option<&tree::Expr>,
        want: Want,
        span: Span,
    ) -> Expr {
        let is_needed =
            matches!(want, Want::Any) || matches!(want, Want::Type(ty) if *ty != Type::Unit);
        let want = if otherwise.is_some() { want } else { Want::Nothing };
        let arms = arms.iter().map(|[condition, value]| {
            [self.expect(condition, &Type::Bool), self.wanted(value, want)]
        });
        let arms = arms.collect();
        if is_needed && otherwise.is_none() {
            return self.report(Problem::new(span, "an `if` that gives a value needs an `else`"));
        }
        let otherwise = otherwise.map(|it| self.wanted(it, want));
        self.chain(arms, otherwise, want, span)
    }

    pub(super) fn chain(
        &mut self,
        mut arms: Vec<[Expr; 2]>,
        mut otherwise: Option<Expr>,
        want: Want,
        span: Span,
    ) -> Expr {
        let values = arms.iter_mut().map(|[_, value]| value).chain(&mut otherwise);
        let ty = self.unify(values.collect(), want);
        let ty = if otherwise.is_some() { ty } else { Type::Unit };
        Expr::new(ExprKind::If { arms, otherwise: otherwise.map(Box::new) }, ty, span)
    }
}
