//! Puts a table of jumps in the place of a search that only compares one register with constants,
//! as a dense `case` does, where the table costs less.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Mnemonic::*;
use super::labels::label_positions;
use super::{
    Address, Flow, Interfaces, Item, Line, Operand, Register, Registers, Routine, Table, jumps,
};
use crate::symbols::{Immediate, Storage, Symbol, SymbolId, Symbols};

/// A search with fewer comparisons beats any table.
const FEWEST_COMPARISONS: usize = 4;
/// About as many lines as a branch reaches over. A further one takes a `jmp` too.
const REACH: usize = 60;

/// Where the search leaves one value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Outcome {
    position: usize,
    /// An instruction that leaves the flags as the search does, if the code there uses them.
    flags: Option<Item>,
}

/// Lines to put before, and in the place of, those at some positions.
#[derive(Default)]
struct Changes {
    before: FxHashMap<usize, Vec<Line>>,
    instead: FxHashMap<usize, Vec<Line>>,
    labels: FxHashMap<Outcome, SymbolId>,
}

struct Search {
    root: usize,
    register: Register,
    /// By value, with the cycles that it takes to get there.
    outcomes: Vec<(Outcome, f32)>,
    bytes: f32,
}

/// Gives the tables. The routine can then no longer be followed by a [`Flow`], so this comes last.
pub fn use_jump_tables(
    routine: &mut Routine,
    results: Registers,
    in_vblank: bool,
    symbols: &mut Symbols,
    interfaces: &Interfaces,
) -> Vec<Table> {
    let lines = &routine.lines;
    let (labels, mut live, mut searched) = (label_positions(lines), None, FxHashSet::default());
    let (mut changes, mut tables) = (Changes::default(), Vec::new());
    for root in 0..lines.len() {
        let Some((register, _)) = comparison(&lines[root]).filter(|_| !searched.contains(&root))
        else {
            continue;
        };
        let members = members(lines, &labels, root, register);
        searched.extend(members.iter().copied());
        if members.iter().filter(|&&at| comparison(&lines[at]).is_some()).count()
            < FEWEST_COMPARISONS
        {
            continue;
        }
        let live =
            live.get_or_insert_with(|| Flow { symbols, interfaces, results }.live_before(lines));
        let search = Search::of(lines, &labels, root, register, &members, live);
        if let Some(plan) = search.plan(lines, live) {
            tables.extend(search.write(&plan, lines[root], in_vblank, &mut changes, symbols));
        }
    }
    if !tables.is_empty() {
        let code = lines.iter().enumerate().flat_map(|(position, &line)| {
            let before = changes.before.remove(&position).unwrap_or_default();
            [before, changes.instead.remove(&position).unwrap_or_else(|| vec![line])].concat()
        });
        routine.lines = code.collect();
        let targets = Table::symbols_in(&tables);
        jumps::tidy(routine, symbols, |label| targets.contains(&label));
    }
    tables
}

fn comparison(line: &Line) -> Option<(Register, u8)> {
    let Item::Instruction(mnemonic, Operand::Immediate(Immediate::Number(number))) = line.item
    else {
        return None;
    };
    Some((Register::ALL.into_iter().find(|it| it.compare() == mnemonic)?, number))
}

/// The lines that can be reached from the root by comparing the register and going forwards.
fn members(
    lines: &[Line],
    labels: &FxHashMap<SymbolId, usize>,
    root: usize,
    register: Register,
) -> FxHashSet<usize> {
    let (mut members, mut pending) = (FxHashSet::default(), vec![root]);
    while let Some(at) = pending.pop() {
        let Some(line) = lines.get(at) else { continue };
        let target = line.target().and_then(|it| labels.get(&it).copied());
        let is_member = match line.mnemonic() {
            Some(Bcc | Bcs | Beq | Bne | Bmi | Bpl | Jmp) => target > Some(at),
            _ => line.label().is_some() || comparison(line).is_some_and(|it| it.0 == register),
        };
        if is_member && members.insert(at) {
            pending
                .extend(target.into_iter().chain((line.mnemonic() != Some(Jmp)).then_some(at + 1)));
        }
    }
    members
}

/// The values that a table is for, and the instructions that look one up.
struct Plan {
    first: u8,
    last: u8,
    index: Register,
    /// The register that carries the address.
    porter: Register,
    /// It is the one that was compared, and gets its value back.
    restores: bool,
    /// The one of the two that has to be kept in memory meanwhile.
    borrowed: Option<Register>,
}

impl Search {
    fn of(
        lines: &[Line],
        labels: &FxHashMap<SymbolId, usize>,
        root: usize,
        register: Register,
        members: &FxHashSet<usize>,
        live: &[Registers],
    ) -> Search {
        let is_far = |at: usize| {
            let line = &lines[at];
            line.mnemonic() != Some(Jmp) && line.target().is_some_and(|it| labels[&it] - at > REACH)
        };
        let follow = |value: u8| {
            let (mut position, mut cycles, mut last, mut key) = (root, 0.0, root, 0);
            while members.contains(&position) {
                let line = &lines[position];
                (last, key) = comparison(line).map_or((last, key), |it| (position, it.1));
                let is_taken = match line.mnemonic() {
                    Some(branch @ (Bcc | Bcs)) => (value >= key) == (branch == Bcs),
                    Some(branch @ (Beq | Bne)) => (value == key) == (branch == Beq),
                    Some(branch @ (Bmi | Bpl)) => {
                        (value.wrapping_sub(key) >= 0x80) == (branch == Bmi)
                    }
                    other => other == Some(Jmp),
                };
                cycles += match (line.label(), is_taken, is_far(position)) {
                    (Some(_), ..) => 0.0,
                    (_, true, true) => 5.0,
                    (_, false, false) => 2.0,
                    _ => 3.0,
                };
                position =
                    line.target().filter(|_| is_taken).map_or(position + 1, |it| labels[&it]);
            }
            let carry = Item::Instruction(if value >= key { Sec } else { Clc }, Operand::None);
            let flags =
                if live[position].overlaps(Registers::NZ) { lines[last].item } else { carry };
            (
                Outcome {
                    position,
                    flags: live[position].overlaps(Registers::FLAGS).then_some(flags),
                },
                cycles,
            )
        };
        let bytes = members.iter().map(|&at| match lines[at].mnemonic() {
            None => 0.0,
            Some(_) if is_far(at) => 5.0,
            Some(_) => 2.0,
        });
        Search { root, register, outcomes: (0..=u8::MAX).map(follow).collect(), bytes: bytes.sum() }
    }

    /// Gives nothing if the search costs less.
    fn plan(&self, lines: &[Line], live: &[Registers]) -> Option<Plan> {
        let outcomes = || self.outcomes.iter().map(|it| it.0);
        let (lowest, highest) = (self.outcomes[0].0, self.outcomes[0xFF].0);
        let last = outcomes().rposition(|it| it != highest)?;
        let below = outcomes().position(|it| it != lowest)?;
        // A test for the lowest values takes as much room as two entries.
        let first = if (3..=last).contains(&below) { below } else { 0 };
        let inside = &self.outcomes[first..=last];
        let mut kept: Registers = inside.iter().map(|it| live[it.0.position]).collect();
        kept = kept | kept.overlaps(Registers::NZ).then_some(self.register);
        let others = Register::ALL.into_iter().filter(|&it| it != self.register);
        let other = others.min_by_key(|&it| kept.overlaps(it))?;
        let (index, porter) = if self.register == Register::A {
            (other, Register::A)
        } else {
            (self.register, other)
        };
        let borrowed = kept.overlaps(other).then_some(other);
        let restores = porter == self.register && kept.overlaps(porter);
        // Each arm is taken to be as likely as any other.
        let mut seen = FxHashSet::default();
        let arms = Vec::from_iter(inside.iter().filter(|it| seen.insert(it.0)));
        let detours = arms.iter().filter(|it| it.0.flags.is_some()).count() as f32;
        let (tests, transfers) = (
            f32::from(1 + u8::from(first > 0)),
            f32::from(u8::from(index != self.register) + u8::from(restores)),
        );
        let stores = f32::from(borrowed.is_some());
        let bytes =
            13.0 + 4.0 * tests + transfers + 2.0 * inside.len() as f32 + detours + 4.0 * stores;
        let cycles =
            19.0 + 4.0 * tests + 2.0 * transfers + 2.0 * detours / arms.len() as f32 + 6.0 * stores;
        let search_cycles = arms.iter().map(|it| it.1).sum::<f32>() / arms.len() as f32;
        let is_cheaper = bytes - self.bytes < (search_cycles - cycles) * lines[self.root].weight;
        is_cheaper.then_some(Plan {
            first: first as u8,
            last: last as u8,
            index,
            porter,
            restores,
            borrowed,
        })
    }

    /// Gives the tables of the addresses' low and high bytes.
    fn write(
        &self,
        plan: &Plan,
        line: Line,
        in_vblank: bool,
        changes: &mut Changes,
        symbols: &mut Symbols,
    ) -> [Table; 2] {
        let mut way_for = |value: u8, symbols: &mut Symbols| {
            changes.way_to(self.outcomes[usize::from(value)].0, line, symbols)
        };
        let mut code = vec![
            line.with(self.register.compare(), plan.last + 1),
            line.with(Bcs, way_for(0xFF, symbols)),
        ];
        if plan.first > 0 {
            code.extend([
                line.with(self.register.compare(), plan.first),
                line.with(Bcc, way_for(0, symbols)),
            ]);
        }
        let arms = Vec::from_iter((plan.first..=plan.last).map(|value| way_for(value, symbols)));
        let halves =
            [("jumps_low", Immediate::Low as fn(_, _) -> _), ("jumps_high", Immediate::High)];
        let tables = halves.map(|(name, half)| Table {
            label: symbols.add(Symbol::new(name, Storage::Rom, arms.len() as u16)),
            bytes: arms.iter().map(|&arm| half(arm, 0)).collect(),
        });
        // The NMI may come between the stores and the jump, so it has an address of its own.
        // `jmp` misreads one that lies across two pages, which none in page zero does.
        let name = if in_vblank { "vblank_jump_address" } else { "jump_address" };
        let new = Symbol { zero_page: true, ..Symbol::new(name, Storage::Runtime, 3) };
        let address = symbols.find(name).unwrap_or_else(|| symbols.add(new));
        let transfer =
            |from: Register, to| from.transfer_to(to).map(|it| line.with(it, Operand::None));
        let shelf = Operand::at(address, 2, None);
        code.extend(plan.borrowed.map(|it| line.with(it.store(), shelf)));
        code.extend(transfer(self.register, plan.index));
        for (table, offset) in tables.iter().zip(0..) {
            let entry = Operand::at(table.label, -i16::from(plan.first), Some(plan.index));
            code.extend([
                line.with(plan.porter.load(), entry),
                line.with(plan.porter.store(), Operand::at(address, offset, None)),
            ]);
        }
        code.extend(transfer(plan.index, plan.porter).filter(|_| plan.restores));
        code.extend(plan.borrowed.map(|it| line.with(it.load(), shelf)));
        code.push(
            line.with(Jmp, Operand::Indirect(Address { symbol: address, offset: 0, index: None })),
        );
        changes.instead.insert(self.root, code);
        tables
    }
}

impl Changes {
    /// A label from which the code goes on as it would after the search.
    fn way_to(&mut self, outcome: Outcome, line: Line, symbols: &mut Symbols) -> SymbolId {
        if let Some(&label) = self.labels.get(&outcome) {
            return label;
        }
        let label = symbols.fresh_label();
        let code = match outcome.flags {
            None => vec![line.with_label(label)],
            Some(item) => {
                // The jump is for whatever ran on into the arm, which is usually gone.
                let arm = self.way_to(Outcome { flags: None, ..outcome }, line, symbols);
                vec![line.with(Jmp, arm), line.with_label(label), Line { item, ..line }]
            }
        };
        self.before.entry(outcome.position).or_default().splice(..0, code);
        *self.labels.entry(outcome).or_insert(label)
    }
}
