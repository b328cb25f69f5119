//! Which bytes of video memory have been written, and which were shown before that.
//!
//! No pixels are drawn for this. It looks at what is in view when a picture ends, and errs towards
//! noting too much, since a use is only blamed if varying it changes the real picture.

use std::ops::Range;

use tetanes_core::{
    bus::Bus,
    memory::{PAGE_OFFSET_MASK, PAGE_SHIFT, Src},
};

use super::Access;
use crate::nes::cartridge::region;
use crate::nes::instruction::{OAM_DATA, OAM_DMA, PPU_DATA, PPU_MASK};
use crate::nes::raster::{self, Standard};
use crate::{Location, Unknown, Use};

const NAMETABLES: u16 = 0x2000;
const PALETTE: u16 = 0x3F00;
const FIRST_HIDDEN_Y: u8 = 0xEF;
const SHOWS_BACKGROUND: u8 = 0x08;
const SHOWS_SPRITES: u8 = 0x10;
/// A split takes a few writes. Past this many in one picture, only the latest is kept.
const MAX_VIEWS: usize = 8;
/// OAM is dynamic RAM that only rendering refreshes. It is sure to outlast only a VBlank, but
/// programs often fill it and then wait for the next one, so a frame and a little more is let pass.
const OAM_LASTS_CYCLES_PAST_A_FRAME: u32 = 3_220;

#[derive(Clone)]
pub struct Video {
    nametables: Memory,
    chr_ram: Memory,
    /// Whether each byte has been neither written nor noted; likewise in [`Memory`].
    fresh_palette: [bool; 32],
    /// Whether anything has been written through `$2007`.
    has_been_written: bool,
    oam: [Sprite; 256],
    /// When rendering last refreshed all of OAM.
    refreshed: u64,
    /// The views that the picture under way has had, the latest last.
    views: Vec<View>,
    /// Those of the last picture, with its pages. Until these or a tile change, nothing new shows.
    surveyed: Option<(Vec<View>, [usize; 12])>,
    /// The instruction that last turned rendering on.
    pub shown_by: Option<Location>,
    /// Bytes of OAM that have just decayed, for the console to vary.
    pub decayed: Vec<u8>,
    /// The store that has just put colour `$0D` in the palette.
    pub blacker_than_black: Option<Location>,
    pub most_sprites_on_a_line: u8,
}

#[derive(Clone)]
struct Memory {
    /// Where it is in the library's block for the cartridge.
    offsets: Range<usize>,
    fresh: Vec<bool>,
    fresh_count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sprite {
    Fresh,
    Written { cycle: u64 },
    Decayed,
    Noted,
}

/// The scroll position as the PPU keeps it, and what is switched on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct View {
    scroll: u16,
    fine_x: u16,
    tiles: u16,
    mask: u8,
}

impl Video {
    pub fn new(bus: &Bus) -> Self {
        let memory = |offsets: Range<usize>| Memory {
            fresh: vec![true; offsets.len()],
            fresh_count: offsets.len(),
            offsets,
        };
        let has_chr_ram = bus.memory.chr_pages()[0].is_writable();
        Self {
            nametables: memory(region(bus, Src::CiRam)),
            chr_ram: memory(if has_chr_ram { region(bus, Src::Chr) } else { 0..0 }),
            fresh_palette: std::array::from_fn(|entry| palette_entry(entry as u16) == entry),
            oam: [Sprite::Fresh; 256],
            has_been_written: false,
            refreshed: 0,
            views: vec![View::default()],
            surveyed: None,
            shown_by: None,
            decayed: Vec::new(),
            blacker_than_black: None,
            most_sprites_on_a_line: 0,
        }
    }

    pub(super) fn note(&mut self, access: &Access<'_>, uses: &mut Vec<Use>) {
        let Access { operand, bus, step, instruction, .. } = access;
        let written = Sprite::Written { cycle: step.start };
        // The PPU has moved its address on by now.
        let stride = if bus.ppu.ctrl_vram_increment { 32 } else { 1 };
        let address = bus.ppu.scroll.v.wrapping_sub(stride) & 0x3FFF;
        match (operand.register(), operand.writes) {
            (OAM_DMA, true) => self.oam.fill(written),
            (OAM_DATA, true) => self.oam[usize::from(bus.ppu.oamaddr.wrapping_sub(1))] = written,
            (PPU_DATA, true) => {
                self.has_been_written = true;
                self.take_fresh(address, bus);
                if address < PALETTE {
                    self.surveyed = None;
                } else if access.value_written() & 0x3F == 0x0D {
                    self.blacker_than_black = Some(instruction.location);
                }
            }
            (PPU_DATA, false) => {
                let read = |unknown| Use { address, reaches_cpu: true, ..access.use_of(unknown) };
                uses.extend(self.take_fresh(address, bus).map(read));
            }
            (register @ 0x2000..=0x2006, true) => self.look_elsewhere(register, access),
            _ => {}
        }
    }

    /// Reset has cleared the PPU's settings.
    pub fn turn_off(&mut self) {
        self.views = vec![View::default()];
    }

    fn look_elsewhere(&mut self, register: u16, access: &Access<'_>) {
        let (ppu, old) = (&access.bus.ppu, self.views[self.views.len() - 1]);
        let layers = SHOWS_BACKGROUND | SHOWS_SPRITES;
        let mask = if register == PPU_MASK { access.value_written() & layers } else { old.mask };
        if mask & !old.mask != 0 {
            self.shown_by = Some(access.instruction.location);
        }
        let view = View {
            scroll: ppu.scroll.t,
            fine_x: ppu.scroll.fine_x,
            tiles: ppu.ctrl_bg_select,
            mask,
        };
        if raster::position(ppu) >= raster::PICTURE_END {
            self.views.clear();
        } else if old.mask == 0 || self.views.len() == MAX_VIEWS {
            self.views.pop();
        }
        self.views.push(view);
    }

    pub(super) fn picture_ended(
        &mut self,
        bus: &Bus,
        frame: Option<u32>,
        now: u64,
        uses: &mut Vec<Use>,
    ) {
        let Some(frame) = frame else { return self.let_oam_decay(Standard::of(&bus.ppu), now) };
        self.refreshed = now;
        let shown_by = self.shown_by;
        let mut note = |(unknown, address)| uses.push(Use::new(unknown, address, shown_by, frame));
        // A test that turns rendering on only to have its frames counted means to show nothing.
        if self.has_been_written {
            self.show(PALETTE, bus, &mut note);
        }
        if self.views.iter().any(|view| view.mask & SHOWS_SPRITES != 0) {
            self.show_sprites(bus, &mut note);
        }
        let pages = std::array::from_fn(|page| bus.memory.chr_pages()[page].offset());
        let is_surveyed =
            self.surveyed.as_ref().is_some_and(|it| it.0 == self.views && it.1 == pages);
        if !is_surveyed && (self.nametables.fresh_count > 0 || self.has_fresh_tiles_or_colours()) {
            let views = self.views.clone();
            for view in views.iter().filter(|view| view.mask & SHOWS_BACKGROUND != 0) {
                self.show_background(view, bus, &mut note);
            }
            self.surveyed = Some((views, pages));
        }
        self.views.drain(..self.views.len() - 1);
    }

    fn let_oam_decay(&mut self, standard: Standard, now: u64) {
        let lasts =
            standard.cycles_in_dots(standard.dots_per_picture()) + OAM_LASTS_CYCLES_PAST_A_FRAME;
        for (index, byte) in (0..=u8::MAX).zip(&mut self.oam) {
            if let Sprite::Written { cycle } = *byte
                && now - cycle.max(self.refreshed) > lasts.into()
            {
                *byte = Sprite::Decayed;
                self.decayed.push(index);
            }
        }
    }

    fn show_sprites(&mut self, bus: &Bus, note: &mut impl FnMut((Unknown, u16))) {
        let height = bus.ppu.ctrl_spr_height;
        let has_fresh = self.has_fresh_tiles_or_colours();
        // How many more sprites each line has than the one above.
        let mut steps = [0_i8; 256];
        for (slot, &[y, tile, attributes, _]) in
            bus.ppu.oamdata.as_chunks::<4>().0.iter().enumerate()
        {
            let is_hidden = y >= FIRST_HIDDEN_Y;
            if is_hidden && matches!(self.oam[4 * slot], Sprite::Written { .. }) {
                continue;
            }
            for byte in 4 * slot..4 * slot + 4 {
                let unknown = match self.oam[byte] {
                    Sprite::Fresh => Unknown::Oam(byte as u8),
                    Sprite::Decayed => Unknown::DecayedOam(byte as u8),
                    Sprite::Written { .. } | Sprite::Noted => continue,
                };
                self.oam[byte] = Sprite::Noted;
                note((unknown, byte as u16));
            }
            if is_hidden {
                continue;
            }
            steps[usize::from(y)] += 1;
            steps[usize::from(y) + usize::from(height)] -= 1;
            let first = match height {
                16 => u16::from(tile & 1) << 12 | u16::from(tile & 0xFE) << 4,
                _ => bus.ppu.ctrl_spr_select | u16::from(tile) << 4,
            };
            for address in (first..first + 2 * height).step_by(16).filter(|_| has_fresh) {
                self.show_tile(address, 4 + (attributes & 3), bus, note);
            }
        }
        let counts = steps.iter().scan(0, |count, step| {
            *count += step;
            Some(count.cast_unsigned())
        });
        self.most_sprites_on_a_line = counts.fold(self.most_sprites_on_a_line, u8::max);
    }

    fn show_background(&mut self, view: &View, bus: &Bus, note: &mut impl FnMut((Unknown, u16))) {
        let View { scroll, fine_x, tiles, .. } = *view;
        let has_fresh = self.has_fresh_tiles_or_colours();
        // For each tile, a bit for each palette that it has been seen in.
        let mut seen = [0_u8; 256];
        let (mut row, mut table) = (scroll >> 5 & 31, scroll & 0x0C00);
        for _ in 0..30 + u16::from(scroll >> 12 & 7 != 0) {
            for across in (scroll & 31..).take(32 + usize::from(fine_x != 0)) {
                let (base, column) = (NAMETABLES | table ^ (across & 32) << 5, across & 31);
                let (cell, attribute) =
                    (base | row << 5 | column, base | 0x3C0 | row >> 2 << 3 | column >> 2);
                self.show(cell, bus, note);
                self.show(attribute, bus, note);
                let tile = bus.memory.chr_peek(cell);
                let palette = bus.memory.chr_peek(attribute) >> ((row & 2) << 1 | column & 2) & 3;
                let seen = &mut seen[usize::from(tile)];
                if has_fresh && *seen >> palette & 1 == 0 {
                    *seen |= 1 << palette;
                    self.show_tile(tiles | u16::from(tile) << 4, palette, bus, note);
                }
            }
            (row, table) = if row == 29 { (0, table ^ 0x0800) } else { ((row + 1) & 31, table) };
        }
    }

    fn show_tile(
        &mut self,
        address: u16,
        palette: u8,
        bus: &Bus,
        note: &mut impl FnMut((Unknown, u16)),
    ) {
        let mut colours = [0; 3];
        for line in address..address + 8 {
            let [low, high] = [line, line + 8].map(|plane| {
                self.show(plane, bus, note);
                bus.memory.chr_peek(plane)
            });
            colours = [colours[0] | low & !high, colours[1] | high & !low, colours[2] | low & high];
        }
        for (colour, _) in (1..).zip(colours).filter(|(_, pixels)| *pixels != 0) {
            self.show(PALETTE + 4 * u16::from(palette) + colour, bus, note);
        }
    }

    #[inline(always)]
    fn show(&mut self, address: u16, bus: &Bus, note: &mut impl FnMut((Unknown, u16))) {
        if let Some(unknown) = self.take_fresh(address, bus) {
            note((unknown, address));
        }
    }

    /// The byte at a PPU address, if nothing has written or used it before.
    #[inline(always)]
    fn take_fresh(&mut self, address: u16, bus: &Bus) -> Option<Unknown> {
        if address >= PALETTE {
            let entry = palette_entry(address);
            return std::mem::take(&mut self.fresh_palette[entry])
                .then_some(Unknown::Palette(entry as u8));
        }
        let page = bus.memory.chr_pages()[usize::from(address) >> PAGE_SHIFT];
        let offset = page.offset() | usize::from(address) & PAGE_OFFSET_MASK;
        let nametable = self.nametables.take_fresh(offset).map(|it| Unknown::Nametable(it as u16));
        nametable.or_else(|| self.chr_ram.take_fresh(offset).map(|it| Unknown::ChrRam(it as u32)))
    }

    fn has_fresh_tiles_or_colours(&self) -> bool {
        self.chr_ram.fresh_count > 0 || self.fresh_palette.contains(&true)
    }
}

impl Memory {
    #[inline(always)]
    fn take_fresh(&mut self, offset: usize) -> Option<usize> {
        let index = offset.wrapping_sub(self.offsets.start);
        std::mem::take(self.fresh.get_mut(index)?).then(|| {
            self.fresh_count -= 1;
            index
        })
    }
}

/// The first colour of each sprite palette is that of the background palette under it.
fn palette_entry(address: u16) -> usize {
    usize::from(if address & 3 == 0 { address & 0x0F } else { address & 0x1F })
}
