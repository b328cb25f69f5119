//! Running, observing and measuring.

use retro_machines::spectrum::{Spectrum, Tape, basic};
use retro_machines::{
    Basic, BasicValue, Boot, CallCycles, FaultKind, Keys, Machine, Probes, Stop, TextScreen, Until,
};

use super::{Program, hold, load, load_basic, measure, report, run_frames, run_to};

#[test]
fn variables_of_every_kind_are_read() {
    let mut spectrum = load_basic(
        "10 LET a=-3: LET High Score=1e6: LET h=-.25: LET s$=\"£5\"\n\
         20 DIM r(2,2): LET r(2,1)=65536: DIM t$(2,2): LET t$(2)=\"ok\"\n\
         30 FOR i=1 TO 3: NEXT i: DIM a(1): STOP",
    );
    assert_eq!(report(&mut spectrum), "9 STOP statement, 30:4");
    let expected = [
        ("a", BasicValue::Number(-3.0)),
        ("a()", BasicValue::Numbers { dimensions: vec![1], values: vec![0.0] }),
        ("HIGHSCORE", BasicValue::Number(1e6)),
        ("i", BasicValue::Number(4.0)),
        (
            "r",
            BasicValue::Numbers { dimensions: vec![2, 2], values: vec![0.0, 0.0, 65_536.0, 0.0] },
        ),
        ("s$", BasicValue::Text(b"\x605".to_vec())),
        ("t$", BasicValue::Text(b"  ok".to_vec())),
    ];
    for (name, value) in expected {
        assert_eq!(spectrum.variable(name), Some(value), "{name}");
    }
    assert!(
        matches!(spectrum.variable("h"), Some(BasicValue::Number(h)) if (h + 0.25).abs() < 1e-9)
    );
    assert_eq!(spectrum.variable("z"), None);
    assert_eq!(spectrum.variable_bytes(), 6 + 14 + 6 + 5 + 28 + 12 + 19 + 11);
}

#[test]
fn basic_sees_a_variable_that_was_set() {
    for value in [7, -1, 65_535, -65_536, 100_000] {
        let mut spectrum = load_basic("10 LET n=0\n20 IF NOT n THEN GO TO 20\n30 CLS: PRINT n");
        run_frames(&mut spectrum, 10);
        assert!(spectrum.set_variable("n", value));
        assert!(!spectrum.set_variable("m", value));
        assert_eq!(report(&mut spectrum), "0 OK, 30:2");
        assert_eq!(spectrum.text().lines().next(), Some(&*value.to_string()));
    }
}

#[test]
fn an_error_report_is_a_fault_with_its_line() {
    let listing = "10 LET a=0\n20 PRINT 1: PRINT 1/a";
    let mut spectrum = load_basic(listing);
    assert_eq!(report(&mut spectrum), "6 Number too big, 20:2");
    let [fault] = spectrum.faults() else { panic!("one fault") };
    assert_eq!((fault.kind, fault.basic_line), (FaultKind::BasicError, Some((20, 2))));
    assert_eq!(run_to(&mut load_basic(listing), 0x8000.into()), Stop::Crashed(fault.clone()));
}

#[test]
fn a_report_waits_for_the_run_that_asks_for_it() {
    let mut spectrum = load_basic("10 STOP");
    run_frames(&mut spectrum, 50);
    assert_eq!(report(&mut spectrum), "9 STOP statement, 10:1");
    assert_eq!(spectrum.frame(), 50);
}

#[test]
fn text_is_read_from_the_pixels() {
    let mut spectrum = load_basic(
        "10 CLS: PRINT \"£1 © _\"; INVERSE 1;\"inverse\"\n\
         20 PRINT INK 7;\"hidden\"; INK 2; BRIGHT 1;\"red\"\n\
         30 PRINT PAPER 0; BRIGHT 1;\"hidden\": PRINT \"x\": PLOT 7,151",
    );
    report(&mut spectrum);
    let text = spectrum.text();
    let rows: Vec<&str> = text.lines().collect();
    assert_eq!(rows[..4], ["£1 © _inverse", "      red", "", "\u{FFFD}"]);
    assert_eq!(rows[23], "0 OK, 30:3");
}

#[test]
fn every_key_is_where_its_name_says() {
    let mut spectrum = load_basic("10 LET k=CODE INKEY$: GO TO 10");
    let named = [("enter", 13), ("space", 32), ("caps+q", b'Q'), ("symbol+k", b'+')];
    let plain = Keys::NAMES.into_iter().filter(|name| name.len() == 1);
    for (keys, code) in plain.map(|name| (name, name.as_bytes()[0])).chain(named) {
        hold(&mut spectrum, keys);
        run_frames(&mut spectrum, 5);
        assert_eq!(spectrum.variable("k"), Some(BasicValue::Number(code.into())), "{keys}");
    }
}

#[test]
fn each_arrival_at_a_label_stops_once_wherever_the_interrupt_falls() {
    let program = Program::new(" org 32768\nagain: inc (hl)\n ld hl,count\n jr again\ncount: db 0");
    let mut spectrum = load(&program.tape);
    run_to(&mut spectrum, program.label("again"));
    for arrival in 0..50_000u32 {
        assert_eq!(run_to(&mut spectrum, program.label("again")), Stop::Location(0));
        assert_eq!(spectrum.peek(program.label("count").address), arrival as u8);
    }
}

#[test]
fn a_program_that_never_arrives_runs_out_of_time_or_crashes() {
    let mut stuck = load(&Program::new(" org 32768\n di\n halt").tape);
    assert_eq!(stuck.run(&Until::deadline(100)), Stop::OutOfTime);
    assert_eq!((stuck.location().address, stuck.elapsed()), (32_769, 100));
}

#[test]
fn a_dead_machine_is_a_fault_and_tricks_with_the_stack_are_not() {
    use FaultKind::*;
    let fill = |top| format!(" di\n ld sp,{top}\n ld b,0\nfill: push hl\n djnz fill\n ld sp,$C000");
    for (source, fault) in [
        (" di\nbad: halt", Some(DiHalt)),
        ("bad: rst 0", Some(Crash)),
        ("bad: jp $11B7", Some(Crash)),
        ("bad: jp $1219", Some(Crash)),
        (" ld hl,$11CB\n push hl\nbad: ret", Some(Crash)),
        (" di\nbad: call bad", Some(StackOverflow)),
        (" di\n ld sp,$5C00\nbad: push hl\n jr bad", Some(StackOverflow)),
        (
            " di\n ld sp,top\n call deep\n ld a,(lives)\n jr $\ndeep: push hl\nbad: push hl\n \
             pop hl\n pop hl\n ret\nlives: db 3\n ds 4\ntop:",
            Some(StackOverflow),
        ),
        (" ei\nagain: halt\n jr again", None),
        (&format!("{}\n jr $", fill("$5B00")), None),
        (&format!("{}\n ld a,($9F00)\n jr $", fill("$A000")), None),
    ] {
        let program = Program::new(&format!(" org 32768\n{source}"));
        let mut spectrum = load(&program.tape);
        spectrum.run(&Until::deadline(20));
        let found = spectrum.faults().first().map(|fault| (fault.kind, fault.location));
        assert_eq!(found, fault.map(|kind| (kind, Some(program.label("bad")))), "{source}");
    }
}

#[test]
fn calls_are_timed_without_interrupts_and_cycles_go_to_their_instructions() {
    let program = Program::new(
        " org 40000
          ld de,1000
again:    ld b,20
          call delay
indexed:  inc ix
          dec de
          ld a,d
          or e
          jr nz,again
done:     jr done
delay:    djnz delay
          ret",
    );
    let [delay, indexed, done] = ["delay", "indexed", "done"].map(|name| program.label(name));
    let probes = Probes { visits: vec![delay], calls: vec![delay], ..Probes::default() };
    let measured = measure(&program.tape, probes, 20);
    let each = 19 * 13 + 8 + 10;
    assert_eq!(measured.visits, [20_000]);
    assert_eq!(
        measured.calls,
        [CallCycles { count: 1000, min: each, max: each, total: 1000 * each }]
    );
    let profile = measured.profile.unwrap();
    assert_eq!(
        (profile.total[&indexed].cycles, profile.total[&indexed].executions),
        (10_000, 1000)
    );
    assert_eq!(profile.total.get(&done), None);
}

#[test]
fn a_basic_profile_charges_lines_and_not_the_editor() {
    let listing = basic::tokenise("10 FOR i=1 TO 5\n20 LET x=SQR i\n30 NEXT i").unwrap();
    let tape = Tape::for_basic("test", &listing).to_bytes();
    let lines = measure(&tape, Probes::default(), 100).profile.unwrap().basic_lines;
    assert_eq!(lines.keys().copied().collect::<Vec<_>>(), [10, 20, 30]);
    assert_eq!((lines[&20].executions, lines[&30].executions), (5, 5));
    assert!(lines[&20].cycles > 10 * lines[&30].cycles, "{lines:?}");
}

#[test]
fn the_trail_says_how_near_each_comparison_came() {
    let program = Program::new(
        " org 32768\n ld a,10\n ld c,3\nbyte: cp 50\nregister: cp c\n ld hl,1000\n ld de,1005\n or a\n\
         wide: sbc hl,de\ndone: jr done",
    );
    let probes = Probes { trail: true, ..Probes::default() };
    let mut spectrum = Spectrum::boot(&Boot { probes, ..Boot::new(&program.tape) }).unwrap();
    run_to(&mut spectrum, program.label("done"));
    let misses = spectrum.take_trail().near_misses.into_iter();
    let misses: Vec<_> = misses.map(|it| (it.instruction, !it.nearness)).collect();
    let at = |label| program.label(label).address;
    assert_eq!(misses, [(at("byte"), 40), (at("register"), 7), (at("wide"), 5)]);
}
