//! Levels: every picture is the level's own, wherever the camera goes and however late the frame.

use fastrand::Rng;
use retro_machines::{Model, Probes};
use retro_pascal::{Code, Input, Mirroring};

use super::console::{Console, compiled, program};
use super::paintings::{BACKDROP, Painting, map};
use super::screens::text;
use crate::inputs::errors_of;

const KINDS: u8 = 24;
/// A change to a block waits at most this long behind other writes.
const SETTLING_FRAMES: usize = 6;

/// Does what the test has put in its variables, and then wastes `Delay` thousand cycles or so.
const DRIVEN: &str = "program T;
    var Goal, Camera, Width, X: word; Y, Block, Found, Delay, Spin: byte; Changes, Asked: boolean;
    procedure Update;
    begin
      if not Asked then exit;
      if Changes then nes.set_block(X, Y, Block);
      Found := nes.block_at(X, Y);
      nes.set_camera(Goal); Camera := nes.camera_x(); Width := nes.level_width();
      while Delay > 0 do begin Spin := 1; while Spin < 100 do Spin := Spin + 1 + Spin shr 7; dec(Delay) end;
      Asked := false
    end;
    begin
      Goal := 0; X := 0; Y := 0; Block := 0; Changes := false; Delay := 0; Asked := false;
      nes.load_level(land, 0); nes.on_update(Update); nes.run
    end.";

struct Land {
    blocks: Painting,
    bar: Option<Painting>,
    columns: Vec<Vec<u8>>,
}

impl Land {
    fn new(rng: &mut Rng, bar_rows: usize, rows: usize, columns: usize) -> Land {
        let blocks = Painting::blocks(rng, KINDS.into());
        let bar = (bar_rows > 0).then(|| blocks.arranged(&map(rng, 16, bar_rows, KINDS)));
        // Columns recur, as they must for a long level to fit.
        let kinds = map(rng, 60, rows, KINDS);
        Land {
            blocks,
            bar,
            columns: (0..columns).map(|_| rng.choice(&kinds).unwrap().clone()).collect(),
        }
    }

    fn input(&self, text: &str) -> Input {
        let mut input = program(text);
        input.assets.levels = vec![self.blocks.arranged(&self.columns).file("land")];
        input.assets.blocks = Some(self.blocks.file("blocks"));
        input.assets.status_bar = self.bar.as_ref().map(|bar| bar.file("bar"));
        input
    }

    fn top(&self) -> usize {
        240 - self.columns[0].len() * 16
    }

    fn last_camera(&self) -> usize {
        self.columns.len() * 16 - 256
    }

    /// The column and row of the block at a position.
    fn cell(&self, x: usize, y: usize) -> Option<(usize, usize)> {
        let is_inside = x / 16 < self.columns.len() && (self.top()..240).contains(&y);
        is_inside.then(|| (x / 16, (y - self.top()) / 16))
    }

    /// Whether that is the view from `camera`, if the cells that are `changing` are left out.
    fn looks_like(
        &self,
        picture: &[u8],
        camera: usize,
        changing: &[Option<(usize, usize)>],
    ) -> bool {
        picture.iter().enumerate().all(|(at, &color)| {
            let (x, y) = (at % 256, at / 256);
            match self.cell(camera + x, y) {
                Some(cell @ (column, row)) => {
                    let left = usize::from(self.columns[column][row]) * 16;
                    color == self.blocks.at(left + (camera + x) % 16, y % 16)
                        || changing.contains(&Some(cell))
                }
                None => {
                    Some(color)
                        == self
                            .bar
                            .as_ref()
                            .and_then(|bar| bar.pixels.get(at).copied())
                            .or(Some(BACKDROP))
                }
            }
        })
    }
}

fn word(console: &Console, variable: &str) -> usize {
    let bytes = console.bytes(&format!("variable_{variable}"), 2);
    u16::from_le_bytes([bytes[0], bytes[1]]).into()
}

/// Moves the camera in runs of all speeds, changes blocks near it, and now and then is late.
fn wander(model: Model, seed: u64, bar_rows: usize, rows: usize, columns: usize) {
    let mut rng = Rng::with_seed(seed);
    let mut land = Land::new(&mut rng, bar_rows, rows, columns);
    let mut console = Console::start_on(model, &land.input(DRIVEN));
    let (mut cameras, mut changing) = (vec![0], Vec::new());
    let (mut goal, mut speed, mut was_late) = (0isize, 0, false);
    for pass in 0..150 {
        if pass % 10 == 0 {
            let fastest = [3isize, 16, 70][rng.usize(..3)];
            speed = rng.i32(-fastest as i32..=fastest as i32) as isize;
        }
        goal = (goal + speed).clamp(-20, land.last_camera() as isize + 20);
        if pass % 50 == 49 {
            goal = rng.usize(..=land.last_camera()) as isize;
        }
        let camera = goal.clamp(0, land.last_camera() as isize) as usize;
        let (x, y) = ((camera + rng.usize(..500)).wrapping_sub(120) as u16, rng.u8(..));
        let (changes, block, cell) = (rng.bool(), rng.u8(..KINDS), land.cell(x.into(), y.into()));
        let changed = cell.filter(|_| changes);
        if let Some((column, row)) = changed {
            land.columns[column][row] = block;
        }
        let delay = if rng.u8(..8) == 0 { rng.u8(..60) } else { 0 };
        console.set("Goal", &(goal as u16).to_le_bytes());
        console.set("X", &x.to_le_bytes());
        for (name, byte) in [
            ("Y", y),
            ("Block", block),
            ("Changes", changes.into()),
            ("Delay", delay),
            ("Asked", 1),
        ] {
            console.set(name, &[byte]);
        }
        cameras.push(camera);
        changing.push(changed);

        let mut frames = 0;
        while console.get("Asked") == 1 {
            console.run_frames(1);
            frames += 1;
            let picture = console.machine.picture().pixels;
            let changing = &changing[changing.len().saturating_sub(SETTLING_FRAMES)..];
            let is_view = |&camera: &usize| land.looks_like(&picture, camera, changing);
            assert!(cameras.iter().rev().take(3).any(is_view), "seed {seed}, pass {pass}");
        }
        was_late |= frames > 1;
        assert_eq!(word(&console, "Camera"), camera);
        let expected = cell.map_or(0, |(column, row)| land.columns[column][row]);
        assert_eq!(console.get("Found"), expected, "seed {seed}, pass {pass}");
    }
    assert!(was_late);
    assert_eq!(word(&console, "Width"), columns * 16);
    console.run_frames(SETTLING_FRAMES as u32);
    assert!(land.looks_like(&console.machine.picture().pixels, cameras[150], &[]));
}

#[test]
fn a_level_scrolls_under_its_status_bar() {
    wander(Model::NES, 1, 2, 13, 70);
    wander(Model::NES, 2, 1, 14, 600);
}

#[test]
fn a_level_scrolls_under_its_status_bar_on_pal() {
    wander(Model::NES_PAL, 3, 3, 12, 71);
}

#[test]
fn a_level_need_not_reach_its_status_bar() {
    wander(Model::NES, 10, 1, 4, 50);
}

#[test]
fn a_level_needs_no_status_bar() {
    wander(Model::NES, 4, 0, 15, 90);
    wander(Model::NES_PAL, 5, 0, 12, 45);
}

#[test]
fn a_column_a_frame_is_no_lag() {
    let land = Land::new(&mut Rng::with_seed(6), 2, 13, 100);
    let mut console = Console::start(&land.input(DRIVEN));
    for goal in (0..=land.last_camera()).step_by(16) {
        console.set("Goal", &(goal as u16).to_le_bytes());
        console.set("Asked", &[1]);
        console.run_frames(1);
        assert!(land.looks_like(&console.machine.picture().pixels, goal.saturating_sub(16), &[]));
    }
    assert_eq!(console.lag_frames(), 0);
}

#[test]
fn text_goes_where_the_screen_is_and_cannot_break_the_split() {
    let source = "program T; var N: byte;
        procedure Update;
        begin
          inc(N);
          if N = 2 then begin
            nes.print(0, 1, 'BAR'); nes.print(28, 1, '    '); nes.print(0, 10, 'LEFT AND RIGHT')
          end
        end;
        begin N := 0; nes.load_level(land, 213); nes.on_update(Update); nes.run end.";
    let mut land = Land::new(&mut Rng::with_seed(7), 0, 14, 40);
    land.blocks = Painting::new(16, 16, |_, _| BACKDROP);
    land.bar = Some(Painting::new(256, 16, |_, _| BACKDROP));
    land.columns.iter_mut().for_each(|column| column.fill(0));
    let mut console = Console::start(&land.input(source));
    console.run_frames(5);
    assert_eq!(text(&console, 1), format!("BAR{:28}?", ""));
    assert_eq!(text(&console, 10), format!("{:27}LEFT", ""));
    assert_eq!(text(&console, 32 + 10), "AND RIGHT");
    assert_eq!(console.get("N"), 5);
}

#[test]
fn a_change_that_there_is_no_room_for_is_counted_and_loading_forgets_the_rest() {
    let source = "program T; var I: byte; Kept, Lost, Again, Fresh: byte;
        begin
          nes.load_level(land, 0);
          for I := 0 to 129 do nes.set_block(I * word(16), 100, 23);
          nes.set_block(0, 100, 22); nes.set_block(16, 100, 200);
          Kept := nes.block_at(127 * 16, 100); Lost := nes.block_at(128 * 16, 100);
          Again := nes.block_at(0, 100) + nes.block_at(16, 100);
          nes.load_level(land, 0); Fresh := nes.block_at(0, 100);
          nes.run
        end.";
    let mut land = Land::new(&mut Rng::with_seed(8), 0, 15, 140);
    land.columns.iter_mut().for_each(|column| column[6] = 1);
    let first = Console::start(&land.input(source));
    let visits = vec![first.address("runtime_block_change_dropped").into()];
    let mut console = Console::switch_on(first.compiled, Probes { visits, ..Probes::default() });
    console.run_frames(1);
    assert_eq!(["Kept", "Lost", "Again", "Fresh"].map(|name| console.get(name)), [23, 1, 45, 1]);
    assert_eq!(console.machine.measurements().visits, [2]);
}

#[test]
fn there_are_no_blocks_above_or_below_the_screen() {
    let source = "program T; const Ys: array[0..2] of integer = (-156, 100, 356);
        var I, Kept: byte; Found: array[0..2] of byte;
        begin
          nes.load_level(land, 0);
          for I := 0 to 2 do Found[I] := nes.block_at(0, Ys[I]);
          for I := 0 to 2 do nes.set_block(0, Ys[I], 20 + I);
          Kept := nes.block_at(0, 100);
          nes.run
        end.";
    let mut land = Land::new(&mut Rng::with_seed(8), 0, 15, 16);
    land.columns[0][6] = 1;
    let console = Console::start(&land.input(source));
    assert_eq!((console.bytes("variable_Found", 3), console.get("Kept")), (vec![0, 1, 0], 21));
}

#[test]
fn a_level_takes_vertical_mirroring_and_its_status_bar_takes_sprite_zero() {
    let land = Land::new(&mut Rng::with_seed(9), 2, 13, 16);
    let with = |statement: &str| {
        land.input(&format!(
            "program T; var S: sprite; begin nes.load_level(land, 0); {statement}; nes.run end."
        ))
    };
    let codes = |input: &Input| Vec::from_iter(errors_of(input).iter().map(|error| error.code));
    assert_eq!(Console::start(&with("S := nes.sprite_create()")).get("S"), 1);
    assert_eq!(codes(&with("nes.set_sprite_zero(1, 2, 3, 4)")), [Code::SpriteZeroTaken]);
    assert_eq!(compiled(&with("S := 1")).program.assets.mirroring, Mirroring::Vertical);
    let horizontal = Input { mirroring: Some(Ok(Mirroring::Horizontal)), ..with("S := 1") };
    assert_eq!(codes(&horizontal), [Code::UnknownMirroring]);
}
