//! Movers as rigid bodies see them.

use super::Movers;
use super::confines::Confines;
use super::law::Block;
use super::roster::Page;
use crate::lanes::{self, LANES, Vec3Lanes};
use crate::physics::colliders::{Colliders, Filter};
use crate::space::{AabbLanes, Solid, Tree};
use crate::store::{BLOCK_ROWS, Store};
use crate::{DT, EntityId};
use glam::Vec3;
use rayon::prelude::*;

/// A colliding mover over one tick.
#[derive(Clone, Copy, Debug)]
pub struct Pusher {
    pub id: EntityId,
    /// At the start of the tick.
    pub solid: Solid,
    pub filter: Filter,
    /// In the world's frame. The velocity takes it to where obstacles and walls let it go.
    pub linear: Vec3,
    pub angular: Vec3,
}

impl Movers {
    /// The rehearsed movers whose paths overlap an item of `near`, by ascending slot.
    pub fn pushers(&self, store: &Store, near: &Tree) -> Vec<Pusher> {
        let pages = self.roster.pages.par_iter();
        let mut pushers: Vec<_> =
            pages.flat_map_iter(|page| in_page(store, page, self.confines, near)).collect();
        pushers.par_sort_unstable_by_key(|pusher| pusher.id.slot());
        pushers
    }
}

fn in_page(store: &Store, page: &Page, confines: Confines, near: &Tree) -> Vec<Pusher> {
    let table = store.table(page.table);
    let Some(colliders) = Colliders::of(table) else { return Vec::new() };
    let (movers, shapes) = (Block::new(table, page.block), colliders.block(page.block));
    let mut pushers = Vec::new();
    for index in 0..movers.len() {
        let (group, outlines) = (movers.group(index), shapes.outlines(index));
        let (start, stride) = (Vec3Lanes::load(group.position), group.stride());
        let regions = AabbLanes::new(
            start,
            outlines.radius + (stride.position - start).length_squared().sqrt(),
        );
        let live = lanes::live_lanes(table.rows_in(page.block), index);
        for lane in lanes::set_lanes(near.lanes_near(&regions, &outlines.masks, live, |_| !0)) {
            let (row, start) = (index * LANES + lane, start.lane(lane));
            let free_path = stride.position.lane(lane) - start;
            let end = match page.stops.binary_search_by_key(&row, |stop| stop.row) {
                Ok(stop) => page.stops[stop].position,
                Err(_) => confines.within_walls(stride.position.lane(lane)),
            };
            // A jump to the other side of the bounds, or in from outside them, pushes nothing.
            let path = Some(end - start)
                .filter(|it| it.length() <= 2.0 * free_path.length())
                .unwrap_or(free_path);
            let (row, facing) =
                (page.block * BLOCK_ROWS + row, lanes::QuatLanes::load(group.rotation).lane(lane));
            pushers.push(Pusher {
                id: table.id(row),
                solid: colliders.solid(row, start, facing),
                filter: colliders.filter(row),
                linear: path / DT,
                angular: facing * stride.angular.lane(lane),
            });
        }
    }
    pushers
}
