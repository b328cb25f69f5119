//! Compiles a program, assembles it and switches it on.

use std::collections::HashMap;

use asm198x::debug198x::SymbolKind;
use retro_machines::{Boot, Fault, Location, Machine, Model, NesVideo, Probes, Stop, Until, Use};
use retro_pascal::{AssetFile, AssetList, Compiled, Diagnostic, Input, Source, compile};

use crate::inputs::{assemble, options};

/// Far more display periods than start-up or any one step of a test takes.
const PATIENCE: u32 = 60;

pub fn program(text: &str) -> Input {
    Input::new(Source::new("test.nsp", text))
}

pub fn asset(bytes: impl Into<Vec<u8>>) -> AssetFile {
    AssetFile::new("asset", Ok(bytes.into()))
}

pub fn compiled(input: &Input) -> Compiled {
    compile(input, &options())
        .unwrap_or_else(|errors| panic!("{}", Diagnostic::render_all(&errors, &input.source)))
}

pub struct Console {
    pub machine: Box<dyn Machine>,
    pub compiled: Compiled,
    /// The address of every instruction.
    pub instructions: Vec<Location>,
    labels: HashMap<String, u16>,
}

impl Console {
    /// At the sample point of frame 1.
    pub fn start(input: &Input) -> Console {
        Console::start_on(Model::NES, input)
    }

    pub fn start_on(model: Model, input: &Input) -> Console {
        let mut console = Console::boot(model, compiled(input), Probes::default());
        console.run_frames(1);
        console
    }

    /// After `frames` frames, with a profile. A first run finds which cycles were work.
    pub fn profiled(input: &Input, frames: u32) -> Console {
        let mut first = Console::switch_on(compiled(input), Probes::default());
        first.run_frames(frames);
        let profile = Some(first.machine.measurements().timeline);
        let mut console =
            Console::switch_on(first.compiled, Probes { profile, ..Probes::default() });
        console.run_frames(frames);
        console
    }

    pub fn switch_on(compiled: Compiled, probes: Probes) -> Console {
        Console::boot(Model::NES, compiled, probes)
    }

    /// Fails the test unless the compiler's spans add up to what the assembler made.
    fn boot(model: Model, compiled: Compiled, probes: Probes) -> Console {
        let rom = assemble(&compiled, ".segment \"CODE\"\nend_of_code:\n");
        let (mut labels, mut instructions) = (HashMap::new(), Vec::new());
        for section in &rom.section_debug {
            let address = |offset: u64| (section.section.base.unwrap_or(0) + offset) as u16;
            for symbol in &section.debug.symbols {
                let address = match symbol.kind {
                    SymbolKind::Const { value } => value as u16,
                    SymbolKind::Label { offset, .. } | SymbolKind::Entry { offset, .. } => {
                        address(offset)
                    }
                };
                labels.insert(symbol.name.clone(), address);
            }
            let offsets = section.debug.cycles.iter().map(|instruction| instruction.offset);
            instructions.extend(offsets.map(|offset| Location::from(address(offset))));
        }
        let end = compiled.spans.iter().fold(0x8000, |address, span| {
            assert_eq!(span.address, address);
            address + span.size
        });
        assert_eq!(end, labels["end_of_code"]);
        let machine = model.boot(&Boot { probes, ..Boot::new(&rom.bytes) }).unwrap();
        Console { machine, compiled, instructions, labels }
    }

    /// Fails the test on any fault that real hardware would punish.
    pub fn run_frames(&mut self, count: u32) {
        let frame = Some(self.machine.frame() + count);
        let until = Until { frame, ..Until::deadline(self.machine.elapsed() + count + PATIENCE) };
        assert_eq!(self.machine.run(&until), Stop::Frame);
        assert_eq!(self.faults(), []);
        assert_eq!(self.undefined_uses(), []);
    }

    pub fn lag_frames(&self) -> u32 {
        self.machine.measurements().frame_summary().unwrap().lag_frames
    }

    /// Those that would fail a program.
    pub fn faults(&self) -> Vec<Fault> {
        self.machine.faults().iter().filter(|fault| fault.kind.fails()).cloned().collect()
    }

    /// What the program has used that differs between consoles. A test's own peeks do not count.
    pub fn undefined_uses(&self) -> Vec<Use> {
        self.machine.uses().into_iter().filter(|each| each.location.is_some()).collect()
    }

    /// Runs one instruction, and the entry to an interrupt if one follows. Gives the next address.
    pub fn step(&mut self) -> u16 {
        let deadline = Until::deadline(self.machine.elapsed() + PATIENCE);
        let stop = self.machine.run(&Until { locations: &self.instructions, ..deadline });
        assert!(matches!(stop, Stop::Location(_)), "{stop:?}");
        self.machine.location().address
    }

    pub fn address(&self, label: &str) -> u16 {
        *self.labels.get(label).unwrap_or_else(|| panic!("there is no label {label}"))
    }

    pub fn bytes(&self, label: &str, count: u16) -> Vec<u8> {
        (0..count).map(|offset| self.machine.peek(self.address(label) + offset)).collect()
    }

    pub fn get(&self, variable: &str) -> u8 {
        self.bytes(&format!("variable_{variable}"), 1)[0]
    }

    pub fn set(&mut self, variable: &str, bytes: &[u8]) {
        for (address, &byte) in (self.address(&format!("variable_{variable}"))..).zip(bytes) {
            assert!(self.machine.poke(address, byte));
        }
    }

    pub fn video(&self) -> NesVideo {
        self.machine.tile_video().unwrap().video()
    }

    /// The Pascal line that an instruction came from, or else the runtime routine.
    pub fn origin(&self, address: u16) -> Result<u32, &str> {
        let spans = &self.compiled.spans;
        let span = &spans[spans.partition_point(|span| span.address <= address) - 1];
        span.line.ok_or(&span.owner)
    }
}

/// A metasprite asset. Each animation is named `a` and its number, and is whether it loops and
/// its frames.
pub fn metasprite(name: &str, animations: &[(bool, Vec<Frame>)]) -> AssetFile {
    use serde_json::json;
    let component = |&(x, y, tile, attributes): &(i32, i32, u8, u8)| {
        json!({
            "x": x, "y": y, "tile": tile, "attributes": attributes, "palette": attributes & 3,
            "horizontal_flip": attributes & 0x40 != 0, "vertical_flip": attributes & 0x80 != 0,
        })
    };
    let frame = |frame: &Frame| {
        let sprites: Vec<_> = frame.components.iter().map(component).collect();
        let mut object =
            json!({ "width": 8, "height": 8, "duration": frame.duration, "sprites": sprites });
        if let Some([x, y, width, height]) = frame.bounds {
            object["collision_box"] = json!({ "x": x, "y": y, "width": width, "height": height });
        }
        object
    };
    let animations = animations.iter().enumerate().map(|(number, (looping, frames))| {
        let frames: Vec<_> = frames.iter().map(frame).collect();
        json!({ "name": format!("a{number}"), "loop": looping, "frames": frames })
    });
    let root = json!({
        "format": "png2chr-studio-animation", "version": 2, "name": name,
        "source": { "tile_width": 8, "tile_height": 8 },
        "chr": { "capacity_tiles": 256, "final_size_bytes": 8192, "final_tile_count": 256 },
        "attribute_flags": { "flip_horizontal": 64, "flip_vertical": 128, "palette_mask": 3 },
        "origin": { "x": 0, "y": 0 },
        "animations": animations.collect::<Vec<_>>(),
    });
    asset(root.to_string())
}

#[derive(Clone)]
pub struct Frame {
    pub duration: u8,
    /// X, Y, tile and attributes.
    pub components: Vec<(i32, i32, u8, u8)>,
    /// X, Y, width and height.
    pub bounds: Option<[i32; 4]>,
}

/// A program with these metasprites, and blank pattern tables.
pub fn with_metasprites(text: &str, metasprites: Vec<AssetFile>) -> Input {
    let assets = AssetList { chr: Some(asset([0; 8192])), metasprites, ..AssetList::default() };
    Input { assets, ..program(text) }
}

pub fn with_map(collision_map: Option<AssetFile>, input: Input) -> Input {
    Input { assets: AssetList { collision_map, ..input.assets }, ..input }
}

/// The asset `dot`, each of whose two frames is one sprite at the anchor, with a lopsided box.
pub fn dot() -> AssetFile {
    let frame =
        |x| Frame { duration: 1, components: vec![(0, 0, 7, 0)], bounds: Some([x, x, 5, 6]) };
    metasprite("dot", &[(true, vec![frame(-1), frame(-2)])])
}
