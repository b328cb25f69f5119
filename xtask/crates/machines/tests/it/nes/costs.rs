//! Costs, against cycle counts worked out from the 6502's timings.

use retro_machines::{Boot, CallCycles, FrameSummary, Measurements, Probes, Spent};

use super::{Program, run_to_frame};

/// Ten frames, with a profile.
fn measure(program: &Program, probes: Probes) -> Measurements {
    let play = |probes| {
        let mut nes = program.boot(Boot { probes, ..Boot::default() });
        run_to_frame(&mut *nes, 10);
        nes.measurements()
    };
    play(Probes { profile: Some(play(Probes::default()).timeline), ..probes })
}

#[test]
fn a_frame_costs_the_wait_for_nmi_its_entry_and_its_handler() {
    // Up to 4 cycles of `jmp` before the CPU responds, 7 to enter, 5 and 6.
    let program = Program::new("main: jsr show\n: jmp :-\nnmi: inc $00\nrti");
    let frames = measure(&program, Probes::default()).frames;
    assert!(frames.iter().map(|cost| cost.frame).eq(2..=10));
    assert!(
        frames.iter().all(|cost| (19..=22).contains(&cost.cycles) && cost.lag_frames == 0),
        "{frames:?}"
    );
}

#[test]
fn sprite_dma_is_charged_to_the_store_that_starts_it() {
    let program = Program::new("main: jsr show\nidle: jmp idle\nnmi: lda #2\ndma: sta $4014\nrti");
    let measured = measure(&program, Probes::default());
    let worst = measured.frame_summary().unwrap().worst;
    assert!((533..=537).contains(&worst.cycles), "{worst:?}");

    let profile = measured.profile.unwrap();
    assert_eq!(profile.frames, 9);
    assert_eq!(profile.total[&program.label("nmi")], Spent { cycles: 9 * (7 + 2), executions: 9 });
    let (_, work) = profile.worst_frame.unwrap();
    assert!((517..=518).contains(&work[&program.label("dma")].cycles));
    assert_eq!(work.values().map(|spent| spent.cycles).sum::<u64>(), worst.cycles);
}

/// `WORK` in `main` becomes a delay of that many cycles, give or take a hundredth.
fn with_work(main: &str, cycles: u64) -> FrameSummary {
    with_nmi(main, "", cycles)
}

fn with_nmi(main: &str, nmi: &str, cycles: u64) -> FrameSummary {
    let work = format!(
        "ldy #{}\n@outer: ldx #199\n@inner: dex\nbne @inner\ndey\nbne @outer",
        cycles / 1000
    );
    let program = Program::new(&format!(
        "main: ldx #3\n: lda first,x\nsta $0200,x\ndex\nbpl :-\nlda #2\nsta $4014\njsr show\n\
         lda #$80\nsta $2000\ngame:\n{}\njmp game\nfirst: .byte 30, 1, 0, 8\n\
         ticked: lda $00\ncmp $01\nrts\n\
         stir: ldy #8\n: asl $10\nrol $11\nbcs :+\ninc $10\n: dey\nbne :--\nrts\n\
         nmi: inc $00\n{nmi}\nrti",
        main.replace("WORK", &work)
    ));
    let measured = measure(&program, Probes::default());
    let profiled: u64 = measured.profile.as_ref().unwrap().total.values().map(|it| it.cycles).sum();
    assert_eq!(profiled, measured.frames.iter().map(|cost| cost.cycles).sum::<u64>(), "{main}");
    measured.frame_summary().unwrap()
}

#[test]
fn every_kind_of_wait_is_left_out_and_all_work_is_counted() {
    let hit = ": bit $2002\nbvs :-\n: bit $2002\nbvc :-";
    let plain = "lda $00\n: cmp $00\nbeq :-";
    let waits = [
        plain,
        "lda $00\n: inc $10\ncmp $00\nbeq :-",
        "lda $00\n: inx\ncmp $00\nbeq :-",
        "lda $00\nsta $01\n: jsr ticked\nbeq :-",
        "lda $00\nsta $01\n: jsr stir\njsr ticked\nbeq :-",
        "lda $00\n: cmp $00\nbne :+\ninc $10\nbne :-\ninc $11\njmp :-\n:",
        "lda $00\n: sta $4000\ncmp $00\nbeq :-",
        &format!("{plain}\n{hit}"),
        &format!("{plain}\n{}", hit.replace("bit", "inc $10\nbit")),
    ];
    for wait in waits {
        for (work, lag_frames) in [(2000, 0..=0), (22_000, 0..=0), (38_000, 4..=4), (70_000, 5..=6)]
        {
            let summary = with_work(&format!("{wait}\nWORK"), work);
            let is_right = (work..work + 1000).contains(&summary.worst.cycles)
                && lag_frames.contains(&summary.lag_frames);
            assert!(is_right, "{work} cycles after {wait}: {summary:?}");
        }
    }
}

#[test]
fn work_that_looks_at_the_frame_counter_or_a_device_is_no_wait() {
    for work in [
        "ldy #20\n: lda $00\ndex\nbne :-\ndey\nbne :-",
        "ldy #40\n: bit $2002\n: dex\nbne :-\ndey\nbne :--",
        "ldy #12\n: bit $2002\nadc $8000,x\ndex\nbne :-\ndey\nbne :-",
    ] {
        let summary = with_work(&format!("lda $00\n: cmp $00\nbeq :-\n{work}"), 0);
        assert!(summary.worst.cycles > 39_000 && summary.lag_frames == 4, "{work}: {summary:?}");
    }
}

#[test]
fn work_that_the_run_ends_in_is_counted() {
    for step in ["lda $8000,x\nadc $10\nsta $10", "lda $10\nasl a\nsta $10"] {
        let summary = with_work(&format!("ldy #0\n: {step}\ninx\nbne :-\ndey\nbne :-"), 0);
        assert!(summary.lag_frames == 8, "{step}: {summary:?}");
    }
}

#[test]
fn a_wait_in_the_nmi_does_not_hide_that_the_game_is_late() {
    let (game, split) =
        ("lda $00\n: cmp $00\nbeq :-\nWORK", ": bit $2002\nbvs :-\n: bit $2002\nbvc :-");
    assert_eq!(with_nmi(game, split, 20_000).lag_frames, 0);
    let late = with_nmi(game, split, 38_000);
    assert!(late.worst.cycles > 38_000 && late.lag_frames == 4, "{late:?}");
}

#[test]
fn a_flag_that_is_set_already_ends_a_late_frame() {
    // The game waits only once, and the NMI may come at any point of that loop.
    for delay in 0..6 {
        let padding = "bit $10\nnop\n".repeat(delay);
        let game = "lda #0\nsta $00\nagain: lda $00\nbeq again\nlda #0\nsta $00\nWORK\njmp again";
        let summary = with_work(&(padding + game), 38_000);
        assert!((38_000..39_000).contains(&summary.worst.cycles), "{delay}: {summary:?}");
        assert!(summary.lag_frames >= 7, "{delay}: {summary:?}");
    }
}

#[test]
fn an_endless_loop_is_a_wait_unless_it_does_real_work() {
    for idle in ["inc $10", "jsr stir"] {
        let summary = with_work(idle, 0);
        assert!(summary.worst.cycles < 400 && summary.lag_frames == 0, "{idle}: {summary:?}");
    }
    for busy in ["WORK\ninc $10", "sta $0400,x\ninx"] {
        let summary = with_work(busy, 1000);
        assert!(summary.worst.cycles > 8 * 29_780 && summary.lag_frames == 8, "{summary:?}");
    }
}

#[test]
fn a_game_that_keeps_pace_by_sprite_0_may_work_through_vblank() {
    let summary = with_work(": bit $2002\nbvs :-\n: bit $2002\nbvc :-\nWORK", 26_000);
    assert!(summary.worst.cycles > 26_000 && summary.lag_frames == 0, "{summary:?}");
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
