//! The errors that programs get, and that valid programs get none. The cases are in `errors.txt`.

use retro_pascal::AssetKind::*;
use retro_pascal::{Diagnostic, Input};

use crate::inputs::{errors_of, in_tests, input};

const CASES: &str = include_str!("../errors.txt");

const DECLARATIONS: &str = "
type Wind = (Calm, Breeze, Gale); Boat = record Crew: byte; Afloat: boolean; end;
const K: byte = 2;
var B, Unset: byte; Flag: boolean; Color: nes_color; Spr: sprite; Meta: metasprite; W: Wind;
    Rect: nes_rect; Arr, Blank: array[0..3] of byte; Boats: array[0..3] of Boat;";

const ROUTINES: &str = "
procedure P; begin end;
function F: byte; begin F := 1 end;";

/// Assigns every variable but `Unset` and `Blank`.
const SETTING_UP: &str = "
nes.set_background_color($00); B := 0; Flag := true; Color := 0; Spr := 0; W := Calm; Rect.X := 0;
Arr[0] := 0; Boats[0].Crew := 0;
nes.import_metasprite(moth); Meta := nes.metasprite_create(moth.flutter_0);";

pub const MOTH: &str = "--chr blank.chr --metasprite moth.json";

fn flags(assets: &str) -> String {
    match assets {
        "" => "",
        "moth" => return format!("{MOTH} --metasprite crab.json"),
        "nametable" => "--nametable blank.nam",
        "tiles" => "--nametable-tiles blank.tiles --nametable-attributes blank.attributes",
        "folders" => "--chr . --nametable . --metasprite . --collision-map .",
        "wrong" => "--chr short.txt --nametable absent --metasprite absent --collision-map absent",
        "no-chr" => "--metasprite moth.json",
        _ => panic!("unknown assets {assets}"),
    }
    .to_owned()
}

/// The case as a whole program, still marked, and its flags.
fn expand(case: &str) -> (String, String) {
    let named_assets = case.strip_suffix(']').and_then(|rest| rest.rsplit_once(" ["));
    let (case, assets) = named_assets.unwrap_or((case, ""));
    if case.contains("program T;") {
        return (case.to_owned(), flags(assets));
    }
    let (declarations, statements) = case.split_once("@@").unwrap_or(("", case));
    let (flags, import) = match assets {
        "" => (MOTH.to_owned(), ""),
        _ => (flags(assets), "nes.import_metasprite(crab);"),
    };
    let text = format!(
        "program T;{DECLARATIONS}\n{declarations}{ROUTINES}\n\
         begin{SETTING_UP}{import}\n{statements}\nnes.run; end."
    );
    (text, flags)
}

pub fn with_flags(text: &str, flags: &str) -> Input {
    input(text, &in_tests("rejected/assets"), &Vec::from_iter(flags.split_whitespace()))
}

pub struct Case {
    written: String,
    pub input: Input,
    /// The offset and code of each error that it should get.
    pub expected: Vec<(u32, u16)>,
}

pub fn cases() -> Vec<Case> {
    let joined = CASES.replace("\n ", "\r");
    let lines = joined.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let case = |line: &str| {
        let written = line.replace('\r', "\n");
        let (marked, flags) = expand(&written);
        let (mut text, mut expected) = (String::new(), Vec::new());
        for (index, part) in marked.split(['«', '»']).enumerate() {
            match index % 2 {
                0 => text.push_str(part),
                _ => expected.push((text.len() as u32, part.parse().unwrap())),
            }
        }
        Case { written, input: with_flags(&text, &flags), expected }
    };
    lines.map(case).collect()
}

#[test]
fn each_case_gets_exactly_its_marked_errors() {
    let mut failures = String::new();
    for Case { written, input, expected } in cases() {
        let errors = errors_of(&input);
        let mut found =
            Vec::from_iter(errors.iter().map(|each| (each.span.start, each.code as u16)));
        found.sort();
        if found != expected {
            failures +=
                &format!("\n==== {written}\n{}\n", Diagnostic::render_all(&errors, &input.source));
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn errors_come_in_the_order_of_their_phases() {
    let text = "program T; begin Nope; nes.set_tile; nes.set_scroll(?, 0); end.";
    let errors = errors_of(&with_flags(text, "--mirroring askew --chr absent"));
    let codes = Vec::from_iter(errors.iter().map(|error| error.code as u16));
    assert_eq!(codes, [1000, 2102, 6002, 3013, 6010]);
}

#[test]
fn an_error_in_a_file_says_which_asset_it_is() {
    let text = "program T; begin nes.set_background_color(0); nes.load_background(); nes.run end.";
    let flags = "--chr short.txt --metasprite absent --metasprite moth-broken.json \
                 --nametable-tiles blank.tiles --nametable-attributes short.txt \
                 --collision-map short.txt --mirroring short.txt";
    let assets = Vec::from_iter(errors_of(&with_flags(text, flags)).iter().map(|it| it.asset));
    let files =
        [(Chr, 0), (Metasprite, 0), (Metasprite, 1), (NametableAttributes, 0), (CollisionMap, 0)];
    assert_eq!(assets, [&files.map(Some)[..], &[None]].concat());
}

#[test]
fn an_error_shows_its_line_a_caret_and_a_fix() {
    let text = b"\xEF\xBB\xBFprogram T; var Fuel: byte;\r\nbegin nes.set_background_color(0);\r\n\
                 { \xE9 } Feul := 1;\r\nnes.run end.";
    let input = input(text, &in_tests(""), &[]);
    let expected = "\
E3007 test.nsp:3:7
error: there is no variable `Feul`
  |
3 | { \u{FFFD} } Feul := 1;
  |       ^^^^
  |
  = help: did you mean `Fuel`?";
    assert_eq!(Diagnostic::render_all(&errors_of(&input), &input.source), expected);
}

#[test]
fn misspellings_get_the_nearest_name() {
    for (case, intended) in [
        ("B := Rect.Widht;", "Width"),
        ("W := Brezze;", "Breeze"),
        ("nes.sprite_sho(Spr);", "sprite_show"),
        ("nse.run;", "nes"),
        ("if Flag thne P;", "then"),
        ("var X: bolean; @@", "boolean"),
        ("procedure Steer; begin end; @@ nes.on_update(Stear);", "Steer"),
        ("Flag := nes.controller_down(1, nes.button_lfet);", "button_left"),
        ("nes.metasprite_set_animation(Meta, moth.fluter);", "moth.flutter"),
    ] {
        let (text, flags) = expand(case);
        let errors = errors_of(&with_flags(&text, &flags));
        assert_eq!(errors[0].fix, format!("did you mean `{intended}`?"), "{case}");
    }
}

#[test]
fn habits_from_other_languages_get_their_own_fix() {
    for (case, advice) in [
        ("if B == 1 then P;", "single `=`"),
        ("B += 1;", "`inc(V)`"),
        ("B := B << 1;", "`shl`"),
        ("B := 1.5;", "whole"),
        ("if Flag then P elseif Flag then P;", "`else if`"),
        ("for B := 0 to 8 step 2 do P;", "`while`"),
        ("case B of 1: P; otherwise P end;", "`else`"),
        ("case B of 1: P; B := 2; end;", "`begin`"),
        ("sprite_show(Spr);", "`nes.sprite_show`"),
        ("function G: byte; begin return 1 end; @@", "`exit(Value)`"),
        ("procedure G; begin Result := 1 end; @@", "only a function"),
        ("var X: byte := 5; @@", "after `=`"),
        ("const T = (1, 2); @@", "array[0..2]"),
        ("type Sprite = record X: byte end; var S: Sprite; @@ S.X := 1;", "rename the record"),
    ] {
        let (text, flags) = expand(case);
        let errors = errors_of(&with_flags(&text, &flags));
        assert!(errors.len() == 1 && errors[0].fix.contains(advice), "{case}: {errors:?}");
    }
}
