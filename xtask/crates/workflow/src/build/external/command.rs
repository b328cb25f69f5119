//! The route for any command that writes an image.

use std::fs::{self, File};

use crate::build::{Builder, describe::Built};
use crate::{Diagnostic, Diagnostics, InputKind, Located, files};

impl Builder<'_> {
    pub(in crate::build) fn run_command(
        &mut self,
        command: &Located<Vec<String>>,
        output: &Located<String>,
    ) -> Result<Built, Diagnostics> {
        let tool = self.find_tool(&command[0]).map_err(|error| command.blame(error))?;
        for (name, text) in retro_framework::FILES {
            self.outputs.write_include(&format!("framework/{name}"), text)?;
        }
        let _turn = self.take_turn()?;
        // Before the command runs, so that an edit made meanwhile shows as a change next time.
        self.read_inputs(command, output)?;
        tool.run(&command[1..]).map_err(|error| command.blame(error))?;
        let image = self.reader.watch(output.as_ref()).map_err(|error| output.blame(error))?;
        let unwritten = || output.error(format!("`{}` did not write `{output}`", command[0]));
        let mut built = self.describe_image(output, image.ok_or_else(unwritten)?)?;
        built.artifact.tools = vec![tool.identify()];
        Ok(built)
    }

    /// Commands run one at a time, across processes too: two `make`s in one folder clash.
    fn take_turn(&self) -> Result<File, Diagnostic> {
        let folder = self.project.build_dir();
        let lock = || {
            fs::create_dir_all(folder)?;
            let file = File::create(folder.join(".lock"))?;
            file.lock().map(|()| file)
        };
        lock().map_err(|error| Diagnostic::error(format!("cannot lock `{folder}`: {error}")))
    }

    fn read_inputs(
        &mut self,
        command: &[String],
        output: &Located<String>,
    ) -> Result<(), Diagnostic> {
        let program = self.program;
        if program.inputs.is_empty() {
            self.reader.mark_incomplete();
        }
        for include in &self.includes.generated {
            self.reader.note(include.name.as_ref(), InputKind::Generated, include.text.as_bytes());
        }
        let written = program.symbols.iter().chain([output]).map(|path| files::normalise(&**path));
        let mut ignored: Vec<_> = written.collect();
        // The script that the command runs is the input that is easiest to forget.
        let makefiles = ["GNUmakefile", "makefile", "Makefile"].into_iter();
        let makefiles = makefiles.filter(|_| command[0].ends_with("make"));
        for path in command[1..].iter().map(String::as_str).chain(makefiles).map(files::normalise) {
            if !ignored.contains(&path) && self.project.root().join(&path).is_file() {
                _ = self.reader.watch(&path);
            }
        }
        ignored.extend(["build".into(), "verification".into()]);
        for pattern in &program.inputs {
            let paths =
                self.reader.glob(pattern, &ignored).map_err(|error| pattern.blame(error))?;
            if paths.is_empty() {
                return Err(pattern.error(format!("no file matches `{pattern}`")));
            }
            for path in paths {
                let bytes = self.bytes(&pattern.with(path.to_string()))?;
                if str::from_utf8(&bytes).is_ok_and(|text| !text.contains('\0')) {
                    self.reader.note(&path, InputKind::Text, files::decode(&bytes).as_bytes());
                }
            }
        }
        // Its identity is that of its text, however a pattern has just read it.
        program.source.iter().try_for_each(|source| self.text(source).map(drop))
    }
}
