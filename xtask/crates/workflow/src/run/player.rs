//! Playing one run: moving the machine along, with its input and its trace.

use retro_machines::{Device, Fault, Input, Machine};
use retro_search::{Held, Mark};

use super::movie::Cue;
use super::trace::Checkpoint;
use super::variables::Variables;
use super::{Played, Stage, Watcher};
use crate::event::{Check, Verdict};
use crate::manifest::{Action, Case, CaseTable, Plan, Wait};
use crate::{Diagnostic, Located};

/// Why a run cannot go on.
pub(super) type Halt = Box<Verdict>;

pub(super) struct Player<'a, 'w> {
    pub stage: &'a Stage<'a>,
    pub plan: &'a Plan<'a>,
    pub machine: Box<dyn Machine>,
    pub played: Played,
    /// The machine's frame at the start of the run.
    pub origin: u32,
    /// The machine's frame when the program last started afresh, if it has in this run.
    pub started_in: Option<u32>,
    /// What is still to come of the plan's script, of the movie and of the trace.
    pub script: &'a [(u32, Input)],
    pub cues: &'a [(u32, Cue)],
    pub checkpoints: &'a [Checkpoint],
    /// The frames at which the trace did not agree, and what was wrong in the first of them.
    pub wrong_frames: Vec<u32>,
    pub trace_failure: Option<Verdict>,
    held: Held,
    /// The machine's count of display periods at the start of the run.
    first_period: u32,
    /// Until the machine has run after power-on or Reset, the variables mean nothing.
    pub has_begun: bool,
    pub watcher: Option<Watcher<'w>>,
}

impl<'a, 'w> Player<'a, 'w> {
    pub fn new(
        stage: &'a Stage<'a>,
        plan: &'a Plan<'a>,
        machine: Box<dyn Machine>,
        is_at_power_on: bool,
        played: Played,
        watcher: Option<Watcher<'w>>,
    ) -> Self {
        let checkpoints = plan.trace.and(stage.traces.get(&plan.name));
        Self {
            stage,
            plan,
            origin: machine.frame(),
            first_period: machine.elapsed(),
            started_in: is_at_power_on.then_some(0),
            machine,
            played,
            script: &plan.script,
            cues: stage.movies.get(&plan.name).map_or(&[], |movie| &movie.cues),
            checkpoints: checkpoints.map_or(&[], Vec::as_slice),
            wrong_frames: Vec::new(),
            trace_failure: None,
            held: Held::NOTHING,
            has_begun: !is_at_power_on,
            watcher,
        }
    }

    pub fn play(mut self, cases: Option<(&CaseTable, &[Case])>) -> Played {
        let checkpoints = self.checkpoints.len();
        // The runs that lead here have their own costs, and report their own faults.
        let earlier = self.has_begun.then(|| self.machine.measurements());
        let earlier_faults = if self.has_begun { self.machine.faults().len() } else { 0 };
        if !self.has_begun {
            self.check_load();
        }
        self.machine.take_sound();
        let outcome = self.begin_always().and_then(|()| self.act());
        self.note_inputs();
        self.played.marks = Mark::all_in(&self.machine.take_trail()).collect();
        self.played.samples = self.machine.take_sound().samples;
        self.capture(&self.plan.name);
        if let Some(watcher) = &mut self.watcher {
            watcher(&mut *self.machine);
        }
        self.played.measurements = match earlier {
            Some(earlier) => self.machine.measurements().since(&earlier, self.origin),
            None => self.machine.measurements(),
        };
        match outcome {
            Ok(()) => {
                self.played.arrived = true;
                if let Some((table, cases)) = cases {
                    self.check_cases(table, cases);
                }
            }
            Err(halt) => {
                self.observe("halted");
                self.played.verdicts.push(*halt);
            }
        }
        self.conclude_trace(checkpoints, self.played.arrived);
        let renumber =
            |it: &Fault| Fault { frame: it.frame.saturating_sub(self.origin), ..it.clone() };
        let faults = self.machine.faults().iter().skip(earlier_faults).chain(&self.played.faults);
        Played {
            frames: self.frame(),
            origin: self.origin,
            basic_variable_bytes: self.machine.basic().map(|basic| basic.variable_bytes()),
            whole_frame: self.stage.model().cycles_per_frame(),
            faults: faults.map(renumber).collect(),
            periods: self.machine.elapsed(),
            uses: self.machine.uses(),
            ..self.played
        }
    }

    /// Plays a run that another starts from, and lets go of what it held.
    pub fn lead_in(mut self) -> Result<Box<dyn Machine>, Halt> {
        self.act()?;
        Device::ALL.into_iter().for_each(|device| self.hold(device.holding(0)));
        Ok(self.machine)
    }

    /// Carries out the plan's actions, until they end or one halts the run.
    fn act(&mut self) -> Result<(), Halt> {
        for (action, place) in &self.plan.actions {
            if !matches!(
                action,
                Action::Wait(_) | Action::Responds | Action::Listen | Action::Sound(_)
            ) {
                self.let_it_start(place)?;
            }
            if self.is_cut_off() {
                break;
            }
            match action {
                Action::Set(name, value) => self.set(name, value, place)?,
                Action::Hold(input) => self.hold(*input),
                Action::Reset => self.reset(),
                Action::Press(input) => self.press(*input, place)?,
                Action::Wait(wait) => self.wait(*wait, place)?,
                Action::Listen => drop(self.machine.take_sound()),
                Action::Sound(expected) => self.check_sound(*expected, place),
                Action::Expect(expect) => self.check_expect(expect, place),
                Action::ScreenText(text) => self.check_screen_text(text, place),
                Action::Picture(path) => self.check_picture(path, place),
                Action::Capture(name) => self.capture(name),
                Action::Responds => self.check_responds(),
            }
        }
        if let Some((Action::Reset, place)) = self.plan.actions.last() {
            self.let_it_start(place)?;
        }
        self.finish_loading()?;
        match (self.checkpoints.first(), self.plan.trace) {
            (Some(missed), Some(trace)) if !self.is_cut_off() => Err(mistake(
                Diagnostic::error(format!(
                    "the run ends at frame {}, but its trace goes on to frame {}",
                    self.frame(),
                    self.checkpoints.last().unwrap_or(missed).frame,
                )),
                &trace.with(()),
            )),
            _ => Ok(()),
        }
    }

    /// Before its first frame, a program has not set its variables and reads no buttons.
    fn let_it_start(&mut self, place: &Located<()>) -> Result<(), Halt> {
        let never_draws = self.machine.frame() == 0 && self.machine.elapsed() > 0;
        match self.has_begun {
            true => Ok(()),
            false if never_draws => {
                self.wait(Wait::Periods(self.stage.model().frames_per_second()), place)
            }
            false => self.wait(Wait::Frame(self.frame() + 1), place),
        }
    }

    /// The frame that the run is at.
    pub fn frame(&self) -> u32 {
        self.machine.frame() - self.origin
    }

    pub fn variables(&self) -> Variables<'_> {
        Variables::new(self.stage.artifact, &*self.machine)
    }

    /// What the screen says, if the machine has a font of its own.
    pub fn screen_text(&self) -> Option<String> {
        self.machine.text_screen().map(|screen| screen.text())
    }

    /// Adds a line to what the evidence keeps of this run.
    pub fn observe(&mut self, what: impl std::fmt::Display) {
        self.played.observations.push(format!("frame {}: {what}", self.frame()));
    }

    pub fn is_cut_off(&self) -> bool {
        self.plan.cut_off.is_some_and(|last| self.frame() >= last)
    }

    fn hold(&mut self, input: Input) {
        self.note_inputs();
        self.held = self.held.with(input);
        self.machine.hold(input);
    }

    fn note_inputs(&mut self) {
        self.played.inputs.resize((self.machine.elapsed() - self.first_period) as usize, self.held);
    }

    fn reset(&mut self) {
        self.machine.reset_button().into_iter().for_each(|button| button.press());
        (self.has_begun, self.started_in) = (false, Some(self.machine.frame()));
    }

    fn press(&mut self, pressed: Input, place: &Located<()>) -> Result<(), Halt> {
        let length = self.stage.model().frames_per_press;
        let pause = |player: &mut Self| match player.stays_blank() {
            true => player.wait(Wait::Periods(length), place),
            false => player.wait(Wait::Frames(length), place),
        };
        let before = self.held.on(pressed.device());
        self.hold(pressed.device().holding(before.bits() | pressed.bits()));
        pause(self)?;
        self.hold(before);
        pause(self)
    }

    /// Does what the trace, the script and the movie ask for at this moment.
    pub fn catch_up(&mut self) {
        let now = self.frame();
        if let Some(checkpoint) = self.checkpoints.first().filter(|next| next.frame <= now) {
            self.checkpoints = &self.checkpoints[1..];
            self.check_checkpoint(checkpoint);
        }
        while let Some((_, input)) = self.script.first().filter(|(frame, _)| *frame <= now) {
            self.script = &self.script[1..];
            self.hold(*input);
        }
        while let Some((_, cue)) = self.cues.first().filter(|it| it.0 <= self.machine.elapsed()) {
            self.cues = &self.cues[1..];
            match *cue {
                Cue::Hold(input) if self.plan.scripted.contains(&input.device()) => {}
                Cue::Hold(input) => self.hold(input),
                Cue::Reset => self.reset(),
            }
        }
    }
}

/// The manifest asks for something that makes no sense for this program.
pub(super) fn mistake(error: Diagnostic, place: &Located<()>) -> Halt {
    Verdict::of_diagnostic(Check::Manifest, &place.blame(error)).into()
}
