//! Saves that outlive the types that they were made with.

use crate::support::*;
use throng::internal::*;
use throng::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
enum OldMood {
    #[default]
    Calm,
    Angry,
}

#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[throng(name = "Pet")]
struct OldPet {
    name: String,
    mood: OldMood,
    weight: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
enum Mood {
    #[default]
    Sleepy,
    Angry,
    Calm,
}

#[derive(Clone, Debug, PartialEq, Reflect)]
struct Pet {
    weight: f64,
    legs: u32,
    #[throng(new_column)]
    mood: Mood,
    name: String,
}

impl Default for Pet {
    fn default() -> Self {
        Self { weight: 0.0, legs: 4, mood: Mood::Sleepy, name: String::new() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[throng(unreflected)]
struct Secret(u32);

fn catalog_of<T: Reflect + Default>() -> Catalog {
    let mut catalog = Catalog::builtin();
    catalog.component::<T>().component::<Secret>();
    catalog
}

fn saved<T: Reflect + Default>(pet: T) -> (Vec<u8>, EntityId) {
    let mut world = World::new(catalog_of::<T>(), &Setup::new("empty")).unwrap();
    let entity = world.create((pet, Secret(7))).unwrap();
    (save(&world), entity)
}

#[test]
fn a_type_may_gain_and_reorder_fields_and_variants() {
    let (bytes, entity) = saved(OldPet { name: "Ziggy".into(), mood: OldMood::Calm, weight: 0.1 });
    let world = World::load(catalog_of::<Pet>(), &bytes, 10).unwrap();
    assert_eq!(
        world.component(entity),
        Ok(Pet { weight: 0.1, legs: 4, mood: Mood::Calm, name: "Ziggy".into() })
    );
    assert_eq!(world.component(entity), Ok(Secret(7)));
    assert_eq!(
        Listing::of(world.state(), &Selector::default(), None, Page { offset: 0, limit: 1 })
            .unwrap()
            .entities[0]
            .other_components,
        ["Secret"]
    );
}

#[test]
fn what_would_be_lost_is_refused_by_name() {
    let (bytes, _) = saved(Pet::default());
    for (catalog, complaint) in
        [(catalog_of::<OldPet>(), "Pet.legs"), (Catalog::builtin(), "unknown component \"Pet\"")]
    {
        let error = World::load(catalog, &bytes, 10).err().unwrap();
        assert!(error.message.contains(complaint), "{error}");
    }
}

#[test]
fn a_save_with_more_slots_than_the_limit_is_refused() {
    let error = World::load(Catalog::builtin(), &save(&scenario("swarm", 100)), 99).err().unwrap();
    assert_eq!(error.code, ErrorCode::Limit);
}

#[test]
fn sums_are_the_same_after_a_load_that_made_the_tables_in_another_order() {
    let (mut world, unit) = (empty(), |hp| Unit { hp, ..Unit::default() });
    let first = world.create((unit(0.0), Counter::default())).unwrap();
    world.create(unit(1e20)).unwrap();
    world.create((unit(-1e20), Tag::default())).unwrap();
    world.despawn(first);
    let [loaded, unbroken] = [reloaded(&world), world].map(|mut world| {
        world.create((unit(1.0), Counter::default())).unwrap();
        serde_json::json!(
            Stats::of(world.state(), &StatsQuery::new(&["Unit.hp"], Selector::default())).unwrap()
        )
    });
    assert_eq!(loaded, unbroken);
}
