//! Questions about where things are.

use std::borrow::Borrow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng_engine::internal::{Askers, Hits, Neighbour, Neighbours, Page, Raycast, Selector};
use throng_engine::{Contact, EntityId, Hit, World, memory};

use super::arrays::{self, Arrays, Many, id_or_none};
use super::params::{SelectorParams, one, page, with_selector};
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
    let list = move |world: &mut World| match params.entity {
        None if selector.is_empty() => Contacts::page_of(world.contacts()?, page),
        None => Contacts::page_of(&world.selected_contacts(&selector)?, page),
        Some(entity) => Contacts::page_of(&contacts_of(world, entity, &selector)?, page),
    };
    Ok(arrays::job(list, Contacts::into_arrays))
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
    fn into_arrays(self, arrays: &mut Arrays) -> Result<Value> {
        let each = || self.contacts.iter();
        let contacts = json!({
            "a": arrays.add_ids(each().map(|it| it.a).collect()),
            "b": arrays.add_ids(each().map(|it| it.b).collect()),
            "point": arrays.add_rows(Vec::from_iter(each().flat_map(|it| it.point)), 3),
            "normal": arrays.add_rows(Vec::from_iter(each().flat_map(|it| it.normal)), 3),
            "depth": arrays.add(Vec::from_iter(each().map(|it| it.depth))),
        });
        Ok(json!({"total": self.total, "contacts": contacts}))
    }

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
    origins: Many<[f32; 3]>,
    /// One for each origin, of any length but zero.
    directions: Many<[f32; 3]>,
    /// In metres, for every ray. By default, no limit.
    max_distance: Option<f32>,
    /// A bit for each layer that the rays can hit. By default, all.
    mask: Option<u32>,
    /// For each ray, an entity that it passes through, or null.
    exclude: Option<Many<Option<EntityId>>>,
}

pub fn raycasts(rays: Rays) -> Result<Job<Hits>> {
    let cast = with_defaults(rays.max_distance, rays.mask);
    let cast = move |world: &mut World| {
        let exclude = rays.exclude.as_ref().map(|it| &it.0[..]);
        Ok(cast.many(world.state(), &rays.origins.0, &rays.directions.0, exclude)?)
    };
    Ok(arrays::job(cast, |Hits { entities, distances, normals, .. }, arrays| {
        Ok(json!({
            "entities": arrays.add(Vec::from_iter(entities.into_iter().map(id_or_none))),
            "distances": arrays.add(Vec::from_iter(distances.into_iter().map(|it| it.unwrap_or(f32::INFINITY)))),
            "normals": arrays.add_rows(Vec::from_iter(normals.into_iter().flat_map(Option::unwrap_or_default)), 3),
        }))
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
    entities: Option<Many<EntityId>>,
    /// In place of `entities`, the points whose neighbours are wanted.
    points: Option<Many<[f32; 3]>>,
    /// How many neighbours each has at most.
    k: usize,
    /// In metres. By default, no limit.
    radius: Option<f32>,
    /// A selector of the entities that can be neighbours. By default, all.
    among: Option<SelectorParams>,
}

pub fn neighbours(params: NeighboursParams) -> Result<Job<Neighbours>> {
    let NeighboursParams { entities, points, k, radius, among } = params;
    let askers = match (entities, points) {
        (Some(entities), None) => Askers::Entities(entities.0),
        (None, Some(points)) => Askers::Points(points.0),
        _ => return Err(Refusal::invalid("expected either `entities` or `points`")),
    };
    let among = among.map(|mut it| it.take_selector()).unwrap_or_default();
    let radius = radius.unwrap_or(f32::INFINITY);
    let search =
        move |world: &mut World| Ok(Neighbours::of(world.state(), &askers, k, radius, &among)?);
    Ok(arrays::job(search, move |found, arrays| {
        let width = k.max(1);
        memory::claim(found.lists().len() * width * size_of::<(i64, f32)>())?;
        let padded = || found.lists().flat_map(|list| (0..width).map(|nth| list.get(nth)));
        Ok(json!({
            "entities": arrays.add_rows(Vec::from_iter(padded().map(|it| id_or_none(it.map(|it| it.entity)))), width),
            "distances": arrays.add_rows(Vec::from_iter(padded().map(|it| it.map_or(f32::INFINITY, |it| it.distance))), width),
        }))
    }))
}
