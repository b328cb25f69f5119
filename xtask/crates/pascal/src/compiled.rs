//! What the compiler hands back.

use crate::external::{Room, Stretch};
use crate::hir;
use crate::output::{self, CodeSpan};

#[derive(Debug)]
pub struct Compiled {
    /// ca65 source for the header, PRG and vectors. Its RAM is in the segments `ZEROPAGE`, `OAM`
    /// and `BSS`, and its PRG in `CODE` and `VECTORS`.
    pub assembly: String,
    /// The 8 KiB of pattern tables, apart so that they need not go through an assembler.
    pub chr: Vec<u8>,
    /// The ld65 configuration. Its `CHARS` segment is filled with zeros where nothing is put.
    pub linker_config: String,
    /// A readable map of RAM.
    pub ram_map: String,
    /// The checked program, for the types of its variables.
    pub program: hir::Program,
    /// The routines that `Options::entry_points` named.
    pub entry_points: Vec<EntryPoint>,
    /// Every byte of `CODE`, in address order.
    pub spans: Vec<CodeSpan>,
    pub max_live_temporaries: usize,
    /// Bytes of packed collision map in the ROM.
    pub collision_map_bytes: usize,
    /// Where the assembly of the `external` routines has its variables.
    pub external: Room,
    /// The IR after each pass, if `Options::print_ir` asked for it.
    pub ir: Option<String>,
    /// Empty, unless it is a probed build.
    pub probes: crate::Probes,
}

impl Compiled {
    /// Completes a program that has `external` routines, given the address of each by its name, and
    /// their bytes in order of address.
    pub fn add_external(&mut self, entries: &[(String, u16)], stretches: &[Stretch]) {
        output::add_external(&mut self.assembly, &mut self.linker_config, entries, stretches);
    }

    /// The whole program as one ca65 source file, pattern tables included.
    pub fn assembly_with_chr(&self) -> String {
        format!("{}{}", self.assembly, output::chr_segment(&self.chr))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EntryPoint {
    /// As declared.
    pub name: String,
    pub address: u16,
    /// Each with its bytes, low byte first; those of a reference are an address. A byte that the
    /// routine never reads is passed nowhere.
    pub parameters: Vec<(hir::VariableId, Vec<Option<Passed>>)>,
    /// Its bytes, low byte first.
    pub result: Vec<Passed>,
    /// The addresses of locals and runtime variables that a call may change.
    pub scratch: Vec<u16>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passed {
    A,
    X,
    Y,
    Carry,
    Memory(u16),
}
