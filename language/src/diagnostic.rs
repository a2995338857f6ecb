//! Compile errors as people and programs are shown them.

use crate::limits::PROBLEMS_MAX;
use crate::problem::{Problem, Problems};
use crate::source::Source;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// No more of a line is shown, so that a file of one long line does not give a far longer report.
const LINE_CHARACTERS_MAX: usize = 400;

/// One thing that is wrong with a program. It displays with its source line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The name of the program.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters. A tab is one.
    pub column: usize,
    /// The column after the last character at fault in that line.
    pub end_column: usize,
    /// What is wrong.
    pub message: String,
    /// How to mend it, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The text of the line, cut short if it is very long.
    pub source_line: String,
}

/// All that is wrong with a program. It displays as its first error, on one line.
#[derive(Clone, Debug)]
pub struct CompileError(Vec<Diagnostic>);

impl CompileError {
    pub(crate) fn new(source: &Source, problems: Problems) -> Self {
        Self(problems.sorted().into_iter().map(|it| Diagnostic::new(source, it)).collect())
    }

    /// In the order of the file. There is at least one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { file, line, column, message, .. } = &self.0[0];
        write!(f, "{file}:{line}:{column}: {message}")?;
        match self.0.len() {
            1 => Ok(()),
            PROBLEMS_MAX => write!(f, " (the first of {PROBLEMS_MAX} errors or more)"),
            count => write!(f, " (the first of {count} errors)"),
        }
    }
}

impl std::error::Error for CompileError {}

impl Diagnostic {
    fn new(source: &Source, Problem { span, message, help }: Problem) -> Self {
        let position = source.position(span.start);
        let line = source.line(position.line);
        Self {
            file: source.name().into(),
            line: position.line,
            column: position.column,
            end_column: position.column + line[source.within_line(span)].chars().count(),
            message,
            help,
            source_line: line.chars().take(LINE_CHARACTERS_MAX).collect(),
        }
    }

    /// Where a column begins in the source line, if that reaches so far.
    fn offset_of(&self, column: usize) -> Option<usize> {
        let starts = self.source_line.char_indices().map(|(offset, _)| offset);
        starts.chain([self.source_line.len()]).nth(column.checked_sub(1)?)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column, source_line, .. } = self;
        let group = Group::with_title(Level::ERROR.primary_title(&self.message));
        let group = match self.offset_of(*column).filter(|_| !source_line.is_empty()) {
            Some(start) => {
                let end = self.offset_of(self.end_column).unwrap_or(source_line.len());
                let snippet = Snippet::source(source_line).line_start(*line).path(file);
                group.element(snippet.annotation(AnnotationKind::Primary.span(start..end)))
            }
            None => group.element(Origin::path(file).line(*line).char_column(*column)),
        };
        let group = group.elements(self.help.iter().map(|it| Level::HELP.message(it)));
        // A tab is shown as four spaces.
        f.write_str(&Renderer::plain().term_width(5 * LINE_CHARACTERS_MAX).render(&[group]))
    }
}
