//! Blocks, and what stands in them.

use super::parser::{Parsed, Parser};
use super::token::Token;
use super::tree::{Arm, Expr, ExprKind, Items, Operator};
use crate::problem::Problem;
use crate::source::Span;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Expr> {
        let open = self.span();
        self.expect(Token::OpenBrace, "`{`")?;
        let (mut statements, mut has_value) = (Vec::new(), false);
        self.bracketed(|parser| {
            while !parser.eat(Token::CloseBrace) {
                if parser.peek() == Token::End || parser.is_at_item() {
                    parser.report_unclosed(open);
                    statements.push(Expr::broken(parser.span()));
                    has_value = true;
                    break;
                }
                let read = parser.statement();
                has_value = read.as_ref().is_some_and(|(_, is_open)| *is_open);
                statements.extend(read.map(|(statement, _)| statement));
            }
            Ok(())
        })?;
        let value = statements.pop_if(|_| has_value).map(Box::new);
        Ok(Expr { kind: ExprKind::Block { statements, value }, span: open.to(self.last_span()) })
    }

    /// Reported where that shows, so once however many blocks are open.
    pub(super) fn report_unclosed(&mut self, open: Span) {
        let line = self.line_of(open);
        let problem = match self.peek() {
            Token::End => Problem::new(self.span(), "the file ends inside a block"),
            _ => {
                Problem::new(self.span(), format!("`{}` cannot stand inside a block", self.word()))
            }
        };
        self.report(problem.help(format!("the `{{` of line {line} is still open here")));
    }

    /// A statement, unless it is a lone `;`, and whether no `;` ended it.
    pub(super) fn statement(&mut self) -> Option<(Expr, bool)> {
        let (start, span) = (self.at, self.span());
        if self.eat(Token::Semicolon) {
            return None;
        }
        Some(self.nested(Self::whole_statement).unwrap_or_else(|_| {
            self.skip_rest(start);
            (Expr::broken(span), false)
        }))
    }

    fn whole_statement(&mut self) -> Parsed<(Expr, bool)> {
        let is_foreign_let =
            ["var", "val", "local"].contains(&self.word()) && self.ahead(1) == Token::Name;
        if self.peek() == Token::Let || is_foreign_let {
            return Ok((self.variable()?, false));
        }
        let (statement, ends_in_block) = self.action()?;
        if self.peek() == Token::CloseBrace || ends_in_block {
            return Ok((statement, !self.eat(Token::Semicolon)));
        }
        self.semicolon()?;
        Ok((statement, false))
    }

    /// Its name is kept even if its value cannot be read, so that its uses are not errors.
    fn variable(&mut self) -> Parsed<Expr> {
        let (start, span) = (self.at, self.span());
        let is_ours = self.eat(Token::Let);
        if !is_ours {
            self.correct("let");
        }
        let is_mutable = self.eat(Token::Mut) || !is_ours;
        let name = self.name("a name")?;
        let mut rest = || {
            let ty = self.eat(Token::Colon).then(|| self.type_expr()).transpose()?;
            self.expect(Token::Equals, "`=` and the variable's first value")?;
            let value = self.expression()?;
            self.semicolon().map(|()| (ty, value))
        };
        let (ty, value) = rest().unwrap_or_else(|_| {
            self.skip_rest(start);
            (None, Expr::broken(span))
        });
        let kind = ExprKind::Let { name, is_mutable, ty, value: value.into() };
        Ok(Expr { kind, span: span.to(self.last_span()) })
    }

    /// A loop, an assignment or an expression, and whether it ends in a block.
    fn action(&mut self) -> Parsed<(Expr, bool)> {
        let start = self.span();
        let (kind, ends_in_block) = match self.peek() {
            Token::OpenBrace => return Ok((self.block()?, true)),
            Token::If => (self.conditional()?, true),
            Token::Match => (self.matching()?, true),
            Token::For => (self.for_loop()?, true),
            Token::While => {
                self.advance();
                (ExprKind::While([self.expression_before_block()?, self.block()?].into()), true)
            }
            Token::Name if self.word() == "loop" && self.ahead(1) == Token::OpenBrace => {
                let always = Expr { kind: ExprKind::Bool(true), span: self.correct("while true") };
                (ExprKind::While([always, self.block()?].into()), true)
            }
            _ => {
                let place = self.expression()?;
                if !matches!(self.peek(), Token::Equals | Token::Update) {
                    return Ok((place, false));
                }
                let mut operators = Operator::ARITHMETIC.into_iter();
                let operator = operators.find(|it| self.word().starts_with(it.sign()));
                self.advance();
                (ExprKind::Assign(operator, [place, self.expression()?].into()), false)
            }
        };
        Ok((Expr { kind, span: start.to(self.last_span()) }, ends_in_block))
    }

    pub(super) fn conditional(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let mut arms = Vec::new();
        loop {
            arms.push([self.expression_before_block()?, self.block()?]);
            if self.word() == "elif" {
                self.correct("else if");
            } else if !self.eat(Token::Else) {
                return Ok(ExprKind::If { arms, otherwise: None });
            } else if !self.eat(Token::If) {
                return Ok(ExprKind::If { arms, otherwise: Some(self.block()?.into()) });
            }
        }
    }

    pub(super) fn matching(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let (subject, mut arms) = (self.expression_before_block()?, Vec::new());
        self.expect(Token::OpenBrace, "`{`")?;
        while !self.eat(Token::CloseBrace) {
            arms.push(self.bracketed(Self::arm)?);
        }
        Ok(ExprKind::Match(subject.into(), arms))
    }

    fn arm(&mut self) -> Parsed<Arm> {
        let mut patterns = vec![self.expression()?];
        while self.eat(Token::Bar) {
            patterns.push(self.expression()?);
        }
        let guard = self.eat(Token::If).then(|| self.expression()).transpose()?;
        self.expect(Token::FatArrow, "`=>`")?;
        let (value, ends_in_block) = self.action()?;
        if !self.eat(Token::Comma) && !ends_in_block && self.peek() != Token::CloseBrace {
            return self.expected("`,` or `}`");
        }
        Ok(Arm { patterns, guard, value })
    }

    fn for_loop(&mut self) -> Parsed<ExprKind> {
        self.advance();
        if self.peek() == Token::OpenParen {
            let problem = Problem::new(self.span(), "expected a name, found `(`");
            return self.fail(problem.help("a loop is written `for i in 0..n { … }`"));
        }
        let name = self.name("a name")?;
        self.expect(Token::In, "`in`")?;
        let first = self.expression_before_block()?;
        let is_inclusive = self.eat(Token::DotDotEquals);
        let items = match is_inclusive || self.eat(Token::DotDot) {
            true => Items::Range { ends: [first, self.expression_before_block()?], is_inclusive },
            false => Items::Of(first),
        };
        Ok(ExprKind::For { name, items: items.into(), body: self.block()?.into() })
    }
}
