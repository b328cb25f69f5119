//! Art from PNG files: the console shows what was drawn, and what it cannot show is refused.

use crate::building::{NES, ca65, program};
use crate::canvas::{CLEAR, Canvas, Color, PALETTES, SKY, rgb};
use crate::harness::{Project, repository};
use crate::snapshot::Transcript;

/// A run that fails unless its last picture is `expected.png`.
const SHOWS_EXPECTED: &str = "[[program.run]]\nuntil = { frame = 40 }\npicture = \"expected.png\"";

/// A Pascal program with these statements before `nes.run`, and these pictures.
fn pascal(keys: &str, statements: &str, pictures: &[(&str, &Canvas)]) -> Project {
    let source = format!("program P; var A, B: metasprite;\nbegin\n{statements};\nnes.run\nend.");
    let project = program(NES, keys, &[("p.nsp", &source)]);
    pictures.iter().for_each(|(path, canvas)| project.write(path, canvas.png()));
    project
}

#[test]
fn each_screen_is_shown_as_it_was_drawn() {
    let screens = [(1, SKY), (2, PALETTES[0][0]), (3, PALETTES[3][2])]
        .map(|(seed, backdrop)| Canvas::random(seed, 256, 240, backdrop));
    let paths = ["title.png", "art/Game-Over.png", "the end.png"];
    let keys = format!("screens = {paths:?}\n{SHOWS_EXPECTED}");
    let pictures = Vec::from_iter(paths.into_iter().zip(&screens));
    for (name, screen) in ["title", "game_over", "The_End"].into_iter().zip(&screens) {
        let project = pascal(&keys, &format!("nes.load_screen({name})"), &pictures);
        project.write("expected.png", screen.png());
        project.retro("verify").passes();
    }
}

#[test]
fn a_level_is_shown_as_it_was_drawn_under_its_status_bar() {
    let (sheet, bar) = (Canvas::random(1, 160, 32, SKY), Canvas::random(2, 256, 32, SKY));
    let level = Canvas::new(1024, 208, |x, y| {
        let block = (x / 16 * 7 + y / 16 * (x / 48)) % 20;
        sheet.at(block % 10 * 16 + x % 16, block / 10 * 16 + y % 16)
    });
    let keys = "levels = [\"woods.png\"]\nblocks = \"blocks.png\"\nstatus_bar = \"bar.png\"";
    let pictures = [("woods.png", &level), ("blocks.png", &sheet), ("bar.png", &bar)];
    for camera in [0, 301, 768] {
        let load = format!("nes.load_level(woods, {camera})");
        let project = pascal(&format!("{keys}\n{SHOWS_EXPECTED}"), &load, &pictures);
        let seen = |x, y| if y < 32 { bar.at(x, y) } else { level.at(camera + x, y - 32) };
        project.write("expected.png", Canvas::new(256, 240, seen).png());
        project.retro("verify").passes();
    }
}

#[test]
fn sprites_are_shown_as_they_were_drawn_with_no_colours_set() {
    let (fox, coin) = (Canvas::random(1, 64, 32, CLEAR), Canvas::random(2, 12, 10, CLEAR));
    let keys = "sprites = [\"coin.png\", \
        { file = \"fox.png\", frame = [32, 32], anchor = [4, 32], animations = { sit = 1 } }]";
    let statements = "nes.set_background_color($21);
        A := nes.metasprite_create(fox.sit_0); B := nes.metasprite_create(coin.all_0);
        nes.metasprite_set_position(A, 128, 100); nes.metasprite_set_position(B, 26, 155);
        nes.metasprite_set_flip_horizontal(A, true);
        nes.metasprite_show(A); nes.metasprite_show(B)";
    let pictures = [("fox.png", &fox), ("coin.png", &coin)];
    let project = pascal(&format!("{keys}\n{SHOWS_EXPECTED}"), statements, &pictures);
    let seen = |x, y| match (x, y) {
        (100..132, 68..100) => fox.at(32 + 131 - x, y - 68),
        (20..32, 150..160) => coin.at(x - 20, y - 150),
        _ => CLEAR,
    };
    let seen = |x, y| if seen(x, y) == CLEAR { SKY } else { seen(x, y) };
    project.write("expected.png", Canvas::new(256, 240, seen).png());
    project.retro("verify").passes();
}

#[test]
fn screen_text_reads_what_is_seen() {
    let (bar, level) = (Canvas::random(2, 256, 32, SKY), Canvas::new(1024, 208, |_, _| SKY));
    let keys = "levels = [\"woods.png\"]\nstatus_bar = \"bar.png\"\n[[program.run]]\nsteps = [
        { wait = 10, screen_text = \"SCORE 00120\\nThis way!\" },
        { wait = 70, screen_text = \"SCORE 00120\" }]";
    let project = pascal(keys, "", &[("woods.png", &level), ("bar.png", &bar)]);
    let source = "program P;
        procedure Update; begin nes.set_camera(nes.camera_x() + 3) end;
        begin
            nes.load_level(woods, 0); nes.print(14, 20, 'This way!');
            nes.print(2, 1, 'SCORE '); nes.print_number(8, 1, 120, 5);
            nes.on_update(Update); nes.run
        end.";
    project.write("p.nsp", source);
    project.retro("verify").passes();
    // By then the sign is in the part of the nametables that is not shown.
    project.replace(
        "targets/t.toml",
        "70, screen_text = \"SCORE 00120",
        "70, screen_text = \"way!",
    );
    project.retro("verify").fails().says("the screen shows \"SCORE 00120\", expected \"way!\"");
}

#[test]
fn screen_text_reads_a_font_that_is_printed_or_drawn() {
    let is_stroke = |x: usize, y: usize| (x * x + y * 5 + x * y) % 7 < 3;
    let letters = |x, y| if x < 24 && y < 8 && is_stroke(x, y) { PALETTES[0][2] } else { SKY };
    let (font, title) = (Canvas::new(24, 8, letters), Canvas::new(256, 240, letters));
    let keys = "screens = [\"title.png\"]\nfont = { file = \"font.png\", characters = \"ABC\" }
        [[program.run]]\nuntil = 5\nscreen_text = \"ABC\\nCAB\"";
    let statements = "nes.load_screen(title); nes.print(3, 3, 'cab')";
    pascal(keys, statements, &[("font.png", &font), ("title.png", &title)])
        .retro("verify")
        .passes();
}

#[test]
fn the_manuals_example_works() {
    let page = std::fs::read_to_string(repository().join("docs/art.md")).unwrap();
    let block = |language| page.split("```").find_map(|it| it.strip_prefix(language)).unwrap();
    let project =
        Project::with(&[("targets/t.toml", block("toml")), ("game.nsp", block("pascal"))]);
    project.write("art/title.png", Canvas::random(1, 256, 240, SKY).png());
    project.write("art/fox.png", Canvas::random(2, 48, 16, CLEAR).png());
    project.retro("verify").passes();
}

/// Fills the screen with tiles 0 to 255, over and over, in `$0F $16 $27 $30`.
const SHOW_TILES: &str = "
        ldx #3
@warm:  bit $2002
        bpl @warm
        dex
        bne @warm
        lda #$20
        sta $2006
        stx $2006
        ldy #0
@tile:  stx $2007
        inx
        bne @tile
        iny
        cpy #4
        bne @tile
        lda #$3F
        sta $2006
        stx $2006
@color: txa
        and #3
        tay
        lda colors,y
        sta $2007
        inx
        cpx #32
        bne @color
        lda #0
        sta $2000
        sta $2005
        sta $2005
        lda #$0A
        sta $2001
@idle:  jmp @idle
colors: .byte $0F, $16, $27, $30";

#[test]
fn an_assembly_program_shows_the_tiles_of_a_png() {
    let colors = [0x000000, 0x982220, 0xD48820, 0xECEEEC].map(rgb);
    let tiles = Canvas::new(256, 64, |x, y| colors[(x * x / 7 + y * y / 3 + x * y / 11) % 4]);
    let project = ca65(&format!("chr = \"tiles.png\"\n{SHOWS_EXPECTED}"), SHOW_TILES);
    project.write("tiles.png", tiles.png());
    project.write("expected.png", Canvas::new(256, 240, |x, y| tiles.at(x, y % 64)).png());
    project.retro("verify").passes();
    let other = colors.into_iter().find(|&color| color != tiles.at(9, 9)).unwrap();
    project.write("tiles.png", tiles.clone().with(9, 9, other).png());
    project.retro("verify").fails().says("expected.png");
    project.write("tiles.png", tiles.with(9, 9, SKY).png());
    project.retro("build").fails().reads_as("assembly");
}

/// Every kind of picture that a Pascal program can have.
const EVERY_KEY: &str = "chr = \"tiles.png\"\nsprite_chr = \"dots.png\"\nscreens = [\"title.png\"]
levels = [\"woods.png\"]\nblocks = \"blocks.png\"\nstatus_bar = \"bar.png\"\nsprites = [\"fox.png\"]
font = { file = \"font.png\", characters = \"AB\" }";

/// They are drawn in `ink`. The blocks are a bare one and one with a dot.
fn every_picture(ink: Color) -> [(&'static str, Canvas); 8] {
    let dotted = |width, height, paper| {
        Canvas::new(width, height, |x, y| if (x % 32, y % 16) == (20, 3) { ink } else { paper })
    };
    [
        ("tiles.png", dotted(32, 8, SKY)),
        ("dots.png", dotted(32, 8, CLEAR)),
        ("title.png", dotted(256, 240, SKY)),
        ("woods.png", dotted(512, 208, SKY)),
        ("blocks.png", dotted(32, 16, SKY)),
        ("bar.png", dotted(256, 32, SKY)),
        ("fox.png", dotted(32, 16, CLEAR)),
        ("font.png", dotted(32, 8, CLEAR)),
    ]
}

pub fn with_every_picture() -> Project {
    let pictures = every_picture(PALETTES[0][1]);
    let pictures = pictures.each_ref().map(|(path, canvas)| (*path, canvas));
    let keys = format!("{EVERY_KEY}\n[[program.run]]\nuntil = {{ frame = 5 }}");
    pascal(&keys, "nes.set_background_color($21)", &pictures)
}

#[test]
fn the_cache_and_the_evidence_follow_every_picture() {
    let project = with_every_picture();
    project.retro("verify --record").passes();
    for (path, canvas) in every_picture(PALETTES[0][1]) {
        project.retro("verify").passes();
        project.retro("verify").passes().says("(cached)");
        // The same pixels in a different file: only the note of its bytes can tell.
        project.write(path, [canvas.png(), vec![0]].concat());
        project.retro("verify").never_says("(cached)").says(&format!("sources > {path} is"));
        project.write(path, canvas.png());
    }
}

#[test]
fn a_picture_that_the_nes_cannot_show_is_refused_at_the_pixel() {
    let screen = || Canvas::random(1, 256, 240, SKY);
    let bare = |width, height| Canvas::new(width, height, |_, _| SKY);
    let (stray, [black, red, white]) = (rgb(0x38B4CC), PALETTES[0]);
    let one_bare_area = Canvas::new(256, 240, {
        let screen = screen();
        move |x, y| if (x / 16, y / 16) == (2, 1) { SKY } else { screen.at(x, y) }
    });
    let all_different = Canvas::new(256, 240, |x, y| {
        let bits = (y / 8 * 32 + x / 8) as u64 | 1 << 63;
        if bits >> (y % 8 * 8 + x % 8) & 1 == 1 { white } else { SKY }
    });
    let striped = Canvas::new(16, 16, |x, _| [SKY, black, red, white][x % 4]);
    let mut huge = bare(1, 1).png();
    huge[16..24].copy_from_slice(&[0, 1, 0, 0, 0, 1, 0, 0]);
    let checksum = crc32fast::hash(&huge[12..29]);
    huge[29..33].copy_from_slice(&checksum.to_be_bytes());

    let (as_screen, as_sheet) = ("screens = [\"it.png\"]", "sprites = [\"it.png\"]");
    let cases = [
        (as_screen, screen().with(100, 50, stray).png()),
        (as_screen, one_bare_area.with(40, 20, stray).png()),
        (as_screen, all_different.png()),
        (as_screen, screen().with(7, 8, rgb(0x4C9AF2)).png()),
        (as_screen, screen().with(7, 8, [0, 0, 0, 128]).png()),
        (as_screen, bare(512, 480).png()),
        (as_screen, huge),
        (as_screen, screen().png()[..900].to_vec()),
        (as_screen, b"GIF89a".to_vec()),
        ("screens = [\"missing.png\"]", vec![]),
        ("screens = [\"it.png\", \"./it.png\"]", screen().png()),
        ("levels = [\"it.png\"]", bare(260, 208).png()),
        ("levels = [\"it.png\"]\nblocks = \"sky.png\"", bare(512, 208).with(300, 99, red).png()),
        ("status_bar = \"it.png\"", bare(256, 32).png()),
        (as_sheet, striped.png()),
        ("sprites = [{ file = \"it.png\", frame = [12, 16] }]", bare(32, 16).png()),
        ("sprites = [{ file = \"it.png\", animations = { run = [0, 1] } }]", bare(8, 8).png()),
        ("sprites = [{ file = \"it.png\", frames = [8, 8] }]", bare(8, 8).png()),
        ("font = \"it.png\"", striped.png()),
        ("chr = \"it.png\"", bare(128, 264).with(0, 256, red).png()),
    ];
    let mut transcript = Transcript::default();
    for (keys, file) in cases {
        let project = pascal(keys, "nes.set_background_color(0)", &[("sky.png", &bare(16, 16))]);
        project.write("it.png", file);
        transcript.add(keys, project.retro("build"));
    }
    transcript.reads_as("refusals");
}
