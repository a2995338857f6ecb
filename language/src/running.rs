//! What a world keeps of its program: the code, and the values of the top-level `let`s.

use crate::compiled::Code;
use crate::ir::Site;
use crate::json::{self, BYTES_A_WORD};
use crate::lists::{ListView, Lists, Owner};
use crate::shown::Shown;
use crate::source::Source;
use crate::types::Type;
use serde::{Deserialize, Serialize};
use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use throng_engine::internal::{ComponentId, ProgramState, SavedProgram, State, Texts, excerpt};
use throng_engine::{Error, Result};

pub struct Compiled {
    pub source: Source,
    pub code: Code,
    pub interpreter: Interpreter,
}

/// What runs the parallel systems. Both give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpreter {
    /// Many entities at a time.
    Strips,
    /// One at a time, as sequential code is run. It is there to check the other.
    Scalar,
}

/// Gives a record of a component for each row of the table with a name.
pub type RowReader = Arc<dyn Fn(&State, &str, ComponentId) -> Result<Vec<u32>> + Send + Sync>;

#[derive(Clone)]
pub struct Running {
    pub compiled: Arc<Compiled>,
    /// `--count`.
    pub count: Option<i32>,
    /// `--data`, for as long as the top level runs.
    pub rows: Option<RowReader>,
    globals: Vec<Option<Vec<u32>>>,
    pub lists: Lists,
    /// The handles of the strings in those two.
    texts: Vec<u32>,
}

/// The part of a save that only the language can read. Values go by the names of their fields, so
/// they outlast a change in how a type is laid out.
#[derive(Serialize, Deserialize)]
pub struct SavedValues<V> {
    pub count: Option<i32>,
    pub lets: BTreeMap<String, SavedLet<V>>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedLet<V> {
    pub text: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub value: V,
}

impl Running {
    pub fn new(compiled: Arc<Compiled>, count: Option<i32>) -> Self {
        let globals = vec![None; compiled.code.globals.len()];
        Self {
            compiled,
            count,
            rows: None,
            globals,
            lists: Lists::new(Owner::Global),
            texts: Vec::new(),
        }
    }

    pub fn of(state: &State) -> Result<Arc<Self>> {
        let program = state
            .program()
            .and_then(|it| (it.clone() as Arc<dyn Any + Send + Sync>).downcast().ok());
        program.ok_or_else(|| Error::invalid("this world has no program"))
    }

    #[inline]
    pub fn global(&self, index: usize) -> Result<&[u32]> {
        self.globals[index].as_deref().ok_or_else(|| {
            let name = &self.compiled.code.globals[index].name;
            Error::invalid(format!("`{name}` is read before its `let` has been run"))
        })
    }

    /// Any list in `words` is one of [`Self::lists`].
    pub fn set_global(&mut self, index: usize, words: Vec<u32>, texts: &Texts) -> Result<()> {
        let (ty, lists) =
            (&self.compiled.code.globals[index].ty, ListView([Some(&self.lists), None]));
        Shown { ty, words: &words, texts, lists }.check(&mut self.texts)?;
        self.globals[index] = Some(words);
        Ok(())
    }

    fn shown<'a>(&'a self, ty: &'a Type, words: &'a [u32], texts: &'a Texts) -> Shown<'a> {
        Shown { ty, words, texts, lists: ListView([Some(&self.lists), None]) }
    }
}

impl ProgramState for Running {
    fn texts(&self) -> &[u32] {
        &self.texts
    }

    fn saved_bytes_max(&self) -> usize {
        let words = self.lists.words() + self.globals.iter().flatten().map(Vec::len).sum::<usize>();
        2 * self.compiled.source.text().len() + words * BYTES_A_WORD
    }

    fn saved(&self, texts: &Texts) -> SavedProgram {
        let Compiled { source, code, .. } = &*self.compiled;
        // Of two with one name the later is kept. No function can read either.
        let lets = code.globals.iter().zip(&self.globals).filter_map(|(global, words)| {
            let value = json::datum(self.shown(&global.ty, words.as_ref()?, texts));
            Some((
                global.name.clone(),
                SavedLet { text: global.text.clone(), ty: global.ty.to_string(), value },
            ))
        });
        let values = SavedValues { count: self.count, lets: lets.collect() };
        SavedProgram {
            name: source.name().into(),
            source: source.text().into(),
            values: serde_json::to_string(&values).expect("its keys are strings"),
        }
    }

    fn explain(&self, site: u32, error: Error) -> Error {
        self.compiled.explain(Site(site), error)
    }
}

impl Compiled {
    /// The same error, with the place and the text of the line that caused it.
    pub fn explain(&self, site: Site, Error { code, message }: Error) -> Error {
        let at = self.source.position(site.offset());
        let (name, line) = (self.source.name(), excerpt(self.source.line(at.line).trim()));
        Error::new(code, format!("{name}:{}:{}: {message}, in `{line}`", at.line, at.column))
    }
}
