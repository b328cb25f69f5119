//! Stepping over waits must change nothing that plain emulation would give.

use format198x_sinclair_zx_spectrum_tap::{TapBlock, encode};
use retro_machines::spectrum::{Rom, Spectrum, Tape, basic};
use retro_machines::{Boot, Emulation, Machine, Model, Probes, Stop, Until};

use super::{Program, hold, load, memory, noise, run_frames, run_to};

/// The same tape in two machines, which are compared after everything that is done to them.
struct Twins([Spectrum; 2]);

impl Twins {
    fn boot(image: &[u8], rom: Option<&[u8]>) -> Twins {
        let boot =
            |emulation| Spectrum::boot(&Boot { rom, emulation, ..Boot::new(image) }).unwrap();
        let mut twins = Twins([Emulation::Fast, Emulation::Plain].map(boot));
        twins.each(|_| ());
        twins
    }

    fn each(&mut self, action: impl Fn(&mut Spectrum)) {
        self.0.iter_mut().for_each(action);
        let [fast, plain] = &mut self.0;
        assert_eq!((fast.cpu(), fast.t_states()), (plain.cpu(), plain.t_states()));
        assert!(memory(fast, 0x4000, 0xC000) == memory(plain, 0x4000, 0xC000), "memory");
        assert!(fast.picture() == plain.picture(), "picture and border");
    }

    fn run_to(&mut self, program: &Program, label: &str) {
        self.each(|twin| assert_eq!(run_to(twin, program.label(label)), Stop::Location(0)));
    }
}

/// Waits until loading counts as over, so that the next block plays while frames are compared.
fn late_loader(loader: &str) -> (Program, Vec<u8>) {
    let program = Program::new(&format!(
        " org 32768\n ld bc,600\nwait: halt\n dec bc\n ld a,b\n or c\n jr nz,wait\nlisten:\n{loader}"
    ));
    let tape = [program.tape.clone(), encode(&[TapBlock::data(noise(200))])].concat();
    (program, tape)
}

const THROUGH_THE_ROM: &str =
    " ld ix,$5000\n ld de,200\n ld a,$ff\n scf\n call $0556\ndone: jr done";

#[test]
fn the_rom_loader_agrees_at_every_frame() {
    for preparation in ["", " ld a,$60\n ld i,a\n"] {
        let (program, tape) = late_loader(&format!("{preparation}{THROUGH_THE_ROM}"));
        let mut twins = Twins::boot(&tape, None);
        twins.run_to(&program, "listen");
        for _ in 0..180 {
            twins.each(|twin| run_frames(twin, 1));
        }
        twins.run_to(&program, "done");
        assert_eq!(memory(&twins.0[0], 0x5000, 200), noise(200));
    }
}

#[test]
fn break_and_labels_inside_the_rom_loader_are_seen() {
    let (program, tape) = late_loader(&format!("{THROUGH_THE_ROM}\ndelay equ $05e9"));
    let mut twins = Twins::boot(&tape, None);
    twins.run_to(&program, "listen");
    twins.each(|twin| run_frames(twin, 70));
    for _ in 0..50 {
        twins.run_to(&program, "delay");
    }
    twins.each(|twin| hold(twin, "space"));
    twins.each(|twin| run_frames(twin, 5));
    assert!(twins.0[0].faults()[0].message.contains("D BREAK"));
}

#[test]
fn custom_loaders_agree() {
    let own_loop = " di
edge:   in a,($fe)
        xor c
        and $40
        jr z,edge
        xor c
        ld c,a
        inc de
        bit 2,d
        jr z,edge";
    let rom_edges_with_interrupts = "edge: ld b,e\n call $05e7\n inc de\n bit 2,d\n jr z,edge";
    let rom_edges_timing_out = format!(" di\n{rom_edges_with_interrupts}");
    for loader in [own_loop, rom_edges_with_interrupts, &rom_edges_timing_out] {
        let (program, tape) = late_loader(&format!(" ld de,0\n{loader}\ndone: jr done"));
        Twins::boot(&tape, None).run_to(&program, "done");
    }
}

#[test]
fn a_rom_with_other_timings_agrees() {
    let mut rom = Rom::stock().bytes().to_vec();
    rom[0x05E8] -= 1;
    let program = Program::new(" org 32768\ndone: jr done");
    Twins::boot(&program.tape, Some(&rom)).run_to(&program, "done");
}

/// Programs that do each of the things that end a burst, some of which are faults.
const BUSY: [&str; 5] = [
    " ld hl,$4000\nagain: call work\n ld (hl),a\n inc l\n in a,($fe)\n out ($fe),a\n jr again",
    "again: call work\n halt\n ld a,$40\n ld i,a\n call work\n ld iy,$9000\n jr again",
    " ld hl,handler\n ld ($feff),hl\n ld a,$fe\n ld i,a\n im 2\nagain: call work\n jr again\n\
     handler: push af\n call work\n inc b\n pop af\n ei\n reti",
    " ld sp,data+200\nagain: call work\n call again",
    "again: ld a,r\n and 7\n or 16\n ld bc,$7ffd\n out (c),a\n call work\n ld ($c000),a\n jr again",
];
const WORK: &str = "work: push hl\n ld hl,data\n ld de,data+4\n ld bc,4\n ldir\n ld ix,data\n\
    ld b,9\nlap: add a,(ix+1)\n rlc (hl)\n djnz lap\n ld (data),a\n pop hl\n ret c\n ret\ndata: ds 8,3";

#[test]
fn bursts_show_the_watchers_what_single_steps_do() {
    let programs = BUSY.map(|main| Program::new(&format!(" org 32768\n{main}\n{WORK}")));
    let listing =
        basic::tokenise("10 FOR i=1 TO 999: IF INKEY$=\"\" THEN PRINT AT 0,0;i\n20 NEXT i");
    let in_basic = (Tape::for_basic("test", &listing.unwrap()).to_bytes(), vec![]);
    let tapes =
        programs.iter().map(|it| (it.tape.clone(), vec![it.label("work"), it.label("lap")]));
    for (tape, places) in tapes.chain([in_basic]) {
        for model in [Model::SPECTRUM, Model::SPECTRUM_128K] {
            let [fast, plain] = [Emulation::Fast, Emulation::Plain].map(|emulation| {
                let (calls, visits) = places.split_at(places.len() / 2);
                let (calls, visits) = (calls.to_vec(), visits.to_vec());
                let probes =
                    Probes { trail: true, changes: true, calls, visits, ..Probes::default() };
                let mut it = model.boot(&Boot { emulation, probes, ..Boot::new(&tape) }).unwrap();
                let frames =
                    (1..20).map(|frame| (it.run(&Until::deadline(frame)), it.take_trail()));
                let frames: Vec<_> = frames.collect();
                (frames, it.location(), it.measurements(), it.faults().to_vec(), it.uses())
            });
            assert_eq!(fast, plain);
        }
    }
}

#[test]
fn basic_is_at_rest_only_when_nothing_of_the_program_can_run() {
    let by_interrupt = " ld hl,$38\n ld ($feff),hl\n ld a,$fe\n ld i,a\n im 2\n ret";
    let by_channel = " ret\nown: jp $10a8";
    for (source, rests) in [(" ret", true), (" jr $", false), (by_interrupt, false)] {
        let mut spectrum = load(&Program::new(&format!(" org 32768\n{source}")).tape);
        run_frames(&mut spectrum, 20);
        assert_eq!(spectrum.basic().unwrap().is_at_rest(), rests, "{source}");
    }
    // Printing a report puts the channel's routine back, so this is done after it.
    let program = Program::new(&format!(" org 32768\n{by_channel}"));
    let mut spectrum = load(&program.tape);
    run_frames(&mut spectrum, 20);
    let channel = u16::from_le_bytes([0x5C4F, 0x5C50].map(|at| spectrum.peek(at)));
    for (at, byte) in (channel + 2..).zip(program.label("own").address.to_le_bytes()) {
        assert!(spectrum.poke(at, byte));
    }
    assert!(!spectrum.basic().unwrap().is_at_rest());
}
