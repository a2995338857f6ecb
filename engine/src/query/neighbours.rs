//! The entities nearest to each of many entities or points.

use super::nearest::{Neighbour, placed, quota, scan};
use super::selection::Selector;
use crate::components::{Bounds, Transform};
use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::geometry::WrappingBox;
use crate::memory;
use crate::space::{Asker, Lists, PointIndex};
use crate::state::{Index, State, placed_count, points_of};
use crate::store::{Rows, Table};
use glam::Vec3;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::sync::Arc;

const ASKERS_MAX: usize = 1_000_000;
/// Bounds the memory that one reply can take.
const NEIGHBOURS_MAX: usize = 16_000_000;
/// About what an asker takes besides its neighbours: itself, its leaf, and its places in the lists.
const ASKER_BYTES: usize = 64;

/// Whose neighbours are wanted.
#[derive(Clone, Debug)]
pub enum Askers {
    /// Each is left out of its own list.
    Entities(Vec<EntityId>),
    /// Places, at which nothing need stand.
    Points(Vec<[f32; 3]>),
}

/// A list for each asker, the nearest first. Of two that are equally near, the lower slot comes
/// first.
pub struct Neighbours(Lists<Neighbour>);

impl Neighbours {
    /// For each asker, the `k` nearest of the entities that `among` selects, up to `radius` away.
    pub fn of(
        state: &State,
        askers: &Askers,
        k: usize,
        radius: f32,
        among: &Selector,
    ) -> Result<Self> {
        let (quota, askers) = (quota(k, radius)?, askers.locate(state)?);
        let blocks = placed(state, among).map_err(|error| error.at("among"))?.rows();
        let selected: usize = blocks.iter().map(|(_, rows)| rows.len()).sum();
        let neighbours = askers.len() * k.min(selected);
        if neighbours > NEIGHBOURS_MAX {
            return Err(Error::limit(format!(
                "k: {} lists of {k} are over {NEIGHBOURS_MAX} neighbours; ask for fewer at once",
                askers.len()
            )));
        }
        memory::claim(neighbours * size_of::<Neighbour>() + askers.len() * ASKER_BYTES)?;

        let space = WrappingBox::from(state.get_resource::<Bounds>());
        let convert = |found| Neighbour::of(state, found);
        Ok(Self(match index_of(state, &blocks, selected, askers.len())? {
            Some(index) => index.nearest_to_each(&space, &askers, quota, convert)?,
            None => {
                let lists =
                    askers.iter().map(|it| scan(&blocks, &space, it.position, quota, it.slot));
                lists.map(|list| list.into_iter().map(convert)).collect()
            }
        }))
    }

    /// In the order of the askers.
    pub fn lists(&self) -> impl ExactSizeIterator<Item = &[Neighbour]> {
        self.0.iter()
    }
}

/// An index of just the selected rows, unless so few `questions` are better answered by scans. It
/// is the world's own if they are all that have a position.
fn index_of(
    state: &State,
    blocks: &[(&Table, Rows)],
    selected: usize,
    questions: usize,
) -> Result<Option<Arc<PointIndex>>> {
    if selected == placed_count(&state.store) {
        return state.indexes.points(&state.store, questions);
    }
    if questions < PointIndex::BUILD_SCANS {
        return Ok(None);
    }
    memory::claim(selected * PointIndex::ITEM_BYTES)?;
    let mut index = PointIndex::default();
    index.rebuild(selected, blocks.iter().flat_map(|(table, rows)| points_of(table, rows.iter())));
    Ok(Some(index.into()))
}

impl Askers {
    fn locate(&self, state: &State) -> Result<Vec<Asker>> {
        match self {
            Self::Entities(entities) => locate_each("entities", entities, |&entity| {
                let location = state.locate(entity)?;
                let positions = state.store.table(location.table).column(Transform::POSITION);
                let no_position = || Error::invalid(format!("entity {entity} has no Transform"));
                let position = positions.ok_or_else(no_position)?.vector(location.row(), 0);
                Ok(Asker { position, slot: Some(entity.slot()) })
            }),
            Self::Points(points) => locate_each("points", points, |&point| {
                let asker = Asker { position: Vec3::from(point), slot: None };
                let not_finite = || Error::invalid("expected finite numbers");
                asker.position.is_finite().then_some(asker).ok_or_else(not_finite)
            }),
        }
    }
}

fn locate_each<T>(
    param: &str,
    given: &[T],
    locate: impl Fn(&T) -> Result<Asker>,
) -> Result<Vec<Asker>> {
    let (count, mut askers) = (given.len(), Vec::new());
    if count > ASKERS_MAX {
        return Err(Error::limit(format!("{param}: expected {ASKERS_MAX} at most, got {count}")));
    }
    memory::reserve(&mut askers, count)?;
    for (place, asker) in given.iter().enumerate() {
        askers.push(locate(asker).map_err(|error| error.at(format_args!("{param}.{place}")))?);
    }
    Ok(askers)
}

/// The neighbours of each asker.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it describes what `Neighbours` writes, without the copies")]
struct Written {
    /// A list for each asker, the nearest first.
    entities: Vec<Vec<EntityId>>,
    /// In metres, to the position of each of those.
    distances: Vec<Vec<f32>>,
}

impl JsonSchema for Neighbours {
    fn schema_name() -> Cow<'static, str> {
        "Neighbours".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Written::json_schema(generator)
    }
}

impl Serialize for Neighbours {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entities = Seq(|| self.lists().map(|list| Seq(|| list.iter().map(|it| it.entity))));
        let distances = Seq(|| self.lists().map(|list| Seq(|| list.iter().map(|it| it.distance))));
        let mut columns = serializer.serialize_struct("Neighbours", 2)?;
        columns.serialize_field("entities", &entities)?;
        columns.serialize_field("distances", &distances)?;
        columns.end()
    }
}

/// Writes what its function gives as a list.
struct Seq<F>(F);

impl<I: Iterator<Item: Serialize>, F: Fn() -> I> Serialize for Seq<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}
