//! The parser's cursor, and how it reports and recovers from errors.
//!
//! A parsing function gives `None` once it has reported an error. Its caller skips to a place
//! where parsing can go on.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::Name;
use super::lexer::{Token, TokenKind};
use crate::diagnostic::Errors;
use crate::{Code, Span};

/// How deep statements, parentheses and calls may nest, and how many operators may be stacked in
/// one expression. Every later phase recurses over both.
pub const MAX_NESTING: u32 = 1000;

pub struct Parser<'a> {
    text: &'a str,
    lower_case: &'a str,
    tokens: Vec<Token>,
    pub position: usize,
    nesting: u32,
    pub errors: Errors,
    /// The token at which the last error was found.
    last_error: Option<usize>,
    /// The first token of the routine or main block that is being read.
    unit_start: usize,
    /// Set when the blocks of this routine no longer pair up, so that more errors would be noise.
    pub lost: bool,
    pub lost_names: FxHashSet<&'a str>,
    /// The spelling of each variable in reach, by key: `a.b` is a place only if `a` is one.
    pub globals: FxHashMap<&'a str, &'a str>,
    pub locals: FxHashMap<&'a str, &'a str>,
    /// The `with` statements round the cursor, inside which any name may be a field.
    pub withs: usize,
    pub imports: FxHashSet<&'a str>,
    pub random_names: FxHashMap<&'a str, Name<'a>>,
    pub tree_depth: u32,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, lower_case: &'a str, tokens: Vec<Token>) -> Self {
        Parser {
            text,
            lower_case,
            tokens,
            position: 0,
            nesting: 0,
            errors: Errors::default(),
            last_error: None,
            unit_start: 0,
            lost: false,
            lost_names: FxHashSet::default(),
            globals: FxHashMap::default(),
            locals: FxHashMap::default(),
            withs: 0,
            imports: FxHashSet::default(),
            random_names: FxHashMap::default(),
            tree_depth: 0,
        }
    }

    pub fn token(&self, ahead: usize) -> Token {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    /// The lower-case text of a token; empty at the end of the file.
    pub fn peek(&self, ahead: usize) -> &'a str {
        &self.lower_case[self.token(ahead).span.range()]
    }

    /// The current token as it is written.
    pub fn spelling(&self) -> &'a str {
        &self.text[self.span().range()]
    }

    /// The lower-case text of the token before this one.
    pub fn previous(&self) -> &'a str {
        &self.lower_case[self.tokens[self.position.saturating_sub(1)].span.range()]
    }

    pub fn span(&self) -> Span {
        self.token(0).span
    }

    pub fn at(&self, text: &str) -> bool {
        self.peek(0) == text
    }

    pub fn at_name(&self) -> bool {
        self.token(0).kind == TokenKind::Name
    }

    /// Whether no statement or declaration can go on past this token.
    pub fn at_next_unit(&self) -> bool {
        matches!(self.peek(0), "procedure" | "function" | "")
    }

    pub fn at_line_start(&self) -> bool {
        let previous = self.tokens[self.position.saturating_sub(1)].span;
        self.text[previous.start as usize..self.span().start as usize].contains('\n')
    }

    pub fn advance(&mut self) -> Span {
        let span = self.span();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        span
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Option<Span> {
        if self.at(text) {
            return Some(self.advance());
        }
        self.expect_or(text, &self.fix_for_missing(text))
    }

    /// Like `expect`, where the place says more about the mistake than the tokens do.
    pub fn expect_or(&mut self, text: &str, fix: &str) -> Option<Span> {
        if self.at(text) { Some(self.advance()) } else { self.expected(&format!("`{text}`"), fix) }
    }

    /// Takes a `;`. One that is missing at the end of a line is reported, and spoils nothing.
    pub fn semicolon(&mut self) -> bool {
        self.expect(";").is_some() || self.at_line_start()
    }

    pub fn name(&mut self) -> Option<Name<'a>> {
        if !self.at_name() {
            let reserved = self.peek(0).starts_with(|first: char| first.is_ascii_alphabetic());
            let fix = if reserved { "this word is reserved: write a name" } else { "write a name" };
            return self.expected("a name", fix);
        }
        let key = self.peek(0);
        let span = self.advance();
        let name = Name { text: &self.text[span.range()], key, span };
        if matches!((key, self.peek(0)), ("randseed" | "randomize", _) | ("random", "(")) {
            self.random_names.entry(key).or_insert(name);
        }
        Some(name)
    }

    /// `item { separator item }`
    pub fn separated<T>(
        &mut self,
        separator: &str,
        item: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Some(items)
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.nesting == MAX_NESTING {
            return self.too_deep(self.span());
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    /// Reports the limit on nesting, and gives up on the rest of the routine.
    pub fn too_deep<T>(&mut self, span: Span) -> Option<T> {
        let message = format!("this is nested more than {MAX_NESTING} deep");
        let fix = "split it into several statements, or use `case` for a long chain of `else if`";
        self.fail::<()>(Code::TooDeep, span, message, fix);
        self.lost = true;
        self.skip_to(&[]);
        None
    }

    /// Reports that the current token cannot fit.
    pub fn expected<T>(&mut self, what: &str, fix: impl Into<String>) -> Option<T> {
        let found = match self.spelling() {
            "" => "the end of the file".to_owned(),
            text => format!("`{text}`"),
        };
        let fix = self.habit().map_or(fix.into(), str::to_owned);
        self.fail(Code::Syntax, self.span(), format!("expected {what}, found {found}"), fix)
    }

    /// Reports an error, unless it follows from one that has been reported.
    pub fn fail<T>(
        &mut self,
        code: Code,
        span: Span,
        message: String,
        fix: impl Into<String>,
    ) -> Option<T> {
        let touches_invalid = (0..2).any(|ahead| {
            let token = self.token(ahead);
            token.kind == TokenKind::Invalid && token.span.start <= self.span().end
        });
        if !self.lost && !touches_invalid && self.last_error != Some(self.position) {
            self.errors.add(code, span, message, fix);
        }
        self.last_error = Some(self.position);
        None
    }

    /// Reports blocks that do not pair up, unless an earlier error here may be the cause.
    pub fn misshapen(&mut self, what: &str, fix: &str) {
        self.lost |= self.last_error.is_some_and(|position| position >= self.unit_start);
        self.expected::<()>(what, fix);
        self.lost = true;
    }

    /// Notes that the text from the token at `start` up to here is a declaration that is left out.
    pub fn lose_names_since(&mut self, start: usize) {
        let names = self.tokens[start..self.position].iter().filter(|t| t.kind == TokenKind::Name);
        self.lost_names.extend(names.map(|token| &self.lower_case[token.span.range()]));
    }

    /// Marks the start of a routine or the main block, where errors are worth reporting again.
    pub fn start_unit(&mut self) {
        self.unit_start = self.position + 1;
        self.lost = false;
        self.locals = FxHashMap::default();
    }

    /// Skips to one of `stops`, the next routine or the end of the file. Finding something amiss
    /// there is not a new error.
    pub fn skip_to(&mut self, stops: &[&str]) {
        while !self.at_next_unit() && !stops.contains(&self.peek(0)) {
            self.advance();
        }
        self.last_error = Some(self.position);
    }
}
