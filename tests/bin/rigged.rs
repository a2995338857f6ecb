//! `throng`, with a model whose ticks can be made to fail or to hang.

use std::process::ExitCode;

use throng::{Catalog, Reflect, Tag};

/// What the rigged system does.
#[derive(Clone, Copy, Default, Reflect)]
struct Rig {
    mode: Mode,
}

#[derive(Clone, Copy, Default, Reflect)]
enum Mode {
    #[default]
    Calm,
    Fail,
    Panic,
    Jam,
}

/// No request can see this.
#[derive(Clone, Copy, Default, Reflect)]
#[throng(unreflected)]
struct Secret {
    number: u32,
}

fn main() -> ExitCode {
    let mut catalog = Catalog::builtin();
    catalog.optional_resource::<Rig>().component::<Secret>();
    catalog.scenario("secrets", 1, |world, count| {
        world.create_many(count, |_, _| (Tag("spy".into()), Secret { number: 7 })).map(drop)
    });
    throng::main(catalog)
}
