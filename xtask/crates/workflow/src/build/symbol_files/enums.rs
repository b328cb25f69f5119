//! The variables in asm6f's `.mlb`. It loses the address of each label between `enum` and `ende`,
//! and lists that label in the ROM, wherever the output had got to.

use std::collections::{HashMap, HashSet};

use crate::Diagnostic;
use crate::artifact::{Definition, Symbols};
use crate::build::includes::SourceFile;
use crate::build::tokens::{Dialect, tokens};
use crate::manifest::extension;

/// Mesen allows one name to a place, and code seldom has more than a few.
const MAX_NAMES_OF_A_PLACE: usize = 3;

/// Takes those labels out, and warns if that leaves some name with no address.
pub(in crate::build) fn drop_misplaced(
    symbols: &mut Symbols,
    sources: &[SourceFile],
) -> Option<Diagnostic> {
    let in_rom = |each: &Definition| {
        let origin = each.origin.as_ref()?;
        each.symbol.file_offset.filter(|_| extension(origin.file.as_str()) == "mlb")
    };
    let is_in_ram = |name: &str| symbols.definitions(name).iter().any(|it| it.symbol.value < 0x800);
    let mut places = HashMap::<_, Vec<_>>::new();
    for (name, each) in symbols.all() {
        in_rom(each).into_iter().for_each(|offset| places.entry(offset).or_default().push(name));
    }
    let declared = if places.is_empty() { HashSet::new() } else { enum_labels(sources) };
    let mut misplaced = HashSet::new();
    for names in places.values() {
        let known: Vec<_> =
            names.iter().filter(|it| declared.contains(**it) || is_in_ram(it)).collect();
        // With no other witness, a variable cannot be told from the label that it is listed beside.
        match known.is_empty() && names.len() > MAX_NAMES_OF_A_PLACE {
            true => misplaced.extend(names.iter().copied()),
            false => misplaced.extend(known.into_iter().copied()),
        }
    }
    misplaced.iter().next()?;
    let lost = misplaced.iter().filter(|name| !is_in_ram(name)).min();
    let warning = lost.map(|name| {
        Diagnostic::warning(format!(
            "the .mlb lists variables in the ROM, so names such as `{name}` are left out"
        ))
        .with_help("asm6f writes them rightly with `-n`; name its .nl files in `symbols`")
    });
    let mut kept = Symbols::default();
    for (name, each) in
        symbols.all().filter(|(name, it)| !misplaced.contains(name) || in_rom(it).is_none())
    {
        kept.define(name, each.symbol, each.origin.clone());
    }
    *symbols = kept;
    warning
}

fn enum_labels(sources: &[SourceFile]) -> HashSet<&str> {
    let (mut labels, mut in_enum) = (HashSet::new(), false);
    for line in sources.iter().flat_map(|file| file.text.lines()) {
        match tokens(line, Dialect::Ca65).first() {
            Some(word) if word.is(&["enum", ".enum"]) => in_enum = true,
            Some(word) if word.is(&["ende", ".ende", ".endenum"]) => in_enum = false,
            Some(word) if in_enum => _ = labels.insert(word.text),
            _ => {}
        }
    }
    labels
}
