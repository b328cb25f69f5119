//! Checking a `.nes` file, and the state of a console that has just been switched on with it.

use std::ops::Range;

use tetanes_core::{
    bus::Bus,
    cart::{self, Cart, NesHeader},
    common::{NesRegion, ResetKind},
    memory::{PAGE_SIZE, RamState, Src},
};

use super::raster::Standard;
use crate::{Boot, BootError, FaultKind, Location};

const HEADER_BYTES: usize = 16;
const PRG_BANK_BYTES: usize = 16 * 1024;
const CHR_BANK_BYTES: usize = 8 * 1024;
const UNROM_512: u16 = 30;
const HAS_BATTERY: u8 = 0x02;
pub const CARTRIDGE_RAM: Range<u16> = 0x6000..0x8000;

pub fn power_on(
    standard: Standard,
    Boot { image, allowed, .. }: &Boot<'_>,
) -> Result<(Bus, NesHeader), BootError> {
    let cart = load(image).map_err(BootError::Image)?;
    let header = *cart.header();
    check_region(image, standard).map_err(BootError::Image)?;
    let region = if standard == Standard::Pal { NesRegion::Pal } else { NesRegion::Ntsc };
    let mut bus = Bus::new(region, RamState::AllZeros);
    bus.load_cart(cart);
    bus.set_region(region);
    bus.apu.skip_mixing = true;
    bus.reset(ResetKind::Hard);

    // The PPU ignores most writes until the end of its first VBlank, but not a Famicom's.
    bus.ppu.emulate_warmup = !allowed.contains(&FaultKind::PpuWarmUp);
    bus.ppu.reset_signal = bus.ppu.emulate_warmup;
    Ok((bus, header))
}

pub fn objection(image: &[u8], standard: Standard) -> Option<String> {
    load(image).ok().and_then(|_| check_region(image, standard).err())
}

/// An old header can only say PAL, and only if no text has been written over its last bytes.
fn check_region(image: &[u8], standard: Standard) -> Result<(), String> {
    let is_nes_2 = image[7] & 0x0C == 0x08;
    let says_pal = image[9] == 1 && image[12..HEADER_BYTES] == [0; 4];
    let (byte, region) =
        if is_nes_2 { (12, Some(image[12] & 3)) } else { (9, says_pal.then_some(1)) };
    let instead = match (region, standard) {
        (Some(0), Standard::Pal) => "NTSC, so it needs the machine `nes-ntsc`",
        (Some(1), Standard::Ntsc) => "PAL, so it needs the machine `nes-pal`",
        (Some(3), _) => "Dendy, which is not emulated",
        _ => return Ok(()),
    };
    Err(format!("byte {byte} of the header says {instead}"))
}

/// Where a kind of memory lies in the library's block for the cartridge.
pub fn region(bus: &Bus, kind: Src) -> Range<usize> {
    let address = |kind| bus.memory.region_ref(kind).as_ptr().addr();
    let start = PAGE_SIZE + address(kind) - address(Src::PrgRom);
    start..start + bus.memory.region_ref(kind).len()
}

/// Tells which byte of PRG ROM, if any, is at `address` now.
pub fn locate(bus: &Bus, address: u16) -> Location {
    locate_within(bus, address, prg_rom_bytes(bus))
}

pub fn prg_rom_bytes(bus: &Bus) -> usize {
    bus.memory.region_ref(Src::PrgRom).len()
}

#[inline(always)]
pub fn locate_within(bus: &Bus, address: u16, prg_rom_bytes: usize) -> Location {
    // The library keeps all of a cartridge in one block: a blank page, then PRG ROM.
    let offset = bus.memory.prg_offset(address).map(|offset| offset.wrapping_sub(PAGE_SIZE));
    let in_rom = offset.filter(|&offset| offset < prg_rom_bytes);
    Location { address, rom_offset: in_rom.map(|offset| offset as u32) }
}

/// The bytes of PRG ROM and of CHR ROM in a `.nes` file, or what is wrong with it.
pub fn rom_sizes(image: &[u8]) -> Result<(usize, usize), String> {
    if image.len() < HEADER_BYTES || !image.starts_with(b"NES\x1A") {
        return Err("not a .nes file: it does not start with a 16-byte iNES header".to_owned());
    }
    let header = NesHeader::load(&mut &*image).map_err(describe)?;
    if header.prg_rom_banks == 0 {
        return Err("byte 4 of the header says that there is no PRG ROM".to_owned());
    }
    let prg = usize::from(header.prg_rom_banks) * PRG_BANK_BYTES;
    let chr = usize::from(header.chr_rom_banks) * CHR_BANK_BYTES;
    let size = HEADER_BYTES + prg + chr;
    if image.len() < size {
        return Err(format!(
            "the file is truncated: its header promises {} KiB of PRG ROM and {} KiB of CHR ROM, \
             {size} bytes in all, but it has {}",
            prg / 1024,
            chr / 1024,
            image.len(),
        ));
    }
    Ok((prg, chr))
}

fn load(image: &[u8]) -> Result<Cart, String> {
    rom_sizes(image)?;
    let header = NesHeader::load(&mut &*image).map_err(describe)?;
    // The library panics on this combination.
    if header.mapper_num == UNROM_512 && header.flags & HAS_BATTERY != 0 && header.chr_rom_banks > 0
    {
        return Err(
            "mapper 30 with flash memory needs CHR RAM, but the header gives CHR ROM".to_owned()
        );
    }
    Cart::from_rom("", &mut &*image, RamState::AllZeros).map_err(|error| match error {
        cart::Error::InvalidMapper(_) => {
            format!("the header asks for mapper {}, which is not emulated", header.mapper_num)
        }
        other => describe(other),
    })
}

fn describe(error: cart::Error) -> String {
    match error {
        cart::Error::InvalidHeader { byte, value, message } => {
            format!("byte {byte} of the header is ${value:02X}: {}", message.trim_end_matches('.'))
        }
        other => other.to_string(),
    }
}
