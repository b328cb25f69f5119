//! The documented instructions.

use Mnemonic::*;

use super::{Operand, Register};

/// Parses from, and prints as, its lower-case name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum Mnemonic {
    Adc, And, Asl, Bcc, Bcs, Beq, Bit, Bmi, Bne, Bpl, Brk, Bvc, Bvs, Clc, Cld, Cli, Clv, Cmp, Cpx,
    Cpy, Dec, Dex, Dey, Eor, Inc, Inx, Iny, Jmp, Jsr, Lda, Ldx, Ldy, Lsr, Nop, Ora, Pha, Php, Pla,
    Plp, Rol, Ror, Rti, Rts, Sbc, Sec, Sed, Sei, Sta, Stx, Sty, Tax, Tay, Tsx, Txa, Txs, Tya,
}

impl Mnemonic {
    /// For a conditional branch, the one that is taken exactly when it is not.
    pub fn opposite(self) -> Option<Mnemonic> {
        let pairs = [(Bcc, Bcs), (Beq, Bne), (Bmi, Bpl), (Bvc, Bvs)];
        pairs
            .into_iter()
            .flat_map(|(one, other)| [(one, other), (other, one)])
            .find_map(|(branch, opposite)| (branch == self).then_some(opposite))
    }

    pub fn is_branch(self) -> bool {
        matches!(self, Bcc | Bcs | Beq | Bne | Bmi | Bpl | Bvc | Bvs)
    }

    /// Whether its operand is code, not data.
    pub fn takes_label(self) -> bool {
        self.is_branch() || matches!(self, Jmp | Jsr)
    }

    /// Its bytes and cycles, if no page is crossed and it is no branch.
    pub fn cost(self, operand: Operand, in_page_zero: bool) -> (u8, u8) {
        let address = match (self, operand) {
            (Jmp, _) => return (3, 3),
            (Jsr, _) => return (3, 6),
            (Rts | Rti, _) => return (1, 6),
            (_, Operand::None) => return (1, 2),
            (_, Operand::Immediate(_)) => return (2, 2),
            (_, Operand::Indirect(_)) => return (2, 5 + u8::from(self == Sta)),
            (_, Operand::Memory(address)) => address,
        };
        // Only these two have a form in page zero that is indexed by Y.
        let is_short =
            in_page_zero && (address.index != Some(Register::Y) || matches!(self, Ldx | Stx));
        let (is_indexed, modifies) =
            (address.index.is_some(), matches!(self, Asl | Lsr | Rol | Ror | Inc | Dec));
        let waits_for_page = is_indexed && !is_short && (modifies || self == Sta);
        let cycles = 3 + u8::from(is_indexed || !is_short) + u8::from(waits_for_page);
        (3 - u8::from(is_short), cycles + 2 * u8::from(modifies))
    }

    pub fn never_runs_on(self) -> bool {
        matches!(self, Jmp | Rts | Rti)
    }
}

impl Register {
    pub const ALL: [Register; 3] = [Register::A, Register::X, Register::Y];

    pub fn load(self) -> Mnemonic {
        [Lda, Ldx, Ldy][self as usize]
    }

    pub fn store(self) -> Mnemonic {
        [Sta, Stx, Sty][self as usize]
    }

    pub fn compare(self) -> Mnemonic {
        [Cmp, Cpx, Cpy][self as usize]
    }

    /// The instruction that copies it to another register, where there is one.
    pub fn transfer_to(self, to: Register) -> Option<Mnemonic> {
        match (self, to) {
            (Register::A, Register::X) => Some(Tax),
            (Register::A, Register::Y) => Some(Tay),
            (Register::X, Register::A) => Some(Txa),
            (Register::Y, Register::A) => Some(Tya),
            _ => None,
        }
    }

    /// The instruction that adds 1 or 255 to it, where there is one.
    pub fn step(self, amount: u8) -> Option<Mnemonic> {
        match (self, amount) {
            (Register::X, 1) => Some(Inx),
            (Register::X, 0xFF) => Some(Dex),
            (Register::Y, 1) => Some(Iny),
            (Register::Y, 0xFF) => Some(Dey),
            _ => None,
        }
    }
}
