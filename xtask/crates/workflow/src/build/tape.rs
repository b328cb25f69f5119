//! Putting assembled Z80 code on a tape.

use std::ops::Range;

use retro_machines::spectrum::{SYSTEM_AREA, Tape, TapeError};

use super::linked::Assembled;
use crate::artifact::SymbolKind;

const SCREEN_END: usize = 0x5B00;
/// Lower down, a name is more likely that of something of BASIC's.
const LOWEST_VARIABLE: usize = 24_064;

/// `bytes` are all of memory from the origin on, with zeros wherever an `org` left a gap.
pub(super) fn package(name: &str, bytes: &[u8], code: &Assembled) -> Result<Tape, TapeError> {
    let origin = code.origin;
    let Some([low, high]) = parts_around_system(bytes, code) else {
        return Tape::for_code(name, origin, bytes, Some(code.start.unwrap_or(origin)));
    };
    // What lies low is a picture or variables, unless it is known to begin with an instruction.
    let low_is_code = code.info.instructions.iter().flatten().any(|it| it.address == origin);
    let entry = code.start.unwrap_or(if low_is_code { origin } else { high.start as u16 });
    let part = |Range { start, end }: Range<usize>| {
        (start as u16, &bytes[start - usize::from(origin)..end - usize::from(origin)])
    };
    Tape::for_parts(name, &[part(low), part(high)], Some(entry))
}

/// The addresses that a program uses on each side of the system's, if it puts nothing between.
fn parts_around_system(bytes: &[u8], code: &Assembled) -> Option<[Range<usize>; 2]> {
    let all = usize::from(code.origin)..usize::from(code.origin) + bytes.len();
    let system = usize::from(SYSTEM_AREA.start)..usize::from(SYSTEM_AREA.end);
    if all.start >= system.start || all.end <= system.end {
        return None;
    }
    let filled = all.clone().zip(bytes).filter(|(_, byte)| **byte != 0).map(|(at, _)| at);
    let lines =
        code.info.lines.iter().map(|line| (usize::from(line.address), line.length as usize));
    let lines = lines.map(|(start, length)| start..start + length);
    let labels = code.info.symbols.iter().filter(|(_, it)| it.kind == SymbolKind::Label);
    let labels: Vec<_> = labels.filter_map(|(_, it)| usize::try_from(it.value).ok()).collect();
    // A nameless reservation over all of it, as in `defs $6000-$`, is only a way to get past it.
    let steps_over = |line: &Range<usize>| {
        line.start < system.start && line.end >= system.end && !labels.contains(&line.start)
    };
    let lines = lines.filter(|line| !steps_over(line)).flatten();
    let mut used: Vec<_> = filled.chain(lines).chain([all.start, all.end - 1]).collect();
    if used.iter().any(|at| system.contains(at)) {
        return None;
    }
    // With no lines to tell, zeros at the end of a picture are taken to be part of it.
    used.extend(Some(SCREEN_END - 1).filter(|at| code.info.lines.is_empty() && all.contains(at)));
    // BASIC's stack goes under the upper part, so that has to take in the variables before it.
    used.extend(labels.into_iter().filter(|at| (LOWEST_VARIABLE..all.end).contains(at)));
    let low_end = used.iter().filter(|at| **at < system.start).max()? + 1;
    let high_start = *used.iter().filter(|at| **at >= system.end).min()?;
    Some([all.start..low_end, high_start..all.end])
}
