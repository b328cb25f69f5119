//! The one place where files are read and written.

use std::{
    fs,
    io::{self, Read, Write},
};

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use sha2::{Digest, Sha256};

use crate::Diagnostic;

/// The largest file that is read. The largest NES cartridges hold a quarter of this.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// A whole file, unless it is larger than [`MAX_FILE_BYTES`] or is no ordinary file.
pub fn read(path: &Utf8Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::IsADirectory, "it is not an ordinary file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        let message = format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    fs::File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Bytes as text, without a byte-order mark and with LF line ends. A byte that is not UTF-8, as
/// in an old Latin-1 comment, becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// SHA-256 in lower-case hex: the identity of everything that is recorded or cached.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Replaces a file in one step, so that no reader sees part of it, and creates missing folders.
pub fn write_atomic(path: &Utf8Path, bytes: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    replace(path, bytes.as_ref(), |_| Ok(()))
}

/// [`write_atomic`] for records, which cannot be made again: the bytes reach the disk first.
pub fn write_durable(path: &Utf8Path, bytes: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    replace(path, bytes.as_ref(), fs::File::sync_all)
}

fn replace(
    path: &Utf8Path,
    bytes: &[u8],
    flush: fn(&fs::File) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    let write = || -> io::Result<()> {
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(".".as_ref());
        // Unlike the default temporary file, this one gets the user's usual permissions.
        let create = || tempfile::Builder::new().make_in(folder, |new| fs::File::create_new(new));
        let mut file = create().or_else(|_| fs::create_dir_all(folder).and_then(|()| create()))?;
        file.as_file_mut().write_all(bytes)?;
        flush(file.as_file())?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|error| Diagnostic::error(format!("cannot write `{path}`: {error}")))
}

/// Removes a file if it is there.
pub fn remove(path: &Utf8Path) -> Result<(), Diagnostic> {
    match fs::remove_file(path) {
        Err(error) if !is_absence(&error) => {
            Err(Diagnostic::error(format!("cannot remove `{path}`: {error}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// One spelling for a path, the same on every system: forward slashes, and no `.` or needless `..`.
pub fn normalise(path: impl AsRef<Utf8Path>) -> Utf8PathBuf {
    let path = Utf8PathBuf::from(path.as_ref().as_str().replace('\\', "/"));
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (Utf8Component::CurDir, _) => {}
            (Utf8Component::ParentDir, Some(Utf8Component::Normal(_))) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.iter().collect::<Utf8PathBuf>().as_str().replace('\\', "/").into()
}
