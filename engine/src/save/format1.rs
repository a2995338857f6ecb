//! Format 1, and its migration. It differs from format 2 in the end of its header, which held what
//! physics remembers. postcard knows these types' fields by their order, so they must never change.

use super::claimed::claimed;
use super::header::{Header, SavedResource, SavedTable, SavedType};
use super::records::{
    ContactRecord, ContactSource, DroppedRecord, IslandRecord, ManifoldRecord, NONE,
    PhysicsRecords, PointRecord, RestingRecord, SleeperRecord, unchecked_id,
};
use serde::Deserialize;
use std::sync::Arc;

#[derive(Deserialize)]
struct Header1 {
    engine_version: String,
    tick: u64,
    seed: u64,
    draws: u64,
    #[serde(deserialize_with = "claimed")]
    texts: Vec<Arc<str>>,
    #[serde(deserialize_with = "claimed")]
    components: Vec<SavedType>,
    #[serde(deserialize_with = "claimed")]
    resources: Vec<SavedResource>,
    #[serde(deserialize_with = "claimed")]
    tables: Vec<SavedTable>,
    #[serde(deserialize_with = "claimed")]
    mover_contacts: Vec<Contact1>,
    mover_contacts_dropped: u64,
    #[serde(deserialize_with = "claimed")]
    manifolds: Vec<Manifold1>,
    #[serde(deserialize_with = "claimed")]
    islands: Vec<Island1>,
    /// Slots, and ticks at rest.
    #[serde(deserialize_with = "claimed")]
    rested: Vec<(u32, u8)>,
    #[serde(deserialize_with = "claimed")]
    kinematic_contacts: Vec<Contact1>,
    /// Of dynamic bodies, and of kinematic ones.
    body_contacts_dropped: [u32; 2],
}

#[derive(Deserialize)]
struct Contact1 {
    ids: [u64; 2],
    point: [f32; 3],
    normal: [f32; 3],
    depth: f32,
}

#[derive(Deserialize)]
struct Manifold1 {
    ids: [u64; 2],
    normal: [f32; 3],
    offset: [f32; 3],
    place: [f32; 3],
    gap: f32,
    friction: f32,
    restitution: f32,
    drag: [f32; 3],
    twist: [f32; 3],
    point_count: u8,
    colour: Option<u8>,
    is_touching: bool,
    /// The arm, the gap and the force of each.
    points: [([f32; 3], f32, f32); 4],
}

#[derive(Deserialize)]
struct Island1 {
    #[serde(deserialize_with = "claimed")]
    members: Vec<u64>,
    fingerprint: u64,
    #[serde(deserialize_with = "claimed")]
    manifolds: Vec<Manifold1>,
}

/// What a header of format 1 holds, as format 2 would have it.
pub fn migrate(header: &[u8]) -> postcard::Result<(Header, PhysicsRecords)> {
    let old: Header1 = postcard::from_bytes(header)?;
    let [dynamic, kinematic] = old.body_contacts_dropped.map(f64::from);
    let movers = old.mover_contacts.iter().map(|it| it.migrated(ContactSource::Movers));
    let kinematics = old.kinematic_contacts.iter().map(|it| it.migrated(ContactSource::Kinematic));
    let mut physics = PhysicsRecords {
        contacts: movers.chain(kinematics).collect(),
        manifolds: old.manifolds.into_iter().map(|it| it.migrated(NONE)).collect(),
        resting: old
            .rested
            .iter()
            .map(|&(slot, ticks)| RestingRecord { slot, ticks: ticks.into() })
            .collect(),
        dropped: vec![DroppedRecord {
            contacts: old.mover_contacts_dropped as f64 + dynamic + kinematic,
        }],
        ..PhysicsRecords::default()
    };
    for (island, Island1 { members, fingerprint, manifolds }) in (0..).zip(old.islands) {
        physics.islands.push(IslandRecord { fingerprint: bytemuck::cast(fingerprint) });
        let sleeper = |bits| SleeperRecord { entity: unchecked_id(bits), island };
        physics.sleepers.extend(members.into_iter().map(sleeper));
        physics.manifolds.extend(manifolds.into_iter().map(|it| it.migrated(island)));
    }
    let Header1 { engine_version, tick, seed, draws, texts, components, resources, tables, .. } =
        old;
    let lists = Vec::new();
    Ok((
        Header {
            program: None,
            engine_version,
            tick,
            seed,
            draws,
            texts,
            components,
            resources,
            tables,
            lists,
        },
        physics,
    ))
}

impl Contact1 {
    fn migrated(&self, source: ContactSource) -> ContactRecord {
        let Self { ids, point, normal, depth } = *self;
        ContactRecord { source, entities: ids.map(unchecked_id), point, normal, depth }
    }
}

impl Manifold1 {
    fn migrated(self, island: i32) -> ManifoldRecord {
        ManifoldRecord {
            load: 0.0,
            entities: self.ids.map(unchecked_id),
            island,
            normal: self.normal.into(),
            offset: self.offset.into(),
            point: self.place.into(),
            gap: self.gap,
            friction: self.friction,
            restitution: self.restitution,
            friction_force: self.drag.into(),
            friction_torque: self.twist.into(),
            colour: self.colour.map_or(NONE, i32::from),
            is_touching: self.is_touching,
            point_count: self.point_count.into(),
            points: self.points.map(|(arm, gap, force)| PointRecord {
                arm: arm.into(),
                gap,
                force,
            }),
        }
    }
}
