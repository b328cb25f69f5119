//! Binds the names in an oracle to inputs, symbols and tables.

use std::collections::BTreeSet;

use super::{ContractBuilder, Mistake, check_width};
use crate::contract::oracle::offset;
use crate::contract::place::Place;
use crate::contract::{Binding, Index, Input, Oracle};
use crate::expr::{Expr, Path, Reference, Step};
use crate::{MAX_ADDRESSES, Slot, Symbol};

impl ContractBuilder<'_, '_> {
    pub(super) fn oracle(&mut self, text: &str) -> Result<Oracle, Mistake> {
        let mut expr = Expr::parse(text)?;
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
        let is_bit = |slot: &Slot| slot.bits() == 1 || self.contract.largest.get(slot) == Some(&1);
        let is_boolean = bindings.iter().map(|binding| match binding {
            Binding::Number(_) | Binding::Constants { .. } => false,
            Binding::Place(place) => matches!(place.slots(), [slot] if is_bit(slot)),
            Binding::Table { bytes, .. } => bytes.iter().all(is_bit),
        });
        let is_boolean = is_boolean.collect();
        let signed_bits = expr.references().iter().zip(&bindings).map(|(reference, binding)| {
            let bytes = match binding {
                Binding::Place(place) => place.slots().len(),
                Binding::Table { width, .. } => *width,
                _ => return None,
            };
            let (name, steps) = self.in_scope(&reference.name, &self.first_steps(reference))?;
            self.scope.is_signed(name, &steps).then(|| 8 * bytes as u8)
        });
        let signed_bits = Vec::from_iter(signed_bits);
        expr.give_signs(&|id| signed_bits[id]);
        Ok(Oracle { expr, is_boolean, bindings })
    }

    /// What the scope calls a path, unless it starts at an input that is no variable.
    fn in_scope<'n>(&'n self, name: &'n str, steps: &[Step]) -> Option<(&'n str, Vec<Step>)> {
        match self.variables.get(name) {
            Some(variable) => Some((&variable.name, [&variable.steps, steps].concat())),
            None => self.input_named(name).is_none().then(|| (name, steps.to_vec())),
        }
    }

    fn first_index(&self, name: &str, steps: &[Step]) -> i64 {
        self.in_scope(name, steps).map_or(0, |(name, steps)| self.scope.first_index(name, &steps))
    }

    /// The steps, with each computed index at its lowest.
    fn first_steps(&self, reference: &Reference) -> Vec<Step> {
        let mut steps = reference.steps.clone();
        for position in reference.computed_steps() {
            steps[position] = Step::Index(self.first_index(&reference.name, &steps[..position]));
        }
        steps
    }

    /// All that a path can be, whose one computed index is step `position`.
    fn table(&self, reference: &Reference, position: usize) -> Result<Binding, Mistake> {
        let (name, mut steps) = (&reference.name, self.first_steps(reference));
        let index = Index { position, first: self.first_index(name, &steps[..position]) };
        let width = self.resolve(name, &steps)?.slots().len();
        if let Some(bytes) = self.bytes_of(name) {
            return Ok(Binding::Table { index, width, bytes });
        }
        let elements = (index.first..).take(MAX_ADDRESSES).map_while(|index| {
            steps[position] = Step::Index(index);
            self.resolve(name, &steps).ok()
        });
        let value = |element| if let Binding::Number(value) = element { Some(value) } else { None };
        match width {
            0 => Ok(Binding::Constants { index, values: elements.filter_map(value).collect() }),
            1..=8 => Ok(Binding::Table {
                index,
                width,
                bytes: elements.flat_map(|it| it.slots().to_vec()).collect(),
            }),
            _ => Err(Mistake::new(format!("an element of `{name}` is several values: name one"))),
        }
    }

    fn bind(&self, reference: &Reference, text: &str) -> Result<Binding, Mistake> {
        let binding = match reference.computed[..] {
            [] => self.resolve(&reference.name, &reference.steps)?,
            [(position, _)] => self.table(reference, position)?,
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
            let slot =
                offset(&steps[0], 0, bytes.len()).map(|at| bytes[at]).filter(|_| steps.len() == 1);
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
            Symbol::Ambiguous(mistake) => return Err(mistake),
            Symbol::Variable(place) => Binding::Place(place),
            Symbol::Element(value) => Binding::Number(value),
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
        if self.scope.look_up(name, &[]).is_ok() || self.scope.has_parts(name) {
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
