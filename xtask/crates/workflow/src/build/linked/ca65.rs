//! Where the linked assembler and the real ca65 read the same text differently.

use std::ops::Range;

use super::{Assembled, loader::Rewrites};
use crate::build::tokens::{Dialect, Token, number, tokens};
use crate::{Diagnostic, Place};

pub(super) const USE_REAL: &str =
    "the linked assembler lacks this; to use the real ca65 and ld65, add `toolchain = \"ca65\"`";

/// For the linked assembler's own errors, which do not tell a mistake from a gap of its own.
pub(super) const OR_USE_REAL: &str =
    "if the real ca65 and ld65 accept this, add `toolchain = \"ca65\"` to use them";

/// Other spellings for the parts of a line that would be refused or misread.
pub(super) fn respell(line: &[Token]) -> Result<Vec<(Range<usize>, String)>, Diagnostic> {
    if let [before @ .., colon @ Token { text: ":", .. }, size] = line
        && size.is(&["zeropage", "zp"])
    {
        match before {
            [_, Token { text: "\"ZEROPAGE\"", .. }] => {
                return Ok(vec![(colon.start..size.span().end, String::new())]);
            }
            [directive, ..] if directive.text.starts_with('.') => {
                return Err(Diagnostic::error("`: zeropage` is not supported").with_help(USE_REAL));
            }
            _ => {}
        }
    }
    let respelt = line.iter().filter_map(|token| {
        let is_hex = token.text.starts_with('$') && token.text.contains(char::is_alphabetic)
            || token.text.ends_with(['h', 'H']);
        let text = match number(token.text).filter(|_| is_hex) {
            // The `C4` of `$C4` would be taken for a macro's parameter or a define of that name.
            Some(value) => format!("{value:0width$}", width = token.text.len()),
            None if token.is(&[".endrep"]) => ".endrepeat".into(),
            None => return None,
        };
        Some((token.span(), text))
    });
    Ok(respelt.collect())
}

/// Refuses `.org` unless the image is the same without it. Labels after one that has an effect
/// would be listed, and looked at by checks, where their segment has them.
pub(super) fn moved_labels(
    assembled: &Assembled,
    again: impl FnOnce(Rewrites) -> Option<Vec<u8>>,
) -> Option<Diagnostic> {
    let (mut first, mut rewrites) = (None, Rewrites::new());
    let has_org = |text: &str| text.to_ascii_lowercase().contains(".org");
    for file in assembled.info.files.iter().filter(|file| has_org(&file.text)) {
        for (line, number) in file.text.lines().zip(1..).filter(|(line, _)| has_org(line)) {
            if let Some(org) = tokens(line, Dialect::Ca65).iter().find(|it| it.is(&[".org"])) {
                first.get_or_insert_with(|| Place::line(&file.path, &file.text, number));
                rewrites.insert((file.path.clone(), number), line[..org.start].into());
            }
        }
    }
    let place = first.filter(|_| again(rewrites).as_ref() != Some(&assembled.bytes))?;
    let error = Diagnostic::error("`.org` gives labels addresses other than their segment's");
    let help =
        "segments place the bytes, so remove `.org`; or add `toolchain = \"ca65\"` to keep it";
    Some(error.at(place).with_help(help))
}
