//! All arithmetic. Each op is written once, for one entity, and the compiler makes vector code of
//! its loop over a strip.

use super::math::{self, fits_int, to_int};
use super::word::{STRIP_LANES, Strip, Word};

/// An entry is `Name(operands) -> result = value`, and then one of these, or neither:
///
/// - `, if condition, else value`, for a quick form that holds only for usual operands;
/// - `, needs condition, "complaint"`, for an op that can fail.
macro_rules! ops {
    ($(
        $name:ident($($operand:ident: $type:ty),*) -> $result:ty = $value:expr
        $(, if $is_usual:expr, else $unusual:expr)?
        $(, needs $holds:expr, $complaint:literal)?;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($name),* }

        impl Op {
            pub fn inputs(self) -> usize {
                match self { $(Self::$name => 0 $(+ <$type>::WORDS)*),* }
            }

            #[inline]
            pub fn outputs(self) -> usize {
                match self { $(Self::$name => <$result>::WORDS),* }
            }

            pub fn gives_bool(self) -> bool {
                match self { $(Self::$name => <$result>::read(&[]).as_bool().is_some()),* }
            }

            pub fn may_fail(self) -> bool {
                match self { $(Self::$name => false $(|| !$complaint.is_empty())?),* }
            }

            /// For one entity.
            #[inline(always)]
            pub fn apply(self, from: impl Fn(usize) -> u32, mut to: impl FnMut(usize, u32)) -> Outcome {
                let next = &mut in_turn(from);
                match self {
                    $(Self::$name => {
                        $(let $operand = <$type>::take(next);)*
                        $(let holds: bool = $holds; if !holds { return Outcome::Failed; })?
                        let result: $result = $(if let false = $is_usual { $unusual } else)? { $value };
                        (0..<$result>::WORDS).for_each(|word| to(word, result.words()[word]));
                        result.as_bool().map_or(Outcome::Done, Outcome::Bool)
                    })*
                }
            }

            /// For a strip. Says whether every result is right; if not, [`Self::apply`] knows.
            #[inline]
            pub fn apply_to_strip(self, from: [&Strip; 4], to: [&mut Strip; 2]) -> bool {
                let [low, high] = to;
                match self {
                    $(Self::$name => each_lane(from[0], from[1], from[2], from[3], low, high, #[inline(always)] |words| {
                        let next = &mut in_turn(|word| words[word]);
                        $(let $operand = <$type>::take(next);)*
                        let result: $result = $value;
                        (result, true $(& $is_usual)? $(& $holds)?)
                    })),*
                }
            }

            /// The first word of its quick form, and whether that is right.
            #[inline(always)]
            fn attempt(self, words: [u32; 4]) -> (u32, bool) {
                let next = &mut in_turn(|word| words[word]);
                match self {
                    $(Self::$name => {
                        $(let $operand = <$type>::take(next);)*
                        let result: $result = $value;
                        (result.words()[0], true $(& $is_usual)? $(& $holds)?)
                    })*
                }
            }

            /// Why it failed.
            #[cold]
            #[allow(unused_variables, clippy::useless_format)]
            pub fn complaint(self, from: impl Fn(usize) -> u32) -> String {
                let next = &mut in_turn(from);
                match self {
                    $(Self::$name => {
                        $(let $operand = <$type>::take(next);)*
                        String::new() $(+ &format!($complaint))?
                    })*
                }
            }
        }
    };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Failed,
    Done,
    Bool(bool),
}

ops! {
    Copy(a: u32) -> u32 = a;
    Not(a: bool) -> bool = !a;
    And(a: u32, b: u32) -> u32 = a & b;
    Or(a: u32, b: u32) -> u32 = a | b;
    Same(a: u32, b: u32) -> bool = a == b;
    Select(condition: bool, a: u32, b: u32) -> u32 = if condition { a } else { b };
    // For offsets and counters, which cannot overflow.
    Plus(a: u32, b: u32) -> u32 = a.wrapping_add(b);
    Times(a: u32, b: u32) -> u32 = a.wrapping_mul(b);
    Index(index: i32, len: u32) -> i32 = index,
        needs index.cast_unsigned() < len, "there is no item {index} among {len}";
    Signed(a: u32) -> u32 = a, needs a.cast_signed() >= 0, "{a} is too large for an Int";

    AddInt(a: i32, b: i32) -> i32 = a.wrapping_add(b),
        needs (a ^ a.wrapping_add(b)) & (b ^ a.wrapping_add(b)) >= 0, "{a} + {b} overflows an Int";
    SubtractInt(a: i32, b: i32) -> i32 = a.wrapping_sub(b),
        needs (a ^ b) & (a ^ a.wrapping_sub(b)) >= 0, "{a} - {b} overflows an Int";
    MultiplyInt(a: i32, b: i32) -> i32 = a.wrapping_mul(b),
        needs i64::from(a) * i64::from(b) == i64::from(a.wrapping_mul(b)), "{a} * {b} overflows an Int";
    DivideInt(a: i32, b: i32) -> i32 = to_int((f64::from(a) / f64::from(b)).floor()),
        needs (b != 0) & ((a != i32::MIN) | (b != -1)), "div({a}, {b}) is not an Int";
    RemainderInt(a: i32, b: i32) -> i32 = to_int(math::remainder(a.into(), b.into())),
        needs b != 0, "{a} % 0 divides by zero";
    NegateInt(a: i32) -> i32 = a.wrapping_neg(), needs a != i32::MIN, "-({a}) overflows an Int";
    AbsInt(a: i32) -> i32 = a.wrapping_abs(), needs a != i32::MIN, "abs({a}) overflows an Int";
    MinInt(a: i32, b: i32) -> i32 = a.min(b);
    MaxInt(a: i32, b: i32) -> i32 = a.max(b);
    LessInt(a: i32, b: i32) -> bool = a < b;
    AtMostInt(a: i32, b: i32) -> bool = a <= b;
    IntToNumber(a: i32) -> f32 = a as f32;
    IntToDouble(a: i32) -> f64 = a.into();

    Add(a: f32, b: f32) -> f32 = a + b;
    Subtract(a: f32, b: f32) -> f32 = a - b;
    Multiply(a: f32, b: f32) -> f32 = a * b;
    Divide(a: f32, b: f32) -> f32 = a / b;
    // These two round twice, exactly as the pair that each stands for.
    AddProduct(a: f32, b: f32, c: f32) -> f32 = a + b * c;
    SubtractProduct(a: f32, b: f32, c: f32) -> f32 = a - b * c;
    Remainder(a: f32, b: f32) -> f32 = math::short_of(math::remainder(a.into(), b.into()) as f32, b),
        if ((a / b).abs() < 5e8) & b.is_finite(),
        else math::short_of(math::exact_remainder(a.into(), b.into()) as f32, b);
    Negate(a: f32) -> f32 = -a;
    Abs(a: f32) -> f32 = a.abs();
    // `f32::min` may give either zero, from one CPU to another.
    Min(a: f32, b: f32) -> f32 = if (b < a) | a.is_nan() { b } else { a };
    Max(a: f32, b: f32) -> f32 = if (b > a) | a.is_nan() { b } else { a };
    Clamp(a: f32, low: f32, high: f32) -> f32 = if a < low { low } else if a > high { high } else { a },
        needs low <= high, "clamp needs its low end first, but has {low} and {high}";
    Equal(a: f32, b: f32) -> bool = a == b;
    Less(a: f32, b: f32) -> bool = a < b;
    AtMost(a: f32, b: f32) -> bool = a <= b;
    Floor(a: f32) -> i32 = to_int(a.floor().into()),
        needs fits_int(a.into()), "floor({a:?}) is not an Int";
    Ceil(a: f32) -> i32 = to_int(a.ceil().into()),
        needs fits_int(a.into()), "ceil({a:?}) is not an Int";
    Round(a: f32) -> i32 = to_int(a.round().into()),
        needs fits_int(a.into()), "round({a:?}) is not an Int";
    Widen(a: f32) -> f64 = a.into();
    IsFinite(a: f32) -> bool = a.is_finite();
    NeedFinite(a: f32) -> () = (), needs a.is_finite(), "{a} is not a finite number";
    NeedFiniteVector(x: f32, y: f32, z: f32) -> () = (),
        needs x.is_finite() & y.is_finite() & z.is_finite(), "[{x}, {y}, {z}] is not finite";
    NeedBetween(a: f32, low: f32, high: f32) -> () = (),
        needs (a >= low) & (a <= high), "expected a number from {low:?} to {high:?}, got {a:?}";

    Sqrt(a: f32) -> f32 = a.sqrt();
    Exp(a: f32) -> f32 = math::exp(a.into()) as f32;
    Ln(a: f32) -> f32 = math::ln(a) as f32, if math::has_logarithm(a), else libm::logf(a);
    Pow(a: f32, b: f32) -> f32 = math::exp(f64::from(b) * math::ln(a)) as f32,
        if math::has_logarithm(a) & b.is_finite(), else libm::pow(a.into(), b.into()) as f32;
    Sin(a: f32) -> f32 = math::sine(a, 0) as f32,
        if a.abs() < math::ANGLE_MAX, else libm::sin(a.into()) as f32;
    Cos(a: f32) -> f32 = math::sine(a, 1) as f32,
        if a.abs() < math::ANGLE_MAX, else libm::cos(a.into()) as f32;
    Tan(a: f32) -> f32 = (math::sine(a, 0) / math::sine(a, 1)) as f32,
        if a.abs() < math::ANGLE_MAX, else libm::tan(a.into()) as f32;
    Asin(a: f32) -> f32 = math::atan2(a.into(), math::other_side(a)) as f32;
    Acos(a: f32) -> f32 = math::atan2(math::other_side(a), a.into()) as f32;
    Atan2(y: f32, x: f32) -> f32 = math::atan2(y.into(), x.into()) as f32,
        if math::has_angle(y, x), else libm::atan2(y.into(), x.into()) as f32;
    // The squares of a very short or very long vector do not fit in 32 bits.
    Length(x: f32, y: f32, z: f32) -> f32 = (x * x + y * y + z * z).sqrt(),
        if (1e-30..1e38).contains(&(x * x + y * y + z * z)) | ((x == 0.0) & (y == 0.0) & (z == 0.0)),
        else [x, y, z].map(f64::from).iter().map(|it| it * it).sum::<f64>().sqrt() as f32;
    DivideOrZero(a: f32, b: f32) -> f32 = if b == 0.0 { 0.0 } else { a / b };
    Within(a: f32, low: f32, high: f32) -> bool = (a >= low) & (a <= high);
    Hold(a: f32, low: f32, high: f32, wraps: bool) -> f32 = math::hold(a, low, high, wraps);
    Shortest(offset: f32, period: f32, wraps: bool) -> f32 = math::shortest(offset, period, wraps);
    Rgb(red: f32, green: f32, blue: f32) -> u32 = channel(red) << 16 | channel(green) << 8 | channel(blue),
        needs !(red.is_nan() | green.is_nan() | blue.is_nan()), "rgb({red}, {green}, {blue}) is no colour";

    AddDouble(a: f64, b: f64) -> f64 = a + b;
    SubtractDouble(a: f64, b: f64) -> f64 = a - b;
    MultiplyDouble(a: f64, b: f64) -> f64 = a * b;
    DivideDouble(a: f64, b: f64) -> f64 = a / b;
    RemainderDouble(a: f64, b: f64) -> f64 = math::exact_remainder(a, b);
    NegateDouble(a: f64) -> f64 = -a;
    AbsDouble(a: f64) -> f64 = a.abs();
    MinDouble(a: f64, b: f64) -> f64 = if (b < a) | a.is_nan() { b } else { a };
    MaxDouble(a: f64, b: f64) -> f64 = if (b > a) | a.is_nan() { b } else { a };
    EqualDouble(a: f64, b: f64) -> bool = a == b;
    LessDouble(a: f64, b: f64) -> bool = a < b;
    AtMostDouble(a: f64, b: f64) -> bool = a <= b;
    FloorDouble(a: f64) -> i32 = to_int(a.floor()),
        needs fits_int(a.floor()), "floor({a:?}) is not an Int";
    CeilDouble(a: f64) -> i32 = to_int(a.ceil()),
        needs fits_int(a.ceil()), "ceil({a:?}) is not an Int";
    RoundDouble(a: f64) -> i32 = to_int(a.round()),
        needs fits_int(a.round()), "round({a:?}) is not an Int";
    Narrow(a: f64) -> f32 = a as f32;
    IsFiniteDouble(a: f64) -> bool = a.is_finite();
    NeedFiniteDouble(a: f64) -> () = (), needs a.is_finite(), "{a} is not a finite number";
    NeedInOrder(low: f64, high: f64) -> () = (),
        needs low <= high, "clamp needs its low end first, but has {low} and {high}";
    SqrtDouble(a: f64) -> f64 = a.sqrt();
    ExpDouble(a: f64) -> f64 = libm::exp(a);
    LnDouble(a: f64) -> f64 = libm::log(a);
    PowDouble(a: f64, b: f64) -> f64 = libm::pow(a, b);
    SinDouble(a: f64) -> f64 = libm::sin(a);
    CosDouble(a: f64) -> f64 = libm::cos(a);
    TanDouble(a: f64) -> f64 = libm::tan(a);
    AsinDouble(a: f64) -> f64 = libm::asin(a);
    AcosDouble(a: f64) -> f64 = libm::acos(a);
    Atan2Double(y: f64, x: f64) -> f64 = libm::atan2(y, x);

    Mix(a: u32, b: u32) -> u32 = mix(a, b);
    // These turn 32 random bits into a value.
    Fraction(bits: u32) -> f32 = fraction(bits);
    FractionAboveZero(bits: u32) -> f32 = ((f64::from(bits) + 0.5) / TWO_TO_32) as f32;
    Chance(bits: u32, share: f32) -> bool = f64::from(bits) < f64::from(share) * TWO_TO_32,
        needs !share.is_nan(), "chance({share}) has no meaning";
    Between(bits: u32, low: f32, high: f32) -> f32 = between(bits, low, high),
        needs low <= high, "random needs its low end first, but has {low} and {high}";
    IntBetween(bits: u32, low: i32, high: i32) -> i32 =
        low.wrapping_add(((u64::from(bits) * u64::from(high.abs_diff(low))) >> 32) as i32),
        needs low < high, "there is no Int from {low} to below {high}";
}

/// The ops that sums and the like are made of, which a strip can apply to a variable where it lies.
macro_rules! updates {
    ($($name:ident),*) => {
        impl Op {
            pub fn is_update(self) -> bool {
                matches!(self, $(Self::$name)|*)
            }

            /// For the lanes in which `active` is all ones, or else for all. Says whether every one
            /// succeeded. If not, `old` has what the variable had.
            #[inline]
            pub fn update_strip(self, variable: &mut Strip, from: [&Strip; 2], active: Option<&Strip>, old: &mut Strip) -> bool {
                match self {
                    $(Self::$name => update_lanes(variable, from[0], from[1], active, old, Self::$name.may_fail(), #[inline(always)] |words| {
                        Self::$name.attempt(words)
                    }),)*
                    _ => unreachable!("no other op is an update"),
                }
            }
        }
    };
}

updates!(Add, Subtract, Multiply, Min, Max, AddProduct, SubtractProduct, AddInt, SubtractInt, Plus);

const TWO_TO_32: f64 = (1u64 << 32) as f64;

/// For a fixed `b`, no two values of `a` give the same bits. The shifts and the factors are those
/// that Chris Wellons's search found to have the least bias.
#[inline(always)]
pub fn mix(a: u32, b: u32) -> u32 {
    let mut bits = a.wrapping_add(b);
    for (shift, factor) in [(17, 0xed5a_d4bb), (11, 0xac4c_1b51), (15, 0x3184_8bab)] {
        bits = (bits ^ bits >> shift).wrapping_mul(factor);
    }
    bits ^ bits >> 14
}

#[inline(always)]
fn fraction(bits: u32) -> f32 {
    (bits >> 8).cast_signed() as f32 / (1 << 24) as f32
}

#[inline(always)]
fn between(bits: u32, low: f32, high: f32) -> f32 {
    let drawn = low + fraction(bits) * (high - low);
    // Rounding may reach the excluded end.
    if drawn >= high { low } else { drawn }
}

#[inline(always)]
fn channel(share: f32) -> u32 {
    to_int((share.clamp(0.0, 1.0) * 255.0).round().into()).cast_unsigned()
}

#[inline(always)]
fn in_turn(word: impl Fn(usize) -> u32) -> impl FnMut() -> u32 {
    let mut taken = 0;
    #[inline(always)]
    move || {
        taken += 1;
        word(taken - 1)
    }
}

/// A function of its own for each op, in which the compiler knows that no strips overlap.
#[inline(never)]
fn each_lane<T: Word>(
    a: &Strip,
    b: &Strip,
    c: &Strip,
    d: &Strip,
    low: &mut Strip,
    high: &mut Strip,
    op: impl Fn([u32; 4]) -> (T, bool),
) -> bool {
    // A count becomes vector code, where a flag may not.
    let mut right = 0u32;
    for lane in 0..STRIP_LANES {
        let (result, is_right) = op([a.0[lane], b.0[lane], c.0[lane], d.0[lane]]);
        right = right.wrapping_add(is_right.into());
        if T::WORDS > 0 {
            low.0[lane] = result.words()[0];
        }
        if T::WORDS > 1 {
            high.0[lane] = result.words()[1];
        }
    }
    right as usize == STRIP_LANES
}

#[inline(never)]
fn update_lanes(
    variable: &mut Strip,
    a: &Strip,
    b: &Strip,
    active: Option<&Strip>,
    old: &mut Strip,
    may_fail: bool,
    op: impl Fn([u32; 4]) -> (u32, bool),
) -> bool {
    let mut failed = 0;
    let mut update = |lane: usize, is_active: bool| {
        let before = variable.0[lane];
        let (new, is_right) = op([before, a.0[lane], b.0[lane], 0]);
        variable.0[lane] = std::hint::select_unpredictable(is_active, new, before);
        if may_fail {
            old.0[lane] = before;
            failed |= u32::from(is_active & !is_right).wrapping_neg();
        }
    };
    match active {
        Some(active) => {
            (0..STRIP_LANES).for_each(|lane| update(lane, active.0[lane].cast_signed() < 0))
        }
        None => (0..STRIP_LANES).for_each(|lane| update(lane, true)),
    }
    failed == 0
}
