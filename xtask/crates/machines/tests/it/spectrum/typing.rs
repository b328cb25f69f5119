//! The tokeniser against its oracle: the same line typed, key by key, into the ROM's editor.

use format198x_sinclair_zx_spectrum_bas::KEYWORD_NAMES;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use retro_machines::Machine;
use retro_machines::spectrum::{Rom, Spectrum, basic};

use super::{hold, load_basic, memory, report, run_frames, run_to};

const WAITING_FOR_A_KEY: u16 = 0x10B4;
const VARS: u16 = 0x5C4B;

/// Each listing, and what a person types for it, with keywords between braces.
const LINES: &[(&str, &str)] = &[
    ("DEF FN a(x)=SIN (x+1): REM note", "{DEF FN}a(x)={SIN}(x+1):{REM}note"),
    ("deffn s$(a$,n)=a$( TO n)", "{DEF FN}s$(a$,n)=a$({TO}n)"),
    ("DEF FN r()=RND", "{DEF FN}r()={RND}"),
    ("PRINT 2.34e-2", "{PRINT}2.34e-2"),
    ("PRINT .5;1.;1E38;65535;65536;BIN 101;BIN", "{PRINT}.5;1.;1E38;65535;65536;{BIN}101;{BIN}"),
    ("GOTO 10: GOSUB20: go  to 30", "{GO TO}10:{GO SUB}20:{GO TO}30"),
    ("for i=1to 1e3step2: randomise", "{FOR}i=1{TO}1e3{STEP}2:{RANDOMIZE}"),
    ("PRINT \"GO TO 10 \"\"AND\"\"\"", "{PRINT}\"GO TO 10 \"\"AND\"\"\""),
    ("REM  PRINT \"1: STOP", "{REM} PRINT \"1: STOP"),
    ("PRINT \"£`©\\*\\\\\\@↑\"", "{PRINT}\"``\x7F\x7F\\@^\""),
    (
        "PRINT \"\\a\\U\\':\\:.\\  ▚\\{0x41}\\{66}\"",
        "{PRINT}\"\u{90}\u{A4}\u{87}\u{8E}\u{80}\u{86}AB\"",
    ),
    ("IF a<=b OR a<>1 THEN PRINT a >= b", "{IF}a{<=}b{OR}a{<>}1{THEN}{PRINT}a {>=} b"),
    ("LET total=into+a1: PRINT total", "{LET}total=into+a1:{PRINT}total"),
    ("LET ink=2: ink ink: PRINT INK ink;", "{LET}ink=2:{INK}ink:{PRINT}{INK}ink;"),
    ("READ step: for i=1 to 9 step step", "{READ}step:{FOR}i=1{TO}9{STEP}step"),
    ("LET ln2=LN 2: PRINT LN2+PEEK23672", "{LET}ln2={LN}2:{PRINT}LN2+{PEEK}23672"),
    ("OPEN#4,\"p\": CLOSE # 4", "{OPEN #}4,\"p\":{CLOSE #}4"),
    ("SAVE \"a\" LINE 10: LOAD \"\"SCREEN$", "{SAVE}\"a\"{LINE}10:{LOAD}\"\"{SCREEN$}"),
    ("PRINT VAL$ a$;VAL a$;CHR$65;INKEY$;PI", "{PRINT}{VAL$}a$;{VAL}a$;{CHR$}65;{INKEY$};{PI}"),
    ("LET a = 1 + 2", "{LET}a = 1 + 2"),
];

const REFUSED: &[(&str, &str)] = &[
    ("LET a$=1", "{LET}a$=1"),
    ("PRINT (1", "{PRINT}(1"),
    ("PRINT \"open", "{PRINT}\"open"),
    ("PRINT 1e39", "{PRINT}1e39"),
    ("PRINT 1 000", "{PRINT}1 000"),
    ("FOR ab=1 TO 2", "{FOR}ab=1{TO}2"),
];

#[test]
fn lines_are_stored_as_if_typed() {
    for (cases, accepted) in [(LINES, true), (REFUSED, false)] {
        for (source, keys) in cases {
            assert_eq!(agreed(source, keys).is_some(), accepted, "{source}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn random_lines_are_stored_or_refused_as_if_typed(keys in statement(), lower_case: bool) {
        let mut source = String::new();
        for (index, piece) in keys.split(['{', '}']).enumerate() {
            let is_keyword = index % 2 == 1;
            let padded = is_keyword && piece.starts_with(char::is_alphabetic);
            if padded && ["AND", "OR", "TO", "THEN"].contains(&piece) && !source.ends_with(' ') {
                source.push(' ');
            }
            source += &if is_keyword && lower_case { piece.to_lowercase() } else { piece.into() };
            if padded && piece != "PI" {
                source.push(' ');
            }
        }
        agreed(&source, &keys);
    }
}

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1982);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn statement() -> impl Strategy<Value = String> {
    let operand = prop_oneof![
        4 => "[0-9]{1,10}(\\.[0-9]{0,6})?([eE][-+]?[0-3]?[0-9])?",
        1 => "\\.[0-9]{1,9}|\\{BIN\\}[01]{0,17}|\\{PI\\}",
        1 => "[jkq][a-z0-9]{0,3}",
        1 => "\\{LEN\\}\"[ a-zA-Z:]{0,5}\"",
    ];
    let expression = operand.prop_recursive(2, 6, 2, |inner| {
        let operator = "[-+*/^=]|\\{(AND|OR|<=|>=|<>)\\}";
        prop_oneof![
            (inner.clone(), operator, inner.clone()).prop_map(|(a, op, b)| a + &op + &b),
            ("\\{(SIN|INT|NOT|PEEK|STR\\$)\\}", inner).prop_map(|(f, x)| format!("{f}({x})")),
        ]
    });
    let start =
        "\\{(PRINT|GO TO|DATA)\\}|\\{LET\\}k=|\\{DEF FN\\}f\\(x,y\\$\\)=|\\{FOR\\}i=1\\{TO\\}";
    (start, expression).prop_map(|(start, expression)| start + &expression)
}

/// The stored line, or `None` if it is refused, having checked that both ways agree.
fn agreed(source: &str, keys: &str) -> Option<Vec<u8>> {
    let ours = basic::tokenise(&format!("10 {source}")).ok().map(|listing| listing.bytes);
    assert_eq!(ours, type_line(keys), "{source}");
    ours
}

fn type_line(keys: &str) -> Option<Vec<u8>> {
    let placeholder = "10 REM placeholder";
    let mut spectrum = load_basic(placeholder);
    report(&mut spectrum);
    for (index, piece) in format!("10{keys}\r").split(['{', '}']).enumerate() {
        let codes = match KEYWORD_NAMES.iter().position(|name| *name == piece) {
            Some(token) if index % 2 == 1 => vec![0xA5 + token as u8],
            _ => piece.chars().map(|letter| letter as u8).collect(),
        };
        codes.into_iter().flat_map(presses).for_each(|keys| press(&mut spectrum, &keys));
    }
    let end = u16::from_le_bytes([spectrum.peek(VARS), spectrum.peek(VARS + 1)]);
    let stored = memory(&spectrum, basic::PROGRAM_START, (end - basic::PROGRAM_START).into());
    Some(stored).filter(|stored| !stored.ends_with(b"placeholder\r"))
}

fn press(spectrum: &mut Spectrum, keys: &str) {
    for (keys, frames) in [(keys, 2), ("-", 6)] {
        hold(spectrum, keys);
        run_frames(spectrum, frames);
    }
    run_to(spectrum, WAITING_FOR_A_KEY.into());
}

/// The presses that give a character or keyword, from the ROM's tables of key legends.
fn presses(code: u8) -> Vec<String> {
    let rom = Rom::stock();
    let key = |table: usize, first: u8, count: usize| {
        let position = rom.bytes()[table..][..count].iter().position(|&legend| legend == code)?;
        Some(char::from(first + position as u8))
    };
    let extended = |keys| vec!["caps+symbol".into(), keys];
    let graphics = |keys| vec!["caps+9".into(), keys, "9".into()];
    let letter = |offset: u8| char::from(b'a' + offset);
    match code {
        b'\r' => vec!["enter".into()],
        b' ' => vec!["space".into()],
        b'0'..=b'9' | b'a'..=b'z' => vec![char::from(code).into()],
        b'A'..=b'Z' => vec![format!("caps+{}", char::from(code))],
        b'_' => vec!["symbol+0".into()],
        b'@' => vec!["symbol+2".into()],
        b'!' | b'#'..=b')' => vec![format!("symbol+{}", code - b' ')],
        0x80 => graphics("8".into()),
        0x81..=0x87 => graphics((code - 0x80).to_string()),
        0x88..=0x8E => graphics(format!("caps+{}", 0x8F - code)),
        0x90..=0xA4 => graphics(letter(code - 0x90).into()),
        0xE6..=0xFF => vec![letter(code - 0xE6).into()],
        _ => (key(0x026A, b'a', 26).map(|key| vec![format!("symbol+{key}")]))
            .or_else(|| key(0x022C, b'a', 26).map(|key| extended(key.into())))
            .or_else(|| key(0x0246, b'a', 26).map(|key| extended(format!("symbol+{key}"))))
            .or_else(|| key(0x0284, b'0', 10).map(|key| extended(format!("symbol+{key}"))))
            .expect("a key has this legend"),
    }
}
