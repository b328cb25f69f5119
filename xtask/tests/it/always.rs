//! Expressions that hold at every frame.

use crate::guests::{MANIFEST, mover};
use crate::harness::Project;
use crate::snapshot::Transcript;

const THERE_AND_BACK: &str = r#"
[[program.run]]
pad1 = "1:right 11:left 21:-"
until = { frame = 30 }
expect = { xpos = 100 }
"#;

fn spectrum(file: &str, source: &str, always: &str) -> Project {
    let manifest = format!(
        "machine = \"zx-spectrum-48k\"\n[[program]]\nname = \"p\"\nsource = \"{file}\"\n\
         always = [\"{always}\"]\nrun = [{{ until = {{ frame = 40 }} }}]\n"
    );
    Project::with(&[(MANIFEST, &manifest), (file, source)])
}

#[test]
fn one_wrong_frame_in_the_middle_of_a_run_fails_it() {
    let mut transcript = Transcript::default();
    for always in
        ["xpos <= 110", "xpos < 110", "1000 / (xpos - 105) < 1000", "xpso < 110", "xpos < 256"]
    {
        let project = mover(&format!("always = [\"{always}\"]\n{THERE_AND_BACK}"));
        transcript.add(always, project.retro("verify -v"));
    }
    transcript.reads_as("verdicts");
}

#[test]
fn it_holds_in_a_program_with_no_run_and_can_be_meant_to_fail() {
    mover("always = [\"frames < 100\"]").retro("verify").fails().says("frames = 100");
    let project =
        mover(&format!("always = [\"xpos < 110\"]\nmeant_to_fail = \"always\"\n{THERE_AND_BACK}"));
    project.retro("verify").passes().says("1 caught as intended");
}

#[test]
fn a_spectrum_program_may_set_its_variables_up_first() {
    let source = " org 32768\nstart: ld bc,6000\nslow: dec bc\n ld a,b\n or c\n jr nz,slow\n \
                  ld a,50\n ld (fuel),a\n ld hl,fuel\nplay: halt\n dec (hl)\n jr play\nfuel: db 0\n end start\n";
    spectrum("p.asm", source, "fuel > 0").retro("verify").passes();
    spectrum("p.asm", source, "fuel > 30").retro("verify").fails().says("fuel = 30");
}

#[test]
fn a_basic_variable_counts_once_it_exists_and_one_that_never_does_fails() {
    let listing = "10 PAUSE 5\n20 FOR i=1 TO 999: NEXT i\n";
    spectrum("p.bas", listing, "i < 999").retro("verify").passes();
    spectrum("p.bas", listing, "i < 9").retro("verify").fails().says("should always hold");
    spectrum("p.bas", listing, "j < 9").retro("verify").fails().says("`j < 9` was never tested");
}
