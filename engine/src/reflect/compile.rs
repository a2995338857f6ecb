//! From JSON to a [`Patch`].

use super::data_type::{DataType, Field, Number, Scalar, find_field};
use super::generator::{GENERATOR_NAMES, Generators, Target, numbers_of};
use super::json::{JsonPath, encode_scalar};
use super::packed::JsonRef;
use super::patch::{Patch, Step};
use super::texts::Texts;
use crate::error::{Error, Result};
use crate::random::hash_text;

impl Patch {
    /// For the value of `data_type` that starts at `word` of a record. `name` is its path.
    pub fn compile(
        (name, data_type, word): (&str, &DataType, usize),
        json: JsonRef,
        texts: &Texts,
        generators: Generators,
    ) -> Result<Self> {
        let mut compiler = Compiler { steps: Vec::with_capacity(8), texts, generators };
        compiler.value(data_type, word, json, &JsonPath::Root(name))?;
        Ok(Self(compiler.steps))
    }
}

struct Compiler<'a> {
    steps: Vec<Step>,
    texts: &'a Texts,
    generators: Generators,
}

impl Compiler<'_> {
    fn value(
        &mut self,
        data_type: &DataType,
        word: usize,
        json: JsonRef,
        json_path: &JsonPath,
    ) -> Result<()> {
        let floats = |len| DataType::Array(Box::new(Number::F32.data_type()), len);
        match data_type {
            DataType::Rotation => {
                self.value(&floats(3), word, json, json_path)?;
                self.steps.push(Step::Fold { word });
            }
            DataType::Quaternion => {
                if json.items().is_some_and(|mut it| it.all(|part| part.as_f64() == Some(0.0))) {
                    return Err(json_path.expected("four numbers that are not all zero", json));
                }
                self.value(&floats(4), word, json, json_path)?;
                self.steps.push(Step::Normalize { word });
            }
            DataType::Scalar(Scalar::Angle(axis)) => {
                self.steps.push(Step::Unfold { word });
                self.value(&Number::F32.data_type(), word + axis, json, json_path)?;
                self.steps.push(Step::Fold { word });
            }
            _ if Generators::is_one(json) => self.generator(data_type, word, json, json_path)?,
            DataType::Scalar(scalar) => {
                let words = encode_scalar(scalar, json, json_path, |text| self.texts.admit(text))?;
                let set = |index| Step::Set { word: word + index, value: words[index] };
                self.steps.extend((0..scalar.words()).map(set));
            }
            DataType::Array(item, len) => {
                let width = item.words();
                for (index, json) in json_path.items(json, *len)?.enumerate() {
                    self.value(
                        item,
                        word + index * width,
                        json,
                        &JsonPath::Item(json_path, index),
                    )?;
                }
            }
            DataType::Struct(fields) => self.fields(fields, word, json, json_path)?,
        }
        Ok(())
    }

    /// The patch that `json` alone would be.
    fn nested(
        &self,
        data_type: &DataType,
        word: usize,
        json: JsonRef,
        json_path: &JsonPath,
    ) -> Result<Patch> {
        let mut compiler = Compiler { steps: Vec::new(), ..*self };
        compiler.value(data_type, word, json, json_path)?;
        compiler.steps.shrink_to_fit();
        Ok(Patch(compiler.steps))
    }

    fn fields(
        &mut self,
        fields: &[Field],
        word: usize,
        json: JsonRef,
        json_path: &JsonPath,
    ) -> Result<()> {
        let members = json.members().ok_or_else(|| json_path.expected("an object", json))?;
        for (name, value) in members {
            let json_path = JsonPath::Field(json_path, name);
            let field = find_field(fields, name).map_err(|error| error.at(json_path))?;
            if field.is_alias
                && let Some(twin) = fields.iter().find(|it| it.offset == field.offset)
                && json.get(&twin.name).is_some()
            {
                return Err(
                    Error::invalid(format!("give {} or {name}, not both", twin.name)).at(json_path)
                );
            }
            self.value(&field.data_type, word + field.offset, value, &json_path)?;
        }
        Ok(())
    }

    fn generator(
        &mut self,
        data_type: &DataType,
        word: usize,
        json: JsonRef,
        json_path: &JsonPath,
    ) -> Result<()> {
        let Generators::Allowed(entities) = self.generators else {
            let message = "generators work only in entities.spawn, entities.set and scenes";
            return Err(Error::invalid(message).at(json_path));
        };
        let only_entry = json.members().filter(|it| it.len() == 1).and_then(|mut it| it.next());
        let Some((name, argument)) = only_entry else {
            return Err(Error::invalid("a generator must be its object's only key").at(json_path));
        };
        let inner = JsonPath::Field(json_path, name);
        let target = || {
            numbers_of(data_type, word, json_path).ok_or_else(|| {
                Error::invalid("this generator fills a number or a vector; try $choice").at(inner)
            })
        };
        let distributions = match name {
            "$choice" => return self.choice(data_type, word, argument, &inner),
            "$uniform" => target()?.uniform(argument, &inner)?,
            "$normal" => target()?.normal(argument, &inner)?,
            "$grid" => target()?.grid(argument, entities, &inner)?,
            _ => return Err(Error::unknown("generator", name, GENERATOR_NAMES).at(json_path)),
        };
        let Target { number, word, words_each, len, json_path } = target()?;
        self.steps.extend(distributions.into_iter().enumerate().map(|(index, distribution)| {
            let path = if len.is_some() { JsonPath::Item(json_path, index) } else { *json_path };
            let stream = hash_text(&path.to_string());
            Step::Draw { word: word + index * words_each, number, distribution, stream }
        }));
        Ok(())
    }

    fn choice(
        &mut self,
        data_type: &DataType,
        word: usize,
        json: JsonRef,
        json_path: &JsonPath,
    ) -> Result<()> {
        let options = (json.items().filter(|options| options.len() > 0))
            .ok_or_else(|| json_path.expected("an array of at least one value", json))?;
        let options = (options.enumerate())
            .map(|(index, option)| {
                self.nested(data_type, word, option, &JsonPath::Item(json_path, index))
            })
            .collect::<Result<Vec<_>>>()?;
        let words = word..word + data_type.words();
        let common = words.filter(|word| options.iter().all(|it| it.sets(*word))).collect();
        self.steps.push(Step::Choose {
            options,
            common,
            stream: hash_text(&json_path.to_string()),
        });
        Ok(())
    }
}
