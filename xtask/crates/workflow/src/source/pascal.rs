//! Reading a Pascal program with the files that it includes.

use camino::Utf8Path;
use retro_pascal::{Define, Source};

use super::includes::folder_of;
use crate::{Reader, files};

/// As in Free Pascal, a file is looked for beside the one that names it and then beside the main
/// one, and its `.inc` may be left out.
pub(crate) fn read(
    main: &Utf8Path,
    text: &str,
    defines: Vec<(String, Define)>,
    reader: &mut Reader,
) -> Source {
    Source::assembled(main.as_str(), text, defines, &mut |from, request| {
        let paths = [from.as_ref(), main].map(|it| files::normalise(folder_of(it).join(request)));
        let bare = paths.iter().filter(|path| path.extension().is_none());
        for path in bare.map(|path| path.with_extension("inc")).chain(paths.clone()) {
            if let Some(text) = reader.optional_text(&path).map_err(|error| error.message)? {
                return Ok((path.into(), text));
            }
        }
        let error = reader.not_found(&paths[0]);
        Err([error.message].into_iter().chain(error.help).collect::<Vec<_>>().join("; "))
    })
}
