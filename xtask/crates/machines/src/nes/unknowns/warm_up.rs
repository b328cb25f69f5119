//! A VBlank flag that is set at power-on ends a program's first wait at once. All that follows is
//! then a frame early, which matters only if that puts a write into the PPU's warm-up.

use tetanes_core::cpu::Status;

use super::Access;
use crate::nes::instruction::{IGNORED_IN_WARM_UP, PPU_STATUS};
use crate::nes::raster::{Standard, VBLANK_START};
use crate::{Boot, FaultKind, Unknown, Use};

#[derive(Clone)]
pub enum WarmUp {
    FlagUnread,
    FlagRead(Use),
    /// That read has turned out to be in a loop.
    FlagTested {
        read: Use,
        vblanks_seen: u8,
        /// Until when a write would fall in the warm-up, had the first of those been the stale flag.
        unsafe_until: u64,
    },
    Settled,
}

impl WarmUp {
    pub fn new(boot: &Boot<'_>) -> Self {
        if boot.allowed.contains(&FaultKind::PpuWarmUp) { Self::Settled } else { Self::FlagUnread }
    }

    pub fn note(&mut self, access: &Access<'_>) -> Option<Use> {
        let Access { operand, bus, step, .. } = access;
        let polls = operand.reads && operand.register() == PPU_STATUS;
        match *self {
            Self::FlagUnread if polls => *self = Self::FlagRead(access.use_of(Unknown::VblankFlag)),
            Self::FlagRead(read) if polls && read.location == Some(access.instruction.location) => {
                *self = Self::FlagTested { read, vblanks_seen: 0, unsafe_until: u64::MAX };
            }
            Self::FlagRead(_) if polls => *self = Self::Settled,
            Self::FlagTested { read, vblanks_seen, .. }
                if polls && bus.cpu.status.contains(Status::N) =>
            {
                let warm_up = Standard::of(&bus.ppu).vblank_end();
                let dots_left = match vblanks_seen {
                    0 => warm_up,
                    1 => warm_up - VBLANK_START,
                    _ => 0,
                };
                let unsafe_until =
                    step.start + u64::from(Standard::of(&bus.ppu).cycles_in_dots(dots_left));
                *self = Self::FlagTested {
                    read,
                    vblanks_seen: vblanks_seen.saturating_add(1),
                    unsafe_until,
                };
            }
            Self::FlagTested { read, unsafe_until, .. }
                if operand.writes
                    && IGNORED_IN_WARM_UP.contains(&operand.register())
                    && access.value_written() != 0 =>
            {
                *self = Self::Settled;
                return (step.start <= unsafe_until).then_some(read);
            }
            _ => {}
        }
        None
    }
}
