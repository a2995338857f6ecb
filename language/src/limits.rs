//! Every limit on a program. `docs/limits.md` states them too.

pub const SOURCE_BYTES_MAX: usize = 1 << 20;
/// After this many, the rest are most likely echoes of the first.
pub const PROBLEMS_MAX: usize = 100;
/// Of brackets, blocks and operators. The compiler recurses that deep.
pub const NESTING_MAX: usize = 256;
/// Of an expression in a query, which is compiled on its caller's stack and run for every entity.
pub const FORMULA_BYTES_MAX: usize = 2048;
pub const FORMULA_NESTING_MAX: usize = 48;
pub const FORMULA_INSTRUCTIONS_MAX: usize = 512;
/// Of types in types, and of constants that are made from constants.
pub const TYPE_DEPTH_MAX: usize = 16;
/// Of one value that is not a list. The engine holds a component to the same.
pub const VALUE_WORDS_MAX: usize = 1024;
pub const SYSTEMS_MAX: usize = 1024;
pub const ROUNDS_MAX: i32 = 1024;

/// A parallel system has a copy of a function for each call, which could grow exponentially.
pub const LOWERING_STEPS_MAX: usize = 4_000_000;
/// Of expressions, through all the calls that are inlined.
pub const LOWERING_DEPTH_MAX: usize = 1024;
/// A parallel system's registers take half a KiB each on each thread.
pub const STRIP_REGISTERS_MAX: usize = 16_384;

/// A step is about one instruction, so this stops an endless loop in a few seconds.
pub const SEQUENTIAL_STEPS_MAX: u64 = 1 << 31;
pub const SEQUENTIAL_STEPS_AN_ENTITY: u64 = 1 << 11;
/// For one entity of a parallel system.
pub const ENTITY_STEPS_MAX: u32 = 1 << 26;
/// For all of them together.
pub const PARALLEL_STEPS_MAX: u64 = 1 << 37;
pub const PARALLEL_STEPS_AN_ENTITY: u64 = 1 << 14;

pub const CALL_DEPTH_MAX: usize = 10_000;
/// Of the variables of all the calls in progress.
pub const STACK_WORDS_MAX: usize = 1 << 24;
/// Of all the lists that are in use at one time.
pub const LIST_WORDS_MAX: usize = 1 << 27;
/// Of all the effects that wait for a parallel system to end.
pub const EFFECT_WORDS_MAX: usize = 1 << 28;
