//! Where a tape's code goes when its loader overrides the headers, as with `LOAD "" CODE 40000`.

use retro_machines::spectrum::{Load, LoadKind, Tape};

const LOAD: u8 = 0xEF;
const CODE: u8 = 0xAF;
const SCREEN: u8 = 0xAA;
const VAL: u8 = 0xB0;
/// A number's value follows its digits, in five bytes after this one.
const NUMBER: u8 = 0x0E;
const SCREEN_ADDRESS: u16 = 0x4000;

/// The tape's blocks of code. They keep their headers' addresses unless the loader has one `LOAD`
/// for each.
pub(super) fn code_blocks(tape: &Tape) -> Vec<Load<'_>> {
    let (mut code, programs): (Vec<_>, Vec<_>) =
        tape.loads().into_iter().partition(|load| load.kind == LoadKind::Code);
    let addresses: Vec<_> = programs.iter().flat_map(|program| overrides(program.bytes)).collect();
    if addresses.len() == code.len() {
        code.iter_mut()
            .zip(addresses)
            .for_each(|(load, to)| load.address = to.unwrap_or(load.address));
    }
    code
}

/// For each statement that loads code, the address that it gives as a plain number.
fn overrides(mut program: &[u8]) -> Vec<Option<u16>> {
    let mut found = Vec::new();
    while let [0..0x40, _, low, high, rest @ ..] = program
        && let Some((mut line, later)) =
            rest.split_at_checked(u16::from_le_bytes([*low, *high]).into())
    {
        let mut is_load = false;
        while let Some(byte) = line.split_off_first() {
            match *byte {
                LOAD | b':' => is_load = *byte == LOAD,
                NUMBER => line = line.get(5..).unwrap_or_default(),
                SCREEN if is_load => found.push(Some(SCREEN_ADDRESS)),
                CODE if is_load => found.push(address(line.trim_ascii_start())),
                _ => {}
            }
        }
        program = later;
    }
    found
}

fn address(operand: &[u8]) -> Option<u16> {
    let digits = operand.iter().take_while(|byte| b"0123456789.eE ".contains(byte)).count();
    let (value, rest) = match &operand[digits..] {
        [NUMBER, 0, 0, low, high, 0, rest @ ..] => (u16::from_le_bytes([*low, *high]), rest),
        [VAL, b'"', quoted @ ..] => {
            let (text, rest) = quoted.split_at(quoted.iter().position(|byte| *byte == b'"')?);
            let value: f64 = str::from_utf8(text).ok()?.parse().ok()?;
            (u16::try_from(value as i64).ok()?, &rest[1..])
        }
        _ => return None,
    };
    matches!(rest.trim_ascii_start(), [] | [b':' | b',', ..]).then_some(value)
}
