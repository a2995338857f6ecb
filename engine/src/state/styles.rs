//! How a model asks for its own components to be drawn.

use crate::error::{Error, Result};
use crate::reflect::{Color, DataType, Path, Scalar};
use crate::store::{Table, WordAddress};

#[derive(Clone, Default)]
pub struct Styles {
    palettes: Vec<Palette>,
    /// Each is the first of three numbers.
    headings: Vec<WordAddress>,
}

/// A colour for each variant of an enum.
#[derive(Clone)]
pub struct Palette {
    pub field: WordAddress,
    pub colors: Vec<Color>,
}

impl Styles {
    /// `path` is stored at `field`.
    pub fn add_palette(&mut self, path: &Path, field: WordAddress, colors: &[Color]) -> Result<()> {
        match &path.data_type {
            DataType::Scalar(Scalar::Enum(variants)) if variants.len() == colors.len() => {
                self.palettes.push(Palette { field, colors: colors.into() });
                Ok(())
            }
            _ => Err(Error::invalid(format!(
                "{} is not an enum of {} variants",
                path.name,
                colors.len()
            ))),
        }
    }

    pub fn add_heading(&mut self, path: &Path, field: WordAddress) -> Result<()> {
        if !path.data_type.is_vector() {
            return Err(Error::invalid(format!("{} is not a Vec3", path.name)));
        }
        self.headings.push(field);
        Ok(())
    }

    pub fn palette_of(&self, field: WordAddress) -> Option<&Palette> {
        self.palettes.iter().rfind(|it| it.field == field)
    }

    /// Of those that fit a table, the one added last.
    pub fn palette_for(&self, table: &Table) -> Option<&Palette> {
        self.palettes.iter().rfind(|it| table.has(it.field.column.component))
    }

    pub fn heading_for(&self, table: &Table) -> Option<WordAddress> {
        self.headings.iter().copied().rfind(|it| table.has(it.column.component))
    }
}
