//! Every short cut gives what plain emulation gives, and that is what the library gives by itself.

use proptest::{prelude::*, test_runner::RngSeed};
use retro_machines::{Boot, Buttons, Emulation, Input, Model, Probes, Until, Variation};
use tetanes_core::cpu::{Cpu, instr::AddrMode, instr::Instr};
use tetanes_core::{input::JoypadBtnState, prelude::*};

use super::Program;

const MODELS: [Model; 2] = [Model::NES, Model::NES_PAL];

fn check(model: Model, program: &Program, pictures: u32) {
    let mut first = program.boot_on(model, Boot::default());
    first.run(&Until::deadline(pictures));
    let probes = Probes {
        profile: Some(first.measurements().timeline),
        visits: vec![program.label("nmi")],
        calls: vec![program.label("note")],
        ..Probes::default()
    };
    // A profile needs every step, and so leaves no bursts.
    let tracked = Probes { trail: true, calls: probes.calls.clone(), ..Probes::default() };
    let [mut fast, mut plain] = [Emulation::Fast, Emulation::Plain].map(|emulation| {
        program.boot_on(model, Boot { emulation, probes: probes.clone(), ..Boot::default() })
    });
    let mut bursting = program.boot_on(model, Boot { probes: tracked, ..Boot::default() });
    let mut library = bare_library(model, program);

    for picture in 1..=pictures {
        let buttons = Buttons((picture * 29) as u8);
        library.joypad_mut(Player::One).buttons =
            JoypadBtnState::from_bits_retain(buttons.0.into());
        while library.frame_number() < picture {
            library.clock_instr().unwrap();
        }
        let states = [&mut fast, &mut bursting, &mut plain].map(|nes| {
            nes.hold(Input::Pad1(buttons));
            let stop = nes.run(&Until::deadline(picture));
            let memory: Vec<u8> = (0..0x800).chain(0x2000..0x2008).map(|at| nes.peek(at)).collect();
            let wrong = (0..0x800).find(|&at| memory[at] != library.wram()[at]);
            assert_eq!(wrong, None, "RAM after picture {picture}");
            (stop, nes.frame(), nes.location(), memory, nes.tile_video().unwrap().video())
        });
        assert!(
            states.iter().all(|state| *state == states[0]),
            "the states differ after picture {picture}"
        );
        assert_eq!(fast.location().address, library.bus().cpu.pc, "after picture {picture}");

        // Some pictures come soon after the last one asked for, and some long after.
        if matches!(picture, 5..=7 | 12 | 29 | 48) {
            let pixels = library.frame_buffer_raw().iter().map(|&pixel| pixel as u8 & 0x3F);
            assert!(fast.picture().pixels.into_iter().eq(pixels), "picture {picture} differs");
        }
    }
    assert_eq!(fast.faults(), plain.faults());
    assert_eq!(fast.measurements(), plain.measurements());
    assert_eq!(fast.uses(), plain.uses());
    assert_eq!((bursting.faults(), bursting.uses()), (plain.faults(), plain.uses()));
    let [quick, slow] = [&bursting, &plain].map(|nes| nes.measurements());
    assert_eq!((quick.timeline, quick.calls), (slow.timeline, slow.calls));
}

fn bare_library(model: Model, program: &Program) -> ControlDeck {
    let config = Config::default()
        .with_region(if model == Model::NES_PAL { NesRegion::Pal } else { NesRegion::Ntsc })
        .with_ram_state(RamState::AllZeros)
        .with_sram_dir(None)
        .with_headless_mode(HeadlessMode::NO_AUDIO);
    let mut deck = ControlDeck::with_config(config);
    deck.load_rom("test", &mut &*program.image()).unwrap();
    deck.bus_mut().ppu.oamdata.fill(0xFF);
    *deck.wram_mut() = std::array::from_fn(|address| Variation::junk(address as u16));
    deck
}

/// Reset comes once as a picture ends, and once in the middle of one.
fn check_reset(model: Model, program: &Program) {
    let [fast, plain] = [Emulation::Fast, Emulation::Plain].map(|emulation| {
        let mut nes = program.boot_on(model, Boot { emulation, ..Boot::default() });
        let mut pictures = Vec::new();
        for (deadline, locations) in [(8, vec![]), (18, vec![]), (19, vec![program.label("nmi")])] {
            nes.run(&Until { locations: &locations, ..Until::deadline(deadline) });
            pictures.push(nes.picture());
            if deadline != 18 {
                nes.reset_button().unwrap().press();
                assert_eq!(nes.location().address, program.label("reset").address);
            }
        }
        nes.run(&Until::deadline(28));
        pictures.push(nes.picture());
        let memory: Vec<u8> = (0..0x800).map(|at| nes.peek(at)).collect();
        let pixels: Vec<_> = pictures.into_iter().map(|picture| picture.pixels).collect();
        (nes.frame(), memory, pixels, nes.faults().to_vec(), nes.measurements(), nes.uses())
    });
    assert!(fast == plain, "the results differ after Reset");
}

#[test]
fn written_programs() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/nes/programs");
    for file in std::fs::read_dir(folder).unwrap() {
        let path = file.unwrap().path();
        println!("{}", path.display());
        let program = Program::new(&std::fs::read_to_string(path).unwrap());
        for model in MODELS {
            check(model, &program, 48);
            check_reset(model, &program);
        }
    }
}

/// Each opcode runs on changing values, and all that it gives is noted.
#[test]
fn every_opcode_in_a_burst() {
    use {AddrMode::*, Instr::*};
    let mut body = String::new();
    for (opcode, it) in Cpu::INSTR_REF.iter().enumerate() {
        let operands: &[&str] = match (it.instr, it.addr_mode) {
            (BRK | HLT | JMP | RTI | RTS | TXS | LAS | PHA | PLA | PHP | PLP, _) | (_, OTH) => &[],
            (_, ACC | IMP) => &[""],
            (_, IMM) => &[", $00", ", $5A", ", $C3"],
            (_, REL) => &[", 1, $E8", ", 3, $E8, $C8, $E8"],
            (_, ZP0 | IDY | IDYW) => &[", $10"],
            (_, ZPX | ZPY | IDX) => &[", $90"],
            (LDA | LDX | LDY | ADC | CMP, _) => &[", $90, $04", ", $90, $80", ", $90, $0C"],
            _ => &[", $90, $04"],
        };
        // These keep an index away from the program's own variables.
        let index = match it.addr_mode {
            IDX => "ldx #$80\n",
            ZPX | ZPY => "ldx #$81 + 8\nldy #$82 + 8\n",
            _ => "",
        };
        for operand in operands {
            body += &format!("jsr stir\n{index}.byte {opcode}{operand}\njsr keep\n");
        }
    }
    let program = Program::new(&format!(
        "main: lda #$40\nsta $4017\nlda #4\nsta $11\njsr show\nagain:\n{body}jmp again\n\
         stir: lda $FF\nsta $10\nsta $19\njsr random\ntax\njsr random\ntay\nsta $0490\n\
         sta $0490,x\njsr random\npha\njsr random\nplp\nrts\n\
         random: inc $FD\nlda $FD\njmp note\n\
         keep: php\njsr note\npla\njsr note\ntxa\njsr note\ntya\njmp note\n"
    ));
    MODELS.into_iter().for_each(|model| check(model, &program, 48));
}

/// A few instructions that change, read or wait for something that the short cuts must respect.
fn action() -> impl Strategy<Value = String> {
    let store = |register: u16, value: u8| format!("lda #{value}\nsta {register}");
    let registers = [0x2003, 0x2004, 0x2005, 0x2006, 0x2007, 0x4003, 0x4013, 0x4015, 0x4017];
    let readable = [0x2000, 0x2002, 0x2002, 0x2004, 0x2007, 0x3FFA, 0x4015, 0x4016];
    let mapper = [0xA000, 0xC000, 0xC000, 0xC001, 0xE000, 0xE001];
    let masks = [0x00, 0x08, 0x10, 0x18, 0x1E, 0x1E, 0x1E, 0xFF];
    let waits =
        ["bit $2002\nbmi :+\nbvc :-\n:", "lda $2002\nand #$A0\nbeq :-", "bit $2002\nbvs :-"];
    prop_oneof![
        3 => (prop::sample::select(registers.to_vec()), any::<u8>())
            .prop_map(move |(register, value)| store(register, value)),
        1 => any::<u8>().prop_map(move |control| store(0x2000, control & 0x3F | 0x80)),
        2 => prop::sample::select(masks.to_vec()).prop_map(move |mask| store(0x2001, mask)),
        1 => Just(store(0x4014, 2)),
        1 => any::<u8>().prop_map(move |rate| store(0x4010, rate) + "\n" + &store(0x4015, 0x1F)),
        2 => (prop::sample::select(mapper.to_vec()), prop_oneof![0..24_u8, any::<u8>()])
            .prop_map(move |(register, value)| store(register, value)),
        1 => (0..64_u16, any::<u8>()).prop_map(move |(at, value)| store(0x200 + at, value)),
        4 => prop::sample::select(readable.to_vec()).prop_map(|at| format!("lda {at}\njsr note")),
        4 => (1..12, any::<u8>()).prop_map(|(long, short)| {
            format!("ldy #{long}\nldx #{short}\n: dex\nbne :-\ndey\nbne :-")
        }),
        2 => prop::sample::select(waits.to_vec()).prop_map(|wait| format!(": {wait}")),
        2 => Just("lda $00\n: cmp $00\nbeq :-".to_owned()),
        1 => prop::sample::select(vec!["cli", "sei"]).prop_map(str::to_owned),
    ]
}

proptest! {
    // `PROPTEST_CASES=5000` runs more.
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(40)
    })]

    #[test]
    fn random_programs(
        mapper in prop::sample::select(vec![0, 4]),
        control in 0x80..0xC0,
        sprites in prop::collection::vec(prop_oneof![60..80_u8, any::<u8>()], 64),
        actions in prop::collection::vec(action(), 1..30),
    ) {
        let sprites: Vec<String> = sprites.iter().map(u8::to_string).collect();
        let program = Program::new(&format!(
            "MAPPER = {mapper}\nmain: ldx #63\n: lda sprites,x\nsta $0200,x\ndex\nbpl :-\n\
             lda #2\nsta $4014\njsr show\nlda #{control}\nsta $2000\n\
             lda #$40\nsta $4017\nlda sprites\nsta $C000\nsta $E001\ncli\n\
             again:\n{}\njmp again\n\
             nmi: inc $00\nrti\n\
             irq: bit $4015\npha\nlda #$0F\nsta $4015\nsta $E000\nsta $E001\n\
             txa\njsr note\npla\nrti\n\
             sprites: .byte {}",
            actions.join("\n"),
            sprites.join(", "),
        ));
        MODELS.into_iter().for_each(|model| check(model, &program, 16));
    }
}
