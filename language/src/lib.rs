//! The model language of Throng: a model is one text file, which starts at once and runs at the
//! engine's speed. `docs/language.md` is its reference.
//!
//! ```
//! use throng_engine::Setup;
//! use throng_language::Program;
//!
//! let program = Program::compile("ten.kj", "for i in 0..10 { spawn(Sphere {}); }")?;
//! let mut world = program.start(&Setup::new(""))?;
//! world.step()?;
//! assert_eq!(world.len(), 10);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builtins;
mod check;
mod compiled;
mod definitions;
mod diagnostic;
mod entries;
mod examples;
mod formula;
mod ir;
mod json;
mod limits;
mod lists;
mod lower;
mod problem;
mod program;
mod reference;
mod reload;
mod run;
mod running;
mod shown;
mod source;
mod syntax;
mod typed;
mod types;

pub use diagnostic::{CompileError, Diagnostic};
pub use examples::{EXAMPLES, Example};
#[doc(hidden)]
pub use formula::FORMULAS;
pub use program::{Program, Reloaded};
pub use reference::{builtin_functions, description};
#[doc(hidden)]
pub use running::{Interpreter, RowReader};
