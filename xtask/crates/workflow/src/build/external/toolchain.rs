//! The real pasmo, and ca65 with ld65, and what the real assemblers share.

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

use crate::artifact::Tool;
use crate::build::{
    Builder, declarations,
    describe::DebugInfo,
    includes::SourceFile,
    linked::{self, Assembled, Job},
    symbol_files::{labels, ld65},
    tokens::Dialect,
};
use crate::manifest::extension;
use crate::{Diagnostic, Severity, files};

/// Opens an argument that is for the linker, as it does for cl65.
const FOR_LD65: &str = "-Wl,";

pub(super) type Made = Result<(Assembled, Vec<Tool>), Diagnostic>;

/// A folder for one run's objects, so that two runs at once never share a file.
pub(super) struct Scratch {
    pub path: Utf8PathBuf,
    _folder: TempDir,
}

impl Builder<'_> {
    pub(in crate::build) fn run_toolchain(&mut self, job: &Job) -> Made {
        let scratch = Scratch::new(self.project.build_dir())?;
        // An argument can lead the tool to files that no scan of the source finds.
        let mut words = self.program.route.args().iter().flat_map(|word| word.split(['=', ',']));
        if words.any(|word| may_be_path(word, &job.root)) {
            self.reader.mark_incomplete();
        }
        let (mut real, tools) = match job.dialect {
            Dialect::Ca65 => return self.run_ca65(job, &scratch),
            Dialect::Sjasmplus => return self.run_sjasmplus(job, &scratch),
            Dialect::Pasmo => self.run_pasmo(job, &scratch)?,
        };
        // pasmo writes no line or cycle records. Where the linked assembler makes the very same
        // bytes, its records describe them.
        if let Ok(twin) = linked::assemble(job, self.reader)
            && (twin.origin, &twin.bytes) == (real.origin, &real.bytes)
        {
            let symbols = std::mem::replace(&mut real.info, twin.info).symbols;
            real.info.symbols.add_missing(symbols);
            let warn = |hazard| Diagnostic { severity: Severity::Warning, ..hazard };
            real.warnings.extend(twin.hazards.into_iter().map(warn));
        }
        Ok((real, tools))
    }

    fn run_pasmo(&mut self, job: &Job, scratch: &Scratch) -> Made {
        let pasmo = self.find_tool("pasmo")?;
        let (folders, sources) = self.scan(vec![job.source.clone()], job.dialect)?;
        let mut arguments = [self.program.route.args(), &flagged("-I", &folders)].concat();
        let mut source = operand(&job.source.path);
        // Not every release of pasmo takes a value with `--equ`.
        if !job.defines.is_empty() {
            let equates = job.defines.iter().map(|(name, value)| format!("{name} equ {value}\n"));
            let text = format!("{} include \"{source}\"\n", equates.collect::<String>());
            source = scratch.write("defines.asm", &text)?;
        }
        // The MSX header is the simplest that holds the origin and the operand of `end`.
        arguments.extend(["--msx".into(), source, scratch.file("code"), scratch.file("sym")]);
        let said = pasmo.run(&arguments)?;
        let file = scratch.read("code")?;
        let Some((&[_, low, high, _, _, start_low, start_high], bytes)) = file.split_first_chunk()
        else {
            return Err(Diagnostic::error("pasmo wrote no code"));
        };
        let mut real = assembled(bytes.into(), scratch.labels(&sources)?, &said);
        real.origin = u16::from_le_bytes([low, high]);
        real.start = Some(u16::from_le_bytes([start_low, start_high])).filter(|start| *start != 0);
        Ok((real, vec![pasmo.identify()]))
    }

    fn run_ca65(&mut self, job: &Job, scratch: &Scratch) -> Made {
        let (ca65, ld65) = (self.find_tool("ca65")?, self.find_tool("ld65")?);
        let mut sources = vec![job.source.clone()];
        let mut objects = vec![scratch.file("0.o")];
        for path in self.program.route.objects() {
            if ["o", "lib", "a"].contains(&extension(path).as_str()) {
                // ld65 looks for a bare name in folders of its own, and says if it is in none.
                let is_bare = files::normalise(&path.value).components().count() == 1;
                match is_bare && !job.root.join(&path.value).exists() {
                    true => self.reader.mark_incomplete(),
                    false => _ = self.bytes(path)?,
                }
                objects.push(operand(path.as_ref()));
            } else {
                objects.push(scratch.file(&format!("{}.o", sources.len())));
                sources.push(self.source_file(path)?);
            }
        }
        let (folders, _) = self.scan(sources.clone(), job.dialect)?;
        let defines: Vec<_> = job.defines.iter().map(|(name, to)| format!("{name}={to}")).collect();
        let (for_ld65, for_ca65): (Vec<_>, Vec<_>) =
            self.program.route.args().iter().cloned().partition(|word| word.starts_with(FOR_LD65));
        let for_ld65 = for_ld65.iter().flat_map(|word| word[FOR_LD65.len()..].split(','));
        let for_ld65: Vec<_> = for_ld65.map(String::from).collect();
        let options = [
            for_ca65,
            flagged("-I", &folders),
            flagged("--bin-include-dir", &folders),
            flagged("-D", &defines),
        ];
        let mut said = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            let object = scratch.file(&format!("{index}.o"));
            let rest = ["-g".into(), "-o".into(), object, operand(&source.path)];
            said.push(ca65.run(&[&options.concat()[..], &rest].concat())?);
        }
        let config = match &job.linker_config {
            Some(SourceFile { path, .. }) if job.root.join(path).exists() => operand(path),
            built_in => {
                scratch.write("nrom.cfg", built_in.as_ref().map_or("", |file| &file.text))?
            }
        };
        let outputs = ["-o".into(), scratch.file("nes"), "--dbgfile".into(), scratch.file("dbg")];
        // ld65 takes one configuration, and a target such as `-t nes` brings its own.
        let has_config =
            for_ld65.iter().any(|word| ["-t", "--target", "-C", "--config"].contains(&&**word));
        let config = if has_config { vec![] } else { vec!["-C".into(), config] };
        said.push(ld65.run(&[&config[..], &for_ld65, &outputs, &objects].concat())?);

        let image = scratch.read("nes")?;
        let debug = SourceFile { path: "ld65's debug file".into(), text: scratch.text("dbg")? };
        let ours = self.project.relative(&self.outputs.includes());
        let mut info =
            ld65::read_debug(&debug, &image, |name| self.listed_source(name, "".as_ref()))?;
        for file in &mut info.files {
            file.path = file.path.strip_prefix(&ours).unwrap_or(&file.path).to_owned();
        }
        said.retain(|text| !text.is_empty());
        Ok((assembled(image, info, &said.join("\n")), vec![ca65.identify(), ld65.identify()]))
    }
}

pub(super) fn assembled(bytes: Vec<u8>, info: DebugInfo, said: &str) -> Assembled {
    let warnings = (!said.is_empty()).then(|| Diagnostic::warning(said)).into_iter().collect();
    Assembled { bytes, origin: 0, start: None, info, warnings, hazards: Vec::new(), saved: None }
}

/// Also with a one-letter option before it, as in `-Iinclude`. A library may be in the tool's folders.
fn may_be_path(word: &str, root: &Utf8Path) -> bool {
    let path = if word.starts_with('-') { word.get(2..).unwrap_or("") } else { word };
    !path.is_empty() && (root.join(path).exists() || extension(path) == "lib")
}

fn flagged(flag: &str, values: &[impl ToString]) -> Vec<String> {
    values.iter().flat_map(|value| [flag.to_owned(), value.to_string()]).collect()
}

/// A path that no tool takes for an option.
pub(super) fn operand(path: &Utf8Path) -> String {
    if path.as_str().starts_with(['-', '@']) { format!("./{path}") } else { path.to_string() }
}

impl Scratch {
    fn new(build_dir: &Utf8Path) -> Result<Self, Diagnostic> {
        let folder = std::fs::create_dir_all(build_dir).and_then(|()| TempDir::new_in(build_dir));
        let folder = folder.map_err(|error| {
            Diagnostic::error(format!("cannot write in `{build_dir}`: {error}"))
        })?;
        Ok(Self { path: folder.path().to_string_lossy().as_ref().into(), _folder: folder })
    }

    pub fn file(&self, name: &str) -> String {
        self.path.join(name).into_string()
    }

    pub fn write(&self, name: &str, text: &str) -> Result<String, Diagnostic> {
        files::write_atomic(&self.path.join(name), text).map(|()| self.file(name))
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, Diagnostic> {
        files::read(&self.path.join(name)).map_err(|error| {
            Diagnostic::error(format!("cannot read the tool's {name} file: {error}"))
        })
    }

    pub fn text(&self, name: &str) -> Result<String, Diagnostic> {
        Ok(files::decode(&self.read(name)?))
    }

    pub fn labels(&self, sources: &[SourceFile]) -> Result<DebugInfo, Diagnostic> {
        let file = SourceFile { path: "the symbol file".into(), text: self.text("sym")? };
        let mut symbols = labels::read(&file, None);
        declarations::from_text(&mut symbols, sources);
        Ok(DebugInfo { symbols, ..DebugInfo::default() })
    }
}
