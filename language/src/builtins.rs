//! The operators, and the built-in functions of plain values. This one table serves the checker,
//! both interpreters and the reference.

use crate::ir::{Builder, Op, Reg, Word};
use crate::types::Type;
use std::f32::consts::TAU;
use std::sync::LazyLock;

pub struct Builtin {
    pub name: &'static str,
    pub form: Form,
    /// For the reference. Its first word is how it is called.
    pub usage: &'static str,
    pub about: &'static str,
    /// The first that fits is taken, so narrower types come first.
    pub overloads: Vec<Overload>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Operator,
    Function,
    /// Its first parameter stands before the dot.
    Method,
}

pub struct Overload {
    pub parameters: Vec<Type>,
    pub result: Type,
    /// How many words of random bits come before its arguments.
    pub draws: usize,
    body: Box<Body>,
}

type Body = dyn Fn(&mut Builder, &[Reg]) -> Vec<Reg> + Send + Sync;

impl Overload {
    pub fn write(&self, builder: &mut Builder, words: &[Reg]) -> Vec<Reg> {
        (self.body)(builder, words)
    }

    fn drawing(self, draws: usize) -> Self {
        Self { draws, ..self }
    }
}

pub fn all() -> &'static [Builtin] {
    static ALL: LazyLock<Vec<Builtin>> = LazyLock::new(|| {
        [operators(), functions(), randoms(), methods()].into_iter().flatten().collect()
    });
    &ALL
}

pub fn find(form: Form, name: &str) -> Option<&'static Builtin> {
    all().iter().find(|it| it.form == form && it.name == name)
}

const INT: Type = Type::Int;
const NUMBER: Type = Type::Number;
const DOUBLE: Type = Type::Double;
const VEC3: Type = Type::Vec3;

fn operators() -> Vec<Builtin> {
    use Op::*;
    let operator = |name, groups: Vec<Vec<Overload>>| Builtin {
        name,
        form: Form::Operator,
        usage: name,
        about: "",
        overloads: groups.into_iter().flatten().collect(),
    };
    let compare = |ops: [Op; 3], is_swapped: bool| {
        let each = [INT, NUMBER, DOUBLE].into_iter().zip(ops).map(|(ty, op)| {
            written([ty.clone(), ty], Type::Bool, move |it, words| {
                let (a, b) = words.split_at(words.len() / 2);
                it.apply(op, &if is_swapped { [b, a] } else { [a, b] }.concat())
            })
        });
        vec![each.collect()]
    };
    let (less, at_most) = ([LessInt, Less, LessDouble], [AtMostInt, AtMost, AtMostDouble]);
    vec![
        operator("+", vec![numeric(2, [AddInt, Add, AddDouble]), vec![by_axis([VEC3, VEC3], Add)]]),
        operator(
            "-",
            vec![
                numeric(2, [SubtractInt, Subtract, SubtractDouble]),
                numeric(1, [NegateInt, Negate, NegateDouble]),
                vec![by_axis([VEC3, VEC3], Subtract), by_axis([VEC3], Negate)],
            ],
        ),
        operator(
            "*",
            vec![
                numeric(2, [MultiplyInt, Multiply, MultiplyDouble]),
                vec![by_axis([VEC3, NUMBER], Multiply), by_axis([NUMBER, VEC3], Multiply)],
            ],
        ),
        operator("/", vec![real(2, Divide, DivideDouble), vec![by_axis([VEC3, NUMBER], Divide)]]),
        operator("%", vec![numeric(2, [RemainderInt, Remainder, RemainderDouble])]),
        operator("!", vec![vec![plain([Type::Bool], Type::Bool, Not)]]),
        operator("<", compare(less, false)),
        operator("<=", compare(at_most, false)),
        operator(">", compare(less, true)),
        operator(">=", compare(at_most, true)),
    ]
}

#[rustfmt::skip]
fn functions() -> Vec<Builtin> {
    use Op::*;
    let rounding = |number, double| {
        vec![written([INT], INT, |_, it| it.into()), plain([NUMBER], INT, number), plain([DOUBLE], INT, double)]
    };
    let lerp = |ty: Type, t: Type, ops| written([ty.clone(), ty.clone(), t.clone()], ty, move |it, words| lerp(it, words, t.words(), ops));
    vec![
        function("abs(x)", "Its size, without its sign.", numeric(1, [AbsInt, Abs, AbsDouble])),
        function("min(a, b)", "The lesser.", numeric(2, [MinInt, Min, MinDouble])),
        function("max(a, b)", "The greater.", numeric(2, [MaxInt, Max, MaxDouble])),
        function("clamp(x, low, high)", "`x`, or the end that it is beyond.", vec![
            written([INT; 3], INT, clamp_int), plain([NUMBER; 3], NUMBER, Clamp), written([DOUBLE; 3], DOUBLE, clamp_double),
        ]),
        function("lerp(a, b, t)", "`a + (b - a) * t`.", vec![
            lerp(NUMBER, NUMBER, [Subtract, Multiply, Add]),
            lerp(DOUBLE, DOUBLE, [SubtractDouble, MultiplyDouble, AddDouble]),
            lerp(VEC3, NUMBER, [Subtract, Multiply, Add]),
        ]),
        function("floor(x)", "Rounds down.", rounding(Floor, FloorDouble)),
        function("round(x)", "Rounds to the nearest, and a half away from zero.", rounding(Round, RoundDouble)),
        function("ceil(x)", "Rounds up.", rounding(Ceil, CeilDouble)),
        function("div(a, b)", "`a / b`, rounded down.", vec![
            plain([INT; 2], INT, DivideInt),
            written([DOUBLE; 2], INT, |it, words| {
                let quotient = it.apply(DivideDouble, words);
                it.apply(FloorDouble, &quotient)
            }),
        ]),
        function("sqrt(x)", "The square root.", real(1, Sqrt, SqrtDouble)),
        function("pow(x, y)", "`x` to the power `y`.", vec![written([NUMBER; 2], NUMBER, pow), plain([DOUBLE; 2], DOUBLE, PowDouble)]),
        function("exp(x)", "e to the power `x`.", real(1, Exp, ExpDouble)),
        function("ln(x)", "The natural logarithm.", real(1, Ln, LnDouble)),
        function("sin(x)", "The sine of an angle in radians.", real(1, Sin, SinDouble)),
        function("cos(x)", "The cosine.", real(1, Cos, CosDouble)),
        function("tan(x)", "The tangent.", real(1, Tan, TanDouble)),
        function("asin(x)", "The angle with this sine.", real(1, Asin, AsinDouble)),
        function("acos(x)", "The angle with this cosine.", real(1, Acos, AcosDouble)),
        function("atan2(y, x)", "The angle of the point (x, y), from -π to π.", real(2, Atan2, Atan2Double)),
        function("vec3(x, y, z)", "A vector.", vec![written([NUMBER; 3], VEC3, |_, it| it.into())]),
        function("rgb(r, g, b)", "A colour. Each part is held to the range from 0 to 1.", vec![plain([NUMBER; 3], Type::Color, Rgb)]),
    ]
}

#[rustfmt::skip]
fn randoms() -> Vec<Builtin> {
    vec![
        function("random(), random(low, high)", "An even draw from 0 to below 1, or from `low` to below `high`.", vec![
            plain([], NUMBER, Op::Fraction).drawing(1), plain([NUMBER; 2], NUMBER, Op::Between).drawing(1),
        ]),
        function("random_int(low, high)", "An even draw from `low` to below `high`.", vec![plain([INT; 2], INT, Op::IntBetween).drawing(1)]),
        function("chance(p)", "True with the probability `p`.", vec![plain([NUMBER], Type::Bool, Op::Chance).drawing(1)]),
        function("normal(mean, deviation)", "A draw from the normal distribution.", vec![written([NUMBER; 2], NUMBER, normal).drawing(2)]),
        function("random_direction()", "A vector of length 1, in any direction of the three dimensions.", vec![written([], VEC3, direction).drawing(2)]),
    ]
}

#[rustfmt::skip]
fn methods() -> Vec<Builtin> {
    let method = |usage: &'static str, about, overload| {
        Builtin { form: Form::Method, usage, ..function(&usage["v.".len()..], about, vec![overload]) }
    };
    vec![
        method("v.length()", "How long it is.", plain([VEC3], NUMBER, Op::Length)),
        method("v.normalized()", "The same direction, with length 1. Zero stays zero.", written([VEC3], VEC3, normalized)),
        method("v.dot(w)", "The dot product.", written([VEC3; 2], NUMBER, dot)),
        method("v.cross(w)", "The cross product.", written([VEC3; 2], VEC3, cross)),
    ]
}

fn function(usage: &'static str, about: &'static str, overloads: Vec<Overload>) -> Builtin {
    let name = usage.split('(').next().unwrap_or(usage);
    Builtin { name, form: Form::Function, usage, about, overloads }
}

fn written(
    parameters: impl Into<Vec<Type>>,
    result: Type,
    body: impl Fn(&mut Builder, &[Reg]) -> Vec<Reg> + Send + Sync + 'static,
) -> Overload {
    Overload { parameters: parameters.into(), result, draws: 0, body: Box::new(body) }
}

fn plain(parameters: impl Into<Vec<Type>>, result: Type, op: Op) -> Overload {
    written(parameters, result, move |it, words| it.apply(op, words))
}

fn real(arity: usize, number: Op, double: Op) -> Vec<Overload> {
    vec![plain(vec![NUMBER; arity], NUMBER, number), plain(vec![DOUBLE; arity], DOUBLE, double)]
}

fn numeric(arity: usize, [int, number, double]: [Op; 3]) -> Vec<Overload> {
    std::iter::once(plain(vec![INT; arity], INT, int)).chain(real(arity, number, double)).collect()
}

/// A number among the parameters serves for every axis.
fn by_axis<const N: usize>(parameters: [Type; N], op: Op) -> Overload {
    let widths = parameters.each_ref().map(Type::words);
    written(parameters, VEC3, move |it, mut words| {
        let operands = widths.map(|width| words.split_off(..width).unwrap_or_default());
        (0..3).map(|axis| it.op(op, &operands.map(|words| words[axis % words.len()]))).collect()
    })
}

fn clamp_int(it: &mut Builder, words: &[Reg]) -> Vec<Reg> {
    let ends = [words[1], words[2]].map(|end| it.apply(Op::IntToDouble, &[end]));
    it.apply(Op::NeedInOrder, &ends.concat());
    let raised = it.op(Op::MaxInt, &words[..2]);
    it.apply(Op::MinInt, &[raised, words[2]])
}

fn clamp_double(it: &mut Builder, words: &[Reg]) -> Vec<Reg> {
    let (value, low, high) = (&words[..2], &words[2..4], &words[4..]);
    it.apply(Op::NeedInOrder, &words[2..]);
    let is_low = it.op(Op::LessDouble, &[value, low].concat());
    let is_high = it.op(Op::LessDouble, &[high, value].concat());
    let halves = (0..2).map(|half| {
        let raised = it.op(Op::Select, &[is_low, low[half], value[half]]);
        it.op(Op::Select, &[is_high, high[half], raised])
    });
    halves.collect()
}

/// `width` is that of one number.
fn lerp(it: &mut Builder, words: &[Reg], width: usize, ops: [Op; 3]) -> Vec<Reg> {
    let ([subtract, multiply, add], (ends, share)) = (ops, words.split_at(words.len() - width));
    let (from, to) = ends.split_at(ends.len() / 2);
    let numbers = from.chunks(width).zip(to.chunks(width)).flat_map(|(from, to)| {
        let way = it.apply(subtract, &[to, from].concat());
        let part = it.apply(multiply, &[&way, share].concat());
        it.apply(add, &[from, &part].concat())
    });
    numbers.collect()
}

/// A square is the commonest power, and its base is often below zero, where `Pow` is slow.
fn pow(it: &mut Builder, words: &[Reg]) -> Vec<Reg> {
    let square = it.op(Op::Multiply, &[words[0]; 2]);
    if it.value_of(words[1]) == Some(2f32.words()[0]) {
        return vec![square];
    }
    let (two, power) = (it.constant(2f32), it.op(Op::Pow, words));
    let is_square = it.op(Op::Equal, &[words[1], two]);
    it.apply(Op::Select, &[is_square, square, power])
}

/// By the method of Box and Muller.
fn normal(it: &mut Builder, words: &[Reg]) -> Vec<Reg> {
    let (share, minus_two) = (it.op(Op::FractionAboveZero, &words[..1]), it.constant(-2f32));
    let logarithm = it.op(Op::Ln, &[share]);
    let square = it.op(Op::Multiply, &[logarithm, minus_two]);
    let (radius, angle) = (it.op(Op::Sqrt, &[square]), angle(it, words[1]));
    let cosine = it.op(Op::Cos, &[angle]);
    let standard = it.op(Op::Multiply, &[radius, cosine]);
    it.apply(Op::AddProduct, &[words[2], words[3], standard])
}

/// A sphere has the same area at every height.
fn direction(it: &mut Builder, bits: &[Reg]) -> Vec<Reg> {
    let [low, one] = [-1f32, 1.0].map(|end| it.constant(end));
    let height = it.op(Op::Between, &[bits[0], low, one]);
    let square = it.op(Op::SubtractProduct, &[one, height, height]);
    let (radius, angle) = (it.op(Op::Sqrt, &[square]), angle(it, bits[1]));
    let [x, z] = [Op::Cos, Op::Sin].map(|op| {
        let share = it.op(op, &[angle]);
        it.op(Op::Multiply, &[radius, share])
    });
    vec![x, height, z]
}

fn angle(it: &mut Builder, bits: Reg) -> Reg {
    let (share, turn) = (it.op(Op::Fraction, &[bits]), it.constant(TAU));
    it.op(Op::Multiply, &[share, turn])
}

fn normalized(it: &mut Builder, vector: &[Reg]) -> Vec<Reg> {
    let length = it.op(Op::Length, vector);
    vector.iter().map(|axis| it.op(Op::DivideOrZero, &[*axis, length])).collect()
}

fn dot(it: &mut Builder, words: &[Reg]) -> Vec<Reg> {
    let first = it.op(Op::Multiply, &[words[0], words[3]]);
    vec![
        (1..3).fold(first, |sum, axis| it.op(Op::AddProduct, &[sum, words[axis], words[3 + axis]])),
    ]
}

fn cross(it: &mut Builder, words: &[Reg]) -> Vec<Reg> {
    let (a, b) = words.split_at(3);
    let axes = [(1, 2), (2, 0), (0, 1)].map(|(next, last)| {
        let product = it.op(Op::Multiply, &[a[next], b[last]]);
        it.op(Op::SubtractProduct, &[product, a[last], b[next]])
    });
    axes.into()
}
