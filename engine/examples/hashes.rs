//! Prints the instruction set, and then the hash of several worlds after a few seconds. Two builds
//! of one version must print the same hashes.

use throng_engine::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{SIMD}");
    for name in Catalog::builtin().scenario_names() {
        let setup = match name {
            "empty" | "spinners" | "jump" => Setup::new(name),
            "pyramid" => Setup::new(name).count(20),
            _ => Setup::new(name).count(1000),
        };
        let mut world = World::new(Catalog::builtin(), &setup)?;
        (0..120).try_for_each(|_| world.step())?;
        let alone = world.hash();
        add_one_of_each_path(&mut world)?;
        (0..60).try_for_each(|_| world.step())?;
        println!("{name} {alone:016x} {:016x} {}", world.hash(), world.contact_count());
    }
    Ok(())
}

/// What no scenario has: statics, movers that are boxes or in a heap, bounces and kinematic bodies.
fn add_one_of_each_path(world: &mut World) -> Result<()> {
    let anywhere =
        |random: &mut Random| Transform::at([(); 3].map(|()| random.uniform(-8.0..8.0)).into());
    let (cube, ball, collider) = (Cuboid::default(), Sphere::default(), Collider::default());
    let motion = Motion {
        motion_input: [1.0, 0.0, 0.3, 0.5, 0.2, 0.0],
        hold_input: true,
        ..Motion::default()
    };
    let bouncy = RigidBody { restitution: 0.7, ..RigidBody::default() };
    let driven = RigidBody { kind: BodyKind::Kinematic, angular_velocity: Vec3::ONE, ..bouncy };
    world.create_many(50, |_, random| (anywhere(random), cube, collider))?;
    world.create_many(100, |_, random| (anywhere(random), cube, collider, motion))?;
    world.create_many(600, |_, _| (ball, collider, motion))?;
    world.create_many(50, |_, random| (anywhere(random), cube, bouncy))?;
    world.create_many(5, |_, random| (anywhere(random), cube, driven))?;
    Ok(())
}
