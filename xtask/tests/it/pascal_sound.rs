//! NES Pascal's music and effects, as they are heard in a saved WAV file.

use std::ops::Range;

use crate::harness::Project;

const MACHINES: [&str; 2] = ["nes-ntsc", "nes-pal"];
const RATE: f64 = 44_100.0;
/// A change may wait for the next PAL frame, and so may the note that the clock is set by.
const SLACK: f64 = 0.025;
/// In semitones. The highest notes here have periods of about 60, which must be whole numbers.
const TUNING: f64 = 0.15;

/// A run's sound, from its first note on. Times are in seconds.
struct Recording(Vec<i16>);

impl Recording {
    /// `update` runs in each pass of the frame loop. `Frame` counts those.
    fn of(machine: &str, start: &str, update: &str, seconds: u32) -> Recording {
        let frames = if machine == "nes-pal" { 50 } else { 60 };
        let source = format!(
            "program Band; const Second = {frames}; var Frame, I, J, Sum: byte;
             procedure Update; begin if Frame < 255 then inc(Frame); {update} end;
             begin
               Frame := 0; Sum := 0; nes.set_background_color(0); {start};
               nes.on_update(Update); nes.run
             end."
        );
        let manifest = format!(
            "machine = '{machine}'\n[[program]]\nname = 'band'\nsource = 'band.nsp'\n\
             [[program.run]]\nuntil = {}",
            frames * seconds + 10
        );
        let project = Project::with(&[("band.nsp", &source), ("targets/band.toml", &manifest)]);
        project.retro("run band -o out.wav").passes();
        let mut wav = hound::WavReader::open(project.path("out.wav")).unwrap();
        let mut all: Vec<i16> = wav.samples().map(Result::unwrap).collect();
        // Switching on makes a click.
        all.drain(..(0.07 * RATE) as usize);
        let first = all.array_windows().position(|[one, next]| one.abs_diff(*next) > 60);
        Recording(all.split_off(first.expect("a sound")))
    }

    fn during(&self, time: Range<f64>) -> &[i16] {
        &self.0[((time.start + SLACK) * RATE) as usize..((time.end - SLACK) * RATE) as usize]
    }

    fn hertz(&self, time: Range<f64>) -> f64 {
        let wave = self.during(time.clone());
        let high = *wave.iter().max().unwrap() / 3;
        let (mut rises, mut is_high) = (Vec::new(), true);
        for (at, &sample) in wave.iter().enumerate() {
            rises.extend((!is_high && sample > high).then_some(at));
            is_high = sample > if is_high { 0 } else { high };
        }
        assert!(rises.len() > 2, "no tone during {time:?}");
        (rises.len() - 1) as f64 * RATE / (rises[rises.len() - 1] - rises[0]) as f64
    }

    /// How far the wave moves in all, for each sample.
    fn loudness(&self, time: Range<f64>) -> f64 {
        let wave = self.during(time);
        let steps = wave.array_windows().map(|[one, next]| f64::from(one.abs_diff(*next)));
        steps.sum::<f64>() / wave.len() as f64
    }

    /// From `start` on, each `length` has one note, given in semitones from the A of 440 Hz.
    #[track_caller]
    fn has(&self, start: f64, length: f64, notes: &[i32]) {
        for (index, &note) in (0..).zip(notes) {
            let from = start + length * f64::from(index);
            let found = 12.0 * (self.hertz(from..from + length) / 440.0).log2();
            assert!(
                (found - f64::from(note)).abs() < TUNING,
                "{found} at {from} s, expected {note}"
            );
        }
    }

    #[track_caller]
    fn is_silent(&self, time: Range<f64>) {
        let loudness = self.loudness(time.clone());
        assert!(loudness < 2.0, "{loudness} during {time:?}");
    }
}

fn on_both(start: &str, update: &str, seconds: u32, check: impl Fn(Recording)) {
    MACHINES.iter().for_each(|machine| check(Recording::of(machine, start, update, seconds)));
}

#[test]
fn each_voice_is_in_tune_and_in_time_on_both_consoles() {
    for voice in ["pulse1", "pulse2", "triangle"] {
        let notes = "q8 l8 a a# b >c d- d e- e f f+ g g# a o2 a o3 e o5 c";
        on_both(&format!("nes.play_music_once('{voice}: {notes}')"), "", 5, |heard| {
            heard.has(0.0, 0.25, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, -24, -17, 3]);
            heard.is_silent(4.05..4.9);
        });
    }
}

#[test]
fn repeats_ties_triplets_tempos_and_the_loop_point_are_followed() {
    let tune = "'q8 l8 c $ [[d]1 e]2 f8^8 g12 a12 b12 t60 c16&d16 t120 ' + 'e8. r16 R8'";
    on_both(&format!("nes.play_music({tune})"), "", 5, |heard| {
        heard.has(0.0, 0.25, &[-9, -7, -5, -7, -5, -4, -4]);
        heard.has(1.75, 0.5 / 3.0, &[-2, 0, 2]);
        heard.has(2.25, 0.25, &[-9, -7, -5]);
        heard.is_silent(3.15..3.5);
        heard.has(3.5, 0.25, &[-7, -5, -7]);
    });
}

#[test]
fn a_long_tune_keeps_time_through_lag_frames() {
    let busy = "for I := 0 to 40 do for J := 0 to 255 do Sum := Sum + J;
                nes.set_background_palette(0, 1, 2, 3, 4); nes.set_tile(1, 1, Sum)";
    let tune = ["'q8 l16 c e g >c< '"; 20].join(" + ");
    for machine in MACHINES {
        // Each pass takes about three frames.
        let heard = Recording::of(machine, &format!("nes.play_music_once({tune})"), busy, 11);
        heard.has(0.0, 0.125, &[-9, -5, -2, 3].repeat(20));
        heard.is_silent(10.05..10.5);
    }
}

#[test]
fn an_effect_takes_its_voice_and_the_music_comes_back_in_time() {
    let effects = "if Frame = Second then nes.play_sound('pulse1: q8 o6 a8 e4.');
                   if Frame = Second + Second div 2 then nes.play_sound('pulse1: q8 o3 a8')";
    on_both("nes.play_music('q8 l8 c d e f g a b >c d e')", effects, 3, |heard| {
        heard.has(0.0, 0.25, &[-9, -7, -5, -4]);
        heard.has(1.02, 0.24, &[24, 19, -12]);
        heard.has(1.77, 0.24, &[3, 5, 7, -9]);
    });
}

#[test]
fn a_pause_holds_the_music_and_lets_effects_play() {
    let update = "if Frame = Second div 2 then begin nes.pause_music(); nes.play_sound('q8 >a8 $ b8') end;
                  if Frame = Second + Second div 2 then nes.stop_sounds();
                  if Frame = 2 * Second then nes.resume_music();
                  if not nes.music_playing() and (Sum = 0) then begin Sum := 1; nes.play_music('q8 <a') end;
                  if Frame = 4 * Second then nes.stop_music()";
    on_both("nes.play_music_once('q8 c2 e')", update, 5, |heard| {
        heard.has(0.0, 0.5, &[-9]);
        heard.has(0.52, 0.24, &[12, 14, 14, 14]);
        heard.is_silent(1.55..2.0);
        heard.has(2.02, 0.47, &[-9, -5]);
        heard.has(3.1, 0.8, &[-12]);
        heard.is_silent(4.05..4.9);
    });
}

#[test]
fn slides_fades_gaps_and_drums_have_their_shapes() {
    let piece = "pulse1: q8 <a2_>a&a4 v15~0 a2 v15 q4 a2 noise: r1 r2. l4 k s h n9";
    on_both(&format!("nes.play_music_once('{piece}')"), "", 6, |heard| {
        let pitches = Vec::from_iter(
            (0..8).map(|at| f64::from(at) / 8.0).map(|at| heard.hertz(at..at + 0.125)),
        );
        assert!(pitches.is_sorted() && pitches[0] < 235.0 && pitches[7] > 380.0, "{pitches:?}");
        heard.has(1.0, 0.5, &[0]);
        let fade = [1.5, 1.75, 2.0, 2.25].map(|at| heard.loudness(at..at + 0.25));
        assert!(fade.is_sorted_by(|one, next| *one > 1.2 * next), "{fade:?}");
        heard.has(2.5, 0.5, &[0]);
        heard.is_silent(3.02..3.48);
        for drum in [3.5, 4.0, 4.5] {
            assert!(heard.loudness(drum - 0.03..drum + 0.07) > 5.0, "at {drum} s");
            heard.is_silent(drum + 0.25..drum + 0.48);
        }
        assert!(heard.loudness(5.2..5.4) > 50.0);
    });
}
