//! Building a Pascal program again with probes. Nothing is written.

use std::collections::BTreeMap;

use retro_machines::{Counterpart, IndexProbe, Twin};
use retro_pascal::{Compiled, Input, Options, Probes, Probing, RuntimeName, hir};

use super::link;
use crate::artifact::{Probed, Symbols};
use crate::build::{Builder, Outputs, cartridge::HEADER_BYTES};
use crate::manifest::{Pascal, Route};
use crate::{Artifact, Diagnostic, Program, Project};

/// Into how many builds the probes may be split, when one has no room for them all.
const PARTS: [usize; 4] = [1, 2, 6, 24];
const PRG_BYTES: usize = 0x8000;

/// With `marks`, lines and branches get probes too. Any other kind of program gets none.
pub(crate) fn probed(project: &Project, program: &Program, real: &Artifact, marks: bool) -> Probed {
    let Route::Pascal(pascal) = &program.route else { return Probed::default() };
    let (outputs, mut reader) = (Outputs::of(project, program), project.reader());
    let builder = Builder::new(project, program, &outputs, &mut reader);
    let probed = builder.and_then(|mut builder| {
        let input = builder.input_of(pascal)?;
        if !marks && !input.source.text().contains('[') {
            return Ok(Probed::default());
        }
        let mut attempt = |parts| {
            in_parts(&mut builder, (pascal, &input), real, Probing { marks, part: 0, parts })
        };
        let [first, others @ ..] = PARTS;
        others.into_iter().fold(attempt(first), |so_far, parts| so_far.or_else(|_| attempt(parts)))
    });
    probed.unwrap_or_else(|error| Probed { obstacle: Some(error.message), ..Probed::default() })
}

fn in_parts(
    builder: &mut Builder,
    (pascal, input): (&Pascal, &Input),
    real: &Artifact,
    probing: Probing,
) -> Result<Probed, Diagnostic> {
    let mut twins = Vec::new();
    let mut probes = Probes::default();
    for part in 0..probing.parts {
        let probing = Probing { part, ..probing };
        let options = Options { probing: Some(probing), ..Options::default() };
        let translated = builder.translate(pascal, input, options);
        let (compiled, ..) = translated.map_err(|mut errors| errors.0.swap_remove(0))?;
        if compiled.probes.count <= part {
            break;
        }
        if compiled.probes.count > (probing.parts * Probes::ADDRESSES.len()).min(u16::MAX.into()) {
            return Err(Diagnostic::error("there are too many statements to probe"));
        }
        let assembled = link(&compiled, "probed.asm".into())?;
        let rom = assembled.bytes[HEADER_BYTES..][..PRG_BYTES].to_vec();
        twins.push(twin(rom, &compiled, [&real.symbols, &assembled.info.symbols], probing).into());
        probes = compiled.probes;
    }
    let origin = |line| {
        let (file, line) = input.source.origin(line);
        (file as u32, line)
    };
    let ways = |ways: &[usize]| ways.iter().map(|number| *number as u16).collect();
    Ok(Probed {
        twins,
        indexes: probes
            .indexes
            .iter()
            .map(|(number, it)| (*number as u16, origin(it.line)))
            .collect(),
        lines: probes.lines.iter().map(|&(line, number)| (origin(line), number as u16)).collect(),
        branches: probes.branches.iter().map(|(line, each)| (origin(*line), ways(each))).collect(),
        obstacle: None,
    })
}

fn twin(rom: Vec<u8>, compiled: &Compiled, symbols: [&Symbols; 2], probing: Probing) -> Twin {
    let counterpart = |name: &str, length: usize| {
        let [real, twin] = symbols.map(|symbols| symbols.address(name));
        Some(Counterpart { real: real?, twin: twin?, length: length as u16 })
    };
    let variables = compiled.program.variables.iter().filter(|it| match it.kind {
        hir::VariableKind::Absolute(address) => address < Twin::RAM_BYTES,
        kind => kind == hir::VariableKind::Global,
    });
    let indexes = compiled.probes.indexes.iter().map(|(number, check)| {
        let (array, bounds) = (check.name.clone(), check.bounds.clone());
        let (is_wide, is_signed) = (check.ty.size() > 1, check.ty.is_signed());
        (*number as u16, IndexProbe { array, bounds, is_wide, is_signed })
    });
    let numbers = (probing.part..compiled.probes.count).step_by(probing.parts);
    Twin {
        rom,
        variables: variables
            .filter_map(|it| counterpart(&format!("variable_{}", it.name), it.size))
            .collect(),
        signal: counterpart(RuntimeName::ServiceAwaited.into(), 1),
        locks: symbols.map(|symbols| symbols.address(RuntimeName::ServiceLock.into())),
        first_probe: *Probes::ADDRESSES.start(),
        high_byte: Probes::WIDE_INDEX + 1,
        probes: numbers.map(|number| number as u16).collect(),
        indexes: indexes.collect::<BTreeMap<_, _>>(),
    }
}
