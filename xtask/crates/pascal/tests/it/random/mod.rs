//! Random programs, compiled and run on the emulated NES, against an interpreter.
//!
//! `RANDOM_FIRST` and `RANDOM_COUNT` choose the seeds.

mod arithmetic;
mod free_pascal;
mod generate;
mod hardware;
mod interpreter;
mod print;
mod shape;
mod shrink;
mod tree;
mod width;

use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::{env, fs, mem, panic};

use retro_machines::{Buttons, Input, Probes, Stop, Until};
use retro_pascal::{Diagnostic, compile};

use self::hardware::Screen;
use self::interpreter::{LONG_WORK_FRAMES, Sample};
use self::tree::{BUSY, Kind, Pace, Program};
use crate::runtime::console::Console;

const QUICK_COUNT: u64 = 200;
const MOST_FAILURES: usize = 5;
/// OAM does not store the other bits.
const ATTRIBUTE_BITS: u8 = 0xE3;

enum Failure {
    Refused(String),
    /// The compiler or the assembler panicked.
    Crashed,
    Wrong(String),
}

#[test]
fn compiled_programs_do_what_the_interpreter_does() {
    let (count, mut samples) = (seeds().count(), 0);
    let failing = seeds().filter_map(|seed| {
        let program = generate::program(seed);
        check(&program).map(|compared| samples += compared).err().map(|_| report(seed, program))
    });
    let failures = Vec::from_iter(failing.take(MOST_FAILURES));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    println!("{count} programs agree at {samples} samples");
    assert!(count < QUICK_COUNT as usize || samples > 5 * count, "most programs stop too early");
}

fn seeds() -> Range<u64> {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().expect(name));
    let first = setting("RANDOM_FIRST", 0);
    first..first + setting("RANDOM_COUNT", QUICK_COUNT)
}

fn report(seed: u64, mut program: Program) -> String {
    let outcome = |program: &Program| check(program).err().as_ref().map(mem::discriminant);
    // A cut may be refused for a reason of its own, so a refusal is left whole.
    if !matches!(check(&program), Err(Failure::Refused(_))) {
        let first = outcome(&program);
        program = shrink::shrink(program, |smaller| outcome(smaller) == first);
    }
    let cause = match check(&program) {
        Err(Failure::Refused(cause) | Failure::Wrong(cause)) => cause,
        Err(Failure::Crashed) => "it did not compile and assemble".into(),
        Ok(_) => panic!("seed {seed} fails only sometimes"),
    };
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random_{seed}.nsp"));
    fs::write(&path, program.text()).unwrap();
    let build = AssertUnwindSafe(|| compile(&program.input(), &program.options()));
    if let Ok(Ok(compiled)) = panic::catch_unwind(build) {
        fs::write(path.with_extension("asm"), compiled.assembly).unwrap();
    }
    format!("seed {seed}, {}: {cause}", path.display())
}

/// Gives the number of samples compared.
fn check(program: &Program) -> Result<usize, Failure> {
    let samples = interpreter::samples(program);
    let (input, options) = (program.input(), program.options());
    let build = || compile(&input, &options).map(|it| Console::switch_on(it, Probes::default()));
    let mut console = panic::catch_unwind(build)
        .map_err(|_| Failure::Crashed)?
        .map_err(|errors| Failure::Refused(Diagnostic::render_all(&errors, &input.source)))?;
    let play = if program.pace == Pace::Rounds { play_rounds } else { play_frames };
    play(&mut console, program, &samples).map_err(Failure::Wrong)?;
    Ok(samples.len())
}

fn play_frames(console: &mut Console, program: &Program, samples: &[Sample]) -> Result<(), String> {
    // The second sample of an interrupted program is its end state.
    let is_interrupted = program.pace == Pace::Interrupted;
    let (skipped, delay) = if is_interrupted { (1, LONG_WORK_FRAMES) } else { (0, 0) };
    for (position, sample) in samples.iter().enumerate().skip(skipped) {
        let frame = (position + 1 + delay) as u32;
        run_to(console, frame)
            .and_then(|()| same_variables(console, program, sample))
            .and_then(|()| same_screen(console, frame, program, sample))
            .map_err(|cause| format!("in frame {frame}, {cause}"))?;
        let [one, two] = program.pads.get(position).copied().unwrap_or_default().map(Buttons);
        console.machine.hold(Input::Pad1(one));
        console.machine.hold(Input::Pad2(two));
    }
    Ok(())
}

fn play_rounds(console: &mut Console, program: &Program, samples: &[Sample]) -> Result<(), String> {
    let next_frame = |console: &mut Console| run_to(console, console.machine.frame() + 1);
    let finish = |console: &mut Console, sample| {
        for _ in 0..2 * LONG_WORK_FRAMES {
            next_frame(console)?;
            if console.get(BUSY) == 0 {
                // The compiler is free to clear it a little before the last of the other stores.
                return same_variables(console, program, sample).or_else(|_| {
                    next_frame(console).and_then(|()| same_variables(console, program, sample))
                });
            }
        }
        Err("it does not finish".into())
    };
    for (round, sample) in samples.iter().enumerate() {
        let settings = round.checked_sub(1).map_or(&[][..], |round| &program.rounds[round]);
        for (variable, bytes) in settings {
            console.set(&program.variables[*variable].name, bytes);
        }
        finish(console, sample).map_err(|cause| {
            let settings = settings.iter().filter(|(_, bytes)| bytes.len() <= 16);
            let settings = print::join(settings, ", ", |(variable, bytes)| {
                format!("{} = {bytes:?}", program.variables[*variable].name)
            });
            format!("after round {round}, {cause}\n  it began by setting {settings}")
        })?;
    }
    Ok(())
}

fn run_to(console: &mut Console, frame: u32) -> Result<(), String> {
    let deadline = Until::deadline(frame + 3 * LONG_WORK_FRAMES as u32);
    let stop = console.machine.run(&Until { frame: Some(frame), ..deadline });
    if stop != Stop::Frame || !console.faults().is_empty() {
        return Err(format!("{stop:?} with faults {:?}", console.faults()));
    }
    let uses = console.undefined_uses();
    match uses.is_empty() {
        true => Ok(()),
        false => Err(format!("it uses what differs between consoles: {uses:?}")),
    }
}

fn same_variables(console: &Console, program: &Program, sample: &Sample) -> Result<(), String> {
    let variables = program.variables.iter().zip(&sample.memory);
    for (variable, bytes) in variables.filter(|(variable, _)| variable.kind == Kind::Global) {
        let actual = console.bytes(&format!("variable_{}", variable.name), bytes.len() as u16);
        same(&variable.name, actual, bytes.iter().copied().map(Some))?;
    }
    Ok(())
}

fn same_screen(
    console: &mut Console,
    frame: u32,
    program: &Program,
    sample: &Sample,
) -> Result<(), String> {
    let (video, screen) = (console.video(), &sample.screen);
    let sprites =
        screen.sprites.iter().enumerate().flat_map(|(slot, &[y, tile, attributes, x])| {
            // `set_sprite_zero` may show before the first service.
            let known = if (frame, slot) == (1, 0) {
                0
            } else if y == 0xFF {
                1
            } else {
                4
            };
            let bytes = [y, tile, attributes & ATTRIBUTE_BITS, x].into_iter().enumerate();
            bytes.map(move |(n, byte)| (n < known).then_some(byte))
        });
    let oam = video.oam.chunks(4).flat_map(|it| [it[0], it[1], it[2] & ATTRIBUTE_BITS, it[3]]);
    same("OAM", oam, sprites)?;
    same("palette", video.palette, screen.palette)?;
    same("nametable", video.nametables, screen.nametable.iter().copied().map(Some))?;
    if frame % 4 == 2 {
        let pixels = console.machine.picture().pixels;
        let line = pixels.into_iter().skip(256);
        same("line 1", line, (0..256).map(|x| background_pixel(x, program, screen)))?;
    }
    Ok(())
}

/// A pixel of line 1 shows the scroll, unless a sprite may cover it or the nametable ends above it.
fn background_pixel(x: usize, program: &Program, screen: &Screen) -> Option<u8> {
    let [left, top] = screen.scroll?.map(usize::from);
    if screen.sprites.iter().any(|sprite| sprite[0] == 0) || matches!(top, 239 | 255) {
        return None;
    }
    let (x, y) = (left + x, top + 1);
    let is_blank = x > 255 && program.vertical_mirroring;
    let byte = |offset: usize| if is_blank { 0 } else { usize::from(screen.nametable[offset]) };
    let (column, row) = (x / 8 % 32, y / 8);
    let plane =
        |n: usize| program.chr[16 * byte(32 * row + column) + 8 * n + y % 8] >> (7 - x % 8) & 1;
    let palette = byte(960 + row / 4 * 8 + column / 4) >> (2 * (row & 2) + (column & 2)) & 3;
    match usize::from(plane(0) + 2 * plane(1)) {
        0 => screen.palette[0],
        color => screen.palette[4 * palette + color],
    }
}

fn same(
    what: &str,
    actual: impl IntoIterator<Item = u8>,
    expected: impl IntoIterator<Item = Option<u8>>,
) -> Result<(), String> {
    actual.into_iter().zip(expected).enumerate().try_for_each(|(offset, pair)| match pair {
        (actual, Some(expected)) if actual != expected => {
            Err(format!("byte {offset} of {what} is {actual}, and should be {expected}"))
        }
        _ => Ok(()),
    })
}
