//! Turns a built program and a manifest's routine into what the prover takes.

use retro_machines::{Region, RegionKind};
use retro_prover::expr::Step;
use retro_prover::{
    Contract, ContractBuilder, ContractError, Cpu, Image, Mistake, Place, Scope, Symbol,
};

use super::pointing::at;
use super::same_as;
use crate::artifact::{
    self, Block, Location, MAX_NUMBER_BYTES, Parameter, Signature, SymbolKind, Type,
};
use crate::manifest::{Oracle, Routine};
use crate::{Artifact, Diagnostic, Located};

pub(super) fn image(artifact: &Artifact, entry: &str, system_rom: &[u8]) -> Image {
    let mut image = match artifact.machine.cpu {
        retro_machines::Cpu::Z80 => Image::spectrum(system_rom),
        retro_machines::Cpu::Mos6502 => Image::nes(),
    };
    for Region { addresses, kind, .. } in artifact.machine.memory {
        let is_used = || artifact.segments.iter().any(|it| addresses.contains(&it.address));
        if *kind == RegionKind::CartridgeRam && is_used() {
            image.add_ram(addresses.clone());
        }
    }
    let own_bank: Vec<_> = own_bank(artifact, entry).chain(artifact.bank_holding(entry)).collect();
    for block in artifact.memory.iter().chain(&own_bank) {
        let load = if block.rom { Image::load_rom } else { Image::load_ram };
        load(&mut image, block.address, &block.bytes);
    }
    if let Some(instructions) = &artifact.instructions {
        let bytes =
            instructions.iter().flat_map(|each| (each.address..=u16::MAX).take(each.length.into()));
        image.set_instructions(bytes);
    }
    let labels = artifact.symbols.iter().filter(|(_, symbol)| symbol.kind == SymbolKind::Label);
    // Another bank's labels say nothing of where this one's tables end.
    let bank = |symbol: artifact::Symbol| Some(i64::from(symbol.file_offset?) - symbol.value);
    let entry_bank = artifact.symbol(entry).and_then(bank);
    let is_fixed = |address| artifact.memory.iter().any(|block| block.range().contains(&address));
    let labels = labels.filter(|(_, symbol)| {
        [None, entry_bank].contains(&bank(*symbol)) || is_fixed(symbol.value as u32)
    });
    let labels = labels.filter_map(|(_, symbol)| symbol.value.try_into().ok());
    let routines = artifact.routines.iter().map(|routine| routine.address);
    image.set_labels(labels.chain(routines.filter(|address| is_fixed((*address).into()))));
    image
}

/// The bank that a routine is in must be switched in while it runs.
fn own_bank(artifact: &Artifact, entry: &str) -> impl Iterator<Item = Block> {
    let offset = artifact.symbol(entry).and_then(|symbol| symbol.file_offset);
    let is_banked =
        |address| artifact.machine.region_at(address).is_some_and(|it| it.bank_bytes.is_some());
    let in_rom = artifact.segments.iter().filter(move |segment| is_banked(segment.address));
    let home = in_rom.clone().find(|segment| {
        let start = segment.file_offset;
        offset.zip(start).is_some_and(|(at, start)| (start..start + segment.length).contains(&at))
    });
    in_rom
        .filter(move |each| {
            home.is_some_and(|home| home.bank() == each.bank() && home.shares_window(each))
        })
        .filter_map(|segment| segment.rom_block(&artifact.image))
}

pub(super) fn contract<'a>(
    routine: &Routine,
    artifact: &Artifact,
    image: &'a Image,
) -> Result<Contract<'a>, Diagnostic> {
    let (entry, scope) = callee(routine, &routine.entry, artifact, image)?;
    let mut builder = ContractBuilder::new(image, &scope, entry);
    for (name, place) in &routine.inputs {
        builder.input(name, place).map_err(at(place))?;
    }
    if let Some(signature) = scope.signature.filter(|_| routine.promises_anything()) {
        declare_signature(&mut builder, &scope, signature).map_err(at(&routine.entry))?;
    }
    limit_to_types(&mut builder, &scope);
    for place in &routine.constants {
        builder.constant(place).map_err(at(place))?;
    }
    for place in &routine.scratch {
        builder.scratch(place).map_err(at(place))?;
    }
    if let Some(requires) = &routine.requires {
        builder.requires(requires).map_err(at(requires))?;
        builder.refuse_foregone_requirement().map_err(at(requires))?;
    }
    for (place, oracle) in &routine.outputs {
        let added = match &oracle.value {
            Oracle::Expression(expression) => builder.output(place, expression),
            Oracle::Number(number) => builder.output(place, &number.to_string()),
            Oracle::Flag(flag) => builder.output(place, &flag.to_string()),
            Oracle::Bytes(expressions) => builder.output_bytes(place, expressions),
        };
        added.and_then(|()| builder.refuse_foregone_outputs()).map_err(|mistake| {
            if mistake.span.is_some() { at(oracle)(mistake) } else { at(place)(mistake) }
        })?;
    }
    if let Some(other) = &routine.same_as {
        let (entry, names) = callee(routine, &other.entry, artifact, image)?;
        builder.same_as(entry);
        let theirs = (&ContractBuilder::new(image, &names, entry), names.signature);
        same_as::declare(routine, other, (&mut builder, scope.signature), theirs)?;
    }
    for place in &routine.preserves {
        builder.preserve(place).map_err(at(place))?;
    }
    if routine.budget.cycles_mean.is_some() {
        builder.need_mean();
    }
    Ok(builder.build())
}

/// The address of one of a contract's entries, and what names mean there.
fn callee<'a>(
    routine: &'a Routine,
    entry: &Located<String>,
    artifact: &'a Artifact,
    image: &Image,
) -> Result<(u16, Names<'a>), Diagnostic> {
    let extent = artifact.routine(entry);
    let address = extent.map(|extent| extent.address).or_else(|| artifact.address(entry));
    let address = address.ok_or_else(|| entry.blame(artifact.unknown_symbol(entry)))?;
    let signature = extent.and_then(|extent| extent.signature.as_ref());
    Ok((address, Names { artifact, cpu: image.cpu(), routine, signature }))
}

/// Points a mistake that only proving could find at the expression that has it.
pub(super) fn blame(routine: &Located<Routine>, error: ContractError) -> Diagnostic {
    let diagnostic = Diagnostic::error(format!("in the contract of `{}`, {error}", routine.name()));
    let blamed = match &error {
        ContractError::Undefined { output: Some(name), .. } => {
            let diagnostic = diagnostic
                .with_help("rule such inputs out with `requires`, or say what they give with `if`");
            match routine.outputs.get(name.as_str()) {
                Some(oracle) => oracle.blame(diagnostic),
                None => diagnostic,
            }
        }
        _ => {
            let diagnostic = diagnostic.with_help(
                "in `requires` an input is its value at entry, and a label is its address",
            );
            routine
                .requires
                .iter()
                .fold(diagnostic, |diagnostic, requires| requires.blame(diagnostic))
        }
    };
    routine.blame(blamed)
}

/// A compiled routine's parameters are inputs, and its frame is scratch memory.
fn declare_signature(
    builder: &mut ContractBuilder,
    scope: &Names,
    signature: &Signature,
) -> Result<(), Mistake> {
    for name in signature.parameters.iter().map(|parameter| &parameter.name) {
        if scope.parameter(name).is_none_or(|place| builder.input_at(&place).is_none()) {
            builder.input(name, name)?;
        }
    }
    let passed = signature.parameters.iter().chain(&signature.result);
    let passed = passed.flat_map(|parameter| parameter.locations.iter().flatten());
    let passed = passed.filter_map(|location| {
        if let Location::Memory(address) = location { Some(address) } else { None }
    });
    passed.chain(&signature.scratch).try_for_each(|address| builder.scratch(&address.to_string()))
}

/// A boolean or an enumeration that is a parameter, or part of an input, has only its type's values.
fn limit_to_types(builder: &mut ContractBuilder, scope: &Names) {
    for global in &scope.artifact.variables {
        for (address, largest) in (global.address..=u16::MAX).zip(global.ty.largest_bytes()) {
            let place = Place::memory(address, 1);
            if largest < u8::MAX && builder.input_at(&place).is_some() {
                builder.limit(&place, largest);
            }
        }
    }
    for parameter in scope.signature.iter().flat_map(|signature| &signature.parameters) {
        if let Some(place) = scope.parameter(&parameter.name)
            && let [largest] = parameter.ty.largest_bytes()[..]
            && largest < u8::MAX
        {
            builder.limit(&place, largest);
        }
    }
}

struct Names<'a> {
    artifact: &'a Artifact,
    cpu: Cpu,
    routine: &'a Routine,
    signature: Option<&'a Signature>,
}

impl Scope for Names<'_> {
    fn width(&self, name: &str) -> usize {
        // A contract that also has `score+1` takes the bytes one at a time.
        let Routine { inputs, outputs, preserves, .. } = self.routine;
        let mut places = inputs.values().chain(outputs.keys()).chain(preserves);
        let is_split = places.any(|place| {
            place.strip_prefix(name).is_some_and(|rest| rest.trim_start().starts_with('+'))
        });
        match self.artifact.variable(name).map(|variable| variable.ty) {
            Some(Type::Wide(bytes @ ..=MAX_NUMBER_BYTES)) if !is_split => bytes.into(),
            Some(Type::BigEndianWord) if !is_split => 2,
            _ => 1,
        }
    }

    fn is_signed(&self, name: &str, steps: &[Step]) -> bool {
        let ty = self.declared(name).map(|(parameter, _)| parameter.ty.clone());
        matches!(ty.or_else(|| self.artifact.type_at(name, steps)), Some(Type::Signed(_)))
    }

    fn has_parts(&self, name: &str) -> bool {
        self.artifact.table(name).is_some()
    }

    fn first_index(&self, name: &str, steps: &[Step]) -> i64 {
        self.artifact.type_at(name, steps).map_or(0, |ty| ty.first_index())
    }

    fn look_up(&self, name: &str, steps: &[Step]) -> Result<Symbol, Mistake> {
        let as_mistake = |Diagnostic { message, help, .. }| Mistake { message, help, span: None };
        let artifact = self.artifact;
        if let Some(place) = self.parameter(name) {
            let plain = steps.is_empty().then_some(Symbol::Variable(place));
            return plain.ok_or_else(|| Mistake::new(format!("`{name}` is a single value")));
        }
        // C's `x` goes by `_x` here, where `x` is a register.
        if self.cpu.place(name).is_some() && artifact.compiled_name(name).is_some() {
            return Err(Mistake::new(format!("`{name}` is a register; write `_{name}`")));
        }
        if artifact.is_ambiguous(name) {
            return Ok(Symbol::Ambiguous(as_mistake(artifact.unknown_symbol(name))));
        }
        let Routine { inputs, outputs, .. } = self.routine;
        if artifact.variable(name).is_some_and(|it| it.ty == Type::BigEndianWord)
            && self.width(name) > 1
            && inputs.values().chain(outputs.keys()).any(|place| place.trim() == name)
        {
            return Err(Mistake::new(format!(
                "`{name}` has its high byte first: name its bytes, `{name}[0]` and `{name}[1]`"
            )));
        }
        if let Some(global) = artifact.global(name) {
            let part = global.part(steps).map_err(as_mistake)?;
            return Ok(Symbol::Variable(Place::memory(part.address, part.ty.size().into())));
        }
        if let Some(value) = artifact.element(name, steps).map_err(as_mistake)? {
            return Ok(Symbol::Element(value));
        }
        // The runtime's constants must not hide the program's own.
        let number = artifact.constant(name).or_else(|| Some(artifact.symbol(name)?.value));
        number.map(Symbol::Number).ok_or_else(|| {
            let unknown = artifact.unknown_symbol(name);
            as_mistake(if unknown.help.is_some() {
                unknown
            } else {
                unknown.suggesting(name, self.cpu.names())
            })
        })
    }
}

impl Names<'_> {
    /// A Pascal routine's parameter, or its result, and how many bytes before it are passed nowhere.
    fn declared(&self, name: &str) -> Option<(&Parameter, usize)> {
        let Signature { parameters, result, .. } = self.signature?;
        let position =
            parameters.iter().chain(result).position(|it| it.name.eq_ignore_ascii_case(name));
        let position =
            position.or(name.eq_ignore_ascii_case("result").then_some(parameters.len()))?;
        let unused =
            parameters[..position].iter().flat_map(|it| &it.locations).filter(|it| it.is_none());
        Some((parameters.get(position).or(result.as_ref())?, unused.count()))
    }

    /// Where a Pascal routine has this parameter, or its result, which is also called by its own name.
    fn parameter(&self, name: &str) -> Option<Place> {
        let (parameter, unused) = self.declared(name)?;
        let mut unused = unused..;
        let bytes = parameter.locations.iter().map(|location| match location {
            Some(Location::Register(register)) => self.cpu.place(register),
            Some(Location::Memory(address)) => Some(Place::memory(*address, 1)),
            None => Place::unused(unused.next()?),
        });
        bytes.collect::<Option<Vec<_>>>().map(Place::joined)
    }
}
