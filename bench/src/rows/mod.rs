//! The benchmarks of the engine.

mod agents;
mod data;
mod henad;
mod lammps;
mod language;
mod limits;
mod models;
mod recorder;
mod scaling;
mod space;

use crate::row::Row;

/// A row that needs the `peers` feature.
macro_rules! beside_peer {
    ($name:literal, $($run:ident)::+) => {
        Row {
            name: $name,
            run: cfg_select! {
                feature = "peers" => |mode| Ok(crate::peers::$($run)::+(mode)),
                _ => |_| Err("its peer is not built; add `--features peers`".into()),
            },
        }
    };
}

/// In the order of the report.
pub const ROWS: &[Row] = &[
    Row { name: "lammps", run: lammps::soft_spheres },
    beside_peer!("swarm", rapier::swarm),
    beside_peer!("law", bevy::law),
    beside_peer!("broad", parry::broad_phase),
    Row { name: "churn", run: |mode| Ok(scaling::churn(mode)) },
    Row { name: "tenfold", run: |mode| Ok(scaling::tenfold(mode)) },
    Row { name: "outliers", run: |mode| Ok(scaling::outliers(mode)) },
    Row { name: "boids", run: henad::boids },
    beside_peer!("rays", parry_rays::rays),
    Row { name: "neighbours", run: space::neighbours },
    Row { name: "short-ray", run: |mode| Ok(space::short_ray(mode)) },
    beside_peer!("pyramid", rapier_bodies::pyramid),
    beside_peer!("pile", rapier_bodies::pile),
    beside_peer!("joints", rapier_bodies::joints),
    Row { name: "battle", run: |mode| Ok(models::battle(mode)) },
    Row { name: "system", run: |mode| Ok(models::system(mode)) },
    Row { name: "parallel", run: |mode| Ok(language::parallel(mode)) },
    Row { name: "sequential", run: language::sequential },
    Row { name: "start", run: |mode| Ok(language::starting(mode)) },
    Row { name: "numba", run: agents::beside_numba },
    Row { name: "sir", run: henad::epidemic },
    Row { name: "mesa", run: agents::beside_mesa },
    Row { name: "agents", run: |mode| Ok(agents::tenfold(mode)) },
    Row { name: "stats", run: |mode| Ok(data::stats(mode)) },
    Row { name: "despawn", run: |mode| Ok(data::despawn(mode)) },
    Row { name: "saves", run: |mode| Ok(data::saves(mode)) },
    Row { name: "recorder", run: |mode| Ok(recorder::flight_recorder(mode)) },
    Row { name: "sizes", run: |mode| Ok(scaling::sizes(mode)) },
    Row { name: "stages", run: |mode| Ok(limits::stages(mode)) },
];

#[cfg(test)]
mod tests {
    use crate::row::{Finding, Mode};

    #[test]
    fn every_row_measures_something_or_says_what_it_lacks() {
        for row in super::ROWS {
            let is_measured = |finding: &Finding| match finding {
                Finding::Comparison(it) => {
                    it.ratio > 0.0 && it.ratio.is_finite() && !it.method.is_empty()
                }
                Finding::Table(it) => {
                    !it.rows.is_empty()
                        && it.rows.iter().all(|row| row.1.len() + 1 == it.headings.len())
                }
            };
            match (row.run)(Mode::Tiny) {
                Ok(findings) => assert!(
                    !findings.is_empty() && findings.iter().all(is_measured),
                    "{findings:?}"
                ),
                Err(why) => {
                    assert!(why.contains("--features peers") || why.contains("install"), "{why}")
                }
            }
        }
    }
}
