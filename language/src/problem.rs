//! What the compiler finds wrong with a program, as it goes.

use crate::limits::PROBLEMS_MAX;
use crate::source::Span;
use throng_engine::internal::nearest_name;

pub struct Problem {
    pub span: Span,
    pub message: String,
    /// How to mend it.
    pub help: Option<String>,
}

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        self.maybe_help(Some(help))
    }

    /// The first help that a problem is given stays.
    #[must_use]
    pub fn maybe_help(self, help: Option<impl Into<String>>) -> Self {
        Self { help: self.help.or(help.map(Into::into)), ..self }
    }

    /// Suggests the one of the `known` names that `name` may be a slip for.
    #[must_use]
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let mut known = Vec::from_iter(known.into_iter().filter(|it| *it != name));
        known.sort_unstable();
        self.maybe_help(nearest_name(name, known).map(|it| format!("did you mean `{it}`?")))
    }

    /// The same among a few names, which are listed if none is near.
    #[must_use]
    pub fn suggest_one_of(self, name: &str, known: &[&str]) -> Self {
        const LISTED_MAX: usize = 12;
        let listed = (1..=LISTED_MAX).contains(&known.len());
        let list = listed.then(|| format!("it has {}", quoted_list(known)));
        self.suggest(name, known.iter().copied()).maybe_help(list)
    }
}

/// "`a`, `b` and `c`".
pub fn quoted_list(names: &[impl AsRef<str>]) -> String {
    let quoted = Vec::from_iter(names.iter().map(|it| format!("`{}`", it.as_ref())));
    match &quoted[..] {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => quoted.concat(),
    }
}

#[derive(Default)]
pub struct Problems(Vec<Problem>);

impl Problems {
    /// Keeps one problem for each place, since a second is nearly always caused by the first.
    pub fn add(&mut self, problem: Problem) {
        if !self.is_full() && self.0.iter().all(|it| it.span.start != problem.span.start) {
            self.0.push(problem);
        }
    }

    /// Takes the function, because a suggestion among many names takes long to find.
    pub fn add_with(&mut self, problem: impl FnOnce() -> Problem) {
        if !self.is_full() {
            self.add(problem());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= PROBLEMS_MAX
    }

    /// In the order of the file.
    pub fn sorted(mut self) -> Vec<Problem> {
        self.0.sort_by_key(|it| it.span);
        self.0
    }
}
