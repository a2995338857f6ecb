//! Neighbourhoods and boids, against testing every pair.

use crate::support::*;
use glam::DVec3;
use std::sync::{Arc, Mutex};
use throng::internal::*;
use throng::*;

/// Random bounds, and a way to pick points: in them, outside them, or in far clusters.
fn place(random: &mut Random) -> (Option<Bounds>, Vec3) {
    let half = Vec3::from([(); 3].map(|()| [0.0, 0.5, 8.0, 40.0, 40.0][random.below(5) as usize]));
    let center = point_in(random, 20.0);
    let mode = [BoundsMode::Wrap, BoundsMode::Wrap, BoundsMode::Clamp][random.below(3) as usize];
    ((random.below(5) > 0).then_some(Bounds { min: center - half, max: center + half, mode }), half)
}

fn scatter(random: &mut Random, bounds: Option<Bounds>, half: Vec3) -> Vec3 {
    let center = bounds.map_or(Vec3::ZERO, |it| (it.min + it.max) / 2.0);
    center + point_in(random, 1.0) * half * if random.below(40) == 0 { 7.0 } else { 1.0 }
}

fn offset(from: Vec3, to: Vec3, bounds: Option<Bounds>) -> DVec3 {
    let offset = to.as_dvec3() - from.as_dvec3();
    let Some(bounds) = bounds.filter(|it| it.mode == BoundsMode::Wrap) else { return offset };
    let period = (bounds.max - bounds.min).as_dvec3();
    let is_outside = |it: Vec3| it.cmplt(bounds.min) | it.cmpgt(bounds.max);
    if ((is_outside(from) | is_outside(to)) & period.cmpgt(DVec3::ZERO)).any() {
        return offset;
    }
    offset
        - DVec3::select(period.cmpgt(DVec3::ZERO), period * (offset / period).round(), DVec3::ZERO)
}

#[test]
fn a_search_meets_each_neighbour_once() {
    let mut total = 0;
    for (seed, count) in (0..).zip([1, 7, 9, 100, 1003].repeat(30)) {
        let mut random = Random::keyed(&[seed]);
        let ((bounds, half), range) =
            (place(&mut random), [0.0, 0.3, 2.0, 9.0, 50.0, 1e6][random.below(6) as usize]);
        let (mut catalog, found) = (Catalog::builtin(), Arc::new(Mutex::new(Vec::new())));
        let list = found.clone();
        catalog.system("search", move |tick| {
            let all = tick.neighbourhood::<&Transform, 0>(range, |it| (it.position, []))?;
            tick.for_each::<&Transform>(|entity, it| {
                let mut near = Vec::new();
                all.for_each(it.position, entity.id(), |other| near.push(other.id.slot() as usize));
                near.sort_unstable();
                list.lock().unwrap().push((entity.id().slot() as usize, near));
            })
        });
        let mut world = World::new(catalog, &Setup::new("empty")).unwrap();
        bounds.inspect(|it| world.insert_resource(*it).unwrap());
        let points: Vec<Vec3> = (0..count).map(|_| scatter(&mut random, bounds, half)).collect();
        world.create_many(count, |place, _| Transform::at(points[place])).unwrap();
        run(&mut world, 1);
        for (own, near) in &*found.lock().unwrap() {
            assert!(near.is_sorted_by(|a, b| a < b), "seed {seed}: a neighbour came twice");
            for other in 0..count {
                let beyond =
                    offset(points[*own], points[other], bounds).length() - f64::from(range);
                let is_expected = beyond < 0.0 && other != *own;
                assert!(
                    near.binary_search(&other).is_ok() == is_expected || beyond.abs() < 1e-4,
                    "seed {seed}: {own} and {other}"
                );
            }
            total += near.len();
        }
    }
    assert!(total > 1_000_000);
}

/// `None` if some pair is so near the edge of a range, or so evenly opposite, that rounding decides.
fn reference(
    own: usize,
    flock: &[(Vec3, Vec3)],
    rules: Flocking,
    bounds: Option<Bounds>,
) -> Option<Vec3> {
    let (position, velocity) = (flock[own].0, flock[own].1.as_dvec3());
    let (mut close, mut offsets, mut velocities, mut seen) =
        (DVec3::ZERO, DVec3::ZERO, DVec3::ZERO, 0.0);
    for (_, other) in flock.iter().enumerate().filter(|(index, _)| *index != own) {
        let d = offset(position, other.0, bounds);
        let [protected, visual] =
            [rules.protected_range, rules.visual_range].map(|it| d.length() - f64::from(it));
        let is_opposite = d.distance(offset(position, other.0 + 2e-4, bounds)) > 0.01
            || d.distance(offset(position, other.0 - 2e-4, bounds)) > 0.01;
        (protected.abs() > 1e-4
            && visual.abs() > 1e-4
            && (!is_opposite || protected.min(visual) > 0.0))
            .then_some(())?;
        close -= d * f64::from(protected < 0.0);
        if visual < 0.0 {
            (offsets, velocities, seen) =
                (offsets + d, velocities + other.1.as_dvec3(), seen + 1.0);
        }
    }
    let mut steering = close * f64::from(rules.separation);
    if seen > 0.0 {
        steering += (velocities / seen - velocity) * f64::from(rules.alignment)
            + offsets / seen * f64::from(rules.cohesion);
    }
    Some(
        (velocity + steering / 60.0)
            .clamp_length(rules.min_speed.into(), rules.max_speed.into())
            .as_vec3(),
    )
}

#[test]
fn boids_equal_all_against_all() {
    let mut compared = 0;
    for (seed, count) in (0..).zip([1, 2, 9, 60, 600].repeat(16)) {
        let mut random = Random::keyed(&[seed, 2]);
        let (bounds, half) = place(&mut random);
        let [visual_range, protected_range] =
            [(); 2].map(|()| [0.7, 2.0, 12.0, 200.0][random.below(4) as usize]);
        let rules =
            Flocking { visual_range, protected_range, separation: 0.5, ..Flocking::default() };
        let flock: Vec<_> = (0..count)
            .map(|_| (scatter(&mut random, bounds, half), point_in(&mut random, 12.0)))
            .collect();
        let mut world = empty();
        world.insert_resource(rules).unwrap();
        bounds.inspect(|it| world.insert_resource(*it).unwrap());
        let boids = world
            .create_many(count, |place, _| {
                (Transform::at(flock[place].0), Boid { velocity: flock[place].1 })
            })
            .unwrap();
        run(&mut world, 1);
        for (own, boid) in boids.into_iter().enumerate() {
            let Some(expected) = reference(own, &flock, rules, bounds) else { continue };
            let Boid { velocity } = world.component(boid).unwrap();
            assert_near(velocity, expected, 2e-3);
            let free = flock[own].0 + velocity * DT;
            assert_eq!(position(&world, boid), bounds.map_or(free, |it| it.hold(free)));
            compared += 1;
        }
    }
    assert!(compared > 8000, "only {compared} boids were compared");
}

#[test]
fn a_boid_at_rest_sets_off_along_x() {
    let mut world = empty();
    let boid = world.create((Transform::default(), Boid::default())).unwrap();
    run(&mut world, 1);
    assert_eq!(world.component(boid), Ok(Boid { velocity: Vec3::X * 5.0 }));
}

#[test]
fn a_flock_too_dense_to_search_is_a_fault() {
    let mut world = empty();
    world.create_many(200_000, |_, _| (Transform::default(), Boid::default())).unwrap();
    let fault = world.step().unwrap_err();
    assert!(fault.system == "boids" && fault.message.contains("too many"), "{fault}");
}
