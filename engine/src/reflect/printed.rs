//! A whole value as JSON text, straight from its record.
//!
//! The text is that of its [`Datum`], which would be an allocation for each list
//! and object.

use super::data_type::{DataType, Number, Scalar};
use super::datum::Datum;
use super::euler;
use super::texts::Texts;
use super::words::floats;
use crate::error::Result;
use crate::memory;
use serde::Serialize;

/// Enough for a `Transform` whose numbers have all their digits.
const USUAL_BYTES: usize = 192;

/// What one byte of a string may be printed as, as in `\u0001`.
const ESCAPE_BYTES_MAX: usize = 6;

/// The text of one JSON value.
#[derive(Debug, PartialEq)]
pub struct PrintedJson(pub Vec<u8>);

struct Printer {
    text: Vec<u8>,
    /// Only strings can be long. Once one finds no room, the others are left out.
    room: Result<()>,
}

impl PrintedJson {
    pub(crate) fn of(data_type: &DataType, record: &[u32], texts: &Texts) -> Result<Self> {
        Printer::run(USUAL_BYTES, |printer| printer.value(data_type, record, texts))
    }

    /// An object, whose members `add` gives to the function that it is passed.
    pub(crate) fn object(
        texts: &Texts,
        add: impl FnOnce(&mut dyn FnMut(&str, &DataType, &[u32])),
    ) -> Result<Self> {
        let members = |printer: &mut Printer| {
            add(&mut |name, data_type, record| {
                printer.scalar(name);
                printer.text.push(b':');
                printer.value(data_type, record, texts);
                printer.text.push(b',');
            });
        };
        Printer::run(4 * USUAL_BYTES, |printer| printer.enclosed(*b"{}", members))
    }
}

impl Printer {
    #[inline(always)]
    fn run(usual_bytes: usize, print: impl FnOnce(&mut Self)) -> Result<PrintedJson> {
        let mut printer = Self { text: Vec::with_capacity(usual_bytes), room: Ok(()) };
        print(&mut printer);
        printer.room.map(|()| PrintedJson(printer.text))
    }

    fn value(&mut self, data_type: &DataType, words: &[u32], texts: &Texts) {
        match data_type {
            DataType::Scalar(Scalar::Number(Number::F32, _)) => {
                self.float(f32::from_bits(words[0]))
            }
            DataType::Scalar(scalar) => {
                let datum = scalar.datum(words, texts);
                if let (Datum::Text(string), Ok(())) = (&datum, &self.room) {
                    self.room = memory::reserve(&mut self.text, ESCAPE_BYTES_MAX * string.len());
                }
                if self.room.is_ok() {
                    self.scalar(&datum);
                }
            }
            DataType::Array(item, len) => match **item {
                DataType::Scalar(Scalar::Number(Number::F32, _)) => {
                    self.floats(words[..*len].iter().copied().map(f32::from_bits));
                }
                _ => self.enclosed(*b"[]", |printer| {
                    for index in 0..*len {
                        printer.value(item, &words[index * item.words()..], texts);
                        printer.text.push(b',');
                    }
                }),
            },
            DataType::Struct(fields) => self.enclosed(*b"{}", |printer| {
                for field in fields.iter().filter(|field| !field.is_alias) {
                    printer.text.extend_from_slice(field.printed_key.as_bytes());
                    printer.value(&field.data_type, &words[field.offset..], texts);
                    printer.text.push(b',');
                }
            }),
            DataType::Rotation => self.floats(euler::from_words(words)),
            DataType::Quaternion => self.floats(floats::<4>(words)),
        }
    }

    /// `fill` puts a comma after each part, and the last one is taken away again.
    #[inline(always)]
    fn enclosed(&mut self, [open, close]: [u8; 2], fill: impl FnOnce(&mut Self)) {
        self.text.push(open);
        fill(self);
        self.text.pop_if(|last| *last == b',');
        self.text.push(close);
    }

    #[inline(always)]
    fn floats(&mut self, numbers: impl IntoIterator<Item = f32>) {
        self.enclosed(*b"[]", |printer| {
            for number in numbers {
                printer.float(number);
                printer.text.push(b',');
            }
        });
    }

    #[inline(always)]
    fn float(&mut self, number: f32) {
        // Most stored numbers are 0 or 1, and need no search for their shortest digits.
        const ONE: u32 = 1f32.to_bits();
        match number.to_bits() {
            0 => self.text.extend_from_slice(b"0.0"),
            ONE => self.text.extend_from_slice(b"1.0"),
            _ => self.scalar(&number),
        }
    }

    fn scalar(&mut self, scalar: &(impl Serialize + ?Sized)) {
        serde_json::to_writer(&mut self.text, scalar).expect("memory takes any scalar");
    }
}
