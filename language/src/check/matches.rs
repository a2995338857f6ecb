//! `match`, which becomes a variable and a chain of `if`s.

use super::checker::{Checker, Origin, Want};
use super::operators::Operand;
use crate::ir::Op;
use crate::problem::{Problem, quoted_list};
use crate::source::Span;
use crate::syntax::tree::{self, Arm, ExprKind as Written, Name};
use crate::typed::{Expr, ExprKind, LocalId};
use crate::types::{RES_HEAD_WORDS, Structure, Type};

struct Pattern<'w> {
    test: Expr,
    covers: Covers,
    binding: Option<(&'w Name, Expr)>,
}

#[derive(Clone, Copy)]
enum Covers {
    All,
    /// A variant, or `false` or `true`, or `Ok` or `Err`.
    Case(usize),
    Some,
}

impl Checker<'_> {
    pub(super) fn matching(
        &mut self,
        subject: &tree::Expr,
        written: &[Arm],
        want: Want,
        span: Span,
    ) -> Expr {
        let value = self.any(subject);
        let (ty, at) = (value.ty.clone(), value.span);
        let subject = self.variable("_", ty.clone(), false, Origin::Other);
        let mut missing = Vec::from_iter(cases(&ty).into_iter().map(Some));
        let mut arms = Vec::from_iter(
            written
                .iter()
                .map(|it| self.scoped(|checker| checker.arm(subject, it, want, &mut missing))),
        );
        let missing = Vec::from_iter(missing.into_iter().flatten());
        let (Some([_, last]), []) = (arms.pop(), &missing[..]) else {
            let shown = &missing[..missing.len().min(8)];
            let problem =
                Problem::new(at, format!("this `match` has no arm for {}", quoted_list(shown)));
            return self.report(problem.help("add one, or end with `_ => …`"));
        };
        // An arm with a guard never completes a `match`, so if the last has one it is never reached.
        let chain = self.chain(arms, Some(last), want, span);
        let first = Expr::new(ExprKind::Let(subject, value.into()), Type::Unit, at);
        chain.wrap_after(first)
    }

    fn arm(
        &mut self,
        subject: LocalId,
        arm: &Arm,
        want: Want,
        missing: &mut [Option<String>],
    ) -> [Expr; 2] {
        let (mut tests, mut binding) = (Vec::new(), None);
        for written in &arm.patterns {
            let pattern = self.pattern(subject, written);
            match pattern.covers {
                _ if arm.guard.is_some() => {}
                Covers::All => missing.fill(None),
                Covers::Case(index) => missing.get_mut(index).into_iter().for_each(|it| *it = None),
                Covers::Some => {}
            }
            if let Some((name, _)) = pattern.binding.as_ref().filter(|_| arm.patterns.len() > 1) {
                self.report(Problem::new(name.span, "a pattern beside a `|` cannot name a value"));
            }
            binding = pattern.binding.or(binding);
            tests.push([pattern.test, yes_or_no(true, written.span)]);
        }
        let span = arm.value.span;
        let mut test = match tests.pop() {
            Some([last, _]) if tests.is_empty() => last,
            last => Expr::new(
                ExprKind::If { arms: tests, otherwise: last.map(|[it, _]| it.into()) },
                Type::Bool,
                span,
            ),
        };
        // The guard and the value each begin by naming it, since the last arm's test is dropped.
        let named = binding.map(|(name, value)| {
            (self.variable(&name.text, value.ty.clone(), false, Origin::Other), value)
        });
        let after_naming = |it: &mut Self, expr: Expr| match &named {
            Some((local, value)) => {
                let value = it.same_part(subject, value);
                expr.wrap_after(Expr::new(ExprKind::Let(*local, value.into()), Type::Unit, span))
            }
            None => expr,
        };
        if let Some(guard) = &arm.guard {
            let guard = self.expect(guard, &Type::Bool);
            let operands = [test, after_naming(self, guard)].into();
            test = Expr::new(ExprKind::Logic { goes_on_if: true, operands }, Type::Bool, span);
        }
        let value = self.wanted(&arm.value, want);
        [test, after_naming(self, value)]
    }

    fn same_part(&mut self, subject: LocalId, value: &Expr) -> Expr {
        let whole = self.local(subject, value.span);
        match &value.kind {
            ExprKind::Part(_, field) => Self::part_of(whole, field.ty.clone(), field.offset),
            ExprKind::Local(_) => whole,
            _ => Expr::broken(value.span),
        }
    }

    fn pattern<'w>(&mut self, subject: LocalId, written: &'w tree::Expr) -> Pattern<'w> {
        let span = written.span;
        let whole = self.local(subject, span);
        let anything =
            |binding| Pattern { test: yes_or_no(true, span), covers: Covers::All, binding };
        match &written.kind {
            Written::Name(name) if !self.constants.contains_key(name.text.as_str()) => {
                if let Type::Enum(it) = &whole.ty
                    && name.text.starts_with(char::is_uppercase)
                {
                    let problem = Problem::new(span, "a variant is named with its enum");
                    self.report(problem.help(format!("write `{}.{}`", it.name, name.text)));
                }
                anything(Some((name, whole)).filter(|_| name.text != "_"))
            }
            Written::Call(callee, inner)
                if let Some(case @ ("Ok" | "Err")) = callee.as_name().map(|it| &*it.text) =>
            {
                let name = match &inner[..] {
                    [only] if only.as_name().is_some() || matches!(only.kind, Written::Unit) => {
                        only.as_name()
                    }
                    _ => {
                        self.report(Problem::new(
                            span,
                            format!("this pattern is written `{case}(name)` or `{case}(_)`"),
                        ));
                        None
                    }
                };
                let Type::Res(value) = whole.ty.clone() else {
                    if !whole.ty.is_unknown() {
                        self.report(Problem::new(
                            span,
                            format!("expected `{}`, found a pattern for a `Res`", whole.ty),
                        ));
                    }
                    return anything(name.map(|it| (it, Expr::broken(span))));
                };
                let site = Self::part_of(self.local(subject, span), Type::Bool, 0);
                let is_ok = site.wrap(Type::Bool, |it| ExprKind::Apply(Op::Not, it));
                let (test, index, part) = match case {
                    "Ok" => (is_ok, 0, Self::part_of(whole, (*value).clone(), RES_HEAD_WORDS)),
                    _ => {
                        let error =
                            Self::part_of(whole, Type::Struct(Structure::data_error().into()), 1);
                        (is_ok.wrap(Type::Bool, |it| ExprKind::Apply(Op::Not, it)), 1, error)
                    }
                };
                let binding = name.filter(|it| it.text != "_").map(|it| (it, part));
                Pattern { test, covers: Covers::Case(index), binding }
            }
            _ => {
                let Some((words, ty)) = self.constant(written, Some(&whole.ty)) else {
                    return anything(None);
                };
                let covers = if matches!(ty, Type::Enum(_) | Type::Bool) {
                    Covers::Case(words[0] as usize)
                } else {
                    Covers::Some
                };
                let operands = [whole, Expr::constant(words, ty, span)].map(Operand::Checked);
                Pattern { test: self.equality(operands, span), covers, binding: None }
            }
        }
    }
}

fn yes_or_no(value: bool, span: Span) -> Expr {
    Expr::constant([value.into()], Type::Bool, span)
}

/// The patterns that together cover a type.
fn cases(ty: &Type) -> Vec<String> {
    match ty {
        Type::Enum(it) if it.is_builtin => {
            it.variants.iter().map(|name| format!("{name:?}")).collect()
        }
        Type::Enum(it) => it.variants.iter().map(|name| format!("{}.{name}", it.name)).collect(),
        Type::Bool => vec!["false".into(), "true".into()],
        Type::Res(_) => vec!["Ok(_)".into(), "Err(_)".into()],
        _ => vec!["_".into()],
    }
}
