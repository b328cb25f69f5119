//! Running the machine until a wait is over, and saying why it never was.

use retro_machines::{Capability, FaultKind, Location, Stop, Until};
use retro_prover::expr::Expr;

use super::player::{Halt, Player, mistake};
use super::variables::{Unreadable, View};
use crate::event::{Check, Verdict};
use crate::manifest::{Wait, max_frames};
use crate::wording::count;
use crate::{Diagnostic, Language, Located};

/// Where a wait ends, if that is known beforehand.
#[derive(Clone, Copy)]
struct Goal {
    frame: Option<u32>,
    period: Option<u32>,
    label: Option<Location>,
}

impl Player<'_, '_> {
    pub(super) fn wait(&mut self, wait: Wait, place: &Located<()>) -> Result<(), Halt> {
        let (now, start) = (self.frame(), self.machine.elapsed());
        let last_frame = match wait {
            Wait::Seconds(seconds) => {
                self.leave_alone_until(start + seconds * self.stage.model().frames_per_second());
                return Ok(());
            }
            Wait::Frame(frame) if frame < now => {
                let message = format!("the run is at frame {now}, already past frame {frame}");
                return Err(Verdict::failed(Check::Arrival, message).at(place).into());
            }
            Wait::Frame(frame) => Some(frame),
            Wait::Frames(frames) => Some(now.saturating_add(frames)),
            Wait::EndOfTrace => Some(self.checkpoints.last().map_or(now, |last| last.frame)),
            Wait::Holds(_) | Wait::Label(_) | Wait::BasicStop => None,
            Wait::Periods(_) | Wait::EndOfMovie => None,
        };
        let period = match wait {
            Wait::Periods(periods) => Some(start + periods),
            Wait::EndOfMovie => self.stage.movies.get(&self.plan.name).map(|movie| movie.periods),
            _ => None,
        };
        if let Wait::Holds(condition) = wait {
            self.variables().vet(condition).map_err(|why| mistake(why, place))?;
        }
        let label = match wait {
            Wait::Label(name) => Some(self.stage.label(name).map_err(|why| mistake(why, place))?),
            _ => None,
        };
        let asked = last_frame.map_or(0, |last| last - now);
        // A wait may take as long as the movie has still to play.
        let busy_until = period.or(self.cues.last().map(|(period, _)| *period));
        let asked = asked.max(busy_until.map_or(0, |end| end.saturating_sub(start)));
        let length = asked.saturating_add(self.plan.patience);
        let deadline =
            start.saturating_add(length).min(max_frames(self.stage.model()) + self.plan.patience);
        let goal = Goal { frame: last_frame, period, label };
        match self.advance(wait, goal, deadline).map_err(|why| mistake(why, place))? {
            Stop::Frame => {}
            Stop::Location(_) => self.observe(format_args!("reached {wait}")),
            Stop::Basic(report)
                if report.is_error() && !self.stage.program.allows(FaultKind::BasicError) =>
            {
                let message = "BASIC stopped with an error, so the run's checks were not made";
                return Err(Verdict::failed(Check::Arrival, message).at(place).into());
            }
            Stop::Basic(report) => self.observe(format_args!("BASIC stopped with `{report}`")),
            stop => {
                return Err(self.never_arrived(wait, &stop, deadline.saturating_sub(start), place));
            }
        }
        Ok(())
    }

    fn leave_alone_until(&mut self, deadline: u32) {
        let is_checked = !self.played.always.is_empty();
        let may_end_early = self.plan.ends_at_rest && !is_checked && self.machine.basic().is_some();
        loop {
            let frame = (is_checked || may_end_early).then(|| self.machine.frame() + 1);
            match self.machine.run(&Until { frame, ..Until::deadline(deadline) }) {
                Stop::Frame => self.check_always(),
                _ => return,
            }
            // A run that has used an unknown is compared with replays, which must be as long.
            let is_at_rest = self.machine.basic().is_some_and(|basic| basic.is_at_rest());
            if may_end_early && is_at_rest && self.machine.uses().is_empty() {
                return;
            }
        }
    }

    /// Runs to the goal, stopping on the way wherever there is something to do.
    fn advance(&mut self, wait: Wait, goal: Goal, deadline: u32) -> Result<Stop, Diagnostic> {
        // The frame that was due at the last stop did not come, since the picture is off.
        let mut is_blank = false;
        let mut awaits_frame = false;
        loop {
            self.catch_up();
            let (now, elapsed) = (self.frame(), self.machine.elapsed());
            if self.is_cut_off()
                || goal.frame.is_some_and(|last| now >= last)
                || goal.period.is_some_and(|last| elapsed >= last)
            {
                return Ok(Stop::Frame);
            }
            if let Wait::Holds(condition) = wait
                && self.has_begun
                && !awaits_frame
                && self.holds(condition, if is_blank { View::WithoutJunk } else { View::Now })?
            {
                awaits_frame = is_blank && self.is_left_to_next_frame(condition)?;
                if !awaits_frame {
                    self.observe(format_args!("reached {wait}"));
                    return Ok(Stop::Frame);
                }
            }
            let every_frame = self.watcher.is_some()
                || !self.played.always.is_empty()
                || matches!(wait, Wait::Holds(_));
            let stops = [
                goal.frame,
                self.plan.cut_off,
                every_frame.then_some(now + 1),
                self.script.first().map(|(frame, _)| *frame),
                self.checkpoints.first().map(|checkpoint| checkpoint.frame),
            ];
            let every_period = matches!(wait, Wait::Holds(_)) && self.machine.blanking().is_some();
            let pauses = [
                goal.period,
                every_period.then_some(elapsed + 1),
                self.cues.first().map(|(period, _)| *period),
            ];
            let pause = pauses.into_iter().flatten().min().filter(|pause| *pause <= deadline);
            let stop = self.machine.run(&Until {
                frame: stops.into_iter().flatten().min().map(|it| it.saturating_add(self.origin)),
                locations: goal.label.as_slice(),
                basic_stop: matches!(wait, Wait::BasicStop),
                deadline: pause.unwrap_or(deadline),
            });
            self.has_begun = true;
            is_blank = stop == Stop::OutOfTime;
            awaits_frame &= is_blank;
            match stop {
                Stop::OutOfTime if pause.is_some() => continue,
                Stop::Frame => self.check_always(),
                stop => return Ok(stop),
            }
            if let Some(watcher) = &mut self.watcher {
                watcher(&mut *self.machine);
            }
        }
    }

    /// Whether the condition holds, with its variables seen in this way.
    fn holds(&self, condition: &Expr, view: View) -> Result<bool, Diagnostic> {
        match self.variables().seeing(view).evaluate(condition) {
            Ok((holds, _)) => Ok(holds),
            Err(Unreadable::Absent(_)) => Ok(false),
            Err(Unreadable::Mistake(error)) => Err(error),
        }
    }

    /// With the picture off for only a moment, a program is setting a scene up. Its next frame
    /// then decides: always after start-up, and otherwise if the condition still holds there.
    fn is_left_to_next_frame(&self, condition: &Expr) -> Result<bool, Diagnostic> {
        let is_starting = self.started_in == Some(self.machine.frame());
        // Pascal may make a store of start-up as early as power-on, however long start-up takes.
        if is_starting && self.stage.artifact.language == Language::Pascal {
            return Ok(true);
        }
        let Some(memory) = self.memory_at_frame_soon() else { return Ok(false) };
        Ok(is_starting || self.holds(condition, View::Ahead(&memory))?)
    }

    /// Whether the picture is off, and not about to come on.
    pub(super) fn stays_blank(&self) -> bool {
        self.machine.blanking().is_some_and(|it| it.is_blank())
            && self.memory_at_frame_soon().is_none()
    }

    fn memory_at_frame_soon(&self) -> Option<Vec<u8>> {
        self.machine.blanking()?.memory_at_next_frame(self.stage.model().frames_per_second())
    }

    fn never_arrived(&mut self, wait: Wait, stop: &Stop, waited: u32, place: &Located<()>) -> Halt {
        let seconds =
            count((waited / self.stage.model().frames_per_second()) as usize, "emulated second");
        let frame = self.frame();
        let verdict = match stop {
            Stop::Crashed(_) => Verdict::failed(
                Check::Arrival,
                format!("a fault stopped the program in frame {frame}, before {wait}"),
            ),
            _ => {
                let basic_line = self.machine.basic().and_then(|basic| basic.line());
                let line = basic_line.and_then(|line| self.stage.address_of_basic_line(line));
                let at =
                    self.stage.artifact.describe(line.map_or(self.machine.location(), Into::into));
                let never_drew = self.machine.frame() == 0
                    && self.stage.model().has(Capability::Blanking)
                    && !matches!(wait, Wait::Holds(_));
                let is_halted = self.machine.faults().iter().any(|it| it.kind == FaultKind::DiHalt);
                let values = match wait {
                    Wait::Holds(condition) => match self.variables().evaluate(condition) {
                        Ok((_, read)) => read,
                        Err(Unreadable::Absent(why)) => vec![why],
                        Err(Unreadable::Mistake(error)) => vec![error.message],
                    },
                    _ => Vec::new(),
                };
                // BASIC may be waiting at `scroll?` or at an INPUT, or have stopped.
                let screen = self.screen_text().unwrap_or_default();
                let last_row = screen.lines().map(str::trim).rfind(|row| !row.is_empty());
                Verdict::failed(
                    Check::Arrival,
                    format!("the program never reached {wait} in {seconds}"),
                )
                .with_detail(format!("it was at {at}, in frame {frame}"))
                .with_details(values)
                .with_details(last_row.map(|row| format!("the last text on the screen is {row:?}")))
                .with_details(
                    never_drew
                        .then(|| "frames count once rendering is on, and it never was".into()),
                )
                .with_next(match never_drew && !matches!(wait, Wait::Label(_)) {
                    _ if is_halted => {
                        "it has halted with interrupts off, so more time will not help"
                    }
                    true => {
                        "turn rendering on, or wait for an expression, a label or `{ seconds = 1 }`"
                    }
                    false => "if it only needs longer, raise `limit_seconds` on the run",
                })
            }
        };
        verdict.at(place).into()
    }
}
