//! The built-in scenarios. They use nothing that a model outside this crate could not.

mod swarm;
mod unit;

pub use unit::{Team, Unit};

use crate::Catalog;

pub fn register(catalog: &mut Catalog) {
    catalog.component::<Unit>().scenario("empty", 0, |_, _| Ok(()));
    swarm::register(catalog);
}
