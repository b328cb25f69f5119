//! What a run looks at, and what it does with variables.

use camino::Utf8Path;
use retro_art::Lettering;
use retro_machines::Picture;
use retro_machines::spectrum::basic::PROGRAM_START;
use retro_machines::{Fault, FaultKind};

use super::picture::{Capture, Pixels};
use super::player::{Halt, Player, mistake};
use super::screen_text::{rows, shows};
use super::trace::Checkpoint;
use super::variables::Unreadable;
use crate::artifact::Payload;
use crate::event::{Check, Verdict};
use crate::manifest::{Expect, Route, Value};
use crate::wording::{at_most, count};
use crate::{Diagnostic, Language, Located};

/// How many of a frame's mismatches a failure spells out.
const SHOWN: usize = 8;

type At<'a> = &'a Located<()>;

impl Player<'_, '_> {
    /// The tape has just ended, and none of the program has run.
    pub(super) fn check_load(&mut self) {
        let artifact = self.stage.artifact;
        let (what, start, bytes) = match &artifact.payload {
            // Somebody else's loader may put its blocks anywhere.
            _ if matches!(self.stage.program.route, Route::Image { .. } | Route::Command(_)) => {
                return;
            }
            _ if artifact.loads_itself => return,
            Payload::Code { origin, bytes } => ("code", *origin, bytes),
            Payload::Basic { bytes } => ("listing", PROGRAM_START, bytes),
            Payload::Cartridge { .. } => return,
        };
        let mut pairs = (start..=u16::MAX).zip(bytes);
        let verdict = match pairs.find(|(address, byte)| self.machine.peek(*address) != **byte) {
            None => {
                self.observe(format_args!("the {what} in memory equals the payload"));
                Verdict::passed(Check::Load, format!("the {what} in memory equals the payload"))
            }
            Some((address, byte)) => Verdict::compare(
                Check::Load,
                &format!("after loading, the {what} at {}", artifact.describe(address)),
                format!("${:02X}", self.machine.peek(address)),
                format!("${byte:02X}"),
            )
            .with_next("move it clear of the memory that the ROM uses while it loads"),
        };
        self.played.verdicts.push(verdict.at(&self.plan.place));
    }

    pub(super) fn set(&mut self, name: &str, value: &Value, at: At) -> Result<(), Halt> {
        let is_written = match self.variables().bytes_to_write(name, value) {
            Err(error) => return Err(mistake(error, at)),
            Ok(Some(bytes)) => bytes.into_iter().all(|(at, byte)| self.machine.poke_at(at, byte)),
            Ok(None) => matches!(value, Value::Number(number)
                if f64::from(*number as i32) == *number && self.machine.basic_mut().is_some_and(|it| it.set_variable(name, *number as i32))),
        };
        let help = "`set` writes RAM, or a whole number to a BASIC variable that exists";
        let refused =
            || Diagnostic::error(format!("`{name}` cannot be set to {value}")).with_help(help);
        is_written.then_some(()).ok_or_else(|| mistake(refused(), at))
    }

    pub(super) fn check_expect(&mut self, expect: &Expect, at: At) {
        match expect {
            Expect::Values(values) => {
                for (name, expected) in values {
                    let verdict =
                        self.variables().beside(name, expected).map(|(actual, expected)| {
                            self.observe(format_args!("{name} = {actual}"));
                            Verdict::compare(
                                Check::Expect,
                                name,
                                actual.to_string(),
                                expected.to_string(),
                            )
                        });
                    self.conclude(Check::Expect, verdict, at);
                }
            }
            Expect::Holds(condition) => {
                let vetted = self.variables().vet(condition).map_err(Unreadable::Mistake);
                let verdict = vetted.and_then(|()| self.variables().evaluate(condition)).map(
                    |(holds, read)| {
                        read.iter().for_each(|value| self.observe(value));
                        let subject = format!("`{condition}`");
                        Verdict::compare(Check::Expect, &subject, holds.to_string(), "true".into())
                            .with_details(read)
                    },
                );
                self.conclude(Check::Expect, verdict, at);
            }
        }
    }

    pub(super) fn check_screen_text(&mut self, expected: &str, at: At) {
        let lettering = Lettering::new(&self.stage.artifact.glyphs);
        let screen = self.screen_text().unwrap_or_else(|| {
            let Picture { pixels, palette, width, .. } = self.machine.picture();
            // Several of the console's colours look the same.
            let colors = Vec::from_iter(pixels.iter().map(|&color| palette[usize::from(color)]));
            lettering.read(&colors, width as usize)
        });
        let as_read = lettering.as_read(expected);
        let (shown, wanted) = (rows(&screen), rows(&as_read));
        let (actual, expected) = (shown.join("\n"), rows(expected).join("\n"));
        self.observe(format_args!("the screen reads {}", shown.join(" | ")));
        let verdict = if shows(&shown, &wanted) {
            Verdict::passed(Check::ScreenText, format!("the screen shows {expected:?}"))
        } else {
            Verdict::failed(
                Check::ScreenText,
                format!("the screen shows {actual:?}, expected {expected:?}"),
            )
            .with_details(
                (!wanted.is_empty() && actual.contains(&expected))
                    .then(|| "`screen_text` has to match whole words".into()),
            )
            .with_values(actual, expected)
        };
        self.conclude(Check::ScreenText, Ok(verdict), at);
    }

    pub(super) fn check_picture(&mut self, path: &Utf8Path, at: At) {
        let actual = Pixels::of(&self.machine.picture());
        let verdict = self.stage.expected_picture(path).map(|expected| {
            let Some(difference) = actual.difference_from(&expected) else {
                return Verdict::passed(Check::Picture, format!("the picture equals {path}"));
            };
            self.observe(format_args!("against {path}, {}", difference.summary));
            let name = format!("{}.{}", self.plan.name, self.frame());
            let message = format!("the picture is not {path}: {}", difference.summary);
            Verdict {
                images: self.played.gallery.add_difference(&name, &expected, &actual, &difference),
                ..Verdict::failed(Check::Picture, message)
                    .with_values(&difference.summary, path)
                    .with_next(format!(
                        "if the new picture is right, copy the actual image over {path}"
                    ))
            }
        });
        self.conclude(Check::Picture, verdict.map_err(Unreadable::Mistake), at);
    }

    pub(super) fn check_responds(&mut self) {
        let model = self.stage.model();
        let Some(hung) = retro_search::hung(&*self.machine, model) else { return };
        let seconds = retro_search::hang_seconds(model);
        let line = hung.basic().filter(|_| self.stage.artifact.language == Language::Basic);
        self.played.faults.push(Fault {
            kind: FaultKind::Hang,
            location: Some(hung.location()),
            basic_line: line.and_then(|basic| Some((basic.line()?, 1))),
            probe: None,
            frame: self.machine.frame(),
            message: format!("the program does not look at its buttons for {seconds} seconds"),
        });
    }

    pub(super) fn capture(&mut self, name: &str) {
        self.played.captures.push(Capture::new(name.to_owned(), &self.machine.picture()));
    }

    /// Only the first frame that is wrong is spelled out, since the rest mostly follow from it.
    pub(super) fn check_checkpoint(&mut self, checkpoint: &Checkpoint) {
        let Some(video) = self.machine.tile_video().map(|it| it.video()) else { return };
        if let Some((error, trace)) = checkpoint.objection(&self.variables()).zip(self.plan.trace) {
            self.wrong_frames.push(checkpoint.frame);
            self.trace_failure.get_or_insert(*mistake(error, &trace.with(())));
            return;
        }
        let picture = checkpoint.has_picture().then(|| self.machine.picture());
        let pixels = picture.as_ref().map_or(&[][..], |picture| &picture.pixels);
        let mismatches = checkpoint.mismatches(&self.variables(), &video, pixels);
        let Some(first) = mismatches.first() else { return };
        mismatches.iter().for_each(|mismatch| self.observe(mismatch));
        self.wrong_frames.push(checkpoint.frame);
        if self.trace_failure.is_none() {
            let name = format!("{}.{}.actual", self.plan.name, checkpoint.frame);
            let png = super::picture::encode_png(&self.machine.picture());
            let message = format!("at frame {} of the trace, {first}", checkpoint.frame);
            let verdict = Verdict::failed(Check::Trace, message);
            let verdict = match &first.actual {
                Some(actual) => verdict.with_values(actual, &first.expected),
                None => Verdict { expected: Some(first.expected.clone()), ..verdict },
            };
            self.trace_failure = Some(Verdict {
                images: vec![self.played.gallery.add("actual", &name, png)],
                ..verdict
                    .with_details(at_most(SHOWN, mismatches[1..].iter().map(ToString::to_string)))
            });
        }
    }

    pub(super) fn conclude_trace(&mut self, checkpoints: usize, is_complete: bool) {
        let Some(trace) = self.plan.trace else { return };
        let all = count(checkpoints, "checkpoint");
        let verdict = match self.trace_failure.take() {
            Some(mistake) if mistake.check == Check::Manifest => mistake,
            Some(failure) => failure
                .with_detail(format!("{} of the {all} in {trace} differ", self.wrong_frames.len()))
                .with_next(format!(
                    "look at it with `cargo retro run {} --frame {}`",
                    self.stage.program.label, self.wrong_frames[0],
                )),
            None if is_complete => {
                self.observe(format_args!("the trace agrees at {all}"));
                Verdict::passed(Check::Trace, format!("the trace agrees at {all}"))
            }
            None => return,
        };
        self.played.verdicts.push(verdict.at(trace));
    }

    pub(super) fn conclude(&mut self, check: Check, verdict: Result<Verdict, Unreadable>, at: At) {
        let verdict = match verdict {
            Ok(verdict) => verdict,
            Err(Unreadable::Absent(why)) => Verdict::failed(check, why),
            Err(Unreadable::Mistake(error)) => {
                return self.played.verdicts.push(*mistake(error, at));
            }
        };
        let mut verdict = verdict.at(at);
        if verdict.is_failure() && check != Check::Cases {
            let (frame, run) = (self.frame(), &self.plan.name);
            verdict.details.push(format!("at frame {frame} of {run}"));
            verdict.next.get_or_insert_with(|| {
                "mend the program, or the manifest if the program is right".into()
            });
        }
        self.played.verdicts.push(verdict);
    }
}
