//! `=` and its kin, and what may be changed.

use super::checker::{Checker, Context, Origin};
use super::operators::Operand;
use crate::problem::Problem;
use crate::source::Span;
use crate::syntax::tree::{self, Operator};
use crate::typed::{Expr, ExprKind, FunctionId, Update};
use crate::types::{Home, Type};
use throng_engine::internal::State;

impl Checker<'_> {
    pub(super) fn assignment(
        &mut self,
        operator: Option<Operator>,
        [place, value]: &[tree::Expr; 2],
        span: Span,
    ) -> Expr {
        let mut place = self.whole(place);
        if !matches!(place.kind, ExprKind::Local(_) | ExprKind::Item(_)) {
            place = self.unbound(place);
        }
        self.note_change(&place);
        let (value, update) = match (operator, &place.kind) {
            (Some(operator), _) => self.update(&place, operator, value, span),
            (None, ExprKind::Part(_, field)) => (self.field_value(value, &field.clone()), None),
            (None, _) if place.ty.has_untyped_list() => (self.first_items(&mut place, value), None),
            (None, _) if place.ty == Type::Int => {
                let value = self.any(value);
                (self.stored_in(&place, value), None)
            }
            (None, _) => (self.expect(value, &place.ty), None),
        };
        if place.ty.is_unknown() || self.why_fixed(&place).is_some() {
            return Expr { ty: Type::Unit, ..Expr::broken(span) };
        }
        Expr::new(
            ExprKind::Assign { place: place.into(), value: value.into(), update },
            Type::Unit,
            span,
        )
    }

    fn update(
        &mut self,
        place: &Expr,
        operator: Operator,
        written: &tree::Expr,
        span: Span,
    ) -> (Expr, Option<Box<Update>>) {
        let value = match self.operand(written) {
            literal @ Operand::Literal(..) if matches!(place.ty, Type::Number | Type::Double) => {
                self.operand_as(literal, &place.ty)
            }
            Operand::Literal(written, _) => self.any(written),
            Operand::Checked(value) => value,
        };
        let [old, operand] =
            [&place.ty, &value.ty].map(|ty| self.variable("_", ty.clone(), false, Origin::Other));
        let operands = [old, operand].map(|it| Operand::Checked(self.local(it, span)));
        let result = self.operator_on(operator.sign(), operands.into(), None, span);
        let result = self.stored_in(place, result);
        let signs = [(Operator::Add, 1), (Operator::Subtract, -1)].into_iter();
        let sign =
            signs.filter(|_| place.ty == Type::Int).find(|it| it.0 == operator).map(|it| it.1);
        (value, Some(Update { sign, old, operand, result }.into()))
    }

    /// Converts a value for a place. A variable may be an `Int` only for lack of a `.0`.
    fn stored_in(&mut self, place: &Expr, value: Expr) -> Expr {
        if let (ExprKind::Local(id), Type::Int, Type::Number | Type::Double) =
            (&place.kind, &place.ty, &value.ty)
            && let Origin::Let { whole_literal: Some(literal) } = self.origins[id.0]
        {
            let [name, literal] = [place.span, literal].map(|it| self.source.slice(it));
            let message = format!("`{name}` is an `Int`, and cannot hold a `{}`", value.ty);
            return self.report(
                Problem::new(value.span, message)
                    .help(format!("begin it at `{literal}.0`, not `{literal}`; or to keep it whole, use `div` or `floor`")),
            );
        }
        self.convert(value, &place.ty)
    }

    /// The value for a list whose items have no type yet, and which gives them theirs.
    fn first_items(&mut self, list: &mut Expr, written: &tree::Expr) -> Expr {
        let mut value = self.any(written);
        if let Type::Array(item, _) = &value.ty {
            let ty = Type::List(item.clone());
            value = self.convert(value, &ty);
        }
        self.settle_type(list, &value.ty);
        self.convert(value, &list.ty)
    }

    /// Gives a variable's list, or a list in it, the type `ty` if that says more than it has.
    pub(super) fn settle_type(&mut self, list: &mut Expr, ty: &Type) {
        if !list.ty.has_untyped_list() || super::conversions::wider(&list.ty, ty) != ty {
            return;
        }
        list.ty = self.bounded(ty.clone(), list.span);
        match &mut list.kind {
            ExprKind::Local(id) => self.model.locals[id.0].ty = list.ty.clone(),
            ExprKind::Item(operands) => self.settle_type(&mut operands[0], &Type::list(ty.clone())),
            _ => {}
        }
    }

    /// Reports a place that cannot be changed.
    pub(super) fn note_change(&mut self, place: &Expr) {
        if let Some(problem) = self.why_fixed(place) {
            self.report(problem);
        } else if let Some(method) = self.method_whose_self_is(place) {
            self.model.functions[method.0].changes_self = true;
        }
    }

    pub(super) fn method_whose_self_is(&self, place: &Expr) -> Option<FunctionId> {
        let (Context::Function(id), ExprKind::Local(local)) =
            (self.body.context, &place.root().kind)
        else {
            return None;
        };
        (self.model.functions[id.0].receiver == Some(*local)).then_some(id)
    }

    fn is_stored_cell(&self, root: &Expr) -> bool {
        let is_copy = matches!(root.kind, ExprKind::Local(id) if !matches!(self.origins[id.0], Origin::Other));
        !is_copy && matches!(&root.ty, Type::Struct(it) if it.home == Home::Component(State::CELL))
    }

    pub(super) fn why_fixed(&self, place: &Expr) -> Option<Problem> {
        let root = place.root();
        let name = self.source.slice(root.span);
        let problem = || Problem::new(place.span, format!("`{name}` cannot be changed"));
        Some(match &root.kind {
            ExprKind::Local(_) | ExprKind::Component(_) if self.is_stored_cell(root) => {
                Problem::new(place.span, "a `Cell` never changes")
            }
            ExprKind::Broken | ExprKind::Resource | ExprKind::Component(_) => return None,
            ExprKind::Local(id) if self.model.locals[id.0].is_mutable => return None,
            ExprKind::Local(id) => problem().help(match self.origins[id.0] {
                Origin::Let { .. } => format!("declare it with `let mut {name}`"),
                Origin::Parameter => {
                    format!("declare it as `mut {name}`, which changes only this copy")
                }
                Origin::Other => format!("it is a copy; change an item as `list[i]`, or make a variable with `let mut {name} = {name};`"),
            }),
            ExprKind::Global(_) if self.body.context == Context::TopLevel => {
                problem().help(format!("declare it with `let mut {name}`"))
            }
            ExprKind::Global(_) => {
                problem().help("what changes lives in a component or a resource")
            }
            ExprKind::Copied(_) => {
                Problem::new(place.span, "`get` gives a copy, so this change would be lost")
                    .help(format!("`bind[{}](e)` is the component itself", root.ty))
            }
            _ => Problem::new(
                place.span,
                "only a variable, a component or a resource can be changed",
            ),
        })
    }
}
