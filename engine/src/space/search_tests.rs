//! The indexes of points and solids, against trying everything.

use super::budget::Budget;
use super::points::{Asker, Found, PointIndex, Quota};
use super::solids::{IndexedSolid, RayFilter, SolidIndex};
use crate::geometry::{Ray, RayLeg, ShapeKind, Solid, WrappingBox};
use crate::random::Random;
use glam::{DVec3, Quat, Vec3};

const LAYOUTS: u64 = 10;

fn point_in(random: &mut Random, half_edge: f32) -> Vec3 {
    Vec3::from([(); 3].map(|()| random.uniform(-1.0..1.0))) * half_edge
}

/// A point of one of several awkward layouts, most of which lie within 10 of the origin.
fn point_of(layout: u64, random: &mut Random) -> Vec3 {
    let even = point_in(random, 10.0);
    match layout {
        0 => even,
        1 => even.with_y(0.0),
        2 => (even / 2.5).round() * 2.5,
        3 => (even / 8.0).round() * 8.0 + point_in(random, 1e-3),
        4 if random.below(3) > 0 => Vec3::X,
        5 if random.below(20) == 0 => even * 10f32.powi(random.below(38) as i32),
        6 => even * 1e-22,
        7 => even * 3e37,
        8 => even + Vec3::new(3e5, 0.0, -1e6),
        _ => even * 1.5,
    }
}

/// No wrapping, a cube, a flat world, a world far smaller than the layouts, and one far larger.
fn spaces() -> [WrappingBox; 5] {
    [Vec3::ZERO, Vec3::splat(10.0), Vec3::new(10.0, 0.0, 7.0), Vec3::ONE, Vec3::splat(1.5e38)]
        .map(|corner| WrappingBox::new(-corner, corner))
}

fn by_distance(points: &[(u32, Vec3)], space: &WrappingBox, asker: &Asker) -> Vec<(f32, u32)> {
    let others = points.iter().filter(|(slot, _)| Some(*slot) != asker.slot);
    let mut all = Vec::from_iter(others.map(|&(slot, point)| {
        let (straight, wraps) =
            (point - asker.position, space.contains(point) && space.contains(asker.position));
        let offset = if wraps { space.wrap.shortest(straight) } else { straight };
        ((offset.as_dvec3().length() as f32).min(f32::MAX), slot)
    }));
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all
}

#[test]
fn the_nearest_points_are_those_that_sorting_all_of_them_finds() {
    let plain = |found: Found| (found.distance(), found.slot());
    let mut index = PointIndex::default();
    for (layout, space) in (0..LAYOUTS).flat_map(|it| spaces().map(|space| (it, space))) {
        for count in [0, 1, 9, 70, 1_100] {
            let random = &mut Random::keyed(&[layout, count.into()]);
            let points =
                Vec::from_iter((0..count).rev().map(|it| (3 * it, point_of(layout, random))));
            index.rebuild(points.len(), points.iter().copied());
            let own = points.iter().map(|&(slot, position)| Asker { position, slot: Some(slot) });
            let strangers = (0..count / 4 + 1).map(|it| Asker {
                position: point_of([layout, 9][it as usize % 2], random),
                slot: None,
            });
            let (own, strangers) = (Vec::from_iter(own), Vec::from_iter(strangers));
            for askers in [&own[..], &own[..own.len() / 20], &strangers] {
                let checked = askers.iter().step_by(7);
                let sorted = Vec::from_iter(checked.map(|it| by_distance(&points, &space, it)));
                for k in [0, 1, 3, 8, 13, 32, 40] {
                    let radius = [f32::INFINITY, f32::INFINITY, 2.5, 0.0][random.below(4) as usize];
                    let lists = index.nearest_to_each(&space, askers, Quota { k, radius }, plain);
                    let lists = lists.unwrap();
                    assert_eq!(lists.iter().len(), askers.len());
                    for (list, all) in lists.iter().step_by(7).zip(&sorted) {
                        let expected = &all[..all.partition_point(|it| it.0 <= radius).min(k)];
                        assert_eq!(list, expected, "layout {layout}, {space:?}, {k} of {count}");
                    }
                }
            }
        }
    }
}

fn solid_at(center: Vec3, random: &mut Random) -> Solid {
    let size = [1e-4, 0.3, 0.3, 0.3, 1.0, 1.25, 1.25, 6.0][random.below(8) as usize];
    let mut half = Vec3::splat(size);
    half.y *= [1.0, 1.0, 1.0, 3.0, 1e4][random.below(5) as usize];
    // A stored rotation may be this far off unit length.
    let turned = Quat::from_scaled_axis(point_in(random, 3.0)) * random.uniform(0.9996..1.0004);
    let rotation = [turned, Quat::IDENTITY][random.below(2) as usize];
    Solid { center, shape: ShapeKind::ALL[random.below(3) as usize].sized(half, rotation) }
}

/// The distance, the slot and the normal.
fn first_of_all(
    solids: &[IndexedSolid],
    space: &WrappingBox,
    leg: &RayLeg,
    filter: &RayFilter,
) -> Option<(f32, u32, Vec3)> {
    let period = (space.max.as_dvec3() - space.min.as_dvec3())
        .map(|it| if it.is_finite() { it } else { 0.0 });
    let turns =
        (0..27).map(|it| DVec3::from([it / 9, it / 3 % 3, it % 3].map(|it| [0.0, 1.0, -1.0][it])));
    let wanted =
        solids.iter().filter(|it| it.layer & filter.mask != 0 && Some(it.slot) != filter.exclude);
    let hits = wanted.flat_map(|it| {
        let hits = turns.clone().filter_map(|turns| leg.cast(&it.solid, turns * period));
        hits.map(|hit| (hit.distance as f32, it.slot, hit.normal))
    });
    hits.min_by(|a, b| (a.0, a.1).partial_cmp(&(b.0, b.1)).unwrap())
}

#[test]
fn a_ray_hits_what_trying_every_image_of_every_solid_finds() {
    let (mut index, budget, mut outcomes) = (SolidIndex::default(), Budget::default(), [0; 3]);
    for (layout, space) in (0..LAYOUTS).flat_map(|it| spaces().map(|space| (it, space))) {
        for count in [0, 3, 20, 150] {
            let random = &mut Random::keyed(&[layout, count.into()]);
            let solids = Vec::from_iter((0..count).rev().map(|slot| IndexedSolid {
                slot,
                solid: solid_at(point_of(layout, random), random),
                layer: random.below(4) as u32,
            }));
            index.rebuild(|list| list.extend(&solids));
            for _ in 0..60 {
                let origin = point_of([layout, 0][random.below(2) as usize], random);
                let target = solids.get(random.below(150) as usize).map(|it| it.solid.center);
                let direction = match random.below(3) {
                    0 => point_in(random, 1.0).round(),
                    1 => target.map_or(Vec3::NEG_Y, |it| it * 0.5 - origin * 0.5),
                    _ => point_in(random, 1.0),
                };
                let Some(ray) = Ray::new(origin, direction) else { continue };
                let filter = RayFilter {
                    max_distance: [0.0, 2.5, 30.0, f32::MAX, f32::MAX][random.below(5) as usize],
                    mask: 1 + random.below(3) as u32,
                    exclude: Some(random.below(4) as u32),
                };
                let is_in_reach = |hit: &(f32, u32, Vec3)| hit.0 <= filter.max_distance;
                let space = if space.contains(origin) { space } else { WrappingBox::default() };
                let legs =
                    std::iter::successors(Some(RayLeg::first(ray, space)), RayLeg::next).take(3);
                for leg in legs.take_while(|it| it.start as f32 <= filter.max_distance) {
                    let found = index.first_on_leg(&leg, &filter, &mut budget.meter()).unwrap();
                    let found = found.map(|it| (it.distance(), it.slot, it.place.normal));
                    let expected = first_of_all(&solids, &space, &leg, &filter).filter(is_in_reach);
                    assert_eq!(
                        found.filter(is_in_reach),
                        expected,
                        "layout {layout}, {space:?}, {ray:?}"
                    );
                    outcomes[expected.map_or(0, |it| 1 + usize::from(it.0 > 0.0))] += 1;
                }
            }
        }
    }
    assert!(outcomes.iter().all(|count| *count > 500), "{outcomes:?}");
}
