//! Small programs and contracts, written as text.

use debug198x::SymbolKind;
use retro_prover::{Contract, ContractBuilder, Cpu, Image, Mistake, Symbols};

pub const BOXES_OVERLAP: &str =
    "in a = rect_a[4]; in b = rect_b[4]; keep c; keep de; keep hl; keep ix; keep iy;
    out carry = max(a[0], b[0]) < min(a[2], b[2]) && max(a[1], b[1]) < min(a[3], b[3])";

pub const RECTS_OVERLAP: &str =
    "in p = x; in q = y; in a = v[4]; in b = w[4]; requires p == v && q == w; out carry =
    max(a[0], b[0]) < min(a[0] + a[2], b[0] + b[2]) && max(a[0] + a[2], b[0] + b[2]) <= 256 &&
    max(a[1], b[1]) < min(a[1] + a[3], b[1] + b[3]) && max(a[1] + a[3], b[1] + b[3]) <= 256";

/// DE:HL = BC * DE.
pub const MULTIPLY_16: &str =
    "ld hl,0 / ld a,16 / again: add hl,hl / rl e / rl d / jr nc,skip / add hl,bc
    jr nc,skip / inc de / skip: dec a / jr nz,again / ret";

const ORIGIN: u16 = 0x8000;

/// Assembled at $8000, where the label `start` is. Instructions may be separated by ` / `.
#[derive(Clone)]
pub struct Program {
    pub cpu: Cpu,
    pub bytes: Vec<u8>,
    pub instructions: Vec<u16>,
    pub symbols: Symbols,
}

impl Program {
    /// On the 6502, `v` and `w` are four bytes each in page zero.
    pub fn new(cpu: Cpu, source: &str) -> Self {
        let source = source.replace(" / ", "\n ");
        let (bytes, sections, mut symbols) = if cpu == Cpu::Z80 {
            let output =
                asm198x::assemble_pasmo(&format!(" org {ORIGIN}\nstart:\n {source}\n")).unwrap();
            (output.bytes, vec![(u64::from(ORIGIN), output.debug)], output.symbols)
        } else {
            let header = ".segment \"HEADER\"\n.res 16\n.segment \"CODE\"\nv = $10\nw = $14";
            let output = asm198x::assemble_ca65(&format!("{header}\n {source}\n")).unwrap();
            let sections = output
                .section_debug
                .into_iter()
                .map(|each| (each.section.base.unwrap_or(0), each.debug));
            let symbols = [("v".to_owned(), 0x10), ("w".to_owned(), 0x14)].into();
            (output.bytes[16..][..0x8000].to_vec(), sections.collect(), symbols)
        };
        let mut instructions = Vec::new();
        for (base, debug) in sections {
            let is_code = |offset| debug.cycles.iter().any(|record| record.offset == offset);
            for line in debug.lines.iter().filter(|line| is_code(line.offset)) {
                instructions.extend(
                    (line.offset..line.offset + line.length).map(|offset| (base + offset) as u16),
                );
            }
            for symbol in debug.symbols {
                if let SymbolKind::Label { offset, .. } = symbol.kind {
                    symbols.entry(symbol.name).or_insert((base + offset) as i64);
                }
            }
        }
        symbols.insert("start".to_owned(), ORIGIN.into());
        Self { cpu, bytes, instructions, symbols }
    }

    pub fn framework(cpu: Cpu, before: &str, path: &str) -> Self {
        Self::new(cpu, &format!("{before}\n{}", retro_framework::file(path).unwrap()))
    }

    /// The Spectrum's ROM here is all HALT.
    pub fn image(&self) -> Image {
        let mut image =
            if self.cpu == Cpu::Z80 { Image::spectrum(&[0x76; 0x4000]) } else { Image::nes() };
        let load = if self.cpu == Cpu::Z80 { Image::load_ram } else { Image::load_rom };
        load(&mut image, ORIGIN, &self.bytes);
        image.set_instructions(self.instructions.iter().copied());
        image.set_labels(self.symbols.values().map(|value| *value as u16));
        image
    }

    /// Clauses end with `;`: `in NAME = PLACE`, `out PLACE = ORACLE`, `requires EXPRESSION`, and
    /// `keep`, `scratch` or `const` with a place. After `as LABEL` come `pass OURS = THEIRS` and
    /// `same OURS = THEIRS`.
    pub fn contract<'a>(
        &self,
        image: &'a Image,
        entry: &str,
        clauses: &str,
    ) -> Result<Contract<'a>, Mistake> {
        let mut builder = ContractBuilder::new(image, &self.symbols, self.symbols[entry] as u16);
        for (keyword, rest) in clauses.split(';').filter_map(|clause| clause.trim().split_once(' '))
        {
            let (left, right) =
                rest.split_once(" =").map_or((rest, ""), |(left, right)| (left, right.trim()));
            match keyword {
                "in" => builder.input(left, right),
                "out" => builder.output(left, right),
                "requires" => builder.requires(rest),
                "keep" => builder.preserve(rest),
                "scratch" => builder.scratch(rest),
                "const" => builder.constant(rest),
                "as" => {
                    builder.same_as(self.symbols[rest] as u16);
                    Ok(())
                }
                "pass" => builder.pass(left, &builder.find(left)?, &builder.find(right)?),
                "same" => builder.same_output(left, builder.find(right)?),
                other => panic!("no clause `{other}`"),
            }?;
        }
        Ok(builder.build())
    }
}
