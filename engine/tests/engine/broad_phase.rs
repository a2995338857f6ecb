//! Spheres on the very edge of contact, which the sweep's 16-bit tests must neither lose nor double.

use crate::support::*;
use std::collections::BTreeSet;
use throng::*;

const CONTACT_DISTANCE: f64 = 0.01;

/// Pairs that are just in contact, scattered over a box. One in forty is `giants` times as large.
fn check(half: Vec3, wraps: bool, radius: f32, giants: f32, pairs: usize) {
    let mut world = if wraps { bounded(half) } else { empty() };
    let (mut random, mut spheres) = (Random::keyed(&[pairs as u64]), Vec::new());
    let doubt = f64::from(half.max_element() + radius * giants) * 5e-7;
    let hold = |it| {
        if wraps { Bounds { min: -half, max: half, ..Bounds::default() }.hold(it) } else { it }
    };
    for pair in 0..pairs {
        let radii = [radius * if pair % 40 == 7 { giants } else { 1.0 }, radius];
        let first = point_in(&mut random, 1.0) * half;
        let direction = (point_in(&mut random, 1.0) * half.min(Vec3::ONE)).normalize();
        let apart = radii[0] + radii[1] + (CONTACT_DISTANCE - 2.0 * doubt) as f32;
        for (at, radius) in [first, first + direction * apart].map(hold).into_iter().zip(radii) {
            let parts =
                (Transform::at(at), Sphere { radius }, Collider::default(), Motion::default());
            spheres.push((world.create(parts).unwrap(), at.as_dvec3(), f64::from(radius)));
        }
    }
    run(&mut world, 1);
    let (listed, case) = (crate::support::pairs(&world), (half, wraps, radius, giants, pairs));
    let found = BTreeSet::from_iter(listed.iter().copied());
    assert!(found.len() == listed.len() && found.len() >= pairs, "{} in {case:?}", listed.len());

    let period = 2.0 * half.as_dvec3().max(glam::DVec3::splat(1e-9));
    for (place, (b, center, radius)) in spheres.iter().enumerate() {
        for (a, other_center, other_radius) in &spheres[..place] {
            let offset = center - other_center;
            let offset = if wraps { offset - period * (offset / period).round() } else { offset };
            let spare = CONTACT_DISTANCE + radius + other_radius - offset.length();
            let is_right = spare.abs() < doubt || found.contains(&(*a, *b)) == (spare > 0.0);
            assert!(is_right, "{a} and {b} have {spare} to spare in {case:?}");
        }
    }
}

#[test]
fn no_pair_is_lost_in_a_cube_a_sheet_or_a_line() {
    for wraps in [false, true] {
        for (half, radius, giants) in [
            (Vec3::splat(20.0), 0.5, 1.0),
            (Vec3::splat(900.0), 0.05, 400.0),
            (Vec3::splat(1.5), 0.01, 6.0),
            (Vec3::new(150.0, 0.0, 90.0), 0.5, 9.0),
            (Vec3::new(0.0, 3000.0, 0.0), 0.1, 30.0),
            (Vec3::new(2000.0, 2.5, 3.0), 0.5, 1.0),
        ] {
            check(half, wraps, radius, giants, 700);
        }
    }
}

/// In these, the 16-bit coordinates wrap round just when the world does.
#[test]
fn no_pair_is_found_both_ways_round_a_small_world() {
    for diameters in [4.0, 8.0, 16.0, 32.0, 64.0] {
        for pairs in 1..12 {
            check(Vec3::splat(0.505 * diameters), true, 0.5, 1.0, pairs);
            check(Vec3::X * 0.505 * 4.0 * diameters, true, 0.5, 1.0, pairs);
        }
    }
}
