//! Frames, stops, input and observations.

use retro_machines::{Boot, Input, Probes, Stop, Until};

use super::{DEADLINE, Program, run_to_frame};

const COUNTER: &str = "main: jsr show\nidle: jmp idle\nnmi: inc $00\ncounted: rti";

#[test]
fn frames_do_not_depend_on_how_long_start_up_takes() {
    let slow = COUNTER.replace("main:", "main: ldy #200\n: dex\nbne :-\ndey\nbne :-\n");
    let elapsed = [COUNTER, &slow].map(|body| {
        let mut nes = Program::new(body).boot(Boot::default());
        assert_eq!(run_to_frame(&mut *nes, 10), Stop::Frame);
        assert_eq!((nes.frame(), nes.peek(0)), (10, 9));
        nes.elapsed()
    });
    assert!(elapsed[1] > elapsed[0] + 5, "{elapsed:?}");
}

#[test]
fn a_program_that_never_draws_runs_out_of_time_where_it_is() {
    let program = Program::new("main: jmp main");
    let mut nes = program.boot(Boot::default());
    assert_eq!(run_to_frame(&mut *nes, 1), Stop::OutOfTime);
    assert_eq!((nes.frame(), nes.elapsed()), (0, DEADLINE));
    assert_eq!(nes.location(), program.label("main"));
}

#[test]
fn runs_outlast_the_librarys_32_bit_clock() {
    let mut nes = Program::new("main: jmp main").boot(Boot::default());
    assert_eq!(nes.run(&Until::deadline(13_000)), Stop::OutOfTime);
}

#[test]
fn each_run_stops_at_the_next_arrival() {
    let program = Program::new(COUNTER);
    let mut nes = program.boot(Boot::default());
    let until =
        Until { locations: &[0x1234.into(), program.label("counted")], ..Until::deadline(9) };
    for count in 1..=3 {
        assert_eq!(nes.run(&until), Stop::Location(1));
        assert_eq!(nes.peek(0), count);
    }
}

#[test]
fn a_place_in_another_bank_is_not_reached() {
    let program = Program::new(COUNTER);
    let mut elsewhere = program.label("counted");
    elsewhere.rom_offset = Some(0x4000);
    let until = Until { locations: &[elsewhere], ..Until::deadline(9) };
    assert_eq!(program.boot(Boot::default()).run(&until), Stop::OutOfTime);
}

#[test]
fn buttons_reach_the_program_on_the_next_frame() {
    let mut nes = Program::new(include_str!("programs/pads.s")).boot(Boot::default());
    run_to_frame(&mut *nes, 3);
    let input = retro_machines::Device::Pad1.parse("Left + right+a").unwrap();
    assert!(matches!(input, Input::Pad1(_)));
    nes.hold(input);
    assert_eq!(nes.peek(1), 0);
    run_to_frame(&mut *nes, 4);
    assert_eq!(nes.peek(1), 0b1100_0001);
}

#[test]
fn a_poke_ends_an_idle_loop_and_shows_in_a_later_picture() {
    let body = "main: jsr show\n: lda $10\nbeq :-\nlda #0\nsta $2001\n: jmp :-";
    let mut nes = Program::new(body).boot(Boot::default());
    run_to_frame(&mut *nes, 3);
    assert!(!nes.poke(0x8000, 1) && !nes.poke(0x2001, 0));
    assert!(nes.poke(0x10, 1));
    assert!(nes.picture().pixels.iter().any(|&pixel| pixel != 0x10));
    assert_eq!(nes.run(&Until::deadline(nes.elapsed() + 2)), Stop::OutOfTime);
    assert!(nes.picture().pixels.iter().all(|&pixel| pixel == 0x10));
}

#[test]
fn power_on_state_is_as_documented() {
    let nes = Program::new(COUNTER).boot(Boot::default());
    let video = nes.tile_video().unwrap().video();
    assert_eq!((video.oam, video.palette), ([0xFF; 256], [0; 32]));
    assert_eq!(video.nametables, [0; 0x1000]);
    assert!((0..0x800).chain(0x6000..0x8000).all(|address| nes.peek(address) != 0));
}

#[test]
fn the_trail_says_how_near_each_comparison_came() {
    let program = Program::new(
        "main: lda #10\nfar: cmp #50\n ldx #1\nnear: cmp table,x\n bne same\nsame: cpx #1\n jmp main\n\
         table: .byte 0, 12",
    );
    let probes = Probes { trail: true, ..Probes::default() };
    let mut nes = program.boot(Boot { probes, ..Boot::new(&[]) });
    run_to_frame(&mut *nes, 2);
    let at = |label| program.label(label).address;
    let misses = nes.take_trail().near_misses.into_iter().filter(|it| it.instruction >= at("main"));
    let misses: Vec<_> = misses.map(|it| (it.instruction, it.entry, !it.nearness)).collect();
    assert_eq!(misses, [(at("far"), 0, 40), (at("near"), at("table") + 1, 2), (at("same"), 0, 0)]);
}
