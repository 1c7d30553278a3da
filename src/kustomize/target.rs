//! Decides whether a patch's `target` selects an object.
//!
//! kustomize matches a target in the middle of a build, and kcheck sees only the two ends: the resource in its file,
//! and the built object. A name, a namespace or a label may have changed in between. So each field of a target
//! counts as matched if it matches at either end.

use regex::Regex;

use crate::model::Node;

/// What is put around a target's regular expression, because kustomize matches it against the whole value.
const ANCHOR_START: &str = "^(?:";
const ANCHOR_END: &str = ")$";

/// One object at both ends of a build: its root in the output, and the roots of the resources that it may have been
/// made from.
#[derive(Clone, Copy)]
pub struct Lineage<'a> {
    pub built: Node<'a>,
    pub resources: &'a [Node<'a>],
}

impl<'a> Lineage<'a> {
    /// Each known state of the object.
    pub fn stages(self) -> impl Iterator<Item = Node<'a>> {
        self.resources.iter().copied().chain([self.built])
    }

    /// Whether the object may have this name at some point of the build. Each kustomization may add a prefix and a
    /// suffix, so `web` may be `eu-web` on its way to `prod-eu-web`.
    pub fn may_pass_through_name(self, name: &str) -> bool {
        if !name_of(self.built).contains(name) {
            return false;
        }

        let mut resources = self.resources.iter();
        self.resources.is_empty() || resources.any(|resource| name.contains(name_of(*resource)))
    }
}

fn name_of(object: Node<'_>) -> &str {
    object.at("metadata.name").text()
}

/// The `target` of a patch, or any other mapping with the same fields. A field that is not given selects everything.
#[derive(Clone)]
pub struct Target {
    group: Option<Pattern>,
    version: Option<Pattern>,
    kind: Option<Pattern>,
    name: Option<Pattern>,
    namespace: Option<Pattern>,
    label_selector: String,
    annotation_selector: String,
}

impl Target {
    pub fn new(target: Node<'_>) -> Self {
        Self {
            group: pattern(target, "group"),
            version: pattern(target, "version"),
            kind: pattern(target, "kind"),
            name: pattern(target, "name"),
            namespace: pattern(target, "namespace"),
            label_selector: target.get("labelSelector").text().to_owned(),
            annotation_selector: target.get("annotationSelector").text().to_owned(),
        }
    }

    /// This target without its namespace, labels and annotations, which a kustomization on the way may set.
    pub fn by_type_and_name(&self) -> Self {
        Self {
            namespace: None,
            label_selector: String::new(),
            annotation_selector: String::new(),
            ..self.clone()
        }
    }

    /// Whether the target selects the object with this root, just as that is written.
    pub fn selects(&self, object: Node<'_>) -> bool {
        self.selects_resource_or_output(Lineage {
            built: object,
            resources: &[],
        })
    }

    /// Whether each of its fields matches the built object or one of its resources.
    pub fn selects_resource_or_output(&self, lineage: Lineage<'_>) -> bool {
        self.matches_type(lineage) && self.matches_name(lineage) && self.matches_metadata(lineage)
    }

    /// Like `selects_resource_or_output`, but also by a name that the object has only in the middle of the build.
    pub fn selects_on_the_way(&self, lineage: Lineage<'_>) -> bool {
        self.matches_type(lineage)
            && (self.matches_name(lineage) || self.matches_name_on_the_way(lineage))
            && self.matches_metadata(lineage)
    }

    fn matches_type(&self, lineage: Lineage<'_>) -> bool {
        matches_field(self.kind.as_ref(), lineage, "kind", "")
            && lineage.stages().any(|stage| self.matches_api(stage))
    }

    fn matches_api(&self, object: Node<'_>) -> bool {
        let (group, version) = split_api_version(object.get("apiVersion").text());
        matches_text(self.group.as_ref(), group) && matches_text(self.version.as_ref(), version)
    }

    fn matches_name(&self, lineage: Lineage<'_>) -> bool {
        matches_field(self.name.as_ref(), lineage, "metadata.name", "")
    }

    /// Whether the target's `name`, taken as plain text, is one that the object may have in the middle of the build.
    fn matches_name_on_the_way(&self, lineage: Lineage<'_>) -> bool {
        let Some(pattern) = &self.name else {
            return false;
        };

        lineage.may_pass_through_name(pattern.text())
    }

    /// Whether the namespace, the labels and the annotations match.
    fn matches_metadata(&self, lineage: Lineage<'_>) -> bool {
        let namespace = self.namespace.as_ref();

        matches_field(namespace, lineage, "metadata.namespace", "default")
            && matches_selector(&self.label_selector, lineage, "metadata.labels")
            && matches_selector(&self.annotation_selector, lineage, "metadata.annotations")
    }
}

/// The group and the version of an `apiVersion`. The core group, as in `v1`, is empty.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.rsplit_once('/').unwrap_or(("", api_version))
}

/// The regular expression in a field of a target. `None` if it is missing, empty or invalid.
fn pattern(target: Node<'_>, key: &str) -> Option<Pattern> {
    let text = target.find(key)?.str()?;
    if text.is_empty() {
        return None;
    }

    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "-.".contains(letter);
    if text.chars().all(is_in_name) {
        return Some(Pattern::Name(text.to_owned()));
    }

    let regex = Regex::new(&format!("{ANCHOR_START}{text}{ANCHOR_END}"));
    regex.ok().map(Pattern::Regex)
}

/// Nearly every pattern is a plain name, which is not worth compiling.
#[derive(Clone)]
enum Pattern {
    /// A dot in it stands for any character.
    Name(String),
    Regex(Regex),
}

impl Pattern {
    /// As the user wrote it.
    fn text(&self) -> &str {
        match self {
            Self::Name(name) => name,
            Self::Regex(regex) => {
                let anchored_at_end = regex.as_str().trim_start_matches(ANCHOR_START);
                anchored_at_end.trim_end_matches(ANCHOR_END)
            }
        }
    }

    fn is_match(&self, text: &str) -> bool {
        match self {
            Self::Name(name) => {
                let mut pairs = name.chars().zip(text.chars());
                name.len() == text.chars().count()
                    && pairs.all(|(own, other)| own == '.' || own == other)
            }
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

fn matches_text(pattern: Option<&Pattern>, text: &str) -> bool {
    pattern.is_none_or(|pattern| pattern.is_match(text))
}

/// Whether the field at a dotted `path` matches at some stage. `default` is used for a field that is missing or empty.
fn matches_field(
    pattern: Option<&Pattern>,
    lineage: Lineage<'_>,
    path: &'static str,
    default: &'static str,
) -> bool {
    let Some(pattern) = pattern else {
        return true;
    };

    let mut values = lineage.stages().map(|stage| stage.at(path).str_or(default));
    values.any(|value| pattern.is_match(value.unwrap_or_default()))
}

/// Whether the labels or annotations at a dotted `path` may satisfy a selector at some stage.
fn matches_selector(selector: &str, lineage: Lineage<'_>, path: &'static str) -> bool {
    let mut maps = lineage.stages().map(|stage| stage.at(path));
    maps.any(|map| selector.split(',').all(|term| may_satisfy(map, term)))
}

/// Whether a map may satisfy one term of a selector. Only `key=value`, `key==value` and `key!=value` are judged.
fn may_satisfy(map: Node<'_>, term: &str) -> bool {
    let Some((left, right)) = term.split_once('=') else {
        return true;
    };

    let key = left.trim_end_matches('!').trim();
    let value = right.trim_start_matches('=').trim();
    let has_value = map.find(key).map(Node::text) == Some(value);

    let is_negated = left.ends_with('!');
    if is_negated { !has_value } else { has_value }
}
