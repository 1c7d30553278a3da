//! Puts our template's expressions in place of upstream's namespaces and names.

use std::collections::BTreeMap;

use serde_json::Value;

/// Each expression is text with holes.
#[derive(Default)]
pub struct Variables {
    pub namespaces: BTreeMap<String, String>,
    /// By the kind and name of an object.
    pub names: BTreeMap<(String, String), String>,
}

/// The kind of the object that a field names. `owner` is the key above it.
fn kind_named_by(owner: &str, key: &str) -> Option<&'static str> {
    Some(match (owner, key) {
        (_, "serviceAccountName" | "serviceAccount") => "ServiceAccount",
        (_, "secretName")
        | ("secret" | "secretRef" | "secretKeyRef" | "imagePullSecrets", "name") => "Secret",
        ("configMap" | "configMapRef" | "configMapKeyRef", "name") => "ConfigMap",
        (_, "serviceName") | ("service", "name") => "Service",
        (_, "claimName") => "PersistentVolumeClaim",
        (_, "priorityClassName") => "PriorityClass",
        _ => return None,
    })
}

impl Variables {
    pub fn name(&self, kind: &str, name: &str) -> String {
        self.names
            .get(&(kind.to_owned(), name.to_owned()))
            .map_or(name, String::as_str)
            .to_owned()
    }

    /// `owner` and `key` are the last two keys on the way to the value.
    pub(super) fn fill(&self, owner: &str, key: &str, value: &mut Value) {
        match value {
            Value::Object(entries) => {
                let kind = entries
                    .get("kind")
                    .and_then(Value::as_str)
                    .map(str::to_owned);
                if let (Some(kind), Some(Value::String(name))) = (kind, entries.get_mut("name")) {
                    *name = self.name(&kind, name);
                }
                entries
                    .iter_mut()
                    .for_each(|(inner, value)| self.fill(key, inner, value));
            }
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.fill(owner, key, item)),
            Value::String(text) => {
                if let Some(filled) = self.expression_for(owner, key, text) {
                    *text = filled;
                }
            }
            _ => {}
        }
    }

    fn expression_for(&self, owner: &str, key: &str, text: &str) -> Option<String> {
        if let Some(kind) = kind_named_by(owner, key) {
            return Some(self.name(kind, text));
        }
        if key == "namespace" {
            return self.namespaces.get(text).cloned();
        }
        if let Some((namespace, name)) = text
            .split_once('/')
            .filter(|_| key.ends_with("inject-ca-from"))
        {
            return Some(format!(
                "{}/{}",
                self.namespaces.get(namespace)?,
                self.name("Certificate", name)
            ));
        }
        if text.contains('\n') || text.contains(".svc") {
            return Some(self.in_text(text));
        }
        None
    }

    /// Free text with our expressions in its `namespace:` lines and in the host names of Services.
    pub(super) fn in_text(&self, text: &str) -> String {
        let mut text = text.to_owned();

        for (namespace, expression) in &self.namespaces {
            if text.contains(namespace) {
                text = with_namespace_lines(&text, namespace, expression);
                text = self.with_hosts(&text, namespace, expression);
            }
        }
        text
    }

    /// Rewrites each host name such as `web.shop.svc`, for the namespace `shop`.
    fn with_hosts(&self, text: &str, namespace: &str, expression: &str) -> String {
        let domain = format!(".{namespace}.svc");
        let mut rewritten = String::new();

        for part in text.split_inclusive(&domain) {
            let Some(before) = part.strip_suffix(&domain) else {
                rewritten += part;
                continue;
            };

            let start = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '-');
            let service = self.name("Service", &before[start.len()..]);
            rewritten += &format!("{start}{service}.{expression}.svc");
        }
        rewritten
    }
}

/// Rewrites each line of YAML that sets `namespace` to this one.
fn with_namespace_lines(text: &str, namespace: &str, expression: &str) -> String {
    let setting = format!("namespace: {namespace}");
    let mut rewritten = String::new();

    for line in text.split_inclusive('\n') {
        if line.trim().trim_start_matches("- ") == setting {
            rewritten += &line.replace(&setting, &format!("namespace: {expression}"));
        } else {
            rewritten += line;
        }
    }
    rewritten
}
