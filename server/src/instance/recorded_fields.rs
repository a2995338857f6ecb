//! What a recording takes from the world.

use throng_engine::World;
use throng_engine::internal::{CellKind, Columns, Datum, Selector, Series, TypeKind};

use crate::refusal::{Refusal, Result};
use crate::tables::{Frame, TICK};

/// As many as a feed can keep. It is emptied after every tick.
const EVENTS_MAX: usize = 1_000_000;

pub enum RecordedFields {
    Entities(Vec<String>, Box<Selector>),
    Resources(Scalars),
    /// With the name of a feed of its own.
    Events(Scalars, String),
}

type Scalars = Vec<(String, CellKind)>;

impl RecordedFields {
    pub fn new(world: &mut World, fields: Vec<String>, selector: Selector) -> Result<Self> {
        let registry = world.state().registry();
        let kind_of = |field: &String| {
            let root = field.split('.').next().unwrap_or(field);
            [TypeKind::Component, TypeKind::Resource, TypeKind::Event]
                .into_iter()
                .find(|it| registry.columns(*it, root).is_ok())
        };
        let mut kinds = fields.iter().map(|it| kind_of(it).unwrap_or(TypeKind::Component));
        let kind = kinds.next().ok_or_else(|| Refusal::invalid("fields: name at least one"))?;
        if kinds.any(|it| it != kind) {
            Columns::of(
                world.state(),
                &Vec::from_iter(fields.iter().filter(|it| kind_of(it).is_none()).cloned()),
                selector,
            )?;
            return Err(Refusal::invalid(
                "fields: one recording is of entities, of resources or of events; make one for each",
            ));
        } else if kind == TypeKind::Component {
            return Ok(Self::Entities(fields, selector.into()));
        } else if !selector.is_empty() {
            return Err(Refusal::invalid(
                "a selector picks entities, and these fields are not theirs",
            ));
        }
        let mut scalars = Scalars::new();
        for scalar in fields
            .iter()
            .map(|it| registry.columns(kind, it))
            .collect::<Result<Vec<_>, _>>()?
            .concat()
        {
            scalars.extend((!scalars.contains(&scalar)).then_some(scalar));
        }
        if kind == TypeKind::Resource {
            return Ok(Self::Resources(scalars));
        }
        let mut types =
            Vec::from_iter(fields.iter().filter_map(|it| it.split('.').next()).map(String::from));
        types.dedup();
        if types.len() > 1 {
            return Err(Refusal::invalid(
                "fields: one recording is of one type of event; make one for each",
            ));
        }
        // No client can guess it, and take its events.
        let feed = format!(
            "recording {:016x}",
            getrandom::u64().map_err(|error| Refusal::invalid(error.to_string()))?
        );
        world.state_mut().subscribe(&feed, Some(&types), EVENTS_MAX)?;
        Ok(Self::Events(scalars, feed))
    }

    pub fn are_events(&self) -> bool {
        matches!(self, Self::Events(..))
    }

    /// Copies them now. What it returns makes the rows of that, on any thread.
    pub fn take(&self, world: &mut World) -> Result<Box<dyn FnOnce() -> Frame + Send>> {
        let (tick, origin) = (world.tick().cast_signed(), world.state().map_origin());
        Ok(match self {
            Self::Entities(fields, selector) => {
                let columns = Columns::of(world.state(), fields, (**selector).clone())?;
                Box::new(move || {
                    let mut frame = Frame::of(columns);
                    frame.add_origin(origin);
                    frame.0.insert(0, (TICK.into(), vec![tick; frame.rows()].into()));
                    frame
                })
            }
            Self::Resources(scalars) => {
                let values = scalars.iter().map(|(path, kind)| {
                    Ok((
                        path.clone(),
                        Series::of_data(*kind, [world.state().resource(path)?].iter()),
                    ))
                });
                let columns = [Ok((TICK.into(), vec![tick].into()))]
                    .into_iter()
                    .chain(values)
                    .collect::<Result<_>>()?;
                Box::new(|| Frame(columns))
            }
            Self::Events(scalars, feed) => {
                let (taken, scalars) =
                    (world.state_mut().take_events(feed, None)?, scalars.clone());
                if taken.dropped > 0 {
                    return Err(Refusal::limit(format!(
                        "one tick had more events than can be kept, which is {EVENTS_MAX} at most"
                    )));
                }
                Box::new(move || {
                    let ticks = Vec::from_iter(taken.events.iter().map(|it| it.tick.cast_signed()));
                    let values = scalars.into_iter().map(|(path, kind)| {
                        let series = Series::of_data(
                            kind,
                            taken
                                .events
                                .iter()
                                .map(|it| Datum::at(&it.data, path.split('.').skip(1))),
                        );
                        (path, series)
                    });
                    Frame([(TICK.into(), ticks.into())].into_iter().chain(values).collect())
                })
            }
        })
    }

    pub fn release(&self, world: &mut World) {
        if let Self::Events(_, feed) = self {
            world.state_mut().unsubscribe(feed);
        }
    }
}
