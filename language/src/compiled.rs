//! A program that is ready to run.

use crate::ir::{Routine, RoutineId, Search, Site};
use crate::types::Type;
use std::sync::Arc;
use throng_engine::internal::{ComponentId, ComponentSet};

/// The id that `spawn` gives in a parallel system has this high word. Its low word has the top bit
/// set, above the number of entities that the same one has spawned before. No real slot is so high.
pub const PROVISIONAL_ID: [u32; 2] = [1 << 31, (1 << 21) - 1];

#[derive(Default)]
pub struct Code {
    pub routines: Vec<Routine>,
    pub effects: Vec<Effect>,
    pub setup: RoutineId,
    pub setup_text: String,
    pub globals: Vec<Global>,
    pub stages: Vec<Stage>,
    pub exports: Vec<Export>,
    pub actions: Vec<ControlAction>,
    pub takes_count: bool,
}

/// Something that a parallel system does to others, once it has ended.
pub struct Effect {
    pub routine: RoutineId,
    pub kind: EffectKind,
    /// Where among its words there are ids, which may be provisional.
    pub id_words: Vec<usize>,
    /// If it is added up as the system runs, in place of being kept.
    pub sum: Option<Sum>,
}

/// A term of an `Int` of a resource.
#[derive(Clone, Copy)]
pub struct Sum {
    pub resource: usize,
    pub word: usize,
    pub sign: i64,
    /// Or else it is the effect's one word.
    pub constant: Option<u32>,
    pub site: Site,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EffectKind {
    /// Its routine gives the new id.
    Spawn,
    /// Its first words are the entity, as with the next kind.
    Despawn,
    OnEntity(ComponentId),
    OnWorld,
    /// Its words are the target and the claimant.
    Claim,
}

/// A top-level `let`.
pub struct Global {
    pub name: String,
    pub text: String,
    pub ty: Type,
    /// Sets it without the rest of the set-up, if that can be done.
    pub routine: Option<RoutineId>,
}

pub struct Stage {
    pub rounds: u32,
    pub systems: Vec<System>,
}

pub struct System {
    pub name: String,
    /// Of its name, to blame when nothing more exact is known.
    pub site: Site,
    pub start: Option<Phase>,
    pub frame: Option<Phase>,
}

pub enum Phase {
    Sequential(RoutineId),
    Parallel(Box<Parallel>),
}

/// A word of the record of one of an entity's components.
pub type OwnWord = (ComponentId, usize);

pub struct Parallel {
    /// It is given the entity and then the words `read`, and gives the words `written`.
    pub routine: Routine,
    pub with: ComponentSet,
    pub without: ComponentSet,
    pub read: Vec<OwnWord>,
    pub written: Vec<OwnWord>,
    /// Where the ids among those that are written start.
    pub written_ids: Vec<OwnWord>,
    pub reads_others: bool,
    /// By their numbers.
    pub searches: Vec<Arc<Search>>,
    pub claims: bool,
    pub casts_rays: bool,
    /// Where it first writes its `Transform`, which is what most of the engine's rules are about.
    pub moved_at: Option<Site>,
}

pub struct Export {
    pub name: String,
    pub parameters: Vec<(String, Type)>,
    /// As it is declared. The routine gives what is inside an `Ok`.
    pub result: Type,
    pub routine: RoutineId,
}

impl Export {
    /// As it is declared: `kick(speed: Number) -> Int`.
    pub fn signature(&self) -> String {
        let parameters =
            Vec::from_iter(self.parameters.iter().map(|(name, ty)| format!("{name}: {ty}")));
        let result =
            if self.result == Type::Unit { String::new() } else { format!(" -> {}", self.result) };
        format!("{}({}){result}", self.name, parameters.join(", "))
    }
}

pub struct ControlAction {
    pub name: String,
    pub is_sliders: bool,
    /// It is given the control's target, and a slider's value.
    pub routine: RoutineId,
}
