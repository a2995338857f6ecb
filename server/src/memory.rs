//! How much memory the process has, and may have.

use rustix::process::{Resource, getrlimit};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// A colliding mover takes up to 400 bytes. As much again is kept for a save's copy of the world,
/// or for the world that a load is about to replace.
const BUDGET_BYTES_PER_ENTITY: u64 = 800;

pub fn entities_that_fit() -> usize {
    (total_bytes() / BUDGET_BYTES_PER_ENTITY) as usize
}

/// The machine's memory, or less if a container or `ulimit` allows less.
pub fn total_bytes() -> u64 {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(memory).ok();
    let container =
        system.as_ref().and_then(System::cgroup_limits).map(|limits| limits.total_memory);
    let machine = system.map(|system| system.total_memory());
    let limits =
        [machine, container, getrlimit(Resource::As).current, getrlimit(Resource::Data).current];
    limits.into_iter().flatten().min().unwrap_or(u64::MAX)
}

pub fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

/// Linux's `getrusage` would count the peak of the process that started this one.
#[cfg(target_os = "linux")]
pub fn peak_resident_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    peak.and_then(|kibibytes| kibibytes.trim().parse().ok()).unwrap_or(0) * 1_024
}

#[cfg(not(target_os = "linux"))]
pub fn peak_resident_bytes() -> u64 {
    use nix::sys::resource::{UsageWho, getrusage};
    const UNIT_BYTES: u64 = if cfg!(target_vendor = "apple") { 1 } else { 1_024 };
    getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| usage.max_rss() as u64) * UNIT_BYTES
}
