//! Removes instructions whose registers, flags and temporaries nobody reads.

use super::{Flow, Mnemonic, Routine};

pub fn run(routine: &mut Routine, flow: &Flow) {
    let mut needed = vec![true; routine.lines.len()];
    for block in flow.blocks(&routine.lines) {
        let mut live = block.live_out;
        for position in block.lines.rev() {
            let line = &routine.lines[position];
            let access = flow.access(line);
            let is_read = |symbol| !flow.symbols.is_private(symbol) || live.cells.has(symbol);
            needed[position] = !line.is_straight()
                || access.is_indirect
                || line.mnemonic() == Some(Mnemonic::Jsr)
                || live.registers.overlaps(access.writes)
                || access.stores.is_some_and(|address| is_read(address.symbol))
                || access.loads.is_some_and(|address| flow.symbols.is_hardware(address.symbol));
            if needed[position] {
                flow.step_back(line, &mut live);
            }
        }
    }
    let mut needed = needed.into_iter();
    routine.lines.retain(|_| needed.next() == Some(true));
}
