//! Working out an artifact from an image and whatever is known about it.

use camino::Utf8PathBuf;
use retro_machines::spectrum::{LoadKind, Tape};
use serde::{Deserialize, Serialize};

use super::{cartridge::Cartridge, includes::SourceFile, outputs};
use crate::artifact::{
    Block, Extent, Instruction, Line, Payload, Segment, Sizes, SymbolKind, Symbols,
};
use crate::{Artifact, Dependencies, Diagnostic, Language, Machine};

/// What an assembler or its symbol files tell.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct DebugInfo {
    pub symbols: Symbols,
    pub instructions: Option<Vec<Instruction>>,
    pub lines: Vec<Line>,
    pub files: Vec<SourceFile>,
    pub segments: Vec<Segment>,
}

/// An artifact that is not yet written, and the text files to go beside it, by extension.
pub(super) struct Built {
    pub artifact: Artifact,
    pub companions: Vec<(&'static str, String)>,
}

pub(super) fn describe(
    machine: Machine,
    language: Language,
    image: Vec<u8>,
    mut info: DebugInfo,
) -> Result<Built, Diagnostic> {
    info.lines.sort_by_key(|line| line.address);
    info.segments.sort_by_key(|segment| segment.address);
    info.instructions.iter_mut().for_each(|all| all.sort_by_key(|each| each.address));
    let (payload, memory, sizes) = match machine {
        Machine::Spectrum48k => describe_tape(&image, language)?,
        Machine::NesNtsc => {
            let cartridge = Cartridge::parse(&image)?;
            // The header and the pattern tables have addresses, but not the CPU's.
            info.lines.retain(|line| cartridge.is_program(line.file_offset));
            (cartridge.payload(), cartridge.memory(&info.segments), cartridge.sizes(&info.segments))
        }
    };
    let artifact = Artifact {
        machine,
        language,
        path: Utf8PathBuf::new(),
        routines: extents(&info, &memory),
        image,
        payload,
        memory,
        symbols: info.symbols,
        variables: Vec::new(),
        constants: Vec::new(),
        instructions: info.instructions,
        lines: info.lines,
        files: info.files.iter().map(|file| file.path.clone()).collect(),
        segments: info.segments,
        sizes,
        source_sha256: None,
        inputs: Vec::new(),
        tools: Vec::new(),
        warnings: Vec::new(),
        dependencies: Dependencies::default(),
        cached: false,
    };
    let listing = outputs::listing(&artifact, &info.files).map(|listing| ("lst", listing));
    Ok(Built { artifact, companions: listing.into_iter().collect() })
}

fn describe_tape(
    image: &[u8],
    language: Language,
) -> Result<(Payload, Vec<Block>, Sizes), Diagnostic> {
    let tape = Tape::parse(image).map_err(|error| Diagnostic::error(error.to_string()))?;
    let loads = tape.loads();
    let code = loads.iter().filter(|load| load.kind == LoadKind::Code);
    let memory =
        code.map(|load| Block { address: load.address, bytes: load.bytes.into(), rom: false });
    let memory: Vec<_> = memory.collect();
    // A loading screen comes before the program, and a patch or a font is smaller.
    let main = memory.iter().max_by_key(|block| (block.address != 0x4000, block.bytes.len()));
    let payload = match main.filter(|_| language != Language::Basic) {
        Some(block) => Payload::Code { origin: block.address, bytes: block.bytes.clone() },
        None => Payload::Basic { bytes: loads.last().map_or(vec![], |load| load.bytes.into()) },
    };
    Ok((payload, memory, Sizes::default()))
}

/// From each non-local label to the next, or to the end of the bytes that it is in.
fn extents(info: &DebugInfo, memory: &[Block]) -> Vec<Extent> {
    let mut labels: Vec<_> = (info.symbols.iter())
        .filter(|(name, symbol)| symbol.kind == SymbolKind::Label && !is_local(name))
        .filter_map(|(name, symbol)| {
            Some((symbol.file_offset, u16::try_from(symbol.value).ok()?, name))
        })
        .collect();
    labels.sort();
    let mut extents = Vec::new();
    for (index, &(file_offset, address, name)) in labels.iter().enumerate() {
        let start = u32::from(address);
        let in_file = |segment: &&Segment| {
            let (offset, first) = (file_offset.unwrap_or(0), segment.file_offset);
            address >= 0x6000 && first.is_some_and(|at| (at..at + segment.length).contains(&offset))
        };
        let segment = info.segments.iter().filter(in_file).map(Segment::range);
        let home =
            segment.chain(memory.iter().map(Block::range)).find(|home| home.contains(&start));
        let Some(home) = home else { continue };
        // The next label may be in another bank, even at this address.
        let bank = |offset: Option<u32>, address: u16| Some(offset?.wrapping_sub(address.into()));
        let next =
            labels.get(index + 1).filter(|next| bank(next.0, next.1) == bank(file_offset, address));
        let next = next.map(|label| u32::from(label.1));
        let end = next.filter(|next| *next >= start).map_or(home.end, |next| next.min(home.end));
        let name = name.to_owned();
        extents.push(Extent { name, address, length: end - start, file_offset, signature: None });
    }
    // Of several labels at one address, only the last in the list has any bytes.
    extents.retain(|extent| extent.length > 0);
    extents.sort_by_key(|extent| extent.address);
    extents
}

/// pasmo numbers its `local` labels; the others mark theirs or qualify them with a scope.
fn is_local(name: &str) -> bool {
    name.contains(['@', '.', ':']) || name.starts_with(|c: char| c.is_ascii_digit())
}
