//! Small random changes to valid inputs.

use fastrand::Rng;
use serde_json::Value;

use super::TOUR;
use crate::json::Untyped;

/// Pieces of syntax, and bytes that are not text.
const FRAGMENTS: &[u8] = b"\" ' \\ \\u \\ud800 { } [ ] , // /* */ : . .0 .-1 .99 - + e 0 == != <= > in \n \r \t \0 \
    \xef\xbb\xbf \xc3\xa9 \xff \xc3 \x80 \x91 \xc1 \xcb\x7f\xf8 \xdb\xff\xff\xff\xff \xdd\xff\xff\xff\xff";

/// Values at the edges of what fields hold.
const VALUES: &str = r#"null true 0 -0.0 1 -1 2 0.5 60 255 1e-45 1e-4 1e7 1e19 3e38 -3e38 1e39 1e308
    2147483648 4294967295 4294967296 9007199254740992 18446744073709551615 "" "é" "Transform" "Tag"
    "fixed" "kinematic" "clamp" [] {} [[]] [0,0,0] [3e38,-3e38,3e38] [1e-4,1e7,1] {"$choice":[]}
    {"$uniform":[-3e38,3e38]} {"$normal":[0,1e308]} {"$choice":[{"$normal":[1,1]}]} {"x":1} "0.5"
    "red" {"$comment":1} {"$serde_json::private::RawValue":1}"#;

pub fn mutate_bytes(bytes: &mut Vec<u8>, random: &mut Rng) {
    for _ in 0..random.u8(1..4) {
        let start = random.usize(..=bytes.len());
        let range = start..bytes.len().min(start + random.usize(..8));
        let replacement = match random.u8(..6) {
            0 => Vec::new(),
            1 => bytes[range.clone()].iter().map(|byte| byte ^ 1 << random.u8(..8)).collect(),
            2 => bytes[range.clone()].repeat(random.usize(2..80)),
            3 => bytes[random.usize(..=start)..start].into(),
            4 => pick(VALUES.split_whitespace(), random).into(),
            _ => pick(FRAGMENTS.split(|byte| *byte == b' '), random).into(),
        };
        bytes.splice(range, replacement);
    }
}

/// Keeps it JSON, so that it reaches what lies behind the parser.
pub fn mutate_json(json: &mut Value, random: &mut Rng) {
    for _ in 0..random.u8(1..3) {
        let mut donor = pick(TOUR.iter(), random).1.clone();
        match (part_of(json, random), part_of(&mut donor, random).take(), random.u8(..6)) {
            (Value::Object(members), _, 0) => members.retain(|_, _| random.u8(..4) > 0),
            (Value::Object(members), Value::Object(more), _) => members.extend(more),
            (Value::Array(items), item, 0) => items.push(item),
            (part, other, 1) => *part = other,
            (part, ..) => {
                let text = pick(VALUES.split_whitespace(), random);
                *part = serde_json::from_str::<Untyped>(text).unwrap().0;
            }
        }
    }
}

/// Usually a leaf.
fn part_of<'a>(json: &'a mut Value, random: &mut Rng) -> &'a mut Value {
    let count = json.as_array().map(Vec::len).or(json.as_object().map(|it| it.len())).unwrap_or(0);
    if count == 0 || random.u8(..8) == 0 {
        return json;
    }
    let inner = match json {
        Value::Object(members) => members.values_mut().nth(random.usize(..count)),
        list => list.get_mut(random.usize(..count)),
    };
    part_of(inner.unwrap(), random)
}

pub fn pick<T>(mut choices: impl Iterator<Item = T> + Clone, random: &mut Rng) -> T {
    choices.nth(random.usize(..choices.clone().count())).unwrap()
}
