//! The route for NES Pascal.

mod alone;
mod external;
mod meaning;
mod probed;

use camino::{Utf8Path, Utf8PathBuf};
use retro_pascal::{
    AssetFile, AssetKind, AssetList, Code, Compiled, Define, Input, Layouts, Options, ReadError,
};

pub use alone::{PascalFailure, PascalJob, PascalRom, compile_pascal};
pub(super) use meaning::{add_globals, find_collision_map};
pub(crate) use probed::probed;

use self::external::{External, Failure};
use super::{
    Builder, cartridge,
    describe::{Built, describe},
    generated,
    includes::SourceFile,
    linked::{self, Assembled, Job},
};
use crate::artifact::Tool;
use crate::{
    Diagnostic, Diagnostics, Language, Reader,
    manifest::{Pascal, Route},
    source,
};

/// The compiler's asset options: the paths of the files, and the mirroring.
#[derive(Debug, Clone, Default)]
pub struct PascalAssets {
    /// The path of each asset.
    pub files: AssetList<String>,
    /// How the pictures among them are cut up.
    pub layouts: Layouts,
    /// `horizontal`, which is the default, or `vertical`.
    pub mirroring: Option<String>,
}

impl Builder<'_> {
    pub(super) fn compile(&mut self, pascal: &Pascal) -> Result<Built, Diagnostics> {
        let input = self.input_of(pascal)?;
        let entry_points = generated::entry_points(self.program);
        let options = Options { entry_points, ..Options::default() };
        let (compiled, external, real_tools) = self.translate(pascal, &input, options)?;
        let assembled = link(&compiled, self.project.relative(&self.outputs.path("asm")))?;

        let mut built =
            describe(self.program.machine, Language::Pascal, assembled.bytes, assembled.info)?;
        meaning::add(&mut built.artifact, &compiled, &input.source);
        let compiler =
            Tool { name: "retro-pascal".into(), version: env!("CARGO_PKG_VERSION").into() };
        built.artifact.tools = [vec![compiler, linked::tool()], real_tools].concat();
        built.artifact.warnings = warnings(&compiled, &input).chain(assembled.warnings).collect();
        if let Some(external) = external {
            built.artifact.warnings.extend(external.warnings);
            external::describe_in(&mut built.artifact, external.info)?;
        }
        built.companions.extend(companions(compiled));
        Ok(built)
    }

    /// Also gives the external routines, and any real tools that assembled them.
    fn translate(
        &mut self,
        pascal: &Pascal,
        input: &Input,
        options: Options,
    ) -> Result<(Compiled, Option<Assembled>, Vec<Tool>), Diagnostics> {
        let job = pascal.external.as_ref().and_then(Route::assembly).map(|it| self.job(it));
        let (job, mut real_tools) = (job.transpose()?, Vec::new());
        let mut assemble = |job: &Job| match self.program.route.toolchain() {
            None => linked::assemble(job, self.reader),
            Some(toolchain) => {
                let made = self.run_toolchain(job).map_err(|error| toolchain.blame(error))?;
                real_tools = made.1;
                Ok(made.0)
            }
        };
        let external = job.map(|job| External { job, assemble: &mut assemble });
        // The compiler puts an asset's error at the top of the source. The manifest names the asset.
        let blame = |error: &retro_pascal::Diagnostic| match error.asset {
            Some((kind, position)) => {
                error.placed(&input.source).at(pascal.assets.of_kind(kind)[position].place())
            }
            None => error.placed(&input.source),
        };
        let (compiled, external) =
            external::compile(input, options, external).map_err(|failure| match failure {
                Failure::Pascal(errors) => Diagnostics(errors.iter().map(blame).collect()),
                Failure::Assembly(errors) => errors,
            })?;
        Ok((compiled, external, real_tools))
    }

    fn input_of(&mut self, pascal: &Pascal) -> Result<Input, Diagnostic> {
        let source = self.source_file(&pascal.source)?;
        let files = pascal.assets.map(|_, path| path.value.clone());
        let assets = PascalAssets { files, layouts: pascal.layouts.clone(), mirroring: None };
        let mut input = assets.read(&source, pascal.defines.clone(), "".as_ref(), self.reader);
        input.mirroring = pascal.mirroring.map(Ok);
        Ok(input)
    }
}

impl PascalAssets {
    /// The flags among the arguments of a command that runs some NES Pascal compiler.
    pub(super) fn from_arguments(arguments: &[String]) -> Self {
        let words: Vec<_> = arguments.iter().flat_map(|word| word.splitn(2, '=')).collect();
        let all = |flag: &str| -> Vec<String> {
            words.windows(2).filter(|pair| pair[0] == flag).map(|pair| pair[1].into()).collect()
        };
        Self {
            files: AssetList::from_fn(|kind| all(kind.flag())),
            layouts: Layouts::default(),
            mirroring: all("--mirroring").pop(),
        }
    }

    /// Reads what the source includes, and the assets from `folder`. The compiler judges those that cannot be read.
    pub(super) fn read(
        &self,
        source: &SourceFile,
        defines: Vec<(String, Define)>,
        folder: &Utf8Path,
        reader: &mut Reader,
    ) -> Input {
        let source = source::pascal::read(&source.path, &source.text, defines, reader);
        let read = |kind: AssetKind, name: &String| {
            let content = match kind.is_text() {
                true => reader.optional_text(folder.join(name)).map(|text| text.map(Vec::from)),
                false => reader.optional_bytes(folder.join(name)),
            };
            let content = content.map_err(|error| ReadError::Unreadable(error.message));
            AssetFile {
                name: name.clone(),
                content: content.and_then(|c| c.ok_or(ReadError::NotFound)),
            }
        };
        Input {
            source,
            assets: self.files.map(read),
            layouts: self.layouts.clone(),
            mirroring: self.mirroring.as_deref().map(str::parse),
        }
    }
}

/// The whole ROM. `path` is what messages and the listing call the assembly.
fn link(compiled: &Compiled, path: Utf8PathBuf) -> Result<Assembled, Diagnostic> {
    let config =
        SourceFile { path: path.with_extension("cfg"), text: compiled.linker_config.clone() };
    let source = SourceFile { path, text: compiled.assembly.clone() };
    let mut assembled = linked::assemble_generated(source, config).map_err(|error| {
        error
            .with_code(Code::CompilerFault.to_string())
            .with_help("this is a fault in the compiler; please report it")
    })?;
    cartridge::insert_chr(&mut assembled.bytes, &compiled.chr)?;
    Ok(assembled)
}

fn warnings(compiled: &Compiled, input: &Input) -> impl Iterator<Item = Diagnostic> {
    compiled.program.warnings.iter().map(|warning| warning.placed(&input.source))
}

fn companions(compiled: Compiled) -> [(&'static str, String); 3] {
    let assembly = compiled.assembly_with_chr();
    [("asm", assembly), ("cfg", compiled.linker_config), ("map", compiled.ram_map)]
}
