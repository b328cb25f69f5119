//! Listings as files: their layout, their errors and their limits.

use proptest::prelude::*;
use retro_machines::spectrum::basic::{included_path, tokenise};

fn errors(listing: &str) -> Vec<String> {
    tokenise(listing).unwrap_err().iter().map(ToString::to_string).collect()
}

#[test]
fn how_a_file_was_saved_makes_no_difference() {
    let clean = tokenise("10 PRINT 1: STOP\n20 REM a b").unwrap();
    let saved =
        tokenise("\u{FEFF}# naïve\r\n\r\n  10\tprint 1: \\\r\nstop \r\n20REM a\tb\t\r\n\r\n");
    let saved = saved.unwrap();
    assert_eq!(saved.bytes, clean.bytes);
    let lines: Vec<_> = saved.lines.iter().map(|l| (l.number, l.source_line, l.offset)).collect();
    assert_eq!(lines, [(10, 3, 0), (20, 5, 15)]);
}

#[test]
fn every_error_is_reported_with_its_place() {
    let listing = "10 PRINT 1+2+3;)\n\
                   20 STOP\n\
                   20 STOP\n\
                   15 STOP\n\
                   PRINT\n\
                   10000 STOP\n\
                   30\n\
                   40 PRINT \"£é\"\n\
                   50 PRINT \"\\z\"\n\
                   60 a=1\n\
                   70 PRINT 1e99\n\
                   80 LET a=b GOTO 20";
    let expected = [
        "1:16: the ROM refuses line 10: Nonsense in BASIC",
        "3:1: line 20 appears twice",
        "4:1: line 15 comes after line 20; line numbers must rise",
        "5:1: a line must start with a line number from 1 to 9999",
        "6:1: a line must start with a line number from 1 to 9999",
        "7:1: line 30 has no statement",
        "8:12: the Spectrum has no character 'é'",
        "9:11: unknown escape; write `\\\\` for a backslash",
        "10:4: line 60 has a statement that does not start with a keyword, such as LET",
        "11:13: the ROM refuses line 70: Number too big",
        "12:12: the ROM refuses line 80: Nonsense in BASIC",
    ];
    assert_eq!(errors(listing), expected);
    assert_eq!(errors("# nothing\n"), ["1:1: the listing has no lines"]);
}

#[test]
fn huge_lines_are_refused() {
    let terms = |count| format!("10 PRINT 1{}", "+1".repeat(count));
    assert_eq!(errors(&terms(50_000)), ["1:8193: the line is over the limit of 8192 characters"]);
    assert!(tokenise(&terms(4000)).is_ok());
    let nested = format!("10 PRINT {}\n20 STOP", "1+(a(".repeat(1600));
    assert_eq!(errors(&nested), ["1:4: line 10 is too long or too deeply nested"]);
}

#[test]
fn includes_are_recognised() {
    assert_eq!(included_path("  #INCLUDE \"a b.bas\"\r"), Some("a b.bas"));
    assert_eq!(included_path("# include the helper"), None);
    assert_eq!(included_path("10 REM #include \"x\""), None);
}

proptest! {
    #![proptest_config(super::typing::seeded(1000))]

    #[test]
    fn no_text_panics_and_errors_point_into_it(
        text in "([0-9]{0,2}(PRINT|let|GO|TO|REM|DEF FN|\\\\\\{1[0-9]\\}|[ -~£é\\t\\\\\"]){0,12}\n){1,3}"
    ) {
        for error in tokenise(&text).err().unwrap_or_default() {
            let line = text.lines().nth(error.line - 1).unwrap();
            prop_assert!(error.column <= line.chars().count().max(1));
        }
    }
}
