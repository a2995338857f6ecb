//! Holds what a system wrote to the same rules as the wire.

use super::access_set::AccessSet;
use super::commands::Failure;
use crate::components::{BodyKind, Builtin, RigidBody, Transform};
use crate::error::Error;
use crate::lanes::{LANES, WordPack};
use crate::reflect::Leaf;
use crate::state::{State, is_in_range, rules};
use crate::store::{BLOCK_ROWS, ColumnKey, ComponentSet, OldBlock, Table, WordAddress};

/// What can be told of one column by itself, eight rows at a time.
pub struct ColumnCheck {
    pub column: ColumnKey,
    width: usize,
    /// With their words counted from the start of the column.
    leaves: Vec<Leaf>,
}

impl ColumnCheck {
    pub fn new(access: &AccessSet, column: ColumnKey) -> Self {
        let (registry, description) =
            (&access.registry, access.registry.description(column.component));
        let is_trusted = access.checks_own_types && description.type_id.is_none();
        let leaves = description.stored_leaves.iter().filter_map(|leaf| {
            let WordAddress { column: home, word } =
                registry.layout().locate(column.component, leaf.word);
            (home == column && !is_trusted).then(|| Leaf { word, ..leaf.clone() })
        });
        let width = registry.layout().width(column);
        Self { column, width, leaves: leaves.collect() }
    }

    pub fn admits(&self, packs: &[WordPack], rows: usize) -> bool {
        match self.column {
            Transform::ROTATION => Transform::are_unit(packs, rows),
            _ => self.leaves.iter().all(|leaf| is_in_range(leaf, packs, self.width, rows)),
        }
    }
}

/// Checks a block whose `changed` columns have each been through their [`ColumnCheck`].
pub fn check_block(
    state: &State,
    table: &Table,
    changed: &[OldBlock],
    is_sound: bool,
) -> Result<(), Failure> {
    let Some(block) = changed.first().map(|old| old.block) else { return Ok(()) };
    // No rule looks at a pose, but for the one on dynamic bodies.
    let is_pose =
        |old: &&OldBlock| [Transform::POSITION, Transform::ROTATION].contains(&old.column);
    let ruled: ComponentSet =
        changed.iter().filter(|old| !is_pose(old)).map(|old| old.column.component).collect();
    let has_own_rule = ruled
        .without(Transform::ID)
        .iter()
        .any(|it| state.registry.description(it).whole_check.is_some());
    let lowest =
        |rows: &mut dyn Iterator<Item = usize>| rows.min_by_key(|row| table.id(*row).slot());

    if !is_sound || has_own_rule || rules::could_break(table.components(), ruled) {
        let components = changed.iter().map(|old| old.column.component).collect();
        if let Some(row) = lowest(&mut state.bad_rows(table, block, components).into_iter()) {
            state
                .check_row(table, row, components)
                .map_err(|error| (Some(table.id(row)), error))?;
        }
    }
    let mut teleported = changed.iter().filter(is_pose).flat_map(|old| moved_bodies(table, old));
    lowest(&mut teleported)
        .map_or(Ok(()), |row| Err((Some(table.id(row)), Error::invalid(rules::TELEPORTED))))
}

/// The rows of dynamic bodies that differ from `old`.
fn moved_bodies<'a>(table: &'a Table, old: &'a OldBlock) -> impl Iterator<Item = usize> + 'a {
    let (kinds, new) = (table.column(RigidBody::COLUMN), &table[old.column]);
    let (first, width) = (old.block * BLOCK_ROWS, new.width());
    kinds.into_iter().flat_map(move |kinds| {
        (first..first + table.rows_in(old.block)).filter(move |row| {
            let before =
                old.packs[(row - first) / LANES * width..].iter().map(|pack| pack[row % LANES]);
            RigidBody::kind_at(kinds, *row) == BodyKind::Dynamic
                && new.read(*row).zip(before).any(|(a, b)| f32::from_bits(a) != f32::from_bits(b))
        })
    })
}
