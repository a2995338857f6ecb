//! A tick that runs out of memory, or panics, at any point where it asks for some, and an index that
//! finds no room. This has a process to itself, because the gauge of memory is the whole process's.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use throng_engine::internal::Raycast;
use throng_engine::{Catalog, Setup, Vec3, World, memory};

/// How many more claims are granted.
static CLAIMS_LEFT: AtomicI64 = AtomicI64::new(i64::MAX);
static PANICS: AtomicBool = AtomicBool::new(false);
/// The tests take turns with the gauge.
static TURN: Mutex<()> = Mutex::new(());

/// It grants no more than is wanted, so that it hears of every claim.
fn gauge(wanted: usize) -> usize {
    match CLAIMS_LEFT.fetch_sub(1, Relaxed) {
        1.. => wanted,
        _ if PANICS.load(Relaxed) => std::panic::resume_unwind(Box::new("on purpose")),
        _ => 0,
    }
}

fn saved(world: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.snapshot().write_to(&mut bytes).unwrap();
    bytes
}

#[test]
fn the_tick_faults_changes_nothing_and_leaves_the_same_future() {
    let _turn = TURN.lock();
    memory::set_gauge(gauge);
    let heap = serde_json::json!({"min": [0, 0, 0], "max": [2, 2, 2]});
    let far = serde_json::json!({"min": [900, 0, 0], "max": [904, 4, 4]});
    for setup in [
        Setup::new("swarm").count(3_000),
        Setup::new("swarm").count(60).set("Bounds", heap),
        // Far from the origin, and so full that it is pressed.
        Setup::new("swarm").count(100).set("Bounds", far),
        Setup::new("battle").count(500),
        Setup::new("pile").count(100),
        // It falls asleep on the way.
        Setup::new("pyramid").count(4),
    ] {
        let [mut troubled, mut calm] =
            [(); 2].map(|()| World::new(Catalog::builtin(), &setup).unwrap());
        let mut faults = [0; 2];
        for tick in 0..60 {
            let (before, panics) = (saved(&troubled), tick % 2 == 1);
            PANICS.store(panics, Relaxed);
            for claims in 0.. {
                CLAIMS_LEFT.store(claims, Relaxed);
                let Err(fault) = troubled.step() else { break };
                let cause = if panics { "panicked: on purpose" } else { "out of memory" };
                assert!(fault.message.starts_with(cause) && !fault.system.is_empty(), "{fault}");
                assert!(saved(&troubled) == before, "{}: {fault}", setup.scenario);
                faults[usize::from(panics)] += 1;
            }
            CLAIMS_LEFT.store(i64::MAX, Relaxed);
            calm.step().unwrap();
            assert_eq!(troubled.hash(), calm.hash(), "{} at tick {tick}", setup.scenario);
        }
        assert!(faults.iter().all(|count| *count >= 30), "{}: {faults:?}", setup.scenario);
    }
}

#[test]
fn with_no_room_for_an_index_one_ray_scans_and_many_are_refused() {
    let _turn = TURN.lock();
    memory::set_gauge(gauge);
    let world = World::new(Catalog::builtin(), &Setup::new("swarm").count(3_000)).unwrap();
    let one = |world: &World| world.raycast(Vec3::ZERO, Vec3::ONE, 500.0, !0).unwrap().unwrap();
    let expected = one(&world.clone());
    PANICS.store(false, Relaxed);
    CLAIMS_LEFT.store(0, Relaxed);
    let hits = Vec::from_iter((0..200).map(|_| one(&world)));
    // The results get their memory, and the index does not.
    CLAIMS_LEFT.store(1, Relaxed);
    let cast = Raycast { max_distance: 1.0, mask: !0 };
    let many = cast.many(world.state(), &[[0.0; 3]; 200], &[[1.0; 3]; 200], None);
    CLAIMS_LEFT.store(i64::MAX, Relaxed);
    assert_eq!(hits, [expected; 200]);
    assert!(many.unwrap_err().message.starts_with("out of memory"));
}
