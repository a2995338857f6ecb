//! The operands of ops, to and from words.

use bytemuck::{Pod, Zeroable};
use std::any::Any;

/// Entities that run each instruction together. Enough to hide the cost of choosing it, and few
/// enough that sixty registers fit in the first cache.
pub const STRIP_LANES: usize = 128;

/// One register of each entity of a strip.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Strip(pub [u32; STRIP_LANES]);

impl Strip {
    pub const ZEROS: Self = Self([0; STRIP_LANES]);

    /// Eight of its lanes.
    #[inline(always)]
    pub fn group(&self, group: usize) -> [u32; 8] {
        self.0.as_chunks().0[group]
    }
}

pub trait Word: Copy + Any {
    const WORDS: usize;

    fn take(next: &mut impl FnMut() -> u32) -> Self;

    /// Only the first [`Self::WORDS`] count.
    fn words(self) -> [u32; 2];

    #[inline(always)]
    fn read(words: &[u32]) -> Self {
        let mut words = words.iter().copied();
        Self::take(&mut || words.next().unwrap_or(0))
    }

    #[inline(always)]
    fn as_bool(self) -> Option<bool> {
        (&self as &dyn Any).downcast_ref().copied()
    }

    fn to_vec(self) -> Vec<u32> {
        self.words()[..Self::WORDS].into()
    }
}

macro_rules! word {
    ($type:ty, $words:expr, |$next:pat_param| $take:expr, |$it:pat_param| $put:expr) => {
        impl Word for $type {
            const WORDS: usize = $words;

            #[inline(always)]
            fn take($next: &mut impl FnMut() -> u32) -> Self {
                $take
            }

            #[inline(always)]
            fn words(self) -> [u32; 2] {
                let $it = self;
                $put
            }
        }
    };
}

word!((), 0, |_| (), |()| [0, 0]);
word!(bool, 1, |next| next() != 0, |it| [it.into(), 0]);
word!(u32, 1, |next| next(), |it| [it, 0]);
word!(i32, 1, |next| next().cast_signed(), |it| [it.cast_unsigned(), 0]);
word!(f32, 1, |next| f32::from_bits(next()), |it| [it.to_bits(), 0]);
word!(u64, 2, |next| u64::from(next()) | u64::from(next()) << 32, |it| {
    [it as u32, (it >> 32) as u32]
});
word!(f64, 2, |next| f64::from_bits(u64::take(next)), |it| it.to_bits().words());
