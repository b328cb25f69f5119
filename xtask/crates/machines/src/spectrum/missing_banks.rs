//! Recognising a 128K program on the 48K, where all its banks fall on the same 16 KiB.
//!
//! Writing to the paging port proves nothing, since a program for both models does so to learn which
//! it is on. What counts is using memory that only a 128K would have kept.

use std::array::from_fn;
use std::collections::BTreeSet;

use super::chipset::{PAGED_START, paging};

/// A test for the model loses a byte or two on purpose.
pub(super) const MAX_LOST_BYTES: usize = 16;
const MAX_LOST_INSTRUCTIONS: usize = 2;
const BANKS: usize = 8;
const SHADOW_BANK: u8 = 7;
/// A bank's first bytes are its screen.
const SCREEN_BYTES: u16 = 6912;

#[derive(Clone)]
pub(super) struct MissingBanks {
    /// What the paging register would hold.
    register: u8,
    bytes: Vec<Byte>,
    /// The banks and offsets of the lost values that have been read, and of those that have been run.
    lost: [BTreeSet<(u8, u16)>; 2],
    /// For each bank, the first offsets that were read in it and only ever written in another.
    borrowed: [BTreeSet<u16>; BANKS],
    shadow_screen_writes: usize,
    is_reported: bool,
}

#[derive(Clone, Copy)]
struct Byte {
    /// What each bank has been given at this address.
    values: [Option<u8>; BANKS],
    /// The bank whose value the 48K has.
    last: u8,
}

impl MissingBanks {
    /// `paged` is the top of memory, which a 128K would have had in bank 0 so far.
    pub fn new(paged: &[u8]) -> Self {
        let byte =
            |value: &u8| Byte { values: from_fn(|bank| (bank == 0).then_some(*value)), last: 0 };
        Self {
            register: 0,
            bytes: paged.iter().map(byte).collect(),
            lost: Default::default(),
            borrowed: Default::default(),
            shadow_screen_writes: 0,
            is_reported: false,
        }
    }

    pub fn page(&mut self, value: u8) {
        if self.register & paging::LOCK == 0 {
            self.register = value;
        }
    }

    /// Notes the step at `pc`, with the address that it read and the bytes that it wrote. Says what
    /// is wrong, the first time that it is certain.
    pub fn note(
        &mut self,
        pc: u16,
        read: Option<u16>,
        written: [Option<(u16, u8)>; 2],
    ) -> Option<String> {
        let bank = self.register & paging::BANK;
        for (lost, address) in self.lost.iter_mut().zip([read, Some(pc)]) {
            let Some(offset) = address.and_then(|at| at.checked_sub(PAGED_START)) else { continue };
            let Byte { values, last } = self.bytes[usize::from(offset)];
            let borrowed = &mut self.borrowed[usize::from(bank)];
            match values[usize::from(bank)] {
                None if borrowed.len() <= MAX_LOST_BYTES => borrowed.insert(offset),
                own @ Some(_) if own != values[usize::from(last)] => lost.insert((bank, offset)),
                _ => false,
            };
        }
        for (address, value) in written.into_iter().flatten() {
            let Some(offset) = address.checked_sub(PAGED_START) else { continue };
            let byte = &mut self.bytes[usize::from(offset)];
            (byte.values[usize::from(bank)], byte.last) = (Some(value), bank);
            self.shadow_screen_writes += usize::from(bank == SHADOW_BANK && offset < SCREEN_BYTES);
        }
        let shows_shadow = self.register & paging::SHADOW_SCREEN != 0;
        let [lost_data, lost_code] = &self.lost;
        // A test that finds a 48K need not page bank 0 in again, so one other bank means nothing.
        let banks_read = self.borrowed.iter().filter(|it| it.len() > MAX_LOST_BYTES).count();
        if lost_data.len() > MAX_LOST_BYTES || lost_code.len() > MAX_LOST_INSTRUCTIONS {
            self.report("pages in a bank and uses what it left there")
        } else if banks_read > 1 {
            self.report("reads from one bank after another")
        } else if shows_shadow && self.shadow_screen_writes > MAX_LOST_BYTES {
            self.report("draws on the shadow screen and shows it")
        } else {
            None
        }
    }

    /// A program can crash on the first lost byte that it runs, or reset when its test finds a 48K.
    pub fn explain_crash(&mut self, has_tape_left: bool) -> Option<String> {
        let overwritten =
            self.bytes.iter().filter(|it| it.values[1..] != [None; BANKS - 1]).count();
        match overwritten {
            0 => None,
            1..=MAX_LOST_BYTES if has_tape_left => self.report("looks for banks and stops loading"),
            1..=MAX_LOST_BYTES => None,
            _ => self.report("fills several banks"),
        }
    }

    fn report(&mut self, what: &str) -> Option<String> {
        let is_new = !std::mem::replace(&mut self.is_reported, true);
        is_new.then(|| refusal(what))
    }
}

/// The fault's message, given what the program does.
pub(super) fn refusal(what: &str) -> String {
    format!("the program {what}, so it is for `zx-spectrum-128k`, not `zx-spectrum-48k`")
}
