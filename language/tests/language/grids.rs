//! The grid, its cells, and who stands in them.

use serde_json::json;

use crate::support::*;

#[test]
fn adjacent_gives_the_cells_round_one_row_by_row_at_any_size() {
    for (width, height) in [(1, 1), (2, 3), (7, 60), (127, 5), (128, 4), (300, 9)] {
        for (wraps, count) in [(true, 8), (true, 4), (false, 8), (false, 4)] {
            let source = format!(
                "type T {{ spare: Int; mark: Int; }} type U {{ mark: Int; }}
                 despawn(spawn());
                 grid({width}, {height}, {wraps}, T {{}}, U {{}});
                 system Mark of (t: T, u: U, place: Cell) {{ func start() {{ t.mark = place.x * 1000 + place.y; u.mark = -t.mark; }} }}
                 system Check of (t: T, place: Cell, me: Entity) {{ func start() {{
                   let mut found = 0; let mut truth = 0; t.mark = 0;
                   for n in adjacent[T, U]({count}) {{
                     found = (found * 31 + n.T.mark - n.U.mark + round(n.offset.x + 3 * n.offset.z)) % 1000003;
                     if n.entity != cell(place.x + round(n.offset.x), place.y + round(n.offset.z)) {{ print(me); }}
                   }}
                   for dy in -1..=1 {{ for dx in -1..=1 {{
                     let x = place.x + dx; let y = place.y + dy; let steps = abs(dx) + abs(dy);
                     let is_there = {wraps} || x >= 0 && x < {width} && y >= 0 && y < {height};
                     if is_there && steps > 0 && steps * 4 <= {count} {{
                       truth = (truth * 31 + 2 * (x % {width} * 1000 + y % {height}) + dx + 3 * dy) % 1000003;
                     }}
                   }} }}
                   if found != truth {{ print(place); }}
                 }} }}
                 print(count[Cell]());"
            );
            assert_eq!(
                output(&source, 0),
                (width * height).to_string(),
                "{width} by {height}, {wraps}, {count}"
            );
        }
    }
}

#[test]
fn entities_stand_in_cells() {
    let source = "
        type Soil { n: Int; } type Ant { n: Int; }
        grid(3, 2, false, Soil {});
        print(Bounds, cell(3, 0), cell_at(vec3(2.5, 7, -0.5)), cell_at(vec3(2.6, 0, 0)), get[Cell](cell(1, 1)));
        spawn(Transform { position: vec3(0.5, 0, 0.6) }, Ant { n: 1 }, Tag {});
        spawn(Transform { position: vec3(1.4, 0, 1.4) }, Ant { n: 2 });
        spawn(Transform { position: vec3(9, 0, 0) }, Ant { n: 3 });
        system Count of (soil: Soil, me: Entity) { func start() {
          for n in inside[Ant](me) { soil.n = soil.n * 10 + n.Ant.n; }
          if soil.n > 0 { print(me, soil.n); }
        } }
        system Look of (ant: Ant) { func start() {
          for n in adjacent(4) { print(ant.n, n.entity); }
          for n in adjacent[Ant](4) { print(n.entity); }
        } }";
    let bounds = "Bounds { min: [-0.5, 0, -0.5], max: [2.5, 0, 1.5], mode: clamp }";
    let expected =
        format!("{bounds} none 2 none Cell {{ x: 1, y: 1 }}|4 12|1 1|1 3|1 5|2 1|2 3|2 5");
    assert_eq!(output(source, 0), expected);
    assert_set_up_fails("cell(0, 0);", "the world has no grid");
}

#[test]
fn cells_never_move_go_or_change_their_components() {
    let grid = "type Soil { n: Int; } grid(2, 2, true, Soil {}); let c = cell(0, 0);";
    for (change, cause) in [
        ("despawn(c);", "cannot be despawned"),
        ("add(c, Tag {});", "gain or lose"),
        ("remove[Soil](c);", "gain or lose"),
        ("teleport(c, Vec3 {});", "gain or lose"),
        ("set(c, Cell { x: 1 });", "never changes"),
        ("spawn(Cell {});", "only by a program's `grid`"),
        ("add(spawn(), Cell {});", "only by a program's `grid`"),
        ("grid(1, 1, true);", "has a grid already"),
    ] {
        assert_set_up_fails(&format!("{grid} {change}"), cause);
    }
    assert_set_up_fails("grid(0, 1, true);", "from 1 to");
    assert_set_up_fails("grid(1, 1, true, Sphere {});", "both Cell and Transform");
    assert_refused("system S of (c: Cell) { func start() { c.x = 1; } }", "a `Cell` never changes");

    let mut world = start(grid);
    let (cell, before) = (id(&world, 0), world.hash());
    assert!(!world.despawn(cell));
    let state = world.state_mut();
    assert!(
        state.set(cell, "Cell", &json!({"x": 1}), false).is_err()
            && state.set(cell, "Tag", &json!(""), false).is_err()
    );
    assert!(state.remove(cell, "Soil").is_err() && state.spawn(&json!({"Cell": {}})).is_err());
    assert_eq!(world.hash(), before);
}

#[test]
fn cells_are_held_to_the_rules_between_components() {
    assert_set_up_fails("grid(3, 3, false, Force {});", "dynamic");
    assert_set_up_fails("grid(3, 3, false, Sphere {});", "Transform");
    assert_set_up_fails(
        "let a = spawn(); grid(3, 3, false, Joint { kind: \"ball\", a });",
        "Joint",
    );
}

#[test]
fn a_grid_that_is_made_after_others_have_gone_leaves_their_slots_free() {
    let source = "
        let gone = spawn();
        spawn();
        despawn(gone);
        grid(2, 2, false);
        print(cell(0, 0), cell(1, 1), alive(gone), get[Cell](cell(1, 0)));";
    assert_eq!(output(source, 0), "2 5 false Cell { x: 1, y: 0 }");
}
