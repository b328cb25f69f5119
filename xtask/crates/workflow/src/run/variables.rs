//! Reading a running program's variables by name.

use retro_machines::spectrum::basic;
use retro_machines::{BasicValue, Machine, Model};
use retro_prover::expr::{Environment, Expr, Int, Path, Step};

use super::spec::Value;
use crate::artifact::{SymbolKind, Type, Variable};
use crate::wording::{count, joined};
use crate::{Artifact, Diagnostic, Language};

pub(crate) struct Variables<'a> {
    artifact: &'a Artifact,
    machine: &'a dyn Machine,
}

/// Why a variable has no value to give.
pub(crate) enum Unreadable {
    /// The manifest is wrong, whatever the program does.
    Mistake(Diagnostic),
    /// The program has not made this BASIC variable, or has made it otherwise.
    Absent(String),
}

impl From<Diagnostic> for Unreadable {
    fn from(mistake: Diagnostic) -> Self {
        Self::Mistake(mistake)
    }
}

impl<'a> Variables<'a> {
    pub fn new(artifact: &'a Artifact, machine: &'a dyn Machine) -> Self {
        Self { artifact, machine }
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
        let bytes = encode(&variable, expected)?;
        let actual = self.peek(variable.address, bytes.len());
        Ok((decode(&variable, &actual, expected), decode(&variable, &bytes, expected)))
    }

    /// Where `value` goes and as which bytes, or `None` for a BASIC variable.
    pub fn bytes_to_write(
        &self,
        name: &str,
        value: &Value,
    ) -> Result<Option<(u16, Vec<u8>)>, Diagnostic> {
        let (name, steps) = self.split(name)?;
        if self.is_basic(&name) {
            return Ok(None);
        }
        let variable = self.locate(Path { id: 0, name: &name, steps: &steps })?;
        Ok(Some((variable.address, encode(&variable, value)?)))
    }

    pub fn address(&self, name: &str) -> Result<u16, Diagnostic> {
        let (name, steps) = self.split(name)?;
        Ok(self.locate(Path { id: 0, name: &name, steps: &steps })?.address)
    }

    /// The bytes from a name on.
    pub fn bytes(&self, name: &str, length: usize) -> Result<Vec<u8>, Diagnostic> {
        Ok(self.peek(self.address(name)?, length))
    }

    /// Whether the condition holds, and `name = value` for each variable that it read.
    pub fn evaluate(&self, condition: &Expr) -> Result<(bool, Vec<String>), Unreadable> {
        // Evaluation skips names behind `&&` and `||`, and a slip there must not go unseen.
        for reference in condition.references().iter().filter(|it| !self.is_basic(&it.name)) {
            let path = Path { id: 0, name: &reference.name, steps: &reference.steps };
            if self.constant(path)?.is_none() && self.locate(path)?.ty.size() != 1 {
                let message = format!("`{path}` is several bytes: name an element or a field");
                return Err(Diagnostic::error(message).into());
            }
        }
        let mut reading = Reading { variables: self, read: Vec::new() };
        let holds =
            condition.holds(&mut reading).map_err(|error| Unreadable::Absent(error.message))?;
        Ok((holds, reading.read))
    }

    /// Whether a name is for BASIC to answer.
    pub fn is_basic(&self, name: &str) -> bool {
        let Artifact { machine, language, symbols, .. } = self.artifact;
        let may_be_basic = *language == Language::Basic || symbols.is_empty();
        *machine == crate::Machine::Spectrum48k
            && may_be_basic
            && self.artifact.variable(name).is_none()
    }

    pub fn basic(&self, path: Path) -> Result<Value, Unreadable> {
        let absent = || Unreadable::Absent(format!("there is no BASIC variable `{path}`"));
        match (self.machine.basic_variable(path.name).ok_or_else(absent)?, path.steps) {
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
            _ => Err(self.artifact.unknown_symbol(text)),
        }
    }

    fn locate(&self, path: Path) -> Result<Variable, Diagnostic> {
        let root = self.artifact.variable(path.name);
        let root = root.ok_or_else(|| self.artifact.unknown_symbol(path.name))?;
        path.steps.iter().try_fold(root, |variable, step| match step {
            Step::Index(index) => variable.index(*index),
            Step::Field(field) => variable.field(field),
        })
    }

    /// The number that a path stands for in an expression, unless it is a variable.
    fn constant(&self, path: Path) -> Result<Option<i64>, Diagnostic> {
        let Artifact { symbols, machine, language, .. } = self.artifact;
        if *language == Language::Pascal {
            return Ok(self.artifact.constant(&path.to_string()).map(i64::from));
        }
        let symbol = symbols.get(path.name).filter(|_| path.steps.is_empty());
        let Some(symbol) = symbol.filter(|symbol| symbol.kind == SymbolKind::Constant) else {
            return Ok(None);
        };
        let ram = if machine.model() == Model::Nes { 0..0x8000 } else { 0x4000..0x10000 };
        if ram.contains(&symbol.value) {
            let value = symbol.value;
            let message = format!("the constant `{path}` may be a number or an address");
            let help = format!("write {value} for the number, or `{path}[0]` for the byte there");
            return Err(Diagnostic::error(message).with_help(help));
        }
        Ok(Some(symbol.value))
    }

    fn peek(&self, address: u16, length: usize) -> Vec<u8> {
        (0..length).map(|offset| self.machine.peek(address.wrapping_add(offset as u16))).collect()
    }
}

/// One evaluation of an expression, noting what it reads.
struct Reading<'a> {
    variables: &'a Variables<'a>,
    read: Vec<String>,
}

impl Environment for Reading<'_> {
    fn value(&mut self, path: Path) -> Result<Int, String> {
        let Self { variables, read } = self;
        if let Some(number) = variables.constant(path).map_err(|error| error.message)? {
            return Ok(number.into());
        }
        let value = if variables.is_basic(path.name) {
            match variables.basic(path) {
                Ok(Value::Number(number)) if number.fract() == 0.0 => number as i64,
                Ok(other) => return Err(format!("`{path}` is {other}, which is no whole number")),
                Err(_) => return Err(format!("there is no BASIC variable `{path}`")),
            }
        } else {
            let variable = variables.locate(path).map_err(|error| error.message)?;
            variables.machine.peek(variable.address).into()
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

/// The bytes that `variable` holds when it has this value.
fn encode(variable: &Variable, value: &Value) -> Result<Vec<u8>, Diagnostic> {
    let name = &variable.name;
    // Only assembly has signed bytes.
    let lowest = if variable.ty == Type::Untyped { -128.0 } else { 0.0 };
    let byte = |number: &f64| {
        let fits = number.fract() == 0.0 && (lowest..256.0).contains(number);
        fits.then_some(*number as i16 as u8).ok_or_else(|| {
            Diagnostic::error(format!("`{name}` is read as bytes, and {number} is no byte"))
                .with_help("give a word as a list, low byte first: 1000 is [0xE8, 0x03]")
        })
    };
    let bytes = match (value, &variable.ty) {
        (Value::Boolean(truth), _) => vec![u8::from(*truth)],
        (Value::Number(number), _) => vec![byte(number)?],
        (Value::List(numbers), _) => numbers.iter().map(byte).collect::<Result<_, _>>()?,
        (Value::Text(text), Type::Enum(members)) => {
            let member = members.iter().position(|member| member.eq_ignore_ascii_case(text));
            vec![member.ok_or_else(|| {
                Diagnostic::error(format!(
                    "`{name}` is one of {}, not `{text}`",
                    members.join(", ")
                ))
            })? as u8]
        }
        (Value::Text(text), _) if text.is_ascii() => text.clone().into_bytes(),
        (Value::Text(_), _) => return Err(Diagnostic::error("text in memory has to be ASCII")),
    };
    // What lies at a plain label is as long as the manifest says.
    let size = usize::from(variable.ty.size());
    if bytes.is_empty() || (bytes.len() != size && variable.ty != Type::Untyped) {
        let (size, given) = (count(size, "byte"), bytes.len());
        return Err(Diagnostic::error(format!(
            "`{name}` is {size} long, but the value has {given}"
        )));
    }
    Ok(bytes)
}

/// Bytes as the same kind of value as `like`. Different bytes never give equal values.
fn decode(variable: &Variable, bytes: &[u8], like: &Value) -> Value {
    match (like, &variable.ty, bytes) {
        (Value::Boolean(_), _, [truth @ (0 | 1)]) => Value::Boolean(*truth == 1),
        (Value::Text(_), Type::Enum(members), [member]) if usize::from(*member) < members.len() => {
            Value::Text(members[usize::from(*member)].clone())
        }
        (Value::Text(_), Type::Enum(_), [byte]) => Value::Number((*byte).into()),
        (Value::Text(_), _, _) => Value::Text(bytes.iter().copied().map(char::from).collect()),
        (Value::List(_), _, _) => Value::List(bytes.iter().copied().map(f64::from).collect()),
        (Value::Number(..0.0), _, _) => Value::Number(bytes[0].cast_signed().into()),
        _ => Value::Number(bytes[0].into()),
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // BASIC's numbers have 32 bits of mantissa, so further digits are noise: it has no 0.1.
        let number = |number: &f64| match number.fract() {
            0.0 => *number + 0.0,
            _ => format!("{number:.7e}").parse().unwrap_or(*number),
        };
        match self {
            Self::Boolean(truth) => truth.fmt(f),
            Self::Number(one) => number(one).fmt(f),
            Self::List(numbers) => write!(f, "[{}]", joined(numbers.iter().map(number), ", ")),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}
