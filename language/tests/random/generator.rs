//! Random methods of one type: each piece is its text, and a closure that does the same.
//!
//! Numbers are held to ±100 and `Int`s are taken modulo 97, so that nothing overflows.

use std::rc::Rc;

use fastrand::Rng;
use serde_json::Value as Json;

pub const FIELDS: &str = "a: Number; b: Number; c: Number; v: [Number; 4]; i: Int; j: Int;";
const NUMBER_FIELDS: [&str; 7] = ["a", "b", "c", "v[0]", "v[1]", "v[2]", "v[3]"];
const INT_FIELDS: [&str; 2] = ["i", "j"];

/// The fields, and after them a method's variables.
#[derive(Debug, PartialEq)]
pub struct Fields {
    numbers: Vec<f32>,
    ints: Vec<i32>,
}

pub enum Exit {
    Break,
    Continue,
    Return(f32),
    Error,
}

pub type Run<T> = Rc<dyn Fn(&mut Fields) -> Result<T, Exit>>;

pub struct Piece<T> {
    pub text: String,
    pub run: Run<T>,
}

pub struct Generator {
    pub random: Rng,
    /// Each takes a number, and gives a `Res` of one.
    methods: Vec<Run<f32>>,
    numbers: Vec<String>,
    /// With whether each may be assigned.
    ints: Vec<(String, bool)>,
    loops: usize,
}

impl Fields {
    pub fn of(json: &Json) -> Self {
        let number = |it: &Json| it.as_f64().unwrap() as f32;
        let array = json["v"].as_array().unwrap().iter();
        Self {
            numbers: ["a", "b", "c"]
                .map(|it| &json[it])
                .into_iter()
                .chain(array)
                .map(number)
                .collect(),
            ints: INT_FIELDS.map(|it| number(&json[it]) as i32).into(),
        }
    }

    pub fn call(&mut self, method: &Run<f32>, argument: f32) -> Result<f32, Exit> {
        let numbers = self.numbers.split_off(NUMBER_FIELDS.len());
        let ints = self.ints.split_off(INT_FIELDS.len());
        self.numbers.push(argument);
        let result = method(self);
        self.numbers.splice(NUMBER_FIELDS.len().., numbers);
        self.ints.splice(INT_FIELDS.len().., ints);
        if let Err(Exit::Return(value)) = result { Ok(value) } else { result }
    }
}

fn piece<T>(text: String, run: impl Fn(&mut Fields) -> Result<T, Exit> + 'static) -> Piece<T> {
    Piece { text, run: Rc::new(run) }
}

fn unary<A: 'static, T: 'static>(form: &str, a: Piece<A>, op: fn(A) -> T) -> Piece<T> {
    piece(form.replace('@', &a.text), move |it| Ok(op((a.run)(it)?)))
}

fn binary<A: 'static, T: 'static>(
    form: &str,
    [a, b]: [Piece<A>; 2],
    op: fn(A, A) -> T,
) -> Piece<T> {
    let text = form.replace('@', &a.text).replace('#', &b.text);
    piece(text, move |it| Ok(op((a.run)(it)?, (b.run)(it)?)))
}

fn either<T: 'static>(condition: Piece<bool>, [a, b]: [Piece<T>; 2]) -> Piece<T> {
    let text = format!("if {} {{ {} }} else {{ {} }}", condition.text, a.text, b.text);
    piece(text, move |it| if (condition.run)(it)? { (a.run)(it) } else { (b.run)(it) })
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let (numbers, ints) = (Vec::new(), Vec::new());
        Self { random: Rng::with_seed(seed), methods: Vec::new(), numbers, ints, loops: 0 }
    }

    /// The next is `m0`, then `m1`. Each may call the earlier ones.
    pub fn method(&mut self) -> Piece<f32> {
        self.numbers = NUMBER_FIELDS.map(|it| format!("self.{it}")).into();
        self.numbers.push("x".into());
        self.ints = INT_FIELDS.map(|it| (format!("self.{it}"), true)).into();
        let (body, value) = (self.block(3), self.held_number());
        let head = format!("func m{}(mut x: Number) -> Res[Number, DataError]", self.methods.len());
        let method =
            piece(format!("{head} {{\n{}Ok({})\n}}\n", body.text, value.text), move |it| {
                (body.run)(it)?;
                (value.run)(it)
            });
        self.methods.push(method.run.clone());
        method
    }

    fn block(&mut self, depth: u32) -> Piece<()> {
        let (numbers, ints) = (self.numbers.len(), self.ints.len());
        let statements =
            Vec::from_iter((0..self.random.usize(1..6)).map(|_| self.statement(depth)));
        self.numbers.truncate(numbers);
        self.ints.truncate(ints);
        piece(statements.iter().map(|it| it.text.clone() + "\n").collect(), move |it| {
            let result = statements.iter().try_for_each(|statement| (statement.run)(it));
            it.numbers.truncate(numbers);
            it.ints.truncate(ints);
            result
        })
    }

    fn statement(&mut self, depth: u32) -> Piece<()> {
        match self.random.u32(..if depth == 0 { 8 } else { 13 }) {
            0..=2 => {
                let (at, value) = (self.random.usize(..self.numbers.len()), self.held_number());
                let text = format!("{} = {};", self.numbers[at], value.text);
                piece(text, move |it| (value.run)(it).map(|value| it.numbers[at] = value))
            }
            3 => {
                let (at, value) = (self.random.usize(..self.ints.len()), self.int(2));
                let at = if self.ints[at].1 { at } else { 0 };
                let text = format!("{} = {};", self.ints[at].0, value.text);
                piece(text, move |it| (value.run)(it).map(|value| it.ints[at] = value))
            }
            4 => {
                let (value, index) = (self.held_number(), self.int(1));
                piece(format!("self.v[{} % 4] = {};", index.text, value.text), move |it| {
                    let (value, index) = ((value.run)(it)?, (index.run)(it)?);
                    it.numbers[3 + index.rem_euclid(4) as usize] = value;
                    Ok(())
                })
            }
            5 => {
                let (value, name) = (self.held_number(), format!("n{}", self.numbers.len()));
                self.numbers.push(name.clone());
                let text = format!("let mut {name} = {};", value.text);
                piece(text, move |it| (value.run)(it).map(|value| it.numbers.push(value)))
            }
            6 => {
                let (value, name) = (self.int(2), format!("k{}", self.ints.len()));
                self.ints.push((name.clone(), true));
                let text = format!("let mut {name} = {};", value.text);
                piece(text, move |it| (value.run)(it).map(|value| it.ints.push(value)))
            }
            7 => {
                let (condition, exit) = (self.condition(1), self.exit());
                either(condition, [exit, piece(String::new(), |_| Ok(()))])
            }
            8..=10 => either(self.condition(2), [self.block(depth - 1), self.block(depth - 1)]),
            _ => self.repetition(depth),
        }
    }

    fn exit(&mut self) -> Piece<()> {
        match self.random.u32(..if self.loops == 0 { 3 } else { 9 }) {
            0 => piece("ret Err(\"no\");".into(), |_| Err(Exit::Error)),
            1 | 2 => {
                let value = self.held_number();
                piece(format!("ret Ok({});", value.text), move |it| {
                    Err(Exit::Return((value.run)(it)?))
                })
            }
            3..=5 => piece("break;".into(), |_| Err(Exit::Break)),
            _ => piece("continue;".into(), |_| Err(Exit::Continue)),
        }
    }

    fn repetition(&mut self, depth: u32) -> Piece<()> {
        let (count, name) = (self.int(1), format!("k{}", self.ints.len()));
        self.ints.push((name.clone(), false));
        self.loops += 1;
        let body = self.block(depth - 1);
        self.loops -= 1;
        self.ints.pop();
        let (end, inside) = (format!("{} % 4", count.text), &body.text);
        let text = match self.random.bool() {
            true => format!("for {name} in 0..{end} {{\n{inside}}}"),
            false => format!(
                "{{ let end = {end}; let mut {name} = -1; while {name} + 1 < end {{ {name} += 1;\n{inside}}} }}"
            ),
        };
        piece(text, move |it| {
            for round in 0..(count.run)(it)?.rem_euclid(4) {
                it.ints.push(round);
                let result = (body.run)(it);
                it.ints.pop();
                match result {
                    Err(Exit::Break) => break,
                    Err(Exit::Continue) | Ok(()) => {}
                    Err(exit) => return Err(exit),
                }
            }
            Ok(())
        })
    }

    fn held_number(&mut self) -> Piece<f32> {
        match self.random.u32(..4) {
            0 => self.number(0),
            _ => unary("clamp(@, -100, 100)", self.number(3), |it| it.clamp(-100.0, 100.0)),
        }
    }

    fn number(&mut self, depth: u32) -> Piece<f32> {
        let choice = self.random.u32(..if depth == 0 { 4 } else { 17 });
        let mut pair = || [self.number(depth - 1), self.number(depth - 1)];
        match choice {
            0 => {
                let value = self.random.u32(..40) as f32 / 4.0;
                piece(format!("{value:?}"), move |_| Ok(value))
            }
            1..=3 => {
                let at = self.random.usize(..self.numbers.len());
                piece(self.numbers[at].clone(), move |it| Ok(it.numbers[at]))
            }
            4 | 5 => binary("(@ + #)", pair(), |a, b| a + b),
            6 => binary("(@ - #)", pair(), |a, b| a - b),
            7 | 8 => binary("(@ * #)", pair(), |a, b| a * b),
            9 => binary("(@ / (1 + abs(#)))", pair(), |a, b| a / (1.0 + b.abs())),
            10 => binary("min(@, -#)", pair(), |a, b| a.min(-b)),
            11 => unary("sqrt(abs(@))", self.number(depth - 1), |it| it.abs().sqrt()),
            12 => unary("(@ / 2)", self.int(depth - 1), |it| it as f32 / 2.0),
            13 => {
                let values = pair();
                unary("(@)", either(self.condition(depth - 1), values), |it| it)
            }
            14 => {
                let index = self.int(depth - 1);
                piece(format!("self.v[{} % 4]", index.text), move |it| {
                    (index.run)(it).map(|index| it.numbers[3 + index.rem_euclid(4) as usize])
                })
            }
            _ => self.call(),
        }
    }

    fn call(&mut self) -> Piece<f32> {
        if self.methods.is_empty() || self.loops > 1 {
            return self.number(0);
        }
        let (index, is_handled) = (self.random.usize(..self.methods.len()), self.random.bool());
        let (method, argument) = (self.methods[index].clone(), self.number(0));
        let call = format!("self.m{index}({})", argument.text);
        let handled = format!("(match {call} {{ Ok(value) => value, Err(_) => 7.0 }})");
        piece(if is_handled { handled } else { call + "?" }, move |it| {
            let argument = (argument.run)(it)?;
            it.call(&method, argument).or_else(|exit| if is_handled { Ok(7.0) } else { Err(exit) })
        })
    }

    fn int(&mut self, depth: u32) -> Piece<i32> {
        let choice = self.random.u32(..if depth == 0 { 3 } else { 7 });
        let mut pair = || [self.int(depth - 1), self.int(depth - 1)];
        match choice {
            0 => {
                let value = self.random.i32(0..9);
                piece(value.to_string(), move |_| Ok(value))
            }
            1 | 2 => {
                let at = self.random.usize(..self.ints.len());
                piece(self.ints[at].0.clone(), move |it| Ok(it.ints[at]))
            }
            3 => binary("((@ - #) % 97)", pair(), |a, b| (a - b).rem_euclid(97)),
            4 => binary("((@ * #) % 97)", pair(), |a, b| (a * b).rem_euclid(97)),
            5 => binary("div(-@, 1 + abs(#))", pair(), |a, b| (-a).div_euclid(1 + b.abs())),
            _ => unary("floor(@)", self.number(0), |it| it.floor() as i32),
        }
    }

    fn condition(&mut self, depth: u32) -> Piece<bool> {
        let below = depth.saturating_sub(1);
        match self.random.u32(..if depth == 0 { 3 } else { 6 }) {
            0 => binary("(@ < #)", [self.number(depth), self.number(below)], |a, b| a < b),
            1 => binary("(@ >= #)", [self.int(below), self.int(below)], |a, b| a >= b),
            2 => unary("(@ % 2 == 0)", self.int(depth), |it| it % 2 == 0),
            3 => unary("!@", self.condition(below), |it| !it),
            choice => {
                let (is_and, a, b) = (choice == 4, self.condition(below), self.condition(below));
                let text = format!("({} {} {})", a.text, if is_and { "&&" } else { "||" }, b.text);
                piece(
                    text,
                    move |it| if (a.run)(it)? == is_and { (b.run)(it) } else { Ok(!is_and) },
                )
            }
        }
    }
}
