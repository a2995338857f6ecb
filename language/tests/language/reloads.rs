//! New code on old entities, and programs in saves.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use throng_engine::{Catalog, World};
use throng_language::{Program, Reloaded};

use crate::support::*;

const OLD: &str = "
    enum Mood { Calm, Cross, Glad }
    type Fish { size: Int = 1; mood: Mood; name: String; }
    resource Pond { depth: Number = 1; }
    const STEP = 1;
    let label = \"old\";
    despawn(spawn());
    let pet = spawn(Fish { mood: Mood.Cross, name: text(\"fish \", 1) });
    Pond.depth = 5;
    system Grow of (fish: Fish) { func frame(dt: Number) { fish.size += STEP; } }
    func show() -> String { text(label, \" \", get[Fish](pet), \" \", Pond.depth) }
    export show;";

fn reload(changes: &[(&str, &str)], force: bool) -> throng_engine::Result<Reloaded> {
    let mut world = start(OLD);
    world.step().unwrap();
    let source = changes.iter().fold(OLD.to_owned(), |it, (old, new)| it.replace(old, new));
    compile(&source).take_over(&world, force)
}

#[test]
fn fields_and_variants_match_by_name_constants_change_and_lets_stay() {
    let changes = [
        ("size: Int = 1; mood: Mood;", "mood: Mood; age: Int = 7; size: Number;"),
        ("Calm, Cross, Glad", "Cross, Calm"),
        ("STEP = 1", "STEP = 0.5"),
        ("\"old\"", "\"new\""),
    ];
    let Reloaded { mut world, notes } = reload(&changes, false).unwrap();
    world.step().unwrap();
    let shown = "old Fish { mood: Cross, age: 7, size: 2.5, name: \"fish 1\" } 5";
    assert_eq!((call(&mut world, "show", Json::Null), world.tick()), (json!(shown), 2));
    assert_has(notes.concat(), "`let label` keeps its old value");
}

#[test]
fn a_change_that_would_lose_data_needs_force() {
    for (changes, lost) in [
        (&[("name: String;", ""), (", name: text(\"fish \", 1)", "")][..], "Fish.name"),
        (&[("Cross", "Angry")], "Fish.mood"),
        (&[("Fish", "Carp")], "Fish"),
        (&[("depth", "width")], "Pond.depth"),
    ] {
        assert_has(reload(changes, false).err().unwrap(), &format!("lose the values of {lost};"));
        let Reloaded { world, notes } = reload(changes, true).unwrap();
        assert_has(notes.concat(), lost);
        assert_eq!(world.len(), 1);
    }
}

#[test]
fn the_same_source_changes_nothing_not_even_in_a_pile_of_bodies() {
    let source = "spawn(Box { size: vec3(9, 1, 9) }, RigidBody { kind: \"fixed\" });
        for i in 1..20 { spawn(Transform { position: vec3(random(), i, 0) }, Box {}, RigidBody {}); }";
    let (mut plain, mut reloaded) = (start(source), start(source));
    for _ in 0..90 {
        plain.step().unwrap();
        reloaded.step().unwrap();
        reloaded = compile(source).take_over(&reloaded, false).unwrap().world;
    }
    assert!(plain.contact_count() > 0);
    assert_eq!(plain.hash(), reloaded.hash());
}

#[test]
fn a_save_holds_the_source_and_the_lets() {
    let mut world = start(&format!(
        "{OLD} let table: List[List[Double]] = [[0.1], []]; func get() -> Double {{ table[0][0] }} export get;"
    ));
    let mut save = Vec::new();
    world.snapshot().write_to(&mut save).unwrap();
    let mut loaded = Program::load(Arc::new(Catalog::builtin()), &save, 100).unwrap();
    for world in [&mut world, &mut loaded] {
        world.step().unwrap();
        assert_eq!(call(world, "get", Json::Null), 0.1);
    }
    assert_eq!(call(&mut loaded, "show", Json::Null), call(&mut world, "show", Json::Null));
    assert_eq!(loaded.hash(), world.hash());
    assert_has(World::load(Catalog::builtin(), &save, 100).err().unwrap(), "holds a program");
}

#[test]
fn a_let_is_converted_or_needs_force_and_what_is_not_run_again_is_noted() {
    let old = "const N = 1; let twice = N * 2; let pair = [spawn(), spawn()]; let drawn = random_int(0, 99); print(drawn);";
    let reload = |from, to, force| compile(&old.replace(from, to)).take_over(&start(old), force);
    assert_has(
        reload("spawn()]", "spawn(), spawn()]", false).err().unwrap(),
        "lose the value of `let pair`",
    );
    assert_eq!(reload("spawn()]", "spawn(), spawn()]", true).unwrap().world.len(), 5);
    assert_eq!(reload("drawn =", "drawn: Number =", false).unwrap().notes, [""; 0]);
    assert_has(
        reload("N = 1", "N = 5", false).unwrap().notes.concat(),
        "`let twice` keeps its old value",
    );
    assert_has(
        reload("print(drawn)", "spawn()", false).unwrap().notes.concat(),
        "only a reset runs them",
    );
}
