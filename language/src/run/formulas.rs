//! Works out an expression of a query for a block of entities.

use super::parallel::Prologue;
use super::pass::{Pass, Workspace};
use super::questions::{RandomKey, View};
use super::scalar::Machine;
use super::trouble::Trouble;
use crate::compiled::Parallel;
use crate::running::Running;
use throng_engine::Result;
use throng_engine::internal::{FormulaBlock, State};

pub struct FormulaKernel {
    system: Parallel,
    running: Running,
    key: RandomKey,
    workspace: Workspace,
}

impl FormulaKernel {
    /// It holds for `state` as that is now.
    pub fn new(state: &State, system: Parallel, running: Running, key: RandomKey) -> Result<Self> {
        let host = &mut Prologue(View::of(state, &Ok(None), &running, key));
        let uniforms =
            Machine::uniforms(&system.routine, host).map_err(|Trouble { error, .. }| error)?;
        Ok(Self { system, running, key, workspace: Workspace::new(uniforms) })
    }

    pub fn run(&self, state: &State, block: &mut FormulaBlock) -> Result<()> {
        let pass = Pass::new(&self.system, &self.workspace, Vec::new(), block.rows());
        match pass.run(block, View::of(state, &Ok(None), &self.running, self.key)) {
            Ok(_) => Ok(()),
            Err((None, error)) => Err(error),
            Err((Some(entity), error)) => Err(error.at(format_args!("entity {entity}"))),
        }
    }
}
