//! Statements. One with a syntax error is left out of the tree, and parsing goes on after it.

use super::ast::*;
use super::lexer::TokenKind;
use super::parser::Parser;
use crate::builtins::{self, BuiltinId, Parameter, Rule};
use crate::hir::Direction;
use crate::{Code, Span};

/// What may follow a whole statement.
const STATEMENT_ENDS: [&str; 4] = [";", "end", "else", "until"];

impl<'a> Parser<'a> {
    /// `block = "begin" statements "end"`. Gives the `end` too.
    pub fn block(&mut self) -> Option<(Block<'a>, Span)> {
        if !self.eat("begin") {
            self.misshapen("`begin`", "start the statements with `begin`");
            return None;
        }
        let statements = self.statements();
        Some((statements, self.close("end")?))
    }

    fn close(&mut self, keyword: &str) -> Option<Span> {
        if self.at(keyword) {
            return Some(self.advance());
        }
        self.misshapen(
            &format!("`{keyword}`"),
            &format!("a block above is missing its `{keyword}`"),
        );
        None
    }

    /// `statements = [ statement { ";" statement } [ ";" ] ]`
    fn statements(&mut self) -> Block<'a> {
        self.list(&["end", "until"], Self::statement)
    }

    /// Items that each end in `;`, which the last may leave out. One may be empty.
    fn list<T>(&mut self, closers: &[&str], item: fn(&mut Self) -> Option<T>) -> Vec<T> {
        let is_closed = |parser: &Self| parser.at_next_unit() || closers.contains(&parser.peek(0));
        let mut items = Vec::new();
        while !is_closed(self) {
            if self.eat(";") {
                continue;
            }
            let parsed = item(self);
            if matches!(self.peek(0), ":" | ",") && parsed.is_some() {
                self.misshapen("`;`", "if this is an arm of a `case`, an `end` is missing above");
            }
            if parsed.is_some() && (is_closed(self) || self.semicolon()) {
                items.extend(parsed);
            } else {
                self.skip_statement();
            }
        }
        items
    }

    /// Skips past the next `;`. Blocks on the way are parsed, for their own errors and their `end`.
    fn skip_statement(&mut self) {
        loop {
            self.skip_to(&[";", "end", "until", "begin", "repeat", "of"]);
            match self.peek(0) {
                "begin" | "repeat" => {
                    self.nested(Self::body);
                }
                "of" => {
                    self.lost = true;
                    self.advance();
                }
                _ => break,
            }
        }
        self.eat(";");
    }

    /// `body = block | statement`
    fn body(&mut self) -> Option<Block<'a>> {
        if self.at("begin") { Some(self.block()?.0) } else { Some(vec![self.statement()?]) }
    }

    fn statement(&mut self) -> Option<Statement<'a>> {
        let mut span = self.span();
        let kind = self.nested(|parser| match parser.peek(0) {
            "if" => parser.if_statement(),
            "while" => parser.while_statement(),
            "repeat" => parser.repeat_statement(),
            "for" => parser.for_statement(),
            "inc" => parser.step(Direction::Up),
            "dec" => parser.step(Direction::Down),
            "break" => parser.expect("break").and(Some(StatementKind::Break)),
            "continue" => parser.expect("continue").and(Some(StatementKind::Continue)),
            "case" if parser.starts_case() => parser.case_statement(),
            "with" if parser.token(1).kind == TokenKind::Name => parser.with_statement(),
            "nes" if parser.starts_builtin() => {
                span = span.to(parser.token(2).span);
                parser.builtin_statement()
            }
            _ if parser.at_name() => parser.assignment_or_call(),
            _ => parser.not_a_statement(),
        })?;
        Some(Statement { kind, span })
    }

    fn not_a_statement<T>(&mut self) -> Option<T> {
        let fix = match self.peek(0) {
            "else" => "remove the `;` before `else`",
            ";" => "remove this `;`, or write `begin end` to do nothing",
            "var" | "const" => return self.misplaced_section(),
            "begin" => {
                let fix = "a block needs an `if` or a loop; is an `end` missing above?";
                self.misshapen("a statement", fix);
                return None;
            }
            _ => "write an assignment, a call, an `if`, a `case` or a loop",
        };
        self.expected("a statement", fix)
    }

    /// Reports a `var` or `const` among the statements, and skips to the `;` that ends it.
    fn misplaced_section<T>(&mut self) -> Option<T> {
        self.expected::<()>("a statement", "declare it above the routine's `begin`");
        let start = self.position;
        loop {
            self.advance();
            self.skip_to(&[";", "begin", "end"]);
            if !self.at(";") || !matches!(self.peek(2), ":" | "," | "=") {
                self.lose_names_since(start);
                return None;
            }
        }
    }

    /// `place ":=" expr | name [ arguments ]`
    fn assignment_or_call(&mut self) -> Option<StatementKind<'a>> {
        if !matches!(self.peek(1), ":=" | "[" | ".") {
            let name = self.name()?;
            let arguments = if self.at("(") { self.arguments()? } else { Vec::new() };
            return Some(StatementKind::Call { name, arguments });
        }
        if self.peek(1) == "." && !self.may_be_variable() {
            let name = self.name()?;
            if self.peek(2) == ":=" {
                self.lost_names.insert(name.key);
            }
            let variables = self.globals.values().chain(self.locals.values());
            let fix = self.errors.did_you_mean(name.text, variables.chain(&["nes"]), "declare it");
            let message = format!("`{}` is neither `nes` nor a variable", name.text);
            return self.fail(Code::UnknownCommand, name.span, message, fix);
        }
        let place = self.place()?;
        self.expect(":=")?;
        Some(StatementKind::Assign { place, value: self.expression()? })
    }

    fn may_be_variable(&self) -> bool {
        let key = self.peek(0);
        self.withs > 0
            || self.globals.contains_key(key)
            || self.locals.contains_key(key)
            || self.lost_names.contains(key)
    }

    /// A record may be called `nes`.
    fn starts_builtin(&self) -> bool {
        self.peek(1) == "." && !(self.may_be_variable() && matches!(self.peek(3), ":=" | "[" | "."))
    }

    /// `"nes" "." ( registration "(" name ")" | name [ arguments ] )`
    fn builtin_statement(&mut self) -> Option<StatementKind<'a>> {
        self.advance();
        self.advance();
        let name = self.name()?;
        let Some(builtin) = BuiltinId::named(name.key) else {
            let names = builtins::with_names().map(|entry| entry.name);
            let fix = self.errors.did_you_mean(name.text, names, "see the list of builtins");
            let message = format!("there is no `nes.{}`", name.text);
            return self.fail(Code::UnknownCommand, name.span, message, fix);
        };
        let arguments = match builtin.entry().parameters {
            [] if !self.at("(") => Vec::new(),
            [Parameter::Procedure] => {
                self.expect("(")?;
                let name = self.name()?;
                self.expect_or(")", "give just the procedure's name")?;
                let place = Box::new(Place { name, selectors: Vec::new() });
                vec![self.node(ExprKind::Place(place), name.span)?]
            }
            _ => self.arguments()?,
        };
        if builtin.has(Rule::Imports) {
            self.imports.extend(arguments.iter().filter_map(Expr::as_name).map(|name| name.key));
        }
        Some(StatementKind::Builtin { builtin, arguments })
    }

    /// `( "inc" | "dec" ) "(" place [ "," expr ] ")"`
    fn step(&mut self, direction: Direction) -> Option<StatementKind<'a>> {
        self.advance();
        self.expect("(")?;
        let place = self.place()?;
        let amount = if self.eat(",") { Some(self.expression()?) } else { None };
        self.expect(")")?;
        Some(StatementKind::Step { place, direction, amount })
    }

    /// `"if" expr "then" body [ "else" body ]`
    fn if_statement(&mut self) -> Option<StatementKind<'a>> {
        let condition = self.heading_up_to("then")?;
        let then = self.body()?;
        let otherwise = if self.eat("else") { self.body()? } else { Vec::new() };
        Some(StatementKind::If { condition, then, otherwise })
    }

    /// `"while" expr "do" body`
    fn while_statement(&mut self) -> Option<StatementKind<'a>> {
        let condition = self.heading_up_to("do")?;
        Some(StatementKind::While { condition, body: self.body()? })
    }

    /// `"with" place { "," place } "do" body`
    fn with_statement(&mut self) -> Option<StatementKind<'a>> {
        self.advance();
        let records = self.separated(",", Self::place)?;
        self.expect("do")?;
        self.withs += 1;
        let body = self.body();
        self.withs -= 1;
        Some(StatementKind::With { records, body: body? })
    }

    /// `keyword expr closer`. After an error in the expression, the body is still worth parsing.
    fn heading_up_to(&mut self, closer: &str) -> Option<Expr<'a>> {
        let span = self.advance();
        if let Some(value) = self.expression()
            && self.expect(closer).is_some()
        {
            return Some(value);
        }
        self.skip_to(&[closer, ";", "begin", "repeat", "end", "until"]);
        (self.eat(closer) || self.at("begin")).then_some(())?;
        self.node(ExprKind::Invalid, span)
    }

    /// `"repeat" statements "until" expr`
    fn repeat_statement(&mut self) -> Option<StatementKind<'a>> {
        self.advance();
        let body = self.statements();
        self.close("until")?;
        Some(StatementKind::Repeat { body, until: self.expression()? })
    }

    /// `"for" name ":=" expr ( "to" | "downto" ) expr "do" body`
    fn for_statement(&mut self) -> Option<StatementKind<'a>> {
        self.advance();
        let variable = self.name()?;
        self.expect(":=")?;
        let first = self.expression()?;
        let direction = match self.peek(0) {
            "to" => Direction::Up,
            "downto" => Direction::Down,
            _ => return self.expected("`to` or `downto`", "write `for I := First to Last do`"),
        };
        let last = self.heading_up_to("do")?;
        let range = Box::new(ForRange { variable, first, direction, last });
        Some(StatementKind::For { range, body: self.body()? })
    }

    /// Whether `case` opens a `case` statement, rather than naming a variable or a procedure.
    fn starts_case(&self) -> bool {
        let mut open = 0_usize;
        for ahead in 1.. {
            match self.peek(ahead) {
                "(" => open += 1,
                ")" if open > 0 => open -= 1,
                ":=" | "[" | "." if ahead == 1 => break,
                "" | "begin" | "repeat" => break,
                text if STATEMENT_ENDS.contains(&text) => break,
                _ if open == 0 => return true,
                _ => {}
            }
        }
        false
    }

    /// `"case" expr "of" arm { ";" arm } [ ";" ] [ "else" statements ] "end"`
    fn case_statement(&mut self) -> Option<StatementKind<'a>> {
        let Some(selector) = self.heading_up_to("of") else {
            self.lost = true;
            return None;
        };
        if self.at("begin") {
            self.misshapen("a label", "remove `begin`: the arms follow `of` directly");
            return None;
        }
        if matches!(self.peek(0), "else" | "end") {
            self.expected::<()>("a label", "give the `case` at least one arm, as in `0: Stop;`");
        }
        let arms = self.list(&["else", "end", "until"], Self::case_arm);
        let mut otherwise = Vec::new();
        if self.eat("else") {
            if self.at("begin") {
                otherwise = self.block()?.0;
                self.eat(";");
            } else {
                otherwise = self.statements();
            }
        }
        self.close("end")?;
        Some(StatementKind::Case { selector, arms, otherwise })
    }

    /// `arm = label { "," label } ":" [ body ]`
    fn case_arm(&mut self) -> Option<CaseArm<'a>> {
        let labels = self.separated(",", Self::case_label).filter(|_| {
            let fix = "write `Label: Statement`, with `begin` ... `end` round several";
            self.expect_or(":", fix).is_some()
        });
        // Where a label is due and there is none, a `begin` or an `end` is missing.
        self.lost |= labels.is_none();
        let labels = labels?;
        let body = if STATEMENT_ENDS.contains(&self.peek(0)) { Vec::new() } else { self.body()? };
        Some(CaseArm { labels, body })
    }

    /// `label = expr [ ".." expr ]`
    fn case_label(&mut self) -> Option<CaseLabel<'a>> {
        if matches!(self.peek(0), "if" | "while" | "repeat" | "for" | "inc" | "dec") {
            let fix =
                "close the `case` with `end`, or put the arm's statements in `begin` ... `end`";
            return self.expected("a label", fix);
        }
        let first = self.expression()?;
        if !self.eat(".") {
            return Some(CaseLabel { first, last: None });
        }
        self.expect(".")?;
        Some(CaseLabel { first, last: Some(self.expression()?) })
    }
}
