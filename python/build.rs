//! Lets the module find Python's symbols when it is loaded, on the systems that must be told so.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
