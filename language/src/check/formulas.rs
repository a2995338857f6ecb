//! An expression in a query, in which a component's name stands for each entity's own.
//!
//! It also takes the wire's spellings: `Tag` for `Tag.text`, `.0` for `.x`, and a variant by its
//! name alone.

use super::checker::{Checker, Context, Declared, Origin, Subject};
use crate::problem::Problems;
use crate::source::{Source, Span};
use crate::syntax::tree::{self, ExprKind as Written, Name};
use crate::typed::{Access, Expr, Model};
use crate::types::{Home, Type};
use throng_engine::internal::{Literals, State};

pub struct CheckedFormula {
    pub model: Model,
    pub access: Access,
    pub literals: Literals,
    pub value: Expr,
}

pub fn check_formula(
    source: &Source,
    written: &tree::Expr,
    state: &State,
    problems: &mut Problems,
) -> CheckedFormula {
    let (file, mut access, mut literals) = <(_, Access, _)>::default();
    let subject = Subject::Formula { state, literals: &mut literals, access: &mut access };
    let mut checker = Checker::new(source, &file, subject, problems);
    let (me, value) = checker.within(Context::System, None, |it| {
        (it.variable("me", Type::Entity, false, Origin::Other), it.any(written))
    });
    let model = checker.model;
    access.entities.push(me);
    CheckedFormula { model, access, literals, value }
}

impl Checker<'_> {
    /// What a name or a member means in a formula, where that differs from a program.
    pub(super) fn in_formula(&mut self, written: &tree::Expr) -> Option<Expr> {
        let Subject::Formula { .. } = self.subject else { return None };
        match &written.kind {
            Written::Name(name) => match self.own_component(name) {
                Some(whole) if matches!(&whole.ty, Type::Struct(it) if it.is_bare) => {
                    let ty = whole.ty.fields()[0].ty.clone();
                    Some(Self::part_of(whole, ty, 0))
                }
                Some(whole) => Some(whole),
                None if self.is_known(name) => None,
                None => self.any_variant(name, written.span),
            },
            Written::Field(whole, member) => {
                let name = whole.as_name()?;
                match self.own_component(name) {
                    Some(whole) => Some(self.field(whole, member, written.span)),
                    // The world knows its enums' variants, but not their names.
                    None if self.is_known(name) => None,
                    None => self.any_variant(member, written.span),
                }
            }
            Written::Index(whole, indices)
                if let [tree::Expr { kind: Written::Whole(index), span }] = indices[..] =>
            {
                let whole = self.any(whole);
                let axis = ["x", "y", "z"].get(index as usize).filter(|_| whole.ty == Type::Vec3);
                Some(match axis {
                    Some(axis) => {
                        self.field(whole, &Name { text: (*axis).into(), span }, written.span)
                    }
                    None => self.item(whole, indices, written.span),
                })
            }
            _ => None,
        }
    }

    fn is_known(&self, name: &Name) -> bool {
        self.is_value(&name.text) || self.types.contains_key(&name.text) || name.text == "PI"
    }

    fn own_component(&mut self, name: &Name) -> Option<Expr> {
        let ty = self.declared_type(name).filter(|_| !self.is_value(&name.text))?;
        let Type::Struct(structure) = &ty else { return None };
        let Home::Component(id) = structure.home else { return None };
        let fresh = self.variable("_", ty, false, Origin::Other);
        let Subject::Formula { access, .. } = &mut self.subject else { return None };
        let named = access.components.iter().find(|it| it.1 == id).map(|it| it.0);
        access.components.extend(named.is_none().then_some((fresh, id)));
        Some(self.local(named.unwrap_or(fresh), name.span))
    }

    /// As a string, which becomes a variant of whichever enum it is compared with.
    fn any_variant(&mut self, name: &Name, span: Span) -> Option<Expr> {
        let mut types = self.types.values();
        let is_variant =
            types.any(|it| matches!(it, Declared::Resolved(ty) if has_variant(ty, &name.text)));
        is_variant.then(|| self.text(&name.text, span))
    }
}

fn has_variant(ty: &Type, name: &str) -> bool {
    match ty {
        Type::Enum(it) => it.variants.iter().any(|it| it == name),
        Type::Array(item, _) => has_variant(item, name),
        _ => ty.fields().iter().any(|it| has_variant(&it.ty, name)),
    }
}
