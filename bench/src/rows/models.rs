//! Models that are written on the public API.

use crate::comparison::{Goal, Stopwatch, Turns};
use crate::row::{Finding, Mode};
use crate::worlds::{scenario, step, ticks};
use rayon::prelude::*;
use throng_engine::*;

pub fn battle(mode: Mode) -> Vec<Finding> {
    let [mut large, mut small] = [1, 10].map(|part| {
        scenario(&Setup::new("battle").count(mode.million() / part), mode.pick(1, 5, 120))
    });
    let start = large.tick();
    let turns = Turns::take(mode.pick(1, 3, 15), ticks(&mut large, 2), ticks(&mut small, 2));
    let comparison = turns.compare(
        "Battle tick at ten times the size",
        ["a million units", "100,000 units"],
        Goal::Cost,
    );
    vec![comparison.method(format!("Both from tick {start}.")).hash(large.hash()).into()]
}

#[derive(Clone, Copy, Default, Reflect)]
pub struct Particle {
    pub position: Vec3,
    #[throng(new_column)]
    pub velocity: Vec3,
}

impl Particle {
    #[inline]
    pub fn fall(&mut self) {
        self.velocity += (Vec3::NEG_Y * 9.81 - self.velocity * 0.1) * DT;
        self.position += self.velocity * DT;
    }
}

pub fn system(mode: Mode) -> Vec<Finding> {
    let start = Particle { position: Vec3::ZERO, velocity: Vec3::ONE };
    let mut catalog = Catalog::builtin();
    catalog
        .component::<Particle>()
        .system("fall", |tick| tick.for_each::<&mut Particle>(|_, particle| particle.fall()));
    let mut world = World::new(catalog, &Setup::new("empty")).expect("it is built in");
    world.create_many(mode.million(), |_, _| start).expect("it is valid");
    step(&mut world);

    let (mut plain, mut copies) = (vec![start; world.len()], vec![start; world.len()]);
    let mut against = |keeps_copies: bool| {
        let mut pass = |watch: &mut Stopwatch| {
            watch.time(|| {
                plain.par_chunks_mut(2048).zip(copies.par_chunks_mut(2048)).for_each(
                    |(particles, copies)| {
                        if keeps_copies {
                            copies.copy_from_slice(particles);
                        }
                        particles.iter_mut().for_each(Particle::fall);
                    },
                );
            });
        };
        Turns::take(mode.pick(1, 10, 40), ticks(&mut world, 10), |watch| {
            (0..10).for_each(|_| pass(watch))
        })
    };
    let (bare, copying) = (against(false), against(true));
    let bare = bare.compare(
        "A model's simple system",
        ["whole tick", "plain parallel loop"],
        Goal::Within(1.5),
    );
    let copying = copying.compare(
        "The same, beside a loop that can undo",
        ["whole tick", "loop that copies first"],
        Goal::Within(1.5),
    );
    vec![
        bare.method("Gravity and drag on a million particles of 24 bytes, with undo and range checks, beside rayon over a `Vec` with neither.").hash(world.hash()).into(),
        copying.method("The loop first copies each chunk aside. Its time less the plain loop's is the cost of undo.").into(),
    ]
}
