//! Folders that each define the same object, such as `dev/` and `prod/`, are applied apart.

use foldhash::{HashMap, HashSet};

use crate::model::{Bundle, Key, Object};

/// Pairs of folders with one parent.
#[derive(Default)]
pub struct Alternatives<'a>(HashSet<[&'a str; 2]>);

/// The two folders at which the paths of two plain files part ways.
fn fork<'a>(objects: [&'a Object; 2]) -> Option<[&'a str; 2]> {
    let [a, b] = objects.map(|object| &object.document.provenance.file().name[..]);
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let start = a.as_bytes()[..shared].iter().rposition(|byte| *byte == b'/').map_or(0, |at| at + 1);
    let folder = |path: &'a str| Some(&path[..start + path[start..].find('/')?]);
    let (a, b) = (folder(a)?, folder(b)?);
    objects.iter().all(|it| it.document.provenance.build().is_none()).then(|| [a.min(b), a.max(b)])
}

impl<'a> Alternatives<'a> {
    pub fn among(bundle: &'a Bundle) -> Self {
        /// Each two of this many namesakes are compared.
        const MOST: usize = 64;
        let mut namesakes = HashMap::<Key<'a>, Vec<&'a Object>>::default();
        // Parts of one app may each make sure of its Namespace.
        let objects = bundle.families().map(|family| &family[0]).filter(|object| object.kind() != "Namespace");
        objects.for_each(|object| namesakes.entry(object.identity.key()).or_default().push(object));
        let pairs = namesakes
            .values()
            .flat_map(|all| (0..all.len().min(MOST)).flat_map(move |a| (0..a).map(move |b| [all[a], all[b]])));
        Self(pairs.filter_map(fork).collect())
    }

    pub fn keep_apart(&self, a: &Object, b: &Object) -> bool {
        let forks: &HashSet<[&str; 2]> = &self.0;
        !forks.is_empty() && fork([a, b]).is_some_and(|fork| forks.contains(&fork))
    }
}
