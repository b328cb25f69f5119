//! Routine contracts, through the real binary.

use crate::harness::Project;
use crate::snapshot::Transcript;

/// A project with one routine at `routine`, whose table in the manifest ends with `contract`.
fn z80(source: &str, contract: &str) -> Project {
    let source =
        format!(" org $8000\nstart: call routine\nhold: jr hold\nroutine:\n{source}\n end start\n");
    project("zx-spectrum-48k", "main.asm", &source, contract)
}

fn mos6502(source: &str, contract: &str) -> Project {
    let header = ".segment \"HEADER\"\n.byte \"NES\", $1A, 2, 1\n.res 10\n.segment \"ZEROPAGE\"\nother: .res 1\nspare: .res 2";
    let vectors = ".segment \"VECTORS\"\n.word hold, hold, hold\n.segment \"CHARS\"\n.res 8192";
    let source =
        format!("{header}\n.segment \"CODE\"\nhold: jmp hold\nroutine:\n{source}\n{vectors}\n");
    project("nes-ntsc", "main.s", &source, contract)
}

fn project(machine: &str, file: &str, source: &str, contract: &str) -> Project {
    let manifest = format!(
        "machine = \"{machine}\"\n[[program]]\nname = \"p\"\nsource = \"{file}\"\n[[program.routine]]\nentry = \"routine\"\n{contract}\n"
    );
    Project::with(&[("targets/t.toml", &manifest), (file, &source.replace(" / ", "\n "))])
}

const ADD: &str = "inputs = { m = \"a\", n = \"other\" }\noutputs = { a = \"(m + n) % 256\" }";

#[test]
fn the_examples_are_proved() {
    let project = Project::copied(&[
        "targets/proofs-z80.toml",
        "targets/proofs-6502.toml",
        "examples/proofs",
        "examples/nes/collision",
        "examples/nes/conformance/assets",
    ]);
    project
        .retro("verify")
        .passes()
        .says("multiply is proved for all 65,536 inputs")
        .says("12 bytes of code, 0 bytes of stack, 311 to 359 T-states (exact, uncontended)")
        .says("collision_rects_overlap is proved for all 18,446,744,073,709,551,616 inputs")
        .says("collision_map_solid is proved for all 2^976 inputs")
        .says("Touching is proved for all 18,446,744,073,709,551,616 inputs")
        .never_says("not proved");
}

#[test]
fn a_pascal_function_is_an_entry_with_its_parameters_and_result() {
    let source = "program P;
        function Routine(Low: byte; High: byte; Spare: byte): byte;
        var Gap: byte;
        begin Gap := High - Low; if Gap > 9 then Gap := 9; Routine := Gap end;
        begin nes.set_background_color($0F); nes.run end.";
    let project =
        project("nes-ntsc", "main.nsp", source, "outputs.result = \"min((High - Low) & 255, 9)\"");
    project.retro("verify").passes().says("proved for all 16,777,216 inputs");
    // The compiler passes an unused parameter nowhere, but the oracle may still depend on it.
    project.replace("targets/t.toml", "9)", "9) + Spare");
    project.retro("verify").fails().says("for Low = 0, High = 0, Spare = 1");
}

#[test]
fn pascal_booleans_and_enumerations_have_only_their_values() {
    let source = "program P;
        type Way = (North, South, East); Actor = record Alive: boolean; Facing: Way; X: byte; end;
        var Hero: Actor;
        function Routine(Turned: boolean; Wanted: Way): boolean;
        begin Routine := Hero.Alive and (not Turned) and (Hero.Facing = Wanted) end;
        function Negated(Flag: boolean): boolean;
        begin Negated := not Flag end;
        begin nes.set_background_color($0F); nes.run end.";
    let contracts = r#"inputs.h = "Hero"
        outputs.result = "h.Alive && !Turned && h.Facing == Wanted"
        [[program.routine]]
        entry = "Negated"
        outputs.result = "!Flag""#;
    project("nes-ntsc", "main.nsp", source, contracts)
        .retro("verify")
        .passes()
        .says("routine is proved for all 9,216 inputs")
        .says("Negated is proved for all 2 inputs");
}

#[test]
fn an_oracle_can_index_a_pascal_constant_array() {
    let source = "program P;
        const Speed: array[0..2] of byte = (7, 1, 30);
        function Routine(I: byte): byte;
        begin Routine := Speed[I] + 30 end;
        begin nes.set_background_color($0F); nes.run end.";
    let contract = "requires = \"I < 3\"\noutputs.result = \"Speed[I] + Speed[2]\"";
    let project = project("nes-ntsc", "main.nsp", source, contract);
    project.retro("verify").passes().says("proved for all 3 inputs");
    project.replace("targets/t.toml", "I < 3", "I < 4");
    project.retro("verify").is_refused().says("`Speed[3]` is past the 3 elements");
}

#[test]
fn a_proof_states_what_it_assumes_of_the_stack() {
    mos6502(" sta $0180 / tsx / lda $0104,x / rts", "scratch = [\"$180\"]\npreserves = [\"y\"]")
        .retro("verify")
        .passes()
        .reads_as("stack_assumptions");
    mos6502(" tsx / cpx #$FD / rts", "outputs.carry = 0")
        .retro("verify")
        .fails()
        .reads_as("stack_pointer");
}

#[test]
fn a_routine_in_a_switchable_bank_is_proved_on_that_bank() {
    let project = Project::copied(&["examples/nes/asm"]);
    let contract = |entry: &str, oracle: &str| {
        let manifest = format!(
            r#"machine = "nes-ntsc"
            [[program]]
            name = "p"
            source = "examples/nes/asm/banked_waves.s"
            linker_config = "examples/nes/asm/mmc3.cfg"
            [[program.routine]]
            entry = "{entry}"
            inputs = {{ n = "a", t = "frames" }}
            outputs.a = "{oracle}""#
        );
        project.write("targets/t.toml", manifest);
        project.retro("verify")
    };
    let ripple = "min((n + t) % 16, 15 - (n + t) % 16)";
    contract("ripple", ripple).passes();
    contract("slant", "n * 4 % 256").passes();
    contract("slant", ripple).fails().says("slant gave a");
    // An address alone does not say which bank is there.
    contract("band_shift", ripple).fails().reads_as("switchable_bank");
}

#[test]
fn each_verdict_says_what_to_do_next() {
    let jump = " ld hl,(vector) / jp (hl)\nvector: dw done\ndone: ret";
    let mut transcript = Transcript::default();
    for (source, contract) in [
        (" inc a / ret", "inputs.n = \"a\"\noutputs.a = \"n + 1\""),
        (" ld a,(n) / ret\nn: db 0", "outputs.a = \"n % 256\""),
        (" scf / ret", "outputs.carry = 4"),
        (jump, "preserves = [\"a\"]"),
        (" db $3E / nop / ret", "preserves = [\"b\"]"),
        (" nop / db $3E / nop / ret", "preserves = [\"b\"]"),
        (" ld (hl),a / ret", "inputs.p = \"hl\""),
    ] {
        transcript
            .add(&format!("{source}\n{contract}"), z80(source, contract).retro("verify").fails());
    }
    transcript.reads_as("advice");
    z80(" push bc / ret", "preserves = [\"a\"]")
        .retro("verify")
        .fails()
        .reads_as("unbalanced_stack")
        .never_says("leaves unknown");
}

#[test]
fn a_contract_without_results_is_not_called_proved() {
    z80(" inc a / ret", "inputs.n = \"a\"")
        .retro("verify")
        .passes()
        .reads_as("no_outputs")
        .never_says("proved");
    // A size needs no contract, even though the pointer could be anywhere.
    z80(" ld (hl),a / ret", "budget.bytes = 2").retro("verify").passes().reads_as("size_only");
}

#[cfg(target_os = "linux")]
#[test]
fn counting_fits_in_a_small_address_space() {
    let project = mos6502(" adc other / rts", &format!("{ADD}\nrequires = \"m < n\""));
    let output = std::process::Command::new("sh")
        .args(["-c", "ulimit -v 1000000 && exec \"$0\" verify", env!("CARGO_BIN_EXE_cargo-retro")])
        .current_dir(project.root())
        .env("RAYON_NUM_THREADS", "1")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("of 32,640 inputs"), "{output:?}");
}

#[test]
fn two_contracts_of_one_entry_need_names() {
    let project = z80(
        " ret",
        "preserves = [\"a\"]\n[[program.routine]]\nentry = \"routine\"\npreserves = [\"b\"]",
    );
    project.retro("verify").is_refused().reads_as("two_contracts");
    project.replace("targets/t.toml", "preserves", "name = \"keeps_a\"\npreserves");
    project.retro("verify").passes().says("keeps_a is proved");
    project.replace("main.asm", " ret", " inc b\n ret");
    project.retro("verify -v").fails().says("keeps_a is proved").says("changed b");
}

#[test]
fn a_missing_clc_is_caught_and_explained() {
    let project = mos6502(" adc other / rts", ADD);
    project.retro("verify").fails().reads_as("missing_clc");
    project.replace("main.s", " adc", " clc\n adc");
    project.retro("verify").passes().reads_as("proved");
}

#[test]
fn a_stray_write_names_the_byte_and_the_line() {
    let project = mos6502(" sta spare+1 / clc / adc other / rts", ADD);
    project.retro("verify").fails().reads_as("stray_write");
    project.replace("targets/t.toml", "outputs", "scratch = [\"spare[2]\"]\noutputs");
    project.retro("verify").passes();
}

#[test]
fn a_failure_that_hangs_on_loaded_data_says_so() {
    let project = z80(" ld a,(limit) / ret\nlimit: db 9", "outputs = { a = 9 }");
    project.retro("verify").fails().reads_as("loaded_data");
    project.replace("targets/t.toml", "outputs", "constants = [\"limit\"]\noutputs");
    project.retro("verify").passes().says("proved for every state");
}

#[test]
fn samples_pass_only_if_accepted_and_are_never_called_a_proof() {
    let project = z80(" out (254),a / ret", "preserves = [\"a\"]");
    project.retro("verify").fails().reads_as("sampled");
    project.replace("targets/t.toml", "preserves", "accept_sampling = true\npreserves");
    project
        .retro("verify")
        .passes()
        .reads_as("sampling_accepted")
        .never_says("is proved")
        .never_says("exact");
    project.replace("main.asm", " ret", " inc a\n ret");
    project.retro("verify").fails().reads_as("sample_fails");
    project.replace("main.asm", " inc a", " halt");
    project.retro("verify").fails().reads_as("samples_never_return");
}

#[test]
fn a_routine_that_is_meant_to_fail_must_fail() {
    let project = mos6502(" adc other / rts", &format!("{ADD}\nmeant_to_fail = true"));
    project.retro("verify").passes().reads_as("caught");
    project.replace("main.s", " adc", " clc\n adc");
    project.retro("verify").fails().reads_as("not_caught");
}

#[test]
fn budgets_hold_for_the_worst_input() {
    let contract = "inputs = { n = \"a\" }\nbudget = { bytes = 5, cycles = 26 }";
    let project = z80(" cp 200 / ret nz / nop / ret", contract);
    project.retro("verify").passes();
    project.replace("main.asm", " nop", " nop\n nop");
    project.retro("verify").fails().reads_as("over_budget");
}

#[test]
fn exact_cycles_are_gated_by_bench_diff() {
    let project = z80(" inc a / ret", "inputs = { n = \"a\" }");
    project.retro("bench --record v1").passes().reads_as("cost_table");
    project.replace("main.asm", "inc a", "inc hl");
    project.retro("bench-diff --against v1").fails().reads_as("slower_routine");
}

#[test]
fn without_a_contract_cycles_are_exact_if_they_can_be_and_else_measured() {
    let run = "budget = { cycles = 25 }\n[[program.run]]\nuntil = { label = \"hold\" }";
    z80(" inc a / ret", run)
        .retro("verify")
        .passes()
        .reads_as("exact_cycles")
        .never_says("is proved");
    z80(" xor a / out (255),a / ret", run).retro("verify").passes().reads_as("measured_cycles");
    z80(" out (255),a / ret", "budget = { cycles = 21 }")
        .retro("verify")
        .fails()
        .says("not proved");
}

#[test]
fn a_mistake_in_a_contract_is_refused_at_its_line() {
    let mut transcript = Transcript::default();
    for contract in [
        "inputs = { n = \"othr\" }",
        "outputs = { cary = \"1\" }",
        "outputs = { a = \"1 +\" }",
        "outputs = { a = \"n\" }",
        "requires = \"n > 9 && n < 5\"\ninputs = { n = \"a\" }",
        "outputs = { a = \"n * n / n\" }\ninputs = { n = \"a\" }",
    ] {
        transcript.add(contract, mos6502(" rts", contract).retro("verify").is_refused());
    }
    transcript.reads_as("mistakes_in_a_contract");
}

const TIMES_TEN: &str = " add a,a / ld b,a / add a,a / add a,a / add a,b / ret
old: ld c,a / ld b,10 / xor a
again: add a,c / djnz again / ld e,a / ret";

#[test]
fn a_routine_is_proved_the_same_as_another() {
    let contract = "inputs = { n = \"a\" }\nsame_as = { entry = \"old\", outputs = [\"a\"] }";
    let project = z80(TIMES_TEN, contract);
    project.retro("verify").passes().reads_as("same_as");
    project.replace("targets/t.toml", "[\"a\"]", "[\"a\"], outputs_at = { a = \"e\" }");
    project.retro("verify").passes();
    project.replace("main.asm", "add a,b", "adc a,b");
    project.retro("verify").fails().reads_as("not_the_same");
    project.replace("main.asm", "ld e,a", "ld e,a\n push bc");
    project.retro("verify").fails().reads_as("same_as_a_broken_routine");
}

#[test]
fn mistakes_in_same_as_are_explained() {
    for (rest, message) in [
        ("entry = 'olde', outputs = ['a']", "olde"),
        ("entry = 'old', outputs = []", "has no outputs to compare"),
        ("entry = 'routine', outputs = ['a']", "always the same as itself"),
        ("entry = 'old', outputs = ['a'], inputs = { m = 'c' }", "`m` is not an input"),
        ("entry = 'old', outputs = ['a'], inputs = { n = 'bc' }", "8 bits here, but 16"),
        ("entry = 'old', outputs = ['a'], outputs_at = { b = 'e' }", "`b` is not among"),
    ] {
        let project = z80(TIMES_TEN, &format!("inputs.n = 'a'\nsame_as = {{ {rest} }}"));
        project.retro("verify").is_refused().says(message).says("t.toml:8");
    }
}

#[test]
fn pascal_routines_are_compared_parameter_by_parameter() {
    let source = "program P;
        function Old(First: byte; Second: byte; Third: byte): byte;
        begin Old := First + First + Second - Third end;
        function Routine(A: byte; B: byte; C: byte): byte;
        begin Routine := B - C + A + A end;
        begin nes.set_background_color($0F); nes.run end.";
    let contract = "same_as = { entry = 'Old', outputs = ['result'] }";
    let project = project("nes-ntsc", "main.nsp", source, contract);
    project.retro("verify").passes().says("proved for all 16,777,216 inputs");
    project.replace("main.nsp", "B - C", "C - B");
    project.retro("verify").fails().says("as Old gives");
}

#[test]
fn the_mean_is_budgeted_and_gated() {
    let contract = "inputs = { n = \"a\" }\nbudget = { cycles_mean = 19.5 }";
    // 18 T-states for 64 inputs and 26 for the rest.
    let project = z80(" cp 64 / ret c / nop / ret", contract);
    project.retro("verify").fails().says("takes 24 T-states on average, over its budget of 19.5");
    project.replace("targets/t.toml", "19.5", "24.05");
    project.retro("bench --record v1").passes().says("24.00");
    project.replace("main.asm", "cp 64", "cp 63");
    project.retro("verify").passes().says("a mean of 24.03 T-states");
    let failed = project.retro("bench-diff --against v1").fails();
    failed.says("cycles_mean of routine grew from 24 to 24.03").never_says("cycles_worst of");
}

#[test]
fn a_long_proof_shows_progress_and_outlasts_an_edit_elsewhere() {
    let multiply = " ld hl,0 / ld a,16
again: add hl,hl / rl e / rl d / jr nc,skip / add hl,bc / jr nc,skip / inc de
skip: dec a / jr nz,again / ret / elsewhere: nop";
    let contract =
        "inputs = { m = 'bc', n = 'de' }\nrequires = 'm < 4096'\noutputs.'de:hl' = 'm * n'";
    let project = z80(multiply, contract);
    let proved = "proved for all 268,435,456 inputs";
    project.retro("verify").passes().says("p: proving routine, 50%").says(proved);
    project.replace("main.asm", "elsewhere: nop", "elsewhere: ld a,7");
    project.retro("verify").passes().never_says("proving").says(proved);
    project.replace("main.asm", "routine:", " ds 9\nroutine:");
    project.retro("verify").passes().never_says("proving").says(proved);
}

#[test]
fn inputs_that_cannot_be_listed_are_said_to_be_the_obstacle() {
    let multiply = "ld hl,0 / ld a,16 / again: add hl,hl / rl e / rl d / jr nc,skip / add hl,bc
        jr nc,skip / inc de / skip: dec a / jr nz,again / ret";
    let contract = r#"inputs = { m = "bc", n = "de", p = "ix:iy" }
        requires = "p ^ m * n == 0"
        outputs = { "de:hl" = "p" }"#;
    z80(&multiply.replace("/ again", "\nagain").replace("/ skip", "\nskip"), contract)
        .retro("verify")
        .fails()
        .says("the inputs that `requires` allows could not be listed")
        .says("leave out any input that follows from the others")
        .never_says("none that was drawn");
}

#[test]
fn a_counterexample_is_shown_before_a_long_count() {
    let multiply = " ld hl,0 / ld a,16
again: add hl,hl / rl e / rl d / jr nc,skip / add hl,bc / jr nc,skip / inc e
skip: dec a / jr nz,again / ret";
    let contract = "inputs = { m = 'bc', n = 'de' }\noutputs.'de:hl' = 'm * n'";
    z80(multiply, contract)
        .retro("verify")
        .fails()
        .says("p: routine gave de:hl = ")
        .says("p: counting the failing inputs of routine, 0%")
        .says("it fails on exactly ");
}
