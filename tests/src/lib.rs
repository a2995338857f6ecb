//! Drives the binary.
