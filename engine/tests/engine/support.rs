//! What several groups of tests need.

use throng::*;

pub fn empty() -> World {
    scenario("empty", 0)
}

pub fn scenario(name: &str, count: usize) -> World {
    World::new(Catalog::builtin(), &Setup::new(name).count(count)).unwrap()
}

/// As a scene would make it, which may put a collider however far away.
pub fn stored(world: &mut World, position: Vec3, mut components: serde_json::Value) -> EntityId {
    components["Transform"] = serde_json::json!({"position": position});
    world.state_mut().spawn_stored(None, components.as_object().unwrap()).unwrap()
}

pub fn run(world: &mut World, ticks: usize) {
    (0..ticks).for_each(|_| world.step().unwrap());
}

pub fn position(world: &World, entity: EntityId) -> Vec3 {
    world.component::<Transform>(entity).unwrap().position
}

pub fn contacts(world: &World) -> Vec<Contact> {
    world.contacts().unwrap().to_vec()
}

pub fn contacts_of(world: &World, entity: EntityId) -> usize {
    world.contacts().unwrap().iter().filter(|it| it.a == entity || it.b == entity).count()
}

/// Those in contact, in ascending order.
pub fn pairs(world: &World) -> Vec<(EntityId, EntityId)> {
    world.contacts().unwrap().iter().map(|it| (it.a, it.b)).collect()
}

/// The same world, with a feed for [`started`].
pub fn watched(mut world: World) -> World {
    world.state_mut().subscribe("", None, 10_000).unwrap();
    world
}

/// The pairs of the `ContactStarted` events since the last call.
pub fn started(world: &mut World) -> Vec<(EntityId, EntityId)> {
    let events = world.state_mut().take_events("", None).unwrap().events;
    let starts = events.iter().filter(|it| it.name.as_str() == "ContactStarted");
    let id = |json: &serde_json::Value| EntityId::from_bits(json.as_u64().unwrap()).unwrap();
    let events = starts.map(|it| serde_json::to_value(it).unwrap());
    events.map(|it| (id(&it["data"]["a"]), id(&it["data"]["b"]))).collect()
}

pub fn save(world: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.snapshot().write_to(&mut bytes).unwrap();
    bytes
}

/// The same state, with none of the caches.
pub fn reloaded(world: &World) -> World {
    World::load(world.catalog().clone(), &save(world), world.max_entities()).unwrap()
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// A mover that keeps this velocity until something is in its way.
pub fn coasting(linear: Vec3) -> Motion {
    Motion {
        velocity: [linear.x, linear.y, linear.z, 0.0, 0.0, 0.0],
        drag_coefficient: 0.0,
        ..Motion::default()
    }
}

/// A mover that has this velocity again on every tick.
pub fn steered(velocity: Vec3) -> Motion {
    let max_velocities = coasting(velocity).velocity;
    Motion {
        physics_level: 1,
        max_velocities,
        motion_input: [1.0; 6],
        hold_input: true,
        ..Motion::default()
    }
}

/// A sphere, an oriented box or an aabb, each `size` across.
pub fn mover(world: &mut World, shape: usize, size: f32, at: Vec3, motion: Motion) -> EntityId {
    let entity = world
        .create((Transform { scale: Vec3::splat(size), ..Transform::at(at) }, motion))
        .unwrap();
    match shape {
        0 => world.insert(entity, Sphere::default()).unwrap(),
        1 => world.insert(entity, Cuboid::default()).unwrap(),
        _ => {}
    }
    let kind = if shape < 2 { ColliderKind::Shape } else { ColliderKind::Aabb };
    world.insert(entity, Collider { kind, ..Collider::default() }).unwrap();
    entity
}

pub fn slab(world: &mut World, center: Vec3, size: Vec3) -> EntityId {
    world.create((Transform::at(center), Cuboid { size }, Collider::default())).unwrap()
}

pub fn linear(world: &World, entity: EntityId) -> Vec3 {
    Vec3::from_slice(&world.component::<Motion>(entity).unwrap().velocity)
}

/// An empty world that wraps.
pub fn bounded(half: Vec3) -> World {
    let mut world = empty();
    world.insert_resource(Bounds { min: -half, max: half, ..Bounds::default() }).unwrap();
    world
}

pub fn point_in(random: &mut Random, half_edge: f32) -> Vec3 {
    Vec3::from(std::array::from_fn(|_| random.uniform(-half_edge..half_edge)))
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: Vec3, tolerance: f32) {
    assert!(
        actual.abs_diff_eq(expected, tolerance),
        "{actual} is not within {tolerance} of {expected}"
    );
}
