//! A compiled program, and the worlds that run it.

use crate::diagnostic::CompileError;
use crate::limits::SOURCE_BYTES_MAX;
use crate::problem::{Problem, Problems};
use crate::running::{Compiled, Interpreter, RowReader, Running};
use crate::source::{Source, Span};
use crate::{check, entries, lower, reload, syntax};
use serde_json::Value as Json;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread;
use throng_engine::internal::Datum;
use throng_engine::{Catalog, Error, Result, Setup, World, memory};

/// The compiler recurses as deep as a program nests, whatever stack its caller has.
const COMPILER_STACK_BYTES: usize = 32 << 20;
/// About the most that the trees and the code take for one byte of source.
const COMPILER_BYTES_A_BYTE: usize = 256;

/// A model, ready to make worlds. A clone shares all.
#[derive(Clone)]
pub struct Program {
    compiled: Arc<Compiled>,
    catalog: Arc<Catalog>,
}

/// A world that has been given a new version of its program.
pub struct Reloaded {
    /// With the old one's entities, tick and seed.
    pub world: World,
    /// What was dropped, and which `let`s did not simply stay as they were.
    pub notes: Vec<String>,
}

impl Program {
    /// A longer source does not compile.
    pub const SOURCE_BYTES_MAX: usize = SOURCE_BYTES_MAX;

    /// `name` is what messages call it, such as its file's.
    pub fn compile(name: &str, source: &str) -> Result<Self, CompileError> {
        Self::compile_for(Interpreter::Strips, name, source)
    }

    #[doc(hidden)]
    pub fn compile_for(
        interpreter: Interpreter,
        name: &str,
        text: &str,
    ) -> Result<Self, CompileError> {
        let refuse = |message: String| {
            let mut problems = Problems::default();
            problems.add(Problem::new(Span::default(), message));
            CompileError::new(&Source::new(name, ""), problems)
        };
        if text.len() > SOURCE_BYTES_MAX {
            return Err(refuse(format!(
                "a program may have {} MiB at most",
                SOURCE_BYTES_MAX >> 20
            )));
        }
        memory::claim(COMPILER_STACK_BYTES + text.len() * COMPILER_BYTES_A_BYTE)
            .map_err(|it| refuse(it.message))?;
        thread::scope(|scope| {
            let compiler =
                thread::Builder::new().name("compile".into()).stack_size(COMPILER_STACK_BYTES);
            let compiler =
                compiler.spawn_scoped(scope, || compile(interpreter, Source::new(name, text)));
            let compiler =
                compiler.map_err(|error| refuse(format!("the compiler cannot start: {error}")))?;
            compiler.join().unwrap_or_else(|panic| resume_unwind(panic))
        })
    }

    /// The one that a world runs, if any.
    pub fn of(world: &World) -> Option<Self> {
        let compiled = Running::of(world.state()).ok()?.compiled.clone();
        Some(Self { compiled, catalog: world.catalog().clone() })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        self.compiled.source.name()
    }

    /// Exactly as it was given.
    pub fn source(&self) -> &str {
        self.compiled.source.text()
    }

    /// The name and the signature of each exported function.
    pub fn exports(&self) -> impl Iterator<Item = (&str, String)> {
        self.compiled.code.exports.iter().map(|it| (it.name.as_str(), it.signature()))
    }

    /// Whether it ever asks for `--count`.
    pub fn takes_count(&self) -> bool {
        self.compiled.code.takes_count
    }

    /// Whether its world has the field that a `--set` names, and that field takes the value.
    pub fn accepts(&self, setting: &(String, Json)) -> bool {
        let settings = std::slice::from_ref(setting);
        self.blank(0, 1)
            .and_then(|mut it| it.state_mut().configure_what_is_complete(settings))
            .is_ok()
    }

    /// A world at tick 0, made by the top-level statements and each system's `start`. The set-up's
    /// scenario is not used.
    pub fn start(&self, setup: &Setup) -> Result<World> {
        self.start_with(setup, None, |_| Ok(()))
    }

    /// The top level may read `rows`, and `before_start` comes between it and the systems' `start`.
    #[doc(hidden)]
    pub fn start_with(
        &self,
        setup: &Setup,
        rows: Option<RowReader>,
        before_start: impl FnOnce(&mut World) -> Result<()>,
    ) -> Result<World> {
        let too_many = |count| {
            Error::limit(format!(
                "a count of {count} is past the limit of {} entities",
                setup.max_entities
            ))
        };
        let count = setup
            .count
            .map(|count| i32::try_from(count).map_err(|_| too_many(count)))
            .transpose()?;
        let mut world = self.blank(setup.seed, setup.max_entities)?;
        let waiting = world.state_mut().configure_what_is_complete(&setup.settings)?;
        let mut running = Running::new(self.compiled.clone(), count);
        running.rows = rows;
        entries::set_up(world.state_mut(), running)?;
        world.state_mut().configure(&waiting)?;
        before_start(&mut world)?;
        entries::start(&mut world, &self.compiled)?;
        Ok(world)
    }

    /// A copy of `old` that runs this program. Fields are matched by name. It is refused if data
    /// would be lost, unless that is `force`d.
    pub fn take_over(&self, old: &World, force: bool) -> Result<Reloaded> {
        let (mut world, mut notes) = old.migrated(self.catalog.clone(), force)?;
        let values = reload::values_of(old.state())?;
        notes.extend(reload::restore(world.state_mut(), &self.compiled, values.as_deref(), force)?);
        if Self::of(old)
            .is_none_or(|it| it.compiled.code.setup_text != self.compiled.code.setup_text)
        {
            notes.push(
                "the top-level statements or a `start` have changed, and only a reset runs them"
                    .into(),
            );
        }
        Ok(Reloaded { world, notes })
    }

    /// A world with no entities, which has the program and the seed of `model`, and the values of its `let`s.
    /// `None` if that has no program.
    pub fn emptied(model: &World) -> Option<Result<World>> {
        let program = Self::of(model)?;
        Some(program.blank(model.state().seed(), model.max_entities()).and_then(|mut world| {
            let values = reload::values_of(model.state())?;
            reload::restore(world.state_mut(), &program.compiled, values.as_deref(), false)
                .map(|_| world)
        }))
    }

    /// Like [`World::load`], but a save that holds a program runs that, and has no use for `catalog`.
    pub fn load(catalog: Arc<Catalog>, save: &[u8], max_entities: usize) -> Result<World> {
        let mut found = None;
        let mut world = World::load_with(save, max_entities, |saved| {
            let Some(saved) = saved else { return Ok(catalog) };
            let program = Self::compile(&saved.name, &saved.source).map_err(|error| {
                Error::invalid(format!("the save's program does not compile: {error}"))
            })?;
            Ok(found.insert((program, saved.values)).0.catalog.clone())
        })?;
        if let Some((program, values)) = found {
            reload::restore(world.state_mut(), &program.compiled, Some(&values), false)?;
        }
        Ok(world)
    }

    /// Runs an exported function of a world's program as one transaction. `arguments` are an array,
    /// an object with the parameters' names, or null.
    pub fn call(world: &mut World, name: &str, arguments: &Json) -> Result<Datum> {
        entries::call(world, name, arguments)
    }

    /// A world with its types and systems, in which nothing has run.
    #[doc(hidden)]
    pub fn blank(&self, seed: u64, max_entities: usize) -> Result<World> {
        let mut setup = Setup::new("empty");
        (setup.seed, setup.max_entities) = (seed, max_entities);
        World::new(self.catalog.clone(), &setup)
    }
}

fn compile(interpreter: Interpreter, source: Source) -> Result<Program, CompileError> {
    let (mut problems, mut catalog) = (Problems::default(), Catalog::new());
    let file = syntax::parse(&source, &mut problems);
    let model = file.map(|file| check::check(&source, &file, &mut catalog, &mut problems));
    let code =
        model.filter(|_| problems.is_empty()).map(|model| lower::lower(&model, &mut problems));
    let Some(code) = code.filter(|_| problems.is_empty()) else {
        return Err(CompileError::new(&source, problems));
    };
    let compiled = Arc::new(Compiled { source, code, interpreter });
    entries::register(&compiled, &mut catalog);
    Ok(Program { compiled, catalog: catalog.into() })
}
