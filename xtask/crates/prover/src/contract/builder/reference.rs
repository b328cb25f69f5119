//! The part of a contract that says that its routine gives the results of another.

use super::{ContractBuilder, check_width};
use crate::contract::{Callee, Expected, Output};
use crate::{Mistake, Place};

impl ContractBuilder<'_, '_> {
    /// Names the *reference*: a routine that is called in the same state, and may use any RAM.
    pub fn same_as(&mut self, entry: u16) {
        self.contract.reference = Some(Callee { entry, moves: Vec::new(), is_reference: true });
        self.need_mean();
    }

    /// Reads the text of a place.
    pub fn find(&self, text: &str) -> Result<Place, Mistake> {
        self.whole_place(text)
    }

    /// Gives the reference, in `theirs`, the value that the routine finds in `ours`.
    pub fn pass(&mut self, name: &str, ours: &Place, theirs: &Place) -> Result<(), Mistake> {
        check_alike(name, ours, theirs)?;
        if theirs.addresses().any(|address| !self.contract.image.is_ram(address)) {
            return Err(Mistake::new(format!("`{name}` cannot be passed in ROM")));
        }
        let Some(Callee { moves, .. }) = &mut self.contract.reference else { return Ok(()) };
        if moves.iter().any(|(taken, _)| theirs.slots().iter().any(|slot| slot.overlaps(*taken))) {
            return Err(Mistake::new(format!("`{name}` overlaps another input")));
        }
        moves.extend(theirs.slots().iter().copied().zip(ours.slots().iter().copied()));
        Ok(())
    }

    /// Says that the place `text` must end as the reference leaves `theirs`.
    pub fn same_output(&mut self, text: &str, theirs: Place) -> Result<(), Mistake> {
        let place = self.whole_place(text)?;
        check_width(text, &place)?;
        check_alike(text, &place, &theirs)?;
        self.allow_writes(text, place.addresses().collect())?;
        let expected = Expected::Reference(theirs);
        self.contract.outputs.push(Output {
            name: text.to_owned(),
            place,
            is_signed: false,
            expected,
        });
        Ok(())
    }
}

fn check_alike(name: &str, ours: &Place, theirs: &Place) -> Result<(), Mistake> {
    let widths = |place: &Place| Vec::from_iter(place.slots().iter().map(|slot| slot.bits()));
    match (ours.bits(), theirs.bits()) {
        _ if widths(ours) == widths(theirs) => Ok(()),
        (ours, theirs) if ours == theirs => Err(Mistake::new(format!(
            "`{name}` has its flags and bytes in another order in the other routine"
        ))),
        (ours, theirs) => Err(Mistake::new(format!(
            "`{name}` has {ours} bits here, but {theirs} in the other routine"
        ))),
    }
}
