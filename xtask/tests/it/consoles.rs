//! Programs that run in an emulator and break on a console, each beside its mended twin.

use crate::guests::MANIFEST;
use crate::harness::Project;

const NROM: &str = "2, 1, 1";
const VBLANK: &str = ": bit $2002\nbpl :-";
const PALETTE: &str = "fill $3F00, 32, 1";
const NAMETABLE: &str = "fill $2000, 1024, 0";
const SPRITES: &str = "lda #>sprites\nsta $4014";
const NMI_ON: &str = "lda #$80\nsta $2000";
const IM_2: &str = " di\n ld hl,$FE00\n ld de,$FE01\n ld bc,256\n ld (hl),$81\n ldir\n \
                    ld a,$FE\n ld i,a\n im 2\n ei";

/// In a source, `<<wrong|right>>` is one thing in the faulty program and the other in its twin.
struct Twins {
    machine: &'static str,
    file: &'static str,
    source: String,
}

/// `header` is its bytes from the fourth on. The checked result is the byte `seen`.
fn nes(header: &str, main: &str) -> Twins {
    let nmi = if main.contains("nmi") { "" } else { "nmi: rti" };
    let chr = if header.starts_with("2, 1") { ".segment \"CHARS\"\n.res 8192, $5A" } else { "" };
    let source = format!(
        ".macro fill address, count, step\nlda #>address\nsta $2006\nlda #<address\nsta $2006\n\
         ldx #<count\nldy #>(count + 255)\n: sta $2007\nclc\nadc #step * 2\ndex\nbne :-\ndey\nbne :-\n\
         .endmacro\n\
         .macro show layers\nbit $2002\n{VBLANK}\nlda #0\nsta $2005\nsta $2005\nsta $2000\n\
         lda #layers\nsta $2001\n.endmacro\n\
         .segment \"HEADER\"\n.byte \"NES\", $1A, {header}\n.zeropage\nseen: .res 1\nticks: .res 1\n\
         .segment \"STARTUP\"\nsprites: .byte 100, 1, 0, 120\n.res $3FFC, $FF\n\
         .code\nbanks: .byte 0, 1\nreset: sei\nldx #$FF\ntxs\ninx\nstx seen\nstx ticks\n\
         bit $2002\n{VBLANK}\n{VBLANK}\n{main}\n{nmi}\n\
         .segment \"VECTORS\"\n.word nmi, reset, nmi\n{chr}\n"
    );
    Twins { machine: "nes-ntsc", file: "p.s", source }
}

fn spectrum(main: &str, handler: &str) -> Twins {
    let source = format!(
        " org 32768\n{main}\ndone: halt\n jr done\nseen: db 0\n ds $8181-$\n{handler}\n ei\n reti\n"
    );
    Twins { machine: "zx-spectrum-48k", file: "p.asm", source }
}

impl Twins {
    fn project(&self, side: usize, keys: &str) -> Project {
        let mut pieces = self.source.split("<<");
        let mut source = pieces.next().unwrap().to_owned();
        for (choice, rest) in pieces.map(|piece| piece.split_once(">>").unwrap()) {
            source.extend([choice.split('|').nth(side).unwrap(), rest]);
        }
        let until = if source.contains("forever:") { "frame = 8" } else { "label = \"done\"" };
        let Self { machine, file, .. } = self;
        let manifest = format!(
            "machine = \"{machine}\"\n[[program]]\nname = \"p\"\nsource = \"{file}\"\n{keys}\n\
             [[program.run]]\nuntil = {{ {until} }}\nlimit_seconds = 3\nexpect = \"seen != 77\"\n"
        );
        Project::with(&[(MANIFEST, &manifest), (file, &source)])
    }

    /// The instruction at `bad` is to blame.
    #[track_caller]
    fn differ_by(&self, fault: &str) {
        let failure = self.project(0, "").retro("verify").fails();
        failure.says(&format!("FAIL p: {fault}:")).says("(bad, p.");
        self.project(0, &format!("allow = [\"{fault}\"]")).retro("verify").passes();
        self.project(1, "").retro("verify").passes();
    }

    #[track_caller]
    fn passes(&self) {
        self.project(0, "").retro("verify").passes().never_says("note p");
    }
}

/// Turns on these layers at `bad`, and leaves them on.
fn shown(layers: &str) -> String {
    format!("show 0\nlda #{layers}\nbad: sta $2001\nforever: jmp forever")
}

#[test]
fn video_memory_must_be_written_before_it_is_shown() {
    let (background, sprites) = (shown("$0A"), shown("$14"));
    nes(NROM, &format!("{PALETTE}\n<<fill $2000, 960, 0|{NAMETABLE}>>\n{background}"))
        .differ_by("power-on-nametable");
    nes(NROM, &format!("<<fill $3F00, 3, 1|{PALETTE}>>\n{NAMETABLE}\n{background}"))
        .differ_by("power-on-palette");
    nes(NROM, &format!("{PALETTE}\n<<|{SPRITES}>>\n{sprites}")).differ_by("power-on-oam");
    nes("2, 0", &format!("{PALETTE}\n{NAMETABLE}\nfill $0000, <<8|16>>, 3\n{background}"))
        .differ_by("power-on-chr");
    let pause = [VBLANK; 3].join("\n");
    nes(NROM, &format!("{PALETTE}\n{SPRITES}\n{pause}\n<<|{SPRITES}>>\n{sprites}"))
        .differ_by("oam-decay");
}

#[test]
fn a_scroll_can_bring_an_unwritten_nametable_into_view() {
    let scroll = "show $0A\nlda #<<8|0>>\nsta $2005";
    let main = format!("{PALETTE}\n{NAMETABLE}\n{scroll}\nlda #0\nsta $2005\nforever: jmp forever");
    let twins = nes(NROM, &main);
    twins.project(0, "").retro("verify").fails().says("the nametable byte at $2");
    twins.project(1, "").retro("verify").passes();
}

#[test]
fn what_is_never_shown_need_not_be_written() {
    nes(NROM, &format!("fill $3F00, 4, 1\n{NAMETABLE}\n{}", shown("$0A"))).passes();
    nes(NROM, &format!("fill $3F00, 32, 0\n{}", shown("$1E"))).passes();
    nes(NROM, &format!("{PALETTE}\n{NMI_ON}\n{VBLANK}\nshow $14\n{SPRITES}\nforever: jmp forever"))
        .passes();
}

#[test]
fn a_result_may_not_hang_on_the_cartridge_or_the_bus() {
    let uxrom = |submapper| format!("2, 1, $20, $08, {submapper}");
    let read = "bad: lda $8000\nsta seen\ndone: jmp done";
    nes(&uxrom("0"), &format!("<<|lda #0\nsta banks>>\n{read}")).differ_by("power-on-banks");
    nes(&uxrom("$20"), "lda #1\nbad: sta banks + <<0|1>>\nlda $8000\nsta seen\ndone: jmp done")
        .differ_by("bus-conflict");
    let store = "sta seen\ndone: jmp done";
    nes(NROM, &format!("bad: lda $5000\n<<|and #0>>\n{store}")).differ_by("open-bus");
    nes("2, 1, 0, $08, 0, 0, <<0|7>>", &format!("sta $6000\nbad: lda $6000\n{store}"))
        .differ_by("open-bus");
    let mmc3 = "lda #<<0|$80>>\nsta $A001\nsta $6000\nbad: lda $6000";
    let in_last_bank = nes("2, 1, $40", &format!("{mmc3}\n{store}"));
    let source = in_last_bank.source.replace(".code\n", ".code\n.res $2000\n");
    Twins { source, ..in_last_bank }.differ_by("open-bus");
    let wait = "ldy #<<5|1>>\n: dex\nbne :-\ndey\nbne :-";
    nes(NROM, &format!("{PALETTE}\n{NAMETABLE}\nshow $0A\n{wait}\nbad: lda $2007\n{store}"))
        .differ_by("video-read-while-drawing");
}

#[test]
fn junk_is_tried_with_every_value_that_a_test_could_want() {
    for test in ["and #$0F\ncmp #5", "lsr a\nlsr a\ncmp #$2B", "jsr nibble\ncmp #9"] {
        let main = format!(
            "<<|sta $0400>>\nbad: lda $0400\n{test}\nbne done\ninc seen\ndone: jmp done\n\
             nibble: and #$0F\nrts"
        );
        nes(NROM, &main).differ_by("power-on-ram");
    }
}

#[test]
fn the_vblank_flag_may_start_set() {
    let main = format!("{NMI_ON}\n: lda ticks\nbeq :-\ndone: jmp done\nnmi: inc ticks\nrti");
    let twins = nes(NROM, &main);
    let source =
        twins.source.replace("ticks\nbit $2002\n: bit", "ticks\n<<|bit $2002>>\nbad:\n: bit");
    Twins { source, ..twins }.differ_by("power-on-vblank");
}

#[test]
fn a_handler_may_not_change_what_the_code_under_it_uses() {
    let work = "ldy #30\n: inx\nbne :-\ndey\nbne :-\ndone: jmp done";
    nes(NROM, &format!("{NMI_ON}\n{work}\nbad: <<inx|nop>>\nrti\nnmi = bad"))
        .differ_by("interrupt-register");
    let work = " ld de,9000\nwork: dec de\n ld a,d\n or e\n jr nz,work";
    for handler in ["bad: <<inc de|nop>>", "bad: <<cp d|nop>>"] {
        spectrum(&format!("{IM_2}\n{work}"), handler).differ_by("interrupt-register");
    }
    let rows = " ld c,40\nrow: djnz row\n dec c\n jr nz,row";
    spectrum(&format!("{IM_2}\n{rows}"), "bad: <<ld b,200|nop>>").differ_by("interrupt-register");

    let idle = ": lda ticks\ncmp #5\nbne :-\ndone: jmp done";
    nes(NROM, &format!("{NMI_ON}\n{idle}\nnmi: inc ticks\nldx ticks\nldy ticks\nrti")).passes();
    spectrum(&format!("{IM_2}\n{work}"), " exx\n inc hl\n exx\n inc ix").passes();
}

#[test]
fn an_nmi_may_not_disturb_a_ppu_address() {
    let upload = "ldy #12\n: lda #$20\nsta $2006\nbad: stx $2006\ninx\nbne :-\ndey\nbne :-";
    let main = format!("{NMI_ON}\n{upload}\ndone: jmp done\nnmi: <<bit $2002|nop>>\nrti");
    nes(NROM, &main).differ_by("interrupt-ppu-address");
}

#[test]
fn spectrums_differ_too() {
    let work = " ld de,9000\nwork: dec de\n ld a,d\n or e\n jr nz,work";
    spectrum(&format!(" <<ei|di>>\nbad: ld iy,$9000\n{work}\n ld iy,23610\n ei"), "")
        .differ_by("iy-with-interrupts");
    spectrum(" ld a,<<$7E|$BE>>\nbad: ld i,a\n halt\n halt", "").differ_by("snow");
    let table = IM_2.replace(" ld i,", " ld hl,<<0|$8181>>\n ld ($FE00),hl\nbad: ld i,");
    spectrum(&format!("{table}\n halt"), "").differ_by("short-im2-table");
    let read = " ld a,8\n out (254),a\n xor a\nbad: in a,(254)\n <<nop|and 31>>\n ld (seen),a";
    spectrum(read, "").differ_by("issue-2-keyboard");
}

#[test]
fn a_stack_may_wrap_and_an_allowed_crash_goes_on() {
    nes(NROM, "ldx #1\ntxs\njsr deep\ndone: jmp done\ndeep: jsr :+\n: rts").passes();
    nes(NROM, "lda #>(done - 1)\nsta $0101\nlda #<(done - 1)\nsta $0100\nrts\ndone: jmp done")
        .passes();
    nes(NROM, "bad: <<brk|nop>>\nnop\ndone: jmp done").differ_by("crash");
}

#[test]
fn some_things_are_only_worth_knowing() {
    let crowd = "lda #0\nsta $2003\nldx #0\n: lda #$FF\ncpx #9 * 4\nbcs :+\nlda #50\n: sta $2004\ninx\nbne :--";
    let twins = nes(NROM, &format!("{PALETTE}\nfill $3F0D, 1, 0\n{crowd}\n{}", shown("$14")));
    twins.project(0, "").retro("verify").passes().reads_as("worth_knowing");
    let limited = twins.project(0, "budget = { sprites_per_line = 8 }");
    limited.retro("verify").fails().says("sprites_per_line is 9, over its budget of 8");
}

#[test]
fn junk_is_followed_to_the_junk_that_it_leads_to() {
    let main = "<<|stx $0400\ninc $0400>>\nlda $0400\nbne done\nbad: lda $0401\nbne done\ninc seen";
    nes(NROM, &format!("{main}\ndone: jmp done")).differ_by("power-on-ram");
    let tint = format!("{PALETTE}\n{NAMETABLE}\nshow 0\n<<|sta $0400>>\nbad: lda $0400\nand #$E0");
    nes(NROM, &format!("{tint}\nora #$0A\nsta $2001\nforever: jmp forever"))
        .differ_by("power-on-ram");
}

#[test]
fn a_spoilt_register_is_followed_through_the_stack_and_to_a_device() {
    let wait = "lda #1\n: ldx ticks\nbeq :-";
    for usage in ["pha\nlda #0\npla\nbeq done", "sta $4011"] {
        let handler = "bad: <<lda #9|nop>>\ninc ticks\nrti\nnmi = bad";
        nes(NROM, &format!("{NMI_ON}\n{wait}\n{usage}\ndone: jmp done\n{handler}"))
            .differ_by("interrupt-register");
    }
    for usage in [" push bc\n ld b,0\n pop bc\n djnz $", " ld ($4000),bc"] {
        spectrum(&format!("{IM_2}\n ld b,1\n halt\n{usage}"), "bad: <<inc b|nop>>")
            .differ_by("interrupt-register");
    }
}

#[test]
fn code_and_sprites_need_ram_that_is_there() {
    for usage in ["bad: jsr $6000", "bad: sta $4014"] {
        let main = format!("lda #$60\nsta $6000\n{usage}\ndone: jmp done");
        nes("2, 1, 0, $08, 0, 0, <<0|7>>", &main).differ_by("open-bus");
    }
}

#[test]
fn snow_falls_only_while_the_picture_is_drawn() {
    let main = " halt\n ld a,$40\nbad: ld i,a\n ld bc,<<1500|100>>\nwork: dec bc\n ld a,b\n or c\n jr nz,work";
    spectrum(&format!("{main}\n ld a,$3F\n ld i,a\n halt"), "").differ_by("snow");
}

#[test]
fn a_handler_may_give_its_signal_in_a_register() {
    nes(NROM, &format!("{NMI_ON}\n: cpx #3\nbne :-\ndone: jmp done\nnmi: inx\nrti")).passes();
    let wait = " ld e,0\nwait: ld a,e\n or a\n jr z,wait";
    spectrum(&format!("{IM_2}\n{wait}"), " inc e").passes();
}

#[test]
fn a_signature_of_two_bytes_tells_a_warm_start_from_junk() {
    let second = "lda $0701\ncmp #$D2\nbne done";
    let main = format!(
        "bad: lda $0700\ncmp #$4B\nbne done\n<<|{second}>>\nlda #77\nsta seen\ndone: jmp done"
    );
    nes(NROM, &main).differ_by("power-on-ram");
}
