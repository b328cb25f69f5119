//! The lines of a BASIC listing, and its `IF`s.

use retro_machines::Site;
use retro_machines::spectrum::basic::PROGRAM_START;
use retro_search::Mark;

use super::Map;

/// Five bytes follow it.
const NUMBER: u8 = 0x0E;
const THEN: u8 = 0xCB;
const DEF_FN: u8 = 0xCE;
const DATA: u8 = 0xE4;
const REM: u8 = 0xEA;
const IF: u8 = 0xFA;

impl Map<'_> {
    pub(super) fn add_basic(&mut self) {
        let listing = self.artifact.payload.bytes();
        for source in &self.artifact.lines {
            let bytes = listing.get(source.address.wrapping_sub(PROGRAM_START).into()..);
            let bytes = bytes.and_then(|bytes| bytes.get(..source.length as usize));
            let Some([high, low, _, _, text @ ..]) = bytes else { continue };
            let (line, keywords) = (u16::from_be_bytes([*high, *low]), statements(text));
            if keywords.iter().all(|keyword| matches!(*keyword, REM | DATA | DEF_FN)) {
                continue;
            }
            let signs = self.lines.entry((source.file, source.line)).or_default();
            signs.reached.push(Mark::Site(Site::Basic { line, statement: 0 }));
            for (statement, _) in (1..=u8::MAX).zip(keywords).filter(|it| it.1 == IF) {
                let site = Site::Basic { line, statement };
                signs.branches.push(vec![Mark::Way(site, true), Mark::Way(site, false)]);
            }
        }
    }
}

/// The first byte of each statement, as the ROM counts them: `THEN` begins another.
fn statements(text: &[u8]) -> Vec<u8> {
    let (mut keywords, mut bytes) = (Vec::new(), text.iter().copied());
    let mut begins = true;
    while let Some(byte) = bytes.find(|byte| *byte != b' ') {
        if std::mem::replace(&mut begins, matches!(byte, b':' | THEN)) {
            keywords.push(byte);
        }
        match byte {
            REM => break,
            NUMBER => _ = bytes.nth(4),
            b'"' => _ = bytes.find(|byte| *byte == b'"'),
            _ => {}
        }
    }
    keywords
}
