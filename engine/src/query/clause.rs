//! One item of a selector's `where`: conditions, of which one must hold.

use super::attribute::is_path;
use super::condition::Condition;
use super::formula::{Formula, FormulaCompiler};
use super::test::Test;
use crate::error::{Error, Result};
use crate::lanes;
use crate::names::excerpt;
use crate::reflect::{DataType, Path, Scalar};
use crate::state::State;
use crate::store::{Mask, Table};

pub struct Clause {
    /// The conditions that compare a path with a value.
    pub plain: Test,
    pub formulas: Vec<Formula>,
}

impl Clause {
    pub fn compile(state: &State, compiler: FormulaCompiler, texts: &[String]) -> Result<Self> {
        let (mut tests, mut formulas) = (Vec::new(), Vec::new());
        for text in texts {
            let blame = |error: Error| error.at(format_args!("where {:?}", excerpt(text)));
            match is_expression(state, text) {
                true => formulas.push(predicate(state, compiler, text).map_err(blame)?),
                false => tests.push(Test::compile(state, text).map_err(blame)?),
            }
        }
        let plain = <[Test; 1]>::try_from(tests).map_or_else(Test::Any, |[only]| only);
        Ok(Self { plain, formulas })
    }

    /// Clears the rows that fail. An expression sees only the rows that are still in doubt.
    pub fn narrow(
        &self,
        state: &State,
        table: &Table,
        block: usize,
        mask: &mut Mask,
    ) -> Result<()> {
        let (mut passed, mut values) = (*mask, Vec::new());
        self.plain.narrow(table, block, &mut passed);
        for formula in self.formulas.iter().filter(|it| it.fits(table)) {
            let undecided: Mask = std::array::from_fn(|group| mask[group] & !passed[group]);
            values.clear();
            formula.append(state, (table, block), &undecided, &mut values)?;
            for ((passed, undecided), pack) in passed.iter_mut().zip(undecided).zip(&values) {
                *passed |= undecided & !lanes::to_bits(lanes::equals(pack, 0));
            }
        }
        *mask = passed;
        Ok(())
    }
}

fn predicate(state: &State, compiler: FormulaCompiler, text: &str) -> Result<Formula> {
    let formula = compiler.compile(state, text)?;
    match formula.data_type {
        DataType::Scalar(Scalar::Bool) => Ok(formula),
        _ => {
            Err(Error::invalid("a condition is true or false; compare this with ==, < or the like"))
        }
    }
}

/// Whether a condition is for the language, and not a path that is compared with a value.
pub fn is_expression(state: &State, text: &str) -> bool {
    let has_operators = |text: &str| text.contains(['(', '[', '&', '|', '*', '/', '%', '+', '-']);
    let Ok(Condition { path, bare_word, .. }) = Condition::parse(text) else {
        let is_list = text.split_whitespace().nth(1).is_some_and(|it| it.starts_with("in"));
        return Path::is_spelt_as_one(text.trim())
            || text.contains("&&")
            || text.contains("||")
            || !is_list
                && (has_operators(text)
                    || text.contains('{')
                    || text.trim_start().starts_with('!'));
    };
    let Ok((_, compared)) = state.registry.path(path) else {
        let is_of_resource = state.registry.resource_path(path).is_ok();
        return is_of_resource || !is_path(path) || path.parse::<f64>().is_ok();
    };
    // Any other word is a string, as it is in `Tag == top-left`.
    let is_number = matches!(&compared.data_type, DataType::Scalar(it) if it.is_numeric());
    let is_entity = matches!(compared.data_type, DataType::Scalar(Scalar::Entity { .. }));
    bare_word.is_some_and(|it| {
        is_entity && it == "me"
            || names_a_field(state, it)
            || is_number && (has_operators(it) || it == "PI")
    })
}

fn names_a_field(state: &State, word: &str) -> bool {
    let mut paths = word.split(|it| !Path::may_hold(it));
    paths.any(|path| {
        path.split_once('.').is_some_and(|(root, _)| {
            state.registry.component_named(root).is_ok()
                || state.registry.resource_named(root).is_ok()
        })
    })
}
