//! Puts our namespaces and registries into the files of a release, as the pair's `map` names them. Our spelling is then
//! no conflict, and new lines get it too.

use std::collections::BTreeMap;

use regex::{Captures, Regex};

use crate::merge::SourceTree;
use crate::settings::Mapping;
use crate::text::File;

/// Rewrites the files of a release. Each keeps the numbers of its lines.
pub fn apply(mapping: &Mapping, ours: &SourceTree, release: &mut SourceTree) {
    const BEFORE_NAMESPACE: &str = r#"(?m)(\b[nN]amespace["']?: *["']?)"#;
    const AFTER_NAMESPACE: &str = r#"(["',}\s]|$)"#;
    const BEFORE_REGISTRY: &str = r#"(?m)([ "'=])"#;
    const AFTER_REGISTRY: &str = r#"([/:@"'\s]|$)"#;

    let sorts = [
        (&mapping.namespaces, BEFORE_NAMESPACE, AFTER_NAMESPACE),
        (&mapping.registries, BEFORE_REGISTRY, AFTER_REGISTRY),
    ];
    for (names, before, after) in sorts {
        let pattern_of =
            |name: &str| Regex::new(&format!("{before}{}{after}", regex::escape(name)));

        for (theirs, own) in longest_first(names) {
            if let (Ok(their_pattern), Ok(own_pattern)) = (pattern_of(theirs), pattern_of(own))
                && ours.values().any(|file| own_pattern.is_match(&file.text))
            {
                replace(&their_pattern, own, ours, release);
            }
        }
    }
}

/// A longer name is the more exact, as `quay.io/team` is beside `quay.io`.
fn longest_first(names: &BTreeMap<String, String>) -> Vec<(&str, &str)> {
    let mut pairs = Vec::new();
    for (theirs, own) in names.iter().rev() {
        pairs.push((theirs.trim_end_matches('/'), own.trim_end_matches('/')));
    }
    pairs
}

fn replace(theirs: &Regex, own: &str, ours: &SourceTree, release: &mut SourceTree) {
    for (key, file) in release {
        // Where our file keeps upstream's name, something else changes it, such as a kustomization.
        let is_kept = ours.get(key).is_some_and(|it| theirs.is_match(&it.text));
        if is_kept || !theirs.is_match(&file.text) {
            continue;
        }

        let with_own = |found: &Captures<'_>| format!("{}{own}{}", &found[1], &found[2]);
        let text = theirs.replace_all(&file.text, with_own).into_owned();
        *file = File::new(&file.name, text, file.encoding);
    }
}
