//! Where each variable is, for people.

use std::fmt;

use super::Image;

impl Image<'_> {
    pub fn ram_map(&self) -> String {
        let text = fmt::from_fn(|out| {
            writeln!(out, "RAM map. Locals that are never in use together share an address.")?;
            for segment in [&self.ram.zero_page, &self.ram.oam, &self.ram.other] {
                writeln!(out, "\n{}: {} bytes", segment.name, segment.size())?;
                for &(member, _) in segment.allocations.iter().flat_map(|each| &each.members) {
                    let address = self.ram.address(member).unwrap_or_default();
                    let size = self.symbols[member].size;
                    writeln!(out, "  ${address:04X}  {size:4}  {}", self.name(member))?;
                }
            }
            writeln!(out, "\nThe stack is at $0100-$01FF.")
        });
        text.to_string()
    }
}
