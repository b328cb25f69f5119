//! What the programs in `tests/language` compute, on the console and under Free Pascal.
//!
//! Each declares `Test`, which calls `Show`. The numbers that end its lines are what it shows.
//! `Any(N)` is `N`, but the optimiser cannot know that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

use retro_pascal::Input;

use crate::inputs::in_tests;
use crate::runtime::console::{Console, program};

const PRELUDE: &str = "
var Shown: array[0..99] of word; ShownCount: byte;
procedure Show(Value: word); begin Shown[ShownCount] := Value; inc(ShownCount) end;
function Any(N: integer): integer; begin Any := N + Nothing end;";

pub fn samples() -> impl Iterator<Item = (PathBuf, String)> {
    let entries = fs::read_dir(in_tests("language")).unwrap();
    let paths = BTreeSet::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

pub fn for_console(text: &str) -> Input {
    program(&format!(
        "program T; var Nothing: byte absolute $07FF; {PRELUDE} {text}
         begin Nothing := 0; ShownCount := 0; Shown[0] := 0; Test;
           nes.set_background_color(0); nes.run end."
    ))
}

fn each_shows_its_numbers(run: impl Fn(&str) -> Vec<u16>) {
    for (path, text) in samples() {
        let comments = text.lines().filter_map(|line| Some(line.rsplit_once("// ")?.1));
        let numbers = comments.flat_map(str::split_whitespace).map(str::parse::<i32>);
        let expected = Vec::from_iter(numbers.map(|number| number.unwrap() as u16));
        assert_eq!(run(&text), expected, "{}", path.display());
    }
}

#[test]
fn on_the_console() {
    each_shows_its_numbers(|text| {
        let console = Console::start(&for_console(text));
        let bytes = console.bytes("variable_Shown", 2 * u16::from(console.get("ShownCount")));
        bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect()
    });
}

#[test]
#[ignore = "needs Free Pascal"]
fn under_free_pascal() {
    each_shows_its_numbers(|text| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("language");
        fs::create_dir_all(&folder).unwrap();
        let source = format!(
            "{{$mode objfpc}} {{$packenum 1}} {{$packrecords 1}} type integer = smallint;
             var Nothing: byte; {PRELUDE} {text} var Printed: byte;
             begin Test; for Printed := 1 to ShownCount do writeln(Shown[Printed - 1]) end."
        );
        fs::write(folder.join("t.pas"), source).unwrap();
        let built = Command::new("fpc").arg("t.pas").current_dir(&folder).output().unwrap();
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stdout));
        let output = Command::new(folder.join("t")).output().unwrap().stdout;
        String::from_utf8(output).unwrap().lines().map(|line| line.parse().unwrap()).collect()
    });
}
