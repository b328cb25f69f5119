//! The types of values and variables. A later phase asks a type for its size and sign.

use std::ops::RangeInclusive;

/// The type of a value. Each is ordinal: its values are whole numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// 0 to 255.
    Byte,
    /// -128 to 127.
    ShortInt,
    /// 0 to 65,535, stored low byte first.
    Word,
    /// -32,768 to 32,767, stored low byte first. Also called `integer`.
    SmallInt,
    /// The type of arithmetic, and of numbers, in a statement that involves a wide or signed value.
    /// Such a value is exact while it lies in -32,768 to 65,535, and past that only its low 16 bits
    /// are defined. Nothing is stored as this type.
    Exact,
    /// A character's code, 0 to 255.
    Char,
    /// Exactly 0 or 1.
    Boolean,
    /// `nes_color`, 0 to 63.
    Color,
    /// An OAM slot, 0 to 63.
    Sprite,
    /// An index into the program's instances.
    Metasprite,
    /// An index into the enumeration's members. A cast or a step can leave any byte in it.
    Enum(EnumId),
}

impl Scalar {
    /// The bytes that a value takes.
    pub fn size(self) -> usize {
        if matches!(self, Scalar::Word | Scalar::SmallInt | Scalar::Exact) { 2 } else { 1 }
    }

    /// Whether a value can be negative. One that is stored is in two's complement.
    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::ShortInt | Scalar::SmallInt | Scalar::Exact)
    }

    /// Whether arithmetic works on it. Each such type converts to the others without a cast.
    pub fn is_integer(self) -> bool {
        self == Scalar::Byte || self.is_wide()
    }

    /// Whether a program can count in it: it is not a colour or a handle.
    pub fn is_countable(self) -> bool {
        !matches!(self, Scalar::Color | Scalar::Sprite | Scalar::Metasprite)
    }

    /// Whether it is anything other than one unsigned byte.
    pub fn is_wide(self) -> bool {
        self.size() > 1 || self.is_signed()
    }

    /// The numbers that its bytes can hold, whether or not each is a value of the type.
    pub fn capacity(self) -> RangeInclusive<i32> {
        let count = 1 << (8 * self.size());
        match self {
            Scalar::Exact => -count / 2..=count - 1,
            _ if self.is_signed() => -count / 2..=count / 2 - 1,
            _ => 0..=count - 1,
        }
    }

    /// The value that the low bytes of `number` have as this type.
    pub fn wrap(self, number: i32) -> i32 {
        match self {
            Scalar::Exact => number,
            Scalar::ShortInt => (number as i8).into(),
            Scalar::Word => (number as u16).into(),
            Scalar::SmallInt => (number as i16).into(),
            _ => (number as u8).into(),
        }
    }

    /// The value that is stored at the start of `bytes`.
    pub fn read(self, bytes: &[u8]) -> i32 {
        self.wrap(bytes[..self.size()].iter().rfold(0, |high, &byte| high << 8 | i32::from(byte)))
    }

    /// The bytes that `number` is stored as.
    pub fn bytes(self, number: i32) -> impl Iterator<Item = u8> {
        number.to_le_bytes().into_iter().take(self.size())
    }

    /// The smallest integer type that holds both numbers, if one does.
    pub fn holding(low: i32, high: i32) -> Option<Scalar> {
        [Scalar::Byte, Scalar::ShortInt, Scalar::Word, Scalar::SmallInt]
            .into_iter()
            .find(|ty| ty.capacity().contains(&low) && ty.capacity().contains(&high))
    }
}

/// The type of a variable, or of a part of one. Two arrays of the same shape have the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// One value.
    Scalar(Scalar),
    /// One value, declared as `low..high`. It is stored as a `base` and may hold whatever that can,
    /// so ask [`Type::scalar`], which treats the two alike.
    Subrange { base: Scalar, low: i32, high: i32 },
    /// Its fields in order, with no gaps.
    Record(RecordId),
    /// Its elements in order, with no gaps.
    Array(ArrayId),
}

impl Type {
    /// The type of its value, unless it is a record or an array.
    pub fn scalar(self) -> Option<Scalar> {
        match self {
            Type::Scalar(scalar) | Type::Subrange { base: scalar, .. } => Some(scalar),
            Type::Record(_) | Type::Array(_) => None,
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type::Scalar(scalar)
    }
}

/// An index into the program's enumerations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EnumId(pub usize);

/// An index into the program's array types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ArrayId(pub usize);

/// An index into the program's record types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RecordId(pub usize);

impl RecordId {
    /// The predeclared `nes_rect`: `X`, `Y`, `Width`, `Height`.
    pub const RECT: RecordId = RecordId(0);
}
