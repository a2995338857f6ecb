//! Checking values that were written a column at a time: by a system, or from a save.

use super::State;
use super::rules;
use crate::components::{Builtin, Transform};
use crate::error::Result;
use crate::lanes::{self, LANES, Lanes, WordPack, splat};
use crate::reflect::{Leaf, Number, Scalar};
use crate::store::{BLOCK_ROWS, ComponentId, ComponentSet, Table, WordAddress};
use rayon::prelude::*;
use wide::u32x8;

impl State {
    /// Checks one row as the wire would have, given that only `changed` was written.
    pub(crate) fn check_row(&self, table: &Table, row: usize, changed: ComponentSet) -> Result<()> {
        for component in changed.iter() {
            let record: Vec<u32> = table.read(component, row).collect();
            self.registry.description(component).check(&record, &self.texts)?;
        }
        self.check_rules(table, row, changed)
    }

    /// The rows of a block that [`Self::check_row`] refuses.
    pub(crate) fn bad_rows(
        &self,
        table: &Table,
        block: usize,
        changed: ComponentSet,
    ) -> Vec<usize> {
        let rows = block * BLOCK_ROWS..block * BLOCK_ROWS + table.rows_in(block);
        let is_sound = changed.iter().all(|component| self.is_sound(table, block, component));
        let is_ruled = rules::could_break(table.components(), changed);
        match (is_sound, is_ruled) {
            (true, false) => Vec::new(),
            (true, true) => {
                rows.filter(|row| self.check_rules(table, *row, changed).is_err()).collect()
            }
            (false, _) => {
                rows.filter(|row| self.check_row(table, *row, changed).is_err()).collect()
            }
        }
    }

    pub(crate) fn check_every_row(&self) -> Result<()> {
        self.grid()?;
        self.store.tables().try_for_each(|(_, table)| {
            let components = table.components();
            let first_bad = |block| self.bad_rows(table, block, components).first().copied();
            table.blocks().into_par_iter().find_map_first(first_bad).map_or(Ok(()), |row| {
                let checked = self.check_row(table, row, components);
                checked.map_err(|error| error.at(format_args!("entity {}", table.id(row))))
            })
        })
    }

    fn check_rules(&self, table: &Table, row: usize, changed: ComponentSet) -> Result<()> {
        let record = &|component, out: &mut [u32]| table.read_into(component, row, out);
        self.view(table.components(), record).check(changed)
    }

    /// Whether every value of one component in a block is good on its own.
    fn is_sound(&self, table: &Table, block: usize, component: ComponentId) -> bool {
        let description = self.registry.description(component);
        let are_in_range = description.stored_leaves.iter().all(|leaf| {
            let WordAddress { column: key, word } =
                self.store.layout().locate(component, leaf.word);
            let (column, leaf) = (&table[key], Leaf { word, ..leaf.clone() });
            is_in_range(&leaf, column.block_packs(block), column.width(), table.rows_in(block))
        });
        if component == Transform::ID {
            let rotations = table[Transform::ROTATION].block_packs(block);
            return are_in_range && Transform::are_unit(rotations, table.rows_in(block));
        }
        let mut record = vec![0; description.words()];
        are_in_range
            && (description.whole_check.is_none()
                || (0..table.rows_in(block)).all(|row| {
                    table.read_into(component, block * BLOCK_ROWS + row, &mut record);
                    description.check_whole(&record, &self.texts).is_ok()
                }))
    }
}

/// Whether `leaf` admits what each of the first `rows` rows of `packs` holds.
pub fn is_in_range(leaf: &Leaf, packs: &[WordPack], width: usize, rows: usize) -> bool {
    let groups = packs.chunks_exact(width).map(|group| &group[leaf.word..]);
    let are_at_most = |max: u32| {
        groups.clone().enumerate().all(|(group, packs)| {
            let is_over = u32x8::from(packs[0]).simd_gt(u32x8::splat(max));
            lanes::live_lanes(rows, group) & lanes::to_bits(bytemuck::cast(is_over)) == 0
        })
    };
    match &leaf.scalar {
        Scalar::Number(Number::F32, range) => {
            let (min, max) = (splat(*range.start() as f32), splat(*range.end() as f32));
            let admitted = |packs: &[WordPack]| {
                let values = lanes::load(&packs[0]);
                values.simd_ge(min) & values.simd_le(max)
            };
            let whole =
                groups.clone().take(rows / LANES).fold(!Lanes::ZERO, |all, it| all & admitted(it));
            let last =
                groups.clone().nth(rows / LANES).map_or(!0, |it| lanes::to_bits(admitted(it)));
            whole.all() && lanes::live_lanes(rows, rows / LANES) & !last == 0
        }
        Scalar::Bool => are_at_most(1),
        Scalar::Enum(names) => are_at_most(names.len() as u32 - 1),
        Scalar::Color => are_at_most(0xff_ffff),
        Scalar::Number(number @ (Number::I32 | Number::U32), range) if *range == number.range() => {
            true
        }
        scalar => groups.enumerate().all(|(group, packs)| {
            let admits =
                |lane: usize| scalar.admits(&[packs[0][lane], packs[scalar.words() - 1][lane]]);
            lanes::set_lanes(lanes::live_lanes(rows, group)).all(admits)
        }),
    }
}
