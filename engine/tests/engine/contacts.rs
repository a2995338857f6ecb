//! The broad and narrow phases, against testing every pair in double precision.

use crate::support::*;
use glam::{DMat3, DQuat, DVec3};
use std::collections::BTreeSet;
use throng::*;

/// Metres. A pair this close to the limit of contact may fall on either side of it.
const DOUBT: f64 = 2e-4;

struct Shape {
    id: EntityId,
    center: DVec3,
    rotation: DQuat,
    /// A sphere is a point with a radius, and a box has none.
    half: DVec3,
    radius: f64,
    collider: Collider,
    moves: bool,
}

impl Shape {
    fn nearest(&self, center: DVec3, point: DVec3) -> DVec3 {
        center
            + self.rotation
                * (self.rotation.inverse() * (point - center)).clamp(-self.half, self.half)
    }

    /// Steps from one to the other and back, which converges on the nearest two points.
    fn distance(&self, other: &Self, offset: DVec3) -> f64 {
        let reach = self.half.length() + other.half.length() + self.radius + other.radius;
        if offset.length() > reach + 1.0 {
            return f64::INFINITY;
        }
        let (mut ours, mut distance) = (DVec3::ZERO, f64::INFINITY);
        for _ in 0..200_000 {
            let theirs = other.nearest(offset, ours);
            ours = self.nearest(DVec3::ZERO, theirs);
            if std::mem::replace(&mut distance, ours.distance(theirs)) - distance < 1e-11 {
                break;
            }
        }
        distance - self.radius - other.radius
    }
}

#[derive(Clone, Copy, Debug)]
struct Case {
    seed: u64,
    count: usize,
    half_edge: Vec3,
    wraps: bool,
    /// Otherwise all are equal movers, as in the swarm.
    is_mixed: bool,
}

fn populate(world: &mut World, case: Case) -> Vec<Shape> {
    let mut random = Random::keyed(&[case.seed]);
    let shapes = (0..case.count).map(|_| {
        let mut one_in = |chances| case.is_mixed && random.below(chances) == 0;
        let [is_box, is_aabb, is_static, sensor, is_layered, is_giant, is_small] =
            [3, 6, 5, 8, 4, 60, 4].map(&mut one_in);
        let size = if is_giant {
            6.0
        } else if is_small {
            0.1
        } else {
            1.0
        };
        let position = point_in(&mut random, 1.0) * case.half_edge;
        let rotation = Quat::from_scaled_axis(point_in(&mut random, 3.0));
        let edges = (point_in(&mut random, 0.4) + 0.7) * size;
        let [layer, mask] =
            [1, 0xffff].map(|usual| if is_layered { random.below(4) as u32 } else { usual });
        let kind = if is_aabb { ColliderKind::Aabb } else { ColliderKind::Shape };
        let collider = Collider { kind, layer, mask, sensor };

        let id = world.create(Transform { position, rotation, scale: Vec3::splat(2.0) }).unwrap();
        match is_box {
            true => world.insert(id, Cuboid { size: edges / 2.0 }).unwrap(),
            false => world.insert(id, Sphere { radius: size / 4.0 }).unwrap(),
        }
        world.insert(id, collider).unwrap();
        if !is_static {
            world.insert(id, Motion::default()).unwrap();
        }
        let (half, radius) = match (is_box, is_aabb) {
            (true, _) => (edges / 2.0, 0.0),
            (false, true) => (Vec3::splat(size / 2.0), 0.0),
            (false, false) => (Vec3::ZERO, size / 2.0),
        };
        let rotation = if is_aabb { DQuat::IDENTITY } else { rotation.as_dquat().normalize() };
        let (center, half) = (position.as_dvec3(), half.as_dvec3());
        Shape { id, center, rotation, half, radius: radius.into(), collider, moves: !is_static }
    });
    shapes.collect()
}

/// From one to each copy of the other that it may meet.
fn offsets(a: &Shape, b: &Shape, case: Case) -> Vec<DVec3> {
    let (offset, edge) = (b.center - a.center, case.half_edge.as_dvec3());
    let period = 2.0 * edge.max(DVec3::splat(1e-9));
    let nearest = offset - period * (offset / period).round();
    let Some(fixed) = [a, b].into_iter().find(|it| case.wraps && !it.moves) else {
        return vec![if case.wraps { nearest } else { offset }];
    };
    let half = DMat3::from_quat(fixed.rotation).abs() * fixed.half + fixed.radius;
    let is_repeated = (half - fixed.center.abs()).cmplt(edge) & edge.cmpgt(DVec3::ZERO);
    let turns = (0..27).map(|it| DVec3::from([it % 3, it / 3 % 3, it / 9].map(f64::from)) - 1.0);
    turns.map(|turns| DVec3::select(is_repeated, nearest + period * turns, offset)).collect()
}

/// Returns how many contacts there were.
fn check(case: Case) -> usize {
    let mut world = empty();
    if case.wraps {
        world
            .insert_resource(Bounds {
                min: -case.half_edge,
                max: case.half_edge,
                ..Bounds::default()
            })
            .unwrap();
    }
    let shapes = populate(&mut world, case);
    run(&mut world, 1);
    let found = contacts(&world);
    let pairs: BTreeSet<_> = found.iter().map(|it| (it.a, it.b)).collect();
    assert_eq!(pairs.len(), found.len(), "a pair is there twice in {case:?}");

    for (a, b) in
        shapes.iter().enumerate().flat_map(|(index, b)| shapes[..index].iter().map(move |a| (a, b)))
    {
        let meets =
            a.collider.layer & b.collider.mask != 0 && b.collider.layer & a.collider.mask != 0;
        let may_touch = meets && (a.moves || b.moves);
        let offsets = if may_touch { offsets(a, b, case) } else { Vec::new() };
        let distance =
            offsets.into_iter().map(|it| a.distance(b, it)).fold(f64::INFINITY, f64::min);
        let is_found = pairs.contains(&(a.id, b.id));
        assert!(
            !is_found || distance < 0.01 + DOUBT,
            "{} and {} are {distance} apart in {case:?}",
            a.id,
            b.id
        );
        assert!(
            is_found || distance > 0.01 - DOUBT,
            "{} and {} were missed in {case:?}",
            a.id,
            b.id
        );
    }
    found.len()
}

#[test]
fn contacts_equal_all_against_all() {
    let mut total = 0;
    for (seed, count) in (0..).zip([1, 2, 7, 9, 40, 200, 1003, 2500].repeat(12)) {
        let mut random = Random::keyed(&[seed, 1]);
        let edge = (count as f32).cbrt() * random.uniform(0.3..1.2);
        let proportions = [[1.0; 3], [1.0; 3], [3.0, 0.0, 3.0], [0.2, 0.3, 12.0], [2.0, 2.0, 0.25]];
        let half_edge = Vec3::from(proportions[random.below(5) as usize]) * edge;
        total += check(Case {
            seed,
            count,
            half_edge,
            wraps: random.below(2) == 0,
            is_mixed: random.below(3) > 0,
        });
    }
    assert!(total > 30_000, "only {total} contacts were compared");
}

#[test]
fn a_crowd_loses_no_contacts() {
    for (seed, half_edge) in (0..).zip([1.2, 1.6, 2.0, 2.5, 3.0]) {
        for (wraps, is_mixed) in [(false, false), (true, false), (false, true), (true, true)] {
            assert!(
                check(Case {
                    seed,
                    count: 1200,
                    half_edge: Vec3::splat(half_edge),
                    wraps,
                    is_mixed
                }) > 1000
            );
        }
    }
}

fn ball(world: &mut World, at: Vec3, velocity: Vec3) -> EntityId {
    world
        .create((Transform::at(at), Sphere::default(), Collider::default(), coasting(velocity)))
        .unwrap()
}

#[test]
fn a_contact_has_its_point_normal_and_depth() {
    let mut world = empty();
    let (a, b) =
        (ball(&mut world, Vec3::X * 0.8, Vec3::ZERO), ball(&mut world, Vec3::ZERO, Vec3::ZERO));
    run(&mut world, 1);
    let [contact] = contacts(&world)[..] else { panic!("expected one contact") };
    assert_eq!((contact.a, contact.b, contact.normal), (a, b, [-1.0, 0.0, 0.0]));
    assert_near(contact.point.into(), Vec3::X * 0.4, 1e-6);
    assert!((contact.depth - 0.2).abs() < 1e-6);
    assert_near(position(&world, a), Vec3::X * 0.9, 1e-6);
    assert_near(position(&world, b), Vec3::X * -0.1, 1e-6);
}

#[test]
fn two_movers_lose_their_closing_velocity_across_a_wrapping_edge() {
    let mut world = empty();
    world
        .insert_resource(Bounds {
            min: Vec3::splat(-10.0),
            max: Vec3::splat(10.0),
            ..Bounds::default()
        })
        .unwrap();
    let pair = [
        ball(&mut world, Vec3::X * 9.0, Vec3::X * 3.0),
        ball(&mut world, Vec3::X * -9.5, Vec3::NEG_X),
    ];
    run(&mut world, 12);
    for entity in pair {
        assert_eq!(world.component::<Motion>(entity).unwrap().velocity[0], 1.0);
    }
    assert!((position(&world, pair[1]).x + 20.0 - position(&world, pair[0]).x - 1.0).abs() < 1e-3);
}

#[test]
fn two_spheres_at_one_point_part() {
    let mut world = empty();
    let [a, b] = [(); 2].map(|()| ball(&mut world, Vec3::ZERO, Vec3::ZERO));
    run(&mut world, 2);
    assert!((position(&world, a).distance(position(&world, b)) - 1.0).abs() < 1e-3);
}

#[test]
fn sensors_on_a_grid_have_all_their_contacts() {
    let mut world = empty();
    let (sensor, place) = (Collider { sensor: true, ..Collider::default() }, |it: usize| {
        Vec3::new((it / 20) as f32, 0.0, (it % 20) as f32) * 1.03
    });
    world
        .create_many(400, |it, _| {
            (Transform::at(place(it)), Sphere { radius: 5.0 }, sensor, Motion::default())
        })
        .unwrap();
    run(&mut world, 1);
    assert_eq!((world.contact_count(), world.contacts_dropped()), (36_606, 0));
}

#[test]
fn a_heap_too_large_for_the_budget_is_scattered_within_its_walls() {
    const COUNT: usize = 20_000;
    for (side, speed, height) in [(0.0, 0.0, 99.0), (1.0, 20.0, 99.0), (0.0, 0.0, 0.0)] {
        let mut world = bounded(Vec3::new(200.0, height, 200.0));
        let wall = slab(&mut world, Vec3::X * -2.0, Vec3::new(0.1, 400.0, 400.0));
        let heap = world.create_many(COUNT, |_, random| {
            let motion = coasting(point_in(random, 1.0) * speed);
            (
                Transform::at(point_in(random, 1.0) * side),
                Sphere::default(),
                Collider::default(),
                motion,
            )
        });
        let heap = heap.unwrap();
        run(&mut world, 3);
        assert!(world.contact_count() < 32 * COUNT && world.contacts_dropped() == 0);
        assert!(
            contacts_of(&world, wall) > 0 && heap.iter().all(|it| position(&world, *it).x > -1.46)
        );
    }
}

#[test]
fn contacts_past_the_budget_are_a_fault_that_names_the_mend() {
    let sensors = || (empty(), Collider { sensor: true, ..Collider::default() });
    for (mut world, collider) in [sensors(), (bounded(Vec3::splat(0.1)), Collider::default())] {
        let heap = world
            .create_many(3000, |_, _| (Sphere::default(), collider, Motion::default()))
            .unwrap();
        let (before, fault) = (world.hash(), world.step().unwrap_err());
        assert!(fault.message.contains("4096000 contacts; spread them out"), "{fault}");
        assert_eq!(world.hash(), before);
        heap[1000..].iter().for_each(|it| assert!(world.despawn(*it)));
        run(&mut world, 1);
        assert_eq!(world.contact_count(), 1000 * 999 / 2);
    }
}

#[test]
fn a_heap_of_movers_on_a_heap_of_statics_is_a_fault() {
    let mut world = empty();
    world.create_many(3000, |_, _| (Sphere::default(), Collider::default())).unwrap();
    world
        .create_many(3000, |_, _| (Sphere::default(), Collider::default(), Motion::default()))
        .unwrap();
    let before = world.hash();
    assert!(world.step().unwrap_err().message.contains("too many"));
    assert_eq!(world.hash(), before);
}

#[test]
fn outliers_giants_and_far_statics_change_no_other_contact() {
    let swarm = || {
        let mut world = scenario("swarm", 20_000);
        world.state_mut().set_resource("Bounds", &serde_json::Value::Null).unwrap();
        world
    };
    let (mut alone, mut accompanied) = (swarm(), swarm());
    let outlier = serde_json::json!({"Sphere": {}, "Collider": {}});
    let outlier = stored(&mut accompanied, Vec3::splat(1e9), outlier);
    accompanied.insert(outlier, coasting(Vec3::X)).unwrap();
    let floor = Cuboid { size: Vec3::new(2e6, 1.0, 2e6) };
    accompanied.create((Transform::at(Vec3::Y * -50.0), floor, Collider::default())).unwrap();
    let giant = ball(&mut accompanied, Vec3::new(400.0, 460.0, 0.0), Vec3::ZERO);
    accompanied.insert(giant, Sphere { radius: 500.0 }).unwrap();
    [&mut alone, &mut accompanied].into_iter().for_each(|world| run(world, 20));
    assert!(contacts(&alone) == contacts(&accompanied));
    assert!(alone.contact_count() > 1000 && accompanied.contacts_dropped() == 0);
}

#[test]
fn contact_events_mark_the_first_and_last_tick() {
    let mut world = empty();
    let sensor = Collider { sensor: true, ..Collider::default() };
    world.create((Cuboid::default(), sensor)).unwrap();
    let mover = ball(&mut world, Vec3::X * -2.05, Vec3::X * 6.0);
    world.state_mut().subscribe("", None, 10).unwrap();
    run(&mut world, 60);
    let events = world.state_mut().take_events("", None).unwrap().events;
    let events: Vec<_> = events.iter().map(|event| (event.tick, event.name.as_str())).collect();
    assert_eq!(events, [(11, "ContactStarted"), (31, "ContactEnded")]);
    assert_near(position(&world, mover), Vec3::X * 3.95, 1e-4);
}

/// Movers 0.2 m across, all at the origin.
fn heap(world: &mut World, count: usize, velocity: Vec3) -> Vec<EntityId> {
    Vec::from_iter((0..count).map(|_| mover(world, 0, 0.2, Vec3::ZERO, coasting(velocity))))
}

#[test]
fn a_heap_of_fast_movers_is_scattered_too() {
    // In the last, neither the contacts of the slow nor the pairs of the fast are too many alone.
    for (slow, fast) in [(0, 3000), (0, 4500), (2200, 800)] {
        let mut world = empty();
        heap(&mut world, slow, Vec3::ZERO);
        heap(&mut world, fast, Vec3::X * 5.0);
        run(&mut world, 2);
        assert!(world.contact_count() < 32 * (slow + fast));
    }
}

#[test]
fn scattered_movers_touch_the_obstacles_that_they_reach() {
    let mut world = empty();
    // The heap would fly into the first of these. It is scattered into the second instead.
    let [ahead, aside] = [Vec3::X * 5.0, Vec3::X * -2.0].map(|at| {
        let sensor = slab(&mut world, at, Vec3::new(2.0, 9.0, 9.0));
        world.update(sensor, |it: &mut Collider| it.sensor = true).unwrap();
        sensor
    });
    let heap = heap(&mut world, 6000, Vec3::X * 300.0);
    run(&mut world, 1);
    let found = pairs(&world);
    assert!(contacts_of(&world, ahead) == 0 && contacts_of(&world, aside) > 100);
    for entity in heap {
        // Its pushes come after its contacts, and may move it a little.
        let depth = -0.9 - position(&world, entity).x;
        assert!(
            depth.abs() < 0.3 || found.binary_search(&(aside, entity)).is_ok() == (depth > 0.0)
        );
    }
}
