//! The motion laws and the bounds, against closed forms.

use crate::support::*;
use throng::*;

fn mover(motion: Motion) -> (World, EntityId) {
    let mut world = empty();
    let entity = world.create((Transform::default(), motion)).unwrap();
    (world, entity)
}

fn held(motion_input: [f32; 6]) -> Motion {
    Motion { motion_input, hold_input: true, ..Motion::default() }
}

fn velocity(world: &World, entity: EntityId) -> [f32; 6] {
    world.component::<Motion>(entity).unwrap().velocity
}

#[test]
fn half_input_passes_the_known_marks() {
    let (mut world, entity) = mover(Motion::default());
    for (ticks, mark) in [(36, 0.48), (72, 1.3), (108, 2.15)] {
        for _ in 0..36 {
            world.update(entity, |it: &mut Motion| it.motion_input[0] = 0.5).unwrap();
            run(&mut world, 1);
            assert_eq!(world.component::<Motion>(entity).unwrap().motion_input, [0.0; 6]);
        }
        assert_near(position(&world, entity), Vec3::X * mark, 0.04);
        let kept = 1.0 - 3.5 * DT;
        let exact =
            5.0 / 3.5 * DT * (ticks as f32 - kept * (1.0 - kept.powi(ticks)) / (1.0 - kept));
        assert_near(position(&world, entity), Vec3::X * exact, 1e-5);
    }
}

#[test]
fn clipped_input_reaches_terminal_velocity() {
    let (mut world, entity) = mover(held([7.0, -1.0, 0.5, 0.0, -9.0, 0.25]));
    run(&mut world, 600);
    for (actual, input) in
        velocity(&world, entity).into_iter().zip([1.0, -1.0, 0.5, 0.0, -1.0, 0.25])
    {
        assert!((actual - input * 10.0 / 3.5).abs() < 1e-4, "{actual} for {input}");
    }
}

#[test]
fn a_glide_covers_its_geometric_series_and_stops() {
    let (mut world, entity) = mover(Motion { drag_coefficient: 3.5, ..coasting(Vec3::Z * 4.0) });
    run(&mut world, 1500);
    let kept = 1.0 - 3.5 * DT;
    assert_near(position(&world, entity), Vec3::Z * 4.0 * DT * kept / (1.0 - kept), 1e-5);
    assert_eq!(velocity(&world, entity), [0.0; 6]);
}

#[test]
fn a_steady_input_draws_a_helix_at_any_turn_rate() {
    for rate in [1e-3, 0.5, 2.0, 30.0, 59.0, 61.0, 377.0, 5000.0] {
        let max_velocities = [3.0, 0.5, 0.0, 0.0, rate, 0.0];
        let (mut world, entity) =
            mover(Motion { physics_level: 1, max_velocities, ..held([1.0; 6]) });
        run(&mut world, 120);
        let (seconds, angle) = (120.0 * f64::from(DT), 120.0 * f64::from(rate * DT));
        let radius = 3.0 * seconds / angle;
        let expected = [radius * angle.sin(), 0.5 * seconds, -radius * (1.0 - angle.cos())];
        let transform: Transform = world.component(entity).unwrap();
        assert_near(transform.position, expected.map(|it| it as f32).into(), 3e-5);
        let facing = Vec3::new(angle.cos() as f32, 0.0, -angle.sin() as f32);
        assert_near(transform.rotation * Vec3::X, facing, 3e-5);
    }
}

#[test]
fn the_axes_are_the_movers_own() {
    let (mut world, entity) = mover(coasting(Vec3::NEG_Z));
    let rotation = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
    world.update(entity, |it: &mut Transform| it.rotation = rotation).unwrap();
    run(&mut world, 60);
    assert_near(position(&world, entity), Vec3::NEG_X, 1e-5);
    assert_eq!(world.component::<Transform>(entity).unwrap().rotation, rotation);
}

#[test]
fn any_other_level_idles() {
    for physics_level in [0, 3, -1] {
        let motion = Motion { physics_level, velocity: [1.0; 6], ..held([1.0; 6]) };
        let (mut world, _) = mover(motion);
        world
            .insert_resource(Bounds { min: Vec3::ONE, max: Vec3::splat(2.0), ..Bounds::default() })
            .unwrap();
        let before = world.hash();
        run(&mut world, 5);
        assert_eq!(world.hash(), before);
    }
}

#[test]
fn an_overflow_names_the_lowest_slot_and_changes_nothing() {
    for components in [serde_json::json!({}), serde_json::json!({"Collider": {"kind": "aabb"}})] {
        let mut world = scenario("swarm", 5000);
        run(&mut world, 3);
        let mut doomed = || {
            let entity = stored(&mut world, Vec3::X * f32::MAX, components.clone());
            world.insert(entity, coasting(Vec3::X * f32::MAX)).unwrap();
            entity
        };
        let (first, second, mut twin) = (doomed(), doomed(), reloaded(&world));
        let fault = world.step().unwrap_err();
        assert_eq!((fault.tick, fault.entity), (4, Some(first)));
        assert!(fault.message.contains("Transform.position"), "{fault}");
        assert_eq!(
            (world.tick(), world.hash(), contacts(&world)),
            (3, twin.hash(), contacts(&twin))
        );
        for world in [&mut world, &mut twin] {
            assert!(world.despawn(first) && world.despawn(second));
            run(world, 10);
        }
        assert_eq!(world.hash(), twin.hash());
    }
}

#[test]
fn a_hair_below_min_wraps_to_below_max() {
    let (mut world, entity) = mover(coasting(Vec3::X * -1e-9 / DT));
    world
        .insert_resource(Bounds { min: Vec3::ZERO, max: Vec3::splat(100.0), ..Bounds::default() })
        .unwrap();
    run(&mut world, 1);
    assert!((99.99..100.0).contains(&position(&world, entity).x));
}

#[test]
fn bounds_wrap_clamp_and_flatten() {
    let (min, max) = (Vec3::new(-1.0, 2.0, -1.0), Vec3::new(1.0, 2.0, 1.0));
    for (mode, expected) in
        [(BoundsMode::Wrap, [-0.5, 2.0, 0.75]), (BoundsMode::Clamp, [1.0, 2.0, -1.0])]
    {
        let (mut world, entity) = mover(coasting(Vec3::new(1.5, 1.0, -301.25)));
        world.insert_resource(Bounds { min, max, mode }).unwrap();
        run(&mut world, 60);
        assert_near(position(&world, entity), expected.into(), 1e-4);
    }
}

#[test]
fn an_overflow_is_caught_when_an_edit_brings_it_after_quiet_ticks() {
    let (mut world, entity) = mover(Motion::default());
    run(&mut world, 5);
    world.insert(entity, Transform::at(Vec3::X * f32::MAX)).unwrap();
    world.insert(entity, coasting(Vec3::X * 1e38)).unwrap();
    assert_eq!(world.step().unwrap_err().entity, Some(entity));
}
