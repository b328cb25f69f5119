//! Learning what the bytes of RAM are for, from how they behave. No symbol is needed.
//!
//! A *pilot* is a byte that the player steers, such as a position. A *mode* is one that input
//! changes now and then, such as a room or a key. *Noise* is scratch space or a random seed. The
//! values of a clock, or of an *echo* of the buttons, count only one at a time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Held;
use crate::feature::{Class, Tuple};

const PILOTS: usize = 6;
/// How many of the pilots are put together with the modes.
const CHIEF_PILOTS: usize = 3;
const MODES: usize = 16;
const MAX_FLAG_VALUES: u32 = 32;
/// A mode changes less often than once in this many steps.
const STEPS_PER_MODE_CHANGE: u64 = 40;
/// A clock differs in fewer than one in this many comparisons. What has momentum differs in few more.
const HEEDLESS: u32 = 5;
/// A copy of the buttons, even one that remembers eight polls, is steady after this many.
pub(crate) const POLLS_TO_SETTLE: u32 = 9;

#[derive(Default)]
pub(crate) struct Census {
    bytes: BTreeMap<u16, Habits>,
    carried: FxHashSet<u16>,
    steady_values: FxHashMap<(u16, Held), u8>,
    pilots: Vec<u16>,
    /// The comparisons of tries so far.
    comparisons: u32,
    pub roles: Roles,
}

/// What a try goes by.
#[derive(Default)]
pub(crate) struct Roles {
    noise: FxHashSet<u16>,
    /// Of each byte's values, unless it is a flag.
    classes: FxHashMap<u16, Class>,
    echoes: FxHashSet<u16>,
    pub tuples: Vec<(Tuple, Class)>,
    /// The value that each mode begins with. A tuple adds nothing while its mode has that.
    pub first_values: FxHashMap<u16, u8>,
    /// Positions in `tuples`, by the address of each byte in them.
    pub tuples_with: FxHashMap<u16, Vec<usize>>,
    /// The pilots and the modes: what a player would call the state of the game.
    pub telling: Vec<u16>,
}

/// What some tries saw.
#[derive(Default)]
pub(crate) struct Survey {
    pub carried: Vec<u16>,
    /// Each as an address, its old value, its new one and what was held.
    pub changes: Vec<(u16, u8, u8, Held)>,
    /// Bytes that were stored while the buttons had long been the same.
    pub steady: Vec<(u16, Held, u8)>,
    /// Those of them that changed then, as no copy of the buttons would.
    pub restless: Vec<u16>,
    /// For two tries from one spot, the bytes that changed, and whether they did so differently.
    pub comparisons: Vec<Vec<(u16, bool)>>,
}

#[derive(Default)]
struct Habits {
    values: [u64; 4],
    first_value: Option<u8>,
    changes: u32,
    /// The last few amounts by which it changed, and how often it changed by another.
    strides: [u8; 6],
    leaps: u32,
    /// How often it changed by much, in whatever way.
    long_strides: u32,
    /// Where it last leapt to.
    landing: u8,
    /// By a hash of the buttons, whether it last went up.
    rises: u64,
    obeyed: u32,
    /// How often steady buttons gave it the value that they gave before, and how often another.
    echoes: u32,
    surprises: u32,
    late_changes: u64,
    /// The least and the most that steady buttons gave it.
    steady_range: Option<(u8, u8)>,
    compared: u32,
    differed: u32,
    /// A bit for each of the last comparisons in which it differed.
    differences: u128,
    last_comparison: u32,
}

impl Census {
    pub fn add(&mut self, survey: Survey) {
        self.carried.extend(survey.carried);
        for (address, old, new, held) in survey.changes {
            self.bytes.entry(address).or_default().change(old, new, held);
        }
        for (address, held, value) in survey.steady {
            let known = self.steady_values.insert((address, held), value);
            let habits = self.bytes.entry(address).or_default();
            let (least, most) = habits.steady_range.unwrap_or((value, value));
            habits.steady_range = Some((least.min(value), most.max(value)));
            habits.echoes += u32::from(known == Some(value));
            habits.surprises += u32::from(known.is_some_and(|known| known != value));
        }
        survey
            .restless
            .into_iter()
            .for_each(|it| self.bytes.entry(it).or_default().late_changes += 1);
        // Most keys do nothing, and beside those tries anything that moves would pass for a clock.
        let tells = |&(at, differs): &(u16, bool)| differs && self.roles.is_meaningful(at);
        for comparison in survey.comparisons.into_iter().filter(|it| it.iter().any(tells)) {
            self.comparisons += 1;
            for (address, differs) in comparison {
                let habits = self.bytes.entry(address).or_default();
                habits.differences = habits.differences_at(self.comparisons) | u128::from(differs);
                habits.last_comparison = self.comparisons;
                habits.compared += 1;
                habits.differed += u32::from(differs);
            }
        }
    }

    /// Gives out the roles anew, after this many steps in all.
    pub fn review(&mut self, steps: u64) {
        let mut roles = Roles::default();
        let mut steered = Vec::new();
        for (&address, habits) in &self.bytes {
            let is_carried = self.carried.contains(&address);
            if habits.is_random() || !is_carried && habits.changes > 50 {
                roles.noise.insert(address);
            } else if is_carried && habits.is_steered() {
                steered.push((address, habits));
            }
            if habits.is_an_echo() {
                roles.echoes.insert(address);
            }
            if habits.is_a_clock() || habits.is_an_echo() {
                roles.classes.insert(address, Class::Clock);
            } else if habits.distinct() > MAX_FLAG_VALUES {
                roles.classes.insert(address, Class::Value);
            }
        }
        let mut pilots = self.choose_pilots(&steered);
        steered.retain(|(address, habits)| {
            !pilots.iter().take(2).any(|pilot| pilot == address)
                && habits.distinct() <= MAX_FLAG_VALUES
                && u64::from(habits.changes) * STEPS_PER_MODE_CHANGE < steps
        });
        steered.sort_by_key(|(address, habits)| {
            (!self.roles.telling.contains(address), habits.changes)
        });
        let modes: Vec<_> = steered.iter().take(MODES).map(|(address, _)| *address).collect();
        pilots.retain(|pilot| !modes.contains(pilot));
        roles.add_tuples(&pilots, &modes, |address| self.bytes[&address].coarseness());
        roles
            .first_values
            .extend(modes.iter().filter_map(|it| Some((*it, self.bytes[it].first_value?))));
        roles.telling = [&pilots[..], &modes].concat();
        (self.pilots, self.roles) = (pilots, roles);
    }

    /// The most steered, without those that only follow another.
    fn choose_pilots(&self, steered: &[(u16, &Habits)]) -> Vec<u16> {
        let mut ranked = steered.to_vec();
        ranked.sort_by_key(|(address, habits)| {
            // Every change of pilots makes old places look new.
            let loyalty = if self.pilots.contains(address) { 3 } else { 2 };
            let breadth = habits.distinct().ilog2().min(7);
            let busyness = u64::from(habits.differed) * u64::from(habits.changes.isqrt().isqrt());
            let obedience = habits.obedience().saturating_sub(7).pow(2);
            let originality = if habits.is_mostly_an_echo() { 1 } else { 8 };
            // The low byte of a position wraps all the time.
            let smoothness = if habits.long_strides > habits.changes / 3 { 1 } else { 8 };
            let fitness = breadth * breadth * loyalty * originality * smoothness;
            Reverse(busyness * obedience * u64::from(fitness))
        });
        let mut chosen: Vec<(u16, &Habits)> = Vec::new();
        for (address, habits) in ranked {
            let follows = |(_, other): &(u16, &Habits)| habits.follows(other, self.comparisons);
            if chosen.len() < PILOTS && !chosen.iter().any(follows) {
                chosen.push((address, habits));
            }
        }
        chosen.into_iter().map(|(address, _)| address).collect()
    }
}

impl Roles {
    pub fn is_noise(&self, address: u16) -> bool {
        self.noise.contains(&address)
    }

    pub fn is_meaningful(&self, address: u16) -> bool {
        !self.is_noise(address) && !self.echoes.contains(&address)
    }

    pub fn class_of_value(&self, address: u16) -> Class {
        self.classes.get(&address).copied().unwrap_or(Class::Flag)
    }

    /// The likeliest come first.
    fn add_tuples(&mut self, pilots: &[u16], modes: &[u16], coarseness: impl Fn(u16) -> u8) {
        let rough = |addresses: &[u16]| tuple(addresses, &coarseness);
        let chief = &pilots[..pilots.len().min(CHIEF_PILOTS)];
        for pair in pairs(pilots) {
            self.tuples.push((rough(&pair), Class::Place));
            if rough(&pair) != tuple(&pair, |_| 0) {
                self.tuples.push((tuple(&pair, |_| 0), Class::Detail));
            }
        }
        for pair in pairs(chief) {
            let with = |third: &u16| rough(&[pair[0], pair[1], *third]);
            self.tuples.extend(modes.iter().map(|mode| (with(mode), Class::PlaceInMode)));
            let lesser = pilots.iter().skip_while(|it| **it != pair[1]).skip(1);
            self.tuples.extend(lesser.map(|third| (with(third), Class::Detail)));
        }
        let with_modes = chief.iter().flat_map(|pilot| modes.iter().map(|mode| [*pilot, *mode]));
        let pairs = with_modes.chain(pairs(modes));
        self.tuples.extend(pairs.map(|pair| (rough(&pair), Class::PlaceInMode)));
        for (index, (tuple, _)) in self.tuples.iter().enumerate() {
            tuple.addresses().for_each(|it| self.tuples_with.entry(it).or_default().push(index));
        }
    }
}

fn tuple(addresses: &[u16], coarseness: impl Fn(u16) -> u8) -> Tuple {
    let mut bytes = [0, 1, 2].map(|index| addresses.get(index).map(|&it| (it, coarseness(it))));
    bytes.sort_unstable();
    Tuple(bytes)
}

/// Those of the first few come first.
fn pairs(addresses: &[u16]) -> impl Iterator<Item = [u16; 2]> {
    let numbered = addresses.iter().enumerate();
    numbered.flat_map(|(index, &later)| addresses[..index].iter().map(move |&it| [it, later]))
}

impl Habits {
    fn change(&mut self, old: u8, new: u8, held: Held) {
        [old, new].into_iter().for_each(|it| self.values[usize::from(it / 64)] |= 1 << (it % 64));
        self.first_value.get_or_insert(old);
        let stride = new.wrapping_sub(old);
        let (bit, rises) = (1 << held.digest(), stride.cast_signed() > 0);
        self.obeyed = self.obeyed.saturating_add(((self.rises & bit != 0) == rises).into());
        self.rises = self.rises & !bit | if rises { bit } else { 0 };
        self.changes = self.changes.saturating_add(1);
        self.long_strides = self.long_strides.saturating_add((old.abs_diff(new) > 16).into());
        let known = self.strides.iter().position(|known| *known == stride);
        let is_far = known.is_none() && stride.cast_signed().unsigned_abs() > 8;
        // Being sent back to the start is no sign of chance.
        if is_far && std::mem::replace(&mut self.landing, new) == new {
            return;
        }
        self.strides[..=known.unwrap_or(5)].rotate_right(1);
        self.strides[0] = stride;
        self.leaps = self.leaps.saturating_add(is_far.into());
    }

    fn distinct(&self) -> u32 {
        self.values.iter().map(|bits| bits.count_ones()).sum::<u32>().max(1)
    }

    fn is_random(&self) -> bool {
        self.distinct() > 48 && self.leaps > self.changes / 2
    }

    fn is_an_echo(&self) -> bool {
        self.is_mostly_an_echo() && self.surprises == 0
    }

    fn is_mostly_an_echo(&self) -> bool {
        let varies = self.steady_range.is_some_and(|(least, most)| least < most);
        varies
            && 64 * self.late_changes <= self.changes.into()
            && self.echoes >= 8 * self.surprises.max(1)
            && self.differed >= 8
    }

    fn is_a_clock(&self) -> bool {
        self.compared >= 16 && self.differed < self.compared / HEEDLESS
    }

    fn is_steered(&self) -> bool {
        self.differed > 0 && self.differed >= self.compared / HEEDLESS && !self.is_an_echo()
    }

    /// Out of 16, how often a change goes the way that the last one did under the same buttons. What
    /// only follows a random seed gets 8.
    fn obedience(&self) -> u64 {
        (16 * (u64::from(self.obeyed) + 1) / (u64::from(self.changes) + 1)).min(16)
    }

    /// A copy changes as often as its original. A speed differs when its position does, but is no copy.
    fn follows(&self, other: &Self, comparison: u32) -> bool {
        let [own, others] = [self, other].map(|it| it.differences_at(comparison));
        let (either, one) = ((own | others).count_ones(), (own ^ others).count_ones());
        either >= 24
            && 32 * one <= either
            && self.changes.abs_diff(other.changes) <= self.changes / 8
    }

    fn differences_at(&self, comparison: u32) -> u128 {
        self.differences.checked_shl(comparison - self.last_comparison).unwrap_or(0)
    }

    /// How many low bits a rough view leaves out.
    fn coarseness(&self) -> u8 {
        if self.distinct() > 40 { 3 } else { 0 }
    }
}
