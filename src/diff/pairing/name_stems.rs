//! Strips from objects' names the words that come from a Helm release or from the name of the software that the
//! manifests deploy (the project, such as `shop`).
//!
//! A chart starts its objects' names with the release's name, usually followed by the chart's name. The rest of a name,
//! its stem, says which object it is. So `prod-shop-web` from a chart and `shop-web` from a plain manifest both have
//! the stem `web`.

use std::collections::BTreeSet;

use super::state::Bundles;
use crate::diff::mapping::takes_prefix;
use crate::model::{Bundle, Object, without_hash_suffix};

/// How many names must start with a word for that word to count as the project's name. Fewer names may share a word by
/// chance.
const MIN_NAMES_SHARING_PREFIX: usize = 3;

/// A name, split at its separators.
type Words<'a> = Vec<&'a str>;

/// The words in objects' names that many objects share, and that so identify no single object.
pub struct NameStems<'a> {
    /// The words of the Helm release's name.
    release_words: Words<'a>,
    /// The words that name the project as a whole, such as `shop`, and not a component, such as `web`.
    project_words: BTreeSet<&'a str>,
}

impl<'a> NameStems<'a> {
    /// `None` unless, on either side, some object that Helm or kustomize printed has a name that starts with the
    /// release's.
    pub fn of(release_name: &'a str, bundles: Bundles<'a>) -> Option<Self> {
        let release_words = words(release_name);
        let objects = bundles.old.objects().iter().chain(bundles.new.objects());

        let mut named_after_release = BTreeSet::new();
        for object in objects.clone().filter(|object| object.is_built()) {
            let object_name = words(object.name());
            if object_name.starts_with(&release_words) {
                named_after_release.insert(object_name);
            }
        }

        // There is no common prefix if no object is named after the release.
        let mut prefix = common_prefix(&named_after_release)?;
        if named_after_release.len() == 1 {
            // A single name does not show where the chart's name ends.
            prefix.truncate(release_words.len());
        }

        let mut project_words = BTreeSet::from_iter(prefix);
        for namespace in objects.filter(|object| object.is("", "Namespace")) {
            project_words.extend(words(namespace.name()));
        }
        for bundle in [bundles.old, bundles.new] {
            if let Some(word) = usual_first_word(bundle) {
                project_words.insert(word);
            }
        }

        Some(Self {
            release_words,
            project_words,
        })
    }

    /// The words of an object's name, without the first run of them that is the release's name.
    pub fn words_without_release(&self, object: &'a Object) -> Words<'a> {
        let mut object_name = words(without_hash_suffix(object.name()));
        let length = self.release_words.len();

        // `windows` panics on a length of 0, which an empty release name would give.
        let mut runs = object_name.windows(length.max(1));
        if let Some(start) = runs.position(|run| run == self.release_words) {
            object_name.drain(start..start + length);
        }
        object_name
    }

    /// The words of an object's name, without the release's and the leading ones that name the
    /// project or its namespace.
    pub fn stem(&self, object: &'a Object) -> Words<'a> {
        let namespace = words(object.namespace());

        self.words_without_release(object)
            .into_iter()
            .skip_while(|word| self.project_words.contains(word) || namespace.contains(word))
            .collect()
    }
}

fn words(name: &str) -> Words<'_> {
    name.split(['-', ':', '.'])
        .filter(|word| !word.is_empty())
        .collect()
}

/// The words that all of these names start with. `None` if there are no names.
fn common_prefix<'a>(names: &BTreeSet<Words<'a>>) -> Option<Words<'a>> {
    // The names are sorted, so a prefix that the first and the last name share is shared by all.
    let first = names.first()?;
    let last = names.last()?;

    let mut prefix = Vec::new();
    for (word, other) in first.iter().zip(last) {
        if word != other {
            break;
        }
        prefix.push(*word);
    }
    Some(prefix)
}

/// The word that at least two thirds of one side's object names start with, such as a project's initials.
fn usual_first_word(bundle: &Bundle) -> Option<&str> {
    let mut names = BTreeSet::new();
    for family in bundle.families() {
        // CRDs, APIServices and Namespaces are left out, since their names are fixed and get no prefix.
        if takes_prefix(&family[0]) {
            names.insert(words(family[0].name()));
        }
    }

    // The names are sorted, so if over half of them start with the same word, the middle name starts with that word
    // too.
    let middle = names.iter().nth(names.len() / 2)?;
    let word = *middle.first()?;

    // In a name of a single word, that word is the whole name and not a prefix.
    let prefixed = names
        .iter()
        .filter(|name| name.len() > 1 && name[0] == word);
    let count = prefixed.count();
    if count < MIN_NAMES_SHARING_PREFIX || 3 * count < 2 * names.len() {
        return None;
    }

    Some(word)
}
