//! Making and changing lists.

use super::operands::Operands;
use crate::ir::{ListEdit, Word};
use crate::lists::{List, Lists};
use crate::running::RowReader;
use crate::types::{Leaf, LeafKind, Storage};
use std::cmp::Ordering;
use throng_engine::internal::{State, Texts, euler};
use throng_engine::{Error, Random, Result};

pub struct ListEditor<'a> {
    pub lists: &'a mut Lists,
    pub globals: &'a Lists,
    pub state: &'a State,
    pub rows: Option<&'a RowReader>,
}

impl ListEditor<'_> {
    /// Returns the steps that it took beyond the usual.
    #[inline(always)]
    pub fn edit(
        &mut self,
        edit: &ListEdit,
        operands: &mut impl Operands,
        draw: impl FnMut() -> u32,
    ) -> Result<u32> {
        match edit {
            ListEdit::Push => self.lists.push(operands.get(0), operands.rest(1))?,
            ListEdit::Pop => {
                self.lists.pop(operands.get(0), |place, word| operands.set(place, word))?
            }
            ListEdit::Put { width } => {
                let list = self.lists.get_mut(operands.get(0))?;
                let first = list.check_index(operands.get(1))? * width + operands.get(2) as usize;
                list.words[first..]
                    .iter_mut()
                    .zip(operands.rest(3))
                    .for_each(|(old, new)| *old = new);
            }
            _ => return self.edit_whole(edit, operands, draw),
        }
        Ok(0)
    }

    #[inline(never)]
    fn edit_whole(
        &mut self,
        edit: &ListEdit,
        operands: &mut impl Operands,
        mut draw: impl FnMut() -> u32,
    ) -> Result<u32> {
        let (words_before, mut steps) = (self.lists.words(), 0);
        let handle = match edit {
            ListEdit::New { len } => {
                self.lists.claim(operands.rest(0).len().max(*len))?;
                self.lists.add(List { len: *len, words: operands.rest(0).collect() })?
            }
            ListEdit::Filled(item) => {
                let count = operands.get(0).cast_signed();
                let complaint = |_| Error::invalid(format!("a list cannot have {count} items"));
                let len = usize::try_from(count).map_err(complaint)?;
                self.lists.claim(len * item.words().max(1))?;
                let mut list = List { len, words: Vec::from_iter(operands.rest(1)).repeat(len) };
                self.lists.copy_inner(self.globals, &mut list, item)?;
                self.lists.add(list)?
            }
            ListEdit::Copy(item) => self.lists.copy(self.globals, operands.get(0), item)?,
            ListEdit::Query(components) => {
                let len = self.state.count_having(*components);
                self.lists.claim(2 * len)?;
                let ids = self.state.ids_having(*components)?;
                steps = 8 * len;
                self.lists.add(List {
                    len,
                    words: ids.iter().flat_map(|it| it.to_bits().words()).collect(),
                })?
            }
            ListEdit::Rows(component, item) => {
                let read = self.rows.ok_or_else(|| {
                    Error::invalid("only the top level can read `rows`, as a world is started")
                })?;
                let mut words =
                    read(self.state, &self.state.texts().get(operands.get(0)), *component)?;
                self.lists.claim(words.len())?;
                for at in item.rotations() {
                    for record in words.chunks_mut(item.words()) {
                        let [x, y, z] = euler::from_words(&record[at..]).map(f32::to_bits);
                        record[at..at + 4].copy_from_slice(&[x, y, z, 0]);
                    }
                }
                self.lists.add(List { len: words.len() / item.words(), words })?
            }
            ListEdit::Sort(item) => {
                steps = 32 * self.sort(operands.get(0), &item.leaves(Storage::Plain))?;
                operands.get(0)
            }
            ListEdit::Shuffle => {
                let mut random = Random::keyed(&[draw().into(), draw().into()]);
                let list = self.lists.get_mut(operands.get(0))?;
                let width = list.width();
                for last in 1..list.len {
                    let other = random.below(last as u64 + 1) as usize;
                    (0..width).for_each(|word| {
                        list.words.swap(last * width + word, other * width + word)
                    });
                }
                steps = 8 * list.len;
                operands.get(0)
            }
            ListEdit::Push | ListEdit::Pop | ListEdit::Put { .. } => {
                unreachable!("`edit` has these")
            }
        };
        operands.set(0, handle);
        Ok((steps + 2 * (self.lists.words() - words_before)).try_into().unwrap_or(u32::MAX))
    }

    /// Returns its length.
    fn sort(&mut self, handle: u32, leaves: &[Leaf]) -> Result<usize> {
        let list = self.lists.get_mut(handle)?;
        // The items, half as many again while they are sorted, and their words in the new order.
        throng_engine::memory::claim(
            2 * list.len * size_of::<&[u32]>() + size_of_val(&*list.words),
        )?;
        let mut items = Vec::from_iter(list.items());
        items.sort_by(|a, b| {
            let mut orders = leaves.iter().map(|leaf| compare(leaf, a, b, self.state.texts()));
            orders.find(|it| it.is_ne()).unwrap_or(Ordering::Equal)
        });
        list.words = items.concat();
        Ok(list.len)
    }
}

fn compare(leaf: &Leaf, a: &[u32], b: &[u32], texts: &Texts) -> Ordering {
    let (a, b) = (&a[leaf.word..], &b[leaf.word..]);
    // What is not a number comes last, whatever its bits.
    let numbers = |a: f64, b: f64| a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()));
    match leaf.kind {
        LeafKind::Number => numbers(f32::read(a).into(), f32::read(b).into()),
        LeafKind::Double => numbers(f64::read(a), f64::read(b)),
        LeafKind::Entity => a[..2].cmp(&b[..2]),
        LeafKind::Text => texts.get(a[0]).cmp(&texts.get(b[0])),
        LeafKind::Bits => i32::read(a).cmp(&i32::read(b)),
    }
}
