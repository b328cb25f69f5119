//! The program's outline: sections, types, constants, variables and routines.

use super::ast::*;
use super::parser::Parser;

const SECTION_STARTS: [&str; 4] = ["type", "const", "var", "begin"];
const CONSTANT_ARRAY: &str = "write it as `Name: array[0..2] of byte = (1, 2, 3)`";
const UNIT: &str = "`procedure`, `function` or `begin`";

impl<'a> Parser<'a> {
    /// `program = "program" name ";" { types | constants | variables } { routine } block "."`
    pub fn program(&mut self) -> Program<'a> {
        let name = self.declaration(|parser| parser.expect("program").and_then(|_| parser.name()));
        let mut program = Program { name: name.unwrap_or_default(), ..Program::default() };
        self.global_sections(&mut program);
        // Routines that met another where their `begin` was due, so that their block may follow.
        let mut unfinished = 0;
        loop {
            match self.peek(0) {
                "procedure" | "function" => program.routines.extend(self.routine(&mut unfinished)),
                "type" | "const" | "var" => {
                    self.expected::<()>(UNIT, "move this section above the first routine");
                    self.global_sections(&mut program);
                }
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
        let known = program.globals.variables.len();
        loop {
            if self.eat("type") {
                self.section("type", |parser| parser.type_declaration(program));
            } else if !self.constants_or_variables(&mut program.globals) {
                break;
            }
        }
        self.globals.extend(spellings(&program.globals.variables[known..]));
    }

    /// `constants = "const" { constant ";" }`, `variables = "var" { group ";" }`
    fn constants_or_variables(&mut self, into: &mut Declarations<'a>) -> bool {
        let keyword = match (self.peek(0), self.peek(1)) {
            (keyword @ ("const" | "var"), _) => keyword,
            (_, "=" | ":" | ",") if self.at_name() => self.likely_section(),
            _ => return false,
        };
        self.expect_or(keyword, &format!("start the section with `{keyword}`"));
        match keyword {
            "var" => into.variables.extend(self.section(keyword, Self::variables)),
            _ => into.constants.extend(self.section(keyword, Self::constant)),
        }
        true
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
            ("=", "record", _) | ("=", "(", ",") => "type",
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

    /// `name "=" ( "(" name { "," name } ")" | "record" { group ";" } "end" )`
    fn type_declaration(&mut self, program: &mut Program<'a>) -> Option<()> {
        let name = self.name()?;
        self.expect_or("=", "write `Name = ...`, or start the variables with `var`")?;
        if self.eat("(") {
            let members = self.separated(",", Self::name)?;
            self.expect_or(")", "list bare names with `,` between; they count from 0")?;
            program.enums.push(Enum { name, members });
        } else if self.eat("record") {
            let fields = self.fields();
            if fields.is_none() {
                self.skip_to(&[&SECTION_STARTS[..], &["end"]].concat());
            }
            program.records.push(Record { name, fields: fields? });
        } else {
            let fix = "a type is a list of members, `(A, B)`, or `record` ... `end`";
            return self.expected("`(` or `record`", fix);
        }
        Some(())
    }

    fn fields(&mut self) -> Option<Vec<Group<'a>>> {
        let mut fields = Vec::new();
        while self.at_name() {
            fields.push(self.group(Self::ty)?);
            (self.at("end") || self.semicolon()).then_some(())?;
        }
        self.expect("end")?;
        Some(fields)
    }

    /// `constant = name [ ":" name ] "=" expr | name ":" array "=" "(" expr { "," expr } ")"`
    fn constant(&mut self) -> Option<Constant<'a>> {
        let name = self.name()?;
        let ty = if self.eat(":") { Some(self.ty()?) } else { None };
        self.expect_or("=", "write `Name = Value`, or start the variables with `var`")?;
        let value = match ty {
            None if self.at("(") && self.peek(2) == "," => {
                self.advance();
                let fix =
                    if self.at_name() { "start the types with `type`" } else { CONSTANT_ARRAY };
                self.advance();
                return self.expected("`)`", fix);
            }
            Some(Type { bounds: Some(bounds), element, .. }) => {
                self.expect_or("(", CONSTANT_ARRAY)?;
                let values = self.separated(",", Self::expression)?;
                self.expect(")")?;
                ConstantValue::Array { bounds, element, values }
            }
            _ => ConstantValue::Scalar { ty: ty.map(|ty| ty.element), value: self.expression()? },
        };
        Some(Constant { name, value })
    }

    fn variables(&mut self) -> Option<Group<'a>> {
        if self.peek(1) == "=" {
            self.name()?;
            return self.expected("`:`", "write `Name: byte`, or move a constant under `const`");
        }
        let group = self.group(Self::ty)?;
        if matches!(self.peek(0), "=" | ":=") {
            return self.expected("`;`", "give it its first value in a statement");
        }
        Some(group)
    }

    /// `group = name { "," name } ":" type`
    fn group(&mut self, ty: fn(&mut Self) -> Option<Type<'a>>) -> Option<Group<'a>> {
        let names = self.separated(",", Self::name)?;
        self.expect_or(":", "give the type after a `:`, as in `X, Y: byte`")?;
        Some(Group { names, ty: ty(self)? })
    }

    /// `type = name | "array" "[" expr ".." expr "]" "of" name`
    fn ty(&mut self) -> Option<Type<'a>> {
        let span = self.span();
        if !self.eat("array") {
            return self.named_type();
        }
        let fix = "give both bounds, as in `array[0..7]`";
        self.expect_or("[", fix)?;
        let lower = self.expression()?;
        if !self.eat(".") {
            return self.expected("`..`", fix);
        }
        self.expect(".")?;
        let upper = self.expression()?;
        self.expect("]")?;
        self.expect("of")?;
        Some(Type { span, bounds: Some(Box::new(Bounds { lower, upper })), ..self.named_type()? })
    }

    fn named_type(&mut self) -> Option<Type<'a>> {
        if self.at("array") {
            return self.expected("a type's name", "an array cannot be a parameter or an element");
        }
        if !self.at_name() {
            return self.expected("a type's name", "write a type such as `byte` or `boolean`");
        }
        let element = self.name()?;
        Some(Type { span: element.span, bounds: None, element })
    }

    /// `routine = heading ";" { constants | variables } block ";"`
    fn routine(&mut self, unfinished: &mut usize) -> Option<Routine<'a>> {
        self.start_unit();
        let start = self.position;
        let heading = self.heading();
        if heading.is_none() {
            self.skip_to(&["begin"]);
        }
        let mut locals = Declarations::default();
        while self.constants_or_variables(&mut locals) {}
        self.locals.extend(spellings(&locals.variables));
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

    /// `heading = "procedure" name [ parameters ] | "function" name [ parameters ] ":" type`
    fn heading(&mut self) -> Option<Routine<'a>> {
        let is_function = self.at("function");
        let keyword = self.advance();
        let name = self.name()?;
        let mut parameters = Vec::new();
        if self.eat("(") && !self.eat(")") {
            if self.at("var") {
                return self.expected("a name", "parameters are passed by value: remove `var`");
            }
            parameters = self.separated(";", |parser| parser.group(Self::named_type))?;
            if self.at(",") {
                return self.expected("`;` or `)`", "separate groups of parameters with `;`");
            }
            self.expect(")")?;
        }
        self.locals.extend(spellings(&parameters));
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
        Some(Routine { keyword, name, parameters, result, locals, body, end: keyword })
    }
}

fn spellings<'a>(groups: &[Group<'a>]) -> impl Iterator<Item = (&'a str, &'a str)> {
    groups.iter().flat_map(|group| &group.names).map(|name| (name.key, name.text))
}
