//! Starts the binary in a directory of its own, and talks to it.

mod client;
mod sandbox;
mod server;

use std::time::{Duration, Instant};

pub use client::Client;
pub use sandbox::{Finished, Sandbox, repository};
pub use server::Server;

/// Only ends a test that has hung; nothing is expected to take this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// The values of `--io` that this system can run.
pub fn drivers() -> Vec<&'static str> {
    static HAS_URING: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| Server::start("").client().get("info")["io"] == "uring");
    if *HAS_URING { vec!["uring", "poll"] } else { vec!["poll"] }
}

/// Runs `test` against `throng serve ARGUMENTS` on each driver.
pub fn on_each_driver(arguments: &str, test: impl Fn(Server)) {
    for driver in drivers() {
        eprintln!("with --io {driver}");
        test(Server::start(&format!("{arguments} --io {driver}")));
    }
}

/// Asks until there is an answer.
#[track_caller]
pub fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(3));
    }
}

/// The seeds of a property test. `THRONG_TEST_EFFORT=100` runs a hundred times as many.
pub fn seeds(count: u64) -> impl Iterator<Item = fastrand::Rng> {
    let effort = std::env::var("THRONG_TEST_EFFORT").map_or(1, |it| it.parse().unwrap());
    (0..count * effort).inspect(|seed| eprintln!("seed {seed}")).map(fastrand::Rng::with_seed)
}
