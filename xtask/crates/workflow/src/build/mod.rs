//! From a program's manifest entry to its artifact.

mod assembly;
mod banks;
mod basic;
mod basic_loader;
mod cartridge;
mod debug_info;
mod declarations;
mod describe;
mod enumerations;
mod extents;
mod external;
mod fill;
mod generated;
pub(crate) mod linked;
mod listing;
mod loose_variables;
mod outputs;
mod pascal;
mod savetap;
mod structs;
mod symbol_files;
mod tape;
#[cfg(test)]
mod tests;

pub(crate) use declarations::declares_data;
pub(crate) use pascal::probed;
pub use pascal::{PascalAssets, PascalFailure, PascalJob, PascalRom, compile_pascal};

use crate::source::{
    includes::{self, Includes},
    tokens,
};
use crate::{
    Artifact, Diagnostic, Diagnostics, Located, Program, Project, Reader, cache::Slot, files,
    manifest::Route,
};
use describe::Built;
use outputs::Outputs;

/// Builds a program and writes its outputs, unless nothing has changed since it was last built.
/// A failure leaves none of the program's outputs, old or new.
pub fn build(project: &Project, program: &Program) -> Result<Artifact, Diagnostics> {
    let slot = Slot::new(project, program, "build", "");
    if let Some(artifact) = slot.get() {
        return Ok(Artifact { cached: true, ..artifact });
    }
    let outputs = Outputs::of(project, program);
    // Before building, so that not even a build that is killed leaves an old image looking new.
    outputs.remove()?;
    let mut reader = project.reader();
    let built = Builder::new(project, program, &outputs, &mut reader)?.run();
    let mut artifact = built.map_err(|errors| {
        let place = program.route.source().unwrap_or(&program.name);
        let errors = errors.0.into_iter().map(|error| place.blame(error));
        Diagnostics(errors.chain(outputs.retire_unlisted_image(&reader)).collect())
    })?;
    // What was in the way is no part of the result, and has to be looked at again next time.
    match outputs.into_warnings() {
        warnings if warnings.is_empty() => slot.put(&artifact.dependencies, &artifact),
        warnings => artifact.warnings.extend(warnings),
    }
    Ok(artifact)
}

/// One build in progress. Each route adds its methods in its own module.
struct Builder<'a> {
    project: &'a Project,
    program: &'a Program,
    outputs: &'a Outputs<'a>,
    includes: Includes,
    reader: &'a mut Reader,
}

impl<'a> Builder<'a> {
    fn new(
        project: &'a Project,
        program: &'a Program,
        outputs: &'a Outputs<'a>,
        reader: &'a mut Reader,
    ) -> Result<Self, Diagnostic> {
        let includes = Includes::of(program, generated::generated_includes(project, program)?);
        Ok(Self { project, program, outputs, includes, reader })
    }

    fn run(mut self) -> Result<Artifact, Diagnostics> {
        for include in &self.includes.generated {
            self.outputs.write_include(&include.name, &include.text)?;
        }
        let mut built = self.take_route()?;
        self.outputs.write(&built, self.reader)?;

        let artifact = &mut built.artifact;
        artifact.path = self.project.relative(&self.outputs.path(&artifact.format));
        artifact.inputs = self.reader.inputs();
        artifact.dependencies = self.reader.dependencies().clone();
        let source = self.program.route.source().map(|path| files::normalise(&**path));
        let source = artifact.inputs.iter().find(|input| Some(&input.path) == source.as_ref());
        artifact.source_sha256 = source.map(|input| input.sha256.clone());
        Ok(built.artifact)
    }

    fn take_route(&mut self) -> Result<Built, Diagnostics> {
        match &self.program.route {
            Route::Linked(assembly) => self.assemble(assembly, None),
            Route::Toolchain { assembly, toolchain, .. } => {
                self.assemble(assembly, Some(toolchain))
            }
            Route::Basic { source, .. } => self.tokenise(source),
            Route::Pascal(pascal) => self.compile(pascal),
            Route::Command(command) => self.run_command(command),
            Route::Image { source, symbols } => self.adopt(source, symbols),
        }
    }

    /// A text file that the manifest names.
    fn text(&mut self, path: &Located<String>) -> Result<String, Diagnostic> {
        self.reader.text(&path.value).map_err(|error| path.blame(error))
    }

    fn bytes(&mut self, path: &Located<String>) -> Result<Vec<u8>, Diagnostic> {
        self.reader.bytes(&path.value).map_err(|error| path.blame(error))
    }
}
