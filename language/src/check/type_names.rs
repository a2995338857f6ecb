//! From a type as it is written to the type.

use super::checker::Checker;
use super::hints;
use crate::limits::{TYPE_DEPTH_MAX, VALUE_WORDS_MAX};
use crate::problem::Problem;
use crate::source::Span;
use crate::syntax::tree::{Name, TypeExpr, TypeExprKind};
use crate::types::{Home, RES_HEAD_WORDS, Signature, Structure, Type};
use std::sync::Arc;
use throng_engine::internal::ComponentId;

const PLAIN: [(&str, Type); 9] = [
    ("Unit", Type::Unit),
    ("Bool", Type::Bool),
    ("Int", Type::Int),
    ("Number", Type::Number),
    ("Double", Type::Double),
    ("String", Type::String),
    ("Color", Type::Color),
    ("Vec3", Type::Vec3),
    ("Entity", Type::Entity),
];

/// Each with how it is written.
const GENERIC: [(&str, &str); 3] =
    [("Res", "Res[T, DataError]"), ("List", "List[T]"), ("Bind", "Bind[T]")];

fn own_names<'a>() -> impl Iterator<Item = &'a str> {
    PLAIN.into_iter().map(|it| it.0).chain(GENERIC.map(|it| it.0))
}

pub fn is_reserved(name: &str) -> bool {
    name == "DataError" || own_names().any(|it| it == name)
}

impl Checker<'_> {
    pub(super) fn type_of(&mut self, written: &TypeExpr) -> Type {
        let ty = match &written.kind {
            TypeExprKind::Unit => Type::Unit,
            TypeExprKind::Named(name, arguments) if GENERIC.iter().any(|it| it.0 == name.text) => {
                self.generic_type(name, arguments, written.span)
            }
            TypeExprKind::Named(name, arguments) => match self.named_type(name) {
                ty if arguments.is_empty() || ty.is_unknown() => ty,
                ty => self.report(Problem::new(written.span, format!("`{ty}` takes no types"))).ty,
            },
            TypeExprKind::Array(item, len) => {
                let item = self.type_of(item);
                match self.whole_constant(len, 1..=VALUE_WORDS_MAX as i32, "an array's length") {
                    Some(_) if item.list_word().is_some() => {
                        let problem = Problem::new(written.span, "an array cannot hold lists");
                        self.report(problem.help(format!("write `List[{item}]`"))).ty
                    }
                    Some(len) => Type::Array(item.into(), len as usize),
                    None => Type::Unknown,
                }
            }
            TypeExprKind::Function(parameters, result) => {
                let parameters = parameters.iter().map(|it| self.type_of(it)).collect();
                let result = result.as_ref().map_or(Type::Unit, |it| self.type_of(it));
                Type::Function(Signature { parameters, result }.into())
            }
        };
        self.bounded(ty, written.span)
    }

    pub(super) fn named_type(&mut self, name: &Name) -> Type {
        let plain = || PLAIN.into_iter().find(|it| it.0 == name.text).map(|it| it.1);
        self.declared_type(name).or_else(plain).unwrap_or_else(|| {
            if !self.broken.contains(name.text.as_str()) {
                let known = self.types.keys().map(String::as_str).chain(own_names());
                self.problems.add_with(|| {
                    Problem::new(name.span, format!("there is no type `{}`", name.text))
                        .maybe_help(hints::for_type(&name.text))
                        .suggest(&name.text, known)
                });
            }
            Type::Unknown
        })
    }

    fn generic_type(&mut self, name: &Name, arguments: &[TypeExpr], span: Span) -> Type {
        match (name.text.as_str(), arguments) {
            ("List", [item]) => Type::list(self.type_of(item)),
            ("Bind", [component]) => {
                let ty = self.type_of(component);
                self.component(&ty, component.span).map_or(Type::Unknown, |(it, _)| Type::Bound(it))
            }
            ("Res", [value, errors @ ..]) if errors.len() < 2 => {
                for error in errors {
                    let ty = self.type_of(error);
                    if !ty.is_unknown() && ty.to_string() != "DataError" {
                        self.report(Problem::new(error.span, "every error is a `DataError`"));
                    }
                }
                let is_unit = self.source.slice(value.span) == "Unit";
                Type::res(if is_unit { Type::Unit } else { self.type_of(value) })
            }
            _ => {
                let form = GENERIC.iter().find(|it| it.0 == name.text).map_or("", |it| it.1);
                self.report(Problem::new(span, format!("this type is written `{form}`"))).ty
            }
        }
    }

    /// Refuses a type that is too deep or too large.
    pub(super) fn bounded(&mut self, ty: Type, span: Span) -> Type {
        if ty.depth() > TYPE_DEPTH_MAX {
            let message = format!("types may nest {TYPE_DEPTH_MAX} deep at most");
            return self.report(Problem::new(span, message)).ty;
        }
        if ty.words() > VALUE_WORDS_MAX + RES_HEAD_WORDS {
            let message = format!("one value may hold {VALUE_WORDS_MAX} numbers at most");
            return self.report(Problem::new(span, message).help("a `List` may hold more")).ty;
        }
        ty
    }

    /// Reports a type that is no component.
    pub(super) fn component(
        &mut self,
        ty: &Type,
        span: Span,
    ) -> Option<(Arc<Structure>, ComponentId)> {
        let help = match ty {
            Type::Struct(it) => match it.home {
                Home::Component(id) => return Some((it.clone(), id)),
                Home::Resource { .. } => {
                    Some(format!("it is a resource: read `{ty}.field`, or `set({ty} {{ … }})`"))
                }
                Home::Event(_) => Some("it is an event, which `send` takes".into()),
                Home::Nowhere if self.broken.contains(it.name.as_str()) => return None,
                Home::Nowhere => None,
            },
            _ if ty.is_unknown() => return None,
            _ => None,
        };
        self.report(Problem::new(span, format!("`{ty}` is not a component")).maybe_help(help));
        None
    }
}
