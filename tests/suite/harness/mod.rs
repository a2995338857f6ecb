//! Starts the binary in a directory of its own, and talks to it.

mod bidi;
mod browser;
mod client;
mod console;
mod drivers;
mod headless;
mod image;
mod inspector;
mod perfetto;
#[cfg(target_os = "linux")]
mod process;
mod rig;
mod robosim;
mod sandbox;
#[cfg(target_os = "linux")]
mod seccomp;
mod server;
mod skips;
mod values;
mod wait;

use std::time::{Duration, Instant};

pub use browser::{Browser, Mouse};
pub use client::Client;
pub use console::run_console_blocks;
pub use drivers::{drivers, on_each_driver};
pub use image::{Image, Tint};
pub use inspector::{Inspector, Page};
pub use perfetto::assert_opens_in_perfetto;
pub use robosim::Robosim;
pub use sandbox::{Finished, Sandbox, repository};
#[cfg(target_os = "linux")]
pub use seccomp::with_failing_call;
pub use server::{Server, paused, serving};
pub use skips::skip;
pub use values::{
    assert_holds, assert_near, complaint, items, number, pluck, read_json, requests_of, whole,
};
pub use wait::{PATIENCE, eventually, wait_until};

/// The seeds of a property test, each printed as it starts. They begin at `THRONG_FUZZ_SEED`, and
/// go on past `count` for `THRONG_FUZZ_SECONDS`.
pub fn seeds(count: u64) -> impl Iterator<Item = fastrand::Rng> {
    let setting = |name| std::env::var(name).map_or(0, |value| value.parse().unwrap());
    let until = Instant::now() + Duration::from_secs(setting("THRONG_FUZZ_SECONDS"));
    let first = setting("THRONG_FUZZ_SEED");
    let seeds = (first..).take_while(move |seed| *seed < first + count || Instant::now() < until);
    seeds.inspect(|seed| eprintln!("THRONG_FUZZ_SEED={seed}")).map(fastrand::Rng::with_seed)
}

/// Every built-in scenario, at a size that is quick.
pub const SCENARIOS: &[&str] = &[
    "empty",
    "swarm --count 5k",
    "boids --count 3k",
    "battle --count 3k",
    "pile --count 400",
    "pyramid --count 12",
    "spinners",
    "jump",
];
