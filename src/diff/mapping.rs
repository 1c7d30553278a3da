//! Applies the user's mapping of namespaces, names and registries to what upstream says.

use std::borrow::Cow;

use foldhash::HashSet;
use serde_json::Value;

use crate::model::{Bundle, Object, without_hash_suffix};
use crate::settings::Mapping;

#[derive(Clone)]
pub struct Mapper<'a> {
    pub(super) mapping: &'a Mapping,
    /// Upstream's objects that take the prefix.
    names: HashSet<&'a str>,
}

impl<'a> Mapper<'a> {
    pub fn new(mapping: &'a Mapping, upstream: &'a Bundle) -> Option<Self> {
        let is_empty = mapping.is_empty();
        let objects = upstream
            .objects()
            .iter()
            .filter(|object| takes_prefix(object));
        (!is_empty).then(|| Self {
            mapping,
            names: objects
                .map(|object| without_hash_suffix(object.name()))
                .collect(),
        })
    }

    pub fn namespace<'t>(&self, namespace: &'t str) -> &'t str
    where
        'a: 't,
    {
        self.mapping
            .namespaces
            .get(namespace)
            .map_or(namespace, String::as_str)
    }

    pub fn name<'t>(&self, object: &'t Object) -> Cow<'t, str>
    where
        'a: 't,
    {
        match object.kind() {
            "Namespace" => self.namespace(object.name()).into(),
            _ if takes_prefix(object) => {
                format!("{}{}", self.mapping.name_prefix, object.name()).into()
            }
            _ => object.name().into(),
        }
    }

    /// An image from our registry in place of upstream's.
    pub fn image(&self, image: &str) -> Option<String> {
        let moved = |(from, to): (&String, &String)| {
            let rest = image.strip_prefix(from.trim_end_matches('/'))?;
            rest.starts_with(['/', ':', '@'])
                .then(|| format!("{}{rest}", to.trim_end_matches('/')))
        };
        self.mapping.registries.iter().rev().find_map(moved)
    }

    /// Makes a value of upstream's ours. `owner` and `key` are the last two keys on the way to it.
    pub fn rewrite(&self, owner: &str, key: &str, value: &mut Value) {
        const REFERRING: [&str; 6] = [
            "metadata",
            "subjects",
            "service",
            "configMap",
            "secret",
            "imagePullSecrets",
        ];
        let is_reference = key.ends_with("Name")
            || key == "name" && (owner.ends_with("Ref") || REFERRING.contains(&owner));
        match value {
            Value::Object(entries) => entries
                .iter_mut()
                .for_each(|(inner, value)| self.rewrite(key, inner, value)),
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.rewrite(owner, key, item)),
            Value::String(text) if key == "namespace" => *text = self.namespace(text).to_owned(),
            Value::String(text) if is_reference && self.mapping.matched_name(text).is_some() => {
                *text = self.mapping.matched_name(text).unwrap_or(text).to_owned()
            }
            Value::String(text)
                if is_reference && self.names.contains(without_hash_suffix(text)) =>
            {
                text.insert_str(0, &self.mapping.name_prefix)
            }
            Value::String(text) => {
                let (flag, image) = text.split_at(text.find('=').map_or(0, |equals| equals + 1));
                let prefixed = |name: &str| {
                    if self.names.contains(name) {
                        format!("{}{name}", self.mapping.name_prefix)
                    } else {
                        name.to_owned()
                    }
                };
                let certificate = || {
                    text.split_once('/')
                        .filter(|_| key.ends_with("inject-ca-from"))
                        .map(|(home, name)| format!("{}/{}", self.namespace(home), prefixed(name)))
                };
                let host = || match image.splitn(3, '.').collect::<Vec<_>>()[..] {
                    [name, home, rest] if rest.starts_with("svc") => Some(format!(
                        "{flag}{}.{}.{rest}",
                        prefixed(name),
                        self.namespace(home)
                    )),
                    _ => None,
                };
                if let Some(mapped) = self
                    .image(image)
                    .map(|image| format!("{flag}{image}"))
                    .or_else(certificate)
                    .or_else(host)
                {
                    *text = mapped;
                }
            }
            _ => {}
        }
    }

    /// Whether ours is upstream's text with the mapping applied, also within `name.namespace.svc` or `namespace/name`.
    pub fn explains(&self, theirs: &str, ours: &str) -> bool {
        let is_prefixed = |a: &str, b: &str| {
            let unprefixed = b
                .strip_prefix(&self.mapping.name_prefix)
                .map(without_hash_suffix);
            unprefixed == Some(without_hash_suffix(a))
                && self.names.contains(without_hash_suffix(a))
        };
        let is_break = |c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_');
        let words_agree = || {
            theirs.matches(is_break).eq(ours.matches(is_break))
                && theirs
                    .split(is_break)
                    .zip(ours.split(is_break))
                    .all(|(a, b)| a == b || self.namespace(a) == b || is_prefixed(a, b))
        };
        let (flag, image) = theirs.split_at(theirs.find('=').map_or(0, |equals| equals + 1));
        is_prefixed(theirs, ours)
            || self.mapping.matched_name(theirs) == Some(ours)
            || self
                .image(image)
                .is_some_and(|image| ours.strip_prefix(flag) == Some(&image))
            || words_agree()
    }
}

/// Whether the name prefix applies. The name of a CRD, an APIService or a Namespace is fixed by what it defines.
pub fn takes_prefix(object: &Object) -> bool {
    !matches!(
        object.kind(),
        "CustomResourceDefinition" | "APIService" | "Namespace"
    )
}
