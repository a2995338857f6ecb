//! What is known while a routine is written.

use crate::compiled::{Effect, Sum};
use crate::ir::{Builder, Label, Mode, Reg, Routine, RoutineId, Search, Site};
use crate::problem::Problem;
use crate::typed::{FunctionId, LocalId, Model};
use crate::types::{Storage, Type};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use throng_engine::internal::ComponentId;

/// What all the routines of a program share.
#[derive(Default)]
pub struct Output {
    pub routines: Vec<Routine>,
    pub effects: Vec<Effect>,
    pub called: FxHashMap<Callee, RoutineId>,
    /// Those that are called, and not yet lowered.
    pub waiting: Vec<(Callee, RoutineId)>,
    pub problems: Vec<Problem>,
    pub steps: usize,
    pub depth: usize,
    pub is_too_large: bool,
    pub has_met_broken: bool,
}

/// A method has one routine for values, and one for each place in the world that it is called on.
pub type Callee = (FunctionId, Option<Stored>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stored {
    Component(ComponentId),
    Resource { index: usize, is_optional: bool },
}

/// The writing of one routine.
pub struct Lowering<'a> {
    pub model: &'a Model,
    pub output: &'a mut Output,
    pub builder: Builder,
    pub locals: FxHashMap<LocalId, Place>,
    /// The routine's own, and one for each call that is being inlined.
    pub frames: Vec<Frame>,
    pub loops: Vec<Loop>,
    pub searches: Vec<Arc<Search>>,
    /// If it is a parallel system's.
    pub entity: Option<OwnEntity<'a>>,
}

pub struct Frame {
    pub function: Option<FunctionId>,
    pub exit: Label,
    pub result: Vec<Reg>,
    pub on_error: OnError,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnError {
    Return,
    /// Nothing could handle it, so the frame's result is only what is inside an `Ok`.
    Fault,
}

#[derive(Clone, Copy)]
pub struct Loop {
    pub next: Label,
    pub exit: Label,
}

pub struct OwnEntity<'a> {
    pub system: &'a str,
    pub components: Vec<OwnComponent>,
    /// Its own random bits, and those that all entities share.
    pub random_key: [Reg; 2],
    /// Variables that count.
    pub draws: Reg,
    pub spawns: Reg,
    pub id: [Reg; 2],
    /// If the system names `Transform`.
    pub position: Option<Place>,
    /// Variables with the target of its last claim.
    pub claimed: [Reg; 2],
    pub claims: bool,
    /// For each effect on a resource: which, the words that it may reach, and what it is a term of.
    pub on_resources: Vec<(usize, Range<usize>, Option<Term>)>,
}

/// An effect that only adds an `Int` to a word, or takes one from it.
#[derive(Clone, Copy)]
pub struct Term {
    pub effect: usize,
    pub sum: Sum,
}

pub struct OwnComponent {
    pub is_written: Vec<bool>,
    /// Which of its words are angles.
    pub is_angle: Vec<bool>,
    /// A variable.
    pub is_turned: Reg,
    pub first_write: Option<Site>,
}

/// Part or all of a value, and where that is kept.
#[derive(Clone)]
pub struct Place {
    pub root: Root,
    pub ty: Type,
    pub storage: Storage,
    /// In words from the start of the root, as far as that is known when compiling.
    pub start: usize,
    /// The rest of the way, and the end of the outermost array that it moves within.
    pub index: Option<(Reg, usize)>,
}

#[derive(Clone)]
pub enum Root {
    Value(Rc<[Reg]>),
    /// `own` is its place among the components that a parallel system names.
    Variable {
        regs: Rc<[Reg]>,
        own: Option<usize>,
    },
    Global(usize),
    ListItem {
        list: Reg,
        index: Reg,
        width: usize,
    },
    /// A component has an entity, and a resource has none.
    World {
        stored: Stored,
        entity: Vec<Reg>,
    },
    /// Of the quaternion in this place of the world.
    Angles(Rc<Place>),
}

#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub words: Vec<Reg>,
}

impl<'a> Lowering<'a> {
    pub fn new(model: &'a Model, output: &'a mut Output, mode: Mode) -> Self {
        Self {
            model,
            output,
            builder: Builder::new(mode),
            locals: FxHashMap::default(),
            frames: Vec::new(),
            loops: Vec::new(),
            searches: Vec::new(),
            entity: None,
        }
    }

    pub fn is_parallel(&self) -> bool {
        self.builder.mode() == Mode::Parallel
    }

    pub fn zeros(&mut self, ty: &Type) -> Vec<Reg> {
        vec![self.builder.constant(0u32); ty.words()]
    }

    /// Notes something that only sequential code may do.
    pub fn refuse(&mut self, problem: Problem, instead: &str) {
        let system = self.entity.as_ref().map_or("", |it| it.system);
        let help = format!("the parallel system `{system}` comes here; {instead}");
        self.output.problems.push(problem.help(help));
    }
}

impl Output {
    /// A sequential routine. `write` gives its outputs.
    pub fn routine(
        &mut self,
        model: &Model,
        write: impl FnOnce(&mut Lowering) -> Vec<Reg>,
    ) -> Routine {
        let mut lowering = Lowering::new(model, self, Mode::Sequential);
        let outputs = write(&mut lowering);
        lowering.builder.finish(outputs)
    }

    pub fn add(
        &mut self,
        model: &Model,
        write: impl FnOnce(&mut Lowering) -> Vec<Reg>,
    ) -> RoutineId {
        let routine = self.routine(model, write);
        self.routines.push(routine);
        RoutineId(self.routines.len() - 1)
    }
}

impl Place {
    pub fn whole(root: Root, ty: &Type) -> Self {
        Self { root, ty: ty.clone(), storage: Storage::Plain, start: 0, index: None }
    }

    pub fn value(words: &[Reg], ty: &Type) -> Self {
        Self::whole(Root::Value(words.into()), ty)
    }
}
