//! Costs, against cycle counts worked out from the 6502's timings.

use retro_machines::{Boot, CallCycles, Measurements, Probes, Spent};

use super::{Program, run_to_frame};

fn measure(program: &Program, probes: Probes) -> Measurements {
    let mut nes = program.boot(Boot { probes, ..Boot::default() });
    run_to_frame(&mut *nes, 10);
    nes.measurements()
}

#[test]
fn a_frame_costs_the_wait_for_nmi_its_entry_and_its_handler() {
    // Up to 4 cycles of `jmp` before the CPU responds, 7 to enter, 5 and 6.
    let program = Program::new("main: jsr show\n: jmp :-\nnmi: inc $00\nrti");
    let frames = measure(&program, Probes::default()).frames;
    assert!(frames.iter().map(|cost| cost.frame).eq(2..=10));
    assert!(frames.iter().all(|cost| (19..=22).contains(&cost.cycles) && !cost.lag), "{frames:?}");
}

#[test]
fn sprite_dma_is_charged_to_the_store_that_starts_it() {
    let program = Program::new("main: jsr show\nidle: jmp idle\nnmi: lda #2\ndma: sta $4014\nrti");
    let measured = measure(&program, Probes { profile: true, ..Probes::default() });
    let worst = measured.frame_summary().unwrap().worst;
    assert!((533..=537).contains(&worst.cycles), "{worst:?}");

    let profile = measured.profile.unwrap();
    assert_eq!(profile.frames, 9);
    assert_eq!(profile.total[&program.label("nmi")], Spent { cycles: 9 * (7 + 2), executions: 9 });
    let (_, work) = profile.worst_frame.unwrap();
    assert!((517..=518).contains(&work[&program.label("dma")].cycles));
    assert!(work[&program.label("idle")].executions <= 1);
}

#[test]
fn a_long_delay_is_work_and_a_loop_that_stores_lags() {
    let delay = Program::new("main: jsr show\n: jmp :-\nnmi: ldx #200\n: dex\nbne :-\nrti");
    let summary = measure(&delay, Probes::default()).frame_summary().unwrap();
    assert!(
        (1015..=1018).contains(&summary.worst.cycles) && summary.lag_frames == 0,
        "{summary:?}"
    );

    let busy = Program::new("main: jsr show\n: inc $00\njmp :-");
    let summary = measure(&busy, Probes::default()).frame_summary().unwrap();
    assert_eq!(summary.lag_frames, 9);
    // From scanline 241 round to scanline 240.
    assert!((29_666..=29_667).contains(&summary.worst.cycles), "{summary:?}");
}

#[test]
fn calls_are_timed_without_the_interrupts_that_fall_in_them() {
    let program = Program::new(
        "main: jsr show\n: ldx #200\njsr count\nldx #1\njsr count\njmp :-\n\
         count: dex\nbne count\nrts\nnmi: inc $00\nrti",
    );
    let calls = vec![program.label("count"), program.label("nmi"), program.label("note")];
    let calls = measure(&program, Probes { calls, ..Probes::default() }).calls;
    assert_eq!((calls[0].min, calls[0].max), (10, 1005));
    assert_eq!(calls[1], CallCycles { count: 9, min: 11, max: 11, total: 99 });
    assert_eq!(calls[2], CallCycles::default());
}

#[test]
fn visits_are_counted_even_in_an_idle_loop() {
    let program = Program::new("main: jsr show\nidle: jmp idle");
    let visits = vec![program.label("nmi"), program.label("idle")];
    let visits = measure(&program, Probes { visits, ..Probes::default() }).visits;
    assert_eq!(visits[0], 9);
    assert!((99_000..99_300).contains(&visits[1]), "{visits:?}");
}
