//! The `throng` command, with the built-in components, systems and scenarios.

fn main() -> std::process::ExitCode {
    throng::main(throng::Catalog::builtin())
}
