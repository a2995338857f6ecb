//! The `throng` command, with the built-in components, systems and scenarios.

use std::process::ExitCode;

fn main() -> ExitCode {
    // First of all, since any later code may use such an instruction.
    #[cfg(all(target_arch = "x86_64", target_feature = "avx2"))]
    if !has_avx2() {
        eprintln!(
            "error: this build needs a CPU with AVX2; build with RUSTFLAGS='-C target-cpu=native'"
        );
        return ExitCode::FAILURE;
    }
    throng::main(throng::Catalog::builtin())
}

/// `is_x86_feature_detected!` does not ask the CPU about what the build assumes.
#[cfg(all(target_arch = "x86_64", target_feature = "avx2"))]
fn has_avx2() -> bool {
    use std::arch::x86_64::__cpuid;
    const EXTENDED_FEATURES: u32 = 7;
    const AVX2: u32 = 1 << 5;
    __cpuid(0).eax >= EXTENDED_FEATURES && __cpuid(EXTENDED_FEATURES).ebx & AVX2 != 0
}
