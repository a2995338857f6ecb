//! A program in the model language.

use throng_language::Program;

use super::{Location, whole};
use crate::refusal::{Refusal, Result};

const EXTENSION: &str = "kj";

pub fn is_meant(file: &Location) -> bool {
    file.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION))
}

pub fn read(file: &Location) -> Result<String> {
    whole::read_text(file, Program::SOURCE_BYTES_MAX as u64)
}

/// Errors quote a program's lines, so a request cannot have just any file taken for one.
pub fn compile(file: &Location) -> Result<Program> {
    if !is_meant(file) {
        return Err(Refusal::invalid("the name of a program ends in .kj").in_file(file.path()));
    }
    compile_source(file, &read(file)?)
}

/// Compiles what [`read`] gave. Errors name the file.
pub fn compile_source(file: &Location, source: &str) -> Result<Program> {
    Ok(Program::compile(&file.path().display().to_string(), source)?)
}
