//! Entities, resources, events, controls and calls.

use serde_json::{Value as Json, json};
use throng_engine::Setup;
use throng_language::Program;

use crate::support::*;

#[test]
fn components_are_added_read_changed_and_removed() {
    let source = "
        type A { n: Int = 1; func set(n: Int) { self.n = n; } } type B {}
        let a = spawn(A {}); let b = spawn(B {}, A { n: 2 });
        let held = bind[A](a);
        held.n += 10; add(a, B {}); held.set(held.n * 2); remove[B](b);
        print(get[A](a), has[B](a), has[B](b), query[A](), count[A, B]());
        despawn(a); despawn(a); despawn(none);
        let c = spawn(A {});
        print(alive(a), alive(c), a == c, has[A](a), alive(none), query[A]() .len());";
    assert_eq!(output(source, 0), "A { n: 22 } true false [0, 1] 1|false true false false false 2");
    assert_set_up_fails("type A {}\nlet e = spawn();\nget[A](e);", "m.kj:3:1: entity 0 has no A");
    assert_set_up_fails("type A {} set(spawn(), A {});", "entity 0 has no A");
    assert_set_up_fails("type A {} get[A](none);", "the entity is `none`");
}

#[test]
fn the_engines_types_have_their_wire_forms_and_their_rules_wait_for_the_end() {
    let world = start(
        "let e = spawn(RigidBody { kind: \"fixed\" }, Tag { text: \"wall\" });
         add(e, Box { size: vec3(1, 2, 3) });
         add(e, Collider { mask: 0xffffffff });
         let turned = spawn(Transform { rotation: Vec3 { y: 0.5 } });
         bind[Transform](turned).rotation.x += 0.25;
         set(Bounds { min: vec3(-9, -9, -9), max: vec3(9, 9, 9), mode: \"wrap\" });",
    );
    let wall = entity(&world, 0);
    assert_eq!((&wall["Tag"], &wall["RigidBody"]["kind"]), (&json!("wall"), &json!("fixed")));
    assert_eq!(wall["Collider"]["mask"], u32::MAX);
    assert!(wall["Transform"].is_object() && wall["Material"].is_object());
    assert_eq!(entity(&world, 1)["Transform"]["rotation"], json!([0.25, 0.5, 0.0]));
    assert_eq!(world.state().resource("Bounds").unwrap().to_json()["mode"], "wrap");

    assert_set_up_fails("\nspawn(Sphere {}, Box {});", "m.kj:2:1");
    assert_set_up_fails("spawn(Sphere { radius: -1 });", "Sphere.radius");
    let body = "let e = spawn(Transform {}, Sphere {}, RigidBody {});";
    assert_set_up_fails(&format!("{body} bind[Transform](e).position.y = 1;"), "teleport");
    start(
        "let e = spawn(Sphere {}); add(e, RigidBody {}); add(e, Transform { position: vec3(0, 5, 0) });",
    );
    let moved = start(&format!("{body} teleport(e, vec3(1, 2, 3));"));
    assert_eq!(entity(&moved, 0)["Transform"]["position"], json!([1.0, 2.0, 3.0]));
}

#[test]
fn a_programs_names_win_and_the_scenarios_types_are_absent() {
    assert_refused("type Box {}", "the engine has a `Box` of its own");
    assert_refused("spawn(Boid {});", "there is no type `Boid`");
    let world = start(
        "type Unit { hp: Int = 3; } type Joint { stiff: Bool; } func sqrt(x: Int) -> Int { x }
         func f() -> Res[Unit, DataError] { Ok(()) }
         spawn(Unit { hp: sqrt(9) }, Joint {});",
    );
    assert_eq!(entity(&world, 0), json!({"Unit": {"hp": 9}, "Joint": {"stiff": false}}));
}

#[test]
fn a_world_holds_64_types_of_a_programs_own() {
    let types =
        (0..64).map(|n| format!("type T{n} {{ v: [Int; {}]; }} add(e, T{n} {{}});", 1 + n % 9));
    let world = start(&format!("let e = spawn();{}", String::from_iter(types)));
    assert_eq!(entity(&world, 0).as_object().unwrap().len(), 64);
}

const LAMP: &str = "
    type Lamp {
      level: Number;
      func raise() -> Res[Unit, DataError] {
        self.level += 1; spawn(); print(\"raised\");
        if self.level > 10 { ret Err(\"too bright\"); }
        ret Ok(());
      }
      func set(level: Number) -> Res[Unit, DataError] { self.level = level; ret Ok(()); }
    }
    let lamp = spawn(Lamp {});
    spawn(Button { label: \"Up\", action: bind[Lamp](lamp).raise });
    spawn(Slider { label: \"Level\", max: 20, action: bind[Lamp](lamp).set });";

#[test]
fn a_bound_action_reads_afresh_rolls_back_and_fails_once_its_entity_is_gone() {
    let mut world = start(LAMP);
    let [lamp, button, slider] = [0, 1, 2].map(|nth| id(&world, nth));
    assert_eq!(
        entity(&world, 1)["Button"],
        json!({"label": "Up", "action": "Lamp.raise", "target": 0})
    );
    world.invoke(slider, Some(9.0)).unwrap();
    world.invoke(button, None).unwrap();
    assert_eq!(entity(&world, 0)["Lamp"]["level"], 10.0);
    assert_eq!(printed(&mut world), "raised\n");

    let before = world.hash();
    assert_has(world.invoke(button, None).unwrap_err(), "m.kj:6:34: too bright");
    assert_eq!((world.hash(), printed(&mut world)), (before, String::new()));

    world.despawn(lamp);
    let before = world.hash();
    assert!(world.invoke(button, None).is_err() && world.invoke(slider, Some(1.0)).is_err());
    assert_eq!(world.hash(), before);
}

#[test]
fn a_control_takes_only_a_function_of_its_own_signature() {
    let cause = "a button's action takes nothing and a slider's a `Number`";
    assert_refused(&LAMP.replace("(lamp).raise", "(lamp).set"), cause);
    assert_refused(&LAMP.replace("(lamp).set", "(lamp).raise"), cause);
    assert_refused(&LAMP.replace("bind[Lamp](lamp).raise", "\"Lamp.raise\""), "without quotes");
}

#[test]
fn a_call_takes_and_gives_json_and_is_one_transaction() {
    let mut world = start(
        "enum Size { Small, Large } type Order { size: Size; at: Vec3; by: Entity; }
         func place(order: Order, copies: List[Int]) -> Res[List[Order], DataError] {
           let mut placed = [];
           for n in copies { placed.push(Order { by: spawn(order), ..order }); div(1, n); }
           Ok(placed)
         }
         func draw() -> Number { random() }
         export place, draw;",
    );
    let order = json!({"size": "Large", "at": [1, 2, 3]});
    let placed = json!([{"size": "Large", "at": [1.0, 2.0, 3.0], "by": 0}]);
    assert_eq!(call(&mut world, "place", json!({"copies": [1], "order": order})), placed);
    let before = world.hash();
    for (name, arguments, cause) in [
        ("place", json!([order, [1, 0]]), "m.kj:4:"),
        ("place", json!([order]), "place(order: Order, copies: List[Int])"),
        ("place", json!([{"size": "Huge"}, []]), "args: order: size"),
        ("place", json!([order, [1.5]]), "expected Int, got 1.5"),
        ("plac", Json::Null, "did you mean"),
    ] {
        assert_has(Program::call(&mut world, name, &arguments).err().unwrap(), cause);
    }
    assert_eq!(world.hash(), before);
    assert_ne!(call(&mut world, "draw", Json::Null), call(&mut world, "draw", Json::Null));
}

#[test]
fn flags_act_before_the_top_level() {
    let program = compile(
        "resource R { n: Int = 1; } print(R.n, requested_count(5), random_int(0, 1000000));",
    );
    let said = |setup: Setup| printed(&mut program.start(&setup).unwrap());
    let (setup, mut reseeded) = (Setup::new("").count(7).set("R.n", 2), Setup::new(""));
    reseeded.seed = 2;
    assert!(said(setup).starts_with("2 7 ") && said(Setup::new("")).starts_with("1 5 "));
    assert_eq!(said(Setup::new("")), said(Setup::new("")));
    assert_ne!(said(Setup::new("")), said(reseeded));
}
