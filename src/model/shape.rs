//! What is known about a place in an object: from the catalog for built-in kinds, and from the CRD for the rest.

use std::borrow::Cow;

use super::{Node, Object};
use crate::catalog::{self, Field, Struct, Type};
use crate::yaml::Kind;

#[derive(Clone, Copy)]
pub enum Shape<'a> {
    BuiltIn {
        ty: Type,
        field: Option<&'static Field>,
    },
    /// In a custom resource. `like` is the built-in field that a well-known name such as `env` stands for.
    Custom {
        schema: Option<Node<'a>>,
        like: Option<&'static Field>,
        is_root: bool,
    },
    /// Data with no conventions, in which order and emptiness count.
    Opaque,
}

impl<'a> Shape<'a> {
    pub fn of(object: &Object, schema: Option<Node<'a>>) -> Self {
        match object.api.map(|api| api.schema()) {
            Some(root) => Self::BuiltIn {
                ty: Type::Struct(root),
                field: None,
            },
            None => Self::Custom {
                schema,
                like: None,
                is_root: true,
            },
        }
    }

    pub fn field(self, key: &str) -> Self {
        match self {
            Self::BuiltIn {
                ty: Type::Struct(owner),
                ..
            } => match owner.field(key) {
                // These are a schema or something else, which the published types cannot say.
                Some(field)
                    if owner.name() == "JSONSchemaProps"
                        && matches!(key, "items" | "additionalProperties") =>
                {
                    Self::BuiltIn {
                        ty: Type::Struct(owner),
                        field: Some(field),
                    }
                }
                Some(field) => Self::BuiltIn {
                    ty: field.ty,
                    field: Some(field),
                },
                None => Self::Opaque,
            },
            Self::BuiltIn {
                ty: Type::Map(value),
                ..
            } => Self::BuiltIn {
                ty: *value,
                field: None,
            },
            Self::Custom { is_root: true, .. } if key == "metadata" => Self::metadata(),
            Self::Custom { schema, like, .. } => {
                let schema = schema.and_then(|schema| {
                    let named = schema
                        .find("properties")
                        .and_then(|properties| properties.find(key));
                    named.or_else(|| schema.find("additionalProperties"))
                });
                let inherited = like
                    .and_then(|field| struct_within(field.ty))
                    .and_then(|owner| owner.field(key));
                let is_resource =
                    like.is_some_and(|field| matches!(field.ty, Type::Map(Type::Quantity)));
                let like = if is_resource {
                    like
                } else {
                    inherited.or_else(|| pod_field(key))
                };
                Self::Custom {
                    schema,
                    like,
                    is_root: false,
                }
            }
            Self::BuiltIn { .. } | Self::Opaque => Self::Opaque,
        }
    }

    pub fn item(self) -> Self {
        match self {
            Self::BuiltIn {
                ty: Type::List(item),
                ..
            } => Self::BuiltIn {
                ty: *item,
                field: None,
            },
            Self::Custom { schema, like, .. } => Self::Custom {
                schema: schema.and_then(|schema| schema.find("items")),
                like,
                is_root: false,
            },
            Self::BuiltIn { .. } | Self::Opaque => Self::Opaque,
        }
    }

    pub fn metadata() -> Self {
        let field =
            catalog::api("", "v1", "Namespace").and_then(|api| api.schema().field("metadata"));
        field.map_or(Self::Opaque, |field| Self::BuiltIn {
            ty: field.ty,
            field: Some(field),
        })
    }

    /// The name of the Go type, such as `PodSpec`.
    pub fn struct_name(self) -> &'static str {
        if let Self::BuiltIn {
            ty: Type::Struct(owner),
            ..
        } = self
        {
            owner.name()
        } else {
            ""
        }
    }

    fn known_field(self) -> Option<&'static Field> {
        match self {
            Self::BuiltIn { field, .. } | Self::Custom { like: field, .. } => field,
            Self::Opaque => None,
        }
    }

    fn keyword(self, name: &str) -> Option<Node<'a>> {
        if let Self::Custom { schema, .. } = self {
            schema?.find(name)
        } else {
            None
        }
    }

    /// The keys that a schema gives this list's items. Their order then has no meaning.
    pub fn list_keys(self) -> Cow<'a, [&'a str]> {
        match self.keyword("x-kubernetes-list-map-keys") {
            Some(keys) => keys.strings().collect(),
            None => Cow::Borrowed(self.known_field().map_or(&[], |field| field.list_keys)),
        }
    }

    pub fn is_set(self) -> bool {
        self.keyword("x-kubernetes-list-type")
            .is_some_and(|list_type| list_type.is("set"))
            || self.known_field().is_some_and(|field| field.is_set)
    }

    /// An item's keys with their values, as `name=manager`. A key at its default is left out, so that the label is
    /// the same whether or not it is spelled out. In a custom resource, `name` serves where no key is declared.
    pub fn item_label(self, item: Node<'_>) -> Option<String> {
        let declared = self.list_keys();
        let keys = if declared.is_empty() && matches!(self, Self::Custom { .. }) {
            &["name"]
        } else {
            &declared[..]
        };
        let mut label = String::new();
        for &key in keys {
            let Some(value) = item.find(key).filter(|value| !value.text().is_empty()) else {
                continue;
            };
            if value.private().is_some() {
                return None;
            }
            if keys.len() > 1
                && (self.item().field(key).is_default(value)
                    || key == "protocol" && value.is("TCP"))
            {
                continue;
            }
            let text = value
                .int()
                .map_or(value.text().into(), |number| Cow::Owned(number.to_string()));
            label.extend([if label.is_empty() { "" } else { "," }, key, "=", &text]);
        }
        (!label.is_empty() && !item.is_secret()).then_some(label)
    }

    pub fn has_default(self) -> bool {
        matches!(
            self,
            Self::BuiltIn {
                field: Some(Field {
                    default: Some(_),
                    ..
                }),
                ..
            }
        ) || self.keyword("default").is_some()
    }

    /// Whether leaving the field out would give this value.
    pub fn is_default(self, value: Node<'_>) -> bool {
        match self {
            Self::BuiltIn {
                field:
                    Some(Field {
                        default: Some(json),
                        ..
                    }),
                ..
            } => match value.kind() {
                Kind::String => {
                    json.strip_prefix('"')
                        .and_then(|text| text.strip_suffix('"'))
                        == Some(value.text())
                }
                Kind::Bool => json.parse().ok() == value.bool(),
                Kind::Int | Kind::Float => json.parse().ok() == value.float(),
                _ => false,
            },
            _ => self
                .keyword("default")
                .is_some_and(|default| default.fingerprint() == value.fingerprint()),
        }
    }

    /// Whether this empty collection means something other than leaving it out.
    pub fn empty_matters(self, value: Node<'_>) -> bool {
        match self {
            Self::BuiltIn { ty: Type::Any, .. }
            | Self::BuiltIn { field: None, .. }
            | Self::Opaque => true,
            Self::BuiltIn {
                field: Some(field), ..
            }
            | Self::Custom {
                like: Some(field), ..
            } => field.empty_matters,
            Self::Custom { .. } => value.is_map() || self.has_default(),
        }
    }

    pub fn is_quantity(self) -> bool {
        match self {
            Self::BuiltIn { ty, .. } => matches!(ty, Type::Quantity),
            Self::Custom { like, .. } => {
                like.is_some_and(|field| {
                    matches!(field.ty, Type::Quantity | Type::Map(Type::Quantity))
                }) || self
                    .keyword("pattern")
                    .is_some_and(|pattern| pattern.text().contains("[KMGTPE]i"))
            }
            Self::Opaque => false,
        }
    }

    pub fn is_duration(self) -> bool {
        self.keyword("format")
            .is_some_and(|format| format.is("duration"))
            || self
                .keyword("pattern")
                .is_some_and(|pattern| pattern.text().contains("ms|s|m|h"))
    }

    pub fn is_bytes(self) -> bool {
        matches!(
            self,
            Self::BuiltIn {
                ty: Type::Bytes,
                ..
            }
        )
    }
}

fn struct_within(ty: Type) -> Option<Struct> {
    match ty {
        Type::Struct(owner) => Some(owner),
        Type::List(item) => struct_within(*item),
        _ => None,
    }
}

/// The pod field that operators embed under this name.
fn pod_field(name: &str) -> Option<&'static Field> {
    let pod_spec = || struct_within(catalog::api("", "v1", "Pod")?.schema().field("spec")?.ty);
    match name {
        "containers" | "initContainers" | "volumes" | "tolerations" | "imagePullSecrets" => {
            pod_spec()?.field(name)
        }
        "env" | "resources" | "volumeMounts" => {
            struct_within(pod_spec()?.field("containers")?.ty)?.field(name)
        }
        _ => None,
    }
}
