//! Between a value in a manifest and the bytes of a variable.

use crate::Diagnostic;
use crate::artifact::{MAX_NUMBER_BYTES, Type, Variable};
use crate::manifest::Value;
use crate::wording::{count, joined};

/// The bytes that `variable` holds when it has this value.
pub(super) fn encode(variable: &Variable, value: &Value) -> Result<Vec<u8>, Diagnostic> {
    let Variable { name, ty, .. } = variable;
    let width = match (value, ty) {
        (Value::Boolean(_) | Value::Number(_), Type::Wide(bytes @ ..=MAX_NUMBER_BYTES)) => *bytes,
        (Value::Boolean(_) | Value::Number(_), Type::Wide(_)) => {
            return Err(several_bytes(variable));
        }
        (
            Value::Boolean(_) | Value::Number(_),
            Type::BigEndianWord | Type::Word | Type::Signed(_),
        ) => ty.size(),
        _ => 1,
    };
    let number = |number: f64| encode_number(variable, number, width);
    let bytes = match (value, ty) {
        (Value::Boolean(truth), _) => number(u8::from(*truth).into())?,
        (Value::Number(one), _) => number(*one)?,
        (Value::List(all), _) if let Some(leaves) = leaves_for(ty, all) => {
            let leaf = |(ty, number): (&Type, &f64)| {
                encode_number(&Variable { ty: ty.clone(), ..variable.clone() }, *number, ty.size())
            };
            leaves.into_iter().zip(all).map(leaf).collect::<Result<Vec<_>, _>>()?.concat()
        }
        (Value::List(all), _) => {
            all.iter().copied().map(number).collect::<Result<Vec<_>, _>>()?.concat()
        }
        (Value::Text(text), Type::Enum(members)) => {
            let member = members.iter().position(|member| member.eq_ignore_ascii_case(text));
            vec![member.ok_or_else(|| {
                Diagnostic::error(format!(
                    "`{name}` is one of {}, not `{text}`",
                    members.join(", ")
                ))
            })? as u8]
        }
        (Value::Text(text), Type::Text(room)) if text.is_ascii() => {
            let length = u8::try_from(text.len()).ok().filter(|length| length <= room);
            let too_long = || {
                Diagnostic::error(format!(
                    "`{name}` has room for {}",
                    count((*room).into(), "character")
                ))
            };
            let mut bytes = [&[length.ok_or_else(too_long)?], text.as_bytes()].concat();
            bytes.resize(ty.size().into(), 0);
            bytes
        }
        (Value::Text(text), _) if text.is_ascii() => text.clone().into_bytes(),
        (Value::Text(_), _) => return Err(Diagnostic::error("text in memory has to be ASCII")),
    };
    // What lies at a label is as long as the manifest says, but half a word is no value.
    let size = usize::from(ty.size());
    let fits = match ty {
        Type::Wide(2) | Type::BigEndianWord => bytes.len() >= size,
        Type::Untyped | Type::Wide(_) => !bytes.is_empty(),
        _ => bytes.len() == size,
    };
    if !fits {
        let (size, given) = (count(size, "byte"), bytes.len());
        return Err(Diagnostic::error(format!(
            "`{name}` is {size} long, but the value has {given}"
        )));
    }
    Ok(bytes)
}

/// The type of each number in a list that gives a Pascal variable's values, and not its bytes.
fn leaves_for<'a>(ty: &'a Type, list: &[f64]) -> Option<Vec<&'a Type>> {
    let has_parts = matches!(ty, Type::Array { .. } | Type::Record(_));
    has_parts.then(|| ty.leaves()).filter(|leaves| leaves.len() == list.len())
}

/// A negative number is stored in two's complement.
fn encode_number(variable: &Variable, number: f64, width: u16) -> Result<Vec<u8>, Diagnostic> {
    let (name, end) = (&variable.name, 256_f64.powi(width.into()));
    let is_signed = variable.ty == Type::Signed(width);
    if number.fract() == 0.0
        && (-end / 2.0..if is_signed { end / 2.0 } else { end }).contains(&number)
    {
        let mut bytes = (number as i64).to_le_bytes()[..width.into()].to_vec();
        if variable.ty == Type::BigEndianWord {
            bytes.reverse();
        }
        return Ok(bytes);
    }
    Err(match width {
        _ if is_signed => Diagnostic::error(format!("`{name}` cannot hold {number}"))
            .with_help(format!("it is a whole number from {} to {}", -end / 2.0, end / 2.0 - 1.0)),
        1 if variable.ty != Type::Untyped => {
            Diagnostic::error(format!("`{name}` cannot hold {number}"))
                .with_help("a byte is a whole number from 0 to 255, or from -128 if it is signed")
        }
        1 => Diagnostic::error(format!("`{name}` is read as bytes, and {number} is no byte"))
            .with_help("give a word as a list, low byte first: 1000 is [0xE8, 0x03]"),
        _ => Diagnostic::error(format!("`{name}` is {width} bytes, which cannot hold {number}")),
    })
}

/// Bytes as the same kind of value as `like`. Different values never come out equal.
pub(super) fn decode(variable: &Variable, bytes: &[u8], like: &Value) -> Value {
    let number = || variable.ty.read(bytes);
    let text = |bytes: &[u8]| Value::Text(bytes.iter().copied().map(char::from).collect());
    match (like, &variable.ty, bytes) {
        (Value::Boolean(_), ..) if matches!(number(), 0 | 1) => Value::Boolean(number() == 1),
        (Value::Text(_), Type::Enum(members), [member]) if usize::from(*member) < members.len() => {
            Value::Text(members[usize::from(*member)].clone())
        }
        (Value::Text(_), Type::Enum(_), [byte]) => Value::Number((*byte).into()),
        (Value::Text(_), Type::Text(_), [length, rest @ ..]) => {
            match rest.get(..usize::from(*length)) {
                Some(characters) => text(characters),
                None => Value::List(bytes.iter().copied().map(f64::from).collect()),
            }
        }
        (Value::Text(_), _, _) => text(bytes),
        (Value::List(all), ty, mut rest) if let Some(leaves) = leaves_for(ty, all) => {
            let mut next =
                |ty: &Type| rest.split_off(..ty.size().into()).map(|bytes| ty.read(bytes) as f64);
            Value::List(leaves.into_iter().filter_map(&mut next).collect())
        }
        (Value::List(_), _, _) => Value::List(bytes.iter().copied().map(f64::from).collect()),
        (Value::Number(..0.0), ..) if number() >> (8 * bytes.len() - 1) == 1 => {
            Value::Number((number() - (1 << (8 * bytes.len()))) as f64)
        }
        _ => Value::Number(number() as f64),
    }
}

/// The error for a variable that is too long to be one number.
pub(super) fn several_bytes(Variable { name, ty, .. }: &Variable) -> Diagnostic {
    let error = Diagnostic::error(format!("`{name}` is several bytes: name an element or a field"));
    match ty {
        Type::Wide(_) => error.with_help(format!(
            "`{name}[0]` is its first byte, and in a table a list covers several"
        )),
        _ => error,
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // BASIC's numbers have 32 bits of mantissa, so further digits are noise: it has no 0.1.
        let number = |number: &f64| match number.fract() {
            0.0 => *number + 0.0,
            _ => format!("{number:.7e}").parse().unwrap_or(*number),
        };
        match self {
            Self::Boolean(truth) => truth.fmt(f),
            Self::Number(one) => number(one).fmt(f),
            Self::List(numbers) => write!(f, "[{}]", joined(numbers.iter().map(number), ", ")),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}
