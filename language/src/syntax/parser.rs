//! The place in the tokens, and how to carry on after a problem.

use super::token::{Token, tokens};
use super::tree::Name;
use crate::limits::{FORMULA_NESTING_MAX, NESTING_MAX};
use crate::problem::{Problem, Problems};
use crate::source::{Source, Span};
use throng_engine::internal::excerpt;

/// The problem has been noted.
pub struct Failed;

pub type Parsed<T> = Result<T, Failed>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Program,
    /// An expression in a query. It may spell an index as the wire's paths do.
    Formula,
}

pub struct Parser<'a> {
    pub(super) input: Input,
    source: &'a Source,
    problems: &'a mut Problems,
    tokens: Vec<(Token, Span)>,
    pub(super) at: usize,
    depth: usize,
    /// No node of the expression in hand lies deeper than this.
    deepest: usize,
    has_given_up: bool,
    /// In `if a {`, the brace opens a block and not a literal of the type `a`.
    pub(super) is_before_block: bool,
    /// The variables on which `push` or `pop` is called, which are therefore lists.
    pub(super) grown: Vec<Name>,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source, input: Input, problems: &'a mut Problems) -> Self {
        Self {
            input,
            tokens: tokens(source.text(), problems),
            source,
            problems,
            at: 0,
            depth: 0,
            deepest: 0,
            has_given_up: false,
            is_before_block: false,
            grown: Vec::new(),
        }
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    pub fn peek(&self) -> Token {
        self.ahead(0)
    }

    pub fn ahead(&self, count: usize) -> Token {
        self.tokens.get(self.at + count).map_or(Token::End, |it| it.0)
    }

    pub fn span(&self) -> Span {
        self.tokens[self.at].1
    }

    pub fn last_span(&self) -> Span {
        self.tokens[self.at.saturating_sub(1)].1
    }

    /// The text of the next token.
    pub fn word(&self) -> &'a str {
        self.source.slice(self.span())
    }

    pub fn line_of(&self, span: Span) -> usize {
        self.source.line_of(span.start)
    }

    pub fn begins_line(&self) -> bool {
        self.line_of(self.last_span()) != self.line_of(self.span()) || self.peek() == Token::End
    }

    pub fn advance(&mut self) -> Span {
        let span = self.span();
        self.at += usize::from(self.peek() != Token::End);
        span
    }

    pub fn eat(&mut self, token: Token) -> bool {
        (self.peek() == token).then(|| self.advance()).is_some()
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        (self.word() == word).then(|| self.advance()).is_some()
    }

    pub fn expect(&mut self, token: Token, wanted: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.expected(wanted) }
    }

    pub fn name(&mut self, wanted: &str) -> Parsed<Name> {
        match self.peek() {
            Token::Name => Ok(Name { text: self.word().into(), span: self.advance() }),
            _ => self.expected(wanted),
        }
    }

    /// One that is only missing at the end of a line is reported, and no more is lost.
    pub fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(Token::Semicolon) {
            return Ok(());
        }
        if !self.begins_line() && self.peek() != Token::CloseBrace {
            return self.expected("`;`");
        }
        self.report(Problem::new(self.last_span().after(), "expected `;`").help("add `;` here"));
        Ok(())
    }

    /// Items between commas, up to and including `close`.
    pub fn separated<T>(
        &mut self,
        (close, sign): (Token, char),
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if self.peek() != close {
                self.expect(Token::Comma, &format!("`,` or `{sign}`"))?;
            }
        }
        Ok(items)
    }

    pub fn report(&mut self, problem: Problem) {
        if !self.has_given_up {
            self.problems.add(problem);
        }
        if self.problems.is_full() {
            self.give_up();
        }
    }

    pub fn fail<T>(&mut self, problem: Problem) -> Parsed<T> {
        self.report(problem);
        Err(Failed)
    }

    /// Takes the next token, which is another language's way to write `ours`.
    pub fn correct(&mut self, ours: &str) -> Span {
        let (theirs, span) = (self.word(), self.advance());
        let message = format!("this language has `{ours}`, not `{theirs}`");
        self.report(Problem::new(span, message).help(format!("write `{ours}`")));
        span
    }

    pub fn expected<T>(&mut self, wanted: &str) -> Parsed<T> {
        let found = match self.peek() {
            Token::Unreadable => return Err(Failed),
            Token::End => "the end of the file".into(),
            Token::Text => "a string".into(),
            _ => format!("`{}`", excerpt(self.word())),
        };
        let help = match (self.peek(), self.word()) {
            (Token::Power, _) => Some("a power is written `pow(base, exponent)`"),
            (Token::PlusPlus, _) => Some("write `+= 1`"),
            (Token::Ampersand, _) => Some("\"and\" is `&&`, and there are no references"),
            (Token::Bar, _) => Some("\"or\" is `||`, and there are no closures"),
            (Token::Equals, _) if self.is_before_block => Some("to compare, write `==`"),
            (Token::Colon, _) if wanted == "`{`" => Some("a block stands between `{` and `}`"),
            (Token::Dot, _) if self.ahead(1) == Token::Whole => {
                Some("write a `0` before the point")
            }
            (Token::DotDot, _) => Some("a range stands only in `for i in a..b`"),
            (_, "as") => {
                Some("an `Int` becomes a `Number` by itself; for the reverse, use `floor`")
            }
            _ => None,
        };
        let message = format!("expected {wanted}, found {found}");
        self.fail(Problem::new(self.span(), message).maybe_help(help))
    }

    /// Reads something that lies one level deeper in the tree.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        let result = self.deepen().and_then(|()| read(self));
        self.depth -= 1;
        self.deepest = self.deepest.max(outer);
        result
    }

    /// Notes that all of the expression so far becomes the operand of one more operator.
    pub fn deepen(&mut self) -> Parsed<()> {
        self.deepest += 1;
        let max = if self.input == Input::Formula { FORMULA_NESTING_MAX } else { NESTING_MAX };
        if self.deepest <= max {
            return Ok(());
        }
        let message = format!("brackets, blocks and operators may nest {max} deep at most");
        self.report(Problem::new(self.span(), message).help("give a part its own `let`"));
        self.give_up();
        Err(Failed)
    }

    /// After a failure in what began at the token `start`, skips the rest of it: to a `;` or to the
    /// end of a block, with the braces that it had opened closed again.
    pub fn skip_rest(&mut self, start: usize) {
        let opened = self.tokens[start..self.at].iter().fold(0usize, |open, it| match it.0 {
            Token::OpenBrace => open + 1,
            Token::CloseBrace => open.saturating_sub(1),
            _ => open,
        });
        let mut open = opened;
        loop {
            let is_new = matches!(self.peek(), Token::Let | Token::Func) || self.is_at_item();
            // A brace may have been lost in the error, but what is not indented is likely outside it.
            let is_outside = || open == 0 || self.source.within_line(self.span()).start == 0;
            if self.at > start && is_new && self.begins_line() && is_outside() {
                return;
            }
            match self.peek() {
                Token::End => return,
                Token::CloseBrace if open == 0 && self.at > start => return,
                Token::Semicolon if open == 0 => {
                    self.advance();
                    return;
                }
                Token::OpenBrace => open += 1,
                Token::CloseBrace => open = open.saturating_sub(1),
                _ => {}
            }
            let closes_block = self.peek() == Token::CloseBrace && open == 0;
            self.advance();
            if closes_block && self.begins_line() && self.peek() != Token::Else {
                return;
            }
        }
    }

    /// Whether a declaration begins here. Its first word is a keyword only in this place.
    pub fn is_at_item(&self) -> bool {
        const OURS: &str = "func type resource event enum system repeat const export";
        const FOREIGN: &str = "fn def function fun struct class component impl pub use import";
        match self.ahead(1) {
            Token::Name => OURS.split(' ').chain(FOREIGN.split(' ')).any(|it| it == self.word()),
            Token::Whole => self.word() == "repeat",
            Token::Func => self.word() == "pub",
            _ => false,
        }
    }

    fn give_up(&mut self) {
        self.has_given_up = true;
        self.at = self.tokens.len() - 1;
    }
}
