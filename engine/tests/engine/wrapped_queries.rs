//! Rays, nearest entities and regions in a wrapping world, inside its bounds and outside them.

use crate::support::*;
use throng::internal::{Neighbour, Region, Selector};
use throng::*;

fn bounded(min: Vec3, max: Vec3) -> World {
    let mut world = empty();
    world.insert_resource(Bounds { min, max, mode: BoundsMode::Wrap }).unwrap();
    world
}

/// From -10 to 10 on each axis.
fn wrapping() -> World {
    bounded(Vec3::splat(-10.0), Vec3::splat(10.0))
}

fn add_box(world: &mut World, center: Vec3, size: Vec3) -> EntityId {
    world.create((Transform::at(center), Cuboid { size }, Collider::default())).unwrap()
}

fn cast(world: &World, origin: Vec3, direction: Vec3) -> Option<Hit> {
    world.raycast(origin, direction, f32::INFINITY, !0).unwrap()
}

#[track_caller]
fn assert_hit(hit: Option<Hit>, distance: f32, point: Vec3, normal: Vec3) {
    let hit = hit.expect("the ray missed");
    assert!((hit.distance - distance).abs() < 1e-4, "{hit:?}");
    assert_near(hit.point.into(), point, 1e-4);
    assert_near(hit.normal.into(), normal, 1e-4);
}

#[test]
fn a_ray_goes_on_from_the_other_side_as_far_as_it_may() {
    let mut world = wrapping();
    add_box(&mut world, Vec3::X * -6.0, Vec3::splat(2.0));
    assert_hit(cast(&world, Vec3::X * 8.0, Vec3::X), 5.0, Vec3::X * -7.0, Vec3::NEG_X);
    assert_hit(cast(&world, Vec3::X * 10.0, Vec3::X), 3.0, Vec3::X * -7.0, Vec3::NEG_X);
    let reaches = |distance| world.raycast(Vec3::X * 8.0, Vec3::X, distance, !0).unwrap().is_some();
    assert_eq!([4.99, 5.0].map(reaches), [false, true]);

    world
        .insert_resource(Bounds { mode: BoundsMode::Clamp, ..world.get_resource().unwrap() })
        .unwrap();
    assert_eq!(cast(&world, Vec3::X * 8.0, Vec3::X), None);
}

#[test]
fn a_box_across_the_edge_is_hit_on_both_sides() {
    for x in [9.5, 10.0, 10.5, -10.5] {
        let mut world = wrapping();
        add_box(&mut world, Vec3::X * x, Vec3::splat(2.0));
        let x = x.rem_euclid(20.0);
        assert_hit(cast(&world, Vec3::ZERO, Vec3::X), x - 1.0, Vec3::X * (x - 1.0), Vec3::NEG_X);
        assert_hit(cast(&world, Vec3::ZERO, Vec3::NEG_X), 19.0 - x, Vec3::X * (x - 19.0), Vec3::X);
        for side in [-9.8, 9.8] {
            let hit = cast(&world, Vec3::new(side, 5.0, 0.0), Vec3::NEG_Y);
            assert_hit(hit, 4.0, Vec3::new(side, 1.0, 0.0), Vec3::Y);
        }
    }
}

#[test]
fn a_surface_that_lies_in_the_edge_is_hit_from_its_front_only() {
    let slant = Vec3::new(0.6, -0.8, 0.0);
    let mut world = wrapping();
    add_box(&mut world, Vec3::Y * -10.5, Vec3::new(20.0, 1.0, 20.0));
    assert_hit(cast(&world, Vec3::ZERO, slant), 12.5, Vec3::new(7.5, -10.0, 0.0), Vec3::Y);
    assert_eq!(cast(&world, Vec3::ZERO, -slant), None);

    let mut world = wrapping();
    add_box(&mut world, Vec3::Y * 9.5, Vec3::new(20.0, 1.0, 20.0));
    assert_hit(cast(&world, Vec3::ZERO, slant), 12.5, Vec3::new(7.5, -10.0, 0.0), Vec3::Y);
}

#[test]
fn a_tile_under_the_world_repeats_sideways_and_a_ramp_through_it_does_not() {
    let above = Vec3::new(-9.5, 9.0, 0.0);
    let mut world = wrapping();
    add_box(&mut world, Vec3::new(10.0, -11.0, 0.0), Vec3::splat(2.0));
    assert_hit(cast(&world, above, Vec3::NEG_Y), 19.0, above.with_y(-10.0), Vec3::Y);

    let mut world = wrapping();
    let ramp = add_box(&mut world, Vec3::ZERO, Vec3::new(40.0, 1.0, 40.0));
    let rotation = Quat::from_rotation_z(0.2);
    world.insert(ramp, Transform { rotation, ..Transform::default() }).unwrap();
    let height = 0.5 / 0.2f32.cos() - 9.5 * 0.2f32.tan();
    let hit = cast(&world, above, Vec3::NEG_Y);
    assert_hit(hit, 9.0 - height, above.with_y(height), rotation * Vec3::Y);
}

#[test]
fn a_ray_wraps_a_hundred_times_at_most() {
    for (wraps, hits) in [(100.0, true), (101.0, false)] {
        let mut world = bounded(Vec3::NEG_X, Vec3::X);
        add_box(&mut world, Vec3::Z * (2.0 * wraps + 0.5), Vec3::new(2.0, 1.0, 1.0));
        assert_eq!(cast(&world, Vec3::ZERO, Vec3::new(1.0, 0.0, 1.0)).is_some(), hits);
    }
}

#[test]
fn rays_hit_what_they_would_in_copies_of_the_world_laid_side_by_side() {
    let (mut hits, mut wrapped) = (0, 0);
    for seed in 0..12 {
        let mut random = Random::keyed(&[seed]);
        let half = Vec3::new(6.0, [5.0, 0.0][seed as usize % 2], 7.0);
        let middle = point_in(&mut random, 30.0);
        let (mut world, mut copies) = (bounded(middle - half, middle + half), empty());
        let layers = if half.y > 0.0 { -3..=3 } else { 0..=0 };
        let cells = layers.flat_map(|y| (0..49).map(move |it| [it % 7 - 3, y, it / 7 - 3]));
        let shifts =
            Vec::from_iter(cells.map(|it| Vec3::from(it.map(|it| it as f32)) * 2.0 * half));
        for index in 0..12 {
            let center = middle + point_in(&mut random, 1.0) * half;
            let rotation = Quat::from_scaled_axis(point_in(&mut random, 3.0));
            let scale = Vec3::splat(random.uniform(0.3..3.0));
            let add = |world: &mut World, position| {
                let (place, solid) = (Transform { position, rotation, scale }, Collider::default());
                match index % 3 {
                    0 => world.create((place, Sphere::default(), solid)).unwrap(),
                    1 => world.create((place, Cuboid::default(), solid)).unwrap(),
                    _ => world.create((place, Capsule::default(), solid)).unwrap(),
                }
            };
            add(&mut world, center);
            shifts.iter().for_each(|shift| _ = add(&mut copies, center + *shift));
        }
        for _ in 0..200 {
            let origin = middle + point_in(&mut random, 1.0) * half;
            let direction = point_in(&mut random, 1.0) * (half + 0.1);
            let [found, expected] =
                [&world, &copies].map(|it| it.raycast(origin, direction, 25.0, !0).unwrap());
            assert_eq!(found.is_some(), expected.is_some(), "seed {seed}: {origin} {direction}");
            let Some((found, expected)) = found.zip(expected) else { continue };
            assert!((found.distance - expected.distance).abs() < 1e-3, "{found:?} {expected:?}");
            assert_near(found.normal.into(), expected.normal.into(), 1e-2);
            hits += 1;
            wrapped += usize::from(Vec3::from(found.point).distance(expected.point.into()) > 1.0);
        }
    }
    assert!(hits > 1000 && wrapped > 400, "{hits} and {wrapped}");
}

#[test]
fn a_body_that_has_fallen_out_is_only_where_it_is() {
    let mut world = wrapping();
    let fallen = Vec3::new(9.0, -480.5, 0.0);
    let body =
        world.create((Transform::at(fallen), Sphere::default(), RigidBody::default())).unwrap();
    let inside = world.create(Transform::at(Vec3::X * -9.0)).unwrap();
    let nearest = |point, within| {
        let mut selector = Selector::default();
        selector.within = within;
        let found = Neighbour::nearest(world.state(), point, 9, &selector).unwrap();
        Vec::from_iter(found.iter().map(|it| (it.entity, it.distance)))
    };
    let above = Vec3::X * 9.0;
    assert_eq!(nearest(above, None), [(inside, 2.0), (body, 480.5)]);
    assert_eq!(nearest(fallen, None), [(body, 0.0), (inside, fallen.distance(-above))]);
    assert_eq!(nearest(Vec3::X * 11.0, None)[0], (inside, 20.0));
    assert_eq!(nearest(above, Some(Region::Ball { center: above, radius: 3.0 })), [(inside, 2.0)]);
    assert_eq!(nearest(fallen, Some(Region::Ball { center: fallen, radius: 3.0 })), [(body, 0.0)]);

    assert_eq!(cast(&world, above, Vec3::NEG_Y), None);
    assert_hit(
        cast(&world, above.with_y(20.0), Vec3::NEG_Y),
        500.0,
        fallen.with_y(-480.0),
        Vec3::Y,
    );
}
