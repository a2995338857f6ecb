//! Values that belong to the whole world.

use super::State;
use crate::components::MapOrigin;
use crate::error::{Error, Result};
use crate::reflect::{Datum, Draw, PackedJson, Patch, Path, Reflect, record_of};
use serde_json::Value as Json;
use std::collections::BTreeMap;

impl State {
    /// The value of a resource or of a path into one, or null if the world lacks it.
    pub fn resource(&self, path: &str) -> Result<Datum> {
        let (index, Path { word, data_type, .. }) = self.registry.resource_path(path)?;
        let record = self.resources[index].as_ref();
        Ok(record.map_or(Datum::Null, |it| data_type.datum(&it[word..], &self.texts)))
    }

    /// `{Name: value or null}` for every reflected resource.
    pub fn resources(&self) -> Datum {
        let reflected =
            self.registry.resource_descriptions().enumerate().filter(|(_, it)| it.reflected);
        Datum::Object(
            reflected.map(|(index, it)| (it.name.clone(), self.resource_datum(index))).collect(),
        )
    }

    /// Merges `value` into a resource or a path into one, and returns the whole resource. Null
    /// removes an optional one.
    pub fn set_resource(&mut self, path: &str, value: impl Into<PackedJson>) -> Result<Datum> {
        let (value, (index, part)) = (value.into(), self.registry.resource_path(path)?);
        self.resources[index] = match value.root().is_null() && path == Path::root(path) {
            true if self.registry.resources()[index].is_optional => None,
            true => return Err(Error::invalid(format!("{path} cannot be removed"))),
            false => Some(self.patched_resource(index, &part.patch(value.root(), &self.texts)?)?),
        };
        let datum = self.resource_datum(index);
        self.clean_up();
        Ok(datum)
    }

    /// Sets paths into resources, such as `Bounds.min`. Each resource is checked once, with all
    /// of its settings in place.
    pub fn configure(&mut self, settings: &[(String, Json)]) -> Result<()> {
        let patches = self.compile_settings(settings)?.into_iter();
        let records =
            patches.map(|(index, patch)| Ok((index, self.patched_resource(index, &patch)?)));
        for (index, record) in records.collect::<Result<Vec<_>>>()? {
            self.resources[index] = Some(record);
        }
        Ok(())
    }

    /// Like [`Self::configure`], but passes over a resource that only the set-up can complete.
    /// Returns the settings of those.
    pub fn configure_what_is_complete(
        &mut self,
        settings: &[(String, Json)],
    ) -> Result<Vec<(String, Json)>> {
        let mut waiting = Vec::new();
        for (index, patch) in self.compile_settings(settings)? {
            let description = &self.registry.resources()[index].description;
            match description.check_complete(&patch) {
                Ok(()) => self.resources[index] = Some(self.patched_resource(index, &patch)?),
                Err(_) => waiting.extend(
                    settings.iter().filter(|it| description.name == Path::root(&it.0)).cloned(),
                ),
            }
        }
        Ok(waiting)
    }

    /// Where the world lies on a map, if it has been told.
    pub fn map_origin(&self) -> Option<MapOrigin> {
        self.get_resource()
    }

    /// A resource as its Rust type, if the world has it.
    pub(crate) fn get_resource<T: Reflect>(&self) -> Option<T> {
        let record = self.resources[self.registry.resource_of::<T>().ok()?].as_ref()?;
        Some(T::load(record, &self.texts))
    }

    /// Sets a whole resource from its Rust type.
    pub(crate) fn insert_resource<T: Reflect>(&mut self, value: T) -> Result<()> {
        let index = self.registry.resource_of::<T>()?;
        let record = record_of(&value, &self.texts);
        self.registry.resources()[index].description.check(record.as_ref(), &self.texts)?;
        self.resources[index] = Some(record.as_ref().into());
        Ok(())
    }

    fn compile_settings(&self, settings: &[(String, Json)]) -> Result<BTreeMap<usize, Patch>> {
        let mut patches = BTreeMap::<usize, Patch>::new();
        for (text, value) in settings {
            let (index, path) = self.registry.resource_path(text)?;
            patches
                .entry(index)
                .or_default()
                .append(path.patch(PackedJson::from(value).root(), &self.texts)?);
        }
        Ok(patches)
    }

    fn patched_resource(&self, index: usize, patch: &Patch) -> Result<Box<[u32]>> {
        let description = &self.registry.resources()[index].description;
        if self.resources[index].is_none() {
            description.check_complete(patch)?;
        }
        let mut record = self.resources[index].as_ref().unwrap_or(&description.default).clone();
        patch.apply(&mut record, Draw::default());
        description.check(&record, &self.texts)?;
        Ok(record)
    }

    fn resource_datum(&self, index: usize) -> Datum {
        let description = &self.registry.resources()[index].description;
        self.resources[index].as_ref().map_or(Datum::Null, |it| description.datum(it, &self.texts))
    }
}
