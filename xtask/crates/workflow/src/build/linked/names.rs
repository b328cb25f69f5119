//! Names that are free in pasmo and reserved in the linked assembler, which follows PasmoNext.
//! `message` and `stack` are everyday labels, so they go through it in disguise.

use crate::build::tokens::{Token, number};

const RESERVED: &[&str] = &[
    "align",
    "brlc",
    "bsla",
    "bsra",
    "bsrf",
    "bsrl",
    "ends",
    "fillde",
    "fmessage",
    "hex",
    "lddrx",
    "lddx",
    "ldirscale",
    "ldirx",
    "ldix",
    "ldpirx",
    "ldws",
    "message",
    "mirror",
    "mul",
    "nextreg",
    "outinb",
    "pc",
    "pixelad",
    "pixeldn",
    "popx",
    "rb",
    "rsset",
    "rw",
    "savebin",
    "setae",
    "setbank",
    "stack",
    "struct",
    "swapnib",
    "test",
];
const DISGUISE: &str = "__as_name";

pub(super) fn disguise(name: &str) -> String {
    let reserved = Token { text: name, start: 0 }.is(RESERVED);
    format!("{name}{}", if reserved { DISGUISE } else { "" })
}

/// The tokens of a line that need [`disguise`]. `align 256` can only mean the directive.
pub(super) fn reserved<'a>(line: &[Token<'a>]) -> impl Iterator<Item = Token<'a>> {
    let aligns =
        matches!(line, [.., align, to] if align.is(&["align"]) && number(to.text).is_some());
    line.iter().copied().filter(move |token| !aligns && token.is(RESERVED))
}

/// A name or a message from the assembler, as the user would have it.
pub(super) fn reveal(text: &str) -> String {
    text.replace(DISGUISE, "")
}
