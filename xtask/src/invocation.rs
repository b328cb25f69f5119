//! How the user called the tool, so that a message can name the next command in the same form.

use std::{env, ffi::OsString};

/// Cargo passes `retro` to an installed plugin as its first argument, and the `xtask` alias
/// does likewise.
const CARGO_FORMS: [(&str, &str); 2] = [("retro", "cargo retro"), ("xtask", "cargo xtask")];

/// The words that came before the subcommand.
pub fn typed_name() -> &'static str {
    cargo_form().unwrap_or("cargo-retro")
}

/// The arguments for clap: the typed name, then everything after it.
pub fn arguments() -> impl Iterator<Item = OsString> {
    let name_words = if cargo_form().is_some() { 2 } else { 1 };
    [typed_name().into()].into_iter().chain(env::args_os().skip(name_words))
}

fn cargo_form() -> Option<&'static str> {
    let first = env::args_os().nth(1)?;
    CARGO_FORMS.iter().find(|(word, _)| first == *word).map(|(_, name)| *name)
}

/// The library writes commands as `` `cargo retro …` ``. This puts the typed name there.
pub fn in_typed_form(text: &str) -> String {
    text.replace("`cargo retro ", &format!("`{} ", typed_name()))
}
