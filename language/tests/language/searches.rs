//! `near`, `nearest`, `referring`, `contacts` and `raycast`, against all-against-all.

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::support::*;

/// Positions and radii are whole eighths of a metre, so that the truth is in whole numbers.
struct Crowd {
    sides: [i64; 3],
    wraps: bool,
    points: Vec<[i64; 3]>,
    radii: Vec<i64>,
    k: usize,
}

impl Crowd {
    fn new(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let sides = [(); 3].map(|()| [0, 8, 100, 256, 2000][random.usize(..5)]);
        let (count, wraps, spread) =
            ([1, 40, 300, 2500][random.usize(..4)], random.bool(), random.u32(..4));
        let point = |_| {
            sides.map(|side| match spread {
                0 => random.i64(0..=side.min(2)),
                // Some are outside the bounds, and have no short way round.
                1 if random.u32(..9) == 0 => random.i64(-20..=side + 20),
                _ => random.i64(0..=side),
            })
        };
        let points = Vec::from_iter((0..count).map(point));
        let radius = [0, 1, 5, 40, 127, 1999][random.usize(..6)];
        let is_shared = random.bool();
        let radii =
            (0..count).map(|_| if is_shared { radius } else { random.i64(0..=radius) }).collect();
        Self { sides, wraps, points, radii, k: [0, 1, 7, 50][random.usize(..4)] }
    }

    /// Every third entity is no `Mark`, and is not to be found. Its systems note a count, a sum of
    /// slots, a sum of squared distances and the order of the nearest.
    fn source(&self, is_parallel: bool) -> String {
        let metres = |at: &[i64; 3]| format!("vec3({}, {}, {}) / 8", at[0], at[1], at[2]);
        let spawns = self.points.iter().zip(&self.radii).enumerate().map(|(slot, (at, radius))| {
            let mark =
                if slot % 3 == 2 { String::new() } else { format!("Mark {{ slot: {slot} }}") };
            format!(
                "spawn(Transform {{ position: {} }}, It {{ radius: {radius} / 8 }}, {mark});\n",
                metres(at)
            )
        });
        let is_shared = self.radii.iter().all(|it| *it == self.radii[0]);
        let (radius, k) =
            (if is_shared { format!("{} / 8", self.radii[0]) } else { "it.radius".into() }, self.k);
        let note = "it.count += 1; it.slots += n.Mark.slot; it.squares += round(n.offset.dot(n.offset) * 64);
            if n.distance != offset(pose.position, get[Transform](n.entity).position).length() { it.count = -1; }";
        let order = "it.order = (it.order * 31 + n.Mark.slot + 1) % 1000003;";
        let system = match is_parallel {
            true => format!(
                "of (it: It, pose: Transform) {{ func start() {{
                   for n in near[Mark]({radius}) {{ {note} }}
                   for n in nearest[Mark]({k}, {radius}) {{ {order} }} }} }}"
            ),
            false => format!(
                "{{ func start() {{ for e in query[It]() {{ let mut it = get[It](e); let pose = get[Transform](e);
                   for n in near[Mark](pose.position, {radius}) {{ {note} }}
                   for n in nearest[Mark](pose.position, {k}, {radius}) {{ {order} }}
                   set(e, it); }} }} }}"
            ),
        };
        format!(
            "type It {{ radius: Number; count: Int; slots: Int; squares: Double; order: Int; }} type Mark {{ slot: Int; }}
             set(Bounds {{ min: Vec3 {{}}, max: {}, mode: {:?} }});\n{}system Look {system}",
            metres(&self.sides),
            if self.wraps { "wrap" } else { "clamp" },
            String::from_iter(spawns)
        )
    }

    fn truth(&self, asker: usize, is_left_out: bool) -> Json {
        let is_inside = |at: &[i64; 3]| {
            (0..3).all(|it| self.sides[it] == 0 || (0..=self.sides[it]).contains(&at[it]))
        };
        let from = &self.points[asker];
        let others = self
            .points
            .iter()
            .enumerate()
            .filter(|(slot, _)| slot % 3 != 2 && (*slot != asker || !is_left_out));
        let squares = others.map(|(slot, to)| {
            let wraps = |axis: usize| {
                self.wraps && self.sides[axis] > 0 && is_inside(from) && is_inside(to)
            };
            let gaps = (0..3).map(|axis| (axis, (to[axis] - from[axis]).abs()));
            let gaps = gaps
                .map(|(axis, gap)| if wraps(axis) { gap.min(self.sides[axis] - gap) } else { gap });
            (gaps.map(|it| it * it).sum::<i64>(), slot as i64)
        });
        let mut found = Vec::from_iter(squares.filter(|it| it.0 < self.radii[asker].pow(2)));
        found.sort_unstable();
        let order =
            found.iter().take(self.k).fold(0, |order, it| (order * 31 + it.1 + 1) % 1_000_003);
        let (squares, slots): (Vec<i64>, Vec<i64>) = found.into_iter().unzip();
        json!([slots.len(), slots.iter().sum::<i64>(), squares.iter().sum::<i64>() as f64, order])
    }
}

#[test]
fn near_and_nearest_equal_all_against_all() {
    for (seed, crowd) in (0..120).map(|seed| (seed, Crowd::new(seed))) {
        for is_parallel in [true, false] {
            let source = crowd.source(is_parallel);
            let world = start(&source);
            for (asker, id) in world.entities().enumerate() {
                let it = &world.state().get(id).unwrap().to_json()["It"];
                let found = json!([it["count"], it["slots"], it["squares"], it["order"]]);
                assert_eq!(
                    found,
                    crowd.truth(asker, is_parallel),
                    "seed {seed}, {is_parallel}, slot {asker}"
                );
            }
            if is_parallel && crowd.points.len() <= 300 {
                output(&source, 0);
            }
        }
    }
}

#[test]
fn a_heap_past_the_limit_is_a_fault_and_a_bad_radius_names_its_line() {
    let heap = "type T { n: Int; } for i in 0..60000 { spawn(Transform {}, T {}); }
        system Look of (t: T) { func frame(dt: Number) { for n in SEARCH { break; } } }";
    for (search, cause) in [
        ("near[T](1)", "would test over 1319501824 pairs"),
        ("nearest[T](1, 1)", "would test over 1319501824 pairs"),
        ("near[T](-1)", "m.kj:2:58: a search needs a finite point and a radius of 0 or more"),
        ("nearest[T](-1, 1)", "cannot find -1 entities"),
    ] {
        assert_has(first_fault(&heap.replace("SEARCH", search)), cause);
    }
}

#[test]
fn sequential_searches_follow_every_move_birth_and_death() {
    let source = "
        type T { friend: Entity; } type Soil {}
        grid(12, 9, true, Soil {});
        func anywhere() -> Vec3 { vec3(random(-0.5, 11.5), 0, random(-0.5, 8.5)) }
        let mut wrong = 0; let mut seen = 0;
        for round in 0..3000 {
          let all = query[T]();
          let e = if all.len() > 0 { all[random_int(0, all.len())] } else { none };
          match if e == none { 0 } else { random_int(0, 8) } {
            0 | 1 | 2 => spawn(Transform { position: anywhere() }, T { friend: e }),
            3 => despawn(e),
            4 => teleport(e, anywhere()),
            5 => if has[Transform](e) { bind[Transform](e).position.x = anywhere().x; },
            6 => remove[Transform](e),
            _ => bind[T](e).friend = all[0],
          }
          let point = anywhere(); let place = cell_at(point);
          let mut found: List[Entity] = []; let mut truth: List[Entity] = [];
          for n in near[T](point, 2) { found.push(n.entity); }
          for n in inside[T](place) { found.push(n.entity); }
          for n in referring[T.friend](e) { found.push(n.entity); }
          for o in query[T, Transform]() { if offset(point, get[Transform](o).position).length() < 2 { truth.push(o); } }
          for o in query[T, Transform]() { if cell_at(get[Transform](o).position) == place { truth.push(o); } }
          for o in query[T]() { if get[T](o).friend == e { truth.push(o); } }
          seen += found.len();
          if text(found) != text(truth) { wrong += 1; }
        }
        print(wrong, seen > 50000);
        let mut rounds = 0; let before = count[T, Transform]();
        for n in near[T](Vec3 {}, 99) { despawn(n.entity); spawn(Transform {}, n.T); rounds += 1; }
        print(rounds == before);";
    assert_eq!(output(source, 0), "0 true|true");
}

#[test]
fn a_node_finds_its_links_by_slot() {
    let source = "
        type Node { weight: Int; } type Link { from: Entity; to: Entity; weight: Int; }
        let gone = spawn(); despawn(gone);
        let a = spawn(Node {}); let b = spawn(Node {});
        spawn(Link { from: b, to: a, weight: 1 }, Tag {}); spawn(Link { from: a, to: b, weight: 2 });
        spawn(Link { from: b, to: gone, weight: 3 }); spawn(Link { from: b, to: a, weight: 4 });
        system Weigh of (node: Node, me: Entity) { func start() {
          for n in referring[Link.to](me) { node.weight = node.weight * 10 + n.Link.weight; }
          for n in referring[Link.to](gone) { node.weight = node.weight * 10 + n.Link.weight; }
          print(node.weight);
        } }";
    assert_eq!(output(source, 0), "143|23");
    assert_refused(
        &source.replace("Link.to](me)", "Link.weight](me)"),
        "expected `Entity`, found `Int`",
    );
}

#[test]
fn a_ball_feels_the_floor_and_sees_it() {
    let source = "
        let floor = spawn(Transform { position: Vec3 { y: -0.5 } }, Box { size: vec3(9, 1, 9) }, RigidBody { kind: \"fixed\" });
        spawn(Transform { position: Vec3 { y: 0.5 } }, Sphere { radius: 0.5 }, RigidBody {});
        system Feel of (pose: Transform, me: Entity) { func frame(dt: Number) {
          for c in contacts() { print(me, c.entity, round(c.normal.y), abs(c.depth) < 0.01); }
          let below = raycast(pose.position, Vec3 { y: -2 }, 3);
          if tick() == 1 { print(below.entity, below.distance, below.normal); }
        } }
        print(raycast(Vec3 { y: 4 }, Vec3 { y: -1 }, 9).distance);";
    assert_eq!(output(source, 2), "3|none 3 [0, 0, 0]|0 0.5 [0, 1, 0]|0 1 1 true|1 0 -1 true");
}

#[test]
fn points_are_held_by_the_bounds_and_sequential_code_has_no_asker() {
    let show = "print(held(vec3(11, 5, -1)), offset(vec3(1, 0, 1), vec3(9, 0, 4)));";
    let bounds = |mode| {
        format!("set(Bounds {{ min: Vec3 {{}}, max: vec3(10, 0, 10), mode: {mode:?} }}); {show}")
    };
    let source = [show.into(), bounds("wrap"), bounds("clamp")].concat();
    assert_eq!(
        output(&source, 0),
        "[11, 5, -1] [8, 0, 3]|[1, 0, 9] [-2, 0, 3]|[10, 0, 0] [8, 0, 3]"
    );
    for call in [
        "for n in near(1) {}",
        "for n in adjacent(4) {}",
        "for c in contacts() {}",
        "claim(none);",
        "won();",
    ] {
        assert_refused(call, "sequential code comes here");
    }
    assert_refused("let all = near[Tag](1);", "stands only in a `for`");
}

#[test]
fn a_second_despawn_does_not_hide_the_slots_next_entity() {
    let source = "
        type A {}
        func seen() -> Int { let mut all = 0; for n in near[A](Vec3 {}, 5) { all += 1; } ret all; }
        let first = spawn(A {}, Transform {});
        print(seen());
        despawn(first);
        spawn(A {}, Transform {});
        despawn(first);
        print(seen());";
    assert_eq!(output(source, 0), "1|1");
}

#[test]
fn an_offset_of_zero_has_one_sign_whoever_else_is_asking() {
    for other in [20, 49] {
        let source = format!("
            type A {{}} type B {{}}
            set(Bounds {{ min: vec3(-50, -50, -50), max: vec3(50, 50, 50) }});
            for x in [0, {other}] {{ spawn(A {{}}, Transform {{ position: vec3(x, 0, 0) }}); }}
            spawn(B {{}}, Transform {{ position: vec3(1, 0, 0) * -1.0 }});
            spawn(B {{}}, Transform {{ position: vec3(-49, 9, 0) }});
            for n in near[B](Vec3 {{}}, 3) {{ print(atan2(n.offset.z, n.offset.x) > 0); }}
            system S of (a: A) {{ func start() {{ for n in near[B](3) {{ print(atan2(n.offset.z, n.offset.x) > 0); }} }} }}");
        assert_eq!(output(&source, 0), "true|true");
    }
}

#[test]
fn rays_between_edits_pay_only_for_colliders_that_have_changed() {
    let source = "
        type A { clear: Number; }
        grid(500, 500, false);
        spawn(Transform { position: Vec3 { x: 5 } }, Sphere {}, Collider {});
        for i in 0..20_000 { spawn(A {}); }
        for a in query[A]() { bind[A](a).clear = raycast(Vec3 {}, Vec3 { x: 1 }, 9).distance; }
        print(get[A](query[A]()[19_999]).clear);";
    assert_eq!(output(source, 0), "4.5");
}
