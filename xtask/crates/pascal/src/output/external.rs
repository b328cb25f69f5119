//! Puts the assembled `external` routines into the source, which then makes the whole ROM alone.

use std::fmt;

use super::assembly::write_bytes;
use crate::external::{Stretch, entry_label};

pub fn add_external(
    assembly: &mut String,
    config: &mut String,
    entries: &[(String, u16)],
    stretches: &[Stretch],
) {
    let source = fmt::from_fn(|out| {
        for (routine, address) in entries {
            writeln!(out, "{} = ${address:04X}", entry_label(routine))?;
        }
        stretches.iter().try_for_each(|Stretch { name, bytes, .. }| {
            writeln!(out, "\n.segment \"EXTERNAL_{name}\"")?;
            write_bytes(out, bytes, |out, byte| write!(out, "${byte:02X}"))
        })
    });
    let after_title = assembly.find("\n\n").map_or(0, |at| at + 2);
    assembly.insert_str(after_title, &format!("{source}\n"));

    let segment = |Stretch { name, address, .. }: &Stretch| {
        format!("    EXTERNAL_{name}: load = PRG, type = ro, start = ${address:04X};\n")
    };
    let last_in_rom = config.find("    VECTORS:").expect("the vectors have a segment");
    config.insert_str(last_in_rom, &String::from_iter(stretches.iter().map(segment)));
}
