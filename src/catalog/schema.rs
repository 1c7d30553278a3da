//! The fields of built-in kinds. A struct is read from the table when it is first asked for a field.

use std::cmp::Ordering;
use std::fmt;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::VersionSet;

const TABLE: &str = include_str!("../../schemas/kubernetes/structs.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Free-form JSON, or a union that the table does not describe.
    Any,
    Bool,
    Int32,
    Int64,
    Number,
    String,
    /// A base64 string.
    Bytes,
    /// An RFC 3339 string.
    Time,
    IntOrString,
    Quantity,
    List(&'static Type),
    Map(&'static Type),
    Struct(Struct),
}

impl Type {
    fn parse(text: &'static str) -> Self {
        let inner = |text| &*Box::leak(Box::new(Self::parse(text)));
        match text {
            "any" => Self::Any,
            "bool" => Self::Bool,
            "int32" => Self::Int32,
            "int64" => Self::Int64,
            "number" => Self::Number,
            "string" => Self::String,
            "bytes" => Self::Bytes,
            "time" => Self::Time,
            "intorstring" => Self::IntOrString,
            "quantity" => Self::Quantity,
            _ => match text.split_at_checked(2) {
                Some(("[]", item)) => Self::List(inner(item)),
                Some(("{}", value)) => Self::Map(inner(value)),
                _ => Self::Struct(Struct::named(text)),
            },
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    pub ty: Type,
    /// Where the field exists. It says nothing useful about versions that do not serve the object's API.
    pub versions: VersionSet,
    /// The fields that identify an item of this list. An item can leave one out, and invalid lists repeat them.
    pub list_keys: &'static [&'static str],
    /// The order of this list's items has no meaning.
    pub is_set: bool,
    /// The JSON scalar that means the same as leaving the field out.
    pub default: Option<&'static str>,
    /// `{}` or `[]` differs from leaving the field out.
    pub empty_matters: bool,
}

impl Field {
    fn parse(line: &'static str) -> Option<Self> {
        let mut words = line.split_ascii_whitespace();
        let mut field = Self {
            name: words.next()?,
            ty: Type::parse(words.next()?),
            versions: VersionSet::from_table(words.next()?)?,
            list_keys: &[],
            is_set: false,
            default: None,
            empty_matters: false,
        };
        for word in words {
            match word.split_once('=').unwrap_or((word, "")) {
                ("keys", keys) => field.list_keys = keys.split(',').collect::<Vec<_>>().leak(),
                ("set", "") => field.is_set = true,
                ("default", json) => field.default = Some(json),
                ("empty", "") => field.empty_matters = true,
                _ => return None,
            }
        }
        Some(field)
    }
}

/// A Go struct of the Kubernetes API, with the fields of every known version.
#[derive(Clone, Copy)]
pub struct Struct(&'static Definition);

struct Definition {
    /// As in the table: `core.v1.PodSpec`.
    id: &'static str,
    name: &'static str,
    fields: OnceLock<Fields>,
}

struct Fields {
    all: &'static [Field],
    by_name: HashMap<&'static str, &'static Field>,
}

impl Struct {
    /// Interned, so that each struct is read once and recursive ones take finite memory.
    pub(super) fn named(id: &'static str) -> Self {
        static INTERNED: LazyLock<Mutex<HashMap<&str, Struct>>> = LazyLock::new(Mutex::default);
        *INTERNED
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(id)
            .or_insert_with(|| {
                let name = id.rsplit_once('.').map_or(id, |(_, name)| name);
                Self(Box::leak(Box::new(Definition {
                    id,
                    name,
                    fields: OnceLock::new(),
                })))
            })
    }

    pub(super) fn id(self) -> &'static str {
        self.0.id
    }

    /// The Go name, without its package: `PodSpec`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    pub fn field(self, name: &str) -> Option<&'static Field> {
        self.load().by_name.get(name).copied()
    }

    /// Sorted by name.
    pub fn fields(self) -> &'static [Field] {
        self.load().all
    }

    fn load(self) -> &'static Fields {
        self.0.fields.get_or_init(|| {
            let lines = section(self.0.id)
                .unwrap_or_else(|| panic!("structs.txt lacks {}", self.0.id))
                .lines();
            let parse = |line| {
                Field::parse(line).unwrap_or_else(|| panic!("bad line in structs.txt: {line}"))
            };
            let all: &'static [Field] = lines.map(parse).collect::<Vec<_>>().leak();
            Fields {
                all,
                by_name: all.iter().map(|field| (field.name, field)).collect(),
            }
        })
    }
}

impl PartialEq for Struct {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Struct {}

impl fmt::Debug for Struct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.id)
    }
}

/// The field lines under `@id`. Sections are sorted, so bisecting the text spares start-up from building an index.
fn section(id: &str) -> Option<&'static str> {
    let (mut low, mut high) = (0, TABLE.len());
    while low < high {
        let middle = low.midpoint(high);
        let Some(offset) = TABLE[middle..high].find('@') else {
            high = middle;
            continue;
        };
        let (header, rest) = TABLE[middle + offset + 1..].split_once('\n')?;
        match header.trim_end().cmp(id) {
            Ordering::Less => low = middle + offset + 1,
            Ordering::Greater => high = middle,
            Ordering::Equal => return rest.split('@').next(),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::{KubeVersion, apis};

    fn struct_in(ty: Type) -> Option<Struct> {
        match ty {
            Type::List(inner) | Type::Map(inner) => struct_in(*inner),
            Type::Struct(found) => Some(found),
            _ => None,
        }
    }

    fn field(id: &'static str, path: &str) -> &'static Field {
        let (name, rest) = path.split_once('.').unwrap_or((path, ""));
        let found = Struct::named(id)
            .field(name)
            .unwrap_or_else(|| panic!("{id} has no {name}"));
        if rest.is_empty() {
            found
        } else {
            field(struct_in(found.ty).unwrap().0.id, rest)
        }
    }

    fn pod(path: &str) -> &'static Field {
        field("apps.v1.Deployment", &format!("spec.template.spec.{path}"))
    }

    #[test]
    fn every_struct_is_reachable_and_loads() {
        assert!(TABLE.is_ascii(), "bisection slices at any byte");
        let mut seen = foldhash::HashSet::default();
        let mut pending: Vec<Struct> = apis().iter().map(|api| api.schema()).collect();
        while let Some(next) = pending.pop() {
            if seen.insert(next.0.id) {
                pending.extend(next.fields().iter().filter_map(|field| struct_in(field.ty)));
            }
        }
        assert_eq!(seen.len(), TABLE.matches('@').count());
        assert_eq!(section("core.v1.Nothing"), None);
    }

    #[test]
    fn knows_types() {
        assert_eq!(
            pod("containers.resources.limits").ty,
            Type::Map(&Type::Quantity)
        );
        assert_eq!(pod("containers.args").ty, Type::List(&Type::String));
        assert_eq!(
            pod("containers.livenessProbe.httpGet.port").ty,
            Type::IntOrString
        );
        assert_eq!(field("core.v1.Secret", "data").ty, Type::Map(&Type::Bytes));
        let schema =
            struct_in(field("apiextensions.v1.JSONSchemaProps", "properties.not").ty).unwrap();
        assert_eq!(schema.name(), "JSONSchemaProps");
        assert_eq!(schema.field("default").unwrap().ty, Type::Any);
        assert!(schema.field("Default").is_none());
    }

    #[test]
    fn knows_when_fields_came_and_went() {
        assert_eq!(
            pod("containers.livenessProbe.grpc").versions,
            VersionSet::since(KubeVersion::new(23))
        );
        assert_eq!(
            field("core.v1.Service", "spec.topologyKeys")
                .versions
                .to_string(),
            "1.17..1.21"
        );
        // Handler became LifecycleHandler in 1.23, which a manifest cannot see.
        assert_eq!(
            pod("containers.lifecycle.preStop.exec").versions,
            VersionSet::since(KubeVersion::OLDEST)
        );
    }

    #[test]
    fn knows_keys_and_sets() {
        assert_eq!(
            pod("containers.ports").list_keys,
            ["containerPort", "protocol"]
        );
        assert_eq!(pod("containers.volumeMounts").list_keys, ["mountPath"]);
        assert_eq!(
            field("apiextensions.v1.CustomResourceDefinition", "spec.versions").list_keys,
            ["name"]
        );
        assert!(
            pod("tolerations").is_set && pod("containers.securityContext.capabilities.drop").is_set
        );
        assert!(!pod("containers.args").is_set && !pod("containers.envFrom").is_set);
    }

    #[test]
    fn zero_is_a_default_only_where_go_has_no_pointer() {
        assert_eq!(pod("hostNetwork").default, Some("false"));
        assert_eq!(pod("containers.env.value").default, Some("\"\""));
        assert_eq!(pod("automountServiceAccountToken").default, None);
        assert_eq!(pod("securityContext.runAsUser").default, None);
        assert_eq!(
            field("core.v1.PersistentVolumeClaim", "spec.storageClassName").default,
            None
        );
    }

    #[test]
    fn defaults_follow_the_api_version() {
        assert_eq!(pod("containers.ports.protocol").default, Some("\"TCP\""));
        assert_eq!(
            field("admissionregistration.v1.MutatingWebhook", "timeoutSeconds").default,
            Some("10")
        );
        assert_eq!(
            field(
                "admissionregistration.v1beta1.MutatingWebhook",
                "timeoutSeconds"
            )
            .default,
            Some("30")
        );
    }

    #[test]
    fn knows_where_empty_differs_from_absent() {
        assert!(pod("volumes.emptyDir").empty_matters);
        assert!(field("policy.v1.PodDisruptionBudget", "spec.selector").empty_matters);
        assert!(field("apiextensions.v1.CustomResourceSubresources", "status").empty_matters);
        assert!(!pod("securityContext").empty_matters);
        assert!(
            !field(
                "admissionregistration.v1.ValidatingWebhook",
                "namespaceSelector"
            )
            .empty_matters
        );
    }
}
