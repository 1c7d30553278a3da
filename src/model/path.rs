//! The path from an object's root to one of its fields.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::redact;
use crate::template::hole;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Step {
    Key(String),
    Index(usize),
    /// A list item by its keys, such as `name=manager`.
    Item(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Path(pub Vec<Step>);

impl Path {
    /// Whether it leads to a label that only says which version made an object, or to an annotation with a checksum.
    pub fn is_version_mark(&self) -> bool {
        const LABELS: [&str; 4] = [
            "helm.sh/chart",
            "chart",
            "app.kubernetes.io/version",
            "version",
        ];

        match &self.0[..] {
            [.., Step::Key(map), Step::Key(key)] if map == "labels" => LABELS.contains(&&**key),
            [.., Step::Key(map), Step::Key(key)] if map == "annotations" => {
                key.contains("checksum") || key == "app.kubernetes.io/version"
            }
            _ => false,
        }
    }

    /// From keys separated by dots.
    pub fn of(keys: &str) -> Self {
        Self(
            keys.split('.')
                .map(|key| Step::Key(key.to_owned()))
                .collect(),
        )
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn starts_with(&self, prefix: &Self) -> bool {
        self.0.starts_with(&prefix.0)
    }

    /// Whether one of the two leads to the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.starts_with(other) || other.starts_with(self)
    }

    /// The keys alone, with list items left out.
    pub fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().filter_map(|step| {
            if let Step::Key(key) = step {
                Some(key.as_str())
            } else {
                None
            }
        })
    }

    /// The path as text, without the scaffolding of a CRD's schema.
    pub fn short(&self) -> String {
        let text = self.to_string();
        match text.split_once(".schema.openAPIV3Schema") {
            Some((version, field)) => {
                let version = version
                    .trim_start_matches("spec.versions[name=")
                    .trim_end_matches(']');
                format!(
                    "{version} schema{}",
                    field.replace(".properties.", ".").replace(".items.", "[].")
                )
            }
            None => text,
        }
    }

    /// Whether the keys begin with these, which are separated by dots.
    pub fn is_under(&self, keys: &str) -> bool {
        let mut own = self.keys();
        keys.split('.').all(|key| own.next() == Some(key))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(position, step)| match step {
                // It may be a Secret's, with the value run into it.
                Step::Key(key)
                    if position == 1
                        && key.contains([':', '='])
                        && self.keys().next().is_some_and(redact::is_data) =>
                {
                    write!(f, ".{}", hole::display(&redact::without_value(key)))
                }
                Step::Key(key) => write!(
                    f,
                    "{}{}",
                    if position == 0 { "" } else { "." },
                    hole::display(key)
                ),
                Step::Index(index) => write!(f, "[{index}]"),
                Step::Item(keys) => write!(f, "[{}]", hole::display(keys)),
            })
    }
}
