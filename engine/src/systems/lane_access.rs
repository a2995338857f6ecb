//! Kernels that name their fields by path, and take them eight entities at a time.

use super::access_set::{AccessSet, Block, Place};
use crate::error::{Error, Result};
use crate::lanes::{self, Lanes};
use crate::reflect::{Number, Scalar};
use crate::state::TypeRegistry;
use std::sync::Arc;

/// The numbers that a kernel reads, and those that it writes.
pub struct LaneAccess<const R: usize, const W: usize> {
    pub columns: AccessSet,
    read: [Place; R],
    written: [Place; W],
}

impl<const R: usize, const W: usize> LaneAccess<R, W> {
    pub fn new(registry: &Arc<TypeRegistry>, read: &[&str], written: &[&str]) -> Result<Self> {
        let mut columns = AccessSet::new(registry);
        let written = places(&mut columns, written, true)?;
        Ok(Self { read: places(&mut columns, read, false)?, written, columns })
    }

    #[inline(always)]
    pub fn run(&self, block: &mut Block, kernel: &impl Fn([Lanes; R], &mut [Lanes; W])) {
        let (read, written) = (self.read, self.written);
        for group in 0..block.ids.len() {
            let mut values = written.map(|it| load(it, block, group));
            kernel(read.map(|it| load(it, block, group)), &mut values);
            for (place, value) in written.iter().zip(values) {
                block.written[place.column][group * place.width + place.word] =
                    bytemuck::cast(value);
            }
        }
    }
}

#[inline(always)]
fn load(place: Place, block: &Block, group: usize) -> Lanes {
    lanes::load(&place.packs(block)[group * place.width + place.word])
}

fn places<const N: usize>(
    access: &mut AccessSet,
    paths: &[&str],
    is_written: bool,
) -> Result<[Place; N]> {
    let (registry, mut places) = (access.registry.clone(), Vec::new());
    for text in paths {
        let (component, path) = registry.path(text)?;
        for leaf in path.leaves() {
            if !matches!(leaf.scalar, Scalar::Number(Number::F32, _)) {
                return Err(Error::invalid(format!(
                    "{text}{} is not stored as an f32",
                    leaf.suffix
                )));
            }
            places.push(access.place(registry.layout().locate(component, leaf.word), is_written));
        }
    }
    let found = places.len();
    places.try_into().map_err(|_| {
        Error::invalid(format!("{paths:?} name {found} numbers, and the kernel takes {N}"))
    })
}
