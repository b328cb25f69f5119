//! Describing a Pascal program's artifact in the terms of its source, not of its assembly.

use camino::Utf8PathBuf;
use retro_pascal::{CodeSpan, Compiled, EntryPoint, Passed, Source, hir};

use crate::Artifact;
use crate::artifact::{
    Constant, Extent, Field, Line, Location, Parameter, Signature, Sizes, Type, Variable,
};
use crate::build::cartridge::HEADER_BYTES;

pub(super) fn add(artifact: &mut Artifact, compiled: &Compiled, source: &Source) {
    add_globals(artifact, Some(&compiled.program));
    add_sizes(&mut artifact.sizes, compiled);
    artifact.glyphs = compiled.program.assets.typeface().glyphs();

    let file_offset =
        |span: &CodeSpan| Some(u32::from(span.address) - 0x8000 + HEADER_BYTES as u32);
    let spans = compiled.spans.iter().filter(|span| span.size > 0);
    let line = |span: &CodeSpan| {
        let (address, length) = (span.address, span.size.into());
        let (file, line) = source.origin(span.line?);
        Some(Line { address, length, file_offset: file_offset(span), file: file as _, line })
    };
    artifact.lines = spans.filter_map(line).collect();
    artifact.files = source.file_names().map(Utf8PathBuf::from).collect();

    let entry = |span: &CodeSpan| compiled.entry_points.iter().find(|e| e.address == span.address);
    let stretches = compiled.spans.chunk_by(|a, b| a.owner == b.owner && entry(b).is_none());
    let extent = |spans: &[CodeSpan]| Extent {
        // A routine can open with the body of another that was inlined.
        name: entry(&spans[0]).map_or(&spans[0].owner, |entry| &entry.name).clone(),
        address: spans[0].address,
        length: spans.iter().map(|span| u32::from(span.size)).sum(),
        file_offset: file_offset(&spans[0]),
        signature: entry(&spans[0]).map(|entry| signature(entry, &compiled.program)),
    };
    artifact.routines = stretches.map(extent).collect();
}

/// Those that only the compiler knows.
pub(super) fn add_sizes(sizes: &mut Sizes, compiled: &Compiled) {
    sizes.collision_map = Some(compiled.collision_map_bytes as u32);
    sizes.tree_depth = Some(compiled.program.tree_depth);
    sizes.max_live_temporaries = Some(compiled.max_live_temporaries as u32);
}

/// Any NES Pascal compiler labels a global `variable_Name`. Its type takes the checked program.
pub(in crate::build) fn add_globals(artifact: &mut Artifact, program: Option<&hir::Program>) {
    let declared = |name: &str| {
        let mut globals = program?.variables.iter().filter(|v| v.kind == hir::VariableKind::Global);
        Some(describe_type(program?, globals.find(|global| global.name == name)?.ty))
    };
    let globals = artifact.symbols.iter().filter_map(|(label, symbol)| {
        let name = label.strip_prefix("variable_")?;
        let address = symbol.value.try_into().ok()?;
        Some(Variable { name: name.into(), address, ty: declared(name).unwrap_or(Type::Untyped) })
    });
    artifact.variables = globals.collect();
    let Some(program) = program else { return };
    let variable = |name: &str, address, ty| Variable {
        name: name.into(),
        address,
        ty: describe_type(program, ty),
    };
    // One of these has a label only if the code uses it.
    for hir::Variable { name, kind, ty, .. } in &program.variables {
        if let hir::VariableKind::Absolute(address) = kind {
            artifact.variables.retain(|known| known.name != *name);
            artifact.variables.push(variable(name, *address, *ty));
        }
    }
    let members = program.enums.iter().flat_map(|each| each.members.iter().cloned().zip(0..));
    let constants = program.constants.iter().map(|it| (it.name.clone(), it.value.into()));
    // The member of a local enumeration must not hide a global.
    let members = members.filter(|(name, _)| artifact.global(name).is_none());
    let numbers = constants.chain(members).map(|(name, value)| Constant::Number(name, value));
    let tables = program.tables.iter().filter(|table| table.owner.is_none());
    let tables = tables.map(|it| Constant::Table(variable(&it.name, 0, it.ty), it.bytes.clone()));
    artifact.constants = numbers.chain(tables).collect();
}

/// The size of the collision map in another compiler's output, which is known if the source has no
/// map or if the ROM holds it, packed from either end of the byte.
pub(in crate::build) fn find_collision_map(artifact: &mut Artifact, program: &hir::Program) {
    let is_in_rom = |map: &[u8]| artifact.image.windows(map.len()).any(|bytes| bytes == map);
    artifact.sizes.collision_map = match program.assets.collision_map {
        None => Some(0),
        Some(map) => {
            (is_in_rom(&map) || is_in_rom(&map.map(u8::reverse_bits))).then_some(map.len() as u32)
        }
    };
}

fn describe_type(program: &hir::Program, ty: hir::Type) -> Type {
    match ty {
        hir::Type::Record(id) => {
            let fields = program[id].fields.iter().map(|field| Field {
                name: field.name.clone(),
                offset: field.offset as u16,
                ty: describe_type(program, field.ty),
            });
            Type::Record(fields.collect())
        }
        hir::Type::Array(id) if program[id].is_string => {
            Type::Text(*program[id].bounds.end() as u8)
        }
        hir::Type::Array(id) => Type::Array {
            first: *program[id].bounds.start(),
            length: program[id].length() as u16,
            element: describe_type(program, program[id].element).into(),
        },
        hir::Type::Scalar(scalar) | hir::Type::Subrange { base: scalar, .. } => match scalar {
            hir::Scalar::Boolean => Type::Boolean,
            hir::Scalar::Enum(id) => Type::Enum(program[id].members.clone()),
            hir::Scalar::Word => Type::Word,
            _ if scalar.is_signed() => Type::Signed(scalar.size() as u16),
            _ => Type::Byte,
        },
    }
}

fn signature(entry: &EntryPoint, program: &hir::Program) -> Signature {
    let location = |passed| match passed {
        Passed::A => Location::Register("a".into()),
        Passed::X => Location::Register("x".into()),
        Passed::Y => Location::Register("y".into()),
        Passed::Carry => Location::Register("carry".into()),
        Passed::Memory(address) => Location::Memory(address),
    };
    let describe = |id: hir::VariableId, bytes: &[Option<Passed>]| Parameter {
        name: program[id].name.clone(),
        ty: match program[id].kind {
            hir::VariableKind::Reference(_) => Type::Word,
            _ => describe_type(program, program[id].ty),
        },
        locations: bytes.iter().map(|at| at.map(location)).collect(),
    };
    let routine = program.routines.iter().find(|routine| routine.name == entry.name);
    let result = Vec::from_iter(entry.result.iter().copied().map(Some));
    Signature {
        parameters: entry.parameters.iter().map(|(id, at)| describe(*id, at)).collect(),
        result: routine.and_then(|it| it.result).map(|id| describe(id, &result)),
        scratch: entry.scratch.clone(),
    }
}
