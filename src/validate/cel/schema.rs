//! The CEL type of a schema.

use std::borrow::Cow;

use super::value::Value;
use crate::model::Node;

#[derive(Clone)]
pub enum Type<'a> {
    /// Beyond what kcheck can infer.
    Any,
    /// Known to the server only when the rule runs.
    Dyn,
    /// Settled by its use, as the items of `[]` are.
    Free,
    Simple(&'static str),
    List(Box<Type<'a>>),
    Map(Box<Type<'a>>, Box<Type<'a>>),
    Optional(Box<Type<'a>>),
    Object(Node<'a>),
    /// A resource's `metadata`, of which rules see only the names.
    Metadata(Node<'a>),
}

pub const BOOL: Type<'_> = Type::Simple("bool");
pub const INT: Type<'_> = Type::Simple("int");
pub const STRING: Type<'_> = Type::Simple("string");

/// What `schema` says of a value, without looking below it.
pub fn type_name(schema: Node<'_>) -> &'static str {
    if schema.is_open() || schema.get("x-kubernetes-int-or-string").is_true() {
        return "dyn";
    }
    match schema.get("type").text() {
        "boolean" => "bool",
        "integer" => "int",
        "number" => "double",
        "array" => "list",
        "object" if schema.get("additionalProperties").is_map() => "map",
        "object"
            if schema.get("additionalProperties").exists()
                && !schema.get("properties").exists() =>
        {
            "dyn"
        }
        "object" => "object",
        "string" => match schema.get("format").str_or("") {
            Some("byte") => "bytes",
            Some("duration") => "duration",
            Some("date" | "date-time") => "timestamp",
            Some(_) => "string",
            None => "dyn",
        },
        _ => "dyn",
    }
}

pub fn is_resource(schema: Node<'_>) -> bool {
    schema.get("x-kubernetes-embedded-resource").is_true()
        || schema.name() == "openAPIV3Schema"
            && schema
                .parent()
                .is_some_and(|map| map.name() != "properties")
}

/// Whether rules cannot see a value, because neither it nor what it holds has a type.
pub fn is_hidden(schema: Node<'_>) -> bool {
    match type_name(schema) {
        "list" => is_hidden(schema.get("items")),
        "map" => is_hidden(schema.get("additionalProperties")),
        "dyn" => {
            schema.is_map()
                && ["type", "x-kubernetes-int-or-string"]
                    .iter()
                    .all(|key| schema.get(key).is_absent())
        }
        _ => false,
    }
}

pub fn is_reserved(word: &str) -> bool {
    const RESERVED: [&str; 21] = [
        "true",
        "false",
        "null",
        "in",
        "as",
        "break",
        "const",
        "continue",
        "else",
        "for",
        "function",
        "if",
        "import",
        "let",
        "loop",
        "package",
        "namespace",
        "return",
        "var",
        "void",
        "while",
    ];
    RESERVED.contains(&word)
}

/// The property that a field's name in a rule stands for.
pub fn unescape(field: &str) -> Cow<'_, str> {
    const ESCAPES: [(&str, char); 4] = [
        ("__underscores__", '_'),
        ("__dot__", '.'),
        ("__dash__", '-'),
        ("__slash__", '/'),
    ];
    if !field.contains("__") {
        return field.into();
    }
    let word = field
        .strip_prefix("__")
        .and_then(|rest| rest.strip_suffix("__"));
    if let Some(word) = word.filter(|word| is_reserved(word)) {
        return word.into();
    }
    let (mut name, mut rest) = (String::new(), field);
    while let Some(next) = rest.chars().next() {
        let escape = ESCAPES
            .into_iter()
            .find(|(escape, _)| rest.starts_with(escape));
        match escape {
            Some((_, '_')) => name.push_str("__"),
            _ => name.push(escape.map_or(next, |(_, meant)| meant)),
        }
        rest = &rest[escape.map_or(next.len_utf8(), |(escape, _)| escape.len())..];
    }
    name.into()
}

impl<'a> Type<'a> {
    pub fn of(schema: Node<'a>) -> Self {
        match type_name(schema) {
            "dyn" if schema.get("x-kubernetes-int-or-string").is_true() && !schema.is_open() => {
                Self::Dyn
            }
            "dyn" => Self::Any,
            "list" => Self::List(Self::of(schema.get("items")).into()),
            "map" => Self::Map(
                STRING.into(),
                Self::of(schema.get("additionalProperties")).into(),
            ),
            "object" => Self::Object(schema),
            name => Self::Simple(name),
        }
    }

    /// The type of a value, without looking at what it holds.
    pub fn of_value(value: &Value) -> Self {
        Self::Simple(match value {
            Value::List(_) | Value::Set(..) => return Self::List(Self::Any.into()),
            Value::Map(_) => return Self::Map(Self::Any.into(), Self::Any.into()),
            Value::Optional(_) => return Self::Optional(Self::Any.into()),
            Value::Unreadable(_) => return Self::Any,
            Value::Null => "null",
            Value::Duration(_) => "duration",
            Value::Timestamp(..) => "timestamp",
            Value::Quantity(_) => "quantity",
            Value::Url(_) => "url",
            Value::Ip(_) => "ip",
            Value::Cidr(..) => "cidr",
            Value::Semver(_) => "semver",
            Value::Format(_) => "format",
            other => other.type_name(),
        })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Any | Self::Dyn | Self::Free => "dyn",
            Self::Simple(name) => name,
            Self::List(_) => "list",
            Self::Map(..) => "map",
            Self::Optional(_) => "optional",
            Self::Object(_) | Self::Metadata(_) => "object",
        }
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self, Self::Any | Self::Dyn | Self::Free)
    }

    pub fn is_ordered(&self) -> bool {
        matches!(
            self.name(),
            "dyn"
                | "int"
                | "uint"
                | "double"
                | "bool"
                | "string"
                | "bytes"
                | "duration"
                | "timestamp"
        )
    }

    pub fn holds_unknown(&self) -> bool {
        match self {
            Self::List(inner) | Self::Map(_, inner) | Self::Optional(inner) => {
                inner.holds_unknown()
            }
            other => matches!(other, Self::Any),
        }
    }

    /// Null stands in for an object or a time, and never for a plain value or a collection.
    fn is_nullable(&self) -> bool {
        !matches!(
            self.name(),
            "string" | "bytes" | "int" | "uint" | "double" | "bool" | "list" | "map" | "type"
        )
    }

    /// Whether a value of one may stand for the other.
    pub fn agrees(&self, other: &Type<'_>) -> bool {
        match (self, other) {
            (Self::Dyn, _) | (_, Type::Dyn) => true,
            (Self::Simple("null"), _) => other.is_nullable(),
            (_, Type::Simple("null")) => self.is_nullable(),
            _ => self.matches(other, |a, b| a.agrees(b)),
        }
    }

    /// Whether the two may be one type, with no help from `dyn` or null.
    pub fn is_same(&self, other: &Type<'_>) -> bool {
        self.matches(other, |a, b| a.is_same(b))
    }

    fn matches(&self, other: &Type<'_>, inner: fn(&Type<'_>, &Type<'_>) -> bool) -> bool {
        match (self, other) {
            (Self::Any | Self::Free, _) | (_, Type::Any | Type::Free) => true,
            (Self::List(a), Type::List(b)) | (Self::Optional(a), Type::Optional(b)) => inner(a, b),
            (Self::Map(a_keys, a), Type::Map(b_keys, b)) => inner(a_keys, b_keys) && inner(a, b),
            (Self::Object(a), Type::Object(b)) => a.id() == b.id(),
            _ => self.name() == other.name(),
        }
    }

    /// The type of a value that has either type.
    pub fn join(self, other: &Self) -> Self {
        match (self, other) {
            (Self::Free, _) => other.clone(),
            (this, Self::Free) => this,
            (Self::Any | Self::Simple("null"), _) | (_, Self::Any | Self::Simple("null")) => {
                Self::Any
            }
            (Self::List(a), Self::List(b)) => Self::List(a.join(b).into()),
            (Self::Optional(a), Self::Optional(b)) => Self::Optional(a.join(b).into()),
            (Self::Map(a_keys, a), Self::Map(b_keys, b)) => {
                Self::Map(a_keys.join(b_keys).into(), a.join(b).into())
            }
            (this, _) if this.is_same(other) => this,
            _ => Self::Dyn,
        }
    }

    /// The items of a list, the values of a map, or what an optional holds.
    pub fn inner(&self) -> Self {
        match self {
            Self::List(inner) | Self::Map(_, inner) | Self::Optional(inner) => (**inner).clone(),
            Self::Dyn | Self::Free => self.clone(),
            _ => Self::Any,
        }
    }
}
