//! Prints the instruction set, and then a hash of each scenario after a few seconds. Two builds of
//! one version must print the same hashes.

use throng_engine::{Catalog, SIMD, Setup, World};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{SIMD}");
    for name in Catalog::builtin().scenario_names() {
        let count = if name == "pyramid" { 20 } else { 3000 };
        let mut world = World::new(Catalog::builtin(), &Setup::new(name).count(count))?;
        (0..200).try_for_each(|_| world.step())?;
        println!("{name} {:016x} {}", world.hash(), world.contact_count());
    }
    Ok(())
}
