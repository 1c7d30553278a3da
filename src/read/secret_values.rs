//! Marks as private the values that a HelmRelease, an Application or a ConfigMap gives to a chart, where the chart puts
//! them into a Secret. Where the chart was not rendered, the values whose keys sound secret are marked.
//!
//! A marked value keeps its text, so a change to it is still a difference. Reports show only its public part.

use foldhash::{HashMap, HashSet};

use super::loaded::{Loaded, ValueKeys};
use crate::model::{Document, Node, Object, PrivateValue, decode_base64};
use crate::redact::{self, HIDDEN};

/// A shorter value may be part of a Secret's text by chance.
const DISTINCTIVE: usize = 6;

/// What is known of the releases that get one object's values.
#[derive(Default)]
struct Receivers {
    /// What their Secrets hold, as written and decoded.
    secret_texts: Vec<String>,
    has_unrendered: bool,
}

impl Loaded {
    /// Marks the secret values, and also those under `other_keys`, which are secret on another side of a comparison.
    pub fn hide_secret_values(&mut self, other_keys: &ValueKeys) {
        let mut keys = ValueKeys::new();
        let mut marked = Vec::new();

        let receivers = self.receivers();
        for (position, object) in self.bundle.objects().iter().enumerate() {
            if let Some(receivers) = receivers.get(&position)
                && let Some(copy) = with_marks(object, receivers, other_keys, &mut keys)
            {
                marked.push((position, copy));
            }
        }
        for (position, copy) in marked {
            self.bundle.replace_form(position, copy);
        }

        let unknown = Receivers {
            has_unrendered: true,
            ..Receivers::default()
        };
        for object in self.apart.iter_mut().flat_map(|apart| &mut apart.family) {
            if is_deployer(object)
                && let Some(copy) = with_marks(object, &unknown, other_keys, &mut keys)
            {
                *object = copy;
            }
        }
        self.secret_value_keys.extend(keys);
    }

    /// The receivers of each object that gives values, by its position in the bundle.
    fn receivers(&self) -> HashMap<usize, Receivers> {
        let objects = self.bundle.objects();
        let mut all: HashMap<usize, Receivers> = HashMap::default();
        if !objects.iter().any(is_deployer) {
            return all;
        }

        let mut texts_by_deployer: HashMap<&str, Vec<String>> = HashMap::default();
        for object in self.releases().flat_map(|(_, objects)| objects) {
            if let Some(deployer) = &object.deployer {
                let texts = texts_by_deployer.entry(&deployer.name).or_default();
                texts.extend(secret_texts(object));
            }
        }

        let unrendered = self.bundle.unrendered.iter();
        let unrendered: HashSet<&str> = unrendered.map(|it| it.name.as_str()).collect();

        for (position, deployer) in objects.iter().enumerate() {
            if !is_deployer(deployer) {
                continue;
            }
            let name = deployer.identity.to_string();
            let texts = texts_by_deployer.get(name.as_str());

            for giver in values_config_maps(deployer, objects).chain([position]) {
                let receivers = all.entry(giver).or_default();
                receivers.has_unrendered |= texts.is_none() || unrendered.contains(name.as_str());
                receivers
                    .secret_texts
                    .extend(texts.into_iter().flatten().cloned());
            }
        }
        all
    }
}

fn is_deployer(object: &Object) -> bool {
    object.is("helm.toolkit.fluxcd.io", "HelmRelease")
        || object.is("argoproj.io", "Application")
        || object.is("argoproj.io", "ApplicationSet")
}

/// The positions of the ConfigMaps that a HelmRelease takes values from.
fn values_config_maps<'a>(
    release: &'a Object,
    objects: &'a [Object],
) -> impl Iterator<Item = usize> + 'a {
    let references = release.at("spec.valuesFrom").items();
    let references = references.filter(|it| it.get("kind").is("ConfigMap"));

    references.flat_map(move |reference| {
        (0..objects.len()).filter(move |&position| {
            let object = &objects[position];
            object.is("", "ConfigMap") && object.name() == reference.get("name").text()
        })
    })
}

/// The values of a Secret, as written and decoded. Any other object has none.
fn secret_texts(object: &Object) -> Vec<String> {
    let mut texts = Vec::new();
    if !object.is("", "Secret") {
        return texts;
    }

    for section in ["data", "stringData"] {
        for (_, value) in object.at(section).entries() {
            texts.push(value.text().to_owned());
            if let Some(bytes) = decode_base64(value.text()) {
                texts.push(String::from_utf8_lossy(&bytes).into_owned());
            }
        }
    }
    texts
}

/// The nodes of an object that hold values: a mapping, a list of parameters, or a text.
fn value_roots(object: &Object) -> Vec<Node<'_>> {
    match object.kind() {
        "HelmRelease" => vec![object.at("spec.values")],
        "ConfigMap" => object.at("data").entries().map(|(_, it)| it).collect(),
        _ => {
            let mut roots = Vec::new();
            for spec in [object.at("spec"), object.at("spec.template.spec")] {
                for source in spec.get("sources").items().chain([spec.get("source")]) {
                    let fields = ["helm.values", "helm.valuesObject", "helm.parameters"];
                    roots.extend(fields.map(|keys| source.at(keys)));
                }
            }
            roots
        }
    }
}

/// A copy of the object with its secret values marked, if it has any. The keys of those that reach a Secret are added
/// to `keys`.
fn with_marks(
    object: &Object,
    receivers: &Receivers,
    other_keys: &ValueKeys,
    keys: &mut ValueKeys,
) -> Option<Object> {
    let mut is_secret = |value: &GivenValue<'_>| {
        if value.is_in(&receivers.secret_texts) {
            keys.insert(value.keys.join("."));
            return true;
        }
        other_keys.contains(&value.keys.join("."))
            || (receivers.has_unrendered && value.sounds_secret())
    };

    let mut private = object.document.private.clone();
    let mut has_changed = false;
    let mut mark = |node: Node<'_>, parts: Vec<String>| {
        // A value that is private for another reason must not be shown any further.
        let earlier = node.private();
        if parts.is_empty() || earlier.is_some_and(|it| it.shown == HIDDEN) {
            return;
        }

        let mut value = earlier.cloned().unwrap_or_else(|| PrivateValue {
            shown: node.text().to_owned(),
            parts: Vec::new(),
            label: format!("{} {}", object.identity, object.path_of(node)),
        });
        for part in parts {
            hide_part(&mut value, node.text(), &part);
        }
        private.insert(node.id(), value);
        has_changed = true;
    };

    for root in value_roots(object) {
        let mut documents = Vec::new();
        if let Some(text) = root.str() {
            documents = Document::embedded(text).unwrap_or_default();
            documents.retain(|document| document.root().is_map());
        }

        let mut parts = Vec::new();
        for document in &documents {
            let secret = values_in(document.root()).into_iter();
            parts.extend(secret.filter(&mut is_secret).map(|it| it.text()));
        }
        mark(root, parts);

        if documents.is_empty() {
            for value in values_in(root).into_iter().filter(&mut is_secret) {
                mark(value.node, vec![value.text()]);
            }
        }
    }

    if !has_changed {
        return None;
    }
    let mut copy = object.with_private_values(object.document.tree.clone(), private, false);
    copy.identity = object.identity.clone();
    copy.deployer = object.deployer.clone();
    Some(copy)
}

/// Hides one secret in the `whole` text of a scalar, line by line, since a longer text indents it.
fn hide_part(value: &mut PrivateValue, whole: &str, part: &str) {
    if part == whole {
        value.shown = HIDDEN.to_owned();
    }

    for line in part.lines().map(str::trim).filter(|it| !it.is_empty()) {
        if value.parts.iter().any(|known| known == line) {
            continue;
        }
        value.parts.push(line.to_owned());

        // It may be spelled with escapes or folded, and then no part of the text is safe to show.
        let shown = redact::replace_words(&value.shown, line, HIDDEN);
        value.shown = if shown == value.shown {
            HIDDEN.to_owned()
        } else {
            shown
        };
    }
}

/// One scalar among a chart's values.
struct GivenValue<'a> {
    node: Node<'a>,
    /// The keys that lead to it. An item with a `name` and a `value` has that name for its key.
    keys: Vec<&'a str>,
}

fn values_in(root: Node<'_>) -> Vec<GivenValue<'_>> {
    let mut keys = Vec::new();
    if root.str().is_some() {
        keys.push(root.name());
    }

    let mut values = Vec::new();
    let mut pending = vec![GivenValue { node: root, keys }];
    while let Some(GivenValue { node, keys }) = pending.pop() {
        let below = |child, key: Option<_>| GivenValue {
            node: child,
            keys: keys.iter().copied().chain(key).collect(),
        };

        if node.is_list() {
            pending.extend(node.items().map(|item| below(item, None)));
        } else if node.is_map() {
            for (key, child) in node.entries() {
                let name = node.get("name").str().filter(|_| key == "value");
                pending.push(below(child, name.or(Some(key))));
            }
        } else if may_be_secret(node) {
            values.push(GivenValue { node, keys });
        }
    }
    values
}

/// Whether a scalar is more than a switch or the name of a variable.
fn may_be_secret(node: Node<'_>) -> bool {
    let text = node.text().trim();
    let is_variable = text.starts_with("${") && text.ends_with('}') && !text.contains([':', '=']);

    node.exists()
        && node.is_known()
        && node.bool().is_none()
        && !is_variable
        && !matches!(text, "" | "true" | "false")
}

impl GivenValue<'_> {
    fn text(&self) -> String {
        self.node.text().to_owned()
    }

    fn is_in(&self, secret_texts: &[String]) -> bool {
        let text = self.node.text().trim();
        let may_be_part = text.len() >= DISTINCTIVE || self.sounds_secret();

        // A template may indent a text of several lines.
        let holds = |secret: &str| text.lines().all(|line| secret.contains(line.trim()));
        let mut secrets = secret_texts.iter();
        secrets.any(|secret| secret.trim() == text || (may_be_part && holds(secret)))
    }

    fn sounds_secret(&self) -> bool {
        let Some(last) = self.keys.last() else {
            return false;
        };
        let own_key = last.rsplit('.').next().unwrap_or(last);
        if redact::names_object(own_key) || self.names_a_key(own_key) {
            return false;
        }

        // A port or a count is no secret for being in a section such as `auth`.
        if self.node.int().is_some() {
            return redact::sounds_secret(own_key);
        }
        self.keys.iter().any(|key| redact::sounds_secret(key))
    }

    /// Whether it is the key of a label, a taint or an entry of a Secret, and so no key in the secret sense.
    fn names_a_key(&self, own_key: &str) -> bool {
        let has_sibling = |key| self.node.parent().is_some_and(|it| it.find(key).is_some());
        match own_key {
            "topologyKey" => true,
            "key" => ["name", "operator", "effect"].into_iter().any(has_sibling),
            _ => false,
        }
    }
}
