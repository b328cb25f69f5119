//! A run as a flat list of actions, checked against its machine.

use camino::Utf8Path;
use retro_machines::{Buttons, Capability, Device, Input, Listening, Model};
use retro_prover::expr::Expr;

use super::run::{Expect, Goal, Landmark, Run, Step, TracePart, Value};
use crate::wording::count;
use crate::{Diagnostic, Located, check_name};

/// The longest run, in emulated seconds.
pub const MAX_RUN_SECONDS: u32 = 3600;
/// The most pictures that one program's runs may keep.
pub const MAX_CAPTURES: usize = 1000;

/// How long a program with no run is watched for faults.
pub(crate) const BOOT_SECONDS: u32 = 3;

/// A run that is ready to play.
#[derive(Debug, Clone)]
pub(crate) struct Plan<'a> {
    pub name: String,
    pub place: Located<()>,
    /// What is held from each frame on, in the order of the frames.
    pub script: Vec<(u32, Input)>,
    pub movie: Option<&'a Located<String>>,
    /// The devices that the movie does not play, since the script has taken them over.
    pub scripted: Vec<Device>,
    /// The runs that lead to its start, in order and without their checks.
    pub earlier: Vec<Plan<'a>>,
    pub actions: Vec<(Action<'a>, Located<()>)>,
    /// The frames that each wait may take, beyond those that it asks for.
    pub patience: u32,
    pub trace: Option<&'a Located<String>>,
    pub trace_parts: Option<&'a [TracePart]>,
    /// The run stops here, whatever it is waiting for.
    pub cut_off: Option<u32>,
    pub listening: Listening,
    pub checks_always: bool,
    /// Whether only its faults count, so that it may end once the program can do nothing more.
    pub ends_at_rest: bool,
    /// The frame that the actions get to at the least.
    earliest_end: u32,
}

#[derive(Debug, Clone)]
pub(crate) enum Action<'a> {
    Set(&'a str, &'a Value),
    Hold(Input),
    Reset,
    Press(Input),
    Wait(Wait<'a>),
    /// Begins the stretch that the next `Sound` is about.
    Listen,
    Sound(bool),
    Expect(&'a Expect),
    ScreenText(&'a str),
    Picture(&'a Utf8Path),
    Capture(String),
    Responds,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Wait<'a> {
    Frame(u32),
    Frames(u32),
    Holds(&'a Expr),
    Label(&'a str),
    BasicStop,
    EndOfTrace,
    EndOfMovie,
    /// This many display periods, whether or not anything is drawn.
    Periods(u32),
    /// This much emulated time, or until the program stops, whether or not anything is drawn.
    Seconds(u32),
}

impl<'a> Plan<'a> {
    /// Plans all of a program's runs.
    pub fn all(runs: &'a [Located<Run>], model: Model) -> Result<Vec<Self>, Diagnostic> {
        let mut captures = std::collections::HashSet::new();
        let plans = runs.iter().zip(1..).map(|(run, number)| {
            let plan = Self::new(run, number, model)?;
            let named = plan.actions.iter().filter_map(|(action, _)| match action {
                Action::Capture(name) => Some(name),
                _ => None,
            });
            for name in named.chain([&plan.name]) {
                // Captures become files, and some file systems ignore case.
                if !captures.insert(name.to_lowercase()) {
                    return Err(run.error(format!("two runs or captures are called `{name}`")));
                }
            }
            if captures.len() > MAX_CAPTURES {
                return Err(
                    run.error(format!("a program may keep at most {MAX_CAPTURES} captures"))
                );
            }
            Ok(plan)
        });
        let alone = plans.collect::<Result<Vec<_>, _>>()?;
        let chained = alone.iter().enumerate().map(|(index, plan)| {
            Ok(Self { earlier: Self::leading_to(index, runs, &alone)?, ..plan.clone() })
        });
        chained.collect()
    }

    /// The plans that `from` leads back through, starting with the one that begins at power-on.
    fn leading_to(
        mut index: usize,
        runs: &[Located<Run>],
        plans: &[Self],
    ) -> Result<Vec<Self>, Diagnostic> {
        let mut earlier = Vec::new();
        while let Some(from) = &runs[index].from {
            let names = || plans.iter().map(|plan| plan.name.as_str());
            index = names().position(|name| name == from.as_str()).ok_or_else(|| {
                from.error(format!("this program has no run `{from}`")).suggesting(from, names())
            })?;
            if earlier.len() == plans.len() {
                return Err(from.error(format!("`from` goes round in a circle through `{from}`")));
            }
            let mut plan = plans[index].clone();
            plan.drop_checks();
            earlier.push(plan);
        }
        earlier.reverse();
        Ok(earlier)
    }

    fn new(run: &'a Located<Run>, number: usize, model: Model) -> Result<Self, Diagnostic> {
        let name = run.name.as_ref().map(capture_name).transpose()?;
        let mut plan =
            Self::empty(name.unwrap_or_else(|| format!("run-{number}")), run.with(()), model);
        if let Some(seconds) = &run.limit_seconds {
            if !(1..=MAX_RUN_SECONDS).contains(seconds) {
                return Err(
                    seconds.error(format!("the limit must be 1 to {MAX_RUN_SECONDS} seconds"))
                );
            }
            plan.patience = **seconds * model.frames_per_second();
        }
        for (device, script) in Device::ALL.into_iter().zip([&run.pad1, &run.pad2, &run.keys]) {
            if let Some(script) = script {
                plan.set_script(device, script, model).map_err(|why| script.error(why))?;
            }
        }
        plan.add_trace(run, model)?;
        for step in &run.steps {
            plan.add_step(step, model)?;
        }
        plan.add_movie(run, model)?;
        if let Some(until) = &run.until {
            plan.add_wait(until, model)?;
        } else {
            for (file, end) in [(plan.trace, Wait::EndOfTrace), (plan.movie, Wait::EndOfMovie)] {
                plan.actions.extend(file.map(|file| (Action::Wait(end), file.with(()))));
            }
        }
        if plan.actions.is_empty() {
            return Err(run.error("this run has no end: give it `until`, `steps` or `trace`"));
        }
        plan.add_checks(&run.expect, &run.screen_text, &run.picture);
        let responds = run.responds.iter().filter(|responds| responds.value);
        plan.actions.extend(responds.map(|responds| (Action::Responds, responds.with(()))));
        Ok(plan)
    }

    /// Switches the machine on, and leaves it alone for a while.
    pub fn boot(place: Located<()>, model: Model) -> Self {
        let actions = vec![(Action::Wait(Wait::Seconds(BOOT_SECONDS)), place.clone())];
        Self {
            actions,
            ends_at_rest: true,
            ..Self::empty("a start with no input".to_owned(), place, model)
        }
    }

    /// A run that does nothing.
    pub fn empty(name: String, place: Located<()>, model: Model) -> Self {
        let patience = model.patience_seconds * model.frames_per_second();
        let (script, actions) = Default::default();
        Self {
            name,
            place,
            script,
            movie: None,
            scripted: Vec::new(),
            earlier: Vec::new(),
            actions,
            patience,
            trace: None,
            trace_parts: None,
            cut_off: None,
            listening: Listening::Off,
            checks_always: true,
            ends_at_rest: false,
            earliest_end: 0,
        }
    }

    /// Replaces what the script holds for one device with `"1:right 30:right+a 40:-"`.
    pub fn set_script(&mut self, device: Device, script: &str, model: Model) -> Result<(), String> {
        self.script.retain(|(_, input)| input.device() != device);
        self.scripted.push(device);
        let mut previous = None;
        for entry in script.split_whitespace() {
            let parts = entry.split_once(':');
            let (frame, names) = parts
                .and_then(|(frame, names)| Some((frame.parse::<u32>().ok()?, names)))
                .ok_or_else(|| {
                    format!("`{entry}` is not a frame and what to hold, as in `30:up+a`")
                })?;
            if previous.replace(frame) >= Some(frame) {
                return Err(format!("`{entry}` is out of order: the frames must ascend"));
            }
            self.script.push((frame, parse_input(device, names, model)?));
        }
        self.script.sort_by_key(|(frame, _)| *frame);
        Ok(())
    }

    /// Leaves only what moves the machine. The trace stays if it says where the run ends.
    pub fn drop_checks(&mut self) {
        (self.listening, self.checks_always) = (Listening::Off, false);
        self.actions.retain(|(action, _)| {
            matches!(
                action,
                Action::Set(..)
                    | Action::Hold(_)
                    | Action::Reset
                    | Action::Press(_)
                    | Action::Wait(_)
            )
        });
        let mut actions = self.actions.iter();
        let ends_with_trace =
            actions.any(|(action, _)| matches!(action, Action::Wait(Wait::EndOfTrace)));
        self.trace = self.trace.filter(|_| ends_with_trace);
    }

    /// Ends the run at this frame, be it sooner or later than its own end.
    pub fn end_at(&mut self, frame: u32, model: Model) -> Result<(), String> {
        (self.cut_off, self.earliest_end) = (Some(frame), 0);
        self.push_wait(Wait::Frame(frame), self.place.clone(), model)
    }

    fn add_trace(&mut self, run: &'a Run, model: Model) -> Result<(), Diagnostic> {
        match (&run.trace, &run.trace_parts) {
            (Some(trace), _) if !model.has(Capability::TileVideo) => {
                Err(trace.error("traces are for the NES"))
            }
            (None, Some(parts)) => Err(parts.error("`trace_parts` needs a `trace`")),
            (trace, parts) => {
                self.trace = trace.as_ref();
                self.trace_parts = parts.as_ref().map(|parts| parts.as_slice());
                Ok(())
            }
        }
    }

    /// A movie is all of a run's input, from power-on.
    fn add_movie(&mut self, run: &'a Run, model: Model) -> Result<(), Diagnostic> {
        let Some(movie) = &run.movie else { return Ok(()) };
        if !model.inputs.contains(&Device::Pad2) {
            return Err(movie.error("FCEUX's movies are for the NES"));
        }
        if let Some(from) = &run.from {
            return Err(from.error("a movie starts at power-on, so its run cannot have `from`"));
        }
        let scripts = run.pad1.iter().chain(&run.pad2).map(|script| script.with(()));
        let is_input =
            |action: &_| matches!(action, Action::Hold(_) | Action::Reset | Action::Press(_));
        let steps = self.actions.iter().filter(|step| is_input(&step.0)).map(|step| step.1.clone());
        if let Some(other) = scripts.chain(steps).next() {
            let help = "to play on after the movie, add a run that starts `from` this one";
            return Err(other.error("this run takes all its input from its movie").with_help(help));
        }
        self.movie = Some(movie);
        Ok(())
    }

    fn add_step(&mut self, step: &'a Located<Step>, model: Model) -> Result<(), Diagnostic> {
        let before = self.actions.len();
        for (name, value) in &step.set {
            self.actions.push((Action::Set(name, value), value.with(())));
        }
        let device = match step.pad.as_ref().map(|pad| (pad.value, pad)) {
            None => model.inputs[0],
            Some((1, _)) => Device::Pad1,
            Some((2, _)) => Device::Pad2,
            Some((_, pad)) => return Err(pad.error("the pads are 1 and 2")),
        };
        let input = |names: &Located<String>| {
            parse_input(device, names, model).map_err(|why| names.error(why))
        };
        if let Some(names) = &step.hold {
            self.actions.push((Action::Hold(input(names)?), names.with(())));
        }
        if let Some(reset) = step.reset.as_ref().filter(|reset| reset.value) {
            if !model.has(Capability::ResetButton) {
                return Err(reset.error(format!("{} has no Reset button", model.title)));
            }
            self.actions.push((Action::Reset, reset.with(())));
        }
        if let Some(sound) = &step.sound {
            if step.press.is_none() && step.wait.is_none() {
                let error = sound.error("this step takes no time, so there is nothing to hear");
                return Err(error.with_help("add a wait, as in `{ wait = 10, sound = true }`"));
            }
            self.listening = Listening::ForTheTune;
            self.actions.push((Action::Listen, sound.with(())));
        }
        if let Some(names) = &step.press {
            self.actions.push((Action::Press(input(names)?), names.with(())));
        }
        if let Some(goal) = &step.wait {
            self.add_wait(goal, model)?;
        }
        self.actions.extend(step.sound.iter().map(|it| (Action::Sound(it.value), it.with(()))));
        self.add_checks(&step.expect, &step.screen_text, &step.picture);
        if let Some(name) = &step.capture {
            self.actions.push((Action::Capture(capture_name(name)?), name.with(())));
        }
        if self.actions.len() == before {
            return Err(step.error("this step does nothing"));
        }
        Ok(())
    }

    fn add_wait(&mut self, goal: &'a Located<Goal>, model: Model) -> Result<(), Diagnostic> {
        let wait = match &**goal {
            Goal::Frames(frames) | Goal::Reach(Landmark::Frames(frames)) => Wait::Frames(*frames),
            Goal::Reach(Landmark::Frame(frame)) => Wait::Frame(*frame),
            Goal::Reach(Landmark::Seconds(seconds @ 1..=MAX_RUN_SECONDS)) => {
                Wait::Periods(seconds * model.frames_per_second())
            }
            Goal::Reach(Landmark::Seconds(_)) => {
                return Err(goal.error(format!("a wait must be 1 to {MAX_RUN_SECONDS} seconds")));
            }
            Goal::Reach(Landmark::Pictures(pictures)) => {
                check_length(*pictures, model).map_err(|why| goal.error(why))?;
                Wait::Periods(*pictures)
            }
            Goal::Reach(Landmark::Label(label)) => Wait::Label(label),
            Goal::Reach(Landmark::Basic(_)) if model.has(Capability::Basic) => Wait::BasicStop,
            Goal::Reach(Landmark::Basic(_)) => {
                return Err(goal.error(format!("{} has no BASIC", model.title)));
            }
            Goal::Holds(expression) => Wait::Holds(expression),
        };
        self.push_wait(wait, goal.with(()), model).map_err(|why| goal.error(why))
    }

    /// Refuses a wait whose frames take the run past its limit.
    fn push_wait(
        &mut self,
        wait: Wait<'a>,
        place: Located<()>,
        model: Model,
    ) -> Result<(), String> {
        self.earliest_end = match wait {
            Wait::Frame(0) => return Err("frames count from 1".into()),
            Wait::Frame(frame) if frame < self.earliest_end => {
                return Err(format!("the steps before this take the run past frame {frame}"));
            }
            Wait::Frame(frame) => frame,
            Wait::Frames(frames) => self.earliest_end.saturating_add(frames),
            _ => self.earliest_end,
        };
        check_length(self.earliest_end, model)?;
        self.actions.push((Action::Wait(wait), place));
        Ok(())
    }

    fn add_checks(
        &mut self,
        expect: &'a Option<Located<Expect>>,
        screen_text: &'a Option<Located<String>>,
        picture: &'a Option<Located<String>>,
    ) {
        if let Some(expect) = expect {
            self.actions.push((Action::Expect(expect), expect.with(())));
        }
        if let Some(text) = screen_text {
            self.actions.push((Action::ScreenText(text), text.with(())));
        }
        if let Some(path) = picture {
            self.actions.push((Action::Picture(Utf8Path::new(path.as_str())), path.with(())));
        }
    }
}

/// The frames of the longest run.
pub(crate) fn max_frames(model: Model) -> u32 {
    MAX_RUN_SECONDS * model.frames_per_second()
}

pub(crate) fn check_length(frames: u32, model: Model) -> Result<(), String> {
    match max_frames(model) {
        limit if frames > limit => {
            Err(format!("a run may last at most {limit} frames, not {frames}"))
        }
        _ => Ok(()),
    }
}

fn capture_name(name: &Located<String>) -> Result<String, Diagnostic> {
    check_name(name).map_err(|error| name.blame(error))?;
    Ok(name.to_string())
}

fn parse_input(device: Device, names: &str, model: Model) -> Result<Input, String> {
    let title = model.title;
    match device {
        _ if model.inputs.contains(&device) => {}
        Device::Keys => return Err(format!("{title} has pads, not keys: use `pad1`")),
        Device::Pad1 | Device::Pad2 => return Err(format!("{title} has one joystick: use `pad1`")),
    }
    let input = device.parse(names).map_err(|error| error.to_string())?;
    let is_joystick = device != Device::Keys && model.has(Capability::Joystick);
    let mut held = (0..).zip(Buttons::NAMES).filter(|(bit, _)| input.bits() >> bit & 1 == 1);
    match held.find(|(_, name)| is_joystick && !Buttons::JOYSTICK.contains(name)) {
        Some((_, name)) => {
            Err(format!("a joystick has no `{name}`, only directions and `a` for fire"))
        }
        None => Ok(input),
    }
}

impl std::fmt::Display for Wait<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Frame(frame) => write!(f, "frame {frame}"),
            Self::Frames(frames) => write!(f, "the end of {}", count(*frames as usize, "frame")),
            Self::Holds(condition) => write!(f, "`{condition}`"),
            Self::Label(label) => write!(f, "`{label}`"),
            Self::BasicStop => f.write_str("a BASIC report"),
            Self::Seconds(seconds) => {
                write!(f, "the end of {}", count(*seconds as usize, "second"))
            }
            Self::Periods(periods) => {
                write!(f, "the end of {}", count(*periods as usize, "picture"))
            }
            Self::EndOfMovie => f.write_str("the end of its movie"),
            Self::EndOfTrace => f.write_str("the end of its trace"),
        }
    }
}
