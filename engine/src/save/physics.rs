//! Between the types that physics computes with and the records that a save holds.

use super::records::{
    COUNT_MAX, ContactRecord, ContactSource, DroppedRecord, IslandRecord, JointRecord,
    ManifoldRecord, NONE, PhysicsRecords, PointRecord, RemainderRecord, RestingRecord,
    SleeperRecord, unchecked_id,
};
use crate::entity::EntityId;
use crate::physics::{
    BodyState, Contact, FinePosition, Island, JointForces, JointState, Manifold, ManifoldPoint,
    MoverContacts, PhysicsPipeline, Remainders,
};

impl PhysicsRecords {
    pub fn of(physics: &PhysicsPipeline) -> Self {
        let (movers, bodies) = (physics.mover_contacts(), physics.body_state());
        let islands = || (0..).zip(&bodies.islands);
        let mut manifolds = Vec::with_capacity(bodies.manifold_count());
        let awake = bodies.pages.iter().map(|page| (NONE, &page.manifolds));
        for (island, list) in awake.chain(islands().map(|(place, it)| (place, &it.manifolds))) {
            manifolds.extend(list.iter().map(|it| ManifoldRecord::of(it, island)));
        }
        let of_movers =
            movers.contacts().into_iter().map(|it| ContactRecord::of(&it, ContactSource::Movers));
        let of_kinematics =
            bodies.kinematic.iter().map(|it| ContactRecord::of(it, ContactSource::Kinematic));
        // The two are of one size, so the records take the place of the contacts.
        let mut contacts: Vec<ContactRecord> = of_movers.collect();
        contacts.extend(of_kinematics);
        let of_statics = physics.static_contacts().iter();
        contacts.extend(of_statics.map(|it| ContactRecord::of(it, ContactSource::Statics)));
        contacts.extend(
            bodies.crossings.iter().map(|it| ContactRecord::of(it, ContactSource::Sensors)),
        );
        let remainders = physics.remainders().all().map(|(entity, it)| RemainderRecord {
            entity,
            position: it.rounded,
            remainder: it.remainder,
        });
        let sleepers = islands().flat_map(|(island, it)| {
            it.members.iter().map(move |bits| SleeperRecord { entity: unchecked_id(*bits), island })
        });
        Self {
            contacts,
            manifolds,
            islands: islands()
                .map(|(_, it)| IslandRecord { fingerprint: bytemuck::cast(it.fingerprint) })
                .collect(),
            sleepers: sleepers.collect(),
            resting: bodies
                .rested
                .iter()
                .map(|&(slot, ticks)| RestingRecord { slot, ticks: ticks.into() })
                .collect(),
            remainders: remainders.collect(),
            joints: bodies.joints.iter().map(JointRecord::of).collect(),
            dropped: vec![DroppedRecord { contacts: bodies.dropped as f64 }],
        }
    }

    /// About what [`Self::restore`] allocates, in lists that double as they grow.
    pub fn restored_bytes(&self) -> usize {
        let Self { contacts, manifolds, islands, sleepers, resting, remainders, joints, .. } = self;
        let small = (sleepers.len() + resting.len()) * size_of::<u64>();
        2 * (size_of_val(&**contacts) + size_of_val(&**manifolds) + small)
            + islands.len() * size_of::<Island>()
            + size_of_val(&**remainders)
            + size_of_val(&**joints)
    }

    /// `None` if no tick could have left this. Whatever names an entity that is not there is
    /// forgotten by the next tick, as it would be after a despawn.
    pub fn restore(self) -> Option<PhysicsPipeline> {
        let island = |it: &IslandRecord| Island {
            fingerprint: bytemuck::cast(it.fingerprint),
            ..Island::default()
        };
        let (mut awake, mut islands) =
            (Vec::new(), Vec::from_iter(self.islands.iter().map(island)));
        for SleeperRecord { entity, island } in self.sleepers {
            islands.get_mut(usize::try_from(island).ok()?)?.members.push(entity.to_bits());
        }
        for record in self.manifolds {
            let list = match record.island {
                NONE => &mut awake,
                island => &mut islands.get_mut(usize::try_from(island).ok()?)?.manifolds,
            };
            list.push(record.restore()?);
        }
        let rested = self.resting.iter().map(|it| Some((it.slot, it.ticks.try_into().ok()?)));
        let contacts = |source| {
            self.contacts
                .iter()
                .filter(|it| it.source == source)
                .map(ContactRecord::restore)
                .collect::<Option<_>>()
        };
        let dropped = self.dropped.first().map_or(0, |it| it.contacts.min(COUNT_MAX as f64) as u64);
        let kinematic = contacts(ContactSource::Kinematic)?;
        let remainders = self
            .remainders
            .iter()
            .map(|it| (it.entity, FinePosition::new(it.position, it.remainder)));
        Some(PhysicsPipeline::restored(
            MoverContacts::restored(contacts(ContactSource::Movers)?),
            contacts(ContactSource::Statics)?,
            Remainders::restored(remainders.collect()),
            BodyState {
                islands,
                rested: rested.collect::<Option<_>>()?,
                joints: self.joints.iter().map(JointRecord::restore).collect::<Option<_>>()?,
                kinematic,
                crossings: contacts(ContactSource::Sensors)?,
                dropped,
                ..BodyState::default()
            }
            .checked(awake)?,
        ))
    }
}

impl ContactRecord {
    fn of(&Contact { a, b, point, normal, depth }: &Contact, source: ContactSource) -> Self {
        Self { source, entities: [a, b], point, normal, depth }
    }

    fn restore(&self) -> Option<Contact> {
        let Self { entities: [a, b], point, normal, depth, .. } = *self;
        let (a, b) = (EntityId::from_bits(a.to_bits())?, EntityId::from_bits(b.to_bits())?);
        Some(Contact { a, b, point, normal, depth }).filter(|it| a < b && it.is_finite())
    }
}

impl JointRecord {
    fn of(&JointState { joint, forces, angle, doublings, ticks_left }: &JointState) -> Self {
        let JointForces { force, torque, spring, motor, limits, swing } = forces;
        Self {
            entity: joint,
            force,
            torque,
            spring,
            motor,
            limits,
            swing,
            angle,
            doublings: doublings.into(),
            ticks_left: ticks_left.into(),
        }
    }

    fn restore(&self) -> Option<JointState> {
        let Self {
            entity,
            force,
            torque,
            spring,
            motor,
            limits,
            swing,
            angle,
            doublings,
            ticks_left,
        } = *self;
        Some(JointState {
            joint: entity,
            angle,
            forces: JointForces { force, torque, spring, motor, limits, swing },
            doublings: doublings.try_into().ok()?,
            ticks_left: ticks_left.try_into().ok()?,
        })
    }
}

impl ManifoldRecord {
    #[inline]
    fn of(manifold: &Manifold, island: i32) -> Self {
        Self {
            entities: manifold.ids.map(unchecked_id),
            island,
            normal: manifold.normal,
            offset: manifold.offset,
            point: manifold.place,
            gap: manifold.gap,
            friction: manifold.friction,
            restitution: manifold.restitution,
            friction_force: manifold.drag,
            friction_torque: manifold.twist,
            load: manifold.load,
            colour: manifold.colour.map_or(NONE, i32::from),
            is_touching: manifold.is_touching,
            point_count: manifold.point_count.into(),
            points: manifold.points.map(|ManifoldPoint { arm, gap, force }| PointRecord {
                arm,
                gap,
                force,
            }),
        }
    }

    fn restore(self) -> Option<Manifold> {
        Some(Manifold {
            ids: self.entities.map(EntityId::to_bits),
            normal: self.normal,
            offset: self.offset,
            place: self.point,
            gap: self.gap,
            friction: self.friction,
            restitution: self.restitution,
            load: self.load,
            drag: self.friction_force,
            twist: self.friction_torque,
            colour: self.colour.try_into().ok(),
            is_touching: self.is_touching,
            point_count: self.point_count.try_into().ok()?,
            points: self.points.map(|PointRecord { arm, gap, force }| ManifoldPoint {
                arm,
                gap,
                force,
            }),
        })
    }
}
