//! `perf-reports/<machine>/`: the figures as JSON, and a page made from them.

mod charts;
mod figures;
mod page;

use crate::row::{Finding, Mode, threads};
use crate::rows::ROWS;
use figures::{Report, Run};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

type Outcome<T> = Result<T, Box<dyn Error>>;

const PEERS: [&str; 3] = ["bevy_ecs", "parry3d", "rapier3d"];

/// Replaces one row's findings in a machine's report.
pub fn file(machine: &str, row: &str, mode: Mode, findings: Vec<Finding>) -> Outcome<()> {
    let folder = workspace().join("perf-reports").join(machine);
    let figures = folder.join("figures.json");
    let mut runs = if figures.exists() {
        serde_json::from_slice::<Report>(&fs::read(&figures)?)?.runs
    } else {
        Vec::new()
    };
    let (commit, date) = (
        output("git", &["rev-parse", "--short", "HEAD"])?,
        jiff::Timestamp::now().strftime("%F").to_string(),
    );
    runs.retain(|run| run.row != row);
    runs.push(Run { row: row.into(), mode, commit, date, findings });
    runs.sort_by_key(|run| ROWS.iter().position(|row| row.name == run.row).unwrap_or(ROWS.len()));

    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()))?;
    let cpu = system.cpus().first().map(|cpu| cpu.brand().trim().into()).unwrap_or_default();
    let (threads, simd) = (threads(), throng_engine::internal::SIMD.into());
    let report = Report { cpu, threads, simd, versions: versions()?, runs };
    fs::create_dir_all(&folder)?;
    fs::write(figures, serde_json::to_string_pretty(&report)? + "\n")?;
    page::write(&report, machine, &folder)
}

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn versions() -> Outcome<Vec<String>> {
    let peers = PEERS.iter().map(|peer| {
        let id = output("cargo", &["pkgid", peer])?;
        Ok(format!("{peer} {}", id.rsplit('@').next().unwrap_or_default()))
    });
    std::iter::once(output("rustc", &["--version"])).chain(peers).collect()
}

fn output(program: &str, arguments: &[&str]) -> Outcome<String> {
    let output = Command::new(program).args(arguments).current_dir(workspace()).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().into())
}
