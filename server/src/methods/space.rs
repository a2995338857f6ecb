//! Questions about where things are.

use std::borrow::Borrow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_engine::internal::{Askers, Hits, Neighbour, Neighbours, Page, Raycast, Selector};
use throng_engine::{Contact, EntityId, Hit, World, memory};

use super::params::{one, page, with_selector};
use crate::refusal::{Refusal, Result};
use crate::work::Job;

with_selector! {
    pub struct ContactsParams {
        /// Lists only this entity's contacts.
        entity: Option<EntityId>,
        /// How many at most.
        #[serde(default = "page")]
        limit: usize,
        /// How many to pass over first.
        #[serde(default)]
        offset: usize,
    }
}

/// A page of contacts.
#[derive(Serialize, JsonSchema)]
pub struct Contacts {
    /// How many there are on all pages.
    total: usize,
    /// By ascending `a`, then `b`.
    contacts: Vec<Contact>,
}

pub fn contacts(mut params: ContactsParams) -> Result<Job<Contacts>> {
    let (selector, page) =
        (params.take_selector(), Page { offset: params.offset, limit: params.limit });
    Ok(Job::on_world(move |world| match params.entity {
        None if selector.is_empty() => Contacts::page_of(world.contacts()?, page),
        None => Contacts::page_of(&world.selected_contacts(&selector)?, page),
        Some(entity) => Contacts::page_of(&contacts_of(world, entity, &selector)?, page),
    }))
}

/// An entity's contacts that the selector also picks.
fn contacts_of<'a>(
    world: &'a World,
    entity: EntityId,
    selector: &Selector,
) -> Result<Vec<&'a Contact>> {
    let mut only = Selector::default();
    only.entities = Some(vec![entity]);
    if selector.is_empty() {
        return Ok(world.selected_contacts(&only)?);
    }
    world.state().check_exists(entity)?;
    let mut contacts = world.selected_contacts(selector)?;
    contacts.retain(|it| it.a == entity || it.b == entity);
    Ok(contacts)
}

impl Contacts {
    fn page_of(all: &[impl Borrow<Contact>], page: Page) -> Result<Self> {
        const LISTED_MAX: usize = 1_000_000;
        let listed = page.of(all, LISTED_MAX)?;
        memory::claim(listed.len() * size_of::<Contact>())?;
        Ok(Self { total: all.len(), contacts: listed.iter().map(|it| *it.borrow()).collect() })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ray {
    /// Where the ray starts.
    origin: [f32; 3],
    /// Of any length but zero.
    direction: [f32; 3],
    /// In metres. By default, no limit.
    max_distance: Option<f32>,
    /// A bit for each layer that the ray can hit. By default, all.
    mask: Option<u32>,
    /// An entity that the ray passes through, such as the one that it starts in.
    exclude: Option<EntityId>,
}

pub fn raycast(ray: Ray) -> Result<Job<Option<Hit>>> {
    let cast = with_defaults(ray.max_distance, ray.mask);
    Ok(Job::on_world(move |world| {
        Ok(cast.one(world.state(), ray.origin.into(), ray.direction.into(), ray.exclude)?)
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rays {
    /// Where each ray starts.
    origins: Vec<[f32; 3]>,
    /// One for each origin, of any length but zero.
    directions: Vec<[f32; 3]>,
    /// In metres, for every ray. By default, no limit.
    max_distance: Option<f32>,
    /// A bit for each layer that the rays can hit. By default, all.
    mask: Option<u32>,
    /// For each ray, an entity that it passes through, or null.
    exclude: Option<Vec<Option<EntityId>>>,
}

pub fn raycasts(rays: Rays) -> Result<Job<Hits>> {
    let cast = with_defaults(rays.max_distance, rays.mask);
    Ok(Job::on_world(move |world| {
        Ok(cast.many(world.state(), &rays.origins, &rays.directions, rays.exclude.as_deref())?)
    }))
}

fn with_defaults(max_distance: Option<f32>, mask: Option<u32>) -> Raycast {
    Raycast { max_distance: max_distance.unwrap_or(f32::MAX), mask: mask.unwrap_or(u32::MAX) }
}

with_selector! {
    pub struct Nearest {
        /// Where distances are measured from.
        point: [f32; 3],
        /// How many entities at most.
        #[serde(default = "one::<usize>")]
        k: usize,
    }
}

pub fn nearest(mut params: Nearest) -> Result<Job<Vec<Neighbour>>> {
    let selector = params.take_selector();
    Ok(Job::on_world(move |world| {
        Ok(Neighbour::nearest(world.state(), params.point.into(), params.k, &selector)?)
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NeighboursParams {
    /// The entities whose neighbours are wanted. Each is left out of its own list.
    entities: Option<Vec<EntityId>>,
    /// In place of `entities`, the points whose neighbours are wanted.
    points: Option<Vec<[f32; 3]>>,
    /// How many neighbours each has at most.
    k: usize,
    /// In metres. By default, no limit.
    radius: Option<f32>,
    /// A selector of the entities that can be neighbours. By default, all.
    among: Option<Among>,
}

with_selector! {
    pub struct Among {}
}

pub fn neighbours(params: NeighboursParams) -> Result<Job<Neighbours>> {
    let NeighboursParams { entities, points, k, radius, among } = params;
    let askers = match (entities, points) {
        (Some(entities), None) => Askers::Entities(entities),
        (None, Some(points)) => Askers::Points(points),
        _ => return Err(Refusal::invalid("expected either `entities` or `points`")),
    };
    let among = among.map(|mut it| it.take_selector()).unwrap_or_default();
    let radius = radius.unwrap_or(f32::INFINITY);
    Ok(Job::on_world(move |world| Ok(Neighbours::of(world.state(), &askers, k, radius, &among)?)))
}
