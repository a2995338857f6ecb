//! The code of one function, or of one parallel system.

use super::instr::{Instr, Reg};
use super::steps::Step;

#[derive(Debug, Default)]
pub struct Routine {
    /// The values of the first registers.
    pub constants: Vec<u32>,
    /// Works out what is the same for every entity, in the registers that follow the constants.
    pub prologue: Vec<Step>,
    /// How many registers the constants and the prologue fill.
    pub uniforms: usize,
    pub registers: usize,
    /// For each word that it is given, the register for it, if it is ever read.
    pub inputs: Vec<Option<Reg>>,
    pub outputs: Vec<Reg>,
    /// For the scalar interpreter.
    pub steps: Vec<Step>,
    /// What a call of it costs, besides its loops.
    pub call_steps: u32,
    /// Its steps again, for strips. Sequential code has none.
    pub body: Vec<Instr>,
    /// Where in the body each label is. They are numbered in that order.
    pub labels: Vec<u32>,
}
