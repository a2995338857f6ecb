//! Cuts a stream of bytes into requests, wherever the reads happen to split it.

use serde::Serialize;

use super::Dialect;
use super::arrays::{ARRAY_BYTES_MAX, ARRAYS_MAX, ArrayHeader};
use crate::json::BYTE_ORDER_MARK;
use throng_engine::internal::Cells;

pub const REQUEST_BYTES_MAX: usize = 16 << 20;

/// The buffer that a long request grew is given back once it is empty.
const KEPT_BYTES_MAX: usize = 1 << 20;
const LENGTH_PREFIX_BYTES: usize = 4;

#[derive(Debug, PartialEq)]
pub enum Frame<'a> {
    /// With the arrays that came before it.
    Whole(&'a [u8], Vec<Cells>),
    TooLong,
    TooManyArrays,
    /// The input ended inside a length-prefixed frame, or before the line that its arrays belong to.
    CutShort,
}

pub struct Frames {
    dialect: Dialect,
    buffer: Vec<u8>,
    /// Where the next frame starts.
    start: usize,
    /// How many bytes after `start` are known to hold no newline.
    searched: usize,
    /// The rest of a refused line is still arriving.
    skipping: bool,
    ended: bool,
    /// Until then, the header of an array is only a line that is no JSON.
    pub takes_arrays: bool,
    /// Those for the next line, and the header of one whose bytes are still arriving.
    arrays: Vec<Cells>,
    arriving: Option<ArrayHeader>,
}

impl Frames {
    pub fn new(dialect: Dialect) -> Self {
        let (buffer, start, searched, skipping, ended, takes_arrays, arrays, arriving) =
            Default::default();
        Self { dialect, buffer, start, searched, skipping, ended, takes_arrays, arrays, arriving }
    }

    pub fn push(&mut self, mut bytes: &[u8]) {
        if self.skipping {
            let Some(newline) = memchr::memchr(b'\n', bytes) else { return };
            self.skipping = false;
            bytes = &bytes[newline + 1..];
        }
        self.buffer.drain(..std::mem::take(&mut self.start));
        self.buffer.extend_from_slice(bytes);
    }

    pub fn end(&mut self) {
        self.ended = true;
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub fn buffered_bytes(&self) -> usize {
        self.unread_bytes() + self.array_bytes()
    }

    /// Whether it is amid the arrays of a request, where no line's end can be told from their bytes.
    pub fn is_amid_arrays(&self) -> bool {
        self.arriving.is_some() || !self.arrays.is_empty()
    }

    fn unread_bytes(&self) -> usize {
        self.buffer.len() - self.start
    }

    fn array_bytes(&self) -> usize {
        self.arrays.iter().map(|it| it.bytes().len()).sum()
    }

    /// Forgets the unfinished frame, and the rest of its line when that comes.
    pub fn skip_unfinished(&mut self) {
        *self = Self { skipping: true, ended: self.ended, ..Self::new(self.dialect) };
    }

    pub fn next(&mut self) -> Option<Frame<'_>> {
        if self.unread_bytes() == 0 && !self.is_amid_arrays() {
            self.start = 0;
            self.buffer.clear();
            self.buffer.shrink_to(KEPT_BYTES_MAX);
            return None;
        }
        match self.dialect {
            Dialect::Native => self.next_line(),
            Dialect::Robosim => self.next_prefixed(),
        }
    }

    fn next_line(&mut self) -> Option<Frame<'_>> {
        while self.finish_array() && self.unread_bytes() > 0 {
            let unsearched = self.start + self.searched;
            let end = match memchr::memchr(b'\n', &self.buffer[unsearched..]) {
                Some(offset) => unsearched + offset,
                None if self.ended => self.buffer.len(),
                // One byte more may be the CR of a CRLF.
                None if self.unread_bytes() > REQUEST_BYTES_MAX + 1 => {
                    self.skip_unfinished();
                    return Some(Frame::TooLong);
                }
                None => {
                    self.searched = self.unread_bytes();
                    return None;
                }
            };
            let line = self.start..end;
            self.start = self.buffer.len().min(end + 1);
            self.searched = 0;
            let text = content(&self.buffer[line.clone()]);
            match (text.len(), ArrayHeader::parse(text).filter(|_| self.takes_arrays)) {
                (0, _) => {}
                (_, Some(header))
                    if header.bytes > ARRAY_BYTES_MAX - self.array_bytes()
                        || self.arrays.len() == ARRAYS_MAX =>
                {
                    self.skip_unfinished();
                    return Some(Frame::TooManyArrays);
                }
                (_, Some(header)) => self.arriving = Some(header),
                (1..=REQUEST_BYTES_MAX, _) => {
                    return Some(Frame::Whole(
                        content(&self.buffer[line]),
                        std::mem::take(&mut self.arrays),
                    ));
                }
                _ => {
                    self.arrays.clear();
                    return Some(Frame::TooLong);
                }
            }
        }
        (self.ended && self.is_amid_arrays()).then(|| {
            self.skip_unfinished();
            Frame::CutShort
        })
    }

    /// Returns false while an array's bytes are still arriving.
    #[inline]
    fn finish_array(&mut self) -> bool {
        let Some(header) = self.arriving else { return true };
        let Some(bytes) = self.buffer[self.start..].get(..header.bytes) else { return false };
        self.arrays.push((header.read)(bytes));
        (self.start, self.arriving) = (self.start + header.bytes, None);
        true
    }

    fn next_prefixed(&mut self) -> Option<Frame<'_>> {
        let prefix = self.buffer[self.start..].first_chunk::<LENGTH_PREFIX_BYTES>();
        let length = prefix.map_or(0, |prefix| u32::from_be_bytes(*prefix) as usize);
        if length > REQUEST_BYTES_MAX {
            self.skip_unfinished();
            return Some(Frame::TooLong);
        }
        let body = self.start + LENGTH_PREFIX_BYTES;
        if body + length <= self.buffer.len() {
            self.start = body + length;
            return Some(Frame::Whole(&self.buffer[body..self.start], Vec::new()));
        }
        self.ended.then(|| {
            self.skip_unfinished();
            Frame::CutShort
        })
    }
}

#[inline]
fn content(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii()
}

/// Appends `message` as MessagePack, after its length.
pub fn write_robosim_frame(message: &impl Serialize, output: &mut Vec<u8>) {
    let body = rmp_serde::to_vec_named(message).expect("JSON values are all MessagePack values");
    output.extend_from_slice(&(body.len() as u32).to_be_bytes());
    output.extend_from_slice(&body);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames_of(dialect: Dialect, pieces: &[&[u8]]) -> Vec<Option<Vec<u8>>> {
        let mut frames = Frames::new(dialect);
        let mut found = Vec::new();
        for piece in pieces.iter().map(Some).chain([None]) {
            match piece {
                Some(bytes) => frames.push(bytes),
                None => frames.end(),
            }
            while let Some(frame) = frames.next() {
                found.push(if let Frame::Whole(bytes, _) = frame {
                    Some(bytes.into())
                } else {
                    None
                });
            }
        }
        found
    }

    #[test]
    fn frames_read_the_same_wherever_they_are_split() {
        let expected = ["a", "bc", "d"].map(|text| Some(Vec::from(text)));
        for (dialect, stream) in [
            (Dialect::Native, "\u{feff}a\r\n\n  \r\nbc\nd".as_bytes()),
            (Dialect::Robosim, b"\0\0\0\x01a\0\0\0\x02bc\0\0\0\x01d"),
        ] {
            for second in 0..=stream.len() {
                for first in 0..=second {
                    let pieces = [&stream[..first], &stream[first..second], &stream[second..]];
                    assert_eq!(frames_of(dialect, &pieces), expected);
                }
            }
        }
    }

    #[test]
    fn arrays_go_with_the_next_line_wherever_they_are_split() {
        let stream = b"#int32 2\n\n\0\0\0#\0\0\0#bool 0\r\na\nb\n#bool 2\n\n";
        for split in 0..=stream.len() {
            let (mut frames, mut found) = (Frames::new(Dialect::Native), Vec::new());
            frames.takes_arrays = true;
            for piece in [&stream[..split], &stream[split..]] {
                frames.push(piece);
                while let Some(Frame::Whole(line, arrays)) = frames.next() {
                    found.push((line[0], arrays));
                }
            }
            assert_eq!(
                found,
                [
                    (b'a', vec![Cells::I32(vec![10, 35]), Cells::Bool(Vec::new())]),
                    (b'b', Vec::new())
                ]
            );
            frames.end();
            assert_eq!(frames.next(), Some(Frame::CutShort));
        }
    }

    #[test]
    fn a_line_over_the_limit_is_refused_once_and_the_next_is_read() {
        let longest = vec![b'x'; REQUEST_BYTES_MAX];
        let pieces: [&[u8]; 8] =
            [&longest, b"\r", b"\n", &longest, b"xx", &longest, b"\nok", b"\n"];
        let found = frames_of(Dialect::Native, &pieces);
        assert!(found == [Some(longest), None, Some(b"ok".into())]);
    }
}
