//! From a name in a manifest to what it means. A name with several meanings finds none of them.

use retro_prover::expr::Step;

use super::symbols::Definition;
use super::{Artifact, Constant, Extent, Symbol, SymbolKind, Type, Variable};
use crate::wording::at_most;
use crate::{Diagnostic, Language};

/// These tell a name in a Pascal source from a label of the same spelling in its assembly.
const PASCAL: &str = "pascal::";
const RUNTIME: &str = "runtime::";
/// Every program in C has the first, and every one in ZX BASIC the second.
const COMPILERS_LABELS: [&str; 2] = ["_main", "core.__START_PROGRAM"];
/// How many meanings of a name a message lists.
const SHOWN: usize = 8;

impl Artifact {
    /// A Pascal global (in any case), or the data at a symbol or at an address such as `$C300`.
    pub fn variable(&self, name: &str) -> Option<Variable> {
        if let Some(address) = written_address(name) {
            let address = address.try_into().ok()?;
            return Some(Variable { name: name.to_owned(), address, ty: Type::Untyped });
        }
        if self.is_ambiguous(name) {
            return None;
        }
        self.global(name).cloned().or_else(|| {
            let symbol = self.symbol(name)?;
            let ty = match symbol.width {
                _ if symbol.is_big_endian => Type::BigEndianWord,
                0 | 1 => Type::Untyped,
                width => Type::Wide(width.try_into().unwrap_or(u16::MAX)),
            };
            Some(Variable { name: name.to_owned(), address: symbol.value.try_into().ok()?, ty })
        })
    }

    /// The address of a symbol, or of a Pascal routine or global.
    pub fn address(&self, name: &str) -> Option<u16> {
        let routine = || self.routine(name).map(|routine| routine.address);
        self.variable(name).map(|variable| variable.address).or_else(routine)
    }

    /// The value of a Pascal enumeration's member, or of a constant.
    pub fn constant(&self, name: &str) -> Option<i64> {
        self.constants.iter().find_map(|constant| match constant {
            Constant::Number(known, value) if known.eq_ignore_ascii_case(name) => Some(*value),
            _ => None,
        })
    }

    /// A Pascal constant that is an array, a record or a string, and its bytes.
    pub(crate) fn table(&self, name: &str) -> Option<(&Variable, &[u8])> {
        self.constants.iter().find_map(|constant| match constant {
            Constant::Table(table, bytes) if table.name.eq_ignore_ascii_case(name) => {
                Some((table, &bytes[..]))
            }
            _ => None,
        })
    }

    /// The value of a part of such a constant, if `name` is one.
    pub(crate) fn element(&self, name: &str, steps: &[Step]) -> Result<Option<i64>, Diagnostic> {
        let Some((table, bytes)) = self.table(name) else { return Ok(None) };
        let Variable { name, address, ty } = table.part(steps)?;
        match ty.is_number() {
            true => Ok(Some(ty.read(&bytes[address.into()..][..ty.size().into()]))),
            false => Err(Diagnostic::error(format!("`{name}` is several values: name one"))),
        }
    }

    /// The type of a part of a Pascal global or constant.
    pub(crate) fn type_at(&self, name: &str, steps: &[Step]) -> Option<Type> {
        let whole = self.global(name).or_else(|| Some(self.table(name)?.0))?;
        Some(whole.part(steps).ok()?.ty)
    }

    /// A Pascal routine that was inlined has several stretches; the callable one is preferred.
    pub(crate) fn routine(&self, name: &str) -> Option<&Extent> {
        if self.is_ambiguous(name) {
            return None;
        }
        self.pascal_routine(name).or_else(|| {
            let Some(symbol) = self.symbol(name) else {
                let any_case = self.language == Language::Pascal;
                let matches = |known: &str| any_case && known.eq_ignore_ascii_case(name);
                return self.routines.iter().find(|routine| matches(&routine.name));
            };
            self.routines.iter().find(|routine| {
                symbol.kind == SymbolKind::Label
                    && i64::from(routine.address) == symbol.value
                    && symbol.file_offset.is_none_or(|at| routine.file_offset == Some(at))
            })
        })
    }

    /// The error for a name that [`Self::address`] does not take: its meanings if it has several,
    /// or else the nearest name that has one.
    pub(crate) fn unknown_symbol(&self, name: &str) -> Diagnostic {
        if written_address(name).is_some() {
            return Diagnostic::error(format!("`{name}` is past the last address, $FFFF"));
        }
        let meanings = self.meanings(name);
        if let [(first, _), _, ..] = &meanings[..] {
            let lines = meanings.iter().map(|(name, place)| format!("`{name}` is {place}"));
            let (count, lines) = (meanings.len(), at_most(SHOWN, lines).join("\n"));
            return Diagnostic::error(format!("`{name}` has {count} addresses\n{lines}"))
                .with_help(format!("say which, as in `{first}`; a table's key then needs quotes"));
        }
        let error = Diagnostic::error(format!("`{}` has no symbol `{name}`", self.path));
        if self.symbols.is_empty() && self.language != Language::Basic {
            return error.with_help(
                "name its label or debug file with `symbols`, or give an address, as in `$0300`",
            );
        }
        let globals = self.variables.iter().map(|variable| variable.name.as_str());
        let routines = self.routines.iter().map(|routine| routine.name.as_str());
        let symbols = self.symbols.iter().map(|(name, _)| name);
        error.suggesting(name, globals.chain(routines).chain(symbols))
    }

    pub(crate) fn is_ambiguous(&self, name: &str) -> bool {
        self.meanings(name).len() > 1
    }

    pub(crate) fn symbol(&self, name: &str) -> Option<Symbol> {
        let plain = || self.symbols.get(name.strip_prefix(RUNTIME)?);
        let compiled = || self.symbols.get(&self.compiled_name(name)?);
        self.symbols.get(name).or_else(plain).or_else(compiled)
    }

    /// The label that a compiler of C or of ZX BASIC has made of a name: `_score` for `score`.
    pub(crate) fn compiled_name(&self, name: &str) -> Option<String> {
        let label = match name.rsplit_once("::") {
            Some((file, name)) => format!("{file}::_{name}"),
            None => format!("_{name}"),
        };
        let has = |name: &str| !self.symbols.definitions(name).is_empty();
        let is_compiled = || {
            COMPILERS_LABELS.into_iter().any(has)
                || self.files.iter().any(|file| file.extension() == Some("c"))
        };
        ((has(&label) || self.symbols.get(&label).is_some()) && is_compiled()).then_some(label)
    }

    pub(crate) fn global(&self, name: &str) -> Option<&Variable> {
        self.globals(name).next()
    }

    /// Pascal allows one at most, but an image's labels can differ only in case.
    fn globals(&self, name: &str) -> impl Iterator<Item = &Variable> {
        let name = name.strip_prefix(PASCAL).unwrap_or(name);
        let exact = self.variables.iter().find(|each| each.name == name);
        let others = if exact.is_some() { &[] } else { self.variables.as_slice() };
        exact.into_iter().chain(others.iter().filter(|each| each.name.eq_ignore_ascii_case(name)))
    }

    fn pascal_routine(&self, name: &str) -> Option<&Extent> {
        let name = name.strip_prefix(PASCAL).unwrap_or(name);
        let routines = if self.language == Language::Pascal { &self.routines[..] } else { &[] };
        // The runtime's routines are named after their labels, and have no lines of Pascal.
        let is_pascal = |routine: &&Extent| {
            self.symbols.get(&routine.name).is_none()
                || routine.signature.is_some()
                || self.line_at(routine.location()).is_some()
        };
        let named = routines.iter().filter(|routine| routine.name.eq_ignore_ascii_case(name));
        named.filter(is_pascal).min_by_key(|routine| routine.signature.is_none())
    }

    /// For a name with several addresses, the way to write each and where it is.
    fn meanings(&self, name: &str) -> Vec<(String, String)> {
        let globals = self.globals(name).map(|global| (&global.name, global.address, "variable"));
        // The main block goes by the program's name, which a global may have too.
        let routine = self.pascal_routine(name).filter(|_| self.global(name).is_none());
        let routine = routine.map(|it| (&it.name, it.address, "routine"));
        let pascal: Vec<_> = globals.chain(routine).collect();
        // Only a label competes with a Pascal name: the runtime's constants are its own business.
        let competes = |each: &&Definition| {
            pascal.iter().all(|(_, address, _)| {
                each.symbol.kind == SymbolKind::Label && i64::from(*address) != each.symbol.value
            })
        };
        let symbols: Vec<_> = self.symbols.definitions(name).iter().filter(competes).collect();
        // An assembly routine often has both names, for one address.
        let label = self.compiled_name(name).unwrap_or_default();
        let compiled = self
            .symbols
            .definitions(&label)
            .iter()
            .filter(|each| symbols.iter().all(|other| other.symbol.value != each.symbol.value));
        let compiled: Vec<_> = compiled.collect();
        if pascal.len() + symbols.len() + compiled.len() < 2 {
            return Vec::new();
        }
        let pascal = pascal.iter().map(|(name, address, kind)| {
            (format!("{PASCAL}{name}"), format!("${address:04X}, the Pascal {kind}"))
        });
        let in_runtime = format!("{RUNTIME}{name}");
        let compiled = compiled.into_iter().map(|each| (each, &label));
        let symbols = compiled.chain(symbols.into_iter().map(|each| (each, &in_runtime)));
        let symbols = symbols.map(|(Definition { symbol, origin, qualified }, otherwise)| {
            let source = origin.as_ref().map(|origin| format!(", from {origin}"));
            let place = format!("${:04X}{}", symbol.value, source.unwrap_or_default());
            (qualified.clone().unwrap_or_else(|| otherwise.clone()), place)
        });
        pascal.chain(symbols).collect()
    }
}

/// `$C300`, `0xC300` or `49920`.
fn written_address(name: &str) -> Option<u64> {
    let hex = ["$", "0x", "0X"].into_iter().find_map(|prefix| name.strip_prefix(prefix));
    let (digits, radix) = hex.map_or((name, 10), |digits| (digits, 16));
    let is_number = digits.starts_with(|first: char| first.is_digit(radix));
    is_number.then(|| u64::from_str_radix(&digits.replace('_', ""), radix).ok()).flatten()
}
