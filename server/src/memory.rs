//! How much memory the process has, and may have.

use std::sync::atomic::{AtomicU64, Ordering};

use rustix::process::{Resource, getrlimit};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

use crate::os;

/// A colliding mover takes up to 400 bytes. As much again is kept for a save's copy of the world,
/// or for the world that a load is about to replace.
const BUDGET_BYTES_PER_ENTITY: u64 = 800;
/// Kept free for all that allocates without a claim: this much, and a share of what is in use.
const HEADROOM_BYTES_MIN: u64 = 24 << 20;
const HEADROOM_SHARE: u64 = 8;
/// Lent out of the headroom, so that a process near its limit does not measure at every claim.
const LENT_BYTES: usize = 8 << 20;
/// Each of glibc's heaps reserves 64 MiB of addresses. `ulimit -v` gets one for this many bytes.
const ADDRESS_BYTES_A_HEAP: u64 = 1 << 30;

static SHORTAGES: AtomicU64 = AtomicU64::new(0);

/// One bound on the process's memory.
struct Limit {
    total_bytes: u64,
    used_bytes: u64,
}

/// From now on, work that would not fit in memory is refused. Call it before threads start.
pub fn guard() {
    if let Some(address_bytes) = getrlimit(Resource::As).current {
        os::limit_heaps((address_bytes / ADDRESS_BYTES_A_HEAP).clamp(1, 1_024) as i32);
    }
    throng_engine::memory::set_gauge(|wanted| {
        let granted = |spare: usize| (spare >= wanted).then(|| spare.max(wanted + LENT_BYTES));
        let granted = granted(spare_bytes(0)).or_else(|| granted(spare_bytes(os::trim_heaps())));
        SHORTAGES.fetch_add(granted.is_none().into(), Ordering::Relaxed);
        granted.unwrap_or(0)
    });
}

/// How often work has been refused for want of memory.
pub fn shortages() -> u64 {
    SHORTAGES.load(Ordering::Relaxed)
}

pub fn entities_that_fit() -> usize {
    (total_bytes() / BUDGET_BYTES_PER_ENTITY) as usize
}

/// The machine's memory, or less if a cgroup or `ulimit` allows less.
pub fn total_bytes() -> u64 {
    limits(0).map(|limit| limit.total_bytes).min().unwrap_or(u64::MAX)
}

fn spare_bytes(free_heap_bytes: u64) -> usize {
    let headroom = HEADROOM_BYTES_MIN + resident_bytes() as u64 / HEADROOM_SHARE;
    let each = limits(free_heap_bytes).map(|it| it.total_bytes.saturating_sub(it.used_bytes));
    each.min().unwrap_or(u64::MAX).saturating_sub(headroom) as usize
}

/// Those that can be read now. `ulimit` counts the free part of the heap, which can be used again.
fn limits(free_heap_bytes: u64) -> impl Iterator<Item = Limit> {
    let ulimits =
        [(Resource::As, "VmSize:"), (Resource::Data, "VmData:")].map(|(resource, key)| {
            let total_bytes = getrlimit(resource).current?;
            Some(Limit {
                total_bytes,
                used_bytes: status_bytes(key).saturating_sub(free_heap_bytes),
            })
        });
    let system = RefreshKind::nothing().with_memory(MemoryRefreshKind::everything());
    let mut system = System::new_with_specifics(system).ok();
    let others = [system.as_ref().and_then(machine), system.as_mut().and_then(cgroup)];
    ulimits.into_iter().chain(others).flatten()
}

fn machine(system: &System) -> Option<Limit> {
    let total_bytes = Some(system.total_memory()).filter(|bytes| *bytes > 0)?;
    // Other systems add swap as it is needed.
    let used_bytes = match cfg!(target_os = "linux") {
        true => total_bytes.saturating_sub(system.available_memory() + system.free_swap()),
        false => resident_bytes() as u64,
    };
    Some(Limit { total_bytes, used_bytes })
}

/// The tightest of the process's own cgroup and those that it is nested in.
fn cgroup(system: &mut System) -> Option<Limit> {
    let pid = sysinfo::get_current_pid().ok()?;
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
    let limits = system.process(pid)?.cgroup_limits()?;
    Some(Limit { total_bytes: limits.total_memory, used_bytes: limits.rss })
}

/// A figure of Linux's `/proc/self/status`, or zero.
fn status_bytes(key: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let figure = status.lines().find_map(|line| line.strip_prefix(key)?.strip_suffix("kB"));
    figure.and_then(|kibibytes| kibibytes.trim().parse().ok()).unwrap_or(0) * 1_024
}

pub fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

/// Linux's `getrusage` would count the peak of the process that started this one.
#[cfg(target_os = "linux")]
pub fn peak_resident_bytes() -> u64 {
    status_bytes("VmHWM:")
}

#[cfg(not(target_os = "linux"))]
pub fn peak_resident_bytes() -> u64 {
    use nix::sys::resource::{UsageWho, getrusage};
    const UNIT_BYTES: u64 = if cfg!(target_vendor = "apple") { 1 } else { 1_024 };
    getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| usage.max_rss() as u64) * UNIT_BYTES
}
