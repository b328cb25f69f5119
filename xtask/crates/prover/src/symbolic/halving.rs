//! Lists the inputs that `requires` allows, where a decision diagram of its arithmetic is too large.
//!
//! Their ranges are halved, a bit at a time, until the bounds on `requires` show that a part is all
//! allowed or all ruled out. The work is in step with the length of the border between the two, as
//! long as the inputs are halved in a good order. A sample of the parts shows which order that is.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Entry;
use super::bounds::{Bounds, bounds};
use super::definitions::{Definition, conjuncts};
use crate::MAX_INPUTS;
use crate::contract::{Binding, Oracle};
use crate::expr::Node;
use crate::logic::{Bit, Listing};

/// The parts that may be looked at, for each node that the listing may have.
const PARTS_PER_NODE: usize = 8;
/// The parts that stand for all those of one size, in an estimate.
const SAMPLE: usize = 256;
/// With more names than this, not every order of them is estimated.
const MAX_PERMUTED: usize = 4;
const MAX_TRIES: usize = 2;
const MAX_BITS: usize = 120;

/// Bounds on each name of `requires`, and then on each slot whose type limits it.
type Part = Vec<Option<Bounds>>;

/// Gives a listing of all the inputs' variables, unless it would have more than `max_nodes`, or more
/// assignments than can be tried.
pub fn list_by_halving(
    entry: &mut Entry,
    definitions: &[Definition],
    max_nodes: usize,
) -> Option<Listing> {
    let (rule, whole) = Rule::new(entry, definitions)?;
    let max_parts = max_nodes * PARTS_PER_NODE;
    let estimated = |order: Vec<usize>| Some((rule.estimate(&whole, &order, max_parts)?, order));
    let mut orders: Vec<_> = rule.orders().into_iter().filter_map(estimated).collect();
    orders.sort();
    orders.into_iter().take(MAX_TRIES).find_map(|(_, order)| {
        let listing = Listing::of_all(order.iter().map(|it| rule.variables[*it]).collect());
        let (nodes, parts_left) = (FxHashMap::default(), max_parts);
        let mut halving = Halving { rule: &rule, order, listing, nodes, max_nodes, parts_left };
        let root = halving.list(&mut whole.clone(), 0)?;
        Some(halving.listing.rooted_at(root)).filter(|it| it.length() <= MAX_INPUTS)
    })
}

/// `requires`, ready to be asked about parts.
struct Rule<'a> {
    requires: &'a Oracle,
    /// Its conjuncts, other than the definitions.
    conditions: Vec<&'a Node>,
    /// Each with the names that are its input.
    definitions: Vec<(&'a Definition, Vec<usize>)>,
    largest: Vec<u8>,
    variables: Vec<Bit>,
    /// For each variable, the bounds that it is a digit of, with its weight in each.
    digits: Vec<Vec<(usize, i128)>>,
}

impl<'a> Rule<'a> {
    /// Also gives the part that has every input.
    fn new<'e: 'a>(entry: &mut Entry<'e>, definitions: &'a [Definition]) -> Option<(Self, Part)> {
        let (contract, variables) = (entry.contract, entry.input_bits());
        let requires = contract.requires.as_ref().filter(|_| variables.len() <= MAX_BITS)?;
        let mut digits = vec![Vec::new(); variables.len()];
        let limited = contract.largest.keys().map(|slot| Binding::Place(crate::Place(vec![*slot])));
        let names = requires.bindings.iter().cloned().chain(limited).enumerate();
        let whole = names.map(|(name, binding)| match binding {
            Binding::Number(value) => Some(Bounds(value.into(), value.into())),
            Binding::Place(place) if place.bits() <= MAX_BITS => {
                let bits = place.slots().iter().flat_map(|slot| entry.bits(*slot));
                Some(bits.zip(0..).fold(Bounds(0, 0), |Bounds(least, most), (bit, position)| {
                    if let Some(variable) = variables.iter().position(|it| *it == bit) {
                        digits[variable].push((name, 1_i128 << position));
                    }
                    let (is_set, may_be) = (bit == Bit::TRUE, bit != Bit::FALSE);
                    Bounds(
                        least | i128::from(is_set) << position,
                        most | i128::from(may_be) << position,
                    )
                }))
            }
            _ => None,
        });
        let whole: Part = whole.collect();
        let is_condition = |index: &usize| definitions.iter().all(|it| it.conjunct != *index);
        let conditions = conjuncts(&requires.expr.root).into_iter().enumerate();
        let conditions = conditions.filter(|it| is_condition(&it.0)).map(|it| it.1).collect();
        let definitions = definitions.iter().map(|definition| {
            let is_it = |name: &usize| {
                matches!(&requires.bindings[*name], Binding::Place(it) if *it == definition.place)
            };
            let names = (0..requires.bindings.len()).filter(is_it).collect();
            (definition.place.bits() <= MAX_BITS).then_some((definition, names))
        });
        let definitions = definitions.collect::<Option<_>>()?;
        let largest = contract.largest.values().copied().collect();
        Some((Self { requires, conditions, definitions, largest, variables, digits }, whole))
    }

    /// Whether the inputs of a part are allowed, if they are all alike.
    fn allows(&self, part: &mut Part) -> Option<bool> {
        let (flags, mut is_certain) = (&self.requires.is_boolean, true);
        let mut rules_out = |holds: Option<bool>| {
            is_certain &= holds.is_some();
            holds == Some(false)
        };
        for (Definition { place, is_signed, value, .. }, names) in &self.definitions {
            let period = 1_i128 << place.bits();
            let least = if *is_signed { -period / 2 } else { 0 };
            let (room, value) =
                (Bounds(least, least + period - 1), bounds(&value.expr.root, part, flags));
            if rules_out(value.and_then(|it| it.is_within(room))) {
                return Some(false);
            }
            let fitting = value.map_or(room, |it| Bounds(it.0.max(room.0), it.1.min(room.1)));
            names.iter().for_each(|name| part[*name] = fitting.wrapped(0, period));
        }
        let limited = part[self.requires.bindings.len()..].iter().zip(&self.largest);
        let limited = limited.map(|(it, most)| it.as_ref()?.is_within(Bounds(0, (*most).into())));
        let conditions = self.conditions.iter().map(|it| bounds(it, part, flags)?.truth());
        if limited.chain(conditions).any(rules_out) {
            return Some(false);
        }
        is_certain.then_some(true)
    }

    /// Keeps the half of `part` in which a variable has this value, or with a `sign` of -1 undoes that.
    fn halve(&self, part: &mut Part, variable: usize, value: bool, sign: i128) {
        for (name, weight) in &self.digits[variable] {
            match &mut part[*name] {
                Some(Bounds(least, _)) if value => *least += sign * weight,
                Some(Bounds(_, most)) => *most -= sign * weight,
                None => {}
            }
        }
    }

    /// The variables of one name after those of another, in several ways, and of all side by side.
    /// Each name's highest comes first, and those that `requires` does not read come last.
    fn orders(&self) -> Vec<Vec<usize>> {
        let mut all: Vec<usize> = (0..self.variables.len()).collect();
        all.sort_by_key(|it| Reverse(self.digits[*it].iter().map(|(_, weight)| *weight).max()));
        let name = |variable: &usize| self.digits[*variable].first().map(|(name, _)| *name);
        let mut seen = FxHashSet::default();
        let names: Vec<_> = all.iter().filter_map(name).filter(|it| seen.insert(*it)).collect();
        let in_turn = |names: Vec<usize>| {
            let mut order = all.clone();
            let place = |it: &usize| names.iter().position(|other| Some(*other) == name(it));
            order.sort_by_key(|variable| place(variable).unwrap_or(usize::MAX));
            order
        };
        arrangements(&names).into_iter().map(in_turn).chain([all.clone()]).collect()
    }

    /// About how many parts halving in this order looks at, unless they or the inputs are too many.
    fn estimate(&self, whole: &Part, order: &[usize], max_parts: usize) -> Option<u64> {
        let (mut rng, mut sample) = (fastrand::Rng::with_seed(0), vec![whole.clone()]);
        let (mut weight, mut parts, mut allowed) = (1.0, 0.0, 0.0);
        for (level, variable) in order.iter().enumerate() {
            parts += weight * sample.len() as f64 * 2.0;
            let halves = sample.into_iter().flat_map(|part| [(part.clone(), false), (part, true)]);
            let undecided = halves.filter_map(|(mut part, value)| {
                self.halve(&mut part, *variable, value, 1);
                let verdict = self.allows(&mut part);
                if verdict == Some(true) {
                    allowed += weight * (1_u128 << (order.len() - level - 1)) as f64;
                }
                verdict.is_none().then_some(part)
            });
            sample = undecided.collect();
            weight *= (sample.len() as f64 / SAMPLE as f64).max(1.0);
            rng.shuffle(&mut sample);
            sample.truncate(SAMPLE);
            if parts > max_parts as f64 || allowed > MAX_INPUTS as f64 * 4.0 {
                return None;
            }
        }
        sample.is_empty().then_some(parts as u64)
    }
}

fn arrangements(names: &[usize]) -> Vec<Vec<usize>> {
    let starting_at = |first: usize| {
        let rest = [&names[first + 1..], &names[..first]].concat();
        let is_permuted = (2..=MAX_PERMUTED).contains(&names.len());
        let rests = if is_permuted { arrangements(&rest) } else { vec![rest] };
        rests.into_iter().map(move |rest| [&[names[first]], &rest[..]].concat())
    };
    (0..names.len()).flat_map(starting_at).collect()
}

struct Halving<'a> {
    rule: &'a Rule<'a>,
    order: Vec<usize>,
    listing: Listing,
    /// By their levels and branches.
    nodes: FxHashMap<[u32; 3], u32>,
    max_nodes: usize,
    parts_left: usize,
}

impl Halving<'_> {
    /// Gives the listing's node for a part in which the variables before `level` have their values.
    fn list(&mut self, part: &mut Part, level: usize) -> Option<usize> {
        self.parts_left = self.parts_left.checked_sub(1)?;
        if let Some(is_allowed) = self.rule.allows(part) {
            return Some(is_allowed.into());
        }
        let variable = *self.order.get(level)?;
        let mut half = |value| {
            self.rule.halve(part, variable, value, 1);
            let node = self.list(part, level + 1);
            self.rule.halve(part, variable, value, -1);
            node
        };
        let (low, high) = (half(false)?, half(true)?);
        if low == high {
            return Some(low);
        }
        let node = self.nodes.entry([level, low, high].map(|it| it as u32));
        let node = *node.or_insert_with(|| self.listing.add(level, [low, high]) as u32) as usize;
        (node <= self.max_nodes).then_some(node)
    }
}
