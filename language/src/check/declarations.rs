//! The order in which a file is checked, and its types.

use super::checker::{Checker, Declared, Subject};
use crate::definitions;
use crate::limits::{TYPE_DEPTH_MAX, VALUE_WORDS_MAX};
use crate::problem::{Problem, Problems};
use crate::source::Source;
use crate::syntax::tree::{self, Name, RecordKind};
use crate::typed::Model;
use crate::types::{Enumeration, Field, Home, Structure, Type};
use rustc_hash::FxHashSet;
use throng_engine::Catalog;
use throng_engine::internal::{Registered, TypeKind};

/// Adds the program's types to `catalog`. The model is good only if there are no problems.
pub fn check(
    source: &Source,
    file: &tree::File,
    catalog: &mut Catalog,
    problems: &mut Problems,
) -> Model {
    let mut checker = Checker::new(source, file, Subject::Program(catalog), problems);
    checker.declarations();
    let functions = checker.signatures();
    checker.top_level();
    functions.into_iter().for_each(|(id, function)| checker.function_body(id, function));
    checker.stages();
    checker.find_methods_that_change_self();
    checker.exports();
    checker.model
}

impl<'a> Checker<'a> {
    fn declarations(&mut self) {
        let file = self.file;
        let enums = file.enums.iter().map(|it| &it.name);
        self.refuse_repeats(file.records.iter().map(|it| &it.name).chain(enums));
        let functions = file.functions.iter().map(|it| &it.name);
        self.refuse_repeats(file.constants.iter().map(|it| &it.name).chain(functions));

        for tree::Enum { name, variants } in &file.enums {
            self.refuse_repeats(variants);
            if variants.is_empty() {
                self.report(Problem::new(name.span, "an enum needs at least one variant"));
                self.declare_type(name, Declared::Resolved(Type::Unknown));
                continue;
            }
            let variants = variants.iter().map(|it| it.text.clone()).collect();
            let enumeration = Enumeration { name: name.text.clone(), variants, is_builtin: false };
            self.declare_type(name, Declared::Resolved(Type::Enum(enumeration.into())));
        }
        file.records.iter().rev().for_each(|it| self.declare_type(&it.name, Declared::Written(it)));
        let constants = file.constants.iter().rev();
        self.constants.extend(constants.map(|it| (it.name.text.as_str(), Declared::Written(it))));
        file.constants.iter().for_each(|it| _ = self.named_constant(&it.name));
        file.records.iter().for_each(|it| _ = self.declared_type(&it.name));
    }

    fn declare_type(&mut self, name: &'a Name, declared: Declared<&'a tree::Record, Type>) {
        // Many models have units. `Res[Unit, DataError]` keeps its meaning beside them.
        if name.text != "Unit" && super::type_names::is_reserved(&name.text) {
            let message = format!("`{}` is one of the language's own types", name.text);
            self.report(Problem::new(name.span, message).help("choose another name"));
        } else {
            self.types.insert(name.text.clone(), declared);
        }
    }

    pub(super) fn refuse_repeats<'n>(&mut self, names: impl IntoIterator<Item = &'n Name>) {
        let mut names = Vec::from_iter(names);
        names.sort_by_key(|it| it.span);
        let mut seen = FxHashSet::default();
        for Name { text, span } in names.into_iter().filter(|it| it.text != "_") {
            if !seen.insert(text) {
                self.report(Problem::new(*span, format!("`{text}` is given twice")));
            }
        }
    }

    /// A struct or an enum, of the program's or the engine's.
    pub(super) fn declared_type(&mut self, name: &Name) -> Option<Type> {
        let record = match self.types.get(&name.text)?.clone() {
            Declared::Resolved(ty) => return Some(ty),
            Declared::Written(record) if self.may_resolve(name) => record,
            Declared::Written(_) => return Some(Type::Unknown),
            Declared::Resolving => {
                let problem =
                    Problem::new(name.span, format!("`{}` is made from itself", name.text));
                return Some(self.report(problem.help("hold an `Entity` that has one instead")).ty);
            }
        };
        self.types.insert(name.text.clone(), Declared::Resolving);
        self.resolving += 1;
        let ty = self.record(record);
        self.resolving -= 1;
        self.types.insert(name.text.clone(), Declared::Resolved(ty.clone()));
        Some(ty)
    }

    pub(super) fn may_resolve(&mut self, name: &Name) -> bool {
        if self.resolving == TYPE_DEPTH_MAX {
            let message =
                format!("types and constants may rest on each other {TYPE_DEPTH_MAX} deep at most");
            self.report(Problem::new(name.span, message));
        }
        self.resolving < TYPE_DEPTH_MAX
    }

    fn record(&mut self, record: &'a tree::Record) -> Type {
        let name = &record.name;
        self.refuse_repeats(record.fields.iter().map(|it| &it.name));
        self.refuse_repeats(record.methods.iter().map(|it| &it.name));
        let (mut fields, mut default) = (Vec::new(), Vec::new());
        for field in &record.fields {
            let ty = self.field_type(&field.ty);
            let given = field.default.as_ref().and_then(|it| self.constant(it, Some(&ty)));
            fields.push(Field::plain(&field.name.text, ty.clone(), default.len()));
            default.extend(given.map_or_else(|| ty.zero(), |(words, _)| words));
            if default.len() > VALUE_WORDS_MAX {
                let message = format!("a type may hold {VALUE_WORDS_MAX} numbers at most");
                return self.report(Problem::new(name.span, message)).ty;
            }
        }
        // The engine gives a struct with no fields one word.
        default.resize(default.len().max(1), 0);
        let depth = 1 + fields.iter().map(|it| it.ty.depth()).max().unwrap_or(0);
        let (text, home) = (name.text.clone(), Home::Nowhere);
        let structure = Structure { name: text, fields, default, home, depth, is_bare: false };
        let is_whole = structure.fields.iter().all(|it| !it.ty.is_unknown());
        let home = is_whole.then(|| self.define(record, &structure)).flatten();
        self.broken.extend(home.is_none().then_some(name.text.as_str()));
        let ty =
            Type::Struct(Structure { home: home.unwrap_or(Home::Nowhere), ..structure }.into());
        self.bounded(ty, name.span)
    }

    fn field_type(&mut self, written: &tree::TypeExpr) -> Type {
        let ty = self.type_of(written);
        let is_stored =
            |it: &Type| !matches!(it, Type::List(_) | Type::Res(_) | Type::Bound(_) | Type::Unit);
        let mut item = &ty;
        while let Type::Array(inner, _) = item {
            item = inner;
        }
        if is_stored(item) {
            return ty;
        }
        let help = match item {
            Type::List(_) => Some("use an array, such as `[Number; 8]`"),
            Type::Bound(_) => Some("hold the `Entity`"),
            _ => None,
        };
        self.report(
            Problem::new(written.span, format!("a field cannot be a `{item}`")).maybe_help(help),
        )
        .ty
    }

    fn define(&mut self, record: &tree::Record, structure: &Structure) -> Option<Home> {
        let kind = match record.kind {
            RecordKind::Component => TypeKind::Component,
            RecordKind::Resource => TypeKind::Resource,
            RecordKind::Event => TypeKind::Event,
        };
        let names = std::iter::once(&record.name).chain(record.fields.iter().map(|it| &it.name));
        let about = names.map(|it| self.source.documentation(it.span)).collect();
        let Subject::Program(catalog) = &mut self.subject else { return None };
        let definition = definitions::definition(structure, about, catalog.registry().texts());
        let is_namesake = |it: &Registered| it.definition.name == structure.name;
        let defined = catalog.define(kind, &definition);
        if defined.is_err() && Catalog::new().registry().registered().iter().any(is_namesake) {
            let problem = Problem::new(
                record.name.span,
                format!("the engine has a `{}` of its own", structure.name),
            );
            self.report(problem.help("use that one, or choose another name"));
        }
        let report = |error: throng_engine::Error| {
            self.report(Problem::new(record.name.span, error.message))
        };
        defined.map_err(report).ok().map(|index| definitions::home(kind, index))
    }
}
