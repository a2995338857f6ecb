//! Reynolds's flocking: keep apart, match velocity, close up.

use crate::api::{
    Bounds, Catalog, DT, EntityId, Lanes, Motion, Neighbourhood, Reflect, Result, RigidBody, Tick,
    Transform, Vec3, World,
};
use std::array::from_fn;

/// Boids a square metre.
const DENSITY: f64 = 0.05;

/// Makes an entity with a Transform fly with the flock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub struct Boid {
    /// In metres a second, in the world's frame.
    pub velocity: Vec3,
}

/// How boids steer.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[throng(check = Flocking::check)]
pub struct Flocking {
    /// In metres. A boid aligns with and flies towards those closer than this.
    #[throng(range = 0.0..=f32::MAX)]
    pub visual_range: f32,
    /// In metres. A boid flies away from those closer than this.
    #[throng(range = 0.0..=f32::MAX)]
    pub protected_range: f32,
    /// The acceleration for each metre of offset to those in the protected range.
    pub separation: f32,
    /// The acceleration for each metre a second that its neighbours' mean velocity differs by.
    pub alignment: f32,
    /// The acceleration for each metre to its neighbours' mean position.
    pub cohesion: f32,
    /// In metres a second.
    #[throng(range = 0.0..=f32::MAX)]
    pub min_speed: f32,
    /// In metres a second.
    #[throng(range = 0.0..=f32::MAX)]
    pub max_speed: f32,
}

impl Default for Flocking {
    fn default() -> Self {
        Self {
            visual_range: 12.0,
            protected_range: 2.0,
            separation: 20.0,
            alignment: 3.0,
            cohesion: 1.8,
            min_speed: 5.0,
            max_speed: 15.0,
        }
    }
}

pub fn register(catalog: &mut Catalog) {
    catalog.component::<Boid>().point_along("Boid.velocity").move_by("Boid.velocity");
    catalog.resource::<Flocking>();
    catalog.exclusive::<Boid, Motion>().exclusive::<Boid, RigidBody>();
    catalog.system("boids", steer).scenario("boids", 100_000, populate);
}

fn populate(world: &mut World, count: usize) -> Result<()> {
    let corner = Vec3::new(1.0, 0.0, 1.0) * ((count as f64 / DENSITY).sqrt() / 2.0) as f32;
    let bounds =
        world.get_resource().unwrap_or(Bounds { min: -corner, max: corner, ..Bounds::default() });
    let Flocking { min_speed, .. } = world.get_resource().unwrap_or_default();
    world.insert_resource(bounds)?;
    world.create_many(count, |_, random| {
        let position = from_fn(|axis| random.uniform(bounds.min[axis]..bounds.max[axis]));
        let (z, x) = libm::sincosf(random.uniform(0.0..std::f32::consts::TAU));
        (Transform::at(position.into()), Boid { velocity: Vec3::new(x, 0.0, z) * min_speed })
    })?;
    Ok(())
}

fn steer(tick: &mut Tick) -> Result<()> {
    let rules: Flocking = tick.world().get_resource().unwrap_or_default();
    let range = rules.visual_range.max(rules.protected_range);
    let flock = tick.neighbourhood::<(&Transform, &Boid), 3>(range, |(transform, boid)| {
        (transform.position, boid.velocity.into())
    })?;
    let steerings = flock
        .survey(|id, position, velocity| rules.steering(&flock, id, position, velocity.into()));
    tick.for_each::<(&Transform, &mut Boid)>(|entity, (_, boid)| {
        let steering = steerings.get(entity.id()).copied().unwrap_or_default();
        boid.velocity = rules.limited(boid.velocity + steering * DT);
    })
}

impl Flocking {
    fn check(&self) -> Result<(), String> {
        let Self { min_speed, max_speed, .. } = self;
        if min_speed <= max_speed {
            Ok(())
        } else {
            Err(format!("min_speed {min_speed} is above max_speed {max_speed}"))
        }
    }

    fn steering(
        &self,
        flock: &Neighbourhood<3>,
        id: EntityId,
        position: Vec3,
        velocity: Vec3,
    ) -> Vec3 {
        let [visual, protected] =
            [self.visual_range, self.protected_range].map(|it| Lanes::splat(it * it));
        let ([mut crowding, mut offsets, mut velocities], mut seen) =
            ([[Lanes::ZERO; 3]; 3], Lanes::ZERO);
        flock.for_each_lanes(
            position,
            id,
            #[inline(always)]
            |near| {
                let is_seen = near.is_near & near.distance_squared.simd_lt(visual);
                seen += Lanes::ONE & is_seen;
                for axis in 0..3 {
                    offsets[axis] += near.offset[axis] & is_seen;
                    velocities[axis] += near.data[axis] & is_seen;
                }
                let is_close = near.distance_squared.simd_lt(protected);
                if is_close.any() {
                    for (sum, offset) in crowding.iter_mut().zip(near.offset) {
                        *sum += offset & is_close & near.is_near;
                    }
                }
            },
        );
        // Lane by lane, because the order of a vector unit's own sum differs between CPUs.
        let total = |lanes: Lanes| lanes.to_array().into_iter().sum::<f32>();
        let [crowding, offsets, velocities] =
            [crowding, offsets, velocities].map(|it| Vec3::from(it.map(total)));
        let (apart, seen) = (-crowding * self.separation, total(seen));
        if seen == 0.0 {
            return apart;
        }
        apart + (velocities / seen - velocity) * self.alignment + offsets / seen * self.cohesion
    }

    fn limited(&self, velocity: Vec3) -> Vec3 {
        // In double precision, no speed's square is too large or too small.
        match velocity.as_dvec3().length() {
            0.0 => Vec3::X * self.min_speed,
            speed => (velocity.as_dvec3()
                * (speed.clamp(self.min_speed.into(), self.max_speed.into()) / speed))
                .as_vec3(),
        }
    }
}
