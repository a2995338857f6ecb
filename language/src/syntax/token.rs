//! The words and signs of the language.

use crate::problem::{Problem, Problems};
use crate::source::Span;
use logos::{FilterResult, Lexer, Logos};

const NAME_BYTES_MAX: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[\p{White_Space}\u{feff}]+")]
#[logos(skip(r"//[^\n\r]*", allow_greedy = true))]
#[rustfmt::skip]
pub enum Token {
    #[regex(r"[\p{Alphabetic}_][\p{Alphabetic}0-9_]*")] Name,
    #[regex(r"[0-9][0-9_]*|0x[0-9a-fA-F_]+|0b[01_]+")] Whole,
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*([eE][+-]?[0-9]+)?|[eE][+-]?[0-9]+)")] Fraction,
    #[regex(r#""([^"\\\n\r]|\\[^\n\r])*""#)] Text,

    #[token("let")] Let,
    #[token("mut")] Mut,
    #[token("if")] If,
    #[token("else")] Else,
    #[token("match")] Match,
    #[token("for")] For,
    #[token("in")] In,
    #[token("while")] While,
    #[token("break")] Break,
    #[token("continue")] Continue,
    #[token("ret")] Ret,
    #[token("func")] Func,
    #[token("true")] True,
    #[token("false")] False,
    #[token("none")] NoEntity,

    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token(".")] Dot,
    #[token("..")] DotDot,
    #[token("..=")] DotDotEquals,
    #[token("->")] Arrow,
    #[token("=>")] FatArrow,
    #[token("?")] Question,
    #[token("|")] Bar,
    #[token("!")] Not,
    #[token("=")] Equals,
    #[regex(r"[-+*/%]=")] Update,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("==")] Same,
    #[token("!=")] Differs,
    #[token("<")] Less,
    #[token("<=")] AtMost,
    #[token(">")] Greater,
    #[token(">=")] AtLeast,
    #[token("&&")] And,
    #[token("||")] Or,

    // These are only ever errors, each with its own advice.
    #[token("::")] ColonColon,
    #[token("&")] Ampersand,
    #[token("^")] #[token("**")] Power,
    #[token("++")] PlusPlus,
    #[regex(r#""([^"\\\n\r]|\\[^\n\r])*"#)] UnclosedText,
    #[regex(r#"'[^'\n\r]*'|[“”„][^“”"\n\r]*[“”"]"#)] MisquotedText,
    #[regex(r"#[^\n\r]*", allow_greedy = true)] HashComment,
    #[token("/*", block_comment)] Unreadable,

    End,
}

/// Comments nest, as Rust's do.
fn block_comment(lexer: &mut Lexer<Token>) -> FilterResult<(), ()> {
    let (rest, mut depth, mut at) = (lexer.remainder().as_bytes(), 1, 0);
    while depth > 0 && at < rest.len() {
        (depth, at) = match &rest[at..] {
            [b'/', b'*', ..] => (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    lexer.bump(at);
    if depth == 0 { FilterResult::Skip } else { FilterResult::Error(()) }
}

/// The last is [`Token::End`]. What is reported here is [`Token::Unreadable`], or is left out.
pub fn tokens(text: &str, problems: &mut Problems) -> Vec<(Token, Span)> {
    let mut tokens = Vec::new();
    for (token, range) in Token::lexer(text).spanned() {
        let (word, span) = (&text[range.clone()], Span::new(range));
        let problem = |message: &str| Problem::new(span, message);
        let problem = match token {
            Ok(Token::HashComment) => {
                problems.add(problem("`#` does not begin a comment").help("write `//`"));
                continue;
            }
            Ok(Token::UnclosedText) => problem("this string is not closed")
                .help("end it with `\"` on the same line, and write `\\n` for a new line"),
            Ok(Token::MisquotedText) => {
                problem("a string stands in straight double quotes").help("write `\"` at both ends")
            }
            Ok(Token::Name) if word.len() > NAME_BYTES_MAX => {
                problem(&format!("a name may have {NAME_BYTES_MAX} bytes at most"))
            }
            Ok(token) => {
                tokens.push((token, span));
                continue;
            }
            Err(()) if word.starts_with("/*") => {
                problem("this comment is not closed").help("end it with `*/`")
            }
            Err(()) => stray_character(word.chars().next().unwrap_or_default(), span),
        };
        problems.add(problem);
        tokens.push((Token::Unreadable, span));
    }
    let end = tokens.last().map_or(Span::default(), |(_, span)| span.after());
    tokens.push((Token::End, end));
    tokens
}

fn stray_character(character: char, span: Span) -> Problem {
    let meant = match character {
        '−' | '–' | '—' => Some("-"),
        '×' | '·' => Some("*"),
        '÷' => Some("/"),
        '≤' => Some("<="),
        '≥' => Some(">="),
        '≠' => Some("!="),
        '；' => Some(";"),
        '，' => Some(","),
        _ => None,
    };
    let code = u32::from(character);
    Problem::new(span, format!("the character {character:?} (U+{code:04X}) has no meaning here"))
        .maybe_help(meant.map(|it| format!("write `{it}`")))
}
