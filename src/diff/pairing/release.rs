//! A chart puts its release's name, and mostly its own, in front of its objects' names. What follows says which they are.

use std::collections::BTreeSet;

use crate::diff::mapping::takes_prefix;
use crate::model::{Bundle, Object, without_hash_suffix};

pub struct Release<'a> {
    name: Vec<&'a str>,
    /// The words that name the project, and none of its parts.
    project: BTreeSet<&'a str>,
}

fn words(name: &str) -> Vec<&str> {
    name.split(['-', ':', '.'])
        .filter(|word| !word.is_empty())
        .collect()
}

/// The word that most of a side's names start with, such as a project's initials.
fn usual_first_word(side: &Bundle) -> Option<&str> {
    let names = side
        .families()
        .map(|family| &family[0])
        .filter(|object| takes_prefix(object));
    let names: BTreeSet<Vec<&str>> = names.map(|object| words(object.name())).collect();
    // They are sorted, so a word that over half start with is the middle one's.
    let word = *names.iter().nth(names.len() / 2)?.first()?;
    let count = names
        .iter()
        .filter(|name| name.len() > 1 && name[0] == word)
        .count();
    (count >= 3 && 3 * count >= 2 * names.len()).then_some(word)
}

impl<'a> Release<'a> {
    /// `None` unless a build on either side names an object after the release.
    pub fn of(name: &'a str, sides: [&'a Bundle; 2]) -> Option<Self> {
        let (name, objects) = (words(name), || sides.into_iter().flat_map(Bundle::objects));
        let built = objects().filter(|object| object.document.provenance.build().is_some());
        let named: BTreeSet<Vec<&str>> = built
            .map(|object| words(object.name()))
            .filter(|own| own.starts_with(&name))
            .collect();
        // They are sorted, so what the first and the last share, all do.
        let shared = named
            .first()?
            .iter()
            .zip(named.last()?)
            .take_while(|(a, b)| a == b)
            .map(|(word, _)| *word);
        let mut project: BTreeSet<&str> = shared
            .take(if named.len() > 1 {
                usize::MAX
            } else {
                name.len()
            })
            .collect();
        project.extend(
            objects()
                .filter(|object| object.is("", "Namespace"))
                .flat_map(|it| words(it.name())),
        );
        project.extend(sides.into_iter().filter_map(usual_first_word));
        Some(Self { name, project })
    }

    /// The words of an object's name, without the release's.
    pub fn own_words(&self, object: &'a Object) -> Vec<&'a str> {
        let mut own = words(without_hash_suffix(object.name()));
        let start = own
            .windows(self.name.len().max(1))
            .position(|window| window == self.name);
        start
            .into_iter()
            .for_each(|start| _ = own.drain(start..start + self.name.len()));
        own
    }

    /// An object's own words, without the leading ones that name the project or its namespace.
    pub fn stem(&self, object: &'a Object) -> Vec<&'a str> {
        let (own, namespace) = (self.own_words(object), words(object.namespace()));
        own.into_iter()
            .skip_while(|word| self.project.contains(word) || namespace.contains(word))
            .collect()
    }
}
