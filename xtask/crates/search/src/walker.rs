//! Moving a machine on by one step, and seeing what goes wrong.

use retro_machines::{Device, FaultKind, FrameCost, Machine, Stop, Trail, Until};

use crate::silence::{Silence, hang_steps};
use crate::{Game, Held, Limit, Script, Trouble};

/// A run's script goes by frames, so the buttons stay as they are while the picture is off, unless
/// it stays off for this many steps.
const LONGEST_PAUSE: u32 = 60;

/// A machine on its way from a start.
pub(crate) struct Walker {
    machine: Box<dyn Machine>,
    pub state: State,
}

#[derive(Clone, Copy)]
pub(crate) struct State {
    pub held: Held,
    pub silence: Silence,
    /// Whether nothing that comes after this is of interest.
    pub is_over: bool,
    blank_steps: u32,
    faults_seen: usize,
    /// The machine's frame and its count of visits at the start.
    origin: (u32, u64),
}

/// What happened in a step.
pub(crate) struct Step {
    pub held: Held,
    pub trail: Trail,
    pub troubles: Vec<Trouble>,
}

/// What the way from the start has cost.
pub(crate) struct Costs {
    /// All but the last, which may be unfinished.
    pub frames: Vec<FrameCost>,
    sprites_per_line: u64,
    visits: u64,
}

/// The frame that a script has come to before each of its steps, and at its end.
pub fn frames_of(game: &Game, script: &Script) -> Vec<u32> {
    let mut walker = Walker::at_start(game, script.start);
    let origin = walker.frame();
    let later = script.inputs.iter().map(|held| {
        walker.step(game, *held);
        walker.frame() - origin
    });
    [0].into_iter().chain(later).collect()
}

impl Walker {
    pub fn at_start(game: &Game, index: usize) -> Self {
        let machine = game.start(index);
        let state = State {
            held: Held::NOTHING,
            silence: Silence::default(),
            is_over: has_stopped(&*machine),
            blank_steps: (machine.frame() == 0 && machine.blanking().is_some()).into(),
            faults_seen: machine.faults().len(),
            origin: (machine.frame(), machine.measurements().visits.iter().sum()),
        };
        Self { machine, state }
    }

    pub fn fork(&self) -> Self {
        Self { machine: self.machine.fork(), state: self.state }
    }

    pub fn bytes(&self) -> usize {
        self.machine.fork_bytes()
    }

    pub fn frame(&self) -> u32 {
        self.machine.frame()
    }

    pub fn peek(&self, address: u16) -> u8 {
        self.machine.peek(address)
    }

    pub fn step(&mut self, game: &Game, wanted: Held) -> Step {
        let Self { machine, state } = self;
        if !(1..LONGEST_PAUSE).contains(&state.blank_steps) {
            let changed = Device::ALL.into_iter().filter(|it| wanted.on(*it) != state.held.on(*it));
            changed.for_each(|device| machine.hold(wanted.on(device)));
            state.held = wanted;
        }
        let frame = machine.frame();
        let stop = machine.run(&Until::deadline(machine.elapsed() + 1));
        let is_drawn = machine.frame() > frame;
        state.blank_steps = if is_drawn { 0 } else { state.blank_steps + 1 };
        let trail = machine.take_trail();
        state.silence.note(&trail);

        let faults = machine.faults().iter().skip(state.faults_seen);
        let mut troubles: Vec<_> = faults.filter_map(|fault| game.trouble_in(fault)).collect();
        state.faults_seen = machine.faults().len();
        if is_drawn {
            troubles.extend((game.broken_rule)(&**machine).map(Trouble::Rule));
        }
        let has_given_up = state.silence.steps >= hang_steps(game.model);
        if has_given_up && state.silence.has_listened && !game.allowed.contains(&FaultKind::Hang) {
            troubles.push(Trouble::Hang);
        }
        state.is_over |= has_given_up
            || matches!(stop, Stop::Crashed(_))
            || has_stopped(&**machine)
            || troubles.iter().any(|trouble| trouble.spoils_the_game());
        Step { held: state.held, trail, troubles }
    }

    /// This takes time in step with the whole way, so it is not for every step.
    pub fn costs(&self) -> Costs {
        let (measured, (origin, visits)) = (self.machine.measurements(), self.state.origin);
        let mut frames = measured.frames;
        frames.pop();
        frames.retain(|cost| cost.frame > origin);
        Costs {
            frames,
            sprites_per_line: measured.sprites_per_line.unwrap_or(0).into(),
            visits: measured.visits.iter().sum::<u64>() - visits,
        }
    }
}

impl Costs {
    pub fn of(&self, limit: Limit) -> u64 {
        let frames = self.frames.iter();
        match limit {
            Limit::FrameCycles => frames.map(|cost| cost.cycles).max().unwrap_or(0),
            Limit::LagFrames => frames.map(|cost| u64::from(cost.lag_frames)).sum(),
            Limit::SpritesPerLine => self.sprites_per_line,
            Limit::Visits => self.visits,
        }
    }

    pub fn troubles(&self, game: &Game) -> impl Iterator<Item = Trouble> {
        let exceeded = game.limits.iter().filter(|(limit, most)| self.of(*limit) > *most);
        exceeded.map(|(limit, _)| Trouble::Over(*limit))
    }
}

fn has_stopped(machine: &dyn Machine) -> bool {
    machine.basic().is_some_and(|basic| basic.has_stopped())
}
