//! The `throng` command, with the built-in components, systems and scenarios.

use std::process::ExitCode;

fn main() -> ExitCode {
    // First of all, since any later code may use such an instruction.
    if !throng::in_process::has_instruction_set() {
        eprintln!(
            "error: this build needs a CPU with AVX2; build with RUSTFLAGS='-C target-cpu=native'"
        );
        return ExitCode::FAILURE;
    }
    throng::main(throng::Catalog::builtin())
}
