//! Putting the bytes where sjasmplus has them.
//!
//! The library puts all bytes one after another, whatever `org` says. So each `org` is restated to
//! emit a marker with its address, which is taken out afterwards.

use std::collections::HashSet;

use asm198x::{AssemblyResult, debug198x::SymbolKind};

use super::{OURS, USE_REAL, variables};
use crate::Diagnostic;
use crate::build::linked::sources::Sources;

/// A marker is these bytes, then an address.
const MARKER: [u8; 8] = [0xED, 0x9B, 0x17, 0xC4, 0x5A, 0xE3, 0x71, 0x2F];
const MARKER_BYTES: usize = MARKER.len() + 2;

/// The directives that give the entry, in order of preference.
const ENTRIES: [&str; 2] = ["savetap", "savesna"];

pub(super) fn marked_origin(address: &str) -> String {
    let bytes = MARKER.map(|byte| byte.to_string()).join(",");
    format!("db {bytes}\n dw {address}\n org {address}")
}

/// Takes the markers out, and moves the bytes and their records to where sjasmplus has them.
pub(in crate::build::linked) fn lay_out(
    result: &mut AssemblyResult,
    sources: &Sources,
) -> Result<(), Diagnostic> {
    // The library then moves its address back, and leaves no marker.
    if let Some(back) = result.warnings.iter().find(|it| it.message.contains("Negative BLOCK")) {
        let error = Diagnostic::error("moving back from `$` is not supported").with_help(USE_REAL);
        let file = result.files.get(back.file.0 as usize).and_then(|name| sources.index(name));
        return Err(error.at(sources.place((file.unwrap_or(0), back.line as u32))));
    }
    let stream = std::mem::take(&mut result.bytes);
    // Each stretch of the stream between markers, with its address.
    let mut pieces = Vec::new();
    let (mut start, mut address) = (0, 0);
    loop {
        let length = stream[start..].windows(MARKER_BYTES).position(|it| it.starts_with(&MARKER));
        let end = length.map_or(stream.len(), |length| start + length);
        pieces.push((start..end, address));
        let Some(&[.., low, high]) = stream.get(end..end + MARKER_BYTES) else { break };
        (start, address) = (end + MARKER_BYTES, usize::from(u16::from_le_bytes([low, high])));
    }
    let entry = ENTRIES.iter().find_map(|name| result.symbols.get(&format!("{OURS}{name}")));
    result.start = entry.map(|entry| *entry as u16).or(result.start);
    drop_our_names(result)?;
    pieces.retain(|(span, _)| !span.is_empty());
    let origin = pieces.iter().map(|(_, address)| *address).min().unwrap_or(0);
    let end = pieces.iter().map(|(span, address)| address + span.len()).max().unwrap_or(0);
    if end > 0x1_0000 {
        return Err(Diagnostic::error("the program runs past the end of memory"));
    }
    result.bytes = vec![0; end - origin];
    for (span, address) in &pieces {
        result.bytes[address - origin..][..span.len()].copy_from_slice(&stream[span.clone()]);
    }
    (result.origin, result.reserved_prefix) = (Some(origin as u16), 0);

    // Each record has its true address, and they come in the order of the stream.
    let mut position = 0;
    let mut is_misplaced = false;
    result.debug.lines.retain(|line| {
        let piece = pieces.get(pieces.partition_point(|(span, _)| span.end <= position));
        let piece = piece.filter(|(span, _)| span.contains(&position));
        is_misplaced |=
            piece.is_some_and(|(span, at)| (at + position - span.start) as u64 != line.offset);
        position += line.length as usize;
        piece.is_some()
    });
    if is_misplaced {
        return Err(Diagnostic::error("cannot tell where the bytes belong").with_help(USE_REAL));
    }
    result.debug.lines.iter_mut().for_each(|line| line.offset -= origin as u64);
    result.debug.cycles.iter_mut().for_each(|each| each.offset -= origin as u64);
    for symbol in &mut result.debug.symbols {
        if let SymbolKind::Label { offset, .. } | SymbolKind::Entry { offset, .. } =
            &mut symbol.kind
            && let Some(value) = result.symbols.get(&symbol.name)
        {
            *offset = (*value as u16).wrapping_sub(origin as u16).into();
        }
    }
    Ok(())
}

/// A name that changes may not also have one plain value, which a macro or another file would use.
fn drop_our_names(result: &mut AssemblyResult) -> Result<(), Diagnostic> {
    let unscoped = |name: &str| name.rsplit('.').next().unwrap_or(name).to_owned();
    let changing = result.symbols.keys().filter_map(|name| variables::written_name(name));
    let changing: HashSet<_> =
        changing.flat_map(|name| [name.to_owned(), unscoped(name)]).collect();
    if let Some(name) = result.symbols.keys().find(|name| changing.contains(*name)) {
        let message =
            format!("cannot follow the values of `{name}` from one file or module to another");
        return Err(Diagnostic::error(message).with_help(USE_REAL));
    }
    result.symbols.retain(|name, _| !name.contains(OURS));
    result.debug.symbols.retain(|symbol| !symbol.name.contains(OURS));
    Ok(())
}
