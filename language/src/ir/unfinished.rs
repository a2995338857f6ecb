//! A routine whose registers are still as many as it has values.

use super::instr::{Instr, Reg};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Constant(u32),
    /// The prologue writes it.
    Uniform,
    /// Written once.
    Temporary,
    Variable,
}

pub struct Register {
    pub kind: Kind,
    /// Whether it must stay just after the one before it, because `Pick` or `Put` reaches both.
    pub is_joined: bool,
}

#[derive(Default)]
pub struct Unfinished {
    pub registers: Vec<Register>,
    pub inputs: Vec<Reg>,
    pub outputs: Vec<Reg>,
    pub prologue: Vec<Instr>,
    pub body: Vec<Instr>,
    pub labels: usize,
}

impl Unfinished {
    /// For each register, the first of those that it is joined to. That one stands for them all.
    pub fn leaders(&self) -> Vec<usize> {
        let mut leader = 0;
        let leaders = self.registers.iter().enumerate().map(|(index, register)| {
            leader = if register.is_joined { leader } else { index };
            leader
        });
        leaders.collect()
    }

    pub fn is_alone(&self, reg: Reg) -> bool {
        self.registers[reg.index()..].iter().take(2).all(|it| !it.is_joined)
    }
}
