//! A wall of unit boxes, one deep, each row one shorter than the row below.

use crate::api::{
    Catalog, Color, Cuboid, Error, Material, Result, RigidBody, Transform, Vec3, World,
};

/// Metres of floor round the base.
const APRON: f32 = 20.0;

pub fn register(catalog: &mut Catalog) {
    catalog.scenario("pyramid", 100, populate);
}

fn populate(world: &mut World, base: usize) -> Result<()> {
    let boxes = base.checked_mul(base.saturating_add(1)).map(|twice| twice / 2);
    let boxes = boxes.filter(|boxes| *boxes < world.max_entities()).ok_or_else(|| {
        let max = world.max_entities();
        Error::limit(format!("a pyramid on {base} boxes is past the limit of {max} entities"))
    })?;
    let size = Vec3::new(base as f32 + 2.0 * APRON, 1.0, 2.0 * APRON);
    world.create((Transform::at(Vec3::NEG_Y * 0.5), Cuboid { size }, RigidBody::fixed()))?;
    world.create_many(boxes, |place, _| {
        // Counted from the top, the first n rows hold n(n + 1)/2 boxes.
        let from_top = boxes.saturating_sub(1 + place);
        let depth = ((8 * from_top + 1).isqrt() - 1) / 2;
        let column = from_top - depth * (depth + 1) / 2;
        let position =
            Vec3::new(0.5 * depth as f32 - column as f32, (base - depth) as f32 - 0.5, 0.0);
        let color = Color::from_hex([0xd9b26f, 0xc2955a][depth % 2]);
        (Transform::at(position), Cuboid::default(), Material { color }, RigidBody::default())
    })?;
    Ok(())
}
