//! Two armies march on each other and fight hand to hand.

use super::unit::{TEAM_COLORS, Team, Unit};
use crate::api::{
    Catalog, DT, Entity, EntityId, Material, Neighbourhood, Reflect, Result, Sphere, Tick,
    Transform, Vec3, World,
};

/// Metres between the ranks and files of an army, and between the two front ranks.
const SPACING: f32 = 1.5;
const FRONT_GAP: f32 = 4.0;
/// Metres a second.
const SPEED: f32 = 3.0;
/// Metres: how far a unit sees, how far it strikes, and the room that it keeps round itself.
const SIGHT: f32 = 2.0;
const REACH: f32 = 1.3;
const ELBOW_ROOM: f32 = 1.0;
/// Hit points a second from each enemy in reach, on average.
const DAMAGE: f32 = 12.0;

/// The state of a battle. Units fight only in a world that has this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
pub struct Score {
    /// How many are standing.
    pub alive: Alive,
}

/// A count for each team.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
pub struct Alive {
    /// Of the red team.
    #[throng(name = "Red")]
    pub red: u32,
    /// Of the blue team.
    #[throng(name = "Blue")]
    pub blue: u32,
}

/// A unit ran out of hit points, and is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub struct Fallen {
    /// The id that it had.
    pub entity: EntityId,
    /// Its side.
    pub team: Team,
    /// Where it fell.
    pub at: Vec3,
}

pub fn register(catalog: &mut Catalog) {
    catalog.optional_resource::<Score>().event::<Fallen>();
    catalog.system("battle", fight).scenario("battle", 100_000, populate);
}

fn populate(world: &mut World, count: usize) -> Result<()> {
    let files = count.isqrt().max(1);
    world.create_many(count, |place, _| {
        let (team, side) = [(Team::Red, -1.0), (Team::Blue, 1.0)][place % 2];
        let (rank, file) = ((place / 2 / files) as f32, (place / 2 % files) as f32);
        let position = Vec3::new(
            side * (FRONT_GAP / 2.0 + rank * SPACING),
            0.0,
            (file - (files - 1) as f32 / 2.0) * SPACING,
        );
        let material = Material { color: TEAM_COLORS[team as usize] };
        (Transform::at(position), Sphere::default(), material, Unit { team, ..Unit::default() })
    })?;
    world.insert_resource(Score {
        alive: Alive { red: count.div_ceil(2) as u32, blue: (count / 2) as u32 },
    })
}

fn fight(tick: &mut Tick) -> Result<()> {
    if tick.world().get_resource::<Score>().is_none() {
        return Ok(());
    }
    let [red, blue] = centers(tick)?;
    let field = tick.neighbourhood::<(&Transform, &Unit), 1>(SIGHT, |(transform, unit)| {
        (transform.position, [banner(unit.team)])
    })?;
    let plans = field.survey(|id, position, [own]| {
        plan(id, position, own, &field, if own == banner(Team::Red) { blue } else { red })
    });
    tick.for_each::<(&mut Transform, &mut Unit)>(|entity, (transform, unit)| {
        act(
            entity,
            &mut transform.position,
            unit,
            plans.get(entity.id()).copied().unwrap_or_default(),
        );
    })?;
    let standing = |unit: &Unit, team| i64::from(unit.team == team && unit.hp > 0.0);
    let [red, blue] = tick.sum::<(&Transform, &Unit), 2>(|(_, unit)| {
        [standing(unit, Team::Red), standing(unit, Team::Blue)]
    })?;
    tick.insert_resource(Score { alive: Alive { red: red as u32, blue: blue as u32 } })
}

/// What a unit makes of those round it.
#[derive(Clone, Copy, Default)]
struct Plan {
    attackers: f32,
    step: Vec3,
}

/// Takes the blows of the enemies in reach, and then falls, stands or moves.
fn act(entity: &mut Entity, position: &mut Vec3, unit: &mut Unit, Plan { attackers, step }: Plan) {
    if attackers > 0.0 {
        unit.hp -= attackers * DAMAGE * DT * entity.random().uniform(0.0..2.0);
    }
    if unit.hp <= 0.0 {
        entity.send(Fallen { entity: entity.id(), team: unit.team, at: *position });
        return entity.despawn();
    }
    *position += step;
}

fn plan(
    id: EntityId,
    position: Vec3,
    own_banner: f32,
    field: &Neighbourhood<1>,
    enemy_center: Option<Vec3>,
) -> Plan {
    let march = enemy_center.map_or(Vec3::ZERO, |center| (center - position).normalize_or_zero());
    let (mut nearest_enemy, mut attackers) = (None::<Vec3>, 0.0);
    let (mut jostle, mut is_blocked) = (Vec3::ZERO, false);
    field.for_each(position, id, |near| {
        let distance = near.offset.length();
        if near.data != [own_banner] {
            attackers += f32::from(distance < REACH);
            nearest_enemy =
                nearest_enemy.filter(|it| it.length() <= distance).or(Some(near.offset));
        } else if distance < REACH {
            is_blocked |= near.offset.dot(march) > 0.7 * distance;
        }
        if distance < ELBOW_ROOM {
            jostle -= near.offset.normalize_or_zero() * (ELBOW_ROOM - distance) / 2.0;
        }
    });
    let heading = match nearest_enemy {
        Some(enemy) if attackers == 0.0 => enemy.normalize_or_zero(),
        None if !is_blocked => march,
        _ => Vec3::ZERO,
    };
    Plan { attackers, step: heading * SPEED * DT + jostle.clamp_length_max(2.0 * SPEED * DT) }
}

/// The mean position of each team, if it has anybody left.
fn centers(tick: &mut Tick) -> Result<[Option<Vec3>; 2]> {
    const STEPS_A_METRE: f32 = 16.0;
    let sums = tick.sum::<(&Transform, &Unit), 8>(|(transform, unit)| {
        let [x, y, z] =
            (transform.position * STEPS_A_METRE).to_array().map(|it| i64::from(it as i32));
        let [red, blue] = [Team::Red, Team::Blue].map(|team| i64::from(unit.team == team));
        [red * x, red * y, red * z, red, blue * x, blue * y, blue * z, blue]
    })?;
    Ok([0, 1].map(|team| {
        let [x, y, z, count] = sums.as_chunks().0[team];
        (count > 0).then(|| Vec3::from([x, y, z].map(|sum| (sum / count) as f32)) / STEPS_A_METRE)
    }))
}

fn banner(team: Team) -> f32 {
    f32::from(team == Team::Blue)
}
