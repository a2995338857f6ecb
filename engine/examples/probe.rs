#![allow(missing_docs)]
use throng_engine::*;
fn main() {
    let args: Vec<String> = std::env::args().collect();
    let count: usize = args[2].parse().unwrap();
    let ticks: usize = args[3].parse().unwrap();
    let t = std::time::Instant::now();
    let mut setup = Setup::new(&args[1]).count(count);
    for s in &args[4..] {
        let (k, v) = s.split_once('=').unwrap();
        setup = setup.set(k, serde_json::from_str::<serde_json::Value>(v).unwrap());
    }
    let mut world = World::new(Catalog::builtin(), &setup).unwrap();
    println!("setup {:?}", t.elapsed());
    let mut times = vec![];
    let mut stages: Vec<(&str, Vec<f64>)> = vec![];
    for _ in 0..ticks {
        let t = std::time::Instant::now();
        world.step().unwrap();
        times.push(t.elapsed().as_secs_f64() * 1e3);
        for (i, it) in world.timings().iter().enumerate() {
            if stages.len() <= i {
                stages.push((it.name, vec![]));
            }
            stages[i].1.push(it.last_ms);
        }
    }
    stages.push(("tick", times));
    for (name, mut v) in stages {
        v.sort_by(f64::total_cmp);
        if v[v.len() / 2] > 0.01 {
            print!("{name} {:.2}/{:.2}  ", v[0], v[v.len() / 2]);
        }
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    println!(
        "\n{} entities, contacts {} dropped {} hash {:016x} {}",
        world.len(),
        world.contact_count(),
        world.contacts_dropped(),
        world.hash(),
        status.lines().find(|l| l.starts_with("VmHWM")).unwrap()
    );
}
