//! The directives that the library lacks or misreads.

use super::layout::marked_origin;
use super::{OURS, Restater, lacks, statements::Statement};
use crate::Diagnostic;
use crate::build::tokens::{Dialect, Token, bracketed, number, text_of, tokens};
use crate::manifest::extension;

/// Defined once `opt --syntax=a` has made `sub a,b` one instruction. The library follows it, since
/// files are not restated in the order of their lines.
pub(super) const COMMA_KEEPS_ONE: &str = "retro__syntax_a";
/// The letters of `--syntax` that only change what is an error or a warning, and that one.
const HARMLESS_SYNTAX: &str = "abfFilLwW";

/// Directives that page, relocate, write files or change the syntax, by how their names start.
const LACKED: &[&str] = &["save", "relocate_", "empty"];
const ALSO_LACKED: &[&str] = &[
    "page",
    "slot",
    "mmu",
    "disp",
    "phase",
    "textarea",
    "lua",
    "ifused",
    "ifnused",
    "while",
    "includelua",
    "encoding",
    "output",
    "tapout",
    "hexout",
    "fpos",
    "size",
    "shellexec",
    "defdevice",
    "inchob",
    "inctrd",
];
/// Directives that only serve debuggers.
const IGNORED: &[&str] =
    &["sldopt", "cspectmap", "labelslist", "bplist", "setbp", "setbreakpoint", "export", "display"];

impl Restater {
    /// `None` if the statement is no directive, or needs no change.
    pub(super) fn directive(
        &mut self,
        statement: &Statement,
    ) -> Result<Option<String>, Diagnostic> {
        let (name, operands, rest) = (statement.name(), statement.operands(), statement.rest());
        let has_here = statement.tokens().iter().any(|it| it.text == "$");
        let refusal = || lacks(&statement.text);
        self.in_struct = name == "struct" || self.in_struct && name != "ends";
        let restated = match (name.as_str(), &operands[..]) {
            ("=" | "defl", _) => format!("equ {rest}"),
            ("macro", _) => return self.open_macro(statement).map(|()| None),
            ("endm", _) => return Ok(self.parameters.take().and(None)),
            ("define", _) => {
                let (word, value) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
                self.defines.insert(word.into(), value.trim().into());
                return Ok(None);
            }
            ("dd" | "defd", _) if self.in_struct => format!("dword {rest}"),
            ("binary" | "insert", _) => format!("incbin {rest}"),
            ("include" | "incbin", [file, ..]) if file.starts_with('<') => return Err(refusal()),
            ("if" | "ifn" | "dup" | "rept", _) => {
                let restated = self.with_constant(statement);
                self.open_repeats += usize::from(!name.starts_with("if"));
                return Ok(restated);
            }
            // sjasmplus fills with the whole string.
            ("ds" | "defs" | "block", [_, fill])
                if fill.starts_with(['"', '\'']) && fill.len() > 3 =>
            {
                return Err(refusal());
            }
            ("bit" | "res" | "set" | "rst" | "im" | "ds" | "defs" | "block", _)
                if !self.in_struct =>
            {
                return Ok(self.with_constant(statement));
            }
            ("elseif" | "incbin" | "ds" | "defs" | "block", _) => {
                return Ok(self.leave_constant(statement));
            }
            ("edup" | "endr", _) => {
                self.open_repeats = self.open_repeats.saturating_sub(1);
                return Ok(None);
            }
            ("module", _) => {
                self.open_modules += 1;
                self.module_names.insert(rest.into());
                return Ok(None);
            }
            ("endmodule" | "endmod", _) => {
                self.open_modules = self.open_modules.saturating_sub(1);
                return Ok(None);
            }
            // The library misreads `$` in an `org` that follows another.
            ("org", [address]) if has_here => format!("ds ({address})-$"),
            // It would lose track of the address if that had a later name in it, or a module's.
            ("org", [address]) if number(address).is_none() && self.runs_once() => {
                let name = self.new_name();
                format!("\n@{name} equ {address}\n {}", marked_origin(&format!("@{name}")))
            }
            ("org", [address]) => marked_origin(address),
            ("align", _) if self.in_struct => return Ok(None),
            // It aligns its count of bytes, and not the address.
            ("align", [] | [_] | [_, _]) => {
                let (to, fill) =
                    (operands.first().unwrap_or(&"4"), operands.get(1).unwrap_or(&"0"));
                let plain =
                    Statement { text: format!("ds (-$)&(({to})-1),{fill}"), ..statement.clone() };
                number(to)
                    .map_or_else(|| self.with_constant(&plain), |_| None)
                    .unwrap_or(plain.text)
            }
            ("savesna" | "savetap", [_, entry]) => format!("\n@{OURS}{name} equ {entry}"),
            ("savesna" | "savetap" | "emptytap", [_]) | ("outend", []) => String::new(),
            // With no BASIC on it, that tape is only a way to hand the code on.
            ("savetap", [_, kind, _, _, _, ..]) if kind.eq_ignore_ascii_case("code") => {
                String::new()
            }
            ("savebin", [file, ..]) | ("output", [file]) if is_plain_file(file) => String::new(),
            ("device", [device, ..]) if self.is_spectrum(device) => String::new(),
            ("opt", _) => options(rest).ok_or_else(refusal)?,
            (name, _) if IGNORED.contains(&name) => String::new(),
            (name, _)
                if statement.text.starts_with('.') && !name.starts_with(char::is_alphabetic) =>
            {
                self.repeat(statement)?.ok_or_else(refusal)?
            }
            (name, _) if is_lacked(name) => return Err(refusal()),
            _ => return Ok(None),
        };
        Ok(Some(restated))
    }

    fn runs_once(&self) -> bool {
        self.parameters.is_none() && self.open_repeats == 0
    }

    /// Where the library needs a value at once, it knows neither `$` nor scopes, but it does in an
    /// `equ`. So this gives the statement with its first operand in one, if that is needed and can be.
    fn with_constant(&mut self, statement: &Statement) -> Option<String> {
        let (all, operands) = (statement.tokens(), statement.operands());
        let (first, others) =
            operands.split_first().filter(|(first, _)| number(first).is_none())?;
        let is_reserve = matches!(&*statement.name(), "ds" | "defs" | "block");
        let is_scoped =
            |it: &Token| it.text == "$" && !is_reserve || it.text.starts_with(['.', '@']);
        let is_misread =
            self.open_modules > 0 || tokens(first, Dialect::Sjasmplus).iter().any(is_scoped);
        if !is_misread || !self.runs_once() {
            return self.leave_constant(statement);
        }
        let name = self.new_name();
        let operands = [&[name.as_str()], others].concat().join(",");
        Some(format!("\n@{name} equ {first}\n {} {operands}", all[0].text))
    }

    fn leave_constant(&mut self, statement: &Statement) -> Option<String> {
        self.tested.extend(statement.tokens().iter().map(|word| word.text.to_owned()));
        None
    }

    /// `macro name a,b`, or `name macro a,b`.
    fn open_macro(&mut self, statement: &Statement) -> Result<(), Diagnostic> {
        let mut words = statement.rest().split([',', ' ', '\t']).filter(|word| !word.is_empty());
        let name = Some(&*statement.label).filter(|it| !it.is_empty()).or_else(|| words.next());
        self.parameters = Some(words.map(str::to_owned).collect());
        self.macros.extend(name.map(str::to_owned));
        // An included file is restated after the lines that follow it, and use its macros.
        let is_taken = |name: &&str| self.instructions.contains(*name) || IGNORED.contains(name);
        name.filter(is_taken).map_or(Ok(()), |name| Err(lacks(&format!("macro {name}"))))
    }

    /// `.3 nop`, or `.(count) nop`.
    fn repeat(&mut self, statement: &Statement) -> Result<Option<String>, Diagnostic> {
        let all = statement.tokens();
        let bracket = all.get(1).filter(|it| all[0].text == "." && it.text == "(");
        let length = 1 + bracket.and_then(|_| bracketed(all[1..].iter(), "(", ")")).unwrap_or(0);
        let count = &text_of(&statement.text, &all[..length])[1..];
        let text = text_of(&statement.text, &all[length..]).to_owned();
        if count.is_empty() || text.starts_with('.') {
            return Ok(None);
        }
        self.leave_constant(statement);
        let body =
            self.statement(&Statement { label: String::new(), text, line: statement.line })?;
        Ok(Some(format!("\n dup {count}\n{body}\n edup")))
    }

    fn is_spectrum(&self, device: &str) -> bool {
        let device = self.defines.get(device).map_or(device, String::as_str);
        ["zxspectrum48", "zxspectrum128"].contains(&&*device.to_ascii_lowercase())
    }
}

/// `None` if one of `opt`'s words could change a byte.
fn options(words: &str) -> Option<String> {
    let (mut resets, mut keeps_one) = (false, false);
    for word in words.split_whitespace() {
        match word.strip_prefix("--syntax=") {
            Some(letters) if letters.chars().all(|it| HARMLESS_SYNTAX.contains(it)) => {
                keeps_one |= letters.contains('a');
            }
            None if word == "reset" => resets = true,
            None if word.starts_with("list") || word.starts_with("-W") => {}
            _ => return None,
        }
    }
    Some(match (keeps_one, resets) {
        (true, _) => format!("\n ifndef {COMMA_KEEPS_ONE}\n define {COMMA_KEEPS_ONE}\n endif"),
        (false, true) => format!("\n ifdef {COMMA_KEEPS_ONE}\n opt reset\n endif"),
        (false, false) => String::new(),
    })
}

/// Whether an operand names a file that is no image, and so says nothing of how the program loads.
fn is_plain_file(operand: &str) -> bool {
    let name = operand.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    name.is_some_and(|name| !["tap", "tzx", "sna", "z80"].contains(&&*extension(name)))
}

fn is_lacked(name: &str) -> bool {
    let is_a_macro = name.contains('_') && !name.starts_with("relocate_");
    ["org", "device"].contains(&name)
        || ALSO_LACKED.contains(&name)
        || LACKED.iter().any(|start| name.starts_with(start)) && !is_a_macro
}
