//! Before-and-after cases for the passes, read from `tests/passes/PASS.txt`.
//!
//! A case is `== what it shows`, the code before, `--`, and the code after. With no `--`, the pass
//! must leave the code alone. Names declare themselves: `t1` is a temporary, `l1` a jump target,
//! any other lower-case name a local, `Row…` an array of 8, `Page…` one of 256, `Shared…` a
//! variable that the NMI sees, `Port…` a hardware register, `ptr…` and `ptr…_high` a pointer,
//! and the rest are one-byte globals.

use std::fs;

use crate::symbols::{Storage, Symbol, SymbolId, Symbols};

pub fn check(pass: &str, run: impl Fn(&str) -> String) {
    let path = format!("{}/tests/passes/{pass}.txt", env!("CARGO_MANIFEST_DIR"));
    let text = fs::read_to_string(path).unwrap().replace('\r', "");
    let cases: Vec<&str> = text.split("== ").skip(1).collect();
    assert!(!cases.is_empty(), "{pass} has no cases");
    let words = |code: &str| code.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let failures = cases.into_iter().filter_map(|case| {
        let (title, code) = case.split_once('\n').unwrap();
        let (before, after) = code.split_once("--\n").unwrap_or((code, code));
        let actual = run(before);
        (words(&actual) != words(after)).then(|| format!("== {title}\n{after}but got\n{actual}\n"))
    });
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "in {pass}:\n{failures}");
}

/// The symbols of one case. Those that a pass adds are shown as `new1`, `new2` and so on.
#[derive(Default)]
pub struct CaseNames {
    pub symbols: Symbols,
    known: Vec<(String, SymbolId)>,
    added: usize,
}

impl CaseNames {
    pub fn code(&mut self, name: &str) -> SymbolId {
        self.declare(name, Storage::Rom)
    }

    pub fn data(&mut self, name: &str) -> SymbolId {
        let storage = match name {
            _ if name.starts_with("Port") => Storage::Fixed(0x4016),
            _ if name.starts_with(char::is_lowercase) => Storage::Local,
            _ => Storage::Global,
        };
        self.declare(name, storage)
    }

    fn declare(&mut self, name: &str, storage: Storage) -> SymbolId {
        if let Some((_, id)) = self.known.iter().find(|(known, _)| known == name) {
            return *id;
        }
        if name.starts_with("ptr") {
            let low = name.trim_end_matches("_high");
            let bytes = self.symbols.pointer(low).bytes();
            self.known.extend(bytes.map(|byte| (self.symbols[byte].name.clone(), byte)));
            return bytes[usize::from(name != low)];
        }
        let is_unnamed =
            name.strip_prefix(['t', 'l']).is_some_and(|rest| rest.parse::<u8>().is_ok());
        let sizes = [("Row", 8), ("Page", 256), ("", 1)];
        let (_, size) = sizes.into_iter().find(|(kind, _)| name.contains(kind)).unwrap();
        let mut symbol = Symbol::new(if is_unnamed { "" } else { name }, storage, size);
        symbol.volatile |= name.starts_with("Shared");
        self.known.push_mut((name.to_owned(), self.symbols.add(symbol))).1
    }

    pub fn show(&mut self, id: SymbolId) -> String {
        if let Some((name, _)) = self.known.iter().find(|(_, known)| *known == id) {
            return name.clone();
        }
        if !self.symbols[id].name.is_empty() {
            return self.symbols[id].name.clone();
        }
        self.added += 1;
        self.known.push_mut((format!("new{}", self.added), id)).0.clone()
    }

    /// Reads `Name`, `Name+2` or `Name-1`.
    pub fn sum(&mut self, text: &str) -> (SymbolId, i16) {
        let (name, offset) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
        (self.data(name), offset.parse().unwrap_or(0))
    }

    pub fn show_sum(&mut self, symbol: SymbolId, offset: i16) -> String {
        let name = self.show(symbol);
        if offset == 0 { name } else { format!("{name}{offset:+}") }
    }
}
