//! The CEL type of a schema.

use std::borrow::Cow;

use crate::model::Node;

#[derive(Clone)]
pub enum Type<'a> {
    /// Dynamic, or beyond what kcheck can infer.
    Any,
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
        "object" if schema.get("additionalProperties").exists() && !schema.get("properties").exists() => "dyn",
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
        || schema.name() == "openAPIV3Schema" && schema.parent().is_some_and(|map| map.name() != "properties")
}

/// The property that a field's name in a rule stands for.
pub fn unescape(field: &str) -> Cow<'_, str> {
    const RESERVED: &str = "true false null in as break const continue else for function if import let loop package \
                            namespace return var void while";
    const ESCAPES: [(&str, char); 4] =
        [("__underscores__", '_'), ("__dot__", '.'), ("__dash__", '-'), ("__slash__", '/')];
    if !field.contains("__") {
        return field.into();
    }
    let word = field.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
    if let Some(word) = word.filter(|word| RESERVED.split(' ').any(|reserved| reserved == *word)) {
        return word.into();
    }
    let (mut name, mut rest) = (String::new(), field);
    while let Some(next) = rest.chars().next() {
        let escape = ESCAPES.into_iter().find(|(escape, _)| rest.starts_with(escape));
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
            "dyn" => Self::Any,
            "list" => Self::List(Self::of(schema.get("items")).into()),
            "map" => Self::Map(STRING.into(), Self::of(schema.get("additionalProperties")).into()),
            "object" => Self::Object(schema),
            name => Self::Simple(name),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Any => "dyn",
            Self::Simple(name) => name,
            Self::List(_) => "list",
            Self::Map(..) => "map",
            Self::Optional(_) => "optional",
            Self::Object(_) | Self::Metadata(_) => "object",
        }
    }

    /// Whether the two may be one type.
    pub fn agrees(&self, other: &Type<'_>) -> bool {
        match (self, other) {
            (Self::Any | Self::Simple("null"), _) | (_, Type::Any | Type::Simple("null")) => true,
            (Self::List(a), Type::List(b)) | (Self::Optional(a), Type::Optional(b)) => a.agrees(b),
            (Self::Map(_, a), Type::Map(_, b)) => a.agrees(b),
            _ => self.name() == other.name(),
        }
    }

    /// The type of a value that has either type.
    pub fn join(self, other: &Self) -> Self {
        match (self, other) {
            (Self::Simple(a), Self::Simple(b)) if a == *b => Self::Simple(a),
            (Self::List(a), Self::List(b)) => Self::List(a.join(b).into()),
            _ => Self::Any,
        }
    }

    /// The items of a list, the values of a map, or what an optional holds.
    pub fn inner(&self) -> Self {
        match self {
            Self::List(inner) | Self::Map(_, inner) | Self::Optional(inner) => (**inner).clone(),
            _ => Self::Any,
        }
    }
}
