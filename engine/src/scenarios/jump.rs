//! A ball, a floor, and a button that kicks the one off the other.

use crate::api::{
    Button, ButtonAction, Catalog, Color, Cuboid, Impulse, Material, RigidBody, Sphere, Tag,
    Transform, Vec3,
};

/// Metres a second. It lifts the ball by about a metre and a quarter.
const TAKE_OFF_SPEED: f32 = 5.0;

pub fn register(catalog: &mut Catalog) {
    let jump = catalog.button_action("jump", |world, ball| {
        let RigidBody { mass, .. } = world.component(ball)?;
        world
            .insert(ball, Impulse { vector: Vec3::Y * mass * TAKE_OFF_SPEED, ..Impulse::default() })
    });
    catalog.fixed_scenario("jump", 1, move |world| {
        let jump = ButtonAction(world.catalog().builtin_action(&jump.0));
        let floor = Cuboid { size: Vec3::new(10.0, 1.0, 10.0) };
        world.create((
            Transform::at(Vec3::Y * -0.5),
            floor,
            RigidBody::fixed(),
            Tag("floor".into()),
        ))?;
        let (start, material) =
            (Transform::at(Vec3::Y * 2.0), Material { color: Color::from_hex(0xffa01e) });
        let ball = world.create((
            start,
            Sphere::default(),
            material,
            RigidBody::default(),
            Tag("ball".into()),
        ))?;
        world.create(Button { target: Some(ball), ..Button::new("Jump", &jump) })?;
        Ok(())
    });
}
