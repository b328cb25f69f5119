//! Finding code that lies after a routine's label, but is no part of that routine.
//!
//! A label says only where a routine starts, and a file of exports leaves most labels out.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use retro_machines::Location;

use crate::artifact::flow::{Decoder, Flow, bytes_at};
use crate::artifact::{Payload, SymbolKind};
use crate::{Artifact, Language};

/// Those of the `executed` instructions that the routine around them does not lead to.
pub(super) fn find(artifact: &Artifact, executed: &BTreeSet<Location>) -> BTreeSet<Location> {
    // These compilers say where each routine ends.
    if matches!(artifact.language, Language::Pascal | Language::Basic) {
        return BTreeSet::new();
    }
    let labels = artifact.symbols.iter().filter(|(_, it)| it.kind == SymbolKind::Label);
    let labels: HashSet<_> = labels.map(|(_, it)| it.value).collect();
    let decoder = Decoder::new(artifact.machine.cpu);
    let mut by_routine = BTreeMap::<_, Vec<_>>::new();
    for &at in executed {
        let Some(routine) = artifact.routine_at(at) else { continue };
        let start = routine.location();
        let is_entry = at.rom_offset.is_some() && at.rom_offset == start.rom_offset;
        let has_label = is_entry || labels.contains(&at.address.into());
        let flow = decoder.flow(at.address, bytes(artifact, at));
        by_routine.entry(start).or_default().push(Executed { at, has_label, flow });
    }
    let mut strays = BTreeSet::new();
    for (start, code) in by_routine {
        // With the source at hand no label is missing, so a routine that ran is all one.
        let is_whole = artifact.line_at(start).is_some();
        let stretches = code.chunk_by(|one, next| is_whole || one.leads_to(next));
        strays.extend(unreached(stretches.collect()).flatten().map(|it| it.at));
    }
    strays
}

struct Executed {
    at: Location,
    has_label: bool,
    flow: Option<Flow>,
}

impl Executed {
    /// Whether the next instruction in memory that ran is where this one goes on.
    fn leads_to(&self, next: &Self) -> bool {
        self.flow.is_none_or(|Flow { length, target, goes_on, is_call, .. }| {
            let is_adjacent = next.at.address == self.at.address.wrapping_add(length);
            // A call may have data after it, and a branch may always be taken.
            is_call || goes_on && (target.is_none() || is_adjacent)
        })
    }
}

/// The stretches that have no label, and that no jump or call leads to from one that has.
fn unreached(stretches: Vec<&[Executed]>) -> impl Iterator<Item = &[Executed]> {
    let numbered = || stretches.iter().enumerate();
    let homes: BTreeMap<_, _> = numbered()
        .flat_map(|(index, all)| all.iter().map(move |it| (it.at.address, index)))
        .collect();
    let labelled = numbered().filter(|(_, all)| all.iter().any(|it| it.has_label));
    let mut pending: Vec<_> = labelled.map(|(index, _)| index).collect();
    let mut left: Vec<_> = stretches.into_iter().map(Some).collect();
    while let Some(index) = pending.pop() {
        let targets = left[index].take().into_iter().flatten().filter_map(|it| it.flow?.target);
        pending.extend(targets.filter_map(|target| homes.get(&target)));
    }
    left.into_iter().flatten()
}

fn bytes(artifact: &Artifact, at: Location) -> &[u8] {
    match (&artifact.payload, at.rom_offset) {
        (Payload::Cartridge { bytes }, Some(offset)) => bytes.get(offset as usize..).unwrap_or(&[]),
        _ => bytes_at(&artifact.memory, at.address),
    }
}
