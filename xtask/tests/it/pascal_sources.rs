//! A Pascal program in several files, with defines, and the warnings that it gets.

use crate::building::{NES, program, rom};
use crate::harness::Project;

const MAIN: &str = "program P;\nvar Lives: byte;\n{$I lib/enemies}\nbegin\n\
    {$IFDEF Easy} Lives := Spare; {$ELSE} Lives := 1; {$ENDIF}\n\
    nes.set_background_color(0); nes.on_update(Chase); nes.run\nend.\n";
const ENEMIES: &str =
    "{$I 'speeds.inc'}\nvar Seen: byte = 0;\nprocedure Chase;\nbegin\n  inc(Seen, Speed)\nend;";

fn game(keys: &str) -> Project {
    let files = [
        ("src/p.nsp", MAIN),
        ("src/lib/enemies.inc", ENEMIES),
        ("src/lib/speeds.inc", "const Speed = 2; // With no line end."),
    ];
    program(NES, keys, &files)
}

#[test]
fn defines_choose_the_text_and_are_constants() {
    for (defines, lives) in [("", 1), ("EASY = true, Spare = 9", 9), ("Easy = false", 1)] {
        let run =
            format!("[[program.run]]\nuntil = {{ frame = 2 }}\nexpect = {{ Lives = {lives} }}");
        game(&format!("defines = {{ {defines} }}\n{run}")).retro("verify").passes();
    }
    let project = game("defines = { Easy = true, Spare = 9 }");
    project.retro("pascal src/p.nsp -o p.nes -d easy -d Spare=9").passes();
    assert_eq!(project.bytes("p.nes"), rom(&project));
}

#[test]
fn an_included_file_is_an_input_however_it_is_saved() {
    let project = game("");
    let first = rom(&project);
    project.write("src/lib/enemies.inc", format!("\u{feff}{}", ENEMIES.replace('\n', "\r\n")));
    assert_eq!(rom(&project), first);
    project.replace("src/lib/speeds.inc", "2", "3");
    assert_ne!(rom(&project), first);
    project.retro("pascal src/p.nsp -o src/lib/speeds.inc").fails().says("would replace an input");
}

#[test]
fn places_name_the_included_file() {
    let project = game("[[program.run]]\nuntil = { frame = 5 }\nexpect = { Lives = 1 }");
    project.retro("build").passes();
    assert!(project.read("build/t/p.asm").contains("; src/lib/enemies.inc:5: inc(Seen, Speed)"));
    project.retro("profile p").passes().says("src/lib/enemies.inc:5");
    project.replace("src/lib/enemies.inc", "inc(Seen, Speed)", "if Seen < 0 then inc(Lives)");
    for _fresh_then_cached in 0..2 {
        project.retro("build").passes().says("always false").says("src/lib/enemies.inc:5:11");
    }
    project.replace("src/lib/enemies.inc", "var Seen", "var Lives, Seen");
    project.replace("src/p.nsp", "Lives := 1", "Lives := true");
    project.retro("build").fails().says("enemies.inc:2:5").says("line 2 of `src/p.nsp`");
    project.replace("src/lib/enemies.inc", "var Lives, ", "var ");
    project.retro("build").fails().says("src/p.nsp:5:");
}

#[test]
fn an_include_that_cannot_be_used_is_refused_at_its_directive() {
    for (text, message) in [
        ("{$I speed.inc}", "did you mean `speeds.inc`?"),
        ("{$I enemies.inc}", "includes itself"),
        ("{$IFDEF A}", "has no `{$ENDIF}`"),
        ("{ open", "no closing `}`"),
        (&"{$I speeds}".repeat(1001), "more than 1000 files"),
    ] {
        let project = game("");
        project.write("src/lib/enemies.inc", text);
        project.retro("build").fails().says(message).says("src/lib/enemies.inc:1:");
    }
}
