//! The example models, beside the scenarios that they copy.

use serde_json::Value as Json;
use throng_engine::{Catalog, Setup, World};
use throng_language::EXAMPLES;

use crate::support::*;

fn started(name: &str) -> World {
    example(name).start(&Setup::new("")).unwrap()
}

/// But for the names of actions, and the last digits.
fn is_alike(a: &Json, b: &Json) -> bool {
    match (a, b) {
        (Json::Object(a), Json::Object(b)) => {
            let mut compared =
                a.iter().filter(|(key, _)| !["action", "target"].contains(&key.as_str()));
            a.len() == b.len() && compared.all(|(key, it)| is_alike(it, &b[key]))
        }
        (Json::Array(a), Json::Array(b)) => a.iter().zip(b).all(|(a, b)| is_alike(a, b)),
        _ => a.as_f64().zip(b.as_f64()).map_or(a == b, |(a, b)| (a - b).abs() < 1e-5),
    }
}

#[test]
fn every_file_of_models_is_an_example_and_in_the_gallery() {
    let files = repository().join("models").read_dir().unwrap().map(|it| it.unwrap().file_name());
    let mut names =
        Vec::from_iter(files.filter_map(|it| Some(it.to_str()?.strip_suffix(".kj")?.to_owned())));
    names.retain(|name| EXAMPLES.iter().all(|it| it.name != name || !it.about().ends_with('.')));
    assert_eq!(names, [""; 0]);
    let gallery = std::fs::read_to_string(repository().join("docs/gallery.md")).unwrap();
    EXAMPLES.iter().for_each(|it| assert_has(&gallery, &format!("(../models/{}.kj)", it.name)));
}

#[test]
fn spinners_and_jump_do_what_their_scenarios_do() {
    let controls =
        [("spinners", &[(3, None), (5, None), (6, Some(40.0))][..]), ("jump", &[(2, None)])];
    for (name, controls) in controls {
        let mut worlds =
            [started(name), World::new(Catalog::builtin(), &Setup::new(name)).unwrap()];
        for world in &mut worlds {
            (0..70).for_each(|_| world.step().unwrap());
            controls.iter().for_each(|(nth, value)| world.invoke(id(world, *nth), *value).unwrap());
            (0..20).for_each(|_| world.step().unwrap());
        }
        assert_eq!(worlds[0].len(), worlds[1].len());
        for nth in 0..worlds[0].len() {
            let [ours, theirs] = worlds.each_ref().map(|it| entity(it, nth));
            assert!(is_alike(&ours, &theirs), "{name}:\n{ours}\n{theirs}");
        }
    }
}

#[test]
fn the_counter_counts_and_the_kettle_cools_by_newtons_law() {
    let mut counter = started("counter");
    (0..3).for_each(|_| counter.invoke(id(&counter, 1), None).unwrap());
    counter.invoke(id(&counter, 2), Some(2.5)).unwrap();
    assert_eq!(call(&mut counter, "clicks", Json::Null), 3);
    assert_eq!(entity(&counter, 0)["Counter"]["value"], 2.5);

    let mut kettle = started("kettle");
    (0..600).for_each(|_| kettle.step().unwrap());
    let degrees = entity(&kettle, 0)["Kettle"]["degrees"].as_f64().unwrap();
    assert!((degrees - (20.0 + 80.0 / 1f64.exp())).abs() < 0.05, "{degrees}");
}

#[test]
fn a_style_with_a_question_mark_at_every_step_runs() {
    let source = "
        type Spinner {
          angle: Number = 0; speed: Number = 60;
          func advance(dt: Number) -> Res[Vec3, DataError] {
            self.angle = (self.angle + (self.speed * dt)?)?;
            let x = (self.angle / 2)?;
            ret Ok(Vec3 { y: self.angle, x: x });
          }
          func reverse() -> Res[Unit, DataError] { self.speed = (-self.speed / 2)?; ret Ok(()); }
        }
        func reverse() -> Res[Unit, DataError] {
          for item in query[Spinner]() { let mut s = get[Spinner](item); s.reverse()?; set(item, s); }
          ret Ok(());
        }
        spawn(Transform {}, Spinner {});
        spawn(Button { label: \"Reverse\", action: reverse });
        system Spin of (spinner: Spinner, pose: Transform) {
          func frame(dt: Number) -> Res[Unit, DataError] { pose.rotation = spinner.advance(dt)?; ret Ok(()); }
        }";
    let mut world = start(source);
    world.step().unwrap();
    world.invoke(id(&world, 1), None).unwrap();
    world.step().unwrap();
    assert!(is_alike(
        &entity(&world, 0)["Transform"]["rotation"],
        &serde_json::json!([0.25, 0.5, 0])
    ));
}
