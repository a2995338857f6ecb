//! The calls that stand only in a `for`, and find other entities.

use super::checker::Checker;
use crate::ir::{SearchKind, Word};
use crate::problem::Problem;
use crate::source::Span;
use crate::syntax::tree::{self, ExprKind as Written};
use crate::typed::{Asker, Expr, ExprKind, Found};
use crate::types::{Structure, Type};
use throng_engine::internal::{ComponentId, State};

/// Each one's name, how it is called, and what it finds.
#[rustfmt::skip]
pub const SEARCHES: [(&str, &str, &str); 6] = [
    ("near", "near[T](r), near[T](point, r)", "In a `for`: the entities with a `T` and a `Transform` that are closer than `r`."),
    ("nearest", "nearest[T](k, r), nearest[T](point, k, r)", "In a `for`: the closest `k` of those, the closest first, and ties by slot."),
    ("referring", "referring[T.field](e)", "In a `for`: the entities whose field is `e`, by slot."),
    ("contacts", "contacts()", "In a `for`: this entity's contacts of the last tick, by the other's slot."),
    ("adjacent", "adjacent[T](8), adjacent[T](cell, 4)", "In a `for`: the 8 or the 4 cells round one, row by row."),
    ("inside", "inside[T](cell)", "In a `for`: the entities with a `T` that stand in a cell, by slot."),
];

impl Checker<'_> {
    /// If `written` is such a call: the type of what it finds, and the search unless it is wrong.
    pub(super) fn search(&mut self, written: &tree::Expr) -> Option<(Type, Option<Found>)> {
        let Written::Call(callee, arguments) = &written.kind else { return None };
        let (named, types) = match &callee.kind {
            Written::Index(named, types) => (named.as_name()?, &types[..]),
            _ => (callee.as_name()?, &[][..]),
        };
        let is_own = self.holds_function(&named.text)
            || types.is_empty() && self.functions.contains_key(&named.text);
        let (name, usage, _) = SEARCHES.iter().find(|it| it.0 == named.text && !is_own)?;
        let Some(found) = self.found(name, usage, types, arguments, written.span) else {
            return Some((self.only_check(arguments, written.span).ty, None));
        };
        let ty = self.bounded(found_type(name, &found), written.span);
        Some((ty.clone(), Some(found).filter(|_| !ty.is_unknown())))
    }

    fn found(
        &mut self,
        name: &str,
        usage: &str,
        types: &[tree::Expr],
        arguments: &[tree::Expr],
        span: Span,
    ) -> Option<Found> {
        let (field, types) = match (name, types) {
            ("referring", [tree::Expr { kind: Written::Field(owner, field), .. }, rest @ ..]) => {
                (Some(field), Vec::from_iter(std::iter::once(&**owner).chain(rest)))
            }
            _ => (None, types.iter().collect()),
        };
        self.refuse_repeats(types.iter().filter_map(|it| it.as_name()));
        let components = Vec::from_iter(types.iter().map(|it| self.component_named(it)));
        let components = components
            .into_iter()
            .map(|it| it.map(|(structure, id)| (id, Type::Struct(structure))));
        let components: Vec<(ComponentId, Type)> = components.collect::<Option<_>>()?;
        let asker = |part, ty| Expr::new(ExprKind::Asker(part), ty, span);
        let center = |it: &mut Self, point: &[tree::Expr]| match point {
            [point] => it.expect(point, &Type::Vec3),
            _ => asker(Asker::Position, Type::Vec3),
        };
        let (kind, arguments) = match (name, arguments) {
            ("near", [point @ .., r]) if point.len() < 2 => {
                (SearchKind::Near, vec![center(self, point), self.expect(r, &Type::Number)])
            }
            ("nearest", [point @ .., k, r]) if point.len() < 2 => {
                let (center, k) = (center(self, point), self.expect(k, &Type::Int));
                (SearchKind::Nearest, vec![center, self.expect(r, &Type::Number), k])
            }
            ("referring", [e]) if let Some(field) = field => {
                let (id, owner) = &components[0];
                let whole = Expr { ty: owner.clone(), ..Expr::broken(span) };
                let part = self.field(whole, field, field.span);
                let ExprKind::Part(_, field) = self.convert(part, &Type::Entity).kind else {
                    return None;
                };
                (SearchKind::Referring(*id, field.offset), vec![self.expect(e, &Type::Entity)])
            }
            ("contacts", []) if components.is_empty() => {
                (SearchKind::Contacts, vec![asker(Asker::Id, Type::Entity)])
            }
            ("adjacent", [cell @ .., count]) if cell.len() < 2 => {
                let kind = match i32::read(&self.constant(count, Some(&Type::Int))?.0) {
                    4 => SearchKind::EDGES,
                    8 => SearchKind::CORNERS,
                    other => {
                        self.report(Problem::new(
                            count.span,
                            format!("a cell has 4 or 8 round it, not {other}"),
                        ));
                        return None;
                    }
                };
                let cell = cell.first().map(|it| self.expect(it, &Type::Entity));
                (kind, vec![cell.unwrap_or_else(|| asker(Asker::Place, Type::Entity))])
            }
            ("inside", [cell]) => (SearchKind::Inside, vec![self.expect(cell, &Type::Entity)]),
            _ => {
                self.report(Problem::new(span, format!("`{name}` is called as `{usage}`")));
                return None;
            }
        };
        let is_placed = kind.is_by_distance() || kind == SearchKind::Inside;
        let required =
            components.iter().map(|it| it.0).chain(is_placed.then_some(State::TRANSFORM)).collect();
        Some(Found { kind, required, components, arguments })
    }
}

fn found_type(name: &str, Found { kind, components, .. }: &Found) -> Type {
    let measures = match kind {
        SearchKind::Contacts => &[("normal", Type::Vec3), ("depth", Type::Number)][..],
        _ if kind.has_offset() => &[("offset", Type::Vec3), ("distance", Type::Number)],
        _ => &[],
    };
    let names = Vec::from_iter(components.iter().map(|(_, ty)| ty.to_string()));
    let records = names.iter().zip(components).map(|(name, (_, ty))| (name.as_str(), ty.clone()));
    let fields =
        [("entity", Type::Entity)].into_iter().chain(measures.iter().cloned()).chain(records);
    Type::Struct(Structure::plain(&format!("{name}[{}]", names.join(", ")), fields).into())
}
