//! Stepping over waits must change nothing that plain emulation would give.

use format198x_sinclair_zx_spectrum_tap::{TapBlock, encode};
use retro_machines::spectrum::{Rom, Spectrum};
use retro_machines::{Boot, Emulation, Machine, Stop};

use super::{Program, hold, memory, noise, run_frames, run_to};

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
