//! The type of any expression, and of names, fields and items.

use super::checker::{Checker, Context, Want};
use super::hints;
use super::scope::Binding;
use super::searches::SEARCHES;
use super::world_calls::WORLD_CALLS;
use crate::builtins::{self, Form};
use crate::ir::Word;
use crate::problem::Problem;
use crate::source::Span;
use crate::syntax::tree::{self, ExprKind as Written, Name};
use crate::typed::{Expr, ExprKind, FunctionId, LocalId};
use crate::types::{Enumeration, Field, Home, NO_ENTITY, Type};
use std::sync::Arc;

impl Checker<'_> {
    pub(super) fn any(&mut self, written: &tree::Expr) -> Expr {
        self.wanted(written, Want::Any)
    }

    pub(super) fn expect(&mut self, written: &tree::Expr, ty: &Type) -> Expr {
        self.wanted(written, Want::Type(ty))
    }

    pub(super) fn wanted(&mut self, written: &tree::Expr, want: Want) -> Expr {
        let expr = self.expression(written, want);
        let expr = self.refuse_untyped_list(expr);
        match want {
            Want::Any => expr,
            Want::Type(ty) => self.convert(expr, ty),
            Want::Nothing if matches!(expr.ty, Type::Unit | Type::Never | Type::Unknown) => expr,
            Want::Nothing => expr.wrap(Type::Unit, ExprKind::Discard),
        }
    }

    /// Its type may differ from the one that is wanted.
    pub(super) fn expression(&mut self, written: &tree::Expr, want: Want) -> Expr {
        let (span, hint) = (written.span, if let Want::Type(ty) = want { Some(ty) } else { None });
        self.body.expressions += 1;
        if let Some(expr) = self.in_formula(written) {
            return expr;
        }
        match &written.kind {
            Written::Broken => Expr::broken(span),
            Written::Unit => Expr::unit(span),
            Written::NoEntity => Expr::constant(NO_ENTITY, Type::Entity, span),
            Written::Bool(value) => Expr::constant(value.to_vec(), Type::Bool, span),
            Written::Bits(bits) => Expr::constant([*bits], Type::Int, span),
            Written::Whole(value) => self.number(*value, Type::Int, hint, span),
            Written::Fraction(value) => self.number(*value, Type::Number, hint, span),
            Written::Text(text) => self.text(text, span),
            Written::Record { name, fields, base } => {
                self.record_literal(name, fields, base.as_deref(), span)
            }
            Written::Array(items) => self.array(items, hint, span),
            Written::Repeated { item, count } => self.repeated(item, count, hint, span),
            Written::Name(name) => self.name(name, hint),
            Written::Field(whole, name) => self.member(whole, name, span),
            Written::Index(items, indices) => {
                let items = self.whole(items);
                self.item(items, indices, span)
            }
            Written::Call(callee, arguments) => self.call(callee, arguments, hint, span),
            Written::Try(operand) => self.attempt(operand, hint, span),
            Written::Negate(operand) => self.negation(operand, hint, span),
            Written::Not(operand) => self.operator("!", &[operand], None, span),
            Written::Binary(operator, operands) => self.binary(*operator, operands, want, span),
            Written::Block { statements, value } => {
                self.block(statements, value.as_deref(), want, span)
            }
            Written::If { arms, otherwise } => {
                self.conditional(arms, otherwise.as_deref(), want, span)
            }
            Written::Match(subject, arms) => self.matching(subject, arms, want, span),
            Written::Let { name, is_mutable, ty, value } => {
                self.declaration(name, *is_mutable, ty.as_ref(), value, span)
            }
            Written::Assign(operator, operands) => self.assignment(*operator, operands, span),
            Written::While(parts) => self.while_loop(parts, span),
            Written::For { name, items, body } => self.for_loop(name, items, body, span),
            Written::Break => self.leaving_round(ExprKind::Break, span),
            Written::Continue => self.leaving_round(ExprKind::Continue, span),
            Written::Return(value) => self.returning(value.as_deref(), span),
        }
    }

    /// Whether it is a variable or a constant, which hide every other meaning of a name.
    pub(super) fn is_value(&self, name: &str) -> bool {
        self.binding(name).is_some() || self.constants.contains_key(name)
    }

    /// Whether it is a variable with a function, or an array or a list of them.
    pub(super) fn holds_function(&self, name: &str) -> bool {
        let ty = self.binding(name).map(|binding| match binding {
            Binding::Local(id) => &self.model.locals[id.0].ty,
            Binding::Global(index) => &self.model.globals[index].value.ty,
        });
        ty.is_some_and(|it| it.contains(&|it| matches!(it, Type::Function(_))))
    }

    fn binding(&self, name: &str) -> Option<Binding> {
        self.body.scope.find(name).or_else(|| self.top_level.get(name)?.last().copied())
    }

    pub(super) fn local(&mut self, id: LocalId, span: Span) -> Expr {
        self.body.oldest_read = self.body.oldest_read.min(id.0);
        match self.model.locals[id.0].ty.clone() {
            Type::Unknown => Expr::broken(span),
            ty => Expr::new(ExprKind::Local(id), ty, span),
        }
    }

    fn name(&mut self, name: &Name, hint: Option<&Type>) -> Expr {
        let Name { text, span } = name;
        let global = |it: &Self, index: usize| {
            Expr::new(ExprKind::Global(index), it.model.globals[index].value.ty.clone(), *span)
        };
        match (self.body.scope.find(text), self.top_level.get(text).map_or(&[][..], |it| it)) {
            (Some(Binding::Local(id)), _) => return self.local(id, *span),
            (Some(Binding::Global(index)), _) | (None, &[Binding::Global(index)]) => {
                return global(self, index);
            }
            (None, []) => {}
            (None, [.., Binding::Local(_)]) => {
                let message =
                    format!("`{text}` is a top-level `let mut`, which functions cannot read");
                return self.report(Problem::new(*span, message).help(format!(
                    "what changes lives in a component or a resource; for its last value, add `let final_{text} = {text};`"
                )));
            }
            (None, _) => {
                let message = format!("the top level has more than one `{text}`");
                return self
                    .report(Problem::new(*span, message).help("give each a name of its own"));
            }
        }
        if let Some(constant) = self.named_constant(name) {
            return constant;
        }
        if let Some(&id) = self.functions.get(text) {
            return self.function_value(id, Expr::constant(NO_ENTITY, Type::Entity, *span), *span);
        }
        match self.declared_type(name) {
            Some(Type::Struct(it)) if matches!(it.home, Home::Resource { .. }) => {
                Expr::new(ExprKind::Resource, Type::Struct(it), *span)
            }
            None if text == "PI" => self.number(std::f64::consts::PI, Type::Number, hint, *span),
            ty => self.unknown_name(name, ty, hint),
        }
    }

    fn unknown_name(
        &mut self,
        Name { text, span }: &Name,
        ty: Option<Type>,
        hint: Option<&Type>,
    ) -> Expr {
        if self.broken.contains(text.as_str())
            || ty == Some(Type::Unknown)
            || self.problems.is_full()
        {
            return Expr::broken(*span);
        }
        let (problem, file) = (|message: String| Problem::new(*span, message), self.file);
        let is_let =
            |it: &tree::Expr| matches!(&it.kind, Written::Let { name, .. } if name.text == *text);
        let is_later = file.statements.iter().any(is_let);
        let is_function = file.functions.iter().any(|it| it.name.text == *text);
        let variant_of = |it: &&tree::Enum| it.variants.iter().any(|it| it.text == *text);
        let holder = self.body.scope.names().find(|holder| {
            let Some(Binding::Local(id)) = self.body.scope.find(holder) else { return false };
            matches!(&self.model.locals[id.0].ty, Type::Struct(it) if it.fields.iter().any(|it| it.name == *text))
        });
        let problem = match ty {
            Some(Type::Enum(it)) => problem(format!("`{text}` is an enum, not a value"))
                .maybe_help(
                    it.variants
                        .first()
                        .map(|first| format!("name a variant, as in `{text}.{first}`")),
                ),
            Some(_) => problem(format!("`{text}` is a type, not a value"))
                .help(format!("`{text} {{}}` makes one, and `get[{text}](e)` reads an entity's")),
            None if self.body.context == Context::Constant && (is_later || is_function) => {
                problem(format!("`{text}` is not known when compiling"))
                    .help("here only literals, constants and the mathematical functions will do")
            }
            None if is_later => problem(format!("`{text}` is used before its `let`")),
            None if builtins_named().any(|it| it == text) => {
                problem(format!("`{text}` is a built-in function, which can only be called"))
            }
            None => {
                let values =
                    self.body.scope.names().chain(self.top_level.keys().map(String::as_str));
                let declared =
                    self.functions.keys().chain(self.types.keys()).filter(|it| !it.contains('.'));
                let known = values
                    .chain(self.constants.keys().copied())
                    .chain(declared.map(String::as_str));
                let is_choice = matches!(hint, Some(Type::Enum(it)) if it.is_builtin && it.variants.contains(text));
                problem(format!("there is nothing called `{text}` here"))
                    .maybe_help(is_choice.then(|| format!("write `\"{text}\"`")))
                    .maybe_help(holder.map(|it| format!("did you mean `{it}.{text}`?")))
                    .maybe_help(
                        file.enums
                            .iter()
                            .find(variant_of)
                            .map(|it| format!("write `{}.{text}`", it.name.text)),
                    )
                    .maybe_help(hints::for_value(text))
                    .suggest(text, known.chain(builtins_named()).chain(["PI"]))
            }
        };
        self.report(problem)
    }

    pub(super) fn function_value(&mut self, id: FunctionId, entity: Expr, span: Span) -> Expr {
        let function = &mut self.model.functions[id.0];
        function.is_value = true;
        let name = Expr::constant([function.name_handle], Type::String, span);
        let kind = ExprKind::Record { base: None, parts: vec![(0, name), (1, entity)] };
        Expr::new(kind, Type::Function(function.signature.clone()), span)
    }

    /// A variable's own list may have no type of item yet, for `push` or `=` to give it one.
    pub(super) fn whole(&mut self, written: &tree::Expr) -> Expr {
        self.expression(written, Want::Any)
    }

    pub(super) fn refuse_untyped_list(&mut self, expr: Expr) -> Expr {
        if !expr.ty.has_untyped_list() || !matches!(expr.root().kind, ExprKind::Local(_)) {
            return expr;
        }
        let problem = Problem::new(expr.span, "it is not known here what this list holds");
        self.report(
            problem.help("say so where it is declared: `let mut items: List[Number] = [];`"),
        )
    }

    fn member(&mut self, whole: &tree::Expr, name: &Name, span: Span) -> Expr {
        let type_name = whole.as_name().filter(|it| !self.is_value(&it.text));
        if let Some(Type::Enum(enumeration)) = type_name.and_then(|it| self.declared_type(it)) {
            return self.variant(&enumeration, &name.text, name.span, span);
        }
        let whole = self.any(whole);
        self.field(whole, name, span)
    }

    pub(super) fn variant(
        &mut self,
        enumeration: &Arc<Enumeration>,
        name: &str,
        at: Span,
        span: Span,
    ) -> Expr {
        let Enumeration { name: owner, variants, .. } = &**enumeration;
        match variants.iter().position(|it| it == name) {
            Some(index) => Expr::constant([index as u32], Type::Enum(enumeration.clone()), span),
            None => {
                let known = Vec::from_iter(variants.iter().map(String::as_str));
                let message = format!("`{owner}` has no variant `{}`", name.escape_debug());
                self.problems.add_with(|| Problem::new(at, message).suggest_one_of(name, &known));
                Expr::broken(span)
            }
        }
    }

    pub(super) fn field(&mut self, whole: Expr, name: &Name, span: Span) -> Expr {
        let whole = Self::linear_part(self.unbound(whole));
        if let Some(field) = whole.ty.fields().iter().find(|it| it.name == name.text).cloned() {
            return Expr::new(ExprKind::Part(whole.into(), field.clone()), field.ty, span);
        }
        let Some(id) = self.method_of(&whole.ty, &name.text) else {
            return self.unknown_member(&whole.ty, name, "field");
        };
        match whole.kind {
            ExprKind::Component(entity) => {
                self.function_value(id, entity.wrap(Type::Entity, ExprKind::Retyped), span)
            }
            ExprKind::Resource => {
                self.function_value(id, Expr::constant(NO_ENTITY, Type::Entity, span), span)
            }
            _ => {
                let (ty, text) = (&whole.ty, &name.text);
                let help = format!(
                    "call it with `{text}(…)`; as a function value it is `bind[{ty}](e).{text}`"
                );
                self.report(
                    Problem::new(name.span, format!("`{text}` is a method, not a field"))
                        .help(help),
                )
            }
        }
    }

    pub(super) fn item(&mut self, items: Expr, indices: &[tree::Expr], span: Span) -> Expr {
        let [index] = indices else {
            return self.report(Problem::new(span, "expected one index between `[` and `]`"));
        };
        let index = self.expect(index, &Type::Int);
        let ty = match (&items.ty, self.known_value(&index).map(|it| i32::read(&it))) {
            (Type::Array(_, len), Some(known)) if known as usize >= *len => {
                return self.report(Problem::new(
                    index.span,
                    format!("there is no item {known} among {len}"),
                ));
            }
            (Type::List(item), _) if **item == Type::Never => return self.untyped_items(items),
            (Type::Array(item, _) | Type::List(item), _) => (**item).clone(),
            (ty, _) if ty.is_unknown() => return Expr::broken(span),
            (ty, _) => {
                let help = (*ty == Type::Vec3).then_some("its parts are `.x`, `.y` and `.z`");
                return self
                    .report(Problem::new(span, format!("a `{ty}` has no items")).maybe_help(help));
            }
        };
        Expr::new(ExprKind::Item([items, index].into()), ty, span)
    }

    pub(super) fn untyped_items(&mut self, list: Expr) -> Expr {
        let span = self.refuse_untyped_list(list).span;
        self.report(Problem::new(span, "this list has no items"))
    }

    fn attempt(&mut self, operand: &tree::Expr, hint: Option<&Type>, span: Span) -> Expr {
        let operand = match hint {
            Some(ty) if ty.is_numeric() && self.literal_type(operand).is_some() => {
                self.expect(operand, ty)
            }
            _ => self.any(operand),
        };
        let mark = Span { start: span.end.saturating_sub(1), ..span };
        let ty = match &operand.ty {
            Type::Res(value) => (**value).clone(),
            ty if ty.is_numeric() || matches!(ty, Type::Vec3 | Type::Unknown) => ty.clone(),
            ty => {
                let problem = Problem::new(
                    mark,
                    format!("`?` is for a `Res`, a number or a `Vec3`, not a `{ty}`"),
                );
                self.report(problem.help("leave it out"));
                return operand;
            }
        };
        match (self.body.context, &self.body.result) {
            (Context::TopLevel | Context::System, _) | (_, Some(Type::Res(_) | Type::Unknown)) => {}
            (_, None) => return self.report(Problem::new(mark, "a constant cannot have a `?`")),
            (_, Some(result)) => {
                let problem = Problem::new(
                    mark,
                    "`?` may return an error, but this function returns no `Res`",
                );
                self.report(problem.help(format!("declare it `-> Res[{result}, DataError]`")));
            }
        }
        Expr::new(ExprKind::Try(operand.into()), ty, span)
    }

    /// Of the six axes of one of `Motion`'s fields, the three that are not turns. Anything else
    /// stays as it is.
    pub(super) fn linear_part(expr: Expr) -> Expr {
        let is_motions = |it: &Expr| matches!(&it.ty, Type::Struct(it) if it.name == "Motion");
        match (&expr.kind, &expr.ty) {
            (ExprKind::Part(whole, _), Type::Array(item, 6))
                if is_motions(whole) && **item == Type::Number =>
            {
                Self::part_of(expr, Type::Vec3, 0)
            }
            _ => expr,
        }
    }

    /// What is inside the `Ok` of a `Res`, or with `DataError` its error.
    pub(super) fn part_of(whole: Expr, ty: Type, offset: usize) -> Expr {
        let field = Field::plain("", ty.clone(), offset);
        whole.wrap(ty, |it| ExprKind::Part(it, field))
    }
}

fn builtins_named<'a>() -> impl Iterator<Item = &'a str> {
    let functions = builtins::all().iter().filter(|it| it.form == Form::Function);
    functions
        .map(|it| it.name)
        .chain(WORLD_CALLS.iter().map(|it| it.name()))
        .chain(SEARCHES.map(|it| it.0))
}
