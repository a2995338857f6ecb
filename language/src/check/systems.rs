//! Systems.

use super::checker::{Checker, Context, Origin};
use crate::limits::{ROUNDS_MAX, SYSTEMS_MAX};
use crate::problem::Problem;
use crate::syntax::tree;
use crate::typed::{Access, Expr, LocalId, Stage, System};
use crate::types::Type;

impl Checker<'_> {
    pub(super) fn stages(&mut self) {
        let names = self.file.stages.iter().flat_map(|it| &it.systems).map(|it| &it.name);
        self.refuse_repeats(names.clone());
        if let Some(name) = names.clone().nth(SYSTEMS_MAX) {
            self.report(Problem::new(
                name.span,
                format!("a program may have {SYSTEMS_MAX} systems at most"),
            ));
        }
        for tree::Stage { rounds, systems } in &self.file.stages {
            let rounds = rounds
                .as_ref()
                .and_then(|it| self.whole_constant(it, 1..=ROUNDS_MAX, "the count of a `repeat`"));
            let systems = systems
                .iter()
                .map(|it| self.within(Context::System, None, |checker| checker.system(it)));
            let stage = Stage { rounds: rounds.unwrap_or(1) as u32, systems: systems.collect() };
            self.model.stages.push(stage);
        }
    }

    fn system(&mut self, written: &tree::System) -> System {
        let tree::System { name, parameters, without, functions, is_broken } = written;
        let access = parameters.as_ref().map(|it| self.access(it, without));
        if let (None, Some(first)) = (&access, without.first()) {
            let problem = Problem::new(first.span, "only a system over entities has a `without`");
            self.report(problem.help("write `of (…)` before it"));
        }
        if functions.is_empty() && !is_broken {
            let problem = Problem::new(name.span, "this system does nothing");
            self.report(problem.help("give it a `func frame(dt: Number)` or a `func start()`"));
        }
        self.refuse_repeats(functions.iter().map(|it| &it.name));
        let mut system =
            System { name: name.text.clone(), span: name.span, access, start: None, frame: None };
        for function in functions {
            let (parameters, body) = self.phase(function);
            let types = Vec::from_iter(parameters.iter().map(|it| &self.model.locals[it.0].ty));
            let problem = |message| Problem::new(function.name.span, message);
            let problem = match (function.name.text.as_str(), &types[..]) {
                ("start", []) => {
                    system.start = Some(body);
                    continue;
                }
                ("frame", [Type::Number | Type::Unknown]) => {
                    system.frame = Some((parameters[0], body));
                    continue;
                }
                ("start", _) => problem("`start` takes nothing").help("write `func start()`"),
                ("frame", _) => {
                    problem("`frame` takes one `Number`").help("write `func frame(dt: Number)`")
                }
                (other, _) => problem("a system has only `frame` and `start`")
                    .suggest(other, ["frame", "start"])
                    .help("`frame` runs on every tick; other functions stand outside the system"),
            };
            self.report(problem);
        }
        system
    }

    fn phase(&mut self, function: &tree::Function) -> (Vec<LocalId>, Expr) {
        let result =
            function.result.as_ref().map_or(Type::Unit, |written| match self.type_of(written) {
                ty if ty == Type::Unit || ty == Type::res(Type::Unit) || ty.is_unknown() => ty,
                _ => {
                    let message = "a system's function returns nothing, or `Res[Unit, DataError]`";
                    self.report(Problem::new(written.span, message)).ty
                }
            });
        self.body.result = Some(result.clone());
        self.scoped(|it| {
            let parameters = function.parameters.iter().map(|parameter| {
                let ty = it.type_of(&parameter.ty);
                it.variable(&parameter.name.text, ty, parameter.is_mutable, Origin::Parameter)
            });
            (parameters.collect(), it.whole_body(&function.body, &result))
        })
    }

    fn access(&mut self, parameters: &[tree::Parameter], without: &[tree::Name]) -> Access {
        self.refuse_repeats(parameters.iter().map(|it| &it.name));
        let mut access = Access::default();
        let is_named = |access: &Access, id| access.components.iter().any(|it| it.1 == id);
        for tree::Parameter { name, ty: written, .. } in parameters {
            let ty = self.type_of(written);
            let local = self.variable(&name.text, ty.clone(), ty != Type::Entity, Origin::Other);
            if ty == Type::Entity {
                access.entities.push(local);
            } else if let Some((_, id)) = self.component(&ty, written.span) {
                if is_named(&access, id) {
                    self.report(Problem::new(
                        written.span,
                        format!("an entity has only one `{ty}`"),
                    ));
                }
                access.components.push((local, id));
            }
        }
        for name in without {
            let ty = self.named_type(name);
            let Some((_, id)) = self.component(&ty, name.span) else { continue };
            if is_named(&access, id) {
                self.report(Problem::new(
                    name.span,
                    format!("no entity both has and lacks `{ty}`"),
                ));
            }
            access.without = access.without.with(id);
        }
        access
    }
}
