//! Questions about space give the same answers by an index as by trying every entity, whatever has
//! happened to the world since the index was built.

use crate::support::*;
use serde_json::json;
use throng::internal::{
    Askers, Listing, Neighbour, Neighbours, Page, Raycast, Region, Selector, Stats, StatsQuery,
    Unit,
};
use throng::*;

/// More questions than are ever left to scans.
const MANY: usize = 200;
const ANY: Raycast = Raycast { max_distance: f32::INFINITY, mask: !0 };

/// A swarm about 40 m across, with boxes and capsules in it, and entities outside it.
fn mixed() -> World {
    let (mut world, random) = (scenario("swarm", 6_000), &mut Random::keyed(&[1]));
    for place in 0..300 {
        let rotation = Quat::from_scaled_axis(point_in(random, 3.0));
        let at = Transform { rotation, ..Transform::at(point_in(random, 25.0)) };
        let collider = Collider { layer: 2, ..Collider::default() };
        match place % 3 {
            0 => world.create((at, Cuboid::default(), collider)).unwrap(),
            1 => world.create((at, Capsule::default(), collider)).unwrap(),
            _ => world.create(Transform::at(at.position * 1e3)).unwrap(),
        };
    }
    run(&mut world, 2);
    world
}

fn selector(change: impl FnOnce(&mut Selector)) -> Selector {
    let mut selector = Selector::default();
    change(&mut selector);
    selector
}

fn selectors(world: &World) -> Vec<Selector> {
    let ball = |radius| Some(Region::Ball { center: Vec3::new(19.0, 0.0, -19.0), radius });
    vec![
        Selector::default(),
        Selector::matching("Unit.team == Red"),
        Selector::matching("Unit.hp < 0.1"),
        Selector::matching("Unit.hp < 0"),
        selector(|it| {
            it.conditions = vec![vec!["Unit.hp > 70".into(), "Collider.layer != 1".into()]]
        }),
        selector(|it| it.without = vec!["Unit".into()]),
        selector(|it| it.with = vec!["Motion".into()]),
        selector(|it| it.entities = Some(world.entities().step_by(2).collect())),
        selector(|it| it.within = ball(3.0)),
        selector(|it| it.within = ball(15.0)),
    ]
}

fn listed(world: &World, selector: &Selector) -> Vec<EntityId> {
    let listing =
        Listing::of(world.state(), selector, None, Page { offset: 0, limit: 10_000 }).unwrap();
    listing.entities.iter().map(|it| it.entity).collect()
}

/// Each of some entities with its distance, the nearest first.
fn sorted(world: &World, among: &[EntityId], from: Vec3) -> Vec<(EntityId, f32)> {
    let Bounds { min, max, .. } = world.get_resource().unwrap();
    let is_inside = |point: Vec3| point.clamp(min, max) == point;
    let mut all = Vec::from_iter(among.iter().map(|&entity| {
        let to = position(world, entity);
        let turns =
            if is_inside(from) && is_inside(to) { (to - from) / (max - min) } else { Vec3::ZERO };
        (entity, (to - from - turns.round() * (max - min)).as_dvec3().length() as f32)
    }));
    all.sort_by_key(|(entity, distance)| (distance.to_bits(), entity.slot()));
    all
}

fn plain(list: &[Neighbour]) -> Vec<(EntityId, f32)> {
    list.iter().map(|it| (it.entity, it.distance)).collect()
}

fn neighbours(
    world: &World,
    askers: Askers,
    k: usize,
    among: &Selector,
) -> Vec<Vec<(EntityId, f32)>> {
    let found = Neighbours::of(world.state(), &askers, k, f32::INFINITY, among).unwrap();
    found.lists().map(plain).collect()
}

fn build_indexes(world: &World) {
    neighbours(world, Askers::Points(vec![[0.0; 3]; MANY]), 1, &Selector::default());
    ANY.many(world.state(), &[[0.0; 3]; MANY], &[[1.0; 3]; MANY], None).unwrap();
}

#[test]
fn the_nearest_of_any_selection_are_those_that_a_sort_finds() {
    let (world, random) = (mixed(), &mut Random::keyed(&[2]));
    build_indexes(&world);
    for selector in selectors(&world) {
        let selected = listed(&world.clone(), &selector);
        for k in [1, 8, 100] {
            let point = point_in(random, 22.0);
            let expected = Vec::from_iter(sorted(&world, &selected, point).into_iter().take(k));
            for asked in [&world, &world.clone()] {
                let found = Neighbour::nearest(asked.state(), point, k, &selector).unwrap();
                assert_eq!(plain(&found), expected, "{selector:?}");
            }
        }
        for every in [1, 10, 2_000] {
            let askers = Vec::from_iter(world.entities().step_by(every));
            let lists = neighbours(&world, Askers::Entities(askers.clone()), 8, &selector);
            for (asker, list) in askers.iter().zip(lists).step_by(300usize.div_ceil(every)) {
                let all = sorted(&world, &selected, position(&world, *asker)).into_iter();
                assert_eq!(list, Vec::from_iter(all.filter(|it| it.0 != *asker).take(8)));
            }
        }
    }
}

#[test]
fn a_region_selects_and_sums_the_same_with_the_index_as_without() {
    let (world, random) = (scenario("swarm", 40_000), &mut Random::keyed(&[3]));
    let (mut found, Bounds { max, .. }) = (0, world.get_resource().unwrap());
    build_indexes(&world);
    for place in 0..40 {
        let center = (point_in(random, 1.2) * max).clamp(-max, max * 1.02);
        let size = random.uniform(0.0..6.0);
        let mut selector = Selector::matching("Unit.hp > 10");
        selector.within = Some(match place % 2 {
            0 => Region::Ball { center, radius: size },
            _ => Region::Box { min: center - size, max: center + size },
        });
        let selected = listed(&world, &selector);
        assert_eq!(selected, listed(&world.clone(), &selector));
        let query = StatsQuery::new(&["Unit.hp", "Transform.position"], selector);
        let [indexed, scanned] =
            [&world, &world.clone()].map(|it| json!(Stats::of(it.state(), &query).unwrap()));
        assert_eq!(indexed, scanned);
        found += selected.len();
    }
    assert!(found > 300, "{found}");
}

#[test]
fn many_rays_hit_what_a_scan_for_each_does_on_any_number_of_threads() {
    let (world, random) = (mixed(), &mut Random::keyed(&[4]));
    let exclude = Vec::from_iter(world.entities().step_by(20).map(Some));
    let origins = Vec::from_iter(exclude.iter().map(|it| position(&world, it.unwrap()).into()));
    let directions = Vec::from_iter(exclude.iter().map(|_| point_in(random, 1.0).into()));
    for cast in [ANY, Raycast { max_distance: 30.0, mask: 2 }] {
        let [hits, on_three] = [1, 3].map(|threads| {
            on_threads(threads, || {
                cast.many(world.clone().state(), &origins, &directions, Some(&exclude))
            })
            .unwrap()
        });
        assert_eq!(hits, on_three);
        assert!(hits.entities.iter().flatten().count() > 10);
        for (ray, excluded) in exclude.iter().enumerate() {
            let (origin, direction) = (origins[ray].into(), directions[ray].into());
            let hit = cast.one(world.clone().state(), origin, direction, *excluded).unwrap();
            assert_ne!(hits.entities[ray], *excluded);
            assert_eq!(hits.entities[ray], hit.map(|it| it.entity));
            assert_eq!(
                hits.distances[ray].zip(hits.normals[ray]),
                hit.map(|it| (it.distance, it.normal))
            );
        }
    }
}

#[test]
fn no_index_outlives_a_change() {
    let answers = |world: &World| {
        let random = &mut Random::keyed(&[5]);
        let [origins, directions] =
            [(); 2].map(|()| [(); 2_000].map(|()| point_in(random, 19.0).into()));
        let hits = ANY.many(world.state(), &origins, &directions, None).unwrap();
        (hits, neighbours(world, Askers::Points(origins.into()), 2, &Selector::default()))
    };
    fn some(world: &World) -> Vec<EntityId> {
        world.entities().step_by(7).collect()
    }
    let changes: [fn(&mut World); 13] = [
        |world| run(world, 1),
        |world| world.update_all(|it: &mut Transform| it.position *= 0.9).unwrap(),
        |world| world.update_all(|it: &mut Transform| it.rotation = Quat::IDENTITY).unwrap(),
        |world| world.update_all(|it: &mut Transform| it.scale *= 0.9).unwrap(),
        |world| world.update_all(|it: &mut Sphere| it.radius = 0.3).unwrap(),
        |world| world.update_all(|it: &mut Capsule| it.length = 4.0).unwrap(),
        |world| world.update_all(|it: &mut Collider| it.layer &= 1).unwrap(),
        |world| some(world).into_iter().for_each(|it| _ = world.remove::<Collider>(it).unwrap()),
        |world| some(world).into_iter().for_each(|it| _ = world.despawn(it)),
        |world| _ = slab(world, Vec3::ZERO, Vec3::splat(5.0)),
        |world| {
            world
                .insert_resource(Bounds {
                    min: Vec3::splat(-9.0),
                    max: Vec3::splat(9.0),
                    ..Bounds::default()
                })
                .unwrap()
        },
        |world| {
            world.update_all(|it: &mut Transform| it.position.x += 1.0).unwrap();
            let undone = world.transaction(|world| {
                world.update_all(|it: &mut Transform| it.position *= 0.5)?;
                some(world).into_iter().for_each(|it| _ = world.despawn(it));
                build_indexes(world);
                Err::<(), _>(Error::invalid("on purpose"))
            });
            assert!(undone.is_err());
        },
        |world| _ = world.replace_with(reloaded(&mixed())),
    ];
    let mut world = mixed();
    let mut before = answers(&world);
    for (place, change) in changes.into_iter().enumerate() {
        change(&mut world);
        let after = answers(&world);
        assert!(after != before && after == answers(&reloaded(&world)), "change {place}");
        before = after;
    }
}

#[test]
fn a_heap_in_one_place_answers_its_own_entities_and_refuses_too_much_work() {
    let mut world = empty();
    let ball = (Transform::default(), Sphere::default(), Collider::default());
    world.create_many(50_000, |_, _| ball).unwrap();
    let all = Vec::from_iter(world.entities());
    let lists = neighbours(&world, Askers::Entities(all.clone()), 2, &Selector::default());
    assert_eq!(lists[0], [(all[1], 0.0), (all[2], 0.0)]);
    assert!(lists[2..].iter().all(|list| *list == [(all[0], 0.0), (all[1], 0.0)]));

    let cast = |origin| {
        ANY.many(world.state(), &vec![origin; all.len()], &vec![[1.0, 0.0, 0.0]; all.len()], None)
    };
    assert!(cast([0.0; 3]).unwrap().entities.iter().all(|it| *it == Some(all[0])));
    let outside = Askers::Points(vec![[-2.0, 0.0, 0.0]; all.len()]);
    let nearest = Neighbours::of(world.state(), &outside, 1, f32::INFINITY, &Selector::default());
    for refusal in [cast([-2.0, 0.0, 0.0]).unwrap_err(), nearest.err().unwrap()] {
        assert!(
            refusal.code == ErrorCode::Limit && refusal.message.contains("heaped"),
            "{refusal}"
        );
    }
}

#[test]
fn the_contacts_of_a_selection_are_those_that_a_filter_of_all_finds() {
    let mut world = mixed();
    let Contact { a: gone, b: left, .. } = contacts(&world)[0];
    world.despawn(gone);
    // It takes the slot, and must not inherit the contacts.
    let heir = world.create((Transform::default(), Unit::default())).unwrap();
    assert_eq!(heir.slot(), gone.slot());
    let few = [left, heir].into_iter().chain(world.entities().step_by(20));
    let few = few.map(|entity| selector(|it| it.entities = Some(vec![entity, left])));
    for selector in selectors(&world).into_iter().chain(few) {
        let selected = std::collections::HashSet::<_>::from_iter(listed(&world, &selector));
        let all = world.contacts().unwrap().iter();
        let expected = all.filter(|it| selected.contains(&it.a) || selected.contains(&it.b));
        assert_eq!(world.selected_contacts(&selector).unwrap(), Vec::from_iter(expected));
    }
}
