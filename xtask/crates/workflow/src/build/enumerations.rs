//! Telling the members of ca65's `.enum`s from its other constants, which may be addresses.

use std::collections::HashSet;

use super::{
    includes::SourceFile,
    tokens::{Dialect, Token, after_label, tokens},
};
use crate::artifact::{SymbolKind, Symbols};

/// Some sources lay out their RAM with an `.enum`. So one is left as it is if an instruction
/// takes any of its members for an address.
pub(super) fn mark_members(symbols: &mut Symbols, files: &[SourceFile]) {
    if !files.iter().any(|file| file.text.to_ascii_lowercase().contains(".enum")) {
        return;
    }
    let (mut enumerations, mut addresses) = (Vec::<Vec<_>>::new(), HashSet::new());
    for file in files {
        let (mut scopes, mut in_enum) = (Vec::new(), false);
        for line in file.text.lines() {
            let tokens = tokens(line, Dialect::Ca65);
            let [first, rest @ ..] = after_label(&tokens) else { continue };
            if first.is(&[".proc", ".scope", ".enum"]) {
                scopes.push(rest.first().map_or(String::new(), |name| format!("{}::", name.text)));
                in_enum = first.is(&[".enum"]);
                enumerations.extend(in_enum.then(Vec::new));
            } else if first.is(&[".endproc", ".endscope", ".endenum"]) {
                scopes.pop();
                in_enum = false;
            } else if let Some(members) = enumerations.last_mut().filter(|_| in_enum) {
                members.push((scopes.concat(), first.text));
            } else if first.text.len() == "lda".len() {
                addresses.extend(addressed(rest));
            }
        }
    }
    enumerations.retain(|members| members.iter().all(|(_, name)| !addresses.contains(name)));
    let members: HashSet<_> =
        enumerations.into_iter().flatten().map(|(scope, name)| scope + name).collect();
    for (name, symbol) in symbols.of_kind_mut(SymbolKind::Constant) {
        if members.contains(name) {
            symbol.kind = SymbolKind::Member;
        }
    }
}

/// The name that an instruction's address starts with, without its scopes.
fn addressed<'a>(operand: &[Token<'a>]) -> Option<&'a str> {
    let path = operand.iter().skip_while(|token| token.text == "(");
    Some(path.take_while(|token| token.is_word() || token.text == ":").last()?.text)
}
