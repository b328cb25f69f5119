//! Folds gates into those that read them, since a gate of three operands costs no more than one of two.

use super::order::Pace;
use crate::logic::cone::Cone;
use crate::logic::gate::Gate;
use crate::logic::table::Table;

/// A gate with more readers than this is seldom folded into all of them.
const MAX_READERS: usize = 4;

/// A table for each of the cone's gates. Those that were folded away are read by no other.
pub(super) fn pack(cone: &Cone, paces: &[Pace]) -> Vec<Table> {
    let mut tables: Vec<Table> = cone.gates.iter().map(|gate| Table::of(*gate)).collect();
    let mut readers = vec![Vec::new(); tables.len()];
    for (gate, table) in tables.iter().enumerate() {
        operands(table).for_each(|operand| readers[operand as usize].push(gate));
    }
    let mut stays: Vec<bool> =
        cone.gates.iter().map(|gate| matches!(gate, Gate::False | Gate::Variable(_))).collect();
    cone.roots.iter().for_each(|root| stays[root.node()] = true);
    // Folding one gate can make room for an earlier one.
    for gate in (0..tables.len()).chain(0..tables.len()) {
        if stays[gate] || readers[gate].len() > MAX_READERS {
            continue;
        }
        // A gate that changes less often than its reader costs little, and would crowd out another.
        let fold = |reader: &usize| {
            folded(tables[*reader], gate as u32, tables[gate])
                .filter(|_| paces[*reader] == paces[gate])
        };
        let Some(larger) = readers[gate].iter().map(fold).collect::<Option<Vec<_>>>() else {
            continue;
        };
        for (reader, table) in std::mem::take(&mut readers[gate]).into_iter().zip(larger) {
            for operand in operands(&tables[gate]) {
                if !tables[reader].operands.contains(&operand) {
                    readers[operand as usize].push(reader);
                }
            }
            tables[reader] = table;
        }
        for operand in operands(&tables[gate]) {
            let readers = &mut readers[operand as usize];
            if readers.len() <= MAX_READERS * MAX_READERS {
                readers.retain(|reader| *reader != gate);
            }
        }
        stays[gate] = true;
    }
    tables
}

/// `outer` with the operands of `inner` in place of `inner`, which is gate `number`, if they fit.
fn folded(outer: Table, number: u32, inner: Table) -> Option<Table> {
    let mut all = [0; 3];
    for operand in operands(&outer).filter(|operand| *operand != number).chain(operands(&inner)) {
        *all.iter_mut().find(|place| [0, operand].contains(place))? = operand;
    }
    let rows = |operand: u32| {
        let place = all.iter().position(|it| *it == operand).filter(|_| operand != 0);
        place.map_or(0, |place| Table::OPERANDS[place])
    };
    let inner = inner.applied_to(inner.operands.map(rows));
    let each = outer.operands.map(|operand| if operand == number { inner } else { rows(operand) });
    Some(Table { operands: all, rows: outer.applied_to(each) })
}

/// Each operand once.
pub(super) fn operands(table: &Table) -> impl Iterator<Item = u32> + use<> {
    let all = table.operands;
    (0..3).filter(move |at| all[*at] != 0 && !all[..*at].contains(&all[*at])).map(move |at| all[at])
}
