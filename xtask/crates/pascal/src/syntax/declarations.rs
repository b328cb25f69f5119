//! The program's outline: sections, types, constants, variables and routines.

use super::ast::*;
use super::parser::Parser;

const SECTION_STARTS: [&str; 4] = ["type", "const", "var", "begin"];

impl<'a> Parser<'a> {
    /// `program = "program" name ";" { types | constants | variables } { routine } block "."`
    pub fn program(&mut self) -> Option<Program<'a>> {
        let mut program = Program::default();
        self.declaration(|parser| {
            parser.expect("program")?;
            program.name = parser.name()?;
            Some(())
        });
        loop {
            if self.eat("type") {
                self.section(|parser| parser.type_declaration(&mut program));
            } else if !self.constants_or_variables(&mut program.globals) {
                break;
            }
        }
        self.globals = spellings(&program.globals.variables).collect();
        loop {
            match self.peek(0) {
                "procedure" | "function" => program.routines.extend(self.routine()),
                "begin" => break,
                found => {
                    let fix = match found {
                        "type" | "const" | "var" => "move this section above the first routine",
                        _ if program.routines.is_empty() => "start the main block with `begin`",
                        _ => "check that the routine above has no `end` too many",
                    };
                    self.misshapen("`procedure`, `function` or `begin`", fix);
                    self.skip_to(&[]);
                    if self.at("") {
                        return None;
                    }
                }
            }
        }
        self.start_unit();
        (program.main, program.end) = self.block()?;
        if !self.eat(".") {
            self.misshapen(
                "`.`",
                "close the main block with `end.`, and give each `end` a `begin`",
            );
        } else if !self.at("") {
            self.misshapen("the end of the file", "remove what follows `end.`");
        }
        program.imports = std::mem::take(&mut self.imports);
        program.tree_depth = self.tree_depth;
        self.intact.then_some(program)
    }

    /// `constants = "const" { constant ";" }`, `variables = "var" { group ";" }`
    fn constants_or_variables(&mut self, into: &mut Declarations<'a>) -> bool {
        if self.eat("const") {
            self.section(|parser| parser.constant().map(|each| into.constants.push(each)));
        } else if self.eat("var") {
            self.section(|parser| parser.group(Self::ty).map(|each| into.variables.push(each)));
        } else {
            return false;
        }
        true
    }

    /// One or more declarations.
    fn section(&mut self, mut parse: impl FnMut(&mut Self) -> Option<()>) {
        loop {
            self.declaration(&mut parse);
            // Statements here mean a missing `begin`, which the caller reports.
            if self.at_next_unit() || SECTION_STARTS.contains(&self.peek(0)) || self.at(";") {
                return;
            }
            if !matches!(self.peek(1), ":" | "," | "=") && !self.at_name() {
                return;
            }
            if matches!(self.peek(1), ":=" | "." | "(" | "[" | ";") {
                self.advance();
                self.misshapen("`:`", "if the statements start here, add `begin`");
                return self.skip_to(&[]);
            }
        }
    }

    /// One declaration and its `;`.
    fn declaration(&mut self, parse: impl FnOnce(&mut Self) -> Option<()>) {
        if parse(self).is_none() {
            self.intact = false;
        } else if self.expect(";").is_some() || self.at_line_start() {
            return;
        }
        self.intact = false;
        self.skip_to(&[&SECTION_STARTS[..], &[";"]].concat());
        self.eat(";");
    }

    /// `name "=" ( "(" name { "," name } ")" | "record" { group ";" } "end" )`
    fn type_declaration(&mut self, program: &mut Program<'a>) -> Option<()> {
        let name = self.name()?;
        self.expect("=")?;
        if self.eat("(") {
            let members = self.separated(",", Self::name)?;
            self.expect(")")?;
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
            if !self.at("end") {
                self.expect(";")?;
            }
        }
        self.expect("end")?;
        Some(fields)
    }

    /// `constant = name [ ":" name ] "=" expr | name ":" array "=" "(" expr { "," expr } ")"`
    fn constant(&mut self) -> Option<Constant<'a>> {
        let name = self.name()?;
        let ty = if self.eat(":") { Some(self.ty()?) } else { None };
        self.expect("=")?;
        let value = match ty {
            Some(Type { bounds: Some(bounds), element, .. }) => {
                self.expect("(")?;
                let values = self.separated(",", Self::expression)?;
                self.expect(")")?;
                ConstantValue::Array { bounds, element, values }
            }
            _ => ConstantValue::Scalar { ty: ty.map(|ty| ty.element), value: self.expression()? },
        };
        Some(Constant { name, value })
    }

    /// `group = name { "," name } ":" type`
    fn group(&mut self, ty: fn(&mut Self) -> Option<Type<'a>>) -> Option<Group<'a>> {
        let names = self.separated(",", Self::name)?;
        self.expect(":")?;
        Some(Group { names, ty: ty(self)? })
    }

    /// `type = name | "array" "[" expr ".." expr "]" "of" name`
    fn ty(&mut self) -> Option<Type<'a>> {
        let span = self.span();
        if !self.eat("array") {
            return self.named_type();
        }
        self.expect("[")?;
        let lower = self.expression()?;
        if !self.eat(".") {
            return self.expected("`..`", "give both bounds, as in `array[0..7]`");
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
        let element = self.name()?;
        Some(Type { span: element.span, bounds: None, element })
    }

    /// `routine = heading ";" { constants | variables } block ";"`
    fn routine(&mut self) -> Option<Routine<'a>> {
        self.start_unit();
        let heading = self.heading();
        if heading.is_none() {
            self.intact = false;
            self.skip_to(&["begin"]);
        }
        let mut locals = Declarations::default();
        while self.constants_or_variables(&mut locals) {}
        self.locals.extend(spellings(&locals.variables));
        let block = self.block();
        if !self.eat(";") {
            if self.at_next_unit() || self.at("begin") {
                self.expect(";");
            } else {
                self.misshapen(
                    "`;`",
                    "close a routine with `end;`, and give each `begin` an `end`",
                );
                self.skip_to(&[]);
            }
        }
        let (body, end) = block?;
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
            self.expect(":")?;
            result = Some(self.ty()?);
            self.locals.insert(name.key, name.text);
        }
        self.expect(";")?;
        let (locals, body) = Default::default();
        Some(Routine { keyword, name, parameters, result, locals, body, end: keyword })
    }
}

fn spellings<'a>(groups: &[Group<'a>]) -> impl Iterator<Item = (&'a str, &'a str)> {
    groups.iter().flat_map(|group| &group.names).map(|name| (name.key, name.text))
}
