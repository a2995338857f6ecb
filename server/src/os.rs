//! The few calls of the C library that no crate offers safely.
#![allow(unsafe_code)]

/// Whether the process was started with this signal ignored, as `nohup` does with a hang-up.
pub fn is_signal_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Has the threads share at most so many of glibc's heaps. Call it before they start.
pub fn limit_heaps(count: i32) {
    cfg_select! {
        // SAFETY: it takes no pointer, and sets a number that the allocator reads.
        target_env = "gnu" => { unsafe { libc::mallopt(libc::M_ARENA_MAX, count) }; }
        _ => { _ = count; }
    }
}

/// Has glibc give the free pages of its heaps back. Returns how many free bytes it keeps mapped,
/// modulo 4 GiB: the call that counts further is missing from older systems.
pub fn trim_heaps() -> u64 {
    cfg_select! {
        target_env = "gnu" => {
            // SAFETY: neither call takes a pointer, and both lock each heap that they walk.
            unsafe {
                libc::malloc_trim(0);
                libc::mallinfo().fordblks.cast_unsigned().into()
            }
        }
        _ => { 0 }
    }
}

/// Whether the CPU has the vector instructions that this build uses.
pub fn has_instruction_set() -> bool {
    cfg_select! {
        // `is_x86_feature_detected!` does not ask the CPU about what the build assumes.
        all(target_arch = "x86_64", target_feature = "avx2") => {
            use std::arch::x86_64::__cpuid;
            const EXTENDED_FEATURES: u32 = 7;
            const AVX2: u32 = 1 << 5;
            __cpuid(0).eax >= EXTENDED_FEATURES && __cpuid(EXTENDED_FEATURES).ebx & AVX2 != 0
        }
        _ => true,
    }
}
