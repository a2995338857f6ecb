//! A whole value as JSON text, straight from its record.
//!
//! The text is that of its [`Datum`](super::Datum), which would be an allocation for each list
//! and object.

use super::data_type::{DataType, Number, Scalar};
use super::euler;
use super::texts::Texts;
use super::words::floats;
use serde::Serialize;

/// Enough for a `Transform` whose numbers have all their digits.
const USUAL_BYTES: usize = 192;

/// The text of one JSON value.
#[derive(Debug, PartialEq)]
pub struct PrintedJson(pub Vec<u8>);

impl PrintedJson {
    pub(crate) fn of(data_type: &DataType, record: &[u32], texts: &Texts) -> Self {
        let mut printed = Self(Vec::with_capacity(USUAL_BYTES));
        printed.value(data_type, record, texts);
        printed
    }

    /// An object, whose members `add` gives to the function that it is passed.
    pub(crate) fn object(
        texts: &Texts,
        add: impl FnOnce(&mut dyn FnMut(&str, &DataType, &[u32])),
    ) -> Self {
        let mut printed = Self(Vec::with_capacity(4 * USUAL_BYTES));
        printed.enclosed(*b"{}", |printed| {
            add(&mut |name, data_type, record| {
                printed.scalar(name);
                printed.0.push(b':');
                printed.value(data_type, record, texts);
                printed.0.push(b',');
            });
        });
        printed
    }

    fn value(&mut self, data_type: &DataType, words: &[u32], texts: &Texts) {
        match data_type {
            DataType::Scalar(Scalar::Number(Number::F32, _)) => {
                self.float(f32::from_bits(words[0]))
            }
            DataType::Scalar(scalar) => self.scalar(&scalar.datum(words, texts)),
            DataType::Array(item, len) => match **item {
                DataType::Scalar(Scalar::Number(Number::F32, _)) => {
                    self.floats(words[..*len].iter().copied().map(f32::from_bits));
                }
                _ => self.enclosed(*b"[]", |printed| {
                    for index in 0..*len {
                        printed.value(item, &words[index * item.words()..], texts);
                        printed.0.push(b',');
                    }
                }),
            },
            DataType::Struct(fields) => self.enclosed(*b"{}", |printed| {
                for field in fields.iter().filter(|field| !field.is_alias) {
                    printed.0.extend_from_slice(field.printed_key.as_bytes());
                    printed.value(&field.data_type, &words[field.offset..], texts);
                    printed.0.push(b',');
                }
            }),
            DataType::Rotation => self.floats(euler::from_words(words)),
            DataType::Quaternion => self.floats(floats::<4>(words)),
        }
    }

    /// `fill` puts a comma after each part, and the last one is taken away again.
    #[inline(always)]
    fn enclosed(&mut self, [open, close]: [u8; 2], fill: impl FnOnce(&mut Self)) {
        self.0.push(open);
        fill(self);
        self.0.pop_if(|last| *last == b',');
        self.0.push(close);
    }

    #[inline(always)]
    fn floats(&mut self, numbers: impl IntoIterator<Item = f32>) {
        self.enclosed(*b"[]", |printed| {
            for number in numbers {
                printed.float(number);
                printed.0.push(b',');
            }
        });
    }

    #[inline(always)]
    fn float(&mut self, number: f32) {
        // Most stored numbers are 0 or 1, and need no search for their shortest digits.
        const ONE: u32 = 1f32.to_bits();
        match number.to_bits() {
            0 => self.0.extend_from_slice(b"0.0"),
            ONE => self.0.extend_from_slice(b"1.0"),
            _ => self.scalar(&number),
        }
    }

    fn scalar(&mut self, scalar: &(impl Serialize + ?Sized)) {
        serde_json::to_writer(&mut self.0, scalar).expect("memory takes any scalar");
    }
}
