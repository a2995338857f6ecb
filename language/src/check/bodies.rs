//! Functions, the top level, and exports.

use super::checker::{Checker, Context, Origin, Want};
use super::scope::Binding;
use crate::problem::Problem;
use crate::syntax::tree::{self, ExprKind as Written};
use crate::syntax::without_spacing;
use crate::typed::{Expr, ExprKind, Function, FunctionId, Global, Local, LocalId};
use crate::types::{Signature, Structure, Type};
use std::sync::Arc;

impl<'a> Checker<'a> {
    /// Returns the functions whose bodies are yet to be checked.
    pub(super) fn signatures(&mut self) -> Vec<(FunctionId, &'a tree::Function)> {
        let file = self.file;
        let mut all =
            Vec::from_iter(file.functions.iter().map(|it| (self.signature(it, None), it)));
        for record in &file.records {
            if let Some(Type::Struct(owner)) = self.declared_type(&record.name) {
                all.extend(record.methods.iter().map(|it| (self.signature(it, Some(&owner)), it)));
            }
        }
        all
    }

    fn signature(
        &mut self,
        function: &tree::Function,
        owner: Option<&Arc<Structure>>,
    ) -> FunctionId {
        self.refuse_repeats(function.parameters.iter().map(|it| &it.name));
        let parameters = function.parameters.iter().map(|it| self.type_of(&it.ty)).collect();
        let result = function.result.as_ref().map_or(Type::Unit, |it| self.type_of(it));
        let prefix = owner.map(|it| format!("{}.", it.name)).unwrap_or_default();
        let (name, id) = (prefix + &function.name.text, FunctionId(self.model.functions.len()));
        self.functions.entry(name.clone()).or_insert(id);
        self.model.functions.push(Function {
            name_handle: self.subject.handle(&name),
            name,
            signature: Signature { parameters, result }.into(),
            parameter_names: function.parameters.iter().map(|it| it.name.text.clone()).collect(),
            owner: owner.cloned(),
            receiver: None,
            parameters: Vec::new(),
            body: Expr::broken(function.body.span),
            size: 0,
            changes_self: false,
            is_value: false,
        });
        id
    }

    pub(super) fn function_body(&mut self, id: FunctionId, written: &tree::Function) {
        let Function { signature, owner, .. } = &self.model.functions[id.0];
        let (signature, owner) = (signature.clone(), owner.clone());
        self.within(Context::Function(id), Some(signature.result.clone()), |it| {
            let receiver =
                owner.map(|owner| it.variable("self", Type::Struct(owner), true, Origin::Other));
            let parameters =
                written.parameters.iter().zip(&signature.parameters).map(|(parameter, ty)| {
                    it.variable(
                        &parameter.name.text,
                        ty.clone(),
                        parameter.is_mutable,
                        Origin::Parameter,
                    )
                });
            let parameters = parameters.collect();
            let function = &mut it.model.functions[id.0];
            (function.receiver, function.parameters) = (receiver, parameters);
            it.model.functions[id.0].body = it.whole_body(&written.body, &signature.result);
            it.model.functions[id.0].size = it.body.expressions;
        });
    }

    pub(super) fn whole_body(&mut self, body: &tree::Expr, result: &Type) -> Expr {
        self.wanted(body, if *result == Type::Unit { Want::Nothing } else { Want::Type(result) })
    }

    pub(super) fn variable(
        &mut self,
        name: &str,
        ty: Type,
        is_mutable: bool,
        origin: Origin,
    ) -> LocalId {
        let id = LocalId(self.model.locals.len());
        self.model.locals.push(Local { ty, is_mutable });
        self.origins.push(origin);
        self.body.scope.add(name, Binding::Local(id));
        id
    }

    pub(super) fn top_level(&mut self) {
        self.within(Context::TopLevel, None, |it| {
            it.model.setup =
                it.file.statements.iter().map(|written| it.top_level_statement(written)).collect();
            let is_let =
                |it: &&tree::Expr| matches!(it.kind, Written::Let { is_mutable: false, .. });
            let functions =
                it.file.stages.iter().flat_map(|it| &it.systems).flat_map(|it| &it.functions);
            let starts = functions.filter(|it| it.name.text == "start").map(|it| &it.body);
            let once = it.file.statements.iter().filter(|it| !is_let(it)).chain(starts);
            it.model.setup_text =
                once.map(|written| without_spacing(it.source.slice(written.span))).collect();
            it.top_level = std::mem::take(&mut it.body.scope.bindings);
        });
    }

    fn top_level_statement(&mut self, written: &tree::Expr) -> Expr {
        let (name, ty, first) = match &written.kind {
            Written::Let { name, is_mutable: false, ty, value } if name.text != "_" => {
                (name, ty, value)
            }
            _ => return self.wanted(written, Want::Nothing),
        };
        let (index, earlier_locals) = (self.model.globals.len(), self.model.locals.len());
        self.body.oldest_read = usize::MAX;
        let earlier_words = self.body.constants_read.len();
        let value = self.first_value(name, ty.as_ref(), first);
        let constants =
            self.body.constants_read.drain(earlier_words..).map(|it| format!(" {it:x}"));
        let constants = String::from_iter(constants);
        self.model.globals.push(Global {
            name: name.text.clone(),
            text: without_spacing(self.source.slice(first.span)) + &constants,
            value,
            stands_alone: self.body.oldest_read >= earlier_locals,
        });
        self.body.scope.add(&name.text, Binding::Global(index));
        Expr::new(ExprKind::SetGlobal(index), Type::Unit, written.span)
    }

    pub(super) fn find_methods_that_change_self(&mut self) {
        let functions = &mut self.model.functions;
        let mut callers = vec![Vec::new(); functions.len()];
        self.self_calls.iter().for_each(|[caller, callee]| callers[callee.0].push(caller.0));
        let mut changing =
            Vec::from_iter((0..functions.len()).filter(|it| functions[*it].changes_self));
        while let Some(index) = changing.pop() {
            functions[index].changes_self = true;
            changing.append(&mut callers[index]);
        }
        let problems =
            self.if_changes_self.drain(..).filter(|(id, _)| functions[id.0].changes_self);
        problems.for_each(|(_, problem)| self.problems.add(problem));
    }

    pub(super) fn exports(&mut self) {
        self.refuse_repeats(&self.file.exports);
        for tree::Name { text, span } in &self.file.exports {
            match self.functions.get(text) {
                Some(id) => self.model.exports.push(*id),
                None if self.broken.contains(text.as_str()) => {}
                None => self.problems.add_with(|| {
                    let known = self.file.functions.iter().map(|it| it.name.text.as_str());
                    Problem::new(*span, format!("there is no function `{text}`"))
                        .suggest(text, known)
                }),
            }
        }
    }
}
