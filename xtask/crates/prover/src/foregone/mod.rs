//! Finds conditions whose result is the same whatever the program does.

mod contracts;

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use crate::contract::{Binding, Oracle};
use crate::expr::{Expr, Node, Operator, Path, Reference, tokens};
use crate::logic::{Answer, Bit, Effort, Graph, Solver};
use crate::symbolic::{Circuit, Entry};
use crate::{ContractBuilder, Image, Limits, Place, Slot, Symbols};

/// The width at which a [`Quantity::Integer`] is tried.
const INTEGER_BYTES: u8 = 8;

/// The values that a name can have.
#[derive(Clone, Debug)]
pub enum Quantity {
    Constant(i64),
    /// An unsigned number in memory, with the most that each byte can be, least significant first.
    Bytes {
        address: u16,
        largest: Vec<u8>,
    },
    /// A number in memory, in two's complement.
    Signed {
        address: u16,
        bytes: u8,
    },
    /// Any whole number.
    Integer,
}

impl Quantity {
    /// Its width, if it is signed.
    fn signed_bits(&self) -> Option<u8> {
        match self {
            Self::Signed { bytes, .. } => Some(8 * bytes),
            Self::Integer => Some(8 * INTEGER_BYTES),
            Self::Constant(_) | Self::Bytes { .. } => None,
        }
    }
}

/// A condition that always holds, or never does.
#[derive(Clone, Debug)]
pub struct Foregone {
    pub message: String,
    /// How to write what was probably meant.
    pub help: String,
    /// Where it is in the expression's text.
    pub span: Range<usize>,
    holds: bool,
    /// Whether it compares with a negative number.
    has_negative: bool,
}

impl Expr {
    /// The first comparison with a settled result or else, if that is settled, the whole condition.
    /// `quantities` has one for each of [`Self::references`]. What is too hard to tell is let be.
    pub fn foregone(&self, quantities: &[Quantity]) -> Option<Foregone> {
        let mut parts = self.parts(quantities);
        parts.push(&self.root);
        self.settled(&parts, quantities).into_iter().next()
    }

    /// For an expression that is a value, which may rightly be constant.
    pub fn foregone_comparisons(&self, quantities: &[Quantity]) -> Vec<Foregone> {
        let mut parts = self.parts(quantities);
        parts.retain(|part| matches!(part, Node::Binary(it, ..) if it.is_comparison()));
        self.settled(&parts, quantities)
    }

    /// Each comparison and each `||`, innermost first.
    fn parts(&self, quantities: &[Quantity]) -> Vec<&Node> {
        let is_constant = |node: &Node| {
            let mut names = Vec::new();
            node.visit(&|_| true, &mut names);
            names.iter().all(|node| match node {
                Node::Name(id) => matches!(quantities[*id], Quantity::Constant(_)),
                _ => true,
            })
        };
        let mut parts = Vec::new();
        // `if PAL == 1 { … }` chooses by how the program was built.
        self.root.visit(&|condition| !is_constant(condition), &mut parts);
        parts.retain(|part| {
            matches!(part, Node::Binary(it, ..) if it.is_comparison() || *it == Operator::Or)
        });
        parts
    }

    fn settled(&self, parts: &[&Node], quantities: &[Quantity]) -> Vec<Foregone> {
        if parts.is_empty() {
            return Vec::new();
        }
        // A contract with no inputs has an unknown byte at every address.
        let (image, graph, limits) = (Image::nes(), Graph::default(), Limits::default());
        let contract = ContractBuilder::new(&image, &Symbols::new(), 0).build();
        let (mut entry, mut solver) =
            (Entry::new(&graph, &contract), Solver::new(&graph, limits, &()));
        let (mut oracle, bounds) = self.over_unknowns(quantities);
        let mut circuit = |root: Node| {
            oracle.expr.root = root;
            let circuit = Circuit::of(&oracle, &mut entry, limits.gates)?;
            Some((circuit.holds(&graph), circuit.undefined))
        };
        let bounds = bounds.into_iter().filter_map(&mut circuit).map(|(holds, _)| holds);
        let in_range = bounds.fold(Bit::TRUE, |all, one| graph.and(all, one));
        let mut settle = |part: &&Node| {
            let (holds, undefined) = circuit(part.with_signs(&|id| quantities[id].signed_bits()))?;
            let [never, always] = [holds, !holds].map(|outcome| {
                let conditions = [in_range, !undefined, outcome];
                matches!(solver.satisfy(&conditions, Effort::Brief), Answer::No)
            });
            (never != always).then(|| self.explain(part, always, quantities))
        };
        parts.iter().filter_map(&mut settle).collect()
    }

    /// Binds each name to unknown bytes, and gives the conditions that keep them within their types.
    fn over_unknowns(&self, quantities: &[Quantity]) -> (Oracle, Vec<Node>) {
        #[derive(PartialEq, Eq, Hash)]
        enum Key<'a> {
            Address(u16),
            /// A computed index may lead anywhere, but the same text leads to the same place.
            Text(&'a str, usize),
        }
        let mut slots = HashMap::new();
        let (mut bindings, mut bounds) = (Vec::new(), Vec::new());
        for (id, (reference, quantity)) in self.references().iter().zip(quantities).enumerate() {
            let text = |byte| Key::Text(&self.text()[reference.span.clone()], byte);
            let key = |address: u16, byte: usize| match reference.is_fixed() {
                true => Key::Address(address.wrapping_add(byte as u16)),
                false => text(byte),
            };
            let keys: Vec<_> = match quantity {
                Quantity::Constant(value) => {
                    bindings.push(Binding::Number(*value));
                    continue;
                }
                Quantity::Integer => (0..INTEGER_BYTES.into()).map(text).collect(),
                Quantity::Bytes { address, largest } => {
                    if let [largest @ 0..=0xFE] = largest[..] {
                        let operands = Box::new([Node::Name(id), Node::Number(largest.into())]);
                        bounds.push(Node::Binary(Operator::LessOrEqual, operands, 0..0));
                    }
                    (0..largest.len()).map(|byte| key(*address, byte)).collect()
                }
                Quantity::Signed { address, bytes } => {
                    (0..usize::from(*bytes)).map(|byte| key(*address, byte)).collect()
                }
            };
            let place = keys.into_iter().map(|key| slot_for(&mut slots, key)).collect();
            bindings.push(Binding::Place(Place(place)));
        }
        let is_boolean =
            |it: &Quantity| matches!(it, Quantity::Bytes { largest, .. } if largest[..] == [1]);
        let is_boolean = quantities.iter().map(is_boolean).collect();
        (Oracle { expr: self.clone(), bindings, is_boolean }, bounds)
    }

    fn explain(&self, part: &Node, holds: bool, quantities: &[Quantity]) -> Foregone {
        let (span, operands) = match part {
            Node::Binary(operator, operands, at) if operator.is_comparison() => {
                (self.around(at), &operands[..])
            }
            _ => (0..self.text().len(), &[][..]),
        };
        let value = |node: &Node| self.eval_node(node, &mut |_: Path| Err(String::new()));
        let numbers: Vec<_> = operands.iter().filter_map(|it| value(it).ok()?.to_i64()).collect();
        let has_negative = numbers.iter().any(|number| *number < 0);
        let is_inside = |it: &Reference| span.contains(&it.span.start);
        let names = self.references().iter().zip(quantities).filter(|(it, _)| is_inside(it));
        let variables: Vec<_> = names.filter(|it| !matches!(it.1, Quantity::Constant(_))).collect();
        let help = match variables[..] {
            [] => "it reads no variable; compare one with the value that it should have".to_owned(),
            [(reference, Quantity::Bytes { largest, .. })] if largest.len() <= 4 => {
                let name = &self.text()[reference.span.clone()];
                let most = largest.iter().rev().fold(0, |high, it| high << 8 | u64::from(*it));
                let advice = match numbers.iter().any(|number| *number <= 0) && most >= 255 {
                    true => format!("for a signed value, write `{name} as i{}`", 8 * largest.len()),
                    false => "compare it with a value that tells right from wrong".to_owned(),
                };
                format!("`{name}` is from 0 to {most}; {advice}")
            }
            [(reference, Quantity::Signed { bytes: bytes @ 1..=4, .. })] => {
                let (name, half) = (&self.text()[reference.span.clone()], 1_i64 << (8 * bytes - 1));
                format!("`{name}` is from -{half} to {}", half - 1)
            }
            _ => "compare values that can differ; a byte is from 0 to 255, or signed with `as i8`"
                .to_owned(),
        };
        let whose = match part {
            Node::Binary(Operator::Or, ..) if !std::ptr::eq(part, &self.root) => "an `||` in ",
            _ => "",
        };
        let outcome = if holds { "fail" } else { "hold" };
        let message = format!("{whose}`{}` can never {outcome}", self.text()[span.clone()].trim());
        Foregone { message, help, span, holds, has_negative }
    }

    /// The text of the comparison whose operator is at `operator`.
    fn around(&self, operator: &Range<usize>) -> Range<usize> {
        let tokens = tokens(self.text()).unwrap_or_default();
        let at = tokens.partition_point(|token| token.span.start < operator.start);
        let reach = |outwards: &mut dyn Iterator<Item = usize>, open: &str, close: &str| {
            let mut depth = 0;
            let inside = outwards.take_while(|index| {
                let text = tokens[*index].text;
                let is_end = depth == 0 && ["&&", "||", ",", "if", "{", "}", ""].contains(&text);
                depth += i32::from(open.contains(text)) - i32::from(close.contains(text));
                depth >= 0 && !is_end
            });
            inside.last().map_or(operator.clone(), |index| tokens[index].span.clone())
        };
        let first = reach(&mut (0..at).rev(), ")]", "([");
        first.start..reach(&mut (at + 1..tokens.len()), "([", ")]").end
    }
}

fn slot_for<K: Hash + Eq>(slots: &mut HashMap<K, Slot>, key: K) -> Slot {
    let next = Slot::Memory(slots.len() as u16);
    *slots.entry(key).or_insert(next)
}

impl Node {
    /// Lists this node after those under it. `enter` says whether to go into an `if`'s condition.
    fn visit<'a>(&'a self, enter: &dyn Fn(&Self) -> bool, found: &mut Vec<&'a Self>) {
        let children = match self {
            Self::Number(_) | Self::Name(_) => &[],
            Self::IsZero(one) | Self::Complement(one) | Self::Abs(one) => {
                std::slice::from_ref(&**one)
            }
            Self::Cast { operand, .. } => std::slice::from_ref(&**operand),
            Self::Binary(_, operands, _) => &operands[..],
            Self::If(parts) => &parts[usize::from(!enter(&parts[0]))..],
        };
        children.iter().for_each(|child| child.visit(enter, found));
        found.push(self);
    }
}
