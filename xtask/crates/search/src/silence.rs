//! Telling that a program has stopped listening to its player.

use retro_machines::{Machine, Model, Trail, Until};

/// For how long a program may ignore its buttons before that is a hang.
pub fn hang_seconds(model: Model) -> u32 {
    model.patience_seconds / 2
}

/// A copy of the machine from that much later, if with the buttons as they are it never looks at them.
pub fn hung(machine: &dyn Machine, model: Model) -> Option<Box<dyn Machine>> {
    let mut machine = machine.fork();
    let mut silence = Silence::after_listening();
    let responds = (0..hang_steps(model)).any(|_| {
        machine.run(&Until::deadline(machine.elapsed() + 1));
        silence.note(&machine.take_trail());
        silence.steps == 0
    });
    (!responds).then_some(machine)
}

pub(crate) fn hang_steps(model: Model) -> u32 {
    hang_seconds(model) * model.frames_per_second()
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Silence {
    pub has_listened: bool,
    main_has_heeded: bool,
    /// Since it last listened.
    pub steps: u32,
}

impl Silence {
    fn after_listening() -> Self {
        Self { has_listened: true, main_has_heeded: true, steps: 0 }
    }

    /// A handler may go on reading the pad while the main program is stuck in a loop.
    pub fn note(&mut self, trail: &Trail) {
        let polls = trail.polled.iter().any(|buttons| *buttons != 0);
        let is_main_deaf = self.main_has_heeded
            && !trail.main_heeds
            && trail.turns.iter().any(|turn| turn.in_main);
        self.main_has_heeded |= trail.main_heeds;
        self.has_listened |= polls;
        self.steps = if polls && !is_main_deaf { 0 } else { self.steps + 1 };
    }
}
