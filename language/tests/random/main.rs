//! Seeded random programs. Their arithmetic is held to an evaluator that shares no code with the
//! compiler, and their worlds to one hash, however they are run.
//!
//! `THRONG_UPDATE=1 cargo test --test random` rewrites the hashes, which no CPU may change.

mod generator;
mod programs;

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use throng_engine::internal::SIMD;
use throng_engine::{Catalog, Setup, World};
use throng_language::{Interpreter, Program};

use generator::Fields;

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/random/golden.txt");
const TICKS: usize = 4;

/// They go on past `count` for `THRONG_FUZZ_SECONDS`.
fn seeds(count: u64) -> impl Iterator<Item = u64> {
    let seconds = std::env::var("THRONG_FUZZ_SECONDS").map_or(0, |it| it.parse().unwrap());
    let until = Instant::now() + Duration::from_secs(seconds);
    (0..).take_while(move |seed| *seed < count || Instant::now() < until)
}

fn start(interpreter: Interpreter, source: &str) -> World {
    let program = Program::compile_for(interpreter, "random.kj", source);
    let program = program.unwrap_or_else(|error| panic!("{error}\n{source}"));
    program.start(&Setup::new("")).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

fn fields_of_all(world: &World) -> Vec<Fields> {
    let read = |id| serde_json::to_value(world.state().get(id).unwrap()).unwrap();
    world.entities().map(|id| Fields::of(&read(id)["It"])).collect()
}

#[test]
fn arithmetic_and_control_flow_give_what_a_walk_of_the_tree_gives() {
    for seed in seeds(300) {
        let (sources, step) = programs::arithmetic(seed);
        for (interpreter, source) in [
            (Interpreter::Strips, &sources.parallel),
            (Interpreter::Scalar, &sources.parallel),
            (Interpreter::Scalar, &sources.sequential),
        ] {
            let mut world = start(interpreter, source);
            let mut expected = fields_of_all(&world);
            for _ in 0..2 {
                world.step().unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{source}"));
                expected.iter_mut().for_each(&step);
            }
            let differing = fields_of_all(&world).into_iter().zip(expected).find(|(a, b)| a != b);
            assert_eq!(differing, None, "seed {seed}, {interpreter:?}\n{source}");
        }
    }
}

/// The hash at the end, and all that was printed or that failed on the way.
fn history(
    source: &str,
    interpreter: Interpreter,
    threads: usize,
    is_saved: bool,
) -> (u64, String) {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        let (mut world, mut said) = (start(interpreter, source), String::new());
        for _ in 0..TICKS {
            let before = world.hash();
            if let Err(fault) = world.step() {
                assert_eq!(world.hash(), before, "{fault}\n{source}");
                said += &fault.to_string();
            }
            said += &Program::call(&mut world, "poke", &Json::Null).unwrap().to_json().to_string();
            said += &world.state_mut().take_output().printed;
            if is_saved {
                let mut save = Vec::new();
                world.snapshot().write_to(&mut save).unwrap();
                world = Program::load(Arc::new(Catalog::new()), &save, 1 << 20).unwrap();
            }
        }
        (world.hash(), said)
    })
}

#[test]
fn a_world_has_one_history_on_both_interpreters_any_threads_any_cpu_and_across_saves() {
    const COUNT: u64 = 60;
    println!("instruction set: {SIMD}");
    let (mut lines, mut faults) = (String::new(), 0);
    for seed in seeds(COUNT) {
        let source = programs::society(seed);
        let expected = history(&source, Interpreter::Scalar, 1, false);
        for (threads, is_saved) in [(1, false), (2, false), (7, false), (2, true)] {
            let found = history(&source, Interpreter::Strips, threads, is_saved);
            assert_eq!(found, expected, "seed {seed}, {threads} threads, {is_saved}\n{source}");
        }
        if seed < COUNT {
            lines += &format!("{:016x}\n", expected.0);
            faults += u64::from(expected.1.contains("random.kj:"));
        }
    }
    assert!((1..COUNT / 2).contains(&faults), "{faults} of the programs fail");
    if std::env::var_os("THRONG_UPDATE").is_some() {
        std::fs::write(GOLDEN, &lines).unwrap();
    }
    assert_eq!(lines, std::fs::read_to_string(GOLDEN).unwrap());
}
