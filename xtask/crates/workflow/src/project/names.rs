//! Names become file names, so they have to be safe and distinct on every system.

use std::collections::HashMap;

use super::Target;
use crate::{Diagnostic, Place};

const MAX_NAME_BYTES: usize = 100;

/// Accepts the name of a target, program, baseline or capture if it is safe as a file name.
pub fn check_name(name: &str) -> Result<(), Diagnostic> {
    let plain = |c: char| c.is_alphanumeric() || c == '_';
    let reason = if !name.starts_with(plain) || name.ends_with(['.', ' ']) {
        "it has to start with a letter, digit or `_`, and cannot end with a dot or space".into()
    } else if !name.chars().all(|c| plain(c) || "-.+ ".contains(c)) {
        "it can hold only letters, digits, spaces and `_-.+`".into()
    } else if name.len() > MAX_NAME_BYTES {
        format!("it is longer than {MAX_NAME_BYTES} bytes")
    } else if is_windows_device(name) {
        "Windows keeps it for a device".into()
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(format!("{name:?} cannot be a name: {reason}")))
}

fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
    matches!(
        stem.as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'1'..=b'9']
            | [b'l', b'p', b't', b'1'..=b'9']
    )
}

/// Targets, and programs of one target, that would share files on a case-insensitive disk.
pub(super) fn clashes(targets: &[Target]) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut manifests = HashMap::new();
    for target in targets {
        if let Some(first) = manifests.insert(target.name.to_lowercase(), &target.path) {
            let message = format!("this target's name differs from `{first}` only in case");
            found.push(Diagnostic::error(message).at(Place::file(&target.path)));
        }
        let mut names = HashMap::new();
        for name in target.programs().map(|program| &program.name) {
            if let Some(first) = names.insert(name.to_lowercase(), name) {
                let message = format!("there is already a program `{first}`, at {}", first.place());
                let help = "give each program of a target its own name; letter case does not count";
                found.push(name.error(message).with_help(help));
            }
        }
    }
    found
}
