//! Turns a generated program into text, for the compiler or for Free Pascal.

use std::cell::Cell;

use retro_pascal::{AssetList, Input, Options};

use super::arithmetic::is_comparison;
use super::tree::*;
use crate::inputs::options;
use crate::runtime::console::{asset, metasprite, program};

const RECT_FIELDS: [&str; 4] = ["X", "Y", "Width", "Height"];

impl Program {
    pub fn input(&self) -> Input {
        let text = self.text();
        let row = |row: &[bool]| join(row, "", |&solid| u8::from(solid).to_string());
        let assets = self.assets.iter().enumerate();
        let assets = AssetList {
            chr: (!self.chr.is_empty()).then(|| asset(self.chr.clone())),
            nametable: text.contains("load_background").then(|| asset(self.nametable.clone())),
            collision_map: (text.contains("background_collision"))
                .then(|| asset(join(self.solid.chunks(32), "\n", row))),
            metasprites: assets.map(|(n, asset)| metasprite(&format!("m{n}"), asset)).collect(),
            ..AssetList::default()
        };
        let mirroring = self.vertical_mirroring.then(|| "vertical".parse());
        Input { assets, mirroring, ..program(&text) }
    }

    pub fn options(&self) -> Options {
        let kept = (0..self.routines.len()).filter(|&n| self.routines[n].is_entry_point);
        Options { entry_points: kept.map(|n| format!("R{n}")).collect(), ..options() }
    }

    pub fn text(&self) -> String {
        let printer = Printer::new(self, Dialect::Nes);
        let mut text = format!("program Random;\n{}begin\n", printer.declarations());
        text += &join(0..self.assets.len(), "", |n| format!("  nes.import_metasprite(m{n});\n"));
        text += &join(self.on_update, "", |n| format!("  nes.on_update(R{n});\n"));
        text += &join(self.on_vblank, "", |n| format!("  nes.on_vblank(R{n});\n"));
        text + &printer.block(&self.main) + "end.\n"
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Nes,
    /// It spells out what the manual promises and Free Pascal does not: that bytes wrap, that
    /// locals start at zero, that an empty `for` loop assigns its counter, that a `const` record is
    /// not copied, and that a sum or a product of unsigned values can meet a negative one. Free
    /// Pascal would make that a huge `qword`.
    FreePascal,
}

pub struct Printer<'a> {
    program: &'a Program,
    dialect: Dialect,
    /// Whether the statement at hand needs a cast round each operation.
    must_wrap: Cell<bool>,
}

impl<'a> Printer<'a> {
    pub fn new(program: &'a Program, dialect: Dialect) -> Self {
        Printer { program, dialect, must_wrap: Cell::new(false) }
    }

    pub fn declarations(&self) -> String {
        let Program { shapes, products, claimed, variables, routines, .. } = self.program;
        let phases = join(0..PHASES, ", ", |n| literal(Type::Phase, n));
        let mut text = format!("type Phase = ({phases});\n");
        for shape in shapes.iter().skip(usize::from(self.dialect == Dialect::Nes)) {
            text += &format!("type {} = {};\n", shape_name(shape), definition(shape));
        }
        let product = |(n, [a, b]): (usize, &[i32; 2])| format!("const K{n} = {a} * {b};\n");
        text += &join(products.iter().enumerate(), "", product);
        text += &join(claimed, "", |slot| format!("const Slot{slot}: sprite = {slot};\n"));
        for (id, Variable { name, shape, kind, initial }) in variables.iter().enumerate() {
            let declaration = self.declaration(id);
            text += &match kind {
                Kind::Local | Kind::Reference | Kind::Borrowed | Kind::Opened => continue,
                &Kind::Overlay(under) => {
                    format!("var {declaration} absolute {};\n", variables[under].name)
                }
                Kind::Text => {
                    let characters = String::from_utf8_lossy(initial).replace('\'', "''");
                    format!("const {name} = '{characters}';\n")
                }
                Kind::Table => format!("const {declaration} = {};\n", constant(shape, initial)),
                _ if initial.is_empty() => format!("var {declaration};\n"),
                _ => format!("var {declaration} = {};\n", constant(shape, initial)),
            };
        }
        text + &join(0..routines.len(), "", |number| self.routine(number))
    }

    fn routine(&self, number: usize) -> String {
        let Routine { parameters, locals, result, body, .. } = &self.program.routines[number];
        let mut heading = format!("R{number}");
        if !parameters.is_empty() {
            heading += &format!("({})", join(parameters, "; ", |&id| self.declaration(id)));
        }
        let mut text = match self.program.result_of(number) {
            Some(result) => format!("function {heading}: {};\n", shape_name(&result.into())),
            None => format!("procedure {heading};\n"),
        };
        text += &join(locals, "", |&id| format!("var {};\n", self.declaration(id)));
        let cleared = locals.iter().chain(result).filter(|_| self.dialect == Dialect::FreePascal);
        let cleared = join(cleared, "", |&id| {
            format!("  FillChar({0}, SizeOf({0}), 0);\n", self.program.variables[id].name)
        });
        text + &format!("begin\n{cleared}{}end;\n", self.block(body))
    }

    fn declaration(&self, id: usize) -> String {
        let Variable { name, shape, kind, .. } = &self.program.variables[id];
        let passing = match kind {
            Kind::Reference => "var ",
            Kind::Borrowed if self.dialect == Dialect::FreePascal => "constref ",
            Kind::Borrowed => "const ",
            _ => "",
        };
        format!("{passing}{name}: {}", shape_name(shape))
    }

    pub fn block(&self, statements: &[Statement]) -> String {
        let outer = self.must_wrap.get();
        let text = join(statements, "", |statement| self.statement(statement) + ";\n");
        self.must_wrap.set(outer);
        join(text.lines(), "", |line| format!("  {line}\n"))
    }

    fn body(&self, statements: &[Statement]) -> String {
        format!("begin\n{}end", self.block(statements))
    }

    fn statement(&self, statement: &Statement) -> String {
        let is_free_pascal = self.dialect == Dialect::FreePascal;
        self.must_wrap.set(is_free_pascal && !self.program.is_wide(statement));
        let value = |expression| self.expression(expression);
        match statement {
            Statement::Assign(place, new) => format!("{} := {}", self.place(place), value(new)),
            Statement::Copy(to, from) => format!("{} := {}", self.place(to), self.place(from)),
            Statement::Step(word, place, amount) => {
                let amount = join(amount, "", |amount| format!(", {}", value(amount)));
                format!("{word}({}{amount})", self.place(place))
            }
            Statement::Do(Expr::Builtin(..)) | Statement::Run if is_free_pascal => String::new(),
            Statement::Do(call) => value(call),
            Statement::If(condition, then, otherwise) if otherwise.is_empty() => {
                format!("if {} then {}", value(condition), self.body(then))
            }
            Statement::If(condition, then, otherwise) => {
                let (then, otherwise) = (self.body(then), self.body(otherwise));
                format!("if {} then {then} else {otherwise}", value(condition))
            }
            Statement::Case(ty, selector, arms, otherwise) => {
                let label = |&(first, last): &(i32, i32)| match first == last {
                    true => literal(*ty, first),
                    false => format!("{}..{}", literal(*ty, first), literal(*ty, last)),
                };
                let mut arms = join(arms, "", |(labels, body)| {
                    format!("{}: {};\n", join(labels, ", ", label), self.body(body))
                });
                if !otherwise.is_empty() {
                    arms += &format!("else\n{}", self.block(otherwise));
                }
                format!("case {} of\n{arms}end", value(selector))
            }
            Statement::With(_, record, body) => {
                format!("with {} do {}", self.place(record), self.body(body))
            }
            Statement::While(condition, body) => {
                format!("while {} do {}", value(condition), self.body(body))
            }
            Statement::Repeat(body, until) => {
                format!("repeat\n{}until {}", self.block(body), value(until))
            }
            Statement::For { counter, first, last, is_up, body } => {
                let (name, first) = (&self.program.variables[*counter].name, value(first));
                let start = match is_free_pascal {
                    true => format!("{name} := {first}; for {name} := {name}"),
                    false => format!("for {name} := {first}"),
                };
                let to = if *is_up { "to" } else { "downto" };
                format!("{start} {to} {} do {}", value(last), self.body(body))
            }
            Statement::Break => "break".into(),
            Statement::Continue => "continue".into(),
            Statement::Exit(None) => "exit".into(),
            Statement::Exit(Some((_, result))) => format!("exit({})", value(result)),
            Statement::Run => "nes.run".into(),
            Statement::WaitFrame => "nes.wait_frame".into(),
        }
    }

    fn place(&self, place: &Place) -> String {
        let Variable { name, shape, kind, .. } = &self.program.variables[place.variable];
        let (mut text, mut shape) = (name.clone(), shape);
        for part in &place.path {
            text = match (shape, part) {
                (&Shape::Record(record, _), &Part::Field(field)) => {
                    format!("{text}.{}", field_name(record, field))
                }
                (_, Part::Element(index)) => match text.strip_suffix(']') {
                    Some(row) => format!("{row}, {}]", self.expression(index)),
                    None => format!("{text}[{}]", self.expression(index)),
                },
                _ => unreachable!("it has no such part"),
            };
            shape = Part::of(shape, part);
        }
        if *kind == Kind::Opened { text.split_off(name.len() + 1) } else { text }
    }

    fn expression(&self, expression: &Expr) -> String {
        let value = |expression| self.expression(expression);
        let cast = if self.must_wrap.get() { "byte" } else { "" };
        match expression.chosen() {
            Expr::Constant(text, _) => text.clone(),
            Expr::Read(place) | Expr::Place(place) => self.place(place),
            Expr::Negate(operand) => format!("{cast}(-{})", value(operand)),
            Expr::Not(Type::Boolean, operand) => format!("not {}", value(operand)),
            Expr::Not(_, operand) => format!("{cast}(not {})", value(operand)),
            Expr::Binary(operator, ty, left, right) => {
                let cast = match *operator {
                    _ if *ty != Type::Byte || is_comparison(operator) => "",
                    "+" | "*" | "shl" | "shr"
                        if cast.is_empty() && self.dialect == Dialect::FreePascal =>
                    {
                        "int64"
                    }
                    _ => cast,
                };
                // Free Pascal refuses a divisor such as `X * 0`, even where it is never reached.
                let may_fold = matches!(*operator, "div" | "mod")
                    && self.dialect == Dialect::FreePascal
                    && !matches!(right.chosen(), Expr::Constant(..) | Expr::Read(_));
                let right =
                    if may_fold { format!("Unfolded({})", value(right)) } else { value(right) };
                format!("{cast}({} {operator} {right})", value(left))
            }
            Expr::Cast(ty, operand) => format!("{}({})", shape_name(&(*ty).into()), value(operand)),
            // Free Pascal's is a wide number.
            Expr::Standard("length", text) if self.dialect == Dialect::FreePascal => {
                format!("byte(length({}))", value(text))
            }
            Expr::Standard(name, operand) => format!("{name}({})", value(operand)),
            Expr::Call(routine, arguments) => {
                format!("R{routine}({})", join(arguments, ", ", value))
            }
            Expr::Builtin(name, arguments) => {
                format!("nes.{name}({})", join(arguments, ", ", value))
            }
            Expr::Frame(pose) => frame_name(*pose),
            Expr::Animation(pose) => format!("m{}.a{}", pose.asset, pose.animation),
            Expr::Either(..) => unreachable!("one is chosen"),
        }
    }
}

impl Expr {
    pub fn literal(ty: Type, value: i32) -> Expr {
        if value < 0 { Expr::number(value) } else { Expr::Constant(literal(ty, value), value) }
    }
}

fn literal(ty: Type, value: i32) -> String {
    match ty {
        Type::Boolean => (value != 0).to_string(),
        Type::Phase => format!("Phase{value}"),
        Type::Char if (value as u8).is_ascii_alphanumeric() => format!("'{}'", value as u8 as char),
        Type::Char => format!("#{value}"),
        _ => value.to_string(),
    }
}

fn constant(shape: &Shape, mut bytes: &[u8]) -> String {
    let mut next = |part: &Shape| {
        constant(part, bytes.split_off(..part.size()).expect("there is a byte for each part"))
    };
    match shape {
        Shape::Scalar(ty) => literal(*ty, ty.load(bytes)),
        Shape::Record(record, fields) => {
            let field = |(n, shape)| format!("{}: {}", field_name(*record, n), next(shape));
            format!("({})", join(fields.iter().enumerate(), "; ", field))
        }
        Shape::Array(_, array) => {
            format!("({})", join(0..array.length(), ", ", |_| next(&array.element)))
        }
    }
}

pub fn frame_name(pose: Pose) -> String {
    format!("m{}.a{}_{}", pose.asset, pose.animation, pose.frame)
}

/// No two records have a field of one name, so that a `with` hides nothing.
fn field_name(record: usize, field: usize) -> String {
    if record == 0 { RECT_FIELDS[field].into() } else { format!("F{record}_{field}") }
}

fn shape_name(shape: &Shape) -> String {
    let scalars = "byte shortint word smallint char boolean Phase nes_color sprite metasprite";
    match *shape {
        Shape::Scalar(ty) => scalars.split(' ').nth(ty as usize).expect("each has a name").into(),
        Shape::Record(0, _) => "nes_rect".into(),
        Shape::Array(STRING, _) => "string".into(),
        Shape::Record(number, _) | Shape::Array(number, _) => format!("T{number}"),
    }
}

fn definition(shape: &Shape) -> String {
    match shape {
        Shape::Scalar(_) => shape_name(shape),
        Shape::Record(record, fields) => {
            let field = |(n, shape)| format!("{}: {}", field_name(*record, n), shape_name(shape));
            format!("record {} end", join(fields.iter().enumerate(), "; ", field))
        }
        Shape::Array(_, array) => {
            let bounds = match array.index {
                Type::Phase | Type::Boolean => shape_name(&array.index.into()),
                ty => format!("{}..{}", literal(ty, array.first), literal(ty, array.last)),
            };
            format!("array[{bounds}] of {}", shape_name(&array.element))
        }
    }
}

pub fn join<T>(
    items: impl IntoIterator<Item = T>,
    between: &str,
    text: impl FnMut(T) -> String,
) -> String {
    Vec::from_iter(items.into_iter().map(text)).join(between)
}
