//! Turns the text of a contract into places and bound expressions.

mod names;
mod places;
mod reference;

use std::collections::{BTreeMap, BTreeSet};

use super::{Callee, Contract, Expected, Input, Mistake, Output, Place, Scope, Slot};
use crate::Image;
use crate::expr::{Expr, Node, Reference};

/// The most bytes that are read as one number.
pub(crate) const MAX_NUMBER_BYTES: usize = 64;

/// Builds a [`Contract`]. Declare inputs, limits and constants before the expressions that use them.
///
/// A place is written as a register, a flag, a variable, an address such as `score+1`, or
/// `address[bytes]`. Several can be joined, most significant first: `a:x`.
pub struct ContractBuilder<'a, 's> {
    pub(crate) contract: Contract<'a>,
    scope: &'s dyn Scope,
    /// For an input that is a variable, the variable's path, which gives the input its fields.
    variables: BTreeMap<String, Reference>,
    /// How many of the outputs have been searched for foregone comparisons.
    pub(crate) vetted: usize,
}

impl<'a, 's> ContractBuilder<'a, 's> {
    pub fn new(image: &'a Image, scope: &'s dyn Scope, entry: u16) -> Self {
        let (inputs, outputs, writable, constants, varying) = Default::default();
        let contract = Contract {
            image,
            callee: Callee { entry, moves: Vec::new(), is_reference: false },
            reference: None,
            needs_mean: false,
            inputs,
            requires: None,
            largest: BTreeMap::new(),
            outputs,
            writable,
            constants,
            varying,
        };
        Self { contract, scope, variables: BTreeMap::new(), vetted: 0 }
    }

    /// Names a place that may hold any value, even if it is in ROM.
    pub fn input(&mut self, name: &str, text: &str) -> Result<(), Mistake> {
        if !Expr::parse(name).is_ok_and(|expr| as_path(&expr).is_some_and(|path| path.name == name))
        {
            return Err(Mistake::new(format!("`{name}` cannot be a name in an expression"))
                .with_help("an input is written `name = \"place\"`"));
        }
        let place = self.whole_place(text)?;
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

    /// Says that each byte of `place` is at most `largest` at entry, as a boolean is at most 1.
    pub fn limit(&mut self, place: &Place, largest: u8) {
        self.contract.largest.extend(place.slots().iter().map(|slot| (*slot, largest)));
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
        let place = self.whole_place(text)?;
        let path = Expr::parse(text).ok().filter(|_| !text.trim_end().ends_with(']'));
        let path = path.as_ref().and_then(as_path);
        let is_signed = path.is_some_and(|path| self.scope.is_signed(&path.name, &path.steps));
        self.add_output(text.to_owned(), place, is_signed, expression)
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
            self.add_output(format!("{name}[{index}]"), Place(vec![slot]), false, expression)?;
        }
        Ok(())
    }

    pub fn preserve(&mut self, text: &str) -> Result<(), Mistake> {
        // Every routine must leave the stack pointer as it was.
        if !text.eq_ignore_ascii_case("sp") {
            self.contract.outputs.push(Output {
                name: text.to_owned(),
                place: self.whole_place(text)?,
                is_signed: false,
                expected: Expected::Preserved,
            });
        }
        Ok(())
    }

    /// Asks for the mean of the cycles even if it takes much longer than the proof.
    pub fn need_mean(&mut self) {
        self.contract.needs_mean = true;
    }

    pub fn build(self) -> Contract<'a> {
        self.contract
    }

    fn add_output(
        &mut self,
        name: String,
        place: Place,
        is_signed: bool,
        expression: &str,
    ) -> Result<(), Mistake> {
        check_width(&name, &place)?;
        self.allow_writes(&name, place.addresses().collect())?;
        let expected = Expected::Oracle(self.oracle(expression)?);
        self.contract.outputs.push(Output { name, place, is_signed, expected });
        Ok(())
    }

    fn allow_writes(&mut self, text: &str, addresses: Vec<u16>) -> Result<(), Mistake> {
        if addresses.iter().any(|address| !self.contract.image.is_ram(*address)) {
            return Err(Mistake::new(format!("`{text}` is not in RAM, so it cannot be written")));
        }
        self.contract.writable.extend(addresses);
        Ok(())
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
