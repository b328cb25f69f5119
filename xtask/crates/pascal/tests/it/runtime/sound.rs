//! What the sound driver costs, and that any notes at all are refused or played safely.

use fastrand::Rng;
use retro_machines::Probes;
use retro_pascal::{Code, Input, compile};

use super::console::{Console, compiled, program};
use crate::inputs::options;

const ROUND: &str = "'t132 pulse1: @1 v11~5 [c d e c] [e f g2] l8 [g a g f e4 c4] l4 [c <g >c2]' +
                     'pulse2: v6 l1 e g triangle: o3 l2 c g noise: l8 k h s h'";

fn playing(statements: &str) -> Input {
    program(&format!(
        "program T; const Unused = 'c_d [e]'; begin
           nes.set_background_color(0); {statements}; nes.run; while true do nes.wait_frame
         end."
    ))
}

#[test]
fn a_program_pays_for_the_features_that_its_notes_use() {
    let rom = |statements: &str| -> u16 {
        compiled(&playing(statements)).spans.iter().map(|span| span.size).sum()
    };
    let silent = rom("if false then begin end");
    assert_eq!(rom("if false then nes.play_music('c')"), silent);
    let both = format!("nes.play_music({ROUND}); nes.play_sound('v15~0 o5 c1_g noise: x1')");
    let mut before = 0;
    for (statements, most) in [
        ("nes.play_sound('c e g')", 420),
        ("nes.play_sound('v15~0 c e g_c')", 580),
        (&format!("nes.play_music({ROUND})"), 700),
        (&both, 930),
    ] {
        let bytes = rom(statements) - silent;
        let mut console = Console::start(&playing(statements));
        console.run_frames(120);
        let summary = console.machine.measurements().frame_summary().unwrap();
        println!("{bytes} bytes, {summary:?}: {statements}\n{}", console.compiled.ram_map);
        assert!((before + 1..=most).contains(&bytes), "{bytes} bytes for {statements}");
        before = bytes;
    }
}

#[test]
fn random_notes_get_an_error_in_their_string_or_play_without_a_fault() {
    const ITEMS: &str = "c d e8 f#16 g4. a-32 b64 r r96 ^ ^1 & _c _>g < > o2 o7 l16 l3 q1 q8 v0 v15~0 \
        v3~12,8 @1 t32 t255 [c [r ]3 d] $ | pulse2:c triangle:c noise:k pulse1:r n3 n15,8_n0 h 0 . : ~ ''";
    let items = Vec::from_iter(ITEMS.split(' '));
    let mut played = 0;
    for mut random in (0..600).map(Rng::with_seed) {
        let notes =
            Vec::from_iter((0..random.usize(..7)).map(|_| items[random.usize(..items.len())]));
        let notes = format!("'{}'", notes.join(random.choice([" ", ""]).unwrap()));
        let builtin = random.choice(["play_music", "play_music_once", "play_sound"]).unwrap();
        let input = playing(&format!("nes.{builtin}({notes})"));
        match compile(&input, &options()) {
            Ok(compiled) => {
                Console::switch_on(compiled, Probes::default()).run_frames(20);
                played += 1;
            }
            Err(errors) => {
                let start = input.source.text().rfind(&notes).unwrap();
                assert_eq!((errors.len(), errors[0].code), (1, Code::BadNotes), "{notes}");
                let inside = start..start + notes.len();
                assert!(inside.contains(&(errors[0].span.start as usize)), "{notes}");
            }
        }
    }
    assert!(played > 50, "{played}");
}

#[test]
fn more_than_the_driver_can_number_is_refused() {
    let calls = |count: u8| {
        let call = |n| format!("nes.play_sound('t{} c pulse1: d')", 40 + n);
        Vec::from_iter((0..count).map(call)).join("; ")
    };
    Console::start(&playing(&calls(127))).run_frames(3);
    let errors = compile(&playing(&calls(128)), &options()).unwrap_err();
    assert_eq!(Vec::from_iter(errors.iter().map(|it| it.code)), [Code::TooMuchSound]);
}

#[test]
fn strings_that_double_are_refused_before_they_are_spelt_out() {
    let doubles = Vec::from_iter((1..60).map(|n| format!("S{n} = S{0} + S{0};", n - 1))).concat();
    let text = format!(
        "program T; const S0 = 'c d'; {doubles}
         begin nes.set_background_color(0); nes.play_music(S59); nes.run end."
    );
    let errors = compile(&program(&text), &options()).unwrap_err();
    assert_eq!(Vec::from_iter(errors.iter().map(|it| it.code)), [Code::BadString]);
}
