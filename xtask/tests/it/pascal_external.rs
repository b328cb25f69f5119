//! NES Pascal's `external` routines.

use std::process::Command;

use crate::harness::Project;
use crate::snapshot::Transcript;

const MANIFEST: &str = "targets/game.toml";

const PASCAL: &str = "program Game;
type TRow = array[0..3] of byte;
const Greeting = 'Hello';
var Spare: array[0..249] of byte; Row: TRow; Seen, Before, After, Letters, Own, Kept, I: byte;
    Offset, SumHigh, SumLow: byte; Port: byte absolute $0210;
    Sum, Where: word; Yes, No: boolean; Ticks: word = 0; Late: byte = 0;

procedure Fill(var Cells: TRow; Value: byte; Step: word); external;
function Add(A, B: word): word; external name 'add_words';
function Same(A: byte): boolean; external;
function Count(const Text: string): byte; external name 'first_byte';
procedure Look; external;
procedure Tick; external;

function Third: byte;
var Cells: TRow;
begin Fill(Cells, 1, $0102); Third := Cells[2] end;

begin
    nes.set_background_color($0F);
    for I := 0 to 249 do Spare[I] := I;
    Fill(Row, 10, $0305); Own := Third();
    Sum := Add($03E8, $0929); SumHigh := hi(Sum); SumLow := lo(Sum);
    Yes := Same(64); No := Same(0); Letters := Count(Greeting);
    Before := 1; Look; Before := 2; After := 7; Look; After := After + 1;
    Kept := 0;
    for I := 1 to 5 do if Same(I) then Kept := Kept + I;
    nes.after_vblank(Tick);
    nes.run;
    while Ticks < 5 do begin end;
    Late := 1
end.";

/// `main` and `PPUCTRL` are names in the compiler's own assembly too.
const ASSEMBLY: &str = r#"PPUCTRL = $2000
.segment "ZEROPAGE"
pointer: .res 2
.segment "BSS"
looks:  .res 1
        .align 256
far:    .res 1
.segment "DPCM"
sample: .byte 1, 2, 3
.segment "RODATA"
.include "step.inc"
.segment "CODE"
main:
fill:   sta pointer
        stx pointer+1
        tya
        ldy #0
@cell:  sta (pointer),y
        clc
        adc pascal_arguments
        adc pascal_arguments+1
        iny
        cpy #4
        bne @cell
        rts
add_words:
        sty pointer
        clc
        adc pointer
        tay
        txa
        adc pascal_arguments
        tax
        tya
        rts
SAME:   ldx #$55
        ldy #$AA
        rts
first_byte:
        sta variable_Where
        stx variable_Where+1
        ldy #0
        lda (variable_Where),y
        rts
look:   inc looks
        inc far
        lda #<far
        sta variable_Offset
        lda variable_Before
        clc
        adc variable_Seen
        sta variable_Seen
        lda step
        sta variable_After
        rts
tick:   inc variable_Ticks
        rts
"#;

const RUN: &str = r#"[[program.run]]
until = 20
expect = { Row = [10, 18, 26, 34], Own = 7, SumHigh = 0x0D, SumLow = 0x11, Offset = 0, Yes = true, No = false, Letters = 5, Seen = 3, After = 41, Kept = 15, Late = 1, looks = 2, far = 2 }"#;

fn game(keys: &str) -> Project {
    let manifest = format!(
        "machine = 'nes-ntsc'\n[[program]]\nname = 'game'\nsource = 'game.nsp'\n\
         external = 'asm/help.s'\n{keys}\n{RUN}"
    );
    let step = ("asm/step.inc", "step: .byte 40\n");
    Project::with(&[(MANIFEST, &manifest), ("game.nsp", PASCAL), ("asm/help.s", ASSEMBLY), step])
}

#[test]
fn arguments_results_and_variables_cross_in_both_directions() {
    let project = game("");
    project.retro("verify").passes();
    let rom = project.bytes("build/game/game.nes");
    assert_eq!(rom[16 + 0x7FC0..][..3], [1, 2, 3]);
    project.retro("pascal game.nsp -o alone.nes --external asm/help.s").passes();
    assert_eq!(project.bytes("alone.nes"), rom);
}

#[test]
#[ignore = "needs ca65 and ld65"]
fn the_real_ca65_makes_the_same_rom_and_so_does_the_saved_assembly() {
    let (linked, real) = (game(""), game("toolchain = 'ca65'"));
    linked.retro("build").passes();
    real.retro("verify").passes();
    let rom = linked.bytes("build/game/game.nes");
    assert_eq!(real.bytes("build/game/game.nes"), rom);
    for line in ["ca65 game.asm -o game.o", "ld65 -C game.cfg game.o -o again.nes"] {
        let (tool, arguments) = line.split_once(' ').unwrap();
        let mut command = Command::new(tool);
        command.args(arguments.split(' ')).current_dir(linked.path("build/game"));
        assert!(command.status().unwrap().success(), "{line}");
    }
    assert_eq!(linked.bytes("build/game/again.nes"), rom);
    real.replace("asm/help.s", "inc far", "inc near");
    real.retro("build").fails().says("help.s").says("near");
}

#[test]
fn a_word_that_the_interrupt_changes_is_never_seen_half_written() {
    let project = game("");
    project.write("asm/help.s", "tick: inc variable_Twins\n inc variable_Twins+1\n rts\n");
    project.write(
        "game.nsp",
        "program Game; var Twins: word = 0; Copy: word; Torn: boolean = false; Moved: boolean = false;
         procedure Tick; external;
         begin
           nes.set_background_color(0); nes.after_vblank(Tick); nes.run;
           while true do begin
             Copy := Twins;
             if lo(Copy) <> hi(Copy) then Torn := true;
             if Copy > 0 then Moved := true
           end
         end.",
    );
    let run = "[[program.run]]\nuntil = 200\nexpect = { Torn = false, Moved = true }";
    project.replace(MANIFEST, RUN, run);
    project.retro("verify").passes();
}

#[test]
fn the_cache_and_the_evidence_follow_what_the_assembly_includes() {
    let project = game("");
    project.retro("verify --record").passes();
    project.replace("asm/step.inc", "40", "40 ; forty");
    project.retro("verify").passes().says("asm/step.inc");
    project.replace("asm/step.inc", "40", "50");
    project.retro("verify").fails().says("After");
}

#[test]
fn cycles_and_faults_are_shown_in_the_assembly() {
    let project = game("");
    project.retro("profile game").passes().says("tick");
    project.replace(
        "asm/help.s",
        "tick:   inc variable_Ticks",
        "tick:   inc variable_Ticks\n .byte 2",
    );
    project.retro("verify").fails().says("tick");
}

#[test]
fn each_mistake_is_shown_where_it_is() {
    let mut transcript = Transcript::default();
    for (file, old, new) in [
        ("asm/help.s", "inc far", "inc variable_Nothing"),
        ("asm/step.inc", "40", "400"),
        ("asm/help.s", "look: ", "lock: "),
        ("asm/help.s", ".align 256", ".res 1500"),
        ("asm/step.inc", "40", "40\n.res 32200"),
        ("asm/help.s", "1, 2, 3", "1\n.res 17000"),
        (MANIFEST, "external = 'asm/help.s'", ""),
        (MANIFEST, "help.s", "helps.s"),
    ] {
        let project = game("");
        project.replace(file, old, new);
        transcript.add(new, project.retro("build").fails());
    }
    transcript.reads_as("mistakes");
}
