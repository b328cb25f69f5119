//! `{$I}`, `{$IFDEF}` and their kin, which decide what the text is before it is split into tokens.

use rustc_hash::FxHashSet;

use super::{Define, File, Include, Mistake, Piece, Source, Span, decode_text};
use crate::Code;

/// The largest program, in bytes, with all that it includes.
pub const MAX_SOURCE_BYTES: usize = 2 << 20;
const MAX_INCLUSIONS: usize = 1000;

pub(super) fn obey(main: File, defines: Vec<(String, Define)>, include: &mut Include) -> Source {
    let given = defines.iter().filter(|(_, value)| *value != Define::Flag(false));
    let mut reader = Reader {
        defined: given.map(|(name, _)| name.to_ascii_lowercase()).collect(),
        source: Source { defines, ..Source::default() },
        include,
        open_files: Vec::new(),
        conditions: Vec::new(),
    };
    let mistake = reader.file(main).err();
    let Source { whole, .. } = &mut reader.source;
    *whole = File::new(String::new(), std::mem::take(&mut whole.text));
    Source { mistake, ..reader.source }
}

/// The marks that open and close the comment that `text` starts with, if it starts with one.
pub fn comment_at(text: &str) -> Option<(&'static str, &'static str)> {
    [("{", "}"), ("(*", "*)")].into_iter().find(|(open, _)| text.starts_with(open))
}

struct Reader<'a, 'b> {
    source: Source,
    include: &'a mut Include<'b>,
    /// In lower case.
    defined: FxHashSet<String>,
    /// The names of the file being read, and of those that led to it.
    open_files: Vec<String>,
    /// The conditionals that are open in the file being read, the outermost first.
    conditions: Vec<Condition>,
}

struct Condition {
    span: Span,
    /// Whether the text round it counts.
    is_reached: bool,
    /// Whether the text in its present branch counts.
    is_taken: bool,
    has_else: bool,
}

impl Reader<'_, '_> {
    fn file(&mut self, file: File) -> Result<(), Mistake> {
        let (index, text) = (self.source.files.len(), file.text.clone());
        self.open_files.push(file.name.clone());
        self.source.files.push(file);
        let outer = std::mem::take(&mut self.conditions);
        self.start_piece(index, 0);
        let (mut copied, mut at) = (0, 0);
        while let Some(found) = text[at..].find(['{', '(', '/', '\'']) {
            let start = at + found;
            let rest = &text[start..];
            let Some((open, close)) = comment_at(rest) else {
                at = start + length_without_comments(rest);
                continue;
            };
            let Some((inside, after)) = rest[open.len()..].split_once(close) else {
                self.copy(&text[copied..start]);
                let span = self.copy(open);
                copied = start + open.len();
                // In the main file it hides no other file's text, so the lexer can go on from it.
                if index == 0 {
                    break;
                }
                let message = format!("this comment has no closing `{close}`");
                return Err(Mistake {
                    code: Code::BadToken,
                    span,
                    message,
                    fix: "close the comment",
                });
            };
            at = text.len() - after.len();
            if let Some(directive) = inside.strip_prefix('$') {
                self.copy(&text[copied..start]);
                let span = self.copy(&text[start..at]);
                copied = at;
                if let Some(included) = self.directive(directive, span)? {
                    self.file(included)?;
                    self.start_piece(index, at);
                }
            }
        }
        self.copy(&text[copied..]);
        self.open_files.pop();
        match std::mem::replace(&mut self.conditions, outer).pop() {
            Some(open) => {
                refuse(open.span, "this has no `{$ENDIF}`".into(), "add one in the same file")
            }
            None => Ok(()),
        }
    }

    fn start_piece(&mut self, file: usize, offset: usize) {
        let Source { whole, pieces, .. } = &mut self.source;
        whole.text.extend(pieces.first().and(Some('\n')));
        pieces.push(Piece { start: whole.text.len(), file, offset });
    }

    /// Adds to the whole text.
    fn copy(&mut self, text: &str) -> Span {
        let start = self.source.whole.text.len();
        self.source.whole.text.push_str(text);
        let end = start + text.len();
        if !self.is_active() {
            self.source.skipped.push(start..end);
        }
        Span { start: start as u32, end: end as u32 }
    }

    fn is_active(&self) -> bool {
        self.conditions.last().is_none_or(|condition| condition.is_taken)
    }

    /// Obeys what follows a `{$`. Gives the file that it includes, if any.
    fn directive(&mut self, text: &str, span: Span) -> Result<Option<File>, Mistake> {
        let (word, argument) = split_name(text);
        let key = word.to_ascii_lowercase();
        let is_reached = self.is_active();
        match key.as_str() {
            "ifdef" | "ifndef" if is_reached => {
                let is_taken =
                    self.defined.contains(&only_name(word, argument, span)?) == (key == "ifdef");
                self.conditions.push(Condition { span, is_reached, is_taken, has_else: false });
            }
            // Text that is left out may be meant for another compiler.
            "ifdef" | "ifndef" | "if" | "ifopt" if !is_reached => {
                self.conditions.push(Condition {
                    span,
                    is_reached,
                    is_taken: false,
                    has_else: false,
                });
            }
            "else" => match self.conditions.last_mut() {
                Some(open) if !open.has_else => {
                    (open.is_taken, open.has_else) = (open.is_reached && !open.is_taken, true);
                }
                _ => return unopened(word, span),
            },
            "endif" => {
                return self.conditions.pop().map_or_else(|| unopened(word, span), |_| Ok(None));
            }
            "ifend" if self.conditions.pop_if(|open| !open.is_reached).is_some() => {}
            // Passing over one that belongs to a condition of ours would take the wrong branch.
            "elseif" if self.conditions.last().is_some_and(|open| open.is_reached) => {
                return unknown(word, span);
            }
            _ if !is_reached => {}
            "define" => _ = self.defined.insert(only_name(word, argument, span)?),
            "undef" => _ = self.defined.remove(&only_name(word, argument, span)?),
            "i" | "include" if !matches!(argument, "+" | "-") => {
                return self.included(argument.trim(), span).map(Some);
            }
            _ => return unknown(text.split_whitespace().next().unwrap_or_default(), span),
        }
        Ok(None)
    }

    fn included(&mut self, path: &str, span: Span) -> Result<File, Mistake> {
        let path = path.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')).unwrap_or(path);
        let fail = |code, message, fix| Mistake { code, span, message, fix };
        if path.is_empty() {
            return refuse(span, "this names no file".into(), "write `{$I enemies.inc}`");
        }
        if self.source.files.len() > MAX_INCLUSIONS || self.source.text().len() > MAX_SOURCE_BYTES {
            let megabytes = MAX_SOURCE_BYTES >> 20;
            let message =
                format!("the program includes more than {MAX_INCLUSIONS} files or {megabytes} MiB");
            return Err(fail(
                Code::SourceTooLarge,
                message,
                "check that these are the right files",
            ));
        }
        let from = self.open_files.last().map_or("", String::as_str);
        let (name, text) = (self.include)(from, &path.replace('\\', "/")).map_err(|why| {
            fail(
                Code::BadInclude,
                why,
                "give its path from the folder of the file that includes it",
            )
        })?;
        // Twice is allowed, since a condition may stop it there.
        if self.open_files.iter().filter(|&open| *open == name).count() > 1 {
            let message = format!("`{name}` includes itself");
            return Err(fail(Code::BadInclude, message, "remove this directive"));
        }
        if text.contains('\0') {
            let message = format!("`{name}` is UTF-16, or is not text");
            return Err(fail(Code::BadInclude, message, "save it as UTF-8"));
        }
        Ok(File::new(name, decode_text(text.as_bytes())))
    }
}

/// The length of the string or `//` comment that `text` starts with, in which a `{` opens nothing.
fn length_without_comments(text: &str) -> usize {
    let end = match text.as_bytes() {
        [b'\'', ..] => text[1..].find(['\'', '\n']),
        [b'/', b'/', ..] => text[1..].find('\n'),
        _ => return 1,
    };
    end.map_or(text.len(), |end| end + 2)
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(
        text.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(text.len()),
    )
}

/// The one name that a directive takes, in lower case.
fn only_name(word: &str, argument: &str, span: Span) -> Result<String, Mistake> {
    match split_name(argument.trim()) {
        (name, "") if !name.is_empty() => Ok(name.to_ascii_lowercase()),
        _ => refuse(span, format!("`${word}` takes one name"), "write it as in `{$IFDEF DEBUG}`"),
    }
}

fn unopened<T>(word: &str, span: Span) -> Result<T, Mistake> {
    let message = format!("this `{{${word}}}` has no `{{$IFDEF}}` of its own");
    refuse(span, message, "remove it, or open the condition above it in the same file")
}

fn unknown<T>(word: &str, span: Span) -> Result<T, Mistake> {
    let fix = "use `$I`, `$IFDEF`, `$IFNDEF`, `$ELSE`, `$ENDIF`, `$DEFINE` or `$UNDEF`; \
               for a comment, put a space before the `$`";
    refuse(span, format!("there is no directive `${word}`"), fix)
}

fn refuse<T>(span: Span, message: String, fix: &'static str) -> Result<T, Mistake> {
    Err(Mistake { code: Code::BadDirective, span, message, fix })
}
