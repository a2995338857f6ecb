//! Expressions, by precedence climbing.

use super::parser::{Failed, Input, Parsed, Parser};
use super::token::Token;
use super::tree::{Expr, ExprKind, Name, Operator};
use crate::problem::Problem;
use crate::source::Span;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Loosest,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.tighter_than(Precedence::Loosest)
    }

    pub(super) fn expression_before_block(&mut self) -> Parsed<Expr> {
        let outer = std::mem::replace(&mut self.is_before_block, true);
        let expression = self.expression().and_then(|it| match self.peek() {
            Token::Equals => self.expected("`{`"),
            _ => Ok(it),
        });
        self.is_before_block = outer;
        expression
    }

    /// Reads what stands inside brackets, where a brace may open a literal again.
    pub(super) fn bracketed<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.is_before_block, false);
        let result = read(self);
        self.is_before_block = outer;
        result
    }

    pub(super) fn refuse_reference(&mut self) {
        if self.peek() == Token::Ampersand {
            let span = self.advance();
            self.eat(Token::Mut);
            let problem = Problem::new(span.to(self.last_span()), "there are no references");
            self.report(problem.help("leave it out; values are copied"));
        }
    }

    fn tighter_than(&mut self, limit: Precedence) -> Parsed<Expr> {
        self.nested(|parser| {
            let (start, mut left, mut last) = (parser.span(), parser.prefixed()?, limit);
            while let Some((operator, precedence)) = parser.operator().filter(|it| it.1 > limit) {
                if [last, precedence] == [Precedence::Comparison; 2] {
                    let problem = Problem::new(parser.span(), "comparisons cannot be chained");
                    return parser.fail(problem.help(
                        "write `a < b && b < c`; a type is named in square brackets, as in `get[T](e)`",
                    ));
                }
                match parser.peek() {
                    Token::Name => parser.correct(operator.sign()),
                    _ => parser.advance(),
                };
                parser.deepen()?;
                let operands = [left, parser.tighter_than(precedence)?];
                left = parser.ending_here(start, ExprKind::Binary(operator, operands.into()));
                last = precedence;
            }
            Ok(left)
        })
    }

    fn operator(&self) -> Option<(Operator, Precedence)> {
        Some(match (self.peek(), self.word()) {
            (Token::Or, _) | (Token::Name, "or") => (Operator::Or, Precedence::Or),
            (Token::And, _) | (Token::Name, "and") => (Operator::And, Precedence::And),
            (Token::Same, _) => (Operator::Same, Precedence::Comparison),
            (Token::Differs, _) => (Operator::Differs, Precedence::Comparison),
            (Token::Less, _) => (Operator::Less, Precedence::Comparison),
            (Token::AtMost, _) => (Operator::AtMost, Precedence::Comparison),
            (Token::Greater, _) => (Operator::Greater, Precedence::Comparison),
            (Token::AtLeast, _) => (Operator::AtLeast, Precedence::Comparison),
            (Token::Plus, _) => (Operator::Add, Precedence::Sum),
            (Token::Minus, _) => (Operator::Subtract, Precedence::Sum),
            (Token::Star, _) => (Operator::Multiply, Precedence::Product),
            (Token::Slash, _) => (Operator::Divide, Precedence::Product),
            (Token::Percent, _) => (Operator::Remainder, Precedence::Product),
            _ => return None,
        })
    }

    fn prefixed(&mut self) -> Parsed<Expr> {
        self.refuse_reference();
        let start = self.span();
        let operator = if self.eat(Token::Minus) {
            ExprKind::Negate
        } else if self.eat(Token::Not) {
            ExprKind::Not
        } else if self.word() == "not" && self.ahead(1) == Token::Name {
            self.correct("!");
            ExprKind::Not
        } else {
            return self.suffixed();
        };
        let operand = self.tighter_than(Precedence::Prefix)?;
        Ok(self.ending_here(start, operator(operand.into())))
    }

    fn suffixed(&mut self) -> Parsed<Expr> {
        let (start, mut left) = (self.span(), self.primary()?);
        loop {
            let kind = match self.peek() {
                Token::Question => {
                    self.advance();
                    ExprKind::Try(left.into())
                }
                Token::OpenParen => ExprKind::Call(left.into(), self.list(Token::CloseParen, ')')?),
                Token::OpenBracket => {
                    ExprKind::Index(left.into(), self.list(Token::CloseBracket, ']')?)
                }
                Token::Dot | Token::ColonColon => self.member(left)?,
                Token::Not if left.as_name().is_some() && self.ahead(1) == Token::OpenParen => {
                    let problem = Problem::new(start.to(self.span()), "there are no macros");
                    return self.fail(problem.help("to print, write `print(\"x is\", x)`"));
                }
                _ => return Ok(left),
            };
            self.deepen()?;
            left = self.ending_here(start, kind);
        }
    }

    fn member(&mut self, whole: Expr) -> Parsed<ExprKind> {
        if !self.eat(Token::Dot) {
            self.correct(".");
        }
        if self.peek() != Token::Name && matches!(whole.kind, ExprKind::Whole(_)) {
            let problem = Problem::new(self.last_span(), "a digit must follow the point");
            return self.fail(problem.help("write `.0`"));
        }
        if self.input == Input::Formula && self.peek() == Token::Whole {
            return Ok(ExprKind::Index(whole.into(), vec![self.primary()?]));
        }
        let name = self.name("a field or a method")?;
        if ["push", "pop"].contains(&name.text.as_str()) {
            let mut list = &whole;
            while let ExprKind::Index(outer, _) = &list.kind {
                list = outer;
            }
            self.grown.extend(list.as_name().cloned());
        }
        Ok(ExprKind::Field(whole.into(), name))
    }

    fn list(&mut self, close: Token, sign: char) -> Parsed<Vec<Expr>> {
        self.advance();
        self.bracketed(|parser| parser.separated((close, sign), Self::expression))
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = match self.peek() {
            Token::OpenBrace if !self.is_before_block => return self.block(),
            Token::OpenParen if self.ahead(1) != Token::CloseParen => {
                self.advance();
                let inner = self.bracketed(Self::expression)?;
                self.expect(Token::CloseParen, "`)`")?;
                inner.kind
            }
            Token::OpenParen => self.list(Token::CloseParen, ')').map(|_| ExprKind::Unit)?,
            Token::OpenBracket => self.bracketed(Self::array)?,
            Token::If => self.conditional()?,
            Token::Match => self.matching()?,
            Token::Ret => self.returning()?,
            Token::Name if self.word() == "return" => self.returning()?,
            Token::Name => self.named()?,
            _ => {
                let kind = self.literal()?;
                self.advance();
                kind
            }
        };
        Ok(self.ending_here(start, kind))
    }

    fn literal(&mut self) -> Parsed<ExprKind> {
        let (word, span) = (self.word(), self.span());
        let kind = match self.peek() {
            Token::True => Ok(ExprKind::Bool(true)),
            Token::False => Ok(ExprKind::Bool(false)),
            Token::NoEntity => Ok(ExprKind::NoEntity),
            Token::Break => Ok(ExprKind::Break),
            Token::Continue => Ok(ExprKind::Continue),
            Token::Whole | Token::Fraction => number(word, self.peek()),
            Token::Text => unescape(&word[1..word.len() - 1]).map(ExprKind::Text),
            _ => return self.expected("a value"),
        };
        kind.or_else(|message| self.fail(Problem::new(span, message)))
    }

    fn returning(&mut self) -> Parsed<ExprKind> {
        if !self.eat(Token::Ret) {
            self.correct("ret");
        }
        let has_value = ![Token::Semicolon, Token::CloseBrace, Token::Comma].contains(&self.peek());
        Ok(ExprKind::Return(has_value.then(|| self.expression()).transpose()?.map(Box::new)))
    }

    fn array(&mut self) -> Parsed<ExprKind> {
        self.advance();
        if self.eat(Token::CloseBracket) {
            return Ok(ExprKind::Array(Vec::new()));
        }
        let first = self.expression()?;
        if self.eat(Token::Semicolon) {
            let count = self.expression()?;
            self.expect(Token::CloseBracket, "`]`")?;
            return Ok(ExprKind::Repeated { item: first.into(), count: count.into() });
        }
        if self.peek() != Token::CloseBracket {
            self.expect(Token::Comma, "`,` or `]`")?;
        }
        let mut items = self.separated((Token::CloseBracket, ']'), Self::expression)?;
        items.insert(0, first);
        Ok(ExprKind::Array(items))
    }

    fn named(&mut self) -> Parsed<ExprKind> {
        let name = self.name("a name")?;
        // No block begins with `name:`.
        let has_field = [self.ahead(1), self.ahead(2)] == [Token::Name, Token::Colon];
        match self.peek() == Token::OpenBrace && (has_field || !self.is_before_block) {
            true => self.bracketed(|parser| parser.record_literal(name)),
            false => Ok(ExprKind::Name(name)),
        }
    }

    fn record_literal(&mut self, name: Name) -> Parsed<ExprKind> {
        self.advance();
        let mut base = None;
        let fields = self.separated((Token::CloseBrace, '}'), |parser| {
            if parser.eat(Token::DotDot) {
                base = Some(parser.expression()?.into());
                return Ok(None);
            }
            let field = parser.name("a field")?;
            if parser.peek() == Token::Equals {
                parser.correct(":");
            } else if !parser.eat(Token::Colon) {
                let value = Expr { span: field.span, kind: ExprKind::Name(field.clone()) };
                return Ok::<_, Failed>(Some((field, value)));
            }
            Ok(Some((field, parser.expression()?)))
        })?;
        Ok(ExprKind::Record { name, fields: fields.into_iter().flatten().collect(), base })
    }

    fn ending_here(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: start.to(self.last_span()) }
    }
}

fn number(word: &str, token: Token) -> Result<ExprKind, &'static str> {
    let digits = word.replace('_', "");
    let radix = [("0x", 16), ("0b", 2)].into_iter().find(|it| digits.starts_with(it.0));
    if let Some((prefix, radix)) = radix {
        let bits = u32::from_str_radix(&digits[prefix.len()..], radix);
        return bits.map(ExprKind::Bits).map_err(|_| "expected from 1 to 32 bits");
    }
    let value = digits.parse().ok().filter(|it: &f64| it.is_finite());
    let kind = if token == Token::Whole { ExprKind::Whole } else { ExprKind::Fraction };
    value.map(kind).ok_or("this number is too large")
}

fn unescape(written: &str) -> Result<String, &'static str> {
    const KNOWN: &str = r#"a `\` in a string begins `\n`, `\t`, `\r`, `\"`, `\\` or `\u{e9}`"#;
    let (mut text, mut rest) = (String::new(), written.chars());
    while let Some(character) = rest.next() {
        text.push(match (character == '\\').then(|| rest.next()).flatten() {
            None => character,
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some(same @ ('"' | '\'' | '\\')) => same,
            Some('u') => {
                let braced = rest.as_str().strip_prefix('{').and_then(|it| it.split_once('}'));
                let (digits, after) = braced.ok_or(KNOWN)?;
                rest = after.chars();
                u32::from_str_radix(digits, 16).ok().and_then(char::from_u32).ok_or(KNOWN)?
            }
            Some(_) => return Err(KNOWN),
        });
    }
    Ok(text)
}
