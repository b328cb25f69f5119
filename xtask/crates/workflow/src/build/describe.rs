//! Working out an artifact from an image and whatever is known about it.

use camino::Utf8PathBuf;
use retro_machines::Boot;
use retro_machines::spectrum::basic::PROGRAM_START;
use retro_machines::spectrum::{BANK_BYTES, SYSTEM_AREA, Snapshot, Tape};

pub(super) use super::debug_info::DebugInfo;
use super::{
    banks, basic_loader, cartridge::Cartridge, enumerations, extents::extents, fill,
    listing::listing, loose_variables, savetap,
};
use crate::artifact::{Block, Payload, Sizes};
use crate::{Artifact, Dependencies, Diagnostic, Language, Machine};

const SCREEN: u16 = 0x4000;

/// An artifact that is not yet written, and the text files to go beside it, by extension.
pub(super) struct Built {
    pub artifact: Artifact,
    pub companions: Vec<(&'static str, String)>,
}

pub(super) fn describe(
    machine: Machine,
    language: Language,
    image: Vec<u8>,
    info: DebugInfo,
) -> Result<Built, Diagnostic> {
    describe_file(machine, language, (image, machine.extension()), info)
}

/// The same for an image in any of the machine's formats, given with its extension.
pub(super) fn describe_file(
    machine: Machine,
    language: Language,
    (image, extension): (Vec<u8>, &str),
    mut info: DebugInfo,
) -> Result<Built, Diagnostic> {
    info.lines.sort_by_key(|line| line.address);
    info.segments.sort_by_key(|segment| segment.address);
    info.instructions.iter_mut().for_each(|all| all.sort_by_key(|each| each.address));
    let cartridge = Cartridge::of(machine, &image)?;
    let (payload, mut memory, sizes) = match &cartridge {
        None => describe_loaded(machine, language, (&image, extension))?,
        Some(cartridge) => {
            // The header and the pattern tables have addresses, but not the CPU's.
            info.lines.retain(|line| cartridge.is_program(line.file_offset));
            let mut sizes = cartridge.best_sizes(&info.segments, &info.unplaced_segments);
            // Pascal reserves all that it keeps, and only borrows other bytes at start-up.
            if language != Language::Pascal {
                enumerations::mark_members(&mut info.symbols, &info.files);
                loose_variables::count(&mut sizes, &info, cartridge, &image);
            }
            (cartridge.payload(), cartridge.memory(&info.segments), sizes)
        }
    };
    let boot = Boot { extension, ..Boot::new(&image) };
    let banks = banks::sort_out(machine, language, &boot, &mut info, &mut memory)?;
    info.symbols.qualify();
    let artifact = Artifact {
        machine,
        language,
        path: Utf8PathBuf::new(),
        routines: banks::trim(extents(&info, &memory, cartridge.as_ref()), &banks),
        banks,
        image,
        format: extension.into(),
        loads_itself: false,
        payload,
        memory,
        symbols: info.symbols,
        variables: Vec::new(),
        constants: Vec::new(),
        glyphs: Vec::new(),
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
    let listing = listing(&artifact, &info.files).map(|listing| ("lst", listing));
    Ok(Built { artifact, companions: listing.into_iter().collect() })
}

/// What a tape or a snapshot leaves in memory.
pub(super) fn loaded_memory(
    machine: Machine,
    file: (&[u8], &str),
) -> Result<Vec<Block>, Diagnostic> {
    describe_loaded(machine, Language::Image, file).map(|(_, memory, _)| memory)
}

fn describe_loaded(
    machine: Machine,
    language: Language,
    (image, extension): (&[u8], &str),
) -> Result<(Payload, Vec<Block>, Sizes), Diagnostic> {
    let Some(snapshot) = Snapshot::parse(image, extension) else {
        return describe_tape(machine, image, language);
    };
    let snapshot = snapshot.map_err(refusal)?;
    snapshot.require_model(machine.name).map_err(refusal)?;
    let (origin, bytes) = (SCREEN, snapshot.ram());
    let seen = Block { address: origin, bytes: bytes[..3 * BANK_BYTES].into(), rom: false };
    // The screen and the system variables change with the moment at which it was taken.
    let used = fill::used_bytes(&bytes[(PROGRAM_START - SCREEN).into()..]);
    let sizes = Sizes { snapshot: Some(used), ..Sizes::default() };
    Ok((Payload::Code { origin, bytes }, vec![seen], sizes))
}

fn refusal(error: impl ToString) -> Diagnostic {
    Diagnostic::error(error.to_string())
}

fn describe_tape(
    machine: Machine,
    image: &[u8],
    language: Language,
) -> Result<(Payload, Vec<Block>, Sizes), Diagnostic> {
    let tape = Tape::parse(image).and_then(|tape| tape.for_model(machine.name)).map_err(refusal)?;
    let loads = tape.loads();
    let code = basic_loader::code_blocks(&tape).into_iter();
    let memory =
        code.map(|load| Block { address: load.address, bytes: load.bytes.into(), rom: false });
    let memory = savetap::main_block(&tape).map_or_else(|| memory.collect(), |main| vec![main]);
    // A loading screen comes before the program, and a patch or a font is smaller.
    let main = memory.iter().max_by_key(|block| (block.address != SCREEN, block.bytes.len()));
    // On a tape of ours, what lies under the system variables is a picture or variables.
    let upper = memory.iter().find(|block| block.address >= SYSTEM_AREA.end);
    let is_low = |block: &Block| block.address < SYSTEM_AREA.start && tape.entry().is_some();
    let main = upper.filter(|_| main.is_some_and(is_low)).or(main);
    let payload = match main.filter(|_| language != Language::Basic) {
        Some(block) => Payload::Code { origin: block.address, bytes: block.bytes.clone() },
        None => Payload::Basic { bytes: loads.last().map_or(vec![], |load| load.bytes.into()) },
    };
    Ok((payload, memory, Sizes::default()))
}
