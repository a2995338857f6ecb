//! Types that are made from a description, held against derived ones that say the same.

use crate::support::*;
use serde_json::{Value as Json, json};
use std::sync::Arc;
use throng::internal::*;
use throng::*;

/// Boils water.
#[derive(Clone, Reflect)]
#[throng(check = Kettle::check)]
struct Kettle {
    /// In Celsius.
    #[throng(range = 0.0..=100.0)]
    degrees: f32,
    #[throng(new_column)]
    mode: Mode,
    label: String,
    tint: Color,
    owner: Option<EntityId>,
    tilt: Quat,
    #[throng(new_column)]
    log: [Boil; 2],
    is_full: bool,
}

#[derive(Clone, Copy, Reflect)]
enum Mode {
    Off,
    On,
}

#[derive(Clone, Copy, Reflect)]
struct Boil {
    seconds: f64,
    cups: i32,
}

#[derive(Clone, Copy, Default, Reflect)]
struct Room {
    #[throng(required)]
    kettles: u32,
}

#[derive(Clone, Copy, Default, Reflect)]
struct Whistled;

impl Default for Kettle {
    fn default() -> Self {
        Self {
            degrees: 20.0,
            mode: Mode::Off,
            label: "new".into(),
            tint: Color::from_hex(0xff0000),
            owner: None,
            tilt: Quat::IDENTITY,
            log: [Boil { seconds: 0.0, cups: -1 }; 2],
            is_full: false,
        }
    }
}

impl Kettle {
    fn check(&self) -> Result<(), String> {
        if self.label.is_empty() { Err("it needs a label".into()) } else { Ok(()) }
    }
}

fn definition(description: Json) -> Definition {
    serde_json::from_value(description).unwrap()
}

fn defined() -> Catalog {
    let boil = json!({"struct": [{"name": "seconds", "type": "f64"}, {"name": "cups", "type": "i32", "default": -1}]});
    let mut kettle = definition(json!({"name": "Kettle", "about": "Boils water.", "fields": [
        {"name": "degrees", "about": "In Celsius.", "type": "f32", "default": 20, "range": [0, 100]},
        {"name": "mode", "type": {"enum": ["Off", "On"]}, "new_column": true},
        {"name": "label", "type": "string", "default": "new"},
        {"name": "tint", "type": "color", "default": "red"},
        {"name": "owner", "type": "optional_entity"},
        {"name": "tilt", "type": "rotation"},
        {"name": "log", "type": {"array": [boil, 2]}, "new_column": true},
        {"name": "is_full", "type": "bool"},
    ]}));
    kettle.check = Some(Arc::new(|kettle| match kettle.to_json()["label"] == "" {
        true => Err("it needs a label".into()),
        false => Ok(()),
    }));
    let room =
        json!({"name": "Room", "fields": [{"name": "kettles", "type": "u32", "required": true}]});
    let mut catalog = Catalog::new();
    catalog.define(TypeKind::Component, &kettle).unwrap();
    catalog.define(TypeKind::OptionalResource, &definition(room)).unwrap();
    catalog.define(TypeKind::Event, &definition(json!({"name": "Whistled"}))).unwrap();
    catalog
}

fn derived() -> Catalog {
    let mut catalog = Catalog::new();
    catalog.component::<Kettle>().optional_resource::<Room>().event::<Whistled>();
    catalog
}

fn kitchen(mut catalog: Catalog) -> World {
    catalog.system("heat", |tick| {
        tick.for_each_lanes(&[], &["Kettle.degrees"], |[], [it]| *it += Lanes::ONE)
    });
    let mut world = World::new(catalog, &Setup::new("empty")).unwrap();
    for (count, mode, degrees) in
        [(3000, "On", json!(90)), (2000, "Off", json!({"$uniform": [0, 50]}))]
    {
        let kettle = json!({"Kettle": {"mode": mode, "degrees": degrees, "tilt": [0, 1, 0]}});
        world
            .state_mut()
            .spawn_many(count, kettle.as_object().unwrap(), None, Provenance::New)
            .unwrap();
    }
    world.state_mut().set_resource("Room", &json!({"kettles": 5000})).unwrap();
    world
}

#[test]
fn one_is_spawned_filtered_summarised_saved_and_reloaded() {
    let mut world = kitchen(defined());
    run(&mut world, 5);
    let query = StatsQuery::new(
        &["Kettle.degrees", "Kettle.mode"],
        Selector::matching("Kettle.degrees > 60"),
    );
    for world in [&world, &reloaded(&world)] {
        let fields = json!(Stats::of(world.state(), &query).unwrap().fields);
        assert_eq!(
            fields["Kettle.degrees"],
            json!({"count": 3000, "min": 95.0, "max": 95.0, "mean": 95.0})
        );
        assert_eq!(fields["Kettle.mode"]["values"], json!({"On": 3000}));
        assert_eq!(world.state().resource("Room").unwrap().to_json(), json!({"kettles": 5000}));
    }
    run(&mut world, 5);
    let boiling = world.hash();
    let fault = world.step().unwrap_err();
    assert!(fault.message.contains("Kettle.degrees") && world.hash() == boiling, "{fault}");
}

#[test]
fn the_printed_text_of_a_value_is_that_of_its_datum() {
    let mut world = kitchen(derived());
    let (state, log) =
        (world.state_mut(), json!([{"seconds": 0.1}, {"seconds": -1e300, "cups": 3}]));
    let empty = state.spawn(&json!({})).unwrap();
    let kettle = json!({"label": "\"é\n,", "owner": empty, "tilt": [0.1, 1, -0.0], "log": log});
    let transform = json!({"position": [-0.0, 1e-7, 1.1], "scale": [1, 2, 1e4]});
    let full = state.spawn(&json!({"Kettle": kettle, "Transform": transform, "Tag": ""})).unwrap();
    for entity in [empty, full] {
        let expected = serde_json::to_string(&state.get(entity).unwrap()).unwrap();
        assert_eq!(String::from_utf8(state.print(entity).unwrap().0).unwrap(), expected);
    }
}

#[test]
fn one_has_the_schema_the_hash_the_saves_and_the_refusals_of_its_derived_twin() {
    let [mut defined, mut derived] = [defined(), derived()].map(kitchen);
    let [ours, theirs] = [&mut defined, &mut derived].map(|world| {
        run(world, 2);
        let first = world.entities().next().unwrap();
        let state = world.state_mut();
        state.subscribe("", None, 10).unwrap();
        state.send_json("Whistled", &json!({})).unwrap();
        state.set_resource("Room", &Json::Null).unwrap();
        let edits = [
            json!({"label": ""}),
            json!({"degrees": 101}),
            json!({"mode": "of"}),
            json!({"owner": 7}),
        ];
        let set = |edit| {
            state
                .set(first, "Kettle", &edit, false)
                .map(|it| serde_json::from_slice::<Json>(&it.0).unwrap())
        };
        let mut outcomes = Vec::from(edits.map(set));
        outcomes.push(state.set_resource("Room", &json!({})).map(|it| it.to_json()));
        assert_eq!(
            Vec::from_iter(outcomes.iter().map(Result::is_ok)),
            [false, false, false, true, false]
        );
        let events = state.take_events("", None).unwrap().events;
        assert_eq!(events.len(), 1);
        let types = state.registry();
        (
            outcomes,
            events,
            [types.component_schemas(), types.resource_schemas(), types.event_schemas()],
        )
    });
    assert_eq!(ours, theirs);
    assert!(defined.hash() == derived.hash() && save(&defined) == save(&derived));
}

#[test]
fn a_world_holds_a_hundred_of_any_widths_and_refuses_too_many() {
    let catalog = |count| {
        let mut catalog = Catalog::new();
        for width in 1..=count {
            let field = json!({"name": "of", "type": {"array": ["u32", width]}, "default": vec![width; width]});
            catalog.define(
                TypeKind::Component,
                &definition(json!({"name": format!("T{width}"), "fields": [field]})),
            )?;
        }
        Ok::<_, Error>(catalog)
    };
    let mut world = World::new(catalog(100).unwrap(), &Setup::new("empty")).unwrap();
    let all: serde_json::Map<_, _> =
        (1..=100).map(|width| (format!("T{width}"), json!({}))).collect();
    let last = world.state_mut().spawn_many(20, &all, None, Provenance::New).unwrap()[19];
    let values = reloaded(&world).state().get(last).unwrap().to_json();
    assert!((1..=100).all(|width| values[format!("T{width}")]["of"] == json!(vec![width; width])));
    assert_eq!(catalog(120).err().unwrap().code, ErrorCode::Limit);
}

#[test]
fn a_bad_description_is_refused_with_its_cause() {
    let deep = (0..20).fold(json!("f32"), |item, _| json!({"array": [item, 1]}));
    let many = Vec::from_iter((0..1000).map(|it| format!("V{it}")));
    let field = |field_type| json!([{"name": "x", "type": field_type}]);
    for (name, fields, cause) in [
        ("Two words", json!([]), "is no name"),
        ("Transform", json!([]), "already a component"),
        ("T", json!([{"name": "a.b", "type": "f32"}]), "T: \"a.b\" is no name"),
        ("T", json!([{"name": "x", "type": "f32"}, {"name": "x", "type": "i32"}]), "given twice"),
        ("T", field(json!({"enum": []})), "variants"),
        ("T", field(json!({"array": ["f32", 0]})), "at least one"),
        ("T", field(json!({"array": ["f64", u64::MAX]})), "1024 words"),
        ("T", field(deep), "nest"),
        ("T", field(json!({"array": [{"enum": many}, 1000]})), "too many paths and variants"),
        ("T", json!([{"name": "x", "type": "string", "range": [0, 1]}]), "a range is for numbers"),
        ("T", json!([{"name": "x", "type": "f32", "range": [2, 1]}]), "low to high"),
        ("T", json!([{"name": "x", "type": "f32", "range": [1, 2]}]), "a default: T.x"),
        ("T", json!([{"name": "x", "type": "u32", "default": -1}]), "T: x: default"),
    ] {
        let mut catalog = Catalog::new();
        let error = catalog
            .define(TypeKind::Component, &definition(json!({"name": name, "fields": fields})))
            .unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}
