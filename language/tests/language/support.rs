//! Ways to run a source, and to look at its world.

use std::path::Path;

use serde_json::Value as Json;
use throng_engine::{EntityId, Fault, Setup, World};
use throng_language::{CompileError, EXAMPLES, Interpreter, Program};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn report(error: &CompileError) -> String {
    error.diagnostics().iter().map(|it| format!("{it}\n\n")).collect()
}

#[track_caller]
pub fn compile(source: &str) -> Program {
    Program::compile("m.kj", source).unwrap_or_else(|error| panic!("{}", report(&error)))
}

#[track_caller]
pub fn start(source: &str) -> World {
    compile(source).start(&Setup::new("")).unwrap()
}

pub fn printed(world: &mut World) -> String {
    world.state_mut().take_output().printed
}

/// What the set-up and some ticks print, with `|` between the lines. Both interpreters must agree.
#[track_caller]
pub fn output(source: &str, ticks: usize) -> String {
    compile(source);
    let [strips, scalar] = [Interpreter::Strips, Interpreter::Scalar].map(|interpreter| {
        let program = Program::compile_for(interpreter, "m.kj", source).unwrap();
        let mut world = program.start(&Setup::new("")).unwrap();
        (0..ticks).for_each(|_| world.step().unwrap());
        (Vec::from_iter(printed(&mut world).lines()).join("|"), world.hash())
    });
    assert_eq!(strips, scalar);
    strips.0
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected {part:?} in {text:?}");
}

#[track_caller]
pub fn assert_refused(source: &str, cause: &str) {
    assert_has(report(&Program::compile("m.kj", source).err().expect("it compiles")), cause);
}

#[track_caller]
pub fn assert_set_up_fails(source: &str, cause: &str) {
    assert_has(compile(source).start(&Setup::new("")).err().expect("it starts"), cause);
}

/// The first tick fails, and leaves nothing behind.
#[track_caller]
pub fn first_fault(source: &str) -> Fault {
    let mut world = start(source);
    let before = (world.hash(), printed(&mut world)).0;
    let fault = world.step().unwrap_err();
    assert_eq!((world.hash(), world.tick(), printed(&mut world)), (before, 0, String::new()));
    fault
}

pub fn id(world: &World, nth: usize) -> EntityId {
    world.entities().nth(nth).unwrap()
}

/// As a client would read it.
pub fn entity(world: &World, nth: usize) -> Json {
    let text = serde_json::to_string(&world.state().get(id(world, nth)).unwrap());
    serde_json::from_str(&text.unwrap()).unwrap()
}

pub fn call(world: &mut World, name: &str, arguments: Json) -> Json {
    Program::call(world, name, &arguments).unwrap().to_json()
}

pub fn example(name: &str) -> Program {
    compile(EXAMPLES.iter().find(|it| it.name == name).unwrap().source)
}
