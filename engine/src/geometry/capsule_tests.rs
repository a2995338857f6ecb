//! Capsules, held to answers that are found in another way: by search, by sums, or by hand.

use super::contact::{PairLanes, Separation};
use super::ray::Ray;
use super::shape::{Shape, ShapeKind, Solid};
use crate::lanes::{LANES, Vec3Lanes, gather, splat};
use crate::random::Random;
use glam::{DVec3, Quat, Vec3};
use std::array::from_fn;
use std::f32::consts::FRAC_PI_2;

/// Metres. The rounding of shapes that are a few metres across.
const TOLERANCE: f32 = 2e-5;

fn capsule(radius: f32, length: f32, axis: Vec3) -> Shape {
    Shape::Capsule { radius, half_length: 0.5 * length, axis: axis.normalize() }
}

fn cuboid(size: Vec3) -> Shape {
    Shape::OrientedBox { half: 0.5 * size, rotation: Quat::IDENTITY }
}

/// Half of these are on a coarse grid, so that much is level, parallel or at one point.
fn any_vector(random: &mut Random, reach: f32) -> Vec3 {
    let vector = Vec3::from(from_fn(|_| random.uniform(-reach..reach)));
    if random.below(2) == 0 { vector } else { (vector * 2.0).round() * 0.5 }
}

/// Two thirds of these are quarter turns, exactly or very nearly.
fn any_rotation(random: &mut Random) -> Quat {
    let quarters = Vec3::AXES[random.below(3) as usize] * random.below(4) as f32;
    let askew = [0.0, 10f32.powf(random.uniform(-7.0..-1.0)), 3.0][random.below(3) as usize];
    Quat::from_scaled_axis(any_vector(random, 1.0) * askew)
        * Quat::from_scaled_axis(quarters * FRAC_PI_2)
}

fn any_shape(random: &mut Random, kind: ShapeKind) -> Shape {
    let half = any_vector(random, 1.0).abs().max(Vec3::splat(0.05));
    let to_tip = half.x + any_vector(random, 2.0).x.abs();
    let half = if kind == ShapeKind::Capsule { half.with_y(to_tip) } else { half };
    kind.sized(half, any_rotation(random))
}

/// A capsule, a shape of each kind in turn, and the offset of that from the capsule.
fn any_pairs() -> impl Iterator<Item = (Shape, Shape, Vec3)> {
    let mut random = Random::keyed(&[14]);
    ShapeKind::ALL.into_iter().cycle().take(9000).map(move |kind| {
        let shapes = [ShapeKind::Capsule, kind].map(|kind| any_shape(&mut random, kind));
        (shapes[0], shapes[1], any_vector(&mut random, 1.6))
    })
}

/// Negative inside the shape.
fn distance_to(shape: Shape, point: DVec3) -> f64 {
    match shape {
        Shape::Sphere { radius } => point.length() - f64::from(radius),
        Shape::OrientedBox { half, rotation } => {
            let local = rotation.as_dquat().normalize().inverse() * point;
            let beyond = local.abs() - half.as_dvec3();
            beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0)
        }
        Shape::Capsule { radius, half_length, axis } => {
            let (axis, end) = (axis.as_dvec3().normalize(), f64::from(half_length));
            point.distance(axis * point.dot(axis).clamp(-end, end)) - f64::from(radius)
        }
    }
}

/// Where between two ends a convex function is least.
fn lowest([mut low, mut high]: [f64; 2], function: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..60 {
        let (left, right) = (low + (high - low) / 3.0, high - (high - low) / 3.0);
        (low, high) = if function(left) < function(right) { (low, right) } else { (left, high) };
    }
    low
}

/// It is the gap while the capsule's segment is outside the other shape.
fn gap_of_nearest_ball(capsule: Shape, other: Shape, offset: Vec3) -> f32 {
    let Shape::Capsule { radius, half_length, axis } = capsule else { unreachable!() };
    let distance = |place| distance_to(other, axis.as_dvec3() * place - offset.as_dvec3());
    distance(lowest([-half_length, half_length].map(f64::from), distance)) as f32 - radius
}

fn gap_along(normal: Vec3, a: Shape, b: Shape, offset: Vec3) -> f32 {
    normal.dot(offset) - a.extent_along(normal) - b.extent_along(normal)
}

/// The arm and the gap of each point within `gap_max`.
fn manifold(a: Shape, b: Shape, offset: Vec3, gap_max: f32) -> Vec<(Vec3, f32)> {
    let (pairs, offset) = (PairLanes::splat(&a, &b), Vec3Lanes::splat(offset));
    let manifold = pairs.manifold(offset, pairs.separation(offset), splat(gap_max));
    let points = manifold.arms.into_iter().zip(manifold.gaps);
    let points = points.map(|(arm, gap)| (arm.lane(0), gap.as_array()[0]));
    points.take(manifold.count.as_array()[0] as usize).collect()
}

#[test]
fn gaps_are_the_distances_that_a_search_finds() {
    let mut measured = 0;
    for (capsule, other, offset) in any_pairs() {
        let expected = gap_of_nearest_ball(capsule, other, offset);
        if expected < 0.01 - capsule.inner_radius() {
            continue;
        }
        for (a, b, offset) in [(capsule, other, offset), (other, capsule, -offset)] {
            let Separation { gap, normal } = Separation::of_shapes(&a, &b, offset);
            assert!((gap - expected).abs() < TOLERANCE, "{gap}, {expected}: {a:?} {b:?} {offset}");
            let slab = gap_along(normal, a, b, offset);
            assert!((slab - expected).abs() < 1e-3, "{slab}, {expected}: {a:?} {b:?} {offset}");
        }
        measured += 1;
    }
    assert!(measured > 5000, "{measured}");
}

#[test]
fn an_overlap_has_a_way_out_and_no_other_is_shorter() {
    let (mut random, mut deep) = (Random::keyed(&[1]), 0);
    for (capsule, other, offset) in any_pairs().map(|(a, b, offset)| (a, b, 0.5 * offset)) {
        for (a, b, order) in [(capsule, other, 1.0), (other, capsule, -1.0)] {
            let Separation { gap, normal } = Separation::of_shapes(&a, &b, offset * order);
            let case = || format!("{gap} along {normal}: {a:?} {b:?} {}", offset * order);
            let left = gap_of_nearest_ball(capsule, other, offset - normal * (gap * order));
            assert!(normal.is_normalized() && left.abs() < 2e-3, "{left} is left of {}", case());
            for direction in [(); 20].map(|()| any_rotation(&mut random) * Vec3::X) {
                assert!(gap_along(direction, a, b, offset * order) < gap + 1e-3, "{}", case());
            }
            deep += usize::from(gap < -capsule.inner_radius());
        }
    }
    assert!(deep > 3000, "{deep}");
}

#[test]
fn each_point_of_a_light_touch_is_on_the_capsule_and_has_its_true_gap() {
    let mut lines = 0;
    for (capsule, other, offset) in any_pairs() {
        let Separation { gap, normal } = Separation::of_shapes(&capsule, &other, offset);
        let (offset, radius) = (offset - normal * (gap + 0.001), capsule.inner_radius());
        let points = manifold(capsule, other, offset, 0.02);
        let case = || format!("{points:?}: {capsule:?} {other:?} {offset}");
        assert!(points.iter().any(|(_, gap)| *gap < 0.005 * radius - 0.0009), "{}", case());
        for &(arm, gap) in &points {
            let ball = arm - normal * radius;
            let true_gap = distance_to(other, (ball - offset).as_dvec3()) as f32 - radius;
            assert!(distance_to(capsule, ball.as_dvec3()) as f32 + radius < 1e-3, "{}", case());
            assert!((gap - true_gap).abs() < 1e-3, "{}", case());
        }
        lines += usize::from(points.len() == 2);
    }
    assert!(lines > 500, "{lines}");
}

#[test]
fn a_capsule_rests_on_both_ends_of_what_is_under_it() {
    let ridge = Shape::OrientedBox {
        half: Vec3::new(5.0, 0.5, 0.5),
        rotation: Quat::from_rotation_x(FRAC_PI_2 / 2.0),
    };
    let supports = [
        (cuboid(Vec3::new(9.0, 1.0, 9.0)), Vec3::new(2.0, -0.6, 1.0), [-1.0, 1.0]),
        (cuboid(Vec3::new(0.4, 1.0, 9.0)), Vec3::new(0.1, -0.6, 0.0), [-0.1, 0.3]),
        (cuboid(Vec3::new(4.0, 1.0, 9.0)), Vec3::new(2.5, -0.6, 0.0), [0.5, 1.0]),
        (ridge, Vec3::new(0.0, -0.1 - 0.5f32.sqrt(), 0.0), [-1.0, 1.0]),
        (capsule(0.3, 1.0, Vec3::NEG_X), Vec3::new(0.75, -0.4, 0.0), [0.25, 1.0]),
    ];
    for (support, offset, ends) in supports {
        for tilt in [Vec3::ZERO, Vec3::Y * 1e-4, Vec3::Y * -1e-4, Vec3::Z * 1e-3] {
            let lying = capsule(0.1, 2.0, Vec3::X + tilt);
            let points = manifold(lying, support, offset, 0.02);
            let swapped = manifold(support, lying, -offset, 0.02);
            for (arm, _) in &points {
                let is_same = |it: &(Vec3, f32)| arm.abs_diff_eq(it.0 + offset, 2e-3);
                assert!(swapped.iter().any(is_same), "{arm} is not in {swapped:?}");
            }
            assert_eq!(points.len(), 2, "{support:?} {tilt}");
            for (&(arm, gap), x) in points.iter().zip(ends) {
                assert!(arm.abs_diff_eq(Vec3::new(x, -0.1, 0.0), 2e-3), "{arm} on {support:?}");
                assert!((gap - x * tilt.y).abs() < TOLERANCE, "{gap} on {support:?} {tilt}");
            }
        }
    }
}

#[test]
fn a_capsule_that_stands_leans_or_crosses_another_touches_at_one_point() {
    let floor = cuboid(Vec3::new(9.0, 1.0, 9.0));
    let cases = [
        (Vec3::Y, floor, Vec3::new(0.0, -1.6, 0.0), Vec3::new(0.0, -1.1, 0.0)),
        (Vec3::new(0.6, 0.8, 0.0), floor, Vec3::new(0.0, -1.4, 0.0), Vec3::new(-0.6, -0.9, 0.0)),
        (Vec3::X, capsule(0.3, 4.0, Vec3::Z), Vec3::new(0.5, -0.4, 1.0), Vec3::new(0.5, -0.1, 0.0)),
    ];
    for (axis, other, offset, expected) in cases {
        let points = manifold(capsule(0.1, 2.0, axis), other, offset, 0.02);
        assert!(matches!(points[..], [(arm, _)] if arm.abs_diff_eq(expected, 1e-5)), "{points:?}");
    }
}

#[test]
fn a_pair_gets_the_same_bits_among_others_as_alone() {
    let pairs = Vec::from_iter(any_pairs().take(2400));
    for with_box in [false, true] {
        let alike = pairs.iter().filter(|it| (it.1.kind() == ShapeKind::OrientedBox) == with_box);
        let mixed = alike.enumerate().map(|(index, &(a, b, offset))| match index % 3 {
            0 => (b, a, offset),
            _ => (a, b, offset),
        });
        for batch in Vec::from_iter(mixed).as_chunks::<LANES>().0 {
            let shapes = PairLanes::gather(&batch.each_ref().map(|(a, b, _)| [a, b]));
            let separations = shapes.separation(gather::vectors(batch, |it| it.2));
            for (lane, (a, b, offset)) in batch.iter().enumerate() {
                assert_eq!(separations.lane(lane), Separation::of_shapes(a, b, *offset));
            }
        }
    }
}

#[test]
fn a_ray_hits_where_a_search_along_it_finds_the_surface() {
    let (mut random, mut hits) = (Random::keyed(&[2]), 0);
    for (shape, _, aim) in any_pairs() {
        let direction = any_rotation(&mut random) * Vec3::Y;
        let origin = aim - direction * random.uniform(-1.0..6.0);
        let point = |along| origin.as_dvec3() + direction.as_dvec3().normalize() * along;
        let nearest = lowest([0.0, 20.0], |along| distance_to(shape, point(along)));
        let clearance = distance_to(shape, point(nearest));
        let hit = Ray::new(origin, direction).unwrap().cast(&Solid { center: Vec3::ZERO, shape });
        assert!(hit.is_some() == (clearance < 0.0) || clearance.abs() < 1e-6, "{shape:?} {origin}");
        let Some((distance, normal)) = hit.filter(|_| clearance < -1e-4) else { continue };
        let expected = lowest([0.0, nearest], |along| match distance_to(shape, point(along)) {
            outside @ 0.0.. => outside,
            _ => along,
        });
        if distance_to(shape, point(0.0)) < 0.0 {
            assert_eq!(distance, 0.0);
        } else {
            let above = distance_to(shape, point(distance) + normal.as_dvec3());
            assert!((distance - expected).abs() < 1e-6 && (above - 1.0).abs() < 1e-5, "{shape:?}");
            hits += 1;
        }
    }
    assert!(hits > 1000, "{hits}");
}

#[test]
fn inertia_is_the_sum_over_its_volume() {
    const STEPS: usize = 80;
    for length in [0.0, 0.3, 1.0, 12.0] {
        let shape = capsule(0.5, length, Vec3::Y);
        let half = DVec3::new(0.5, shape.outer_radius().into(), 0.5);
        let points = (0..STEPS.pow(3)).map(|index| {
            let cell = DVec3::from([1, STEPS, STEPS * STEPS].map(|it| (index / it % STEPS) as f64));
            half * (cell + 0.5) / STEPS as f64
        });
        let inside = Vec::from_iter(points.filter(|it| distance_to(shape, *it) < 0.0));
        let squares = inside.iter().map(|it| it * it).sum::<DVec3>() / inside.len() as f64;
        let expected = (squares.element_sum() - squares).map(f64::sqrt).as_vec3();
        assert!((shape.gyration() / expected).abs_diff_eq(Vec3::ONE, 2e-3), "{length}");
    }
}
