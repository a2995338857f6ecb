//! Operators, and the choice among a built-in function's forms.

use super::checker::{Checker, Want};
use super::conversions::{between_numbers, wider};
use crate::builtins::{self, Builtin, Form, Overload};
use crate::ir::{Op, Question};
use crate::problem::{Problem, quoted_list};
use crate::source::Span;
use crate::syntax::tree::{self, ExprKind as Written, Operator};
use crate::typed::{Expr, ExprKind};
use crate::types::Type;

/// A literal is checked last, when it is known which type its place needs.
pub enum Operand<'w> {
    Checked(Expr),
    Literal(&'w tree::Expr, Type),
}

impl Operand<'_> {
    pub fn ty(&self) -> &Type {
        match self {
            Self::Checked(expr) => &expr.ty,
            Self::Literal(_, ty) => ty,
        }
    }
}

impl Checker<'_> {
    pub(super) fn operand<'w>(&mut self, written: &'w tree::Expr) -> Operand<'w> {
        match self.literal_type(written) {
            Some(ty) => Operand::Literal(written, ty),
            None => Operand::Checked(self.any(written)),
        }
    }

    pub(super) fn operand_as(&mut self, operand: Operand, ty: &Type) -> Expr {
        match operand {
            Operand::Checked(expr) => self.convert(expr, ty),
            Operand::Literal(written, _) => self.expect(written, ty),
        }
    }

    pub(super) fn negation(
        &mut self,
        operand: &tree::Expr,
        hint: Option<&Type>,
        span: Span,
    ) -> Expr {
        match operand.kind {
            // The lowest `Int` has no positive twin.
            Written::Whole(value) => self.number(0.0 - value, Type::Int, hint, span),
            _ => self.operator("-", &[operand], hint, span),
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: Operator,
        operands: &[tree::Expr; 2],
        want: Want,
        span: Span,
    ) -> Expr {
        match (operator, want) {
            (Operator::And | Operator::Or, _) => {
                let operands = operands.each_ref().map(|it| self.expect(it, &Type::Bool)).into();
                let goes_on_if = operator == Operator::And;
                Expr::new(ExprKind::Logic { goes_on_if, operands }, Type::Bool, span)
            }
            (Operator::Same, Want::Nothing) => self.report(
                Problem::new(span, "this comparison does nothing").help("to assign, write `=`"),
            ),
            (Operator::Same | Operator::Differs, _) => {
                let operands = operands.each_ref().map(|it| self.operand(it));
                let same = self.equality(operands, span);
                match operator {
                    Operator::Same => same,
                    _ => same.wrap(Type::Bool, |it| ExprKind::Apply(Op::Not, it)),
                }
            }
            (_, Want::Type(ty)) => {
                self.operator(operator.sign(), &operands.each_ref(), Some(ty), span)
            }
            _ => self.operator(operator.sign(), &operands.each_ref(), None, span),
        }
    }

    pub(super) fn equality(&mut self, operands: [Operand; 2], span: Span) -> Expr {
        let ty = wider(operands[0].ty(), operands[1].ty()).clone();
        if ty.contains(&|it| matches!(it, Type::List(_))) || matches!(ty, Type::Res(_)) {
            let help = matches!(ty, Type::Res(_)).then_some("use `match`, or `?`");
            return self.report(
                Problem::new(span, format!("a `{ty}` cannot be compared")).maybe_help(help),
            );
        }
        let operands = operands.map(|it| self.operand_as(it, &ty));
        Expr::new(ExprKind::Equal(operands.into()), Type::Bool, span)
    }

    pub(super) fn operator(
        &mut self,
        sign: &str,
        written: &[&tree::Expr],
        hint: Option<&Type>,
        span: Span,
    ) -> Expr {
        let operands = written.iter().map(|it| self.operand(it)).collect();
        self.operator_on(sign, operands, hint, span)
    }

    pub(super) fn operator_on(
        &mut self,
        sign: &str,
        operands: Vec<Operand>,
        hint: Option<&Type>,
        span: Span,
    ) -> Expr {
        if sign == "+" && operands.iter().all(|it| *it.ty() == Type::String) {
            let parts = operands.into_iter().map(|it| self.operand_as(it, &Type::String)).collect();
            let join = Question::Join([Type::String, Type::String].into());
            return Expr::new(ExprKind::Ask(join, parts), Type::String, span);
        }
        match builtins::find(Form::Operator, sign) {
            Some(builtin) => self.builtin(builtin, operands, hint, span),
            None => Expr::broken(span),
        }
    }

    pub(super) fn builtin(
        &mut self,
        builtin: &'static Builtin,
        operands: Vec<Operand>,
        hint: Option<&Type>,
        span: Span,
    ) -> Expr {
        let types = Vec::from_iter(operands.iter().map(Operand::ty));
        if types.iter().any(|it| it.is_unknown()) {
            return Expr::broken(span);
        }
        let are_literals = operands.iter().all(|it| matches!(it, Operand::Literal(..)));
        let needed = hint.filter(|it| are_literals && matches!(it, Type::Number | Type::Double));
        let chosen = needed.and_then(|ty| choose(builtin, &vec![ty; types.len()], false));
        let chosen = chosen
            .or_else(|| choose(builtin, &types, false))
            .or_else(|| choose(builtin, &types, true));
        let mut alike = builtin.overloads.iter().filter(|it| it.parameters.len() == types.len());
        let only =
            alike.next().filter(|_| alike.next().is_none() && builtin.form != Form::Operator);
        let Some(overload) = chosen.or(only) else {
            return self.report(mismatch(builtin, &types, span));
        };
        let arguments =
            operands.into_iter().zip(&overload.parameters).map(|(it, ty)| self.operand_as(it, ty));
        Expr::new(ExprKind::Builtin(overload, arguments.collect()), overload.result.clone(), span)
    }
}

fn choose(
    builtin: &'static Builtin,
    types: &[&Type],
    may_round: bool,
) -> Option<&'static Overload> {
    let fits = |(from, to): (&&Type, &Type)| {
        *from == to
            || **from == Type::Never
            || between_numbers(from, to).is_some_and(|(_, is_kept)| is_kept || may_round)
    };
    let mut alike = builtin.overloads.iter().filter(|it| it.parameters.len() == types.len());
    alike.find(|it| types.iter().zip(&it.parameters).all(fits))
}

fn mismatch(builtin: &Builtin, types: &[&Type], span: Span) -> Problem {
    let given = match types {
        [] => "nothing".into(),
        _ => quoted_list(&Vec::from_iter(types.iter().map(|it| it.to_string()))),
    };
    let help = match (builtin.name, types) {
        _ if types.iter().any(|it| matches!(it, Type::Res(_))) => {
            Some("add `?` to take what is inside an `Ok`".into())
        }
        ("+", _) if types.contains(&&Type::String) => {
            Some("`text(a, b)` joins any values into a string".into())
        }
        ("*", [Type::Vec3, Type::Vec3]) => Some("write `a.dot(b)` or `a.cross(b)`".into()),
        _ => {
            (builtin.form != Form::Operator).then(|| format!("it is called as `{}`", builtin.usage))
        }
    };
    Problem::new(span, format!("`{}` cannot take {given}", builtin.name)).maybe_help(help)
}
