//! Runs each pass alone on its cases in `tests/passes/`. A routine is one line:
//!
//! ```text
//! name: lda Row+1,x; bne l1; jsr other; l1:; rts
//! ```

use super::*;
use crate::layout;
use crate::pass_cases::{CaseNames, check};

/// The first routine is the reset handler, and the NMI's too unless one is called `nmi`.
fn check_unit(pass: &str, run: impl Fn(&mut Unit, &mut Symbols)) {
    check(pass, |before| {
        let mut names = CaseNames::default();
        let routines: Vec<_> = before.trim().lines().map(|line| read(line, &mut names)).collect();
        let reset = routines[0].label;
        let nmi = names.symbols.find("nmi").unwrap_or(reset);
        let mut unit = Unit { routines, tables: Vec::new(), nmi, reset };
        run(&mut unit, &mut names.symbols);
        unit.routines.iter().map(|routine| show(routine, &mut names)).collect()
    });
}

/// The routine may call `keeps_x`, which takes A and changes A and Y.
fn check_routine(pass: &str, run: impl Fn(&mut Routine, &Flow)) {
    check_unit(pass, |unit, symbols| {
        let changes = Registers::ALL.without(Registers::X);
        let keeps_x = Interface { inputs: Registers::A, memory_inputs: Vec::new(), changes };
        let interfaces = [(symbols.label("keeps_x"), keeps_x)].into_iter().collect();
        run(
            &mut unit.routines[0],
            &Flow { symbols, interfaces: &interfaces, results: Registers::NONE },
        );
    });
}

fn sizes(unit: &Unit, symbols: &Symbols) -> impl Fn(Item) -> usize + use<> {
    let ram = layout::allocate(unit, &[], &Vec::new(), &[], symbols).ok().unwrap();
    move |item| ram.size_of(item)
}

#[test]
fn branches() {
    check_unit("branches", |unit, symbols| {
        let size_of = sizes(unit, symbols);
        let lines = place_code(std::mem::take(&mut unit.routines), &size_of, symbols);
        unit.routines.push(Routine { label: unit.reset, lines: lines[1..].to_vec() });
    });
}

#[test]
fn dead() {
    check_routine("dead_instructions", dead::run);
}

/// Here only size counts. Each table is shown after the code.
#[test]
fn dispatch() {
    check("dispatch", |before| {
        let mut names = CaseNames::default();
        let mut routine = read(before.trim(), &mut names);
        routine.lines.iter_mut().for_each(|line| line.weight = 0.0);
        let tables = use_jump_tables(
            &mut routine,
            Registers::NONE,
            false,
            &mut names.symbols,
            &Interfaces::default(),
        );
        let code = show(&routine, &mut names);
        let arms =
            tables.iter().take(1).flat_map(|table| &table.bytes).filter_map(|it| it.symbol());
        arms.fold(code, |text, arm| format!("{text} {}", names.show(arm))) + "\n"
    });
}

#[test]
fn interrupt() {
    check_unit("interrupt", save_registers);
}

#[test]
fn jumps() {
    check_unit("jumps", |unit, symbols| jumps::tidy(&mut unit.routines[0], symbols, |_| false));
}

#[test]
fn link() {
    check_unit("link", |unit, symbols| {
        drop_unreachable(unit, &[]);
        inline_single_calls(unit, &[], symbols);
    });
}

#[test]
fn outlining() {
    check_unit("outline", |unit, symbols| {
        let is_cold = |routine: &&mut Routine| symbols[routine.label].name == "cold";
        for routine in unit.routines.iter_mut().filter(is_cold) {
            routine.lines.iter_mut().for_each(|line| line.weight = 0.0);
        }
        outline(unit, &sizes(unit, symbols), symbols);
    });
}

#[test]
fn redundant() {
    check_routine("redundant", redundant::run);
}

#[test]
fn tails() {
    check_unit("tails", |unit, symbols| tails::merge(&mut unit.routines[0], symbols));
}

/// `nop*130` is that many of them.
fn read(text: &str, names: &mut CaseNames) -> Routine {
    let (name, code) = text.split_once(": ").unwrap();
    let label = names.code(name);
    let origin = Origin { routine: label, line: 1 };
    let lines = code.split(';').flat_map(|text| {
        let (text, count) = text.trim().split_once('*').unwrap_or((text.trim(), "1"));
        vec![Line { item: read_item(text, names), origin, weight: 1.0 }; count.parse().unwrap()]
    });
    Routine { label, lines: lines.collect() }
}

fn read_item(text: &str, names: &mut CaseNames) -> Item {
    match (text, text.strip_suffix(':')) {
        ("save", _) => return Item::Placeholder(Placeholder::SaveRegisters),
        ("restore", _) => return Item::Placeholder(Placeholder::RestoreRegisters),
        (_, Some(label)) => return Item::Label(names.code(label)),
        _ => {}
    }
    let (mnemonic, operand) = text.split_once(' ').unwrap_or((text, ""));
    let mnemonic: Mnemonic = mnemonic.parse().unwrap();
    let operand = match (operand.strip_prefix('#'), operand.split_once(',')) {
        _ if operand.is_empty() => Operand::None,
        _ if mnemonic.takes_label() => names.code(operand).into(),
        (Some(number), _) => number.parse::<u8>().unwrap().into(),
        (None, indexed) => {
            let (symbol, offset) = names.sum(indexed.map_or(operand, |(base, _)| base));
            let index =
                indexed.map(|(_, index)| if index == "x" { Register::X } else { Register::Y });
            Operand::Memory(Address { symbol, offset, index })
        }
    };
    Item::Instruction(mnemonic, operand)
}

pub fn show(routine: &Routine, names: &mut CaseNames) -> String {
    let both_nops =
        |one: &Line, next: &Line| [one, next].map(Line::mnemonic) == [Some(Mnemonic::Nop); 2];
    let items = routine.lines.chunk_by(both_nops).map(|run| match run[0].item {
        _ if run.len() > 1 => format!("nop*{}", run.len()),
        Item::Label(label) => names.show(label) + ":",
        Item::Placeholder(placeholder) => format!("{placeholder:?}"),
        Item::Instruction(mnemonic, operand) => {
            let operand = match operand {
                Operand::Immediate(Immediate::Number(number)) => format!(" #{number}"),
                Operand::Memory(Address { symbol, offset, index }) => {
                    let index = index.map(|register| format!(",{register:?}").to_lowercase());
                    format!(" {}{}", names.show_sum(symbol, offset), index.unwrap_or_default())
                }
                Operand::Indirect(Address { symbol, index: None, .. }) => {
                    format!(" ({})", names.show(symbol))
                }
                Operand::Indirect(address) => format!(" ({}),y", names.show(address.symbol)),
                _ => String::new(),
            };
            format!("{}{operand}", <&str>::from(mnemonic))
        }
    });
    let code = items.collect::<Vec<_>>().join("; ");
    format!("{}: {code}\n", names.show(routine.label))
}
