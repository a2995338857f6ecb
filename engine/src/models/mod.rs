//! The built-in scenarios. They use nothing that a model outside this crate could not.

mod battle;
mod boids;
mod jump;
mod pile;
mod pyramid;
mod spinners;
mod swarm;
mod unit;

pub use battle::{Alive, Fallen, Score};
pub use boids::{Boid, Flocking};
pub use spinners::{Counter, Spinner};
pub use unit::{Team, Unit};

use crate::{Catalog, Error, Result};

pub fn register(catalog: &mut Catalog) {
    catalog.component::<Unit>().scenario("empty", 0, |_, count| check_fixed_count(count, 0));
    swarm::register(catalog);
    boids::register(catalog);
    battle::register(catalog);
    pile::register(catalog);
    pyramid::register(catalog);
    spinners::register(catalog);
    jump::register(catalog);
}

/// For a scenario that has only one size.
fn check_fixed_count(count: usize, only: usize) -> Result<()> {
    match count == only {
        true => Ok(()),
        false => Err(Error::invalid(format!("its size is fixed, so it takes no count of {count}"))),
    }
}
