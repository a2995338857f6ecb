//! What is worked out when compiling.

use super::checker::{Checker, Context, Declared, Want};
use crate::ir::Word;
use crate::lower::{self, NotConstant};
use crate::problem::Problem;
use crate::syntax::tree::{self, Name};
use crate::typed::Expr;
use crate::types::{Storage, Type};
use std::ops::RangeInclusive;

impl Checker<'_> {
    pub(super) fn named_constant(&mut self, name: &Name) -> Option<Expr> {
        let (words, ty) = match self.constants.get(name.text.as_str())?.clone() {
            Declared::Resolved(value) => value,
            Declared::Written(constant) if self.may_resolve(name) => {
                self.constants.insert(&constant.name.text, Declared::Resolving);
                self.resolving += 1;
                let ty = constant.ty.as_ref().map(|it| self.type_of(it));
                let value =
                    self.constant(&constant.value, ty.as_ref()).unwrap_or((vec![], Type::Unknown));
                self.resolving -= 1;
                self.constants.insert(&constant.name.text, Declared::Resolved(value.clone()));
                value
            }
            Declared::Written(_) => return Some(Expr::broken(name.span)),
            Declared::Resolving => {
                let message = format!("`{}` is made from itself", name.text);
                return Some(self.report(Problem::new(name.span, message)));
            }
        };
        self.body.constants_read.extend(words.iter().take(8));
        Some(match ty {
            Type::Unknown => Expr::broken(name.span),
            _ => Expr::constant(words, ty, name.span),
        })
    }

    /// Reports an expression that is not constant.
    pub(super) fn constant(
        &mut self,
        written: &tree::Expr,
        ty: Option<&Type>,
    ) -> Option<(Vec<u32>, Type)> {
        let want = ty.map_or(Want::Any, Want::Type);
        let expr = self.within(Context::Constant, None, |it| it.wanted(written, want));
        if expr.ty.is_unknown() {
            return None;
        }
        let problem = match lower::constant(&self.model, &expr) {
            Ok(words) if expr.ty.leaves(Storage::Plain).iter().all(|it| it.is_finite(&words)) => {
                return Some((words, expr.ty));
            }
            Ok(_) => Problem::new(expr.span, "this is not a finite number"),
            Err(NotConstant::Broken) => return None,
            Err(NotConstant::Fails(complaint)) => Problem::new(expr.span, complaint),
            Err(NotConstant::Unknown) => {
                Problem::new(expr.span, "this cannot be worked out when compiling")
                    .help("here only literals, constants and the mathematical functions will do")
            }
        };
        self.report(problem);
        None
    }

    pub(super) fn whole_constant(
        &mut self,
        written: &tree::Expr,
        range: RangeInclusive<i32>,
        what: &str,
    ) -> Option<i32> {
        let whole = i32::read(&self.constant(written, Some(&Type::Int))?.0);
        if !range.contains(&whole) {
            let message =
                format!("{what} is from {} to {}, not {whole}", range.start(), range.end());
            self.report(Problem::new(written.span, message));
        }
        range.contains(&whole).then_some(whole)
    }

    /// Its words, if it happens to be constant.
    pub(super) fn known_value(&self, expr: &Expr) -> Option<Vec<u32>> {
        expr.is_arithmetic_on_constants().then(|| lower::constant(&self.model, expr).ok()).flatten()
    }
}
