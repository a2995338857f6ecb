//! Which world a caller wants.

use std::sync::Arc;

use throng_engine::Catalog;
use throng_language::Program;

use crate::instance::{Origin, Recipe, Source};
use crate::json::Parser;
use crate::refusal::{Refusal, Result};
use crate::sweep::{PackedSweep, Plan, Sweep};

pub struct Start {
    pub text: Text,
    /// A [`Recipe`] as JSON.
    pub recipe: String,
}

pub enum Text {
    /// A scenario, or the path of a program, a scene or a save.
    Name(String),
    Program(String),
    Save(Vec<u8>),
}

impl Start {
    /// Checks a [`Plan`] in JSON. Gives the number of its runs, and its [`PackedSweep`].
    pub fn sweep(self, plan: &str) -> Result<(u64, Vec<u8>)> {
        let plan = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(plan));
        let plan: Plan = plan.map_err(|error| Refusal::invalid(error.to_string()))?;
        let sweep = Sweep::new(self.origin()?, plan)?;
        Ok((sweep.runs(), PackedSweep::pack(&sweep)))
    }

    pub(super) fn origin(self) -> Result<Origin> {
        let recipe: Recipe =
            Parser::default().parse(self.recipe.as_bytes(), |it, _| it.read())??;
        let catalog = Arc::new(Catalog::builtin());
        let source = match self.text {
            Text::Name(name) => Source::named(&name, &catalog)?,
            Text::Program(source) => Source::Program(Program::compile("program.kj", &source)?),
            Text::Save(bytes) => Source::Save("pickle".into(), bytes.into()),
        };
        recipe.origin(source, catalog)
    }
}
