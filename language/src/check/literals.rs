//! Numbers, strings, structs, arrays and lists, as they are written out.

use super::checker::{Checker, Want};
use crate::ir::{ListEdit, Word};
use crate::limits::VALUE_WORDS_MAX;
use crate::problem::Problem;
use crate::source::Span;
use crate::syntax::tree::{self, ExprKind as Written, Name, Operator};
use crate::typed::{Expr, ExprKind};
use crate::types::{Field, Storage, Type};
use throng_engine::internal::Texts;

impl Checker<'_> {
    /// `alone` is its type where no wider one is needed.
    pub(super) fn number(
        &mut self,
        value: f64,
        alone: Type,
        hint: Option<&Type>,
        span: Span,
    ) -> Expr {
        let ty =
            hint.filter(|it| matches!(it, Type::Number | Type::Double)).cloned().unwrap_or(alone);
        let (words, help) = match ty {
            Type::Int => (
                i32::try_from(value as i64).ok().map(Word::to_vec),
                "add `.0` to make it a `Number`",
            ),
            Type::Number => (
                Some(value as f32).filter(|it| it.is_finite()).map(Word::to_vec),
                "a `Double` can hold it",
            ),
            _ => (Some(value.to_vec()), ""),
        };
        match words {
            Some(words) => Expr::constant(words, ty, span),
            None => self.report(
                Problem::new(span, format!("this is too large for the type `{ty}`")).help(help),
            ),
        }
    }

    /// If it is arithmetic on literals only, which take the type that their place needs: the type
    /// that it has alone.
    pub(super) fn literal_type(&self, written: &tree::Expr) -> Option<Type> {
        match &written.kind {
            Written::Whole(_) => Some(Type::Int),
            Written::Fraction(_) => Some(Type::Number),
            Written::Name(name) => {
                (name.text == "PI" && !self.is_value("PI")).then_some(Type::Number)
            }
            Written::Negate(operand) => self.literal_type(operand),
            Written::Binary(operator, operands) if Operator::ARITHMETIC.contains(operator) => {
                let types = [self.literal_type(&operands[1])?, self.literal_type(&operands[0])?];
                let is_whole = types == [Type::Int, Type::Int] && *operator != Operator::Divide;
                Some(if is_whole { Type::Int } else { Type::Number })
            }
            _ => None,
        }
    }

    pub(super) fn text(&mut self, text: &str, span: Span) -> Expr {
        if text.len() > Texts::TEXT_BYTES_MAX {
            let message = format!("a string may have {} KiB at most", Texts::TEXT_BYTES_MAX >> 10);
            return self.report(Problem::new(span, message));
        }
        Expr::constant([self.subject.handle(text)], Type::String, span)
    }

    /// A value for a field, where a whole literal may fill all the bits of an unsigned one.
    pub(super) fn field_value(&mut self, written: &tree::Expr, field: &Field) -> Expr {
        match written.kind {
            Written::Whole(value)
                if field.storage == Storage::Unsigned && value <= u32::MAX.into() =>
            {
                Expr::constant([value as u32], Type::Int, written.span)
            }
            _ => self.expect(written, &field.ty),
        }
    }

    pub(super) fn record_literal(
        &mut self,
        name: &Name,
        given: &[(Name, tree::Expr)],
        base: Option<&tree::Expr>,
        span: Span,
    ) -> Expr {
        self.refuse_repeats(given.iter().map(|(name, _)| name));
        let mut ty = self.named_type(name);
        if !matches!(ty, Type::Struct(_) | Type::Vec3 | Type::Unknown) {
            ty = self.report(Problem::new(name.span, format!("`{ty}` has no fields"))).ty;
        }
        let (fields, mut parts, mut is_misspelt) = (ty.fields(), Vec::new(), false);
        for (name, value) in given {
            match fields.iter().find(|it| it.name == name.text) {
                Some(field) => parts.push((field, self.field_value(value, field))),
                None => {
                    self.unknown_member(&ty, name, "field");
                    self.expect(value, &Type::Unknown);
                    is_misspelt = true;
                }
            }
        }
        let is_missing =
            |field: &&Field| field.is_required && parts.iter().all(|it| it.0.name != field.name);
        if let Some(field) =
            fields.iter().find(is_missing).filter(|_| base.is_none() && !is_misspelt)
        {
            self.report(Problem::new(name.span, format!("a `{ty}` needs its `{}`", field.name)));
        }
        // A control's `target` wins over the entity that its action is bound to.
        parts.sort_by_key(|(field, _)| field.storage == Storage::Shared);
        let parts = parts.into_iter().map(|(field, value)| (field.offset, value)).collect();
        let base = match base {
            Some(base) => self.expect(base, &ty),
            None => Expr::constant(ty.zero(), ty.clone(), span),
        };
        match ty {
            Type::Unknown => Expr::broken(span),
            _ => Expr::new(ExprKind::Record { base: Some(base.into()), parts }, ty.clone(), span),
        }
    }

    pub(super) fn array(
        &mut self,
        written: &[tree::Expr],
        hint: Option<&Type>,
        span: Span,
    ) -> Expr {
        let want = item_wanted(hint);
        let mut items = Vec::from_iter(written.iter().map(|it| self.wanted(it, want)));
        let item = self.unify(items.iter_mut().collect(), want);
        let (len, width) = (items.len(), item.words());
        if item.is_unknown() {
            Expr::broken(span)
        } else if is_array(&item, len, hint) {
            let parts = items.into_iter().enumerate().map(|(index, it)| (index * width, it));
            let kind = ExprKind::Record { base: None, parts: parts.collect() };
            self.composite(kind, Type::Array(item.into(), len), span)
        } else {
            self.composite(ExprKind::NewList(ListEdit::New { len }, items), Type::list(item), span)
        }
    }

    pub(super) fn repeated(
        &mut self,
        item: &tree::Expr,
        count: &tree::Expr,
        hint: Option<&Type>,
        span: Span,
    ) -> Expr {
        let (item, count) = (self.wanted(item, item_wanted(hint)), self.expect(count, &Type::Int));
        let ty = item.ty.clone();
        match self.known_value(&count).map(|it| it[0] as usize) {
            _ if ty.is_unknown() => Expr::broken(span),
            Some(len) if is_array(&ty, len, hint) => {
                self.composite(ExprKind::Repeated(item.into()), Type::Array(ty.into(), len), span)
            }
            _ => {
                let kind = ExprKind::NewList(ListEdit::Filled(ty.clone()), vec![count, item]);
                self.composite(kind, Type::list(ty), span)
            }
        }
    }

    pub(super) fn composite(&mut self, kind: ExprKind, ty: Type, span: Span) -> Expr {
        match self.bounded(ty, span) {
            Type::Unknown => Expr::broken(span),
            ty => Expr::new(kind, ty, span),
        }
    }
}

fn item_wanted(hint: Option<&Type>) -> Want<'_> {
    match hint {
        Some(Type::Array(item, _) | Type::List(item))
            if !item.contains(&|it| *it == Type::Never) =>
        {
            Want::Type(item)
        }
        Some(Type::Unknown) => Want::Type(&Type::Unknown),
        _ => Want::Any,
    }
}

/// Whether so many items make an array, rather than a list.
fn is_array(item: &Type, len: usize, hint: Option<&Type>) -> bool {
    let fits = len > 0 && len.saturating_mul(item.words().max(1)) <= VALUE_WORDS_MAX;
    fits && item.list_word().is_none() && !matches!(hint, Some(Type::List(_)))
}
