//! Calls of functions.

use super::checker::{Checker, Context};
use super::searches::SEARCHES;
use super::world_calls::WORLD_CALLS;
use crate::builtins::{self, Form};
use crate::ir::Site;
use crate::problem::Problem;
use crate::source::Span;
use crate::syntax::tree::{self, ExprKind as Written};
use crate::typed::{Expr, ExprKind, FunctionId};
use crate::types::{RES_HEAD_WORDS, Structure, Type};

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        callee: &tree::Expr,
        arguments: &[tree::Expr],
        hint: Option<&Type>,
        span: Span,
    ) -> Expr {
        let (named, types) = match &callee.kind {
            Written::Field(receiver, name) => {
                return self.method_call(receiver, name, arguments, span);
            }
            Written::Index(named, types) => (named.as_name(), &types[..]),
            _ => (callee.as_name(), &[][..]),
        };
        // A variable called `count` or `min` does not hide the function, unless it could be called.
        let name = named
            .map(|it| it.text.as_str())
            .filter(|it| !self.holds_function(it))
            .unwrap_or_default();
        if let (Some(&id), []) = (self.functions.get(name), types) {
            return self.function_call(id, None, arguments, span);
        }
        let is_own = self.file_declares_function(name) && types.is_empty();
        if let Some(call) = WORLD_CALLS.iter().find(|it| it.name() == name && !is_own) {
            return self.world_call(call, types, arguments, span);
        }
        if let Some((_, usage, _)) = SEARCHES.iter().find(|it| it.0 == name && !is_own) {
            let (problem, first) = (
                Problem::new(span, format!("`{name}` stands only in a `for`")),
                usage.split_inclusive(')').next(),
            );
            return self.report(
                problem.maybe_help(first.map(|it| format!("write `for n in {it} {{ … }}`"))),
            );
        }
        match (name, builtins::find(Form::Function, name), arguments) {
            (_, Some(builtin), _) if !is_own && types.is_empty() => {
                let operands = arguments.iter().map(|it| self.operand(it)).collect();
                self.builtin(builtin, operands, hint, span)
            }
            ("Ok", _, [value]) => self.success(value, hint, span),
            ("Err", _, [error]) => self.failure(error, span),
            ("Ok" | "Err", ..) => {
                let problem = Problem::new(span, format!("`{name}` takes one value"));
                self.report(problem.help("write `Ok(())`, `Ok(value)` or `Err(\"why\")`"))
            }
            _ => {
                let callee = self.any(callee);
                self.value_call(callee, arguments, span)
            }
        }
    }

    /// Constants are checked before the functions are known.
    fn file_declares_function(&self, name: &str) -> bool {
        self.body.context == Context::Constant
            && self.file.functions.iter().any(|it| it.name.text == name)
    }

    pub(super) fn function_call(
        &mut self,
        id: FunctionId,
        receiver: Option<Expr>,
        written: &[tree::Expr],
        span: Span,
    ) -> Expr {
        let function = &self.model.functions[id.0];
        let (signature, name) = (function.signature.clone(), format!("`{}`", function.name));
        let arguments = self.arguments(&name, &signature.parameters, written, span);
        if self.body.context == Context::Constant {
            return self
                .report(Problem::new(span, format!("{name} cannot be called when compiling")));
        }
        let kind = ExprKind::Call { function: id, receiver: receiver.map(Box::new), arguments };
        Expr::new(kind, signature.result.clone(), span)
    }

    pub(super) fn value_call(&mut self, callee: Expr, written: &[tree::Expr], span: Span) -> Expr {
        let Type::Function(signature) = callee.ty.clone() else {
            if !callee.ty.is_unknown() {
                self.report(Problem::new(
                    callee.span,
                    format!("a `{}` cannot be called", callee.ty),
                ));
            }
            return self.only_check(written, span);
        };
        let arguments = self.arguments("this function", &signature.parameters, written, span);
        if self.body.context == Context::Constant {
            return self.report(Problem::new(span, "no function can be called when compiling"));
        }
        Expr::new(
            ExprKind::CallValue { callee: callee.into(), arguments },
            signature.result.clone(),
            span,
        )
    }

    /// There are as many as `types`, whatever was written.
    pub(super) fn arguments(
        &mut self,
        callee: &str,
        types: &[Type],
        written: &[tree::Expr],
        span: Span,
    ) -> Vec<Expr> {
        if types.len() == written.len() {
            return written.iter().zip(types).map(|(it, ty)| self.expect(it, ty)).collect();
        }
        let takes = match types.len() {
            1 => "1 argument".into(),
            count => format!("{count} arguments"),
        };
        let help = (!types.is_empty()).then(|| {
            format!("it takes ({})", Vec::from_iter(types.iter().map(Type::to_string)).join(", "))
        });
        self.report(
            Problem::new(span, format!("{callee} takes {takes}, but is given {}", written.len()))
                .maybe_help(help),
        );
        self.only_check(written, span);
        types.iter().map(|ty| Expr { ty: ty.clone(), ..Expr::broken(span) }).collect()
    }

    /// Finds the problems in the arguments of a call that is wrong anyway.
    pub(super) fn only_check(&mut self, arguments: &[tree::Expr], span: Span) -> Expr {
        arguments.iter().for_each(|it| _ = self.expect(it, &Type::Unknown));
        Expr::broken(span)
    }

    fn success(&mut self, written: &tree::Expr, hint: Option<&Type>, span: Span) -> Expr {
        let value = match hint {
            Some(Type::Res(value)) if **value != Type::Never => self.expect(written, value),
            _ => self.any(written),
        };
        let ty = Type::res(value.ty.clone());
        self.composite(
            ExprKind::Record { base: None, parts: vec![(RES_HEAD_WORDS, value)] },
            ty,
            span,
        )
    }

    fn failure(&mut self, written: &tree::Expr, span: Span) -> Expr {
        let message = match self.any(written) {
            error if error.ty == Type::Struct(Structure::data_error().into()) => error,
            text => self.convert(text, &Type::String),
        };
        let site = Expr::constant([Site::at(span).0], Type::Int, span);
        Expr::new(
            ExprKind::Record { base: None, parts: vec![(0, site), (1, message)] },
            Type::res(Type::Never),
            span,
        )
    }
}
