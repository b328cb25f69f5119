//! Types as written, and the values that declarations give them.

use super::ast::*;
use super::expressions::binary_operator;
use super::parser::Parser;

impl<'a> Parser<'a> {
    /// `type = name | expr ".." expr | "(" name { "," name } ")" | [ "packed" ] ( array | record )`
    pub fn ty(&mut self) -> Option<Type<'a>> {
        if self.at("packed") && matches!(self.peek(1), "array" | "record") {
            self.advance();
        }
        let span = self.span();
        let kind = self.nested(|parser| match parser.peek(0) {
            "array" => parser.array_type(),
            "record" => parser.record_type(),
            _ if parser.starts_range() => parser.range_type(),
            "(" => parser.enum_type(),
            _ => Some(parser.named_type()?.kind),
        })?;
        Some(Type { kind, span })
    }

    pub fn named_type(&mut self) -> Option<Type<'a>> {
        if matches!(self.peek(0), "array" | "record") {
            return self
                .expected("a type's name", "declare the type under `type`, and name it here");
        }
        if !self.at_name() {
            return self.expected("a type's name", "write a type such as `byte` or `boolean`");
        }
        let name = self.name()?;
        if name.key == "string" && self.eat("[") {
            let kind = TypeKind::Text(Box::new(self.expression()?));
            return self.expect("]").and(Some(Type { span: name.span, kind }));
        }
        Some(Type { span: name.span, kind: TypeKind::Named(name) })
    }

    /// Whether a `..` comes before the type ends.
    fn starts_range(&self) -> bool {
        let mut open = 0_usize;
        for ahead in 0.. {
            match self.peek(ahead) {
                "." => return self.peek(ahead + 1) == ".",
                "(" | "[" => open += 1,
                ")" | "]" if open > 0 => open -= 1,
                "," if open > 0 => {}
                ")" | "]" | "," | ";" | ":" | "=" | "of" | "end" | "begin" | "" => break,
                _ => {}
            }
        }
        false
    }

    fn range_type(&mut self) -> Option<TypeKind<'a>> {
        let low = self.bound()?;
        self.expect(".")?;
        self.expect(".")?;
        Some(TypeKind::Range(Box::new([low, self.bound()?])))
    }

    fn enum_type(&mut self) -> Option<TypeKind<'a>> {
        self.advance();
        let members = self.separated(",", Self::name)?;
        self.expect_or(")", "list bare names with `,` between; they count from 0")?;
        Some(TypeKind::Enum(members))
    }

    /// `array = "array" "[" type { "," type } "]" "of" type`
    fn array_type(&mut self) -> Option<TypeKind<'a>> {
        let fix = "give both bounds, as in `array[0..7]`";
        self.advance();
        self.expect_or("[", fix)?;
        let indexes = self.separated(",", |parser| {
            if parser.starts_range() || parser.at_name() || parser.at("(") {
                return parser.ty();
            }
            parser.bound()?;
            parser.expected("`..`", fix)
        })?;
        self.expect("]")?;
        self.expect("of")?;
        Some(TypeKind::Array { indexes, element: Box::new(self.ty()?) })
    }

    /// `record = "record" { group ";" } "end"`
    fn record_type(&mut self) -> Option<TypeKind<'a>> {
        self.advance();
        let fields = self.fields();
        if fields.is_none() {
            self.skip_to(&["type", "const", "var", "begin", "end"]);
        }
        Some(TypeKind::Record(fields?))
    }

    fn fields(&mut self) -> Option<Vec<Group<'a>>> {
        let mut fields = Vec::new();
        while self.at_name() {
            fields.push(self.group(Self::ty)?);
            (self.at("end") || self.semicolon()).then_some(())?;
        }
        self.expect("end")?;
        Some(fields)
    }

    /// `group = name { "," name } ":" type`
    pub fn group(&mut self, ty: fn(&mut Self) -> Option<Type<'a>>) -> Option<Group<'a>> {
        let names = self.separated(",", Self::name)?;
        self.expect_or(":", "give the type after a `:`, as in `X, Y: byte`")?;
        Some(Group { names, ty: ty(self)? })
    }

    /// `initial = expr | "(" initial { "," initial } ")" | "(" field { ";" field } [ ";" ] ")"`
    pub fn initial(&mut self) -> Option<Initial<'a>> {
        let (start, span) = (self.position, self.span());
        if self.eat("(") {
            let list = self.nested(|parser| match parser.peek(1) {
                ":" => Some(Initial::Fields(span, parser.field_values()?)),
                _ => Some(Initial::List(span, parser.separated(",", Self::initial)?)),
            })?;
            self.expect(")")?;
            if binary_operator(self.peek(0)).is_none() {
                return Some(list);
            }
            // The parentheses were those of an expression, as in `(1 + 2) * 3`.
            self.position = start;
        }
        Some(Initial::Value(self.expression()?))
    }

    /// `field = name ":" initial`
    fn field_values(&mut self) -> Option<Vec<(Name<'a>, Initial<'a>)>> {
        let mut fields = Vec::new();
        while !self.at(")") {
            let name = self.name()?;
            self.expect(":")?;
            fields.push((name, self.initial()?));
            if !self.at(")") {
                self.expect_or(";", "separate fields with `;`, as in `(X: 1; Y: 2)`")?;
            }
        }
        Some(fields)
    }
}
