//! `.sna` and `.z80` files: a whole machine, stopped between two instructions.

use std::io::{self, Cursor, Read};

use spectrusty::chip::ReadEarMode;
use spectrusty::formats::snapshot::{
    Ay3_891xDevice, ComputerModel, CpuModel, Extensions, MemoryRange, SnapshotLoader,
};
use spectrusty::formats::{sna, z80};
use spectrusty::memory::{ZxMemory, ZxMemoryError};
use spectrusty::peripherals::ay::AyRegister;
use spectrusty::video::BorderColor;
use spectrusty::z80emu::{Cpu, Z80NMOS};

use super::board::Board;
use super::chipset::{BANK_BYTES, Chips48, Chips128, Chipset, paging};
use super::rom::Rom;

/// A 48K, a 128K, and a 128K that has bank 2 or 5 paged in and so holds it twice.
const SNA_BYTES: [usize; 3] = [49_179, 131_103, 147_487];
const Z80_HEADER_BYTES: usize = 30;
const Z80_MODEL: usize = 34;
/// The models that the library refuses without naming them.
const CLONES: [(u8, &str); 3] = [(9, "Pentagon"), (10, "Scorpion"), (11, "Didaktik Kompakt")];
/// In a `.z80` of version 3, the quarter of the frame that the beam is in.
const Z80_QUARTER: usize = 57;
/// A `.sna` does not say where the beam is. This is just after the interrupt.
const USUAL_T_STATE: i32 = 64;

/// The registers and all the RAM of a 48K or a 128K Spectrum.
#[derive(Clone, Default)]
pub struct Snapshot {
    cpu: Z80NMOS,
    /// From `$4000` on the 48K, and in order of bank on the 128K.
    ram: Vec<u8>,
    /// The 128K's register.
    paging: Option<u8>,
    border: u8,
    t_state: Option<i32>,
    ay: Option<(AyRegister, [u8; 16])>,
}

/// Why a file is not a snapshot that can run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SnapshotError {
    #[error("a .sna snapshot is 49179, 131103 or 147487 bytes long, and this one is {0}")]
    Size(usize),
    #[error("the snapshot is truncated")]
    Truncated,
    #[error("the snapshot cannot be read: {0}")]
    Malformed(String),
    #[error("the snapshot needs {0}, which is not emulated")]
    Hardware(String),
    #[error("the snapshot is for `{found}`, not `{wanted}`")]
    OtherModel { found: &'static str, wanted: &'static str },
}

impl Snapshot {
    /// Reads a file with this extension. Gives `None` if it is not that of a snapshot.
    pub fn parse(file: &[u8], extension: &str) -> Option<Result<Snapshot, SnapshotError>> {
        match extension {
            "sna" => Some(Self::from_sna(file)),
            "z80" => Some(Self::from_z80(file)),
            _ => None,
        }
    }

    /// The name of the model that it was taken from.
    pub fn model(&self) -> &'static str {
        if self.paging.is_some() { Chips128::NAME } else { Chips48::NAME }
    }

    /// Refuses it unless it was taken from the model of this name.
    pub fn require_model(&self, wanted: &'static str) -> Result<(), SnapshotError> {
        let found = self.model();
        if found == wanted { Ok(()) } else { Err(SnapshotError::OtherModel { found, wanted }) }
    }

    /// The instruction that runs first.
    pub fn entry(&self) -> u16 {
        self.cpu.get_pc()
    }

    /// The 48 KiB that the CPU sees from `$4000`, and then the banks that it does not.
    pub fn ram(&self) -> Vec<u8> {
        let Some(register) = self.paging else { return self.ram.clone() };
        let seen = [5, 2, usize::from(register & paging::BANK)];
        let banks = seen.into_iter().chain((0..8).filter(|bank| !seen.contains(bank)));
        banks.flat_map(|bank| &self.ram[bank * BANK_BYTES..][..BANK_BYTES]).copied().collect()
    }

    pub(super) fn restore<C: Chipset>(&self, rom: &Rom) -> Result<Board<C>, SnapshotError> {
        self.require_model(C::NAME)?;
        let mut board = Board::<C>::switched_on(rom);
        board.cpu = self.cpu.clone();
        board.bus.ula.memory_mut().ram_mut().copy_from_slice(&self.ram);
        board.write_port(0xFE, self.border);
        self.paging.into_iter().for_each(|value| board.write_port(paging::PORT, value));
        self.ay.into_iter().for_each(|(selected, all)| board.bus.ula.restore_ay(selected, all));
        board.beam += self.t_state.unwrap_or(USUAL_T_STATE).cast_unsigned();
        Ok(board)
    }

    fn from_sna(file: &[u8]) -> Result<Snapshot, SnapshotError> {
        if !SNA_BYTES.contains(&file.len()) {
            return Err(SnapshotError::Size(file.len()));
        }
        let loader = Loader { repeats_a_bank: file.len() == SNA_BYTES[2], ..Loader::default() };
        let is_48k = file.len() == SNA_BYTES[0];
        let mut snapshot = loader.run(|loader| sna::load_sna(Cursor::new(file), loader))?;
        if is_48k {
            // The library leaves out the two bytes that held PC.
            snapshot.ram.copy_from_slice(&file[file.len() - 3 * BANK_BYTES..]);
        }
        Ok(snapshot)
    }

    fn from_z80(file: &[u8]) -> Result<Snapshot, SnapshotError> {
        // The library's arithmetic overflows on a file this short, and on a quarter of 255.
        if file.len() < Z80_HEADER_BYTES + 4 {
            return Err(SnapshotError::Truncated);
        }
        let has_model = file[6..8] == [0, 0];
        let clone = CLONES.iter().find(|(code, _)| has_model && file.get(Z80_MODEL) == Some(code));
        if let Some((_, name)) = clone {
            return Err(SnapshotError::Hardware(format!("the {name}")));
        }
        let mut file = file.to_vec();
        let is_version_3 = has_model && file[Z80_HEADER_BYTES] >= 54;
        file.get_mut(Z80_QUARTER).filter(|_| is_version_3).into_iter().for_each(|it| *it %= 4);
        Loader::default().run(|loader| z80::load_z80(file.as_slice(), loader))
    }
}

/// Takes the parts of a snapshot from the library's readers.
#[derive(Default)]
struct Loader {
    snapshot: Snapshot,
    /// A bit for each bank that the file has filled.
    filled: u8,
    repeats_a_bank: bool,
    missing_hardware: Option<String>,
}

impl Loader {
    fn run(
        mut self,
        read: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> Result<Snapshot, SnapshotError> {
        let result = read(&mut self);
        let is_whole = self.filled.count_ones() as usize == self.snapshot.ram.len() / BANK_BYTES;
        match (self.missing_hardware, result) {
            (Some(hardware), _) => Err(SnapshotError::Hardware(hardware)),
            (_, Ok(())) if is_whole => Ok(self.snapshot),
            (_, Err(error)) if error.kind() != io::ErrorKind::UnexpectedEof => {
                Err(SnapshotError::Malformed(error.to_string()))
            }
            _ => Err(SnapshotError::Truncated),
        }
    }
}

impl SnapshotLoader for Loader {
    type Error = &'static str;

    fn select_model(
        &mut self,
        model: ComputerModel,
        _: Extensions,
        border: BorderColor,
        _: ReadEarMode,
    ) -> Result<(), Self::Error> {
        let (banks, paging) = match model {
            ComputerModel::Spectrum48 => (3, None),
            // The +2 is a 128K in another case.
            ComputerModel::Spectrum128 | ComputerModel::SpectrumPlus2 => (8, Some(0)),
            other => {
                self.missing_hardware = Some(format!("the {other}"));
                return Err("another model");
            }
        };
        self.snapshot.ram = vec![0; banks * BANK_BYTES];
        (self.snapshot.paging, self.snapshot.border) = (paging, border.bits());
        Ok(())
    }

    fn read_into_memory<R: Read>(
        &mut self,
        range: MemoryRange,
        mut reader: R,
    ) -> Result<(), ZxMemoryError> {
        // The machine has its own ROM.
        let MemoryRange::Ram(range) = range else {
            return io::copy(&mut reader, &mut io::sink()).map(drop).map_err(ZxMemoryError::Io);
        };
        let place = self.snapshot.ram.get_mut(range.clone());
        let place = place.ok_or(ZxMemoryError::UnsupportedAddressRange)?;
        reader.read_exact(place).map_err(ZxMemoryError::Io)?;
        let banks = range.start / BANK_BYTES..range.end.div_ceil(BANK_BYTES);
        banks.for_each(|bank| self.filled |= 1 << bank);
        // The library does not pass over the second copy, which follows bank 2.
        if self.repeats_a_bank && range.start == 2 * BANK_BYTES {
            reader.read_exact(&mut [0; BANK_BYTES]).map_err(ZxMemoryError::Io)?;
        }
        Ok(())
    }

    fn assign_cpu(&mut self, cpu: CpuModel) {
        self.snapshot.cpu = cpu.into();
    }

    fn set_clock(&mut self, t_state: i32) {
        self.snapshot.t_state = Some(t_state);
    }

    fn write_port(&mut self, port: u16, value: u8) {
        if port == paging::PORT {
            self.snapshot.paging = Some(value);
        }
    }

    fn setup_ay(&mut self, _: Ay3_891xDevice, selected: AyRegister, values: &[u8; 16]) {
        self.snapshot.ay = Some((selected, *values));
    }

    fn interface1_rom_paged_in(&mut self) {
        self.missing_hardware = Some("the Interface 1".into());
    }

    fn plus_d_rom_paged_in(&mut self) {
        self.missing_hardware = Some("the +D disk interface".into());
    }

    fn tr_dos_rom_paged_in(&mut self) {
        self.missing_hardware = Some("TR-DOS".into());
    }
}
