//! The engine beside its peers and its limits.

fn main() {
    throng_bench::main(throng_bench::ROWS);
}
