//! Applies the user's mapping of namespaces, names and registries to what upstream says.
//!
//! The user's copy of upstream, called ours, often lives in another namespace, has a prefix on its names, or pulls from
//! a mirror. A comparison asks whether the mapping explains a difference, and a merge uses the mapping to rewrite the
//! values that it takes from upstream.

use std::borrow::Cow;

use foldhash::HashSet;
use serde_json::Value;

use crate::model::{Bundle, Object, without_hash_suffix};
use crate::settings::Mapping;

/// The fields whose `name` is that of an object, besides those that end in `Ref`.
const NAMING_FIELDS: [&str; 6] = [
    "metadata",
    "subjects",
    "service",
    "configMap",
    "secret",
    "imagePullSecrets",
];

/// The user's mapping, ready to be applied to one set of upstream's objects.
#[derive(Clone)]
pub struct Mapper<'a> {
    pub(super) mapping: &'a Mapping,
    /// The names of upstream's objects that take the prefix, without kustomize's hash suffix.
    prefixed_names: HashSet<&'a str>,
}

impl<'a> Mapper<'a> {
    /// Returns `None` if the mapping is empty.
    pub fn new(mapping: &'a Mapping, upstream: &'a Bundle) -> Option<Self> {
        if mapping.is_empty() {
            return None;
        }

        let prefixed_names = upstream
            .objects()
            .iter()
            .filter(|object| takes_prefix(object))
            .map(|object| without_hash_suffix(object.name()))
            .collect();
        Some(Self {
            mapping,
            prefixed_names,
        })
    }

    /// Our namespace for one of upstream's.
    pub fn namespace<'t>(&self, namespace: &'t str) -> &'t str
    where
        'a: 't,
    {
        match self.mapping.namespaces.get(namespace) {
            Some(ours) => ours,
            None => namespace,
        }
    }

    /// Our name for an object of upstream's.
    pub fn name<'t>(&self, object: &'t Object) -> Cow<'t, str>
    where
        'a: 't,
    {
        if object.kind() == "Namespace" {
            Cow::Borrowed(self.namespace(object.name()))
        } else if takes_prefix(object) {
            Cow::Owned(format!("{}{}", self.mapping.name_prefix, object.name()))
        } else {
            Cow::Borrowed(object.name())
        }
    }

    /// An image of upstream's as it is in our registry. Returns `None` if no registry is mapped
    /// for it.
    pub fn image(&self, image: &str) -> Option<String> {
        for (from, to) in self.mapping.registries.iter().rev() {
            // `quay.io/team` must not match `quay.io/teammate/web`.
            if let Some(rest) = image.strip_prefix(from.trim_end_matches('/'))
                && rest.starts_with(['/', ':', '@'])
            {
                return Some(format!("{}{rest}", to.trim_end_matches('/')));
            }
        }
        None
    }

    /// Applies the mapping to a value of upstream's, at every depth. `parent_key` and `key` are
    /// the last two keys on the way to it.
    pub fn rewrite(&self, parent_key: &str, key: &str, value: &mut Value) {
        match value {
            Value::Object(entries) => {
                for (inner_key, inner_value) in entries {
                    self.rewrite(key, inner_key, inner_value);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.rewrite(parent_key, key, item);
                }
            }
            Value::String(text) => {
                if let Some(mapped) = self.mapped_text(parent_key, key, text) {
                    *text = mapped;
                }
            }
            _ => {}
        }
    }

    /// Whether ours is upstream's text with the mapping applied, also within `name.namespace.svc`
    /// or `namespace/name`.
    pub fn explains(&self, upstream: &str, ours: &str) -> bool {
        self.is_prefixed(upstream, ours)
            || self.mapping.matched_name(upstream) == Some(ours)
            || self.is_mirrored(upstream, ours)
            || self.explains_each_word(upstream, ours)
    }

    /// Our text for a string of upstream's. Returns `None` if it stays as it is.
    fn mapped_text(&self, parent_key: &str, key: &str, text: &str) -> Option<String> {
        if key == "namespace" {
            return Some(self.namespace(text).to_owned());
        }

        if holds_object_name(parent_key, key) {
            if let Some(matched) = self.mapping.matched_name(text) {
                return Some(matched.to_owned());
            }
            if self.prefixed_names.contains(without_hash_suffix(text)) {
                return Some(format!("{}{text}", self.mapping.name_prefix));
            }
        }

        let (flag, value) = split_flag(text);
        if let Some(image) = self.image(value) {
            return Some(format!("{flag}{image}"));
        }

        // cert-manager's annotation names a Certificate as `namespace/name`.
        if key.ends_with("inject-ca-from")
            && let Some((namespace, name)) = text.split_once('/')
        {
            let namespace = self.namespace(namespace);
            let prefix = self.prefix_of(name);
            return Some(format!("{namespace}/{prefix}{name}"));
        }

        let host = self.service_host(value)?;
        Some(format!("{flag}{host}"))
    }

    /// Our host for a Service's `name.namespace.svc…`. Returns `None` for any other text.
    fn service_host(&self, host: &str) -> Option<String> {
        let (name, rest) = host.split_once('.')?;
        let (namespace, domain) = rest.split_once('.')?;
        if !domain.starts_with("svc") {
            return None;
        }

        let prefix = self.prefix_of(name);
        let namespace = self.namespace(namespace);
        Some(format!("{prefix}{name}.{namespace}.{domain}"))
    }

    /// What goes in front of a name. It is empty unless upstream has an object of that name.
    fn prefix_of(&self, name: &str) -> &str {
        if self.prefixed_names.contains(name) {
            &self.mapping.name_prefix
        } else {
            ""
        }
    }

    /// Whether ours is the name of an object of upstream's with the prefix in front.
    fn is_prefixed(&self, upstream: &str, ours: &str) -> bool {
        let Some(unprefixed) = ours.strip_prefix(&self.mapping.name_prefix) else {
            return false;
        };

        let name = without_hash_suffix(upstream);
        without_hash_suffix(unprefixed) == name && self.prefixed_names.contains(name)
    }

    /// Whether ours is upstream's image, or `--flag=image`, from our registry.
    fn is_mirrored(&self, upstream: &str, ours: &str) -> bool {
        let (flag, image) = split_flag(upstream);
        let Some(mirrored) = self.image(image) else {
            return false;
        };

        ours.strip_prefix(flag) == Some(&mirrored)
    }

    /// Whether two texts have the same punctuation, and each word of ours is upstream's word, our
    /// namespace for it or our name for it.
    fn explains_each_word(&self, upstream: &str, ours: &str) -> bool {
        if !upstream
            .matches(is_separator)
            .eq(ours.matches(is_separator))
        {
            return false;
        }

        let mut words = upstream.split(is_separator).zip(ours.split(is_separator));
        words.all(|(upstream, ours)| {
            upstream == ours || self.namespace(upstream) == ours || self.is_prefixed(upstream, ours)
        })
    }
}

/// Whether the name prefix applies. The name of a CRD, an APIService or a Namespace is fixed by
/// what it defines.
pub fn takes_prefix(object: &Object) -> bool {
    !matches!(
        object.kind(),
        "CustomResourceDefinition" | "APIService" | "Namespace"
    )
}

/// Whether a field holds the name of an object, as `secretName` and `roleRef.name` do.
fn holds_object_name(parent_key: &str, key: &str) -> bool {
    if key == "name" {
        return parent_key.ends_with("Ref") || NAMING_FIELDS.contains(&parent_key);
    }

    key.ends_with("Name")
}

/// Splits `--image=web` into `--image=` and `web`. The flag is empty if there is no `=`.
fn split_flag(text: &str) -> (&str, &str) {
    match text.find('=') {
        Some(equals) => text.split_at(equals + 1),
        None => ("", text),
    }
}

fn is_separator(character: char) -> bool {
    !character.is_alphanumeric() && !matches!(character, '-' | '_')
}
