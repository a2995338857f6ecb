//! Arrays of numbers that travel beside a message as bytes. `docs/wire.md` has their form.

use std::cell::RefCell;
use std::io::{self, Write};

use bytemuck::pod_collect_to_vec;
use throng_engine::internal::Cells;

/// Of the arrays of one request, all together.
pub const ARRAY_BYTES_MAX: usize = 128 << 20;
pub const ARRAYS_MAX: usize = 1_024;

const _: () = assert!(cfg!(target_endian = "little"), "arrays are sent as they lie in memory");

type Read = fn(&[u8]) -> Cells;

/// Each with its size in bytes.
const TYPES: [(&str, usize, Read); 6] = [
    ("float32", 4, |it| Cells::F32(pod_collect_to_vec(it))),
    ("float64", 8, |it| Cells::F64(pod_collect_to_vec(it))),
    ("int32", 4, |it| Cells::I32(pod_collect_to_vec(it))),
    ("uint32", 4, |it| Cells::U32(pod_collect_to_vec(it))),
    ("int64", 8, |it| Cells::I64(pod_collect_to_vec(it))),
    ("bool", 1, |it| Cells::Bool(it.into())),
];

/// The line before an array's bytes, such as `#float32 300`.
#[derive(Clone, Copy)]
pub struct ArrayHeader {
    pub bytes: usize,
    pub read: Read,
}

impl ArrayHeader {
    #[inline]
    pub fn parse(line: &[u8]) -> Option<Self> {
        let (name, count) = str::from_utf8(line.strip_prefix(b"#")?).ok()?.split_once(' ')?;
        let (_, size, read) = TYPES.into_iter().find(|it| it.0 == name)?;
        Some(Self { bytes: count.parse::<usize>().ok()?.saturating_mul(size), read })
    }
}

pub fn write_array(cells: &Cells, output: &mut impl Write) -> io::Result<()> {
    let kind = std::mem::discriminant(cells);
    let name =
        TYPES.iter().find(|it| std::mem::discriminant(&it.2(&[])) == kind).map_or("", |it| it.0);
    writeln!(output, "#{name} {}", cells.count())?;
    output.write_all(cells.bytes())
}

/// What has come with the request whose params are being read. serde has no other way to hand a
/// deserializer more than the text.
#[derive(Default)]
struct Lent {
    arrays: Vec<Option<Cells>>,
    is_binary: bool,
}

thread_local! {
    static LENT: RefCell<Lent> = RefCell::default();
}

/// Calls `read` for a request that has these arrays, and that wants arrays back if it `is_binary`.
pub fn lend_arrays<T>(arrays: Vec<Cells>, is_binary: bool, read: impl FnOnce() -> T) -> T {
    struct Restore(Lent);
    impl Drop for Restore {
        fn drop(&mut self) {
            LENT.set(std::mem::take(&mut self.0));
        }
    }
    let _outer =
        Restore(LENT.replace(Lent { arrays: arrays.into_iter().map(Some).collect(), is_binary }));
    read()
}

/// Each can be taken once.
pub fn take_array(index: usize) -> Result<Cells, String> {
    let taken = LENT.with_borrow_mut(|it| it.arrays.get_mut(index)?.take());
    taken.ok_or_else(|| format!("no array {index} came before this request, or it is named twice"))
}

pub fn wants_arrays() -> bool {
    LENT.with_borrow(|it| it.is_binary)
}
