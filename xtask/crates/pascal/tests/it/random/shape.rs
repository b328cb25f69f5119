//! The types of a generated program, and how their values are stored.

use std::ops::RangeInclusive;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Byte,
    Shortint,
    Word,
    Smallint,
    Char,
    Boolean,
    /// The one enumeration, whose members are `Phase0` and so on.
    Phase,
    Color,
    Sprite,
    Metasprite,
}

pub const PHASES: i32 = 5;

/// Stands for the number of a string's type.
pub const STRING: usize = usize::MAX;

/// The type of a variable, or of a part of one. A record or an array has a number for its name.
#[derive(Clone, PartialEq)]
pub enum Shape {
    Scalar(Type),
    Record(usize, Rc<[Shape]>),
    Array(usize, Rc<Array>),
}

#[derive(PartialEq)]
pub struct Array {
    /// Any integer type stands for all of them.
    pub index: Type,
    pub first: i32,
    pub last: i32,
    pub element: Shape,
}

impl Type {
    pub fn values(self) -> RangeInclusive<i32> {
        match self {
            Type::Shortint => -128..=127,
            Type::Word => 0..=65535,
            Type::Smallint => -32768..=32767,
            Type::Boolean => 0..=1,
            Type::Phase => 0..=PHASES - 1,
            Type::Color | Type::Sprite => 0..=63,
            Type::Byte | Type::Char | Type::Metasprite => 0..=255,
        }
    }

    /// Wide or signed.
    pub fn is_wide(self) -> bool {
        matches!(self, Type::Shortint | Type::Word | Type::Smallint)
    }

    pub fn is_integer(self) -> bool {
        self == Type::Byte || self.is_wide()
    }

    pub fn size(self) -> usize {
        if matches!(self, Type::Word | Type::Smallint) { 2 } else { 1 }
    }

    /// What the low bytes of a number are as this type.
    pub fn wrap(self, number: i32) -> i32 {
        match self {
            Type::Shortint => (number as i8).into(),
            Type::Word => (number as u16).into(),
            Type::Smallint => (number as i16).into(),
            _ => (number as u8).into(),
        }
    }

    pub fn load(self, bytes: &[u8]) -> i32 {
        self.wrap(i32::from(bytes[0]) | i32::from(bytes[self.size() - 1]) << 8)
    }

    pub fn store(self, number: i32, bytes: &mut [u8]) {
        bytes[..self.size()].copy_from_slice(&number.to_le_bytes()[..self.size()]);
    }
}

impl Shape {
    /// `nes_rect`.
    pub fn rect() -> Shape {
        Shape::Record(0, vec![Shape::Scalar(Type::Byte); 4].into())
    }

    pub fn string(length: i32) -> Shape {
        let array = Array { index: Type::Byte, first: 1, last: length, element: Type::Char.into() };
        Shape::Array(STRING, array.into())
    }

    pub fn size(&self) -> usize {
        match self {
            Shape::Scalar(ty) => ty.size(),
            Shape::Record(_, fields) => fields.iter().map(Shape::size).sum(),
            Shape::Array(_, array) => array.length() * array.element.size(),
        }
    }

    pub fn scalar(&self) -> Option<Type> {
        if let Shape::Scalar(ty) = self { Some(*ty) } else { None }
    }

    /// Whether it is `part`, or has one at any depth.
    pub fn contains(&self, part: &Shape) -> bool {
        self == part
            || match self {
                Shape::Scalar(_) => false,
                Shape::Record(_, fields) => fields.iter().any(|field| field.contains(part)),
                Shape::Array(_, array) => array.element.contains(part),
            }
    }
}

impl Array {
    pub fn length(&self) -> usize {
        (self.last - self.first + 1) as usize
    }
}

impl From<Type> for Shape {
    fn from(ty: Type) -> Shape {
        Shape::Scalar(ty)
    }
}
