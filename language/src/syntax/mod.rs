//! From text to a tree. It knows nothing of types or of the world.
//!
//! The parser never fails: it notes each problem, leaves a hole in the tree, and goes on. It reads
//! other languages' words for ours, such as `fn`, as what was meant.

mod expressions;
mod items;
mod parser;
mod statements;
mod token;
pub mod tree;

use crate::problem::Problems;
use crate::source::Source;
use parser::{Input, Parser};

/// Gives nothing if the rest of the file could not be read, and is not worth checking.
pub fn parse(source: &Source, problems: &mut Problems) -> Option<tree::File> {
    let mut parser = Parser::new(source, Input::Program, problems);
    let file = parser.file();
    (!parser.has_given_up()).then_some(file)
}

/// The same for a source that is one expression.
pub fn parse_formula(source: &Source, problems: &mut Problems) -> Option<tree::Expr> {
    let mut parser = Parser::new(source, Input::Formula, problems);
    let expr = parser.expression().ok()?;
    parser.expect(token::Token::End, "an operator or the end").ok().map(|()| expr)
}

/// A piece of source without its comments and spacing, to tell whether it has changed.
pub fn without_spacing(text: &str) -> String {
    let words = <token::Token as logos::Logos>::lexer(text).spanned().map(|(_, at)| &text[at]);
    Vec::from_iter(words).join(" ")
}
