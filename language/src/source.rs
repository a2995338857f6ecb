//! A program's text, and places in it.

use std::ops::Range;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A program's text as it was given, and the name that messages call it by.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

/// Some bytes of a source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// Both count from 1, and a column counts characters.
#[derive(Clone, Copy)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Self {
        let first = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
        let ends = text.match_indices(['\n', '\r']).map(|(at, _)| at);
        let starts = ends.filter(|at| !text[*at..].starts_with("\r\n")).map(|at| at + 1);
        let line_starts = std::iter::once(first).chain(starts).collect();
        Self { name: name.into(), text: text.into(), line_starts }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    pub fn line_of(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|start| *start <= offset as usize).max(1)
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_of(offset);
        let before = self.text.get(self.line_starts[line - 1]..offset as usize);
        Position { line, column: before.map_or(0, |it| it.chars().count()) + 1 }
    }

    /// Without its line ending.
    pub fn line(&self, line: usize) -> &str {
        let end = self.line_starts.get(line).copied().unwrap_or(self.text.len());
        self.text[self.line_starts[line - 1]..end].trim_end_matches(['\n', '\r'])
    }

    /// The part of `span` that lies in its first line, counted from the start of that.
    pub fn within_line(&self, span: Span) -> Range<usize> {
        let line = self.line_of(span.start);
        let (start, len) = (self.line_starts[line - 1], self.line(line).len());
        let [from, to] = [span.start, span.end].map(|it| (it as usize).saturating_sub(start));
        from.min(len)..to.min(len)
    }

    /// The `///` comment above a declaration that begins its line.
    pub fn documentation(&self, declaration: Span) -> String {
        let line = self.line_of(declaration.start);
        if self.line(line)[..self.within_line(declaration).start].contains(['{', '}', ';']) {
            return String::new();
        }
        let above = (1..line).rev().map_while(|it| self.line(it).trim().strip_prefix("///"));
        let mut lines: Vec<&str> = above.map(str::trim).collect();
        lines.reverse();
        lines.join(" ")
    }
}

impl Span {
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    /// From the start of this one to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end.max(self.start) }
    }

    /// The empty span that follows it.
    pub fn after(self) -> Self {
        Self { start: self.end, end: self.end }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}
