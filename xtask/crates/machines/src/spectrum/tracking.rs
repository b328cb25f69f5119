//! Showing the tracker what the Z80 does. Of the ROM's work, only what BASIC does counts.

use std::ops::RangeInclusive;

use spectrusty::z80emu::{Cpu, Reg8, StkReg16};

use super::basic::PROGRAM_START;
use super::board::{Board, JOYSTICK_LINES, Traffic};
use super::chipset::Chipset;
use super::rom::{RAM_START, routine, system};
use super::screen::SCREEN;
use super::step::{Action, Step};
use crate::trail::Tracker;
use crate::{Device, Keys, Site};

const ALL_KEYS: u64 = (1 << Keys::NAMES.len()) - 1;
/// The directions and `a`, among a pad's buttons.
const JOYSTICK: u64 = 0xF1;
const ATTRIBUTES: u16 = 0x5800;
/// Where the ROM's interrupt handler leaves the keys: KSTATE and LAST_K.
const KEY_VARIABLES: RangeInclusive<u16> = 0x5C00..=0x5C08;
const LONGEST_INSTRUCTION: u16 = 4;

/// `begins` is whether the step was the start of an instruction.
#[inline(always)]
pub(super) fn track(
    tracker: &mut Tracker,
    step: &Step,
    (begins, in_main): (bool, bool),
    board: &Board<impl Chipset>,
) {
    let role = board.as_48k(step.pc);
    match step.action {
        Action::Interrupt => {}
        _ if role >= RAM_START => track_own(tracker, step, (begins, in_main), board),
        _ if in_main => track_rom(tracker, step, role, board),
        _ => {}
    }
}

#[inline(always)]
fn track_own(
    tracker: &mut Tracker,
    &Step { pc, next, action, ref traffic, .. }: &Step,
    (begins, in_main): (bool, bool),
    board: &Board<impl Chipset>,
) {
    let (site, opcode) = (Site::Code(board.locate(pc)), board.peek(pc));
    if begins {
        tracker.reach(site);
    }
    // A conditional call or return that is not taken looks like any other instruction.
    if let Some(length) = CONDITIONAL_LENGTHS[usize::from(opcode)].filter(|_| begins) {
        return tracker.turn(site, next != pc.wrapping_add(length.into()), in_main);
    }
    if action != Action::Other {
        return;
    }
    if let Some((port, _)) = traffic.port_read {
        poll_port(tracker, port, in_main);
    }
    let extended = (opcode == 0xED).then(|| board.peek(pc.wrapping_add(1)));
    // `ldir` and its like move pictures and levels, and not variables.
    if extended.is_some_and(|second| second & 0xE7 == 0xA0) {
        return;
    }
    let is_on_screen = |address: u16| SCREEN.contains(&address.into());
    if let Some(address) = traffic.read.get() {
        if KEY_VARIABLES.contains(&address) || address == system::FLAGS {
            tracker.poll(Device::Keys, ALL_KEYS, in_main);
        }
        let is_operand = address.wrapping_sub(pc) < LONGEST_INSTRUCTION;
        let is_word = opcode == 0x2A
            || opcode & 0xCF == 0x01
            || extended.is_some_and(|second| second & 0xCF == 0x4B);
        // Games look at the attributes to find their walls.
        let is_pixels = is_on_screen(address) && address < ATTRIBUTES;
        if !(is_operand || is_word || opcode == 0x3A || is_pixels) {
            tracker.look_up(pc, address);
        }
        if !is_on_screen(address) {
            tracker.read(address, in_main);
            if is_word {
                tracker.read(address.wrapping_add(1), in_main);
            }
        }
    }
    if let Some(distance) = distance_compared((pc, opcode, extended), traffic, board) {
        tracker.compare(pc, distance);
    }
    for written in traffic.written {
        let Some(address) = written else { break };
        if address >= RAM_START && !is_on_screen(address) {
            tracker.store(address, in_main);
        }
    }
}

/// After `cp`, or the `sbc hl` that compares words.
#[inline(always)]
fn distance_compared(
    (pc, opcode, extended): (u16, u8, Option<u8>),
    traffic: &Traffic,
    board: &Board<impl Chipset>,
) -> Option<u8> {
    let other = match opcode {
        0xFE => board.peek(pc.wrapping_add(1)),
        0xBE => board.peek(traffic.read.get()?),
        0xB8..=0xBD => {
            let register = [Reg8::B, Reg8::C, Reg8::D, Reg8::E, Reg8::H, Reg8::L];
            board.cpu.get_reg(register[usize::from(opcode & 7)], None)
        }
        _ if extended.is_some_and(|second| second & 0xCF == 0x42) => {
            let difference = board.cpu.get_reg16(StkReg16::HL).cast_signed();
            return difference.unsigned_abs().try_into().ok();
        }
        _ => return None,
    };
    Some(board.cpu.get_acc().abs_diff(other))
}

/// By opcode, the length of a conditional jump, call or return.
static CONDITIONAL_LENGTHS: [Option<u8>; 256] = {
    let mut lengths = [None; 256];
    let mut opcode = 0;
    while opcode < lengths.len() {
        lengths[opcode] = match (opcode, opcode & 0xC7) {
            (0x10 | 0x20 | 0x28 | 0x30 | 0x38, _) => Some(2),
            (_, 0xC0) => Some(1),
            (_, 0xC2 | 0xC4) => Some(3),
            _ => None,
        };
        opcode += 1;
    }
    lengths
};

#[inline(always)]
fn track_rom(tracker: &mut Tracker, step: &Step, role: u16, board: &Board<impl Chipset>) {
    match role {
        routine::LINE_USE => {
            let line = board.peek_word(board.cpu.get_reg16(StkReg16::HL)).swap_bytes();
            tracker.reach(Site::Basic { line, statement: 0 });
        }
        routine::IF_FALSE => {
            let (line, statement) = (board.peek_word(system::PPC), board.peek(system::SUBPPC));
            let is_true = step.next == step.pc.wrapping_add(3);
            tracker.turn(Site::Basic { line, statement }, is_true, true);
        }
        routine::KEY_SCAN | routine::KEY_INPUT | routine::PAUSE_KEY => {
            tracker.poll(Device::Keys, ALL_KEYS, true);
        }
        routine::IN_FUNCTION => {
            step.traffic.port_read.iter().for_each(|(port, _)| poll_port(tracker, *port, true));
        }
        _ => {}
    }
    if step.action != Action::Other {
        return;
    }
    if step.traffic.read.get().is_some_and(|address| KEY_VARIABLES.contains(&address)) {
        tracker.poll(Device::Keys, ALL_KEYS, true);
    }
    // Each assignment to a string moves it, which would look like changes to many variables.
    if routine::MOVING_VARIABLES.iter().any(|code| code.contains(&role)) {
        return;
    }
    for address in step.traffic.written.into_iter().flatten().filter(|at| *at >= PROGRAM_START) {
        if (board.peek_word(system::VARS)..board.peek_word(system::E_LINE)).contains(&address) {
            tracker.read(address, true);
            tracker.store(address, true);
        }
    }
}

fn poll_port(tracker: &mut Tracker, port: u16, in_main: bool) {
    if port & 1 == 0 {
        let rows = (0..8).filter(|row| port >> (8 + row) & 1 == 0);
        tracker.poll(Device::Keys, rows.map(|row| 0b11111 << (5 * row)).sum(), in_main);
    } else if port & JOYSTICK_LINES == 1 {
        tracker.poll(Device::Pad1, JOYSTICK, in_main);
    }
}
