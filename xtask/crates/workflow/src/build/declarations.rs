//! What the source declares at each label: how many bytes, and how many of them make one value.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{
    describe::DebugInfo,
    includes::SourceFile,
    tokens::{Dialect, Token, number, tokens},
};
use crate::artifact::{Symbol, SymbolKind, Symbols};

/// What a directive makes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Data {
    /// Values of this many bytes each.
    Values(u32),
    /// Words with their high byte first.
    BigEndianWords,
    /// Room, with nothing to say how it is divided.
    Reservation,
}

const DIRECTIVES: &[(Data, &[&str])] = &[
    (Data::Values(1), &["db", "defb", "defm", "dm", "dz", "dc", "byte", "byt", "asciiz", "incbin"]),
    (Data::Values(1), &["lobytes", "hibytes", "bankbytes"]),
    (Data::Values(2), &["dw", "defw", "word", "addr", "dsw"]),
    (Data::BigEndianWords, &["dbyt"]),
    (Data::Values(3), &["d24", "faraddr"]),
    (Data::Values(4), &["dd", "defd", "dword"]),
    (Data::Reservation, &["ds", "defs", "res", "block", "tag", "dsb", "rs"]),
];

/// A declaration as the text has it. Its size is unknown where that takes arithmetic.
type Written = (Data, Option<u32>);

/// Whether a line of assembly is a directive that makes data.
pub(crate) fn declares_data(line: &str) -> bool {
    Data::on_line(line).is_some()
}

/// For the linked assembler, whose records give the line at each label that has bytes.
pub(super) fn from_records(info: &mut DebugInfo) {
    let texts: Vec<Vec<_>> = info.files.iter().map(|file| file.text.lines().collect()).collect();
    let lines: HashMap<_, _> =
        info.lines.iter().map(|line| ((line.address, line.file_offset), line)).collect();
    let code = info.instructions.iter().flatten().map(|each| (each.address, each.length.into()));
    let code: HashSet<(u16, u32)> = code.collect();
    let mut reserved = BTreeSet::new();
    for (_, symbol) in info.symbols.labels_mut() {
        let address = symbol.value as u16;
        let Some(line) = lines.get(&(address, symbol.file_offset)) else {
            reserved.extend(symbol.file_offset.is_none().then_some(u32::from(address)));
            continue;
        };
        let file = texts.get(line.file as usize);
        let text = file.and_then(|lines| lines.get(line.line.wrapping_sub(1) as usize));
        // What is neither a directive nor code is a macro that makes data.
        let otherwise = (!code.contains(&(address, line.length))).then_some(Data::Reservation);
        if let Some(data) = text.and_then(|text| Data::on_line(text)).or(otherwise) {
            data.declare(symbol, line.length);
        }
    }
    if reserved.is_empty() {
        return;
    }
    // RAM has no lines. What the text does not size runs to the next label.
    let written = scan(&info.files, &info.symbols);
    let in_ram = info.segments.iter().filter(|segment| segment.file_offset.is_none());
    for (name, symbol) in info.symbols.labels_mut() {
        let start = symbol.value as u32;
        let mut ranges = in_ram.clone().map(|segment| segment.range());
        let home = ranges.find(|range| range.contains(&start) && symbol.file_offset.is_none());
        let Some(home) = home else { continue };
        let room = reserved.range(start + 1..home.end).next().unwrap_or(&home.end) - start;
        let (data, size) =
            written.get(name).copied().flatten().unwrap_or((Data::Reservation, None));
        data.declare(symbol, size.filter(|size| (1..=room).contains(size)).unwrap_or(room));
    }
}

/// For a tool that tells only addresses. A label that is declared twice is left as it is.
pub(super) fn from_text(symbols: &mut Symbols, files: &[SourceFile]) {
    let written = scan(files, symbols);
    for (name, symbol) in symbols.labels_mut().filter(|(_, symbol)| symbol.size.is_none()) {
        match written.get(name).copied().flatten() {
            Some((data, Some(size))) => data.declare(symbol, size),
            // It is too long or too short to tell, so no single number may stand for it.
            Some((Data::Reservation, None)) => symbol.width = u32::MAX,
            _ => {}
        }
    }
}

/// The declaration after each label, under the name that its scopes or modules give it.
fn scan(files: &[SourceFile], symbols: &Symbols) -> HashMap<String, Option<Written>> {
    let mut found = HashMap::new();
    for file in files {
        let (mut scopes, mut labels) = (Vec::<String>::new(), Vec::new());
        for line in file.text.lines() {
            let tokens = tokens(line, Dialect::Ca65);
            let (label, statement) = split_label(&tokens);
            labels.extend(label.map(|label| scopes.concat() + label));
            let Some((first, operands)) = statement.split_first() else { continue };
            let name = operands.first().map_or("", |name| name.text);
            if first.is(&[".proc", ".scope"]) {
                scopes.push(if name.is_empty() { String::new() } else { format!("{name}::") });
            } else if first.is(&["module"]) {
                scopes.push(format!("{name}."));
            } else if first.is(&[".endproc", ".endscope", "endmodule"]) {
                scopes.pop();
            }
            let written = Data::of(first).map(|data| (data, data.size(first, operands, symbols)));
            for label in labels.drain(..) {
                let known = found.entry(label).or_insert(written);
                known.take_if(|known| Some(*known) != written);
            }
        }
    }
    found
}

/// The Z80's assemblers need no colon after a label in the first column.
pub(super) fn split_label<'a, 't>(tokens: &'t [Token<'a>]) -> (Option<&'a str>, &'t [Token<'a>]) {
    match tokens {
        [label, Token { text: ":", .. }, rest @ ..] => (Some(label.text), rest),
        [Token { text: ":", .. }, rest @ ..] => (None, rest),
        [label, next, ..] if Data::of(next).is_some() && Data::of(label).is_none() => {
            (Some(label.text), &tokens[1..])
        }
        [label] if label.start == 0 && !label.text.starts_with('.') => (Some(label.text), &[]),
        _ => (None, tokens),
    }
}

impl Data {
    pub fn on_line(line: &str) -> Option<Self> {
        Self::of(split_label(&tokens(line, Dialect::Ca65)).1.first()?)
    }

    pub fn declare(self, symbol: &mut Symbol, size: u32) {
        if symbol.kind == SymbolKind::Label {
            symbol.size = Some(size);
            symbol.width = self.width().unwrap_or(size);
            symbol.is_big_endian = self == Self::BigEndianWords;
        }
    }

    /// The bytes in each value, if the directive tells.
    fn width(self) -> Option<u32> {
        match self {
            Self::Values(width) => Some(width),
            Self::BigEndianWords => Some(2),
            Self::Reservation => None,
        }
    }

    pub fn of(directive: &Token) -> Option<Self> {
        let word = Token { text: directive.text.trim_start_matches('.'), ..*directive };
        DIRECTIVES.iter().find(|(_, names)| word.is(names)).map(|(data, _)| *data)
    }

    fn size(self, directive: &Token, operands: &[Token], symbols: &Symbols) -> Option<u32> {
        let mut operands = operands.split(|token| token.text == ",");
        match self.width() {
            Some(_) if directive.is(&["incbin", ".incbin"]) => None,
            // asm6 reserves words by their count.
            Some(width) if directive.is(&["dsw", ".dsw"]) => {
                let count = Self::Reservation.size(directive, operands.next()?, symbols);
                count.unwrap_or(1).checked_mul(width)
            }
            Some(width) => Some(
                operands
                    .map(|operand| match operand {
                        [text] if text.is_quoted() => text.text.len().saturating_sub(2) as u32,
                        _ => width,
                    })
                    .sum(),
            ),
            None => {
                let [count] = operands.next()? else { return None };
                let value = || Some(symbols.get(count.text)?.value);
                number(count.text).or_else(value)?.try_into().ok()
            }
        }
    }
}
