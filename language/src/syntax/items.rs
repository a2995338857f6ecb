//! Declarations, and the types that they name.

use super::parser::{Failed, Parsed, Parser};
use super::token::Token;
use super::tree::{
    Constant, Enum, Field, File, Function, Name, Parameter, Record, RecordKind, Stage, System,
    TypeExpr, TypeExprKind,
};
use crate::problem::Problem;

impl Parser<'_> {
    pub fn file(&mut self) -> File {
        let mut file = File::default();
        while self.peek() != Token::End {
            let start = self.at;
            if self.peek() == Token::CloseBrace {
                let span = self.advance();
                self.report(Problem::new(span, "this `}` closes nothing"));
            } else if !self.is_at_item() {
                file.statements.extend(self.statement().map(|(statement, _)| statement));
            } else if self.item(&mut file).is_err() {
                let resumed = std::mem::replace(&mut self.at, start + 1);
                file.broken
                    .extend((self.peek() == Token::Name).then(|| self.name("").ok()).flatten());
                self.at = resumed;
                self.skip_rest(start);
            }
        }
        file.grown = self.grown.drain(..).map(|it| (it.text, it.span)).collect();
        file.grown.sort_unstable();
        file
    }

    fn item(&mut self, file: &mut File) -> Parsed<()> {
        self.refuse_pub();
        match self.word() {
            "type" | "struct" | "class" | "component" => {
                file.records.push(self.record("type", RecordKind::Component)?);
            }
            "resource" => file.records.push(self.record("resource", RecordKind::Resource)?),
            "event" => file.records.push(self.record("event", RecordKind::Event)?),
            "enum" => file.enums.push(self.enumeration()?),
            "const" => file.constants.push(self.constant()?),
            "system" => file.stages.push(Stage { rounds: None, systems: vec![self.system()?] }),
            "repeat" => file.stages.push(self.repeat()?),
            "export" => self.export(file)?,
            "impl" => self.implementation(file)?,
            "use" | "import" => {
                let span = self.advance();
                let problem = Problem::new(span, "a program is one file, and imports nothing");
                return self.fail(problem.help("the built-in names are there already"));
            }
            _ => file.functions.push(self.function()?),
        }
        Ok(())
    }

    fn refuse_pub(&mut self) {
        if self.word() == "pub" && matches!(self.ahead(1), Token::Name | Token::Func) {
            let span = self.advance();
            let help = "leave it out; `export name;` offers a function to `program.call`";
            self.report(Problem::new(span, "there is no `pub`").help(help));
        }
    }

    fn keyword(&mut self, ours: &str) {
        if !self.eat_word(ours) {
            self.correct(ours);
        }
    }

    fn is_at_function(&self) -> bool {
        self.is_at_item() && ["func", "fn", "def", "function", "fun"].contains(&self.word())
    }

    /// Reads what stands between braces. Says whether any member could not be read.
    fn members(&mut self, mut member: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<bool> {
        let (open, mut is_broken) = (self.span(), false);
        self.expect(Token::OpenBrace, "`{`")?;
        while !self.eat(Token::CloseBrace) {
            self.refuse_pub();
            if self.peek() == Token::End || self.is_at_item() && !self.is_at_function() {
                self.report_unclosed(open);
                return Ok(true);
            }
            let start = self.at;
            if member(self).is_err() {
                self.skip_rest(start);
                is_broken = true;
            }
        }
        Ok(is_broken)
    }

    fn record(&mut self, keyword: &str, kind: RecordKind) -> Parsed<Record> {
        self.keyword(keyword);
        let (name, mut fields, mut methods) = (self.name("a name")?, Vec::new(), Vec::new());
        let is_broken = self.members(|parser| {
            match parser.is_at_function() {
                true => methods.push(parser.function()?),
                false => fields.push(parser.field()?),
            }
            Ok(())
        })?;
        Ok(Record { kind, name, fields, methods, is_broken })
    }

    fn field(&mut self) -> Parsed<Field> {
        let name = self.name("a field or a `func`")?;
        self.expect(Token::Colon, "`:` and the field's type")?;
        let ty = self.type_expr()?;
        let default = self.eat(Token::Equals).then(|| self.expression()).transpose()?;
        match self.peek() {
            Token::Comma => {
                let span = self.advance();
                self.report(Problem::new(span, "a field ends with `;`").help("write `;`"));
            }
            Token::CloseBrace => {}
            _ => self.semicolon()?,
        }
        Ok(Field { name, ty, default })
    }

    /// Its methods are given to their type, so that their calls are not errors as well.
    fn implementation(&mut self, file: &mut File) -> Parsed<()> {
        let span = self.advance();
        let problem = Problem::new(span, "there is no `impl`");
        self.report(problem.help("methods stand inside their `type`, after its fields"));
        let (name, mut methods) = (self.name("a type")?, Vec::new());
        self.members(|parser| parser.function().map(|it| methods.push(it)))?;
        if let Some(record) = file.records.iter_mut().find(|it| it.name.text == name.text) {
            record.methods.append(&mut methods);
        }
        Ok(())
    }

    fn enumeration(&mut self) -> Parsed<Enum> {
        self.advance();
        let name = self.name("a name")?;
        self.expect(Token::OpenBrace, "`{`")?;
        let variants = self.separated((Token::CloseBrace, '}'), |it| it.name("a variant"))?;
        Ok(Enum { name, variants })
    }

    fn constant(&mut self) -> Parsed<Constant> {
        self.advance();
        let name = self.name("a name")?;
        let ty = self.eat(Token::Colon).then(|| self.type_expr()).transpose()?;
        self.expect(Token::Equals, "`=`")?;
        let value = self.expression()?;
        self.semicolon()?;
        Ok(Constant { name, ty, value })
    }

    fn export(&mut self, file: &mut File) -> Parsed<()> {
        self.advance();
        loop {
            file.exports.push(self.name("the name of a function")?);
            if !self.eat(Token::Comma) {
                return self.semicolon();
            }
        }
    }

    fn repeat(&mut self) -> Parsed<Stage> {
        self.advance();
        let (rounds, mut systems) = (self.expression_before_block()?, Vec::new());
        self.expect(Token::OpenBrace, "`{`")?;
        while !self.eat(Token::CloseBrace) {
            if self.word() != "system" {
                return self.expected("`system` or `}`");
            }
            systems.push(self.system()?);
        }
        Ok(Stage { rounds: Some(rounds), systems })
    }

    fn system(&mut self) -> Parsed<System> {
        self.advance();
        let name = self.name("a name")?;
        if self.peek() == Token::OpenParen {
            self.report(Problem::new(self.span(), "expected `of`").help("write `of (…)`"));
        }
        let is_parallel = self.eat_word("of") || self.peek() == Token::OpenParen;
        let parameters = is_parallel.then(|| self.parameters()).transpose()?;
        let without = self.eat_word("without").then(|| self.excluded()).transpose()?;
        let mut functions = Vec::new();
        let is_broken = self.members(|parser| match parser.is_at_function() {
            true => parser.function().map(|it| functions.push(it)),
            false => parser.expected("`func frame(dt: Number)` or `func start()`"),
        })?;
        Ok(System { name, parameters, without: without.unwrap_or_default(), functions, is_broken })
    }

    fn excluded(&mut self) -> Parsed<Vec<Name>> {
        if self.eat(Token::OpenParen) {
            return self.separated((Token::CloseParen, ')'), |it| it.name("a type"));
        }
        let mut names = vec![self.name("a type")?];
        while self.eat(Token::Comma) || self.eat_word("without") {
            names.push(self.name("a type")?);
        }
        Ok(names)
    }

    fn function(&mut self) -> Parsed<Function> {
        if !self.is_at_function() {
            return self.expected("a declaration");
        }
        self.keyword("func");
        let (name, parameters) = (self.name("a name")?, self.parameters()?);
        let result = self.eat(Token::Arrow).then(|| self.type_expr()).transpose()?;
        Ok(Function { name, parameters, result, body: self.block()? })
    }

    fn parameters(&mut self) -> Parsed<Vec<Parameter>> {
        self.expect(Token::OpenParen, "`(`")?;
        let parameters = self.separated((Token::CloseParen, ')'), Self::parameter)?;
        Ok(parameters.into_iter().flatten().collect())
    }

    fn parameter(&mut self) -> Parsed<Option<Parameter>> {
        let (start, is_borrowed) = (self.span(), self.eat(Token::Ampersand));
        let is_mutable = self.eat(Token::Mut);
        let name = self.name("a parameter")?;
        if name.text == "self" || is_borrowed {
            let problem = Problem::new(start.to(name.span), "`self` is not declared");
            self.report(problem.help("leave it out; every method has it, and may change it"));
            return Ok(None);
        }
        self.expect(Token::Colon, "`:` and the parameter's type")?;
        Ok(Some(Parameter { name, is_mutable, ty: self.type_expr()? }))
    }

    pub(super) fn type_expr(&mut self) -> Parsed<TypeExpr> {
        self.refuse_reference();
        let start = self.span();
        let kind = self.nested(|parser| match parser.peek() {
            Token::OpenParen => {
                parser.advance();
                parser.expect(Token::CloseParen, "`)`").map(|()| TypeExprKind::Unit)
            }
            Token::OpenBracket => parser.array_type(),
            Token::Func => {
                parser.advance();
                parser.expect(Token::OpenParen, "`(`")?;
                let parameters = parser.separated((Token::CloseParen, ')'), Self::type_expr)?;
                let result = parser.eat(Token::Arrow).then(|| parser.type_expr()).transpose()?;
                Ok(TypeExprKind::Function(parameters, result.map(Box::new)))
            }
            _ => parser.named_type(),
        })?;
        Ok(TypeExpr { kind, span: start.to(self.last_span()) })
    }

    fn array_type(&mut self) -> Parsed<TypeExprKind> {
        self.advance();
        let item = self.type_expr()?;
        if self.peek() == Token::CloseBracket {
            let problem = Problem::new(self.span(), "an array's type needs its length");
            return self.fail(problem.help("write `[T; 3]`, or `List[T]` for any length"));
        }
        self.expect(Token::Semicolon, "`;` and the array's length")?;
        let len = self.expression()?;
        self.expect(Token::CloseBracket, "`]`")?;
        Ok(TypeExprKind::Array(item.into(), len.into()))
    }

    fn named_type(&mut self) -> Parsed<TypeExprKind> {
        let mut name = self.name("a type")?;
        if self.eat(Token::OpenBracket) {
            let arguments = self.separated((Token::CloseBracket, ']'), Self::type_expr)?;
            return Ok(TypeExprKind::Named(name, arguments));
        }
        if !self.eat(Token::Less) {
            return Ok(TypeExprKind::Named(name, Vec::new()));
        }
        let (ours, form) = match name.text.as_str() {
            "Result" | "Res" => ("Res", "Res[T, DataError]"),
            "Vec" | "List" => ("List", "List[T]"),
            _ => return self.fail(Problem::new(name.span, "only `Res` and `List` take types")),
        };
        let message = format!("this language has `{ours}[…]`, not `{}<…>`", name.text);
        self.report(Problem::new(name.span, message).help(format!("write `{form}`")));
        name.text = ours.into();
        let mut arguments = self.separated((Token::Greater, '>'), Self::type_expr)?;
        arguments.truncate(1);
        arguments.first().ok_or(Failed)?;
        Ok(TypeExprKind::Named(name, arguments))
    }
}
