//! Expressions over an entity's components. The model language compiles them, and queries run them.

use crate::entity::EntityId;
use crate::error::{Error, Result};
use crate::lanes::{self, LANES, WordPack};
use crate::reflect::{DataType, FieldType, Texts};
use crate::state::State;
use crate::store::{BLOCK_ROWS, Column, ComponentId, ComponentSet, Mask, Table, WordAddress};
use std::sync::Arc;

/// In one list of a request. Each costs a pass of an interpreter over the world.
const FORMULAS_MAX: usize = 16;

/// What reads a query's expressions. With the default, a query takes only paths.
#[derive(Clone, Copy, Debug, Default)]
pub struct FormulaCompiler(Option<fn(&State, &str) -> Result<Formula>>);

impl FormulaCompiler {
    /// One that calls `compile`.
    pub const fn new(compile: fn(&State, &str) -> Result<Formula>) -> Self {
        Self(Some(compile))
    }

    pub(super) fn compile(self, state: &State, text: &str) -> Result<Formula> {
        self.0.ok_or_else(|| Error::invalid("expressions need the model language"))?(state, text)
    }
}

/// Which one reads a query is no part of what that asks.
impl PartialEq for FormulaCompiler {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

pub(super) fn check_count(formulas: usize) -> Result<()> {
    match formulas <= FORMULAS_MAX {
        true => Ok(()),
        false => Err(Error::limit(format!("there may be {FORMULAS_MAX} expressions at most"))),
    }
}

type Kernel = dyn Fn(&State, &mut FormulaBlock) -> Result<()> + Send + Sync;

/// An expression, compiled for one world as it is now.
pub struct Formula {
    /// An entity that lacks any of them has no value.
    pub(super) components: ComponentSet,
    pub(super) data_type: DataType,
    pub(super) literals: Literals,
    inputs: Vec<WordAddress>,
    kernel: Box<Kernel>,
}

impl Formula {
    /// `kernel` loads the words `inputs` of some `components`, and stores a value of `field_type`.
    pub fn new(
        state: &State,
        (components, inputs): (ComponentSet, &[(ComponentId, usize)]),
        (field_type, literals): (&FieldType, Literals),
        kernel: impl Fn(&State, &mut FormulaBlock) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        let locate = |&(component, word): &_| state.store.layout().locate(component, word);
        Ok(Self {
            components,
            data_type: field_type.data_type(&state.texts)?,
            literals,
            inputs: inputs.iter().map(locate).collect(),
            kernel: Box::new(kernel),
        })
    }

    pub(super) fn width(&self) -> usize {
        self.data_type.words()
    }

    pub(super) fn fits(&self, table: &Table) -> bool {
        table.components().has_all(self.components)
    }

    /// Appends a block of values, laid out as a column is. Only those of `mask` mean anything.
    pub(super) fn append(
        &self,
        state: &State,
        (table, block): (&Table, usize),
        mask: &Mask,
        values: &mut Vec<WordPack>,
    ) -> Result<()> {
        let start = values.len();
        values.resize(start + table.rows_in(block).div_ceil(LANES) * self.width(), [0; LANES]);
        if *mask == [0; _] {
            return Ok(());
        }
        let (inputs, values, width) = (&self.inputs[..], &mut values[start..], self.width());
        (self.kernel)(state, &mut FormulaBlock { table, block, mask, inputs, values, width })
    }
}

/// The rows that one call of a formula's kernel works on. Each `first` is a multiple of eight.
pub struct FormulaBlock<'a> {
    table: &'a Table,
    block: usize,
    mask: &'a Mask,
    inputs: &'a [WordAddress],
    values: &'a mut [WordPack],
    width: usize,
}

impl FormulaBlock<'_> {
    /// How many there are, selected or not.
    #[inline]
    pub fn rows(&self) -> usize {
        self.table.rows_in(self.block)
    }

    /// A bit for each row from `first` on, which is set if its value is wanted.
    #[inline]
    pub fn selected(&self, first: usize) -> &[u8] {
        &self.mask[first / LANES..]
    }

    /// Of the entity in a row.
    #[inline]
    pub fn id(&self, row: usize) -> EntityId {
        self.table.id(self.block * BLOCK_ROWS + row)
    }

    /// The slots, or with a `half` of 1 the generations, from the row `first` on.
    pub fn load_ids(&self, half: usize, first: usize, words: &mut [u32]) {
        self.load_from(self.table.ids(), half, first, words);
    }

    /// One of the formula's inputs, from the row `first` on.
    #[inline]
    pub fn load(&self, input: usize, first: usize, words: &mut [u32]) {
        let WordAddress { column, word } = self.inputs[input];
        self.load_from(&self.table[column], word, first, words);
    }

    #[inline]
    fn load_from(&self, column: &Column, word: usize, first: usize, words: &mut [u32]) {
        /// The reads come in bursts, which the CPU does not see ahead of by itself.
        const GROUPS_AHEAD: usize = 32;
        let (packs, width) = (column.packs(), column.width());
        let mut at = (self.block * BLOCK_ROWS + first) / LANES * width + word;
        for to in words.as_chunks_mut().0 {
            let Some(from) = packs.get(at) else { break };
            lanes::prefetch(packs, at + GROUPS_AHEAD * width);
            (*to, at) = (*from, at + width);
        }
    }

    /// One word of the values, from the row `first` on.
    #[inline]
    pub fn store(&mut self, word: usize, first: usize, words: &[u32]) {
        let packs = self.values[first / LANES * self.width + word..].iter_mut().step_by(self.width);
        packs.zip(words.as_chunks().0).for_each(|(to, from)| *to = *from);
    }
}

/// The strings of an expression that its world lacks. A question must not add them to the world's,
/// so they have handles of their own, counted down from the highest.
#[derive(Default)]
pub struct Literals(Vec<Arc<str>>);

impl Literals {
    /// Equal strings get equal handles.
    pub fn handle(&mut self, texts: &Texts, text: &str) -> u32 {
        texts.find(text).unwrap_or_else(|| {
            let place = self.0.iter().position(|it| **it == *text).unwrap_or_else(|| {
                self.0.push(text.into());
                self.0.len() - 1
            });
            u32::MAX - place as u32
        })
    }

    /// The string with this handle, here or in `texts`.
    pub fn text(&self, texts: &Texts, handle: u32) -> Arc<str> {
        self.0.get((u32::MAX - handle) as usize).cloned().unwrap_or_else(|| texts.get(handle))
    }
}
