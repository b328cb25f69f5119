//! Turns the text of a contract into places and bound expressions.

use std::collections::{BTreeMap, BTreeSet};

use super::oracle::byte_at;
use super::{Binding, Contract, Input, Oracle, Output, Place, Scope, Slot, Symbol};
use crate::expr::{Expr, ExprError, Node, Path, Reference, Step};
use crate::{Image, MAX_ADDRESSES};

/// The most bytes that are read as one number.
const MAX_NUMBER_BYTES: usize = 64;

/// Something wrong in the text of a contract.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Mistake {
    pub message: String,
    pub help: Option<String>,
    /// The bytes at fault, if the text is an expression.
    pub span: Option<std::ops::Range<usize>>,
}

impl Mistake {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, span: None }
    }

    fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl From<ExprError> for Mistake {
    fn from(error: ExprError) -> Self {
        Self { span: Some(error.span), ..Self::new(error.message) }
    }
}

/// Builds a [`Contract`]. Declare inputs and constants before the expressions that use them.
///
/// A place is written as a register, a flag, a variable, an address such as `score+1`, or
/// `address[bytes]`. Several can be joined, most significant first: `a:x`.
pub struct ContractBuilder<'a, 's> {
    contract: Contract<'a>,
    scope: &'s dyn Scope,
    /// For an input that is a variable, the variable's path, which gives the input its fields.
    variables: BTreeMap<String, Reference>,
}

impl<'a, 's> ContractBuilder<'a, 's> {
    pub fn new(image: &'a Image, scope: &'s dyn Scope, entry: u16) -> Self {
        let (inputs, outputs, writable, constants, varying) = Default::default();
        let contract = Contract {
            image,
            entry,
            inputs,
            requires: None,
            outputs,
            writable,
            constants,
            varying,
        };
        Self { contract, scope, variables: BTreeMap::new() }
    }

    /// Names a place that may hold any value, even if it is in ROM.
    pub fn input(&mut self, name: &str, text: &str) -> Result<(), Mistake> {
        if !Expr::parse(name).is_ok_and(|expr| as_path(&expr).is_some_and(|path| path.name == name))
        {
            return Err(Mistake::new(format!("`{name}` cannot be a name in an expression"))
                .with_help("an input is written `name = \"place\"`"));
        }
        let place = self.place(text)?;
        if let Some(other) = self.input_at(&place) {
            return Err(Mistake::new(format!("the inputs `{other}` and `{name}` overlap")));
        }
        if let Some(path) = Expr::parse(text).ok().as_ref().and_then(as_path)
            && !text.trim_end().ends_with(']')
            && self.variable(&path.name, &path.steps).is_some()
        {
            self.variables.insert(name.to_owned(), path.clone());
        }
        self.contract.varying.extend(place.addresses());
        let is_array = place.addresses().count() > 1;
        self.contract.inputs.push(Input { name: name.to_owned(), place, is_array });
        Ok(())
    }

    /// The name of an input that overlaps `place`.
    pub fn input_at(&self, place: &Place) -> Option<&str> {
        let slots: BTreeSet<Slot> = place.slots().iter().copied().collect();
        let shares = |slot: &Slot| match slot {
            Slot::Memory(_) => slots.contains(slot),
            _ => slots.iter().any(|other| other.overlaps(*slot)),
        };
        let input =
            self.contract.inputs.iter().find(|input| input.place.slots().iter().any(shares))?;
        Some(&input.name)
    }

    /// Says that loaded data keeps its assembled value. A bare label runs to the next label.
    pub fn constant(&mut self, text: &str) -> Result<(), Mistake> {
        let mut addresses = self.memory(text)?;
        if let [address] = addresses[..]
            && !text.contains('[')
        {
            addresses = self.contract.image.extent(address).collect();
        }
        if let Some(address) =
            addresses.iter().find(|address| !self.contract.image.kind(**address).is_loaded())
        {
            return Err(Mistake::new(format!(
                "the program loads no value at ${address:04X}, so `{text}` is no constant"
            ))
            .with_help("make it an input, and give its value in `requires`"));
        }
        self.contract.constants.extend(addresses);
        Ok(())
    }

    /// Allows the routine to write this memory.
    pub fn scratch(&mut self, text: &str) -> Result<(), Mistake> {
        let addresses = self.memory(text)?;
        self.allow_writes(text, addresses)
    }

    pub fn requires(&mut self, expression: &str) -> Result<(), Mistake> {
        self.contract.requires = Some(self.oracle(expression)?);
        Ok(())
    }

    pub fn output(&mut self, text: &str, expression: &str) -> Result<(), Mistake> {
        let place = self.place(text)?;
        self.add_output(text.to_owned(), place, expression)
    }

    /// An output with one expression for each byte.
    pub fn output_bytes(&mut self, text: &str, expressions: &[String]) -> Result<(), Mistake> {
        let mut place = self.place(text)?;
        if let [Slot::Memory(address)] = place.slots()
            && !text.contains('[')
        {
            place = Place::memory(*address, expressions.len().max(1));
        }
        let (bytes, given) = (place.slots().len(), expressions.len());
        if bytes != given {
            return Err(Mistake::new(format!(
                "`{text}` is {bytes} bytes, but has {given} expressions"
            )));
        }
        let name = text.rsplit_once('[').map_or(text, |(name, _)| name);
        for (index, (slot, expression)) in place.0.into_iter().zip(expressions).enumerate() {
            self.add_output(format!("{name}[{index}]"), Place(vec![slot]), expression)?;
        }
        Ok(())
    }

    pub fn preserve(&mut self, text: &str) -> Result<(), Mistake> {
        // Every routine must leave the stack pointer as it was.
        if !text.eq_ignore_ascii_case("sp") {
            self.contract.outputs.push(Output {
                name: text.to_owned(),
                place: self.place(text)?,
                oracle: None,
            });
        }
        Ok(())
    }

    pub fn build(self) -> Contract<'a> {
        self.contract
    }

    fn add_output(&mut self, name: String, place: Place, expression: &str) -> Result<(), Mistake> {
        check_width(&name, &place)?;
        self.allow_writes(&name, place.addresses().collect())?;
        let oracle = Some(self.oracle(expression)?);
        self.contract.outputs.push(Output { name, place, oracle });
        Ok(())
    }

    fn allow_writes(&mut self, text: &str, addresses: Vec<u16>) -> Result<(), Mistake> {
        if addresses.iter().any(|address| !self.contract.image.kind(*address).is_ram()) {
            return Err(Mistake::new(format!("`{text}` is not in RAM, so it cannot be written")));
        }
        self.contract.writable.extend(addresses);
        Ok(())
    }

    fn memory(&self, text: &str) -> Result<Vec<u16>, Mistake> {
        let addresses: Option<_> = self.place(text)?.0.into_iter().map(Slot::address).collect();
        addresses.ok_or_else(|| {
            Mistake::new(format!("`{text}` is not memory"))
                .with_help("a routine may change any register that `preserves` does not list")
        })
    }

    fn place(&self, text: &str) -> Result<Place, Mistake> {
        let mut slots = Vec::new();
        // `::` belongs to a label in a ca65 scope.
        for part in text.replace("::", "\0").rsplit(':') {
            let part = self.part(part.replace('\0', "::").trim());
            slots.extend(part.map_err(|mistake| Mistake { span: None, ..mistake })?.0);
        }
        let image = self.contract.image;
        for slot in &mut slots {
            if let Slot::Memory(address) = slot {
                *address = image.canonical(*address);
                if !image.kind(*address).is_ram() && !image.kind(*address).is_loaded() {
                    return Err(Mistake::new(format!(
                        "`{text}` is at ${address:04X}, which is neither RAM nor ROM"
                    )));
                }
            }
        }
        if slots.iter().collect::<BTreeSet<_>>().len() < slots.len() {
            return Err(Mistake::new(format!("`{text}` has the same byte twice")));
        }
        Ok(Place(slots))
    }

    fn part(&self, text: &str) -> Result<Place, Mistake> {
        let image = self.contract.image;
        if let Some(register) = image.cpu().place(text.strip_prefix("cpu.").unwrap_or(text)) {
            let is_data =
                |value| u16::try_from(value).is_ok_and(|at| image.is_instruction(at) != Some(true));
            return match self.scope.look_up(text, &[]) {
                Ok(Symbol::Variable(variable)) => Ok(variable),
                // A byte called `n` or `v` is more likely than the flag's short name.
                Ok(Symbol::Number(value))
                    if is_data(value) && register.is_flag() && text.len() == 1 =>
                {
                    Ok(Place::memory(value as u16, 1))
                }
                Ok(Symbol::Number(value)) if is_data(value) => {
                    Err(Mistake::new(format!("`{text}` is both a symbol and a register or flag"))
                        .with_help(format!("write `{text}[1]` for the byte, or `cpu.{text}`")))
                }
                _ => Ok(register),
            };
        }
        let sized = text.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
        let start = Expr::parse(sized.map_or(text, |(start, _)| start))?;
        let address = match as_path(&start).and_then(|path| self.variable(&path.name, &path.steps))
        {
            Some(variable) if sized.is_none() => return Ok(variable),
            _ => self.number(&start)?,
        };
        let length = sized.map_or(Ok(1), |(_, length)| self.number(&Expr::parse(length)?))?;
        let place = Place::memory(address, length.into());
        if length == 0 || place.slots().len() < length.into() {
            return Err(Mistake::new(format!("`{text}` is empty or runs past the end of memory")));
        }
        Ok(place)
    }

    fn variable(&self, name: &str, steps: &[Step]) -> Option<Place> {
        match self.scope.look_up(name, steps) {
            Ok(Symbol::Variable(place)) => Some(place),
            _ => None,
        }
    }

    /// An address or a length, in which every name stands for its address.
    fn number(&self, expr: &Expr) -> Result<u16, Mistake> {
        let value_of = |path: &Reference| match self.scope.look_up(&path.name, &path.steps)? {
            Symbol::Number(value) if path.steps.is_empty() => Ok(value),
            Symbol::Variable(Place(slots))
                if path.is_fixed()
                    && let [Slot::Memory(address), ..] = slots[..] =>
            {
                Ok(address.into())
            }
            _ => Err(Mistake::new(format!("`{}` has no address", &expr.text()[path.span.clone()]))),
        };
        let values = expr.references().iter().map(value_of).collect::<Result<Vec<i64>, _>>()?;
        let value = expr.eval(&mut |path: Path| Ok(values[path.id].into()))?;
        let fitting = value.to_i64().and_then(|value| value.try_into().ok());
        fitting.ok_or_else(|| {
            Mistake::new(format!("`{expr}` is {value}, which is outside 0 to 65535"))
        })
    }

    fn oracle(&mut self, text: &str) -> Result<Oracle, Mistake> {
        let expr = Expr::parse(text)?;
        let bind = |reference: &Reference| {
            let binding = self.bind(reference, &text[reference.span.clone()]);
            binding.map_err(|mistake| Mistake { span: Some(reference.span.clone()), ..mistake })
        };
        let bindings: Vec<Binding> =
            expr.references().iter().map(bind).collect::<Result<_, _>>()?;
        for input in &mut self.contract.inputs {
            input.is_array &= bindings
                .iter()
                .all(|binding| !matches!(binding, Binding::Place(place) if *place == input.place));
        }
        Ok(Oracle { expr, bindings })
    }

    fn bind(&self, reference: &Reference, text: &str) -> Result<Binding, Mistake> {
        let (name, mut steps) = (&reference.name, reference.steps.clone());
        let binding = match reference.computed[..] {
            [] => self.resolve(name, &steps)?,
            [(position, _)] => {
                self.resolve(name, &steps)?;
                let table = self.bytes_of(name).filter(|_| steps.len() == 1);
                let element = |index| {
                    steps[position] = Step::Index(index);
                    <[Slot; 1]>::try_from(self.resolve(name, &steps).ok()?.slots())
                        .ok()
                        .map(|[slot]| slot)
                };
                let bytes =
                    table.unwrap_or_else(|| (0..MAX_ADDRESSES as i64).map_while(element).collect());
                Binding::Table { position, bytes }
            }
            _ => return Err(Mistake::new(format!("`{text}` has more than one computed index"))),
        };
        if let Binding::Place(place) = &binding {
            check_width(text, place)?;
        }
        let declared: BTreeSet<Slot> = self.contract.input_slots().collect();
        let is_known = |slot: &Slot| {
            slot.address().is_some_and(|address| self.contract.known(address).is_some())
        };
        if !binding.slots().iter().all(|slot| declared.contains(slot) || is_known(slot)) {
            return Err(Mistake::new(format!("`{text}` is neither an input nor a constant"))
                .with_help(
                    "list it under `inputs`, or under `constants` if it keeps its assembled value",
                ));
        }
        Ok(binding)
    }

    fn resolve(&self, name: &str, steps: &[Step]) -> Result<Binding, Mistake> {
        let path = Path { id: 0, name, steps };
        if let (Some(bytes), [_, ..]) = (self.bytes_of(name), steps) {
            let slot = byte_at(&bytes, &steps[0]).filter(|_| steps.len() == 1);
            let last = bytes.len() - 1;
            let missing = || {
                Mistake::new(format!("there is no `{path}`, only `{name}[0]` to `{name}[{last}]`"))
            };
            return Ok(Binding::Place(Place(vec![slot.ok_or_else(missing)?])));
        }
        let symbol = match (self.variables.get(name), self.input_named(name)) {
            (Some(variable), _) => {
                self.scope.look_up(&variable.name, &[&variable.steps, steps].concat())
            }
            (None, Some(input)) => Ok(Symbol::Variable(input.place.clone())),
            (None, None) => {
                self.scope.look_up(name, steps).map_err(|mistake| self.unknown_name(name, mistake))
            }
        };
        Ok(match symbol? {
            Symbol::Number(value) if steps.is_empty() => Binding::Number(value),
            Symbol::Number(_) => return Err(Mistake::new(format!("`{name}` is not an address"))),
            Symbol::Variable(place) => Binding::Place(place),
        })
    }

    /// The bytes of an input or a label that has no type of its own.
    fn bytes_of(&self, name: &str) -> Option<Vec<Slot>> {
        if let Some(input) = self.input_named(name) {
            return (!self.variables.contains_key(name)).then(|| input.place.0.clone());
        }
        let Ok(Symbol::Number(address)) = self.scope.look_up(name, &[]) else { return None };
        Some(self.contract.image.extent(address.try_into().ok()?).map(Slot::Memory).collect())
    }

    fn input_named(&self, name: &str) -> Option<&Input> {
        self.contract.inputs.iter().find(|input| input.name == name)
    }

    fn unknown_name(&self, name: &str, mistake: Mistake) -> Mistake {
        if self.scope.look_up(name, &[]).is_ok() {
            return mistake;
        }
        let names: Vec<String> =
            self.contract.inputs.iter().map(|input| format!("`{}`", input.name)).collect();
        let help = match names[..] {
            [] => "name it under `inputs`".to_owned(),
            _ => format!("the inputs are {}", names.join(", ")),
        };
        Mistake::new(format!("`{name}` is neither an input nor a symbol")).with_help(help)
    }
}

/// The path, if that is all that the expression is.
fn as_path(expr: &Expr) -> Option<&Reference> {
    let Node::Name(id) = expr.root else { return None };
    Some(&expr.references()[id]).filter(|path| path.is_fixed())
}

fn check_width(text: &str, place: &Place) -> Result<(), Mistake> {
    if place.slots().len() <= MAX_NUMBER_BYTES {
        return Ok(());
    }
    Err(Mistake::new(format!(
        "`{text}` is past the limit of {MAX_NUMBER_BYTES} bytes for one number"
    ))
    .with_help("take its bytes one at a time"))
}
