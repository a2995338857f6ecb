//! Writes a routine, and leaves out what it already knows.
//!
//! It works out ops on constants, and uses an earlier result or a variable's last value again
//! where every path has passed through that. In a parallel system, it moves what is the same for
//! all entities to the prologue.

use super::allocation::allocate;
use super::instr::{Instr, Label, Reg, Request, Site};
use super::op::{Op, Outcome};
use super::optimize;
use super::request::Action;
use super::routine::Routine;
use super::unfinished::{Kind, Register, Unfinished};
use super::word::Word;
use rustc_hash::FxHashMap;

/// A branch costs about as much as running this many ops for entities that did not need them.
const UNBRANCHED_INSTRS_MAX: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Sequential,
    Parallel,
}

type Application = (Op, [Reg; 4]);

/// Something that is known here, and may not be after the next label.
#[derive(Clone, Copy)]
enum Fact {
    Variable(Reg),
    Result(Application),
}

struct LabelUse {
    jumps: usize,
    /// How many facts there were when it was made, which is before any jump to it.
    facts: usize,
}

pub struct Builder {
    mode: Mode,
    routine: Unfinished,
    labels: Vec<LabelUse>,
    constants: FxHashMap<Vec<u32>, Reg>,
    values: FxHashMap<Reg, Reg>,
    results: FxHashMap<Application, [Reg; 2]>,
    facts: Vec<Fact>,
    is_reachable: bool,
    /// Of the instructions that are written now.
    pub site: Site,
    /// Why an op on constants failed, if one did.
    pub complaint: Option<String>,
}

impl Builder {
    pub fn new(mode: Mode) -> Self {
        let mut builder = Self {
            mode,
            routine: Unfinished::default(),
            labels: Vec::new(),
            constants: FxHashMap::default(),
            values: FxHashMap::default(),
            results: FxHashMap::default(),
            facts: Vec::new(),
            is_reachable: true,
            site: Site(1),
            complaint: None,
        };
        builder.constant(0u32);
        builder
    }

    pub fn finish(mut self, outputs: Vec<Reg>) -> Routine {
        let routine = &mut self.routine;
        // Code that always fails never comes to its end, and has not written them.
        routine.outputs =
            outputs.iter().map(|it| Reg(it.0 * u32::from(self.is_reachable))).collect();
        routine.labels = self.labels.len();
        optimize::remove_unused(routine);
        optimize::fuse_products(routine);
        optimize::remove_unused(routine);
        optimize::remove_copies(routine);
        optimize::trim_searches(routine);
        match self.mode {
            Mode::Sequential => optimize::assign_directly(routine),
            Mode::Parallel => optimize::update_directly(routine),
        }
        let mut routine = allocate(self.routine);
        routine.body.retain(|_| self.mode == Mode::Parallel);
        routine
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn is_reachable(&self) -> bool {
        self.is_reachable
    }

    /// Whether it has written anything that must be run.
    pub fn has_effects(&self) -> bool {
        self.routine.body.iter().any(|it| !it.is_pure())
    }

    /// A value of one word.
    pub fn constant(&mut self, value: impl Word) -> Reg {
        self.joined_constants(&value.words()[..1])
    }

    pub fn constants(&mut self, words: &[u32]) -> Vec<Reg> {
        words.iter().map(|word| self.constant(*word)).collect()
    }

    pub fn value_of(&self, reg: Reg) -> Option<u32> {
        if let Kind::Constant(word) = self.kind(reg) { Some(word) } else { None }
    }

    pub fn values_of(&self, regs: &[Reg]) -> Option<Vec<u32>> {
        regs.iter().map(|it| self.value_of(*it)).collect()
    }

    pub fn inputs(&mut self, count: usize) -> Vec<Reg> {
        let inputs = self.registers(Kind::Temporary, count);
        self.routine.inputs.extend(&inputs);
        inputs
    }

    /// An op whose result is one word.
    pub fn op(&mut self, op: Op, from: &[Reg]) -> Reg {
        self.application(op, from)[0]
    }

    pub fn apply(&mut self, op: Op, from: &[Reg]) -> Vec<Reg> {
        self.application(op, from)[..op.outputs()].into()
    }

    /// Makes a request that gives `words` words.
    pub fn request(&mut self, action: Action, from: &[Reg], words: usize) -> Vec<Reg> {
        let is_uniform = action.is_pure() && self.are_uniform(from);
        let to = self.registers(if is_uniform { Kind::Uniform } else { Kind::Temporary }, words);
        let ends = matches!(action, Action::Fail);
        let request = Request { action, from: from.into(), to: to.clone(), site: self.site };
        self.add(Instr::Request(request.into()), is_uniform);
        self.is_reachable &= !ends;
        to
    }

    /// Variables that are assigned before they are read.
    pub fn variables(&mut self, count: usize) -> Vec<Reg> {
        self.registers(Kind::Variable, count)
    }

    pub fn declare(&mut self, values: &[Reg]) -> Vec<Reg> {
        let variables = self.variables(values.len());
        for (&to, &from) in variables.iter().zip(values) {
            self.add(Instr::Copy { to, from }, false);
            self.note_value(to, from);
        }
        variables
    }

    pub fn read(&mut self, variables: &[Reg]) -> Vec<Reg> {
        let read = |&from: &Reg| {
            self.values.get(&from).copied().unwrap_or_else(|| {
                let to = self.registers(Kind::Temporary, 1)[0];
                self.add(Instr::Copy { to, from }, false);
                self.note_value(from, to);
                to
            })
        };
        variables.iter().map(read).collect()
    }

    /// From the variable itself, so that an op may have written there directly.
    pub fn read_afresh(&mut self, variable: Reg) -> Reg {
        self.values.remove(&variable);
        self.read(&[variable])[0]
    }

    /// Whether `variable` is known to have this value already.
    pub fn holds(&self, variable: Reg, value: Reg) -> bool {
        self.values.get(&variable) == Some(&value)
    }

    pub fn assign(&mut self, variables: &[Reg], values: &[Reg]) {
        for (&to, &from) in variables.iter().zip(values) {
            if !self.holds(to, from) {
                self.add(Instr::Assign { to, from }, false);
                self.note_value(to, from);
            }
        }
    }

    /// Registers with these values that lie side by side, for [`Self::pick`].
    pub fn side_by_side(&mut self, values: &[Reg]) -> Vec<Reg> {
        let Some(words) = self.values_of(values) else { return self.declare(values) };
        let first = self.joined_constants(&words).0;
        (first..).take(words.len()).map(Reg).collect()
    }

    /// Reads `count` of some registers, which lie side by side, from `offset` on.
    pub fn pick(&mut self, array: &[Reg], offset: Reg, count: usize) -> Vec<Reg> {
        self.join(array);
        let picked = self.registers(Kind::Temporary, count);
        for (&to, &first) in picked.iter().zip(array) {
            self.add(Instr::Pick { to, first, offset }, false);
        }
        picked
    }

    pub fn put(&mut self, array: &[Reg], offset: Reg, values: &[Reg]) {
        self.join(array);
        for (&from, &first) in values.iter().zip(array) {
            self.add(Instr::Put { first, offset, from }, false);
        }
        array.iter().for_each(|it| _ = self.values.remove(it));
    }

    /// A label to jump forwards to. Labels are placed in the reverse order of their making.
    pub fn label(&mut self) -> Label {
        self.labels.push(LabelUse { jumps: 0, facts: self.facts.len() });
        Label(self.labels.len() as u32 - 1)
    }

    pub fn jump(&mut self, target: Label) {
        self.labels[target.index()].jumps += usize::from(self.is_reachable);
        self.add(Instr::Jump(target), false);
        self.is_reachable = false;
    }

    pub fn jump_if(&mut self, condition: Reg, is: bool, target: Label) {
        match self.value_of(condition) {
            Some(word) if (word != 0) == is => self.jump(target),
            Some(_) => {}
            None => {
                self.labels[target.index()].jumps += usize::from(self.is_reachable);
                self.add(Instr::JumpIf { condition, is, target }, false);
            }
        }
    }

    pub fn place(&mut self, label: Label) {
        let LabelUse { jumps, facts } = &mut self.labels[label.index()];
        if self.routine.body.pop_if(|it| matches!(it, Instr::Jump(to) if *to == label)).is_some() {
            *jumps -= 1;
            self.is_reachable = true;
        }
        if *jumps == 0 {
            return;
        }
        for fact in self.facts.drain(self.facts.len().min(*facts)..) {
            match fact {
                Fact::Variable(variable) => _ = self.values.remove(&variable),
                Fact::Result(application) => _ = self.results.remove(&application),
            }
        }
        self.is_reachable = true;
        self.add(Instr::Label(label), false);
    }

    /// Takes back the one jump to a label, if what it passes over is cheap and harmless to run.
    pub fn unbranch(&mut self, label: Label) -> bool {
        let is_harmless =
            |it: &&Instr| matches!(it, Instr::Apply { .. } | Instr::Copy { .. }) && it.is_pure();
        let body = &mut self.routine.body;
        let passed = body.iter().rev().take(UNBRANCHED_INSTRS_MAX).take_while(is_harmless).count();
        let jump = body.len().saturating_sub(passed + 1);
        let is_jump =
            matches!(body.get(jump), Some(Instr::JumpIf { target, .. }) if *target == label);
        if is_jump {
            body.remove(jump);
            self.labels[label.index()].jumps -= 1;
        }
        is_jump
    }

    /// The label to [repeat](Self::repeat) from.
    pub fn begin_loop(&mut self) -> Label {
        self.values = FxHashMap::default();
        let label = self.label();
        self.add(Instr::Label(label), false);
        label
    }

    pub fn repeat(&mut self, target: Label) {
        self.add(Instr::Repeat { target, steps: 0, site: self.site }, false);
        self.is_reachable = false;
    }

    fn application(&mut self, op: Op, operands: &[Reg]) -> [Reg; 2] {
        debug_assert_eq!(operands.len(), op.inputs(), "{op:?}");
        let from = std::array::from_fn(|index| operands.get(index).copied().unwrap_or_default());
        if let Some(words) = self.values_of(operands) {
            let mut result = [0; 2];
            if op.apply(|index| words[index], |index, word| result[index] = word) != Outcome::Failed
            {
                return result.map(|word| self.constant(word));
            }
            self.complaint.get_or_insert_with(|| op.complaint(|index| words[index]));
        }
        if let Some(known) = self.results.get(&(op, from)) {
            return *known;
        }
        let is_uniform = !op.may_fail() && self.are_uniform(operands);
        let kind = if is_uniform { Kind::Uniform } else { Kind::Temporary };
        let made = self.registers(kind, op.outputs());
        let to = std::array::from_fn(|index| made.get(index).copied().unwrap_or_default());
        self.add(Instr::Apply { op, to, from, site: self.site }, is_uniform);
        if self.is_reachable {
            self.results.insert((op, from), to);
            self.facts.extend((!is_uniform).then_some(Fact::Result((op, from))));
        }
        to
    }

    fn add(&mut self, instr: Instr, is_uniform: bool) {
        match is_uniform {
            true => self.routine.prologue.push(instr),
            false => self.routine.body.extend(self.is_reachable.then_some(instr)),
        }
    }

    fn note_value(&mut self, variable: Reg, value: Reg) {
        if self.is_reachable {
            self.values.insert(variable, value);
            self.facts.push(Fact::Variable(variable));
        }
    }

    fn are_uniform(&self, regs: &[Reg]) -> bool {
        let is_uniform = |it: &Reg| matches!(self.kind(*it), Kind::Constant(_) | Kind::Uniform);
        self.mode == Mode::Parallel && regs.iter().all(is_uniform)
    }

    fn kind(&self, reg: Reg) -> Kind {
        self.routine.registers[reg.index()].kind
    }

    fn registers(&mut self, kind: Kind, count: usize) -> Vec<Reg> {
        let first = self.routine.registers.len() as u32;
        self.routine.registers.extend((0..count).map(|_| Register { kind, is_joined: false }));
        (first..).take(count).map(Reg).collect()
    }

    fn joined_constants(&mut self, words: &[u32]) -> Reg {
        self.constants.get(words).copied().unwrap_or_else(|| {
            let first = Reg(self.routine.registers.len() as u32);
            words.iter().for_each(|word| _ = self.registers(Kind::Constant(*word), 1));
            self.constants.insert(words.into(), first);
            first
        })
    }

    fn join(&mut self, array: &[Reg]) {
        array.iter().skip(1).for_each(|it| self.routine.registers[it.index()].is_joined = true);
    }
}
