//! The ways into a program: its set-up, systems, actions and exports, and its constants.

use super::lowering::{Lowering, OnError, Output, Place};
use crate::compiled::{self, Code, ControlAction, Export, Parallel};
use crate::ir::{Mode, Reg, Site};
use crate::problem::Problems;
use crate::typed::{Access, Expr, FunctionId, Model};
use crate::types::{Home, Storage, Type};

pub fn lower(model: &Model, problems: &mut Problems) -> Code {
    let mut output = Output::default();
    let setup = output.add(model, |it| it.outermost(&model.setup));
    let globals = model.globals.iter().enumerate().map(|(index, global)| compiled::Global {
        name: global.name.clone(),
        text: global.text.clone(),
        ty: global.value.ty.clone(),
        routine: global.stands_alone.then(|| {
            output.add(model, |it| {
                it.in_frame(None, &Type::Unit, OnError::Fault, |it| it.set_global(index))
            })
        }),
    });
    let globals = globals.collect();
    let stages = model.stages.iter().map(|stage| compiled::Stage {
        rounds: stage.rounds,
        systems: stage.systems.iter().map(|it| output.system(model, it, stage.rounds)).collect(),
    });
    let stages = stages.collect();
    let exports = model.exports.iter().map(|id| output.export(model, *id)).collect();
    let functions = (0..model.functions.len()).map(FunctionId);
    let actions = functions.filter_map(|id| output.action(model, id)).collect();
    while let Some((callee, id)) = output.waiting.pop() {
        output.routines[id.0] = output.routine(model, |it| it.function(callee));
    }
    output.problems.into_iter().for_each(|problem| problems.add(problem));
    let Output { routines, effects, .. } = output;
    Code {
        routines,
        effects,
        setup,
        setup_text: model.setup_text.clone(),
        globals,
        stages,
        exports,
        actions,
        takes_count: model.takes_count,
    }
}

/// An expression about each entity, as a parallel system that gives its value.
pub fn formula(model: &Model, access: &Access, value: &Expr, problems: &mut Problems) -> Parallel {
    let mut output = Output::default();
    let system = output.parallel(model, ("", value.span), access, |it| {
        let words = it.in_frame(None, &value.ty, OnError::Fault, |it| it.leave_with(value));
        it.need_storable(&value.ty, Storage::Plain, &words, &vec![true; words.len()]);
        words
    });
    output.problems.into_iter().for_each(|problem| problems.add(problem));
    system
}

pub enum NotConstant {
    /// Part of it has been reported already.
    Broken,
    Fails(String),
    Unknown,
}

/// What an expression that calls none of the program's functions comes to.
pub fn constant(model: &Model, expr: &Expr) -> Result<Vec<u32>, NotConstant> {
    let mut output = Output::default();
    let mut lowering = Lowering::new(model, &mut output, Mode::Sequential);
    let words = lowering.in_frame(None, &expr.ty, OnError::Return, |it| it.leave_with(expr));
    let mut builder = lowering.builder;
    if output.has_met_broken {
        return Err(NotConstant::Broken);
    }
    let words = builder.values_of(&words).filter(|_| !builder.has_effects());
    words.ok_or_else(|| builder.complaint.take().map_or(NotConstant::Unknown, NotConstant::Fails))
}

impl Output {
    fn export(&mut self, model: &Model, id: FunctionId) -> Export {
        let function = &model.functions[id.0];
        let types = function.signature.parameters.iter().cloned();
        Export {
            name: function.name.clone(),
            parameters: function.parameter_names.iter().cloned().zip(types).collect(),
            result: function.signature.result.clone(),
            routine: self.add(model, |it| it.entry(id, &[])),
        }
    }

    /// A function that fits a control can be its action, if it is used as a value or exported.
    fn action(&mut self, model: &Model, id: FunctionId) -> Option<ControlAction> {
        let function = &model.functions[id.0];
        let ty = Type::Function(function.signature.clone());
        let is_sliders = ty == Type::action(Some(Type::Number));
        let is_stored = function
            .owner
            .as_ref()
            .is_none_or(|it| matches!(it.home, Home::Component(_) | Home::Resource { .. }));
        let is_offered = function.is_value || model.exports.contains(&id);
        (is_offered && is_stored && (is_sliders || ty == Type::action(None))).then(|| {
            let routine = self.add(model, |it| {
                let target = it.builder.inputs(2);
                it.entry(id, &target)
            });
            ControlAction { name: function.name.clone(), is_sliders, routine }
        })
    }
}

impl Lowering<'_> {
    /// Statements from which an error has nowhere to return.
    pub(super) fn outermost(&mut self, statements: &[Expr]) -> Vec<Reg> {
        self.in_frame(None, &Type::Unit, OnError::Fault, |it| {
            let Some((last, earlier)) = statements.split_last() else { return };
            earlier.iter().for_each(|statement| _ = it.value(statement));
            it.leave_with(last);
        })
    }

    /// Calls a function with the routine's inputs, and gives what is inside its `Ok`.
    fn entry(&mut self, id: FunctionId, target: &[Reg]) -> Vec<Reg> {
        let function = &self.model.functions[id.0];
        self.builder.site = Site::at(function.body.span);
        let parameters = function.signature.parameters.iter();
        let arguments = Vec::from_iter(parameters.map(|ty| self.builder.inputs(ty.words())));
        let receiver = function.owner.as_ref().map(|owner| Place::stored(owner, target));
        let result = self.call(id, receiver, &arguments, function.body.span, OnError::Return);
        match function.signature.result {
            Type::Res(_) => self.inside_ok(&result, OnError::Fault),
            _ => result,
        }
    }
}
