//! What happens by itself when a value of one type stands where another is needed.

use super::checker::{Checker, Want};
use crate::ir::{ListEdit, Op, Question};
use crate::problem::Problem;
use crate::typed::{Expr, ExprKind};
use crate::types::Type;
use throng_engine::Color;

/// The op that turns one kind of number into another, and whether it keeps the value.
pub fn between_numbers(from: &Type, to: &Type) -> Option<(Op, bool)> {
    match (from, to) {
        (Type::Int, Type::Number) => Some((Op::IntToNumber, true)),
        (Type::Int, Type::Double) => Some((Op::IntToDouble, true)),
        (Type::Number, Type::Double) => Some((Op::Widen, true)),
        (Type::Double, Type::Number) => Some((Op::Narrow, false)),
        _ => None,
    }
}

/// Whether `from` is `to`, but for parts of which there is no value, as in `[]` and `Err("…")`.
fn is_within(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Never, _) => true,
        (Type::List(from), Type::List(to)) | (Type::Res(from), Type::Res(to)) => {
            is_within(from, to)
        }
        _ => from == to,
    }
}

/// The one of two types that the other becomes.
pub fn wider<'t>(a: &'t Type, b: &'t Type) -> &'t Type {
    let becomes_b = match (a, b) {
        (_, Type::Unknown) | (Type::String, Type::Color | Type::Enum(_)) => true,
        (Type::Array(..), Type::List(_)) | (Type::Bound(_), Type::Struct(_)) => true,
        _ => is_within(a, b) || between_numbers(a, b).is_some_and(|(_, is_kept)| is_kept),
    };
    if becomes_b { b } else { a }
}

impl Checker<'_> {
    /// Gives the branches of an `if`, or the items of an array, one type.
    pub(super) fn unify(&mut self, exprs: Vec<&mut Expr>, want: Want) -> Type {
        let ty = match want {
            Want::Type(ty) => ty.clone(),
            _ => exprs.iter().fold(&Type::Never, |ty, it| wider(ty, &it.ty)).clone(),
        };
        for expr in exprs {
            let taken = std::mem::replace(expr, Expr::broken(expr.span));
            *expr = self.convert(taken, &ty);
        }
        ty
    }

    /// The component that a `bind` stands for. Anything else stays as it is.
    pub(super) fn unbound(&self, expr: Expr) -> Expr {
        match expr.ty.clone() {
            Type::Bound(structure) => expr.wrap(Type::Struct(structure), ExprKind::Component),
            _ => expr,
        }
    }

    pub(super) fn convert(&mut self, expr: Expr, to: &Type) -> Expr {
        let (span, ty) = (expr.span, to.clone());
        let text = match (&expr.kind, &expr.ty) {
            (ExprKind::Constant(words), Type::String) => Some(self.subject.text(words[0])),
            _ => None,
        };
        match (&expr.ty, to, text) {
            (from, ..) if from == to => expr,
            (from, ..) if from.is_unknown() || to.is_unknown() => Expr { ty, ..Expr::broken(span) },
            (from, ..) if is_within(from, to) => expr.wrap(ty, ExprKind::Retyped),
            (from, ..) if let Some((op, _)) = between_numbers(from, to) => {
                expr.wrap(ty, |it| ExprKind::Apply(op, it))
            }
            (Type::Bound(from), Type::Struct(to), _) if from == to => self.unbound(expr),
            (Type::Array(from, len), Type::List(to), _) if from == to => {
                let edit = ListEdit::New { len: *len };
                Expr::new(ExprKind::NewList(edit, vec![expr]), ty, span)
            }
            (_, Type::Enum(it), Some(text)) if it.is_builtin => {
                Expr { ty, ..self.variant(it, &text, span, span) }
            }
            (_, Type::Color, Some(text)) => match Color::parse(&text) {
                Some(color) => Expr::constant([color.to_hex()], ty, span),
                None => {
                    let problem = Problem::new(span, "this string is no colour");
                    Expr {
                        ty,
                        ..self.report(
                            problem.help("write `\"#b6a0ff\"`, `\"red\"` or `rgb(1, 0.5, 0)`"),
                        )
                    }
                }
            },
            (Type::String, Type::Color, _) => {
                Expr::new(ExprKind::Ask(Question::ParseColor, vec![expr]), ty, span)
            }
            (from, _, text) => {
                let problem = Problem::new(span, format!("expected `{to}`, found `{from}`"));
                Expr { ty, ..self.report(problem.maybe_help(advice(from, to, text.as_deref()))) }
            }
        }
    }
}

fn advice(from: &Type, to: &Type, text: Option<&str>) -> Option<String> {
    let is_control = |it: &Type| [None, Some(Type::Number)].map(Type::action).contains(it);
    Some(match (from, to) {
        (Type::Number | Type::Double, Type::Int) => {
            "`floor`, `round` and `ceil` give an `Int`, and `div(a, b)` divides two".into()
        }
        (Type::Res(value), _) if wider(value, to) == to && (value.is_numeric() || **value == *to) => {
            "add `?` to take what is inside its `Ok`".into()
        }
        (_, Type::Res(value)) if from == &**value || from.is_numeric() && value.is_numeric() => {
            if *from == Type::Unit { "write `Ok(())`" } else { "put it in `Ok(…)`" }.into()
        }
        (Type::Int | Type::Number | Type::Double, Type::Bool) => "compare it, as in `x != 0`".into(),
        (Type::Struct(it), Type::Unit) if it.name == "Unit" => "in a `Res`, `Unit` always means no value; give your type another name".into(),
        (Type::Entity, Type::Bool) => "compare it, as in `e != none`".into(),
        (Type::Bool, Type::Int | Type::Number) => "write `if … { 1 } else { 0 }`".into(),
        (Type::Array(..) | Type::Int | Type::Number, Type::Vec3) => "write `vec3(x, y, z)`".into(),
        (Type::String, Type::Enum(it)) if it.is_builtin => "write its string out here".into(),
        (Type::String, Type::Enum(it)) => {
            let variant = it.variants.iter().find(|it| Some(it.as_str()) == text).or(it.variants.first())?;
            format!("write `{}.{variant}`", it.name)
        }
        (Type::String, Type::Function(_)) => "name the function itself, without quotes".into(),
        (Type::Res(_), Type::Function(_)) => "name the function without calling it".into(),
        (Type::Function(_), _) if is_control(to) => {
            "a button's action takes nothing and a slider's a `Number`; both return `Res[Unit, DataError]`".into()
        }
        (Type::Function(it), _) if it.result == *to => "call it, with `(…)`".into(),
        (_, Type::String) => "`text(…)` makes a string of any value".into(),
        _ => return None,
    })
}
