//! Names that are free in pasmo and reserved in the linked assembler, which follows PasmoNext.
//! `message` and `stack` are everyday labels, so they go through it in disguise.

use std::ops::Range;

use crate::build::tokens::Token;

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

/// The parts of a line that need a [`disguise`], each with its own.
pub(super) fn disguises(line: &[Token]) -> impl Iterator<Item = (Range<usize>, String)> {
    line.iter().filter(|word| word.is(RESERVED)).map(|word| (word.span(), disguise(word.text)))
}

/// A name or a message from the assembler, as the user would have it.
pub(super) fn reveal(text: &str) -> String {
    text.replace(DISGUISE, "")
}
