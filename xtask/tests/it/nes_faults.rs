//! The NES faults through the real binary: each fails `verify` at its source line, unless allowed.

use crate::harness::Project;

const MANIFEST: &str = "targets/nes-asm.toml";
const COMMON: &str = "examples/nes/asm/common.inc";
const SPLIT: &str = "examples/nes/asm/split_scroll.s";
const BANKED: &str = "examples/nes/asm/banked_waves.s";

fn examples() -> Project {
    Project::copied(&[MANIFEST, "examples/nes/asm"])
}

/// Replaces `old` with `new`, which must fail with the fault `kind` on the line marked `; here`.
#[track_caller]
fn check(program: &str, file: &str, old: &str, new: &str, kind: &str) -> Project {
    let project = examples();
    project.replace(file, old, new);
    let line = 1 + project.read(file).lines().position(|line| line.ends_with("; here")).unwrap();
    project
        .retro(&format!("verify {program}"))
        .fails()
        .says(&format!("{kind}:"))
        .says(&format!("{file}:{line}"));
    project
}

#[test]
fn the_examples_have_no_faults() {
    examples().retro("verify").passes();
}

#[test]
fn a_result_that_depends_on_power_on_ram() {
    // The junk there is not zero, so the expectations pass.
    let new = "steer:\n lda $0345 ; here\n beq @done\n";
    check("split_scroll", SPLIT, "steer:\n", new, "power-on-ram");
}

#[test]
fn copying_junk_is_no_fault() {
    let project = examples();
    project.replace(SPLIT, "steer:\n", "steer:\n lda $0345\n sta $0346\n");
    project.retro("verify split_scroll").passes();
}

#[test]
fn video_memory_written_while_the_picture_is_drawn() {
    let new = "bvc @new\n sta PPU_DATA ; here";
    check("split_scroll", SPLIT, "bvc @new", new, "video-write-while-drawing");
}

#[test]
fn a_ppu_write_before_warm_up_can_be_allowed() {
    let new = "stx PPU_MASK\n lda #$10\n sta PPU_CONTROL ; here";
    let project = check("split_scroll", COMMON, "stx PPU_MASK", new, "ppu-warm-up");
    let name = "name = \"split_scroll\"";
    project.replace(MANIFEST, name, &format!("{name}\nallow = [\"ppu-warm-up\"]"));
    project.retro("verify split_scroll").passes();
}

#[test]
fn a_jump_into_nothing() {
    check("split_scroll", SPLIT, "jmp play", "jmp $0500 ; here", "crash");
}

#[test]
fn a_crash_in_one_of_two_banks_at_an_address() {
    check("banked_waves", BANKED, "slant:\n", "slant:\n .byte $02 ; here\n", "crash");
}

#[test]
fn endless_recursion() {
    check("split_scroll", SPLIT, "steer:\n", "steer:\n jsr steer ; here\n", "stack-overflow");
}

#[test]
fn a_program_that_never_draws_fails_with_where_it_was() {
    let project = examples();
    project.replace(SPLIT, "main:\n", "main:\n jmp main\n");
    project.retro("verify split_scroll").fails().says("never reached").says("main");
}
