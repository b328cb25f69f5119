//! Reading a running program's variables by name.

use retro_machines::spectrum::basic;
use retro_machines::{BasicValue, Capability, Location, Machine, RegionKind};
use retro_prover::Quantity;
use retro_prover::expr::{Environment, Expr, Int, Path, Reference, Step};

use super::values::{decode, encode, several_bytes};
use crate::artifact::{SymbolKind, Type, Variable};
use crate::manifest::Value;
use crate::{Artifact, Diagnostic, Language};

pub(crate) struct Variables<'a> {
    artifact: &'a Artifact,
    machine: &'a dyn Machine,
    view: View<'a>,
}

/// Which bytes a name is read from.
#[derive(Clone, Copy)]
pub(super) enum View<'a> {
    Now,
    /// The same, but in an expression RAM has no value until it has been written.
    WithoutJunk,
    /// All of memory as it will be.
    Ahead(&'a [u8]),
}

/// Why a variable has no value to give.
pub(crate) enum Unreadable {
    /// The manifest is wrong, whatever the program does.
    Mistake(Diagnostic),
    /// The program has not made this BASIC variable, or has made it otherwise.
    Absent(String),
}

/// What an expression comes to.
pub(super) enum Truth {
    Holds,
    /// With the values that it read, or the reason why it cannot be worked out.
    Fails(Vec<String>),
    /// The program has yet to give one of its variables a value.
    Unset(String),
}

impl From<Diagnostic> for Unreadable {
    fn from(mistake: Diagnostic) -> Self {
        Self::Mistake(mistake)
    }
}

impl<'a> Variables<'a> {
    pub fn new(artifact: &'a Artifact, machine: &'a dyn Machine) -> Self {
        Self { artifact, machine, view: View::Now }
    }

    pub(super) fn seeing(self, view: View<'a>) -> Self {
        Self { view, ..self }
    }

    /// What `name` holds and what it should, in the same form, so that the two compare.
    pub fn beside(&self, name: &str, expected: &Value) -> Result<(Value, Value), Unreadable> {
        let (name, steps) = self.split(name)?;
        let path = Path { id: 0, name: &name, steps: &steps };
        if self.is_basic(path.name) {
            let expected = match expected {
                Value::Boolean(truth) => Value::Number(u8::from(*truth).into()),
                other => other.clone(),
            };
            return Ok((self.basic(path)?, expected));
        }
        let variable = self.locate(path)?;
        let expected = &self.without_members(&name, expected);
        let bytes = encode(&variable, expected)?;
        let actual = self.peek(&name, variable.address, bytes.len());
        Ok((decode(&variable, &actual, expected), decode(&variable, &bytes, expected)))
    }

    /// Where `value` goes and as which bytes, or `None` for a BASIC variable.
    pub fn bytes_to_write(
        &self,
        name: &str,
        value: &Value,
    ) -> Result<Option<Vec<(Location, u8)>>, Diagnostic> {
        let (name, steps) = self.split(name)?;
        if self.is_basic(&name) {
            return Ok(None);
        }
        let variable = self.locate(Path { id: 0, name: &name, steps: &steps })?;
        let places = (variable.address..=u16::MAX).map(|at| self.artifact.in_bank_of(&name, at));
        Ok(Some(places.zip(encode(&variable, &self.without_members(&name, value))?).collect()))
    }

    /// Text that names a member of an `.enum` is that number, unless `root` has room for the text.
    fn without_members(&self, root: &str, value: &Value) -> Value {
        let room = self.artifact.symbol(root).and_then(|symbol| symbol.size).unwrap_or(0);
        let member = match value {
            Value::Text(text) if text.len() > room as usize => self.artifact.symbols.member(text),
            _ => None,
        };
        member.map_or_else(|| value.clone(), |number| Value::Number(number as f64))
    }

    pub fn address(&self, name: &str) -> Result<u16, Diagnostic> {
        let (name, steps) = self.split(name)?;
        Ok(self.locate(Path { id: 0, name: &name, steps: &steps })?.address)
    }

    /// Why a trace cannot give `length` bytes for a name that the program has.
    pub fn objection(&self, name: &str, length: usize) -> Option<Diagnostic> {
        if self.artifact.is_ambiguous(self.split(name).as_ref().map_or(name, |(root, _)| root)) {
            return self.address(name).err();
        }
        let variable = self.artifact.variable(name).or_else(|| {
            let (root, steps) = self.split(name).ok()?;
            self.artifact.global(&root)?.part(&steps).ok()
        })?;
        // Half a word would pass whatever the other half held.
        let is_checked = match variable.ty {
            Type::Word | Type::Signed(_) => length < variable.ty.size().into(),
            _ => self.artifact.variable(name).is_some() && self.artifact.global(name).is_none(),
        };
        encode(&variable, &Value::List(vec![0.0; length])).err().filter(|_| is_checked)
    }

    /// The bytes from a name on.
    pub fn bytes(&self, name: &str, length: usize) -> Result<Vec<u8>, Diagnostic> {
        Ok(self.peek(&self.split(name)?.0, self.address(name)?, length))
    }

    /// Refuses a condition with a name that has no value, or whose result is settled beforehand.
    pub fn vet(&self, condition: &Expr) -> Result<(), Diagnostic> {
        // Evaluation skips names behind `&&` and `||`, and a slip there must not go unseen.
        let quantities = condition.references().iter().map(|it| self.quantity(it));
        match condition.foregone(&quantities.collect::<Result<Vec<_>, _>>()?) {
            Some(found) if condition.references().is_empty() => {
                let help = "it reads no variable; the byte at an address is written `$0300[0]`";
                Err(Diagnostic::error(found.message).with_help(help))
            }
            Some(found) => Err(Diagnostic::error(found.message).with_help(found.help)),
            None => Ok(()),
        }
    }

    /// Whether the condition holds, and `name = value` for each variable that it read.
    pub fn evaluate(&self, condition: &Expr) -> Result<(bool, Vec<String>), Unreadable> {
        let mut reading = Reading { variables: self, read: Vec::new(), is_unset: false };
        let holds =
            condition.holds(&mut reading).map_err(|error| Unreadable::Absent(error.message))?;
        Ok((holds, reading.read))
    }

    pub(super) fn truth_of(&self, condition: &Expr) -> Truth {
        let variables = &Self { view: View::WithoutJunk, ..*self };
        let mut reading = Reading { variables, read: Vec::new(), is_unset: false };
        match condition.holds(&mut reading) {
            Ok(true) => Truth::Holds,
            Ok(false) => Truth::Fails(reading.read),
            Err(error) if reading.is_unset => Truth::Unset(error.message),
            Err(error) => Truth::Fails([reading.read, vec![error.message]].concat()),
        }
    }

    /// Whether a name is for BASIC to answer.
    pub fn is_basic(&self, name: &str) -> bool {
        let Artifact { machine, language, symbols, .. } = self.artifact;
        let may_be_basic = *language == Language::Basic || symbols.is_empty();
        machine.has(Capability::Basic)
            && may_be_basic
            && self.artifact.variable(name).is_none()
            && !self.artifact.is_ambiguous(name)
    }

    pub fn basic(&self, path: Path) -> Result<Value, Unreadable> {
        let absent = || Unreadable::Absent(format!("there is no BASIC variable `{path}`"));
        match (
            self.machine.basic().and_then(|it| it.variable(path.name)).ok_or_else(absent)?,
            path.steps,
        ) {
            (BasicValue::Number(number), []) => Ok(Value::Number(number)),
            (BasicValue::Numbers { values, .. }, []) => Ok(Value::List(values)),
            (BasicValue::Numbers { dimensions, values }, steps) => {
                let value = position(&dimensions, steps).and_then(|position| values.get(position));
                value.copied().map(Value::Number).ok_or_else(absent)
            }
            (BasicValue::Text(codes), []) => {
                let character = |code| basic::to_char(code).unwrap_or(char::REPLACEMENT_CHARACTER);
                Ok(Value::Text(codes.into_iter().map(character).collect()))
            }
            _ => Err(absent()),
        }
    }

    /// A symbol may hold characters, such as `.`, that an expression would take apart.
    fn split(&self, text: &str) -> Result<(String, Vec<Step>), Diagnostic> {
        let whole = (text.to_owned(), Vec::new());
        if self.artifact.variable(text).is_some() {
            return Ok(whole);
        }
        // BASIC writes `m[2][1]` as `m(2,1)`.
        let indexed = text.replace('(', "[").replace(',', "][").replace(')', "]");
        match Expr::parse(&indexed).as_ref().map(Expr::references) {
            Ok([path]) if path.is_fixed() && path.span.len() == indexed.trim().len() => {
                Ok((path.name.clone(), path.steps.clone()))
            }
            _ if self.is_basic(text) => Ok(whole),
            _ if let Some(found) = self.with_constant_indices(&indexed) => Ok(found),
            _ => Err(self.artifact.unknown_symbol(text)),
        }
    }

    /// The one path that `text` is, if it has indices such as `-1` or `Red` that need no variable.
    fn with_constant_indices(&self, text: &str) -> Option<(String, Vec<Step>)> {
        let (expr, mut found) = (Expr::parse(text).ok()?, None);
        let whole = expr.references().iter().position(|it| it.span.len() == text.trim().len())?;
        let mut value = |path: Path| {
            if path.id == whole {
                found = Some((path.name.to_owned(), path.steps.to_vec()));
                return Ok(Int::from(0_i64));
            }
            self.constant(path).ok().flatten().map(Int::from).ok_or_else(String::new)
        };
        expr.eval(&mut value).ok().and(found)
    }

    /// The values that a name in an expression can have.
    fn quantity(&self, reference: &Reference) -> Result<Quantity, Diagnostic> {
        // Any element has the type of the first.
        let mut steps = reference.steps.clone();
        for position in reference.computed_steps() {
            let array = self.artifact.type_at(&reference.name, &steps[..position]);
            steps[position] = Step::Index(array.map_or(0, |ty| ty.first_index()));
        }
        let path = Path { id: 0, name: &reference.name, steps: &steps };
        if self.is_basic(path.name) {
            return Ok(Quantity::Integer);
        }
        let variable = match (self.constant(path)?, self.artifact.table(path.name)) {
            (Some(_), Some((table, _))) if !reference.is_fixed() => table.part(&steps)?,
            (Some(number), _) => return Ok(Quantity::Constant(number)),
            (None, _) => self.locate(path)?,
        };
        let address = variable.address;
        match &variable.ty {
            // As `Bytes` it would be tied to `name[0]` and `name[1]` the wrong way round.
            Type::BigEndianWord => Ok(Quantity::Integer),
            Type::Signed(bytes) => Ok(Quantity::Signed { address, bytes: *bytes as u8 }),
            ty if ty.is_number() => Ok(Quantity::Bytes { address, largest: ty.largest_bytes() }),
            _ => Err(several_bytes(&variable)),
        }
    }

    fn locate(&self, path: Path) -> Result<Variable, Diagnostic> {
        let (name, steps) = self.symbol_in(path);
        let root = self.artifact.variable(&name);
        root.ok_or_else(|| self.artifact.unknown_symbol(&name))?.part(steps)
    }

    /// The symbol that a path starts with, and the steps after it. Only Pascal has fields: in
    /// assembly, `game.lives` is one name.
    fn symbol_in<'p>(&self, path: Path<'p>) -> (String, &'p [Step]) {
        let is_field = |step: &&Step| matches!(step, Step::Field(_));
        let dots = match self.artifact.global(path.name) {
            Some(Variable { ty: Type::Record(_), .. }) => 0,
            None if self.artifact.language == Language::Pascal => 0,
            _ => path.steps.iter().take_while(is_field).count(),
        };
        let (steps, rest) = path.steps.split_at(dots);
        (Path { steps, ..path }.to_string(), rest)
    }

    /// The number that a path stands for in an expression, unless it is a variable.
    fn constant(&self, path: Path) -> Result<Option<i64>, Diagnostic> {
        let Artifact { symbols, machine, language, .. } = self.artifact;
        if *language == Language::Pascal {
            let number = self.artifact.constant(path.name).filter(|_| path.steps.is_empty());
            return Ok(number.or(self.artifact.element(path.name, path.steps)?));
        }
        let (name, steps) = self.symbol_in(path);
        let symbol = symbols.get(&name).filter(|_| steps.is_empty());
        if symbol.is_some_and(|symbol| symbol.kind == SymbolKind::Member)
            || steps.is_empty() && self.artifact.variable(&name).is_none()
        {
            return Ok(symbols.member(&name));
        }
        let Some(symbol) = symbol.filter(|symbol| symbol.kind == SymbolKind::Constant) else {
            return Ok(None);
        };
        let is_rom = |at| {
            matches!(machine.kind_at(at), Some(RegionKind::SystemRom | RegionKind::CartridgeRom))
        };
        if symbol.value.try_into().is_ok_and(|address| !is_rom(address)) {
            let value = symbol.value;
            let message = format!("the constant `{path}` may be a number or an address");
            let help = format!("write {value} for the number, or `{path}[0]` for the byte there");
            return Err(Diagnostic::error(message).with_help(help));
        }
        Ok(Some(symbol.value))
    }

    fn peek(&self, root: &str, address: u16, length: usize) -> Vec<u8> {
        let byte = |address| match self.view {
            View::Ahead(memory) => memory[usize::from(address)],
            View::Now | View::WithoutJunk => {
                self.machine.peek_at(self.artifact.in_bank_of(root, address))
            }
        };
        (0..length).map(|offset| byte(address.wrapping_add(offset as u16))).collect()
    }

    fn is_hidden(&self, Variable { address, ty, .. }: &Variable) -> bool {
        let blanking = self.machine.blanking().filter(|_| matches!(self.view, View::WithoutJunk));
        blanking.is_some_and(|it| (0..ty.size()).any(|at| it.holds_junk(address.wrapping_add(at))))
    }
}

/// One evaluation of an expression, noting what it reads.
struct Reading<'a> {
    variables: &'a Variables<'a>,
    read: Vec<String>,
    /// Whether it came to a variable that has no value yet.
    is_unset: bool,
}

impl Environment for Reading<'_> {
    fn value(&mut self, path: Path) -> Result<Int, String> {
        let Self { variables, read, is_unset } = self;
        if let Some(number) = variables.constant(path).map_err(|error| error.message)? {
            return Ok(number.into());
        }
        let value = if variables.is_basic(path.name) {
            match variables.basic(path) {
                Ok(Value::Number(number)) if number.fract() == 0.0 => number as i64,
                Ok(other) => return Err(format!("`{path}` is {other}, which is no whole number")),
                Err(_) => {
                    *is_unset = variables.basic(Path { steps: &[], ..path }).is_err();
                    return Err(format!("there is no BASIC variable `{path}`"));
                }
            }
        } else {
            let variable = variables.locate(path).map_err(|error| error.message)?;
            if variables.is_hidden(&variable) {
                *is_unset = true;
                return Err(format!("nothing has been written to `{path}`"));
            }
            variable.ty.read(&variables.peek(
                path.name,
                variable.address,
                variable.ty.size().into(),
            ))
        };
        let line = format!("{path} = {value}");
        if !read.contains(&line) {
            read.push(line);
        }
        Ok(value.into())
    }

    fn is_boolean(&self, path: Path) -> bool {
        self.variables.locate(path).is_ok_and(|variable| variable.ty == Type::Boolean)
    }
}

/// Where an element is in a BASIC array. Its indices count from 1.
fn position(dimensions: &[u16], steps: &[Step]) -> Option<usize> {
    let start = (dimensions.len() == steps.len()).then_some(0)?;
    dimensions.iter().zip(steps).try_fold(start, |position, (&size, step)| match step {
        Step::Index(index) if (1..=size.into()).contains(index) => {
            Some(position * usize::from(size) + *index as usize - 1)
        }
        _ => None,
    })
}
