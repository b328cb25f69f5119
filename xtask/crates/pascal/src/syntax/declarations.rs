//! The program's outline: sections, types, constants, variables and routines.

use super::ast::*;
use super::lexer::TokenKind;
use super::parser::Parser;
use super::strings;
use crate::hir::Label;

const SECTION_STARTS: [&str; 4] = ["type", "const", "var", "begin"];
const CONSTANT_ARRAY: &str = "write it as `Name: array[0..2] of byte = (1, 2, 3)`";
const UNIT: &str = "`procedure`, `function` or `begin`";

impl<'a> Parser<'a> {
    /// `program = "program" name ";" { sections | routine } block "."`
    pub fn program(&mut self) -> Program<'a> {
        let name = self.declaration(|parser| parser.expect("program").and_then(|_| parser.name()));
        let mut program = Program { name: name.unwrap_or_default(), ..Program::default() };
        self.global_sections(&mut program);
        // Routines that met another where their `begin` was due, so that their block may follow.
        let mut unfinished = 0;
        loop {
            match self.peek(0) {
                "procedure" | "function" => program.routines.extend(self.routine(&mut unfinished)),
                "type" | "const" | "var" => self.global_sections(&mut program),
                "begin" => {
                    self.start_unit();
                    self.lost = unfinished > 0;
                    let block = self.block();
                    if unfinished == 0 || !self.eat(";") {
                        self.end_of_program();
                        (program.main, program.end) =
                            block.filter(|_| !self.lost).unwrap_or_default();
                        break;
                    }
                    unfinished -= 1;
                }
                _ => {
                    self.stray_text(&mut program.routines);
                    if self.at("") {
                        break;
                    }
                }
            }
        }
        program.imports = std::mem::take(&mut self.imports);
        program.lost_names = std::mem::take(&mut self.lost_names);
        program.random_names = std::mem::take(&mut self.random_names);
        program.tree_depth = self.tree_depth;
        program
    }

    fn end_of_program(&mut self) {
        let fix = "close the main block with `end.`, and give each `end` a `begin`";
        if self.eat(".") {
            if !self.at("") {
                self.misshapen("the end of the file", "remove what follows `end.`");
            }
        } else if self.peek(1).is_empty() && !self.lost {
            self.expect_or(".", fix);
        } else {
            self.misshapen("`.`", fix);
        }
    }

    /// Skips what is outside every routine. The one above has probably ended too early.
    fn stray_text(&mut self, routines: &mut [Routine<'a>]) {
        let start = self.position;
        let fix = match routines.last_mut() {
            Some(above) => {
                above.body.clear();
                "check that the routine above has no `end` too many"
            }
            None => "start the main block with `begin`",
        };
        self.misshapen(UNIT, fix);
        self.skip_to(&[]);
        self.lose_names_since(start);
    }

    fn global_sections(&mut self, program: &mut Program<'a>) {
        let declarations = self.sections();
        self.globals.extend(variable_spellings(&declarations));
        program.globals.extend(declarations);
    }

    /// `sections = { "type" { type_declaration ";" } | "const" { constant ";" } | "var" { variables ";" } }`
    fn sections(&mut self) -> Vec<Declaration<'a>> {
        let mut declarations = Vec::new();
        loop {
            let keyword = match (self.peek(0), self.peek(1)) {
                (keyword @ ("type" | "const" | "var"), _) => keyword,
                (_, "=" | ":" | ",") if self.at_name() => self.likely_section(),
                _ => return declarations,
            };
            self.expect_or(keyword, &format!("start the section with `{keyword}`"));
            let parse = match keyword {
                "type" => Self::type_declaration,
                "const" => Self::constant,
                _ => Self::variables,
            };
            declarations.extend(self.section(keyword, parse));
        }
    }

    /// One or more declarations.
    fn section<T>(
        &mut self,
        keyword: &str,
        mut parse: impl FnMut(&mut Self) -> Option<T>,
    ) -> Vec<T> {
        let mut declarations = Vec::new();
        // A missing keyword makes a run of declarations fail, and is reported once.
        let mut missing = None;
        loop {
            let (likely, lost) = (self.likely_section(), self.lost);
            self.lost |= missing == Some(likely);
            let parsed = self.declaration(&mut parse);
            self.lost = lost;
            if parsed.is_none() && likely != keyword {
                missing = Some(likely);
            }
            declarations.extend(parsed);
            // Statements here mean a missing `begin`, which the caller reports.
            if self.at_next_unit() || SECTION_STARTS.contains(&self.peek(0)) || self.at(";") {
                break;
            }
            if !matches!(self.peek(1), ":" | "," | "=") && !self.at_name() {
                break;
            }
            if matches!(self.peek(1), ":=" | "." | "(" | "[" | ";") {
                let start = self.position;
                self.advance();
                self.misshapen("`:`", "if the statements start here, add `begin`");
                self.skip_to(&[]);
                self.lose_names_since(start);
                break;
            }
        }
        declarations
    }

    /// The keyword of the section that the next declaration looks like part of.
    fn likely_section(&self) -> &'static str {
        let mut start = (1..32).map(|ahead| self.peek(ahead)).take_while(|&text| text != ";");
        match (self.peek(1), self.peek(2), self.peek(4)) {
            ("=", "record" | "array", _) | ("=", "(", ",") => "type",
            _ if start.any(|text| text == "=") => "const",
            _ => "var",
        }
    }

    /// One declaration and its `;`.
    fn declaration<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.position;
        let parsed = parse(self).filter(|_| self.semicolon());
        if parsed.is_none() {
            self.skip_to(&[&SECTION_STARTS[..], &[";"]].concat());
            self.lose_names_since(start);
            self.eat(";");
        }
        parsed
    }

    /// `type_declaration = name "=" type`
    fn type_declaration(&mut self) -> Option<Declaration<'a>> {
        let name = self.name()?;
        self.expect_or("=", "write `Name = ...`, or start the variables with `var`")?;
        Some(Declaration::Type(name, self.ty()?))
    }

    /// `constant = name "=" expr | name ":" type "=" initial`
    fn constant(&mut self) -> Option<Declaration<'a>> {
        let name = self.name()?;
        let ty = if self.eat(":") { Some(self.ty()?) } else { None };
        self.expect_or("=", "write `Name = Value`, or start the variables with `var`")?;
        if let Some(ty) = ty {
            return Some(Declaration::TypedConstant(name, ty, self.initial()?));
        }
        if self.at("(") && self.peek(2) == "," {
            self.advance();
            let fix = if self.at_name() { "start the types with `type`" } else { CONSTANT_ARRAY };
            self.advance();
            return self.expected("`)`", fix);
        }
        Some(Declaration::Constant(name, self.expression()?))
    }

    /// `variables = group [ "=" initial | "absolute" expr ]`
    fn variables(&mut self) -> Option<Declaration<'a>> {
        if self.peek(1) == "=" {
            self.name()?;
            return self.expected("`:`", "write `Name: byte`, or move a constant under `const`");
        }
        let group = self.group(Self::ty)?;
        let storage = if self.eat("=") {
            Storage::Initial(self.initial()?)
        } else if self.eat("absolute") {
            Storage::Absolute(self.expression()?)
        } else if self.at(":=") {
            return self.expected("`;`", "give its first value after `=`");
        } else {
            Storage::Plain
        };
        Some(Declaration::Variables(group, storage))
    }

    /// `routine = heading ";" [ "inline" ";" ] ( sections block | external | "forward" ) ";"`
    fn routine(&mut self, unfinished: &mut usize) -> Option<Routine<'a>> {
        self.start_unit();
        let start = self.position;
        let heading = self.heading();
        if heading.is_none() {
            self.skip_to(&["begin", "external"]);
        }
        // The compiler chooses what to inline, and a routine can be called above its text.
        self.eat_modifier("inline");
        if self.eat_modifier("forward") {
            return None;
        }
        if self.at("external") && !matches!(self.peek(1), ":" | "," | "=") {
            let name = heading.as_ref().map(|heading| heading.name).unwrap_or_default();
            let external = self.declaration(|parser| parser.external(name));
            if heading.is_none() || external.is_none() {
                self.lose_names_since(start);
            }
            return Some(Routine { external: Some(external?), ..heading? });
        }
        let locals = self.sections();
        self.locals.extend(variable_spellings(&locals));
        let heading = heading.filter(|_| self.at("begin"));
        if heading.is_none() {
            self.lose_names_since(start);
        }
        if matches!(self.peek(0), "procedure" | "function") {
            self.misshapen("`begin`", "routines do not nest: finish the one above first");
            *unfinished += 1;
            return None;
        }
        let block = self.block();
        if !self.eat(";") {
            if self.at_next_unit() || self.at("begin") {
                self.expect(";");
            } else {
                let fix = "close a routine with `end;`, and give each `begin` an `end`";
                self.misshapen("`;`", fix);
                self.skip_to(&[]);
            }
        }
        let (body, end) = block.filter(|_| !self.lost).unwrap_or_default();
        Some(Routine { locals, body, end, ..heading? })
    }

    fn eat_modifier(&mut self, word: &str) -> bool {
        self.peek(1) == ";" && self.eat(word) && self.eat(";")
    }

    /// `external = "external" [ "name" string ]`
    fn external(&mut self, routine: Name<'a>) -> Option<Label> {
        self.advance();
        if !self.eat("name") {
            if !self.at(";") && !self.at_line_start() {
                return self.expected("`;` or `name`", "the manifest's `external` names the file");
            }
            return Some(Label { name: routine.text.into(), span: routine.span });
        }
        if self.token(0).kind != TokenKind::Text {
            return self.expected("a string", "give the label, as in `external name 'play'`");
        }
        let name = String::from_utf8_lossy(&strings::scan(self.spelling()).1.ok()?).into();
        Some(Label { name, span: self.advance() })
    }

    /// `heading = "procedure" name [ parameters ] | "function" name [ parameters ] ":" type`
    fn heading(&mut self) -> Option<Routine<'a>> {
        let is_function = self.at("function");
        let keyword = self.advance();
        let name = self.name()?;
        let mut parameters = Vec::new();
        if self.eat("(") && !self.eat(")") {
            parameters = self.separated(";", Self::parameters)?;
            if self.at(",") {
                return self.expected("`;` or `)`", "separate groups of parameters with `;`");
            }
            self.expect(")")?;
        }
        self.locals.extend(spellings(parameters.iter().map(|(_, group)| group)));
        let mut result = None;
        if is_function {
            self.expect_or(":", "give the result's type, as in `function F: byte;`")?;
            result = Some(self.ty()?);
            self.locals.insert(name.key, name.text);
        } else if self.at(":") {
            return self.expected("`;`", "a routine with a result is a `function`");
        }
        (self.semicolon() || SECTION_STARTS.contains(&self.peek(0))).then_some(())?;
        let (locals, body) = Default::default();
        Some(Routine {
            keyword,
            name,
            parameters,
            result,
            locals,
            body,
            end: keyword,
            external: None,
        })
    }

    /// `parameters = [ "var" | "out" | "const" ] name { "," name } ":" name`
    fn parameters(&mut self) -> Option<(Passing, Group<'a>)> {
        let passing = match (self.peek(0), self.peek(1)) {
            ("out", ":" | ",") => Passing::Value,
            ("var" | "out", _) => Passing::Var,
            ("const", _) => Passing::Const,
            _ => Passing::Value,
        };
        if passing != Passing::Value {
            self.advance();
        }
        Some((passing, self.group(Self::named_type)?))
    }
}

/// A name's key, and the name as it is written.
type Spelling<'a> = (&'a str, &'a str);

fn variable_spellings<'a>(declarations: &[Declaration<'a>]) -> Vec<Spelling<'a>> {
    spellings(declarations.iter().filter_map(|declaration| match declaration {
        Declaration::Variables(group, _) => Some(group),
        _ => None,
    }))
}

fn spellings<'a: 'g, 'g>(groups: impl Iterator<Item = &'g Group<'a>>) -> Vec<Spelling<'a>> {
    groups.flat_map(|group| &group.names).map(|name| (name.key, name.text)).collect()
}
