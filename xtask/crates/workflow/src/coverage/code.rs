//! The lines of assembly and C, by the instructions that each one made.

use std::collections::HashSet;

use retro_machines::Site;
use retro_search::Mark;

use super::Map;
use crate::artifact::Line;
use crate::artifact::flow::{Decoder, Flow};
use crate::build::declares_data;

impl Map<'_> {
    pub(super) fn add_code(&mut self) {
        let artifact = self.artifact;
        let decoder = Decoder::new(artifact.machine.cpu);
        let listed = artifact.instructions.as_ref();
        let listed: Option<HashSet<_>> =
            listed.map(|all| all.iter().map(|it| it.address).collect());
        let texts = self.files.iter().map(|(_, text)| text.as_deref().unwrap_or_default());
        let texts: Vec<Vec<_>> = texts.map(|text| text.lines().collect()).collect();
        for line in &artifact.lines {
            let text = texts
                .get(line.file as usize)
                .and_then(|it| it.get(line.line.checked_sub(1)? as usize));
            let is_listed = listed.as_ref().map(|listed| listed.contains(&line.address));
            if text.is_none_or(|text| declares_data(text)) || is_listed == Some(false) {
                continue;
            }
            let (instructions, is_whole) = decode(&decoder, line, artifact.bytes_of(line));
            if !is_whole && is_listed.is_none() {
                continue;
            }
            let signs = self.lines.entry((line.file, line.line)).or_default();
            signs.reached.push(Mark::Site(Site::Code(line.location(0))));
            for (offset, flow) in instructions {
                let site = Site::Code(line.location(offset));
                signs.reached.push(Mark::Site(site));
                if flow.is_conditional {
                    signs.branches.push(vec![Mark::Way(site, true), Mark::Way(site, false)]);
                }
            }
        }
    }

    /// Code may run in a mirror of where it was linked, or in a bank that its lines do not name.
    pub(super) fn as_linked(&self, mark: Mark) -> Mark {
        let linked = |at| Site::Code(self.artifact.as_linked(at).unwrap_or(at));
        match mark {
            Mark::Site(Site::Code(at)) => Mark::Site(linked(at)),
            Mark::Way(Site::Code(at), is_taken) => Mark::Way(linked(at), is_taken),
            other => other,
        }
    }
}

/// Each instruction with its offset, and whether they account for all of the bytes.
fn decode(decoder: &Decoder, line: &Line, bytes: &[u8]) -> (Vec<(u16, Flow)>, bool) {
    let (mut instructions, mut offset) = (Vec::new(), 0_u16);
    while let Some(flow) = decoder.flow(line.address.wrapping_add(offset), &bytes[offset.into()..])
        && let Some(next) = offset.checked_add(flow.length)
    {
        instructions.push((offset, flow));
        offset = next;
    }
    (instructions, u32::from(offset) == line.length)
}
