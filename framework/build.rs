//! Lists the guest files, so that adding a routine needs no change to any Rust.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    let root = env::current_dir()?;
    let mut entries = Vec::new();
    for machine in ["nes", "spectrum"] {
        println!("cargo::rerun-if-changed={machine}");
        collect(&root, machine, &mut entries)?;
    }
    entries.sort();
    let list = format!(
        "/// Every guest file: its path inside `framework/`, and its text.\n\
         pub static FILES: &[(&str, &str)] = &[{}];",
        entries.concat()
    );
    let out = env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("cargo sets OUT_DIR"))?;
    fs::write(Path::new(&out).join("files.rs"), list)
}

fn collect(root: &Path, folder: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let name = format!("{folder}/{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            collect(root, &name, entries)?;
        } else {
            entries.push(format!("({name:?}, include_str!({:?})),", entry.path()));
        }
    }
    Ok(())
}
