//! Reads the runtime's ca65 source into routines, tables and variables. It knows only as much
//! of ca65 as those files use. They are our own, so a mistake in one is a panic.

mod expression;
mod instruction;

use rustc_hash::FxHashMap;

use crate::m6502::{Item, Line, Routine, Table};
use crate::symbols::{Immediate, Origin, Storage, Symbol, SymbolId, Symbols};

/// The labels that compiled code defines.
const ENTRY_POINTS: [&str; 4] = ["main", "update", "vblank", "after_vblank"];

/// What the source may `.import` or `.incbin`.
#[derive(Default)]
pub struct Imports {
    constants: Vec<(&'static str, i32)>,
    tables: Vec<(&'static str, u8, Vec<Immediate>)>,
    files: FxHashMap<&'static str, Vec<u8>>,
    data: Vec<Table>,
}

impl Imports {
    pub fn flag(&mut self, name: &'static str, value: bool) {
        self.constants.push((name, value.into()));
    }

    pub fn number(&mut self, name: &'static str, value: usize) {
        self.constants.push((name, value as i32));
    }

    pub fn bytes(&mut self, name: &'static str, bytes: impl IntoIterator<Item = u8>) {
        self.table(name, 0, bytes.into_iter().map(Immediate::Number));
    }

    /// A table whose first entry is read with the index `first`.
    pub fn table(
        &mut self,
        name: &'static str,
        first: u8,
        entries: impl IntoIterator<Item = Immediate>,
    ) {
        self.tables.push((name, first, entries.into_iter().collect()));
    }

    /// Two tables, of the low and the high bytes of addresses so far from `base`.
    pub fn pointers(&mut self, names: [&'static str; 2], first: u8, base: SymbolId, at: &[i16]) {
        self.table(names[0], first, at.iter().map(|&offset| Immediate::Low(base, offset)));
        self.table(names[1], first, at.iter().map(|&offset| Immediate::High(base, offset)));
    }

    /// Bytes that the source reaches only through a pointer.
    pub fn data(&mut self, label: SymbolId, bytes: Vec<u8>) {
        self.data.push(Table { label, bytes: bytes.into_iter().map(Immediate::Number).collect() });
    }

    pub fn file(&mut self, name: &'static str, bytes: &[u8]) {
        self.files.insert(name, bytes.to_vec());
    }
}

/// A number, or an address so far from a symbol.
#[derive(Clone, Copy)]
pub struct Term {
    pub symbol: Option<SymbolId>,
    pub value: i32,
}

impl Term {
    fn number(value: i32) -> Term {
        Term { symbol: None, value }
    }

    fn at(symbol: SymbolId, value: i32) -> Term {
        Term { symbol: Some(symbol), value }
    }
}

/// The runtime as one program needs it.
#[derive(Default)]
pub struct Linked {
    pub routines: Vec<Routine>,
    pub tables: Vec<Table>,
    pub names: FxHashMap<&'static str, Term>,
}

/// Reads the file at `path`, and all that it includes.
pub fn link(path: &str, imports: Imports, symbols: &mut Symbols) -> Linked {
    let mut linker = Linker {
        symbols,
        linked: Linked::default(),
        files: imports.files,
        uniform: FxHashMap::default(),
        local_labels: FxHashMap::default(),
        fixed: FxHashMap::default(),
        segment: "CODE",
        routine: None,
        table: None,
    };
    linker.linked.names.extend(imports.constants.iter().map(|&(n, v)| (n, Term::number(v))));
    for (name, first, bytes) in imports.tables {
        let label = linker.symbols.label(name);
        linker.linked.names.insert(name, Term::at(label, -i32::from(first)));
        if let [entry, rest @ ..] = &bytes[..]
            && rest.iter().all(|other| other == entry)
        {
            linker.uniform.insert(label, *entry);
        }
        linker.linked.tables.push(Table { label, bytes });
    }
    linker.linked.tables.extend(imports.data);
    linker.include(path);
    linker.close_table();
    linker.linked
}

struct Linker<'a> {
    symbols: &'a mut Symbols,
    linked: Linked,
    files: FxHashMap<&'static str, Vec<u8>>,
    /// The imported tables whose entries are all the same.
    uniform: FxHashMap<SymbolId, Immediate>,
    /// The `@` labels of the open routine.
    local_labels: FxHashMap<&'static str, SymbolId>,
    /// The constants that have been used as addresses.
    fixed: FxHashMap<&'static str, SymbolId>,
    segment: &'static str,
    routine: Option<Routine>,
    /// Data stays together until the next `.segment` or `.proc`.
    table: Option<Table>,
}

impl Linker<'_> {
    fn include(&mut self, path: &str) {
        let text = path.strip_prefix("framework/").and_then(retro_framework::file);
        let lines: Vec<_> = text
            .unwrap_or_else(|| panic!("the framework has no {path}"))
            .lines()
            .map(|line| line.split_once(';').map_or(line, |(code, _)| code).trim_ascii())
            .filter(|line| !line.is_empty())
            .collect();
        self.block(&lines);
    }

    fn block(&mut self, mut lines: &[&'static str]) {
        while let [line, rest @ ..] = lines {
            lines = rest;
            match split_word(line) {
                (".if" | ".elseif", condition) => {
                    let (arm, after) = split_arm(lines);
                    lines = after;
                    if self.constant(condition) != 0 {
                        self.block(arm);
                        while !lines[0].starts_with(".endif") {
                            lines = split_arm(&lines[1..]).1;
                        }
                    }
                }
                (".else" | ".endif" | ".endrepeat" | ".import", _) => {}
                (".repeat", operands) => {
                    let (count, counter) = operands.split_once(", ").expect("a named counter");
                    let (body, after) = split_arm(lines);
                    lines = after;
                    for pass in 0..self.constant(count) {
                        self.linked.names.insert(counter, Term::number(pass));
                        self.block(body);
                    }
                }
                _ => self.statement(line),
            }
        }
    }

    fn statement(&mut self, line: &'static str) {
        let (word, rest) = split_word(line);
        if let Some(label) = word.strip_suffix(':') {
            return self.labelled(label, rest);
        }
        if let Some(definition) = rest.strip_prefix('=') {
            let term = self.evaluate(definition);
            self.linked.names.insert(word, term);
            return;
        }
        match word {
            "" => {}
            ".include" => self.include(rest.trim_matches('"')),
            ".segment" => {
                self.close_table();
                self.segment = rest.trim_matches('"');
            }
            ".proc" => {
                self.close_table();
                self.local_labels.clear();
                self.routine = Some(Routine { label: self.label(rest), lines: Vec::new() });
            }
            ".endproc" => self.linked.routines.extend(self.routine.take()),
            ".byte" => {
                let bytes: Vec<_> = rest.split(',').map(|byte| self.constant(byte) as u8).collect();
                self.data(bytes);
            }
            ".incbin" => self.data(self.files[rest.trim_matches('"')].clone()),
            _ => {
                let item = self.instruction(word, rest);
                self.push(item);
            }
        }
    }

    fn labelled(&mut self, name: &'static str, rest: &'static str) {
        if let (".res", size) = split_word(rest) {
            return self.variable(name, size);
        }
        if self.routine.is_some() {
            let label = self.label(name);
            self.push(Item::Label(label));
        } else if let Some(table) = &self.table {
            self.linked.names.insert(name, Term::at(table.label, table.bytes.len() as i32));
        } else {
            self.table = Some(Table { label: self.label(name), bytes: Vec::new() });
        }
        self.statement(rest);
    }

    fn variable(&mut self, name: &'static str, size: &'static str) {
        let storage = if self.segment == "OAM" { Storage::Oam } else { Storage::Runtime };
        let mut symbol = Symbol::new(name, storage, self.constant(size) as u16);
        symbol.volatile = self.segment == "SHARED";
        symbol.zero_page = self.segment == "ZEROPAGE";
        let earlier = self.linked.names.insert(name, Term::at(self.symbols.add(symbol), 0));
        assert!(earlier.is_none(), "`{name}` is used before it is declared");
    }

    fn label(&mut self, name: &'static str) -> SymbolId {
        self.name(name).symbol.unwrap_or_else(|| panic!("`{name}` is a constant, not a label"))
    }

    /// A name that is not defined yet is taken for a label further on.
    fn name(&mut self, name: &'static str) -> Term {
        let symbols = &mut *self.symbols;
        if name.starts_with('@') {
            let label = self.local_labels.entry(name).or_insert_with(|| symbols.fresh_label());
            return Term::at(*label, 0);
        }
        *self.linked.names.entry(name).or_insert_with(|| {
            let label = match ENTRY_POINTS.contains(&name) {
                true => symbols.label(name),
                false => symbols.add(Symbol::new(name, Storage::Rom, 0)),
            };
            Term::at(label, 0)
        })
    }

    fn push(&mut self, item: Item) {
        let routine = self.routine.as_mut().expect("code is inside a .proc");
        let origin = Origin { routine: routine.label, line: 0 };
        routine.lines.push(Line { item, origin, weight: 1.0 });
    }

    fn data(&mut self, bytes: Vec<u8>) {
        let table = self.table.as_mut().expect("data follows a label");
        table.bytes.extend(bytes.into_iter().map(Immediate::Number));
    }

    fn close_table(&mut self) {
        self.linked.tables.extend(self.table.take());
    }
}

fn split_word(line: &'static str) -> (&'static str, &'static str) {
    line.split_once(' ').map_or((line, ""), |(word, rest)| (word, rest.trim_ascii_start()))
}

/// Splits before the line that ends this arm of an `.if`, or this body of a `.repeat`.
fn split_arm<'a>(lines: &'a [&'static str]) -> (&'a [&'static str], &'a [&'static str]) {
    let mut depth = 0;
    let end = lines.iter().position(|line| {
        match split_word(line).0 {
            ".if" | ".repeat" => depth += 1,
            ".else" | ".elseif" | ".endif" | ".endrepeat" if depth == 0 => return true,
            ".endif" | ".endrepeat" => depth -= 1,
            _ => {}
        }
        false
    });
    lines.split_at(end.expect("every .if and .repeat ends"))
}
