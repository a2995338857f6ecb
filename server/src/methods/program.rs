//! The world's program. It is compiled, and a new world is set up, in a background job.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use throng_engine::World;
use throng_engine::internal::Datum;
use throng_language::Program;

use crate::files::program;
use crate::instance::Source;
use crate::json::Untyped;
use crate::refusal::{Refusal, Result, at_most};
use crate::work::{BackgroundJob, Job, NoParams};

const UNNAMED: &str = "program.kj";
const NAME_BYTES_MAX: usize = 4096;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Load {
    /// The program's text. `program.language` describes the language.
    source: Option<String>,
    /// In place of `source`: a `.kj` file in the data directory.
    path: Option<String>,
    /// What messages call a `source`. By default, "program.kj".
    name: Option<String>,
    /// Whether the new code takes over today's entities, in place of making a new world.
    #[serde(default)]
    keep: bool,
    /// With `keep`: whether values that the new types have no place for may be lost.
    #[serde(default)]
    force: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Loaded {
    entities: usize,
    tick: u64,
    /// With `keep`: what was lost, and what has kept a value that the new text would not give it.
    notes: Vec<String>,
}

pub fn load(Load { source, path, name, keep, force }: Load) -> Result<Job<Loaded>> {
    if source.is_some() == path.is_some() {
        return Err(Refusal::invalid("give either `source` or `path`"));
    }
    if path.is_some() && name.is_some() {
        return Err(Refusal::invalid("name: a file goes by its path"));
    }
    let name = name.unwrap_or_else(|| UNNAMED.into());
    at_most("the length of `name`", name.len(), NAME_BYTES_MAX)?;
    Ok(Job::background(move |instance| {
        let file = path.map(|it| instance.data_dir.resolve(&it)).transpose()?;
        let compile = move || match file {
            Some(file) => program::compile(&file),
            None => Ok(Program::compile(&name, &source.unwrap_or_default())?),
        };
        if keep {
            return Ok(BackgroundJob::changing(compile, move |instance, program| {
                let notes = instance.reload(program, force)?;
                Ok(Loaded::of(&instance.world, notes))
            }));
        }
        let origin = instance.origin.clone();
        let start = move || {
            let origin = origin.with_source(Source::Program(compile()?));
            Ok((origin.build()?, origin))
        };
        Ok(BackgroundJob::changing(start, |instance, (world, origin)| {
            instance.origin = origin;
            instance.replace_world(world);
            Ok(Loaded::of(&instance.world, Vec::new()))
        }))
    }))
}

impl Loaded {
    fn of(world: &World, notes: Vec<String>) -> Self {
        Self { entities: world.len(), tick: world.tick(), notes }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ProgramText {
    /// Null if the world has no program, as `source` is.
    name: Option<String>,
    source: Option<String>,
    exports: Vec<Export>,
    /// The names of those that it declares.
    resources: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Export {
    name: String,
    /// As it is declared, such as "kick(speed: Number) -> Int".
    signature: String,
}

pub fn get(_: NoParams) -> Result<Job<ProgramText>> {
    Ok(Job::on_world(|world| {
        let program = Program::of(world);
        let exports = program.iter().flat_map(Program::exports);
        Ok(ProgramText {
            name: program.as_ref().map(|it| it.name().into()),
            source: program.as_ref().map(|it| it.source().into()),
            exports: exports
                .map(|(name, signature)| Export { name: name.into(), signature })
                .collect(),
            resources: program
                .iter()
                .flat_map(|_| world.state().registry().defined_resources())
                .map(String::from)
                .collect(),
        })
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Call {
    /// A function that the program exports.
    name: String,
    /// A list, or an object with the parameters' names. Each has the form that it would have in a component.
    args: Option<Untyped>,
}

#[derive(Serialize, JsonSchema)]
pub struct Returned {
    /// For a `Res`, what is in its `Ok`. Null for `Unit`.
    #[schemars(with = "Value")]
    value: Datum,
}

pub fn call(Call { name, args }: Call) -> Result<Job<Returned>> {
    let args = args.map_or(Value::Null, |it| it.0);
    Ok(Job::on_world(move |world| Ok(Returned { value: Program::call(world, &name, &args)? })))
}

#[derive(Serialize, JsonSchema)]
pub struct Language {
    /// In Markdown.
    description: String,
}

pub fn language(_: NoParams) -> Result<Job<Language>> {
    Ok(Job::anywhere(|| Ok(Language { description: throng_language::description() })))
}
