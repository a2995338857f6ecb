//! Resolves names and checks types.
//!
//! A declaration is checked when it is first needed, so they may stand in any order. Each problem is
//! reported once: what it spoils has the type `Unknown`, which fits everywhere.

mod assignments;
mod bodies;
mod branches;
mod calls;
mod checker;
mod constants;
mod conversions;
mod declarations;
mod expressions;
mod formulas;
mod hints;
mod literals;
mod matches;
mod methods;
mod operators;
mod scope;
mod searches;
mod statements;
mod systems;
mod type_names;
mod world_calls;

pub use declarations::check;
pub use formulas::{CheckedFormula, check_formula};
pub use searches::SEARCHES;
pub use world_calls::WORLD_CALLS;
