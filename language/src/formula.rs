//! Compiles the expressions of queries, such as `Boid.velocity.length() > 2`.

use crate::check::{CheckedFormula, check_formula};
use crate::compiled::{Code, Parallel};
use crate::ir::{Action, Instr, Question, Word};
use crate::limits::{FORMULA_BYTES_MAX, FORMULA_INSTRUCTIONS_MAX};
use crate::problem::{Problem, Problems};
use crate::run::FormulaKernel;
use crate::running::{Compiled, Interpreter, Running};
use crate::source::Source;
use crate::types::Type;
use crate::{definitions, lower, syntax};
use throng_engine::internal::{Formula, FormulaCompiler, State, hash_text};
use throng_engine::{Error, Random, Result};

/// Lets a selector, and the query that it is part of, take the language's expressions.
pub const FORMULAS: FormulaCompiler = FormulaCompiler::new(compile);

fn compile(state: &State, text: &str) -> Result<Formula> {
    if text.len() > FORMULA_BYTES_MAX {
        return Err(Error::limit(format!("an expression is at most {FORMULA_BYTES_MAX} bytes")));
    }
    let (source, mut problems) = (Source::new("expression", text), Problems::default());
    let written = syntax::parse_formula(&source, &mut problems).filter(|_| problems.is_empty());
    let checked = written.map(|it| check_formula(&source, &it, state, &mut problems));
    let Some(CheckedFormula { model, access, literals, value }) =
        checked.filter(|_| problems.is_empty())
    else {
        return Err(first_of(problems));
    };
    if !is_plain(&value.ty) {
        return Err(Error::invalid(format!(
            "a query cannot use a `{}`; name a part of it",
            value.ty
        )));
    }
    let system = lower::formula(&model, &access, &value, &mut problems);
    check_cost(&system)?;
    if !problems.is_empty() {
        return Err(first_of(problems));
    }
    let (components, inputs) = (system.with, system.read.clone());
    let compiled = Compiled { source, code: Code::default(), interpreter: Interpreter::Strips };
    let key = Random::keyed(&[state.seed(), state.tick(), hash_text(text)]).bits().words();
    let kernel = FormulaKernel::new(state, system, Running::new(compiled.into(), None), key)?;
    let output = (&definitions::field_type(&value.ty), literals);
    Formula::new(state, (components, &inputs), output, move |state, block| kernel.run(state, block))
}

fn first_of(problems: Problems) -> Error {
    let first = problems.sorted().into_iter().next();
    Error::invalid(first.map_or_else(String::new, |Problem { message, help, .. }| {
        Vec::from_iter([message].into_iter().chain(help)).join("; ")
    }))
}

fn is_plain(ty: &Type) -> bool {
    use Type::*;
    match ty {
        Array(item, _) => is_plain(item),
        _ => matches!(ty, Bool | Int | Number | Double | String | Color | Vec3 | Entity | Enum(_)),
    }
}

/// A question must be quick, and must leave the world as it is.
fn check_cost(system: &Parallel) -> Result<()> {
    use Question::*;
    let refuse =
        |what: &str| Err(Error::invalid(format!("an expression in a query cannot {what}")));
    if system.routine.body.len().max(system.routine.registers) > FORMULA_INSTRUCTIONS_MAX {
        let message =
            format!("an expression may take {FORMULA_INSTRUCTIONS_MAX} operations at most");
        return Err(Error::limit(message));
    }
    system.routine.body.iter().try_for_each(|instr| match instr {
        Instr::Repeat { .. } => refuse("loop"),
        Instr::Request(request) => match &request.action {
            Action::Ask(ParseColor) => {
                refuse("compare a string with a colour; put a string in quotes")
            }
            Action::Ask(Join(_)) => refuse("make strings"),
            Action::Ask(Raycast | Cell | CellAt | Won) | Action::Search(_) | Action::Next(..) => {
                refuse("search")
            }
            Action::Ask(_) => Ok(()),
            Action::Fail => refuse("have a `?`"),
            _ => refuse("change anything"),
        },
        _ => Ok(()),
    })
}
