//! From a manifest's text to its model, with every mistake that shows on the way.

use std::mem::take;

use camino::Utf8Path;
use retro_machines::{Capability, Cpu, Medium};
use retro_pascal::{AssetList, Layouts, Mirroring};

use super::{
    Assembly, Command, Language, Machine, Pascal, Program, Route, Target, Toolchain, check_name,
    checks, extension, raw,
};
use crate::{Diagnostic, Diagnostics, Located, Place, files, parse_toml};

impl Target {
    pub(crate) fn parse(root: &Utf8Path, path: &Utf8Path, text: &str) -> Result<Self, Diagnostics> {
        let raw::Target { machine, rom, baselines, budget, tolerance, cases, program: entries } =
            parse_toml(path, text)?;
        let (name, path) = (path.file_stem().unwrap_or_default().to_owned(), path.to_owned());
        let mut found = Vec::new();
        found.extend(check_name(&name).err().map(|error| error.at(Place::file(&path))));
        for name in baselines.iter().chain(entries.iter().map(|entry| &entry.name)) {
            found.extend(check_name(name).err().map(|error| name.blame(error)));
        }
        if let (Some(rom), None) = (&rom, machine.system_rom) {
            let title = machine.title;
            found.push(rom.error(format!("`rom` is for the Spectrum; {title} has no system ROM")));
        }
        let programs = Vec::new();
        let mut target =
            Self { name, path, machine, rom, baselines, budget, tolerance, cases, programs };
        for (identity, entry) in identities(&entries, text).into_iter().zip(entries) {
            target.programs.push(entry.value.parse(root, &target, identity, &mut found));
        }
        found.extend(checks::mistakes(&target));
        Diagnostics::check(found).map(|()| target)
    }
}

impl raw::Program {
    /// If it adds to `found`, the program is good only for finding further mistakes.
    fn parse(
        mut self,
        root: &Utf8Path,
        target: &Target,
        identity: String,
        found: &mut Vec<Diagnostic>,
    ) -> Program {
        let language = Language::of(self.source.as_ref(), root);
        found.extend(self.file_mistakes(target, language));
        let wrong_values = self.value_mistakes(target.machine);
        let route = self.take_route(target.machine, language);
        found.extend(self.unused_keys().chain(wrong_values));
        Program {
            label: self.name.to_string(),
            name: self.name,
            target: target.name.clone(),
            machine: target.machine,
            identity,
            route,
            run: self.run,
            always: self.always,
            routine: self.routine,
            cases: self.cases,
            meant_to_fail: self.meant_to_fail,
            same_payload_as: self.same_payload_as,
            allow: self.allow,
            budget: self.budget,
            tolerance: self.tolerance,
            idle: self.idle,
        }
    }

    /// Takes the keys that the route uses, and leaves the rest.
    fn take_route(&mut self, machine: Machine, language: Language) -> Route {
        let runs_a_tool = self.command.is_some() || self.toolchain.is_some();
        let seconds = self.timeout_seconds.take_if(|_| runs_a_tool);
        let timeout_seconds = seconds.map_or(Route::DEFAULT_TIMEOUT_SECONDS, |it| it.value);
        if let Some(words) = self.command.take() {
            return Route::Command(Command {
                words,
                source: self.source.take(),
                language,
                output: self.output.take().unwrap_or_default(),
                inputs: take(&mut self.inputs),
                symbols: take(&mut self.symbols),
                timeout_seconds,
            });
        }
        let source = self.source.take().unwrap_or_default();
        match language {
            Language::Image => Route::Image { source, symbols: take(&mut self.symbols) },
            Language::Basic => {
                Route::Basic { source, include_paths: take(&mut self.include_paths) }
            }
            Language::Pascal => {
                let external = self.external.take().map(|source| {
                    let assembly = Assembly {
                        source,
                        syntax: None,
                        include_paths: take(&mut self.include_paths),
                        defines: self.defines.clone(),
                        linker_config: None,
                        chr: None,
                        mirroring: None,
                    };
                    self.take_assembler(assembly, timeout_seconds)
                });
                Route::Pascal(Box::new(Pascal { external, ..self.take_pascal(source) }))
            }
            Language::Assembly => {
                let is_cartridge = machine.medium == Medium::Cartridge;
                let assembly = Assembly {
                    source,
                    syntax: self.syntax.take().as_deref().or(self.toolchain.as_deref()).copied(),
                    include_paths: take(&mut self.include_paths),
                    defines: take(&mut self.defines),
                    linker_config: self.linker_config.take_if(|_| is_cartridge),
                    chr: self.chr.take_if(|_| is_cartridge),
                    mirroring: if is_cartridge { self.take_mirroring() } else { None },
                };
                self.take_assembler(assembly, timeout_seconds)
            }
        }
    }

    fn take_assembler(&mut self, assembly: Assembly, timeout_seconds: u32) -> Route {
        let Some(toolchain) = self.toolchain.take() else { return Route::Linked(assembly) };
        let is_ca65 = *toolchain == Toolchain::Ca65;
        let objects = if is_ca65 { take(&mut self.objects) } else { Vec::new() };
        let args = self.args.take().map(|args| args.value).unwrap_or_default();
        Route::Toolchain { assembly, toolchain, args, objects, timeout_seconds }
    }

    fn take_pascal(&mut self, source: Located<String>) -> Pascal {
        let mut layouts = Layouts::default();
        let sprites = take(&mut self.sprites).into_iter().map(|sheet| {
            let (file, layout) = sheet.value.clone().into_parts();
            layouts.sheets.push(layout);
            sheet.with(file)
        });
        let sprites = sprites.collect();
        let font = self.font.take().map(|font| {
            let (file, characters) = font.value.clone().into_parts();
            layouts.font_characters = characters;
            font.with(file)
        });
        let assets = AssetList {
            chr: self.chr.take(),
            nametable: self.nametable.take(),
            nametable_tiles: self.nametable_tiles.take(),
            nametable_attributes: self.nametable_attributes.take(),
            collision_map: self.collision_map.take(),
            metasprites: take(&mut self.metasprites),
            sprite_chr: self.sprite_chr.take(),
            screens: take(&mut self.screens),
            levels: take(&mut self.levels),
            blocks: self.blocks.take(),
            status_bar: self.status_bar.take(),
            font,
            sprites,
        };
        let defines = take(&mut self.defines).into_iter().map(|(name, to)| (name.value, to.into()));
        let (defines, mirroring) =
            (defines.collect(), self.take_mirroring().map(|mode| mode.value));
        Pascal { source, external: None, assets, defines, layouts, mirroring }
    }

    /// `value_mistakes` reports one that does not parse.
    fn take_mirroring(&mut self) -> Option<Located<Mirroring>> {
        self.mirroring.take().and_then(|mode| Some(mode.with(mode.parse().ok()?)))
    }

    /// A key that no route took is a mistake: the user thinks that it has an effect.
    fn unused_keys(&self) -> impl Iterator<Item = Diagnostic> {
        let assembly = "an assembly `source`";
        let nes = "a NES Pascal or NES assembly `source`";
        let pascal = "a NES Pascal `source` with no `command`";
        let keys = [
            ("toolchain", at(&self.toolchain), "an assembly `source` or `external`"),
            ("syntax", at(&self.syntax), assembly),
            ("defines", at(self.defines.keys()), "an assembly or NES Pascal `source`"),
            ("include_paths", at(&self.include_paths), "assembly and BASIC"),
            ("linker_config", at(&self.linker_config), "NES assembly"),
            ("objects", at(&self.objects), "`toolchain = \"ca65\"`"),
            ("args", at(&self.args), "a `toolchain`"),
            ("chr", at(&self.chr), nes),
            ("mirroring", at(&self.mirroring), nes),
            ("nametable", at(&self.nametable), pascal),
            ("nametable_tiles", at(&self.nametable_tiles), pascal),
            ("nametable_attributes", at(&self.nametable_attributes), pascal),
            ("metasprites", at(&self.metasprites), pascal),
            ("collision_map", at(&self.collision_map), pascal),
            ("external", at(&self.external), pascal),
            ("sprite_chr", at(&self.sprite_chr), pascal),
            ("screens", at(&self.screens), pascal),
            ("levels", at(&self.levels), pascal),
            ("blocks", at(&self.blocks), pascal),
            ("status_bar", at(&self.status_bar), pascal),
            ("font", at(&self.font), pascal),
            ("sprites", at(&self.sprites), pascal),
            ("output", at(&self.output), "a `command`"),
            ("inputs", at(&self.inputs), "a `command`"),
            ("symbols", at(&self.symbols), "a `command` or a ready image"),
            ("timeout_seconds", at(&self.timeout_seconds), "a `command` or a `toolchain`"),
        ];
        keys.into_iter()
            .filter_map(|(key, at, users)| Some(at?.error(format!("`{key}` is only for {users}"))))
    }

    fn file_mistakes(&self, target: &Target, language: Language) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        let images = target.machine.images;
        let image = target.machine.extension();
        match (&self.command, &self.output) {
            (Some(command), _) if command.is_empty() => {
                found.push(command.error("`command` names no program"));
            }
            (Some(command), None) => {
                found.push(
                    command.error(format!("`command` needs `output`: the .{image} it writes")),
                );
            }
            (Some(_), Some(output)) if !images.contains(&extension(output).as_str()) => {
                let kinds = images.join(" or .");
                found.push(output.error(format!("`output` has to be a .{kinds} file")));
            }
            (None, _) if self.source.is_none() => {
                found
                    .push(self.name.error(format!("`{}` has no `source` or `command`", self.name)));
            }
            _ => {}
        }
        let ours = format!("build/{}/{}.", target.name, self.name).to_lowercase();
        let symbols = self.symbols.iter().filter(|_| self.command.is_none());
        for path in self.source.iter().chain(&self.linker_config).chain(symbols) {
            if files::normalise(&path.value).as_str().to_lowercase().starts_with(&ours) {
                let error = path.error(format!("building `{}` would replace `{path}`", self.name));
                found.push(error.with_help("move the file, or rename the program"));
            }
        }
        if let Some(source) = &self.source {
            if source.trim().is_empty() {
                found.push(source.error("`source` is empty"));
            }
            let takes_it = |machine: &Machine| match language {
                Language::Assembly => true,
                Language::Basic => machine.has(Capability::Basic),
                Language::Pascal => machine.has(Capability::TileVideo),
                Language::Image => machine.images.contains(&extension(source).as_str()),
            };
            if let Some(needed) =
                Machine::all().find(takes_it).filter(|_| !takes_it(&target.machine))
            {
                let message = format!("`{source}` is for `{needed}`, not `{}`", target.machine);
                found.push(source.error(message));
            }
        }
        found
    }

    fn value_mistakes(&self, machine: Machine) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        if let Some(toolchain) = &self.toolchain
            && toolchain.cpu() != machine.cpu
        {
            let name = crate::forms::serde_name(toolchain);
            found.push(toolchain.error(format!("the toolchain `{name}` is not for `{machine}`")));
        }
        if let Some(syntax) = &self.syntax {
            if syntax.cpu() != machine.cpu {
                found.push(syntax.error(format!("this syntax is not for `{machine}`")));
            } else if self.toolchain.as_ref().is_some_and(|real| real.value != syntax.value) {
                found.push(syntax.error("this is not the syntax of the `toolchain`"));
            }
        }
        for (name, value) in &self.defines {
            if machine.cpu == Cpu::Z80 && !(-0x8000..=0xFFFF).contains(&value.value()) {
                found.push(name.error(format!("the value of `{name}` does not fit in 16 bits")));
            }
            let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !plain || !name.starts_with(|c: char| !c.is_ascii_digit()) {
                let shown = name.escape_debug();
                found.push(name.error(format!("`{shown}` is not a name that a source can use")));
            }
        }
        if let Some(mode) = &self.mirroring
            && let Err(unknown) = mode.parse::<Mirroring>()
        {
            let error = mode.error(unknown.to_string());
            found.push(error.with_help("expected `horizontal` or `vertical`"));
        }
        if let Some(seconds) = self.timeout_seconds.as_ref().filter(|seconds| seconds.value == 0) {
            found.push(seconds.error("`timeout_seconds` has to be at least 1"));
        }
        found
    }
}

/// Where a key's first value is, if the key was given.
fn at<'a, T: 'a>(values: impl IntoIterator<Item = &'a Located<T>>) -> Option<Located<()>> {
    values.into_iter().next().map(|value| value.with(()))
}

/// Hashes each program's own stretch of the manifest with the part that all of them share, so
/// that editing one program leaves the cached results of those above it alone.
fn identities(programs: &[Located<raw::Program>], text: &str) -> Vec<String> {
    let mut starts: Vec<_> = programs.iter().map(|program| program.span().start).collect();
    starts.push(text.len());
    let entries = &text[starts[0]..];
    let mut headers = entries.lines().map(str::trim_start).filter(|line| line.starts_with('['));
    let only_programs = entries.starts_with("[[")
        && headers.all(|header| header.trim_start_matches('[').starts_with("program"));
    let shared = files::sha256(if only_programs { &text[..starts[0]] } else { text });
    // Results quote line numbers, so those count too.
    let mut line = 0;
    let identity = |bounds: &[usize]| {
        let entry = &text[bounds[0]..bounds[1]];
        let identity = files::sha256(format!("{shared} {line} {entry}"));
        line += entry.matches('\n').count();
        identity
    };
    starts.windows(2).map(identity).collect()
}
