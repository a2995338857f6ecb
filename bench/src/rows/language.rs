//! The model language, beside Rust and Python.

use super::models::Particle;
use crate::comparison::{Goal, Stopwatch, Turns};
use crate::python::Python;
use crate::row::{Finding, Mode};
use crate::worlds::{compile, start, step, ticks};
use serde_json::json;
use std::cell::RefCell;
use throng_engine::*;
use throng_language::Program;

const GRAZERS: &str = include_str!("../programs/grazers.kj");

#[derive(Clone, Copy, Default, Reflect)]
struct Grazer {
    position: Vec3,
    velocity: Vec3,
    energy: f32,
    meals: i32,
}

impl Grazer {
    #[inline]
    fn graze(&mut self) {
        let distance = self.position.length();
        if self.energy < 0.5 {
            self.velocity -= self.position * (2.0 * DT / (distance + 0.1));
        } else {
            self.velocity += Vec3::new(-self.position.z, 0.5, self.position.x) * (0.3 * DT);
        }
        let speed = self.velocity.length();
        if speed > 3.0 {
            self.velocity *= 3.0 / speed;
        }
        self.position += self.velocity * DT;
        if distance < 6.0 && self.energy < 0.9 {
            self.energy += (6.0 - distance) * 0.05 * DT;
            self.meals += 1;
        } else {
            self.energy = (self.energy - (0.01 + 0.002 * speed * speed) * DT).max(0.0);
        }
    }
}

pub fn parallel(mode: Mode) -> Vec<Finding> {
    let simple = include_str!("../programs/particles.kj");
    vec![
        beside_rust(mode, "A program's simple system", simple, Particle::fall),
        beside_rust(
            mode,
            "A program's system of 40 operations with branches",
            GRAZERS,
            Grazer::graze,
        ),
    ]
}

fn beside_rust<T: Reflect + Default + Clone + Send>(
    mode: Mode,
    title: &str,
    source: &str,
    system: impl Fn(&mut T) + Copy + Send + Sync + 'static,
) -> Finding {
    let mut ours = start(&compile(source), mode.million());
    let mut catalog = Catalog::new();
    catalog
        .component::<T>()
        .system("rust", move |tick| tick.for_each::<&mut T>(|_, it| system(it)));
    let mut rust = World::new(catalog, &Setup::new("empty")).expect("it is built in");
    let value = |world: &World, id| world.state().get(id).expect("it is alive").to_json();
    for id in ours.entities() {
        rust.state_mut().spawn(&value(&ours, id)).expect("the types are alike");
    }
    [&mut ours, &mut rust].into_iter().for_each(step);
    let turns = Turns::take(mode.pick(1, 10, 40), ticks(&mut ours, 10), ticks(&mut rust, 10));
    assert!(ours.entities().take(10_000).all(|id| value(&ours, id) == value(&rust, id)));
    let method = "Whole ticks of a million entities, beside the same system on `Tick::for_each`. Both end with the same numbers.";
    turns
        .compare(title, ["the language", "Rust"], Goal::Within(1.5))
        .method(method)
        .hash(ours.hash())
        .into()
}

pub fn sequential(mode: Mode) -> Result<Vec<Finding>, String> {
    let agents = mode.million() / 10;
    let mut python =
        Python::start(include_str!("../peers/sequential.py"), &[agents], "Python 3.10")?;
    let mut world = start(&compile(include_str!("../programs/sequential.kj")), agents);
    let cases = [
        (
            "arithmetic",
            "mandelbrot",
            mode.pick(9, 300, 300),
            "The Mandelbrot set, in 64-bit floats.",
        ),
        ("calls", "fibonacci", mode.pick(9, 30, 30), "A Fibonacci number by plain recursion."),
        ("lists", "knapsack", mode.pick(200, 20_000, 20_000), "The table of a knapsack problem."),
        (
            "agents",
            "exchange",
            3,
            "100,000 agents in a random order each give a coin to another. Ours are entities, with undo, and Python's are objects with slots.",
        ),
    ];
    let findings = cases.map(|(kind, name, argument, about)| {
        let result = RefCell::new(String::new());
        let ours = |watch: &mut Stopwatch| {
            let value = watch.time(|| Program::call(&mut world, name, &json!([argument])));
            result.replace(value.expect("it does not fail").to_json().to_string());
        };
        let turns = Turns::take(mode.pick(1, 5, 20), ours, |watch| {
            assert_eq!(python.ask(&format!("{name} {argument}"), watch), result.take());
        });
        let method = format!("{about} Both give the same result, on one thread. CPython {} is timed by its own clock.", python.version);
        let title = format!("A program's sequential {kind}");
        turns.compare(&title, ["the language", "CPython"], Goal::Faster(3.0)).method(method).into()
    });
    Ok(findings.into())
}

/// Each is beside the same work at a tenth of the size, or in Rust.
pub fn starting(mode: Mode) -> Vec<Finding> {
    let [long, short] = [500, 50].map(|lines| {
        let renamed = |copy| GRAZERS.replace("Graze", &format!("Graze{copy}"));
        String::from_iter((0..usize::div_ceil(lines, GRAZERS.lines().count())).map(renamed))
    });
    let compiling = |source| move |watch: &mut Stopwatch| _ = watch.time(|| compile(source));
    let compiled = Turns::take(mode.pick(1, 20, 200), compiling(&long), compiling(&short));
    let compiled = compiled.compare("Compiling", ["500 lines", "50 lines"], Goal::Cost);

    let program = compile(
        "for i in 0..requested_count(0) { spawn(Transform { position: random_direction() * 100 }, Sphere {}, Motion {}); }",
    );
    let in_rust = |watch: &mut Stopwatch| {
        let mut world = World::new(Catalog::new(), &Setup::new("empty")).expect("it is built in");
        let mover = |place| {
            (Transform::at(Vec3::X * (place % 100) as f32), Sphere::default(), Motion::default())
        };
        watch
            .time(|| (0..mode.million()).try_for_each(|it| world.create(mover(it)).map(drop)))
            .expect("they are valid");
    };
    let spawned = Turns::take(
        mode.pick(1, 3, 10),
        |watch| _ = watch.time(|| start(&program, mode.million())),
        in_rust,
    );
    let spawned = spawned.compare(
        "A million spawns at the top level",
        ["the language", "`World::create`"],
        Goal::Cost,
    );
    vec![
        compiled.method("Copies of the system of 40 operations, each with its type and its set-up, from text to a program that can start.").into(),
        spawned.method("Movers with a sphere, one at a time on both sides.").into(),
    ]
}
