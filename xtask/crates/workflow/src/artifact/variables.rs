//! Typed variables, so that `Coins[2].Taken` has an address.

use retro_prover::expr::Step;
use serde::{Deserialize, Serialize};

use crate::Diagnostic;

/// The widest data at a label that is read as one number.
pub(crate) const MAX_NUMBER_BYTES: u16 = 4;

/// A global, or an element or field of one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Variable {
    /// As the source spells it.
    pub name: String,
    /// Where its first byte is.
    pub address: u16,
    /// How its bytes are read.
    pub ty: Type,
}

/// How a variable's bytes are read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Type {
    /// Whatever is at an assembly label: a byte, and those after it.
    Untyped,
    /// A label that is declared as a value of this many bytes, least significant first.
    Wide(u16),
    /// A label that is declared as a word with its high byte first.
    BigEndianWord,
    /// Also a character, a colour or a handle.
    Byte,
    /// A Pascal `word`.
    Word,
    /// This many bytes in two's complement, least significant first.
    Signed(u16),
    /// A Pascal string with room for this many characters, after the byte that counts them.
    Text(u8),
    /// One byte that is true or false.
    Boolean,
    /// The members' names, in order of value from 0.
    Enum(Vec<String>),
    /// Elements, in order.
    Array {
        /// The index of the first.
        first: i32,
        /// How many elements there are.
        length: u16,
        /// The type of each.
        element: Box<Type>,
    },
    /// Fields, in order.
    Record(Vec<Field>),
}

/// One field of a record.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// As the source spells it.
    pub name: String,
    /// In bytes, from the start of the record.
    pub offset: u16,
    /// How its bytes are read.
    pub ty: Type,
}

/// A Pascal constant of any type, which need not be in memory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Constant {
    Number(String, i64),
    /// An array, record or string, as if it were at address 0 of these bytes.
    Table(Variable, Vec<u8>),
}

impl Variable {
    /// The element or field that `steps` lead to.
    pub(crate) fn part(&self, steps: &[Step]) -> Result<Self, Diagnostic> {
        steps.iter().try_fold(self.clone(), |variable, step| match step {
            Step::Index(index) => variable.index(*index),
            Step::Field(field) => variable.field(field),
        })
    }

    /// An array's element. An assembly label indexes as the bytes from its address on.
    pub fn index(&self, index: i64) -> Result<Self, Diagnostic> {
        let name = format!("{}[{index}]", self.name);
        let (length, element) = match &self.ty {
            Type::Array { length, element, .. } => (i64::from(*length), element.as_ref()),
            Type::Text(_) => (self.ty.size().into(), &Type::Byte),
            Type::Untyped | Type::Wide(_) | Type::BigEndianWord => {
                (0x10000 - i64::from(self.address), &Type::Untyped)
            }
            _ => return Err(Diagnostic::error(format!("`{}` is not an array", self.name))),
        };
        let first = self.ty.first_index();
        if !(first..first + length).contains(&index) {
            let from = if first == 0 { String::new() } else { format!("from {first} ") };
            let last = first + length - 1;
            let message = format!("`{name}` is out of range: the index goes {from}up to {last}");
            return Err(Diagnostic::error(message));
        }
        let address = self.address.wrapping_add((index - first) as u16 * element.size());
        Ok(Self { name, address, ty: element.clone() })
    }

    /// A record's field, named in any case.
    pub fn field(&self, name: &str) -> Result<Self, Diagnostic> {
        let Type::Record(fields) = &self.ty else {
            return Err(Diagnostic::error(format!("`{}` is not a record", self.name)));
        };
        let field = fields.iter().find(|field| field.name.eq_ignore_ascii_case(name));
        let field = field.ok_or_else(|| {
            Diagnostic::error(format!("`{}` has no field `{name}`", self.name))
                .suggesting(name, fields.iter().map(|field| field.name.as_str()))
        })?;
        let name = format!("{}.{}", self.name, field.name);
        Ok(Self { name, address: self.address.wrapping_add(field.offset), ty: field.ty.clone() })
    }
}

impl Type {
    /// The most that each byte of a value can be.
    pub(crate) fn largest_bytes(&self) -> Vec<u8> {
        match self {
            Self::Boolean => vec![1],
            Self::Enum(members) => vec![(members.len() - 1) as u8],
            Self::Array { length, element, .. } => element.largest_bytes().repeat((*length).into()),
            Self::Record(fields) => fields.iter().flat_map(|it| it.ty.largest_bytes()).collect(),
            _ => vec![u8::MAX; self.size().into()],
        }
    }

    pub(crate) fn first_index(&self) -> i64 {
        if let Self::Array { first, .. } = self { (*first).into() } else { 0 }
    }

    /// Whether it is one number, and not several values.
    pub(crate) fn is_number(&self) -> bool {
        matches!(
            self,
            Self::Wide(..=MAX_NUMBER_BYTES) | Self::BigEndianWord | Self::Word | Self::Signed(_)
        ) || self.size() == 1
    }

    /// The number that these bytes of it make.
    pub(crate) fn read(&self, bytes: &[u8]) -> i64 {
        let append = |high: i64, byte: &u8| high << 8 | i64::from(*byte);
        match (self, bytes) {
            (Self::BigEndianWord, _) => bytes.iter().fold(0, append),
            (Self::Signed(_), [.., 0x80..=0xFF]) => bytes.iter().rfold(-1, append),
            _ => bytes.iter().rfold(0, append),
        }
    }

    /// The type of each value in it, in order of address.
    pub(crate) fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Array { length, element, .. } => element.leaves().repeat((*length).into()),
            Self::Record(fields) => fields.iter().flat_map(|field| field.ty.leaves()).collect(),
            Self::Text(_) => vec![&Self::Byte; self.size().into()],
            _ => vec![self],
        }
    }

    /// In bytes.
    pub fn size(&self) -> u16 {
        match self {
            Self::Untyped | Self::Byte | Self::Boolean | Self::Enum(_) => 1,
            Self::Wide(bytes) | Self::Signed(bytes) => *bytes,
            Self::BigEndianWord | Self::Word => 2,
            Self::Text(room) => u16::from(*room) + 1,
            Self::Array { length, element, .. } => length * element.size(),
            Self::Record(fields) => fields.iter().map(|field| field.ty.size()).sum(),
        }
    }
}
