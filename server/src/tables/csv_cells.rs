//! The text of one cell of a CSV file, as spreadsheets write it and as they must read it.

use std::borrow::Cow;

use throng_engine::internal::{CellKind, excerpt};

/// A spreadsheet would run a cell that starts so. A quote before it keeps it text.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

pub fn guarded(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|it| needs_guard(it)).unwrap_or(cell)
}

fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(FORMULA_STARTS)
}

/// The decimal marks that a file has shown.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    has_comma: bool,
    /// With three digits after it, so that it may stand between thousands.
    has_doubtful_point: bool,
    has_decimal_point: bool,
}

impl Marks {
    /// A spreadsheet that separates by semicolons mostly puts points between thousands.
    pub fn check(
        all: impl Iterator<Item = Self> + Clone,
        separator: u8,
    ) -> Result<(), &'static str> {
        let any = |has: fn(Self) -> bool| all.clone().any(has);
        let is_grouping =
            any(|it| it.has_comma) || separator == b';' && !any(|it| it.has_decimal_point);
        match is_grouping && any(|it| it.has_doubtful_point) {
            true => Err(
                "it has points that may stand between thousands, as in 1.500; save it without those",
            ),
            false => Ok(()),
        }
    }
}

/// True and false are 1 and 0.
#[inline]
pub fn number(cell: &str, kind: CellKind, separator: u8, marks: &mut Marks) -> Result<f64, String> {
    let expected = |wanted| Err(format!("expected {wanted}, got {:?}", excerpt(cell)));
    if kind == CellKind::Bool {
        let is_any = |words: [&str; 3]| words.iter().any(|it| cell.eq_ignore_ascii_case(it));
        return match (is_any(["true", "yes", "1"]), is_any(["false", "no", "0"])) {
            (false, false) => expected("true or false"),
            (is_true, _) => Ok(is_true.into()),
        };
    }
    let doubt = || {
        Err(format!(
            "{cell:?} may have a separator between its thousands; save the table without those"
        ))
    };
    if let Ok(number) = cell.parse() {
        let is_doubtful =
            cell.len() > 4 && cell.as_bytes()[cell.len() - 4] == b'.' && may_be_grouped(cell, '.');
        marks.has_doubtful_point |= is_doubtful;
        marks.has_decimal_point = marks.has_decimal_point || !is_doubtful && cell.contains('.');
        return if is_doubtful && kind == CellKind::Whole { doubt() } else { Ok(number) };
    }
    match cell.replacen(',', ".", 1).replacen('−', "-", 1).parse() {
        Ok(_) if may_be_grouped(cell, ',') && (separator != b';' || kind == CellKind::Whole) => {
            doubt()
        }
        Ok(number) => {
            marks.has_comma |= cell.contains(',');
            Ok(number)
        }
        Err(_) => expected("a number, with no unit and nothing between its thousands"),
    }
}

fn may_be_grouped(cell: &str, mark: char) -> bool {
    let is_digits = |text: &str| text.bytes().all(|it| it.is_ascii_digit());
    cell.trim_start_matches(['-', '+']).split_once(mark).is_some_and(|(before, after)| {
        (1..=3).contains(&before.len())
            && !before.starts_with('0')
            && after.len() == 3
            && is_digits(after)
    })
}
