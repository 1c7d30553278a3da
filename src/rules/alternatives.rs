//! Folders that each define the same object, such as `dev/` and `prod/`, are applied apart.

use foldhash::{HashMap, HashSet};

use crate::model::{Bundle, Key, Object};
use crate::project::layout;

#[derive(Default)]
pub struct Alternatives<'a> {
    /// Pairs of folders with one parent.
    forks: HashSet<[&'a str; 2]>,
    /// Folders in which three files define one object, as a folder of releases or of samples does.
    collections: HashSet<&'a str>,
}

/// The folder and the name of an object's file.
fn home(object: &Object) -> (&str, &str) {
    let path = &object.document.provenance.file().name;
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The two folders at which the paths of two plain files part ways.
fn fork<'a>(objects: [&'a Object; 2]) -> Option<[&'a str; 2]> {
    let [a, b] = objects.map(|object| &object.document.provenance.file().name[..]);
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let start = a.as_bytes()[..shared]
        .iter()
        .rposition(|byte| *byte == b'/')
        .map_or(0, |at| at + 1);
    let folder = |path: &'a str| Some(&path[..start + path[start..].find('/')?]);
    let (a, b) = (folder(a)?, folder(b)?);
    objects
        .iter()
        .all(|it| it.document.provenance.build().is_none())
        .then(|| [a.min(b), a.max(b)])
}

impl<'a> Alternatives<'a> {
    pub fn among(bundle: &'a Bundle) -> Self {
        /// Each two of this many namesakes are compared.
        const MOST: usize = 64;
        let mut namesakes = HashMap::<Key<'a>, Vec<&'a Object>>::default();
        // Parts of one app may each make sure of its Namespace.
        let objects = bundle
            .families()
            .map(|family| &family[0])
            .filter(|object| object.kind() != "Namespace");
        objects.for_each(|object| {
            namesakes
                .entry(object.identity.key())
                .or_default()
                .push(object)
        });
        let pairs = namesakes.values().flat_map(|all| {
            (0..all.len().min(MOST)).flat_map(move |a| (0..a).map(move |b| [all[a], all[b]]))
        });
        let mut collections = HashSet::default();
        for all in namesakes.values().filter(|all| all.len() > 2) {
            let mut homes: Vec<(&str, &str)> = all.iter().map(|object| home(object)).collect();
            homes.sort_unstable();
            homes.dedup();
            collections.extend(
                homes
                    .windows(3)
                    .filter(|three| three[0].0 == three[2].0)
                    .map(|three| three[0].0),
            );
        }
        Self {
            forks: pairs.filter_map(fork).collect(),
            collections,
        }
    }

    pub fn keep_apart(&self, a: &Object, b: &Object) -> bool {
        let forks: &HashSet<[&str; 2]> = &self.forks;
        !forks.is_empty() && fork([a, b]).is_some_and(|fork| forks.contains(&fork))
    }

    /// Whether the user picks one of two files that lie side by side, such as `app.yaml` and `app-arm.yaml`.
    pub fn is_choice(&self, a: &Object, b: &Object) -> bool {
        let (folder, first) = home(a);
        let (_, second) = home(b);
        if first == second {
            return false;
        }
        if self.collections.contains(folder) || layout::is_sample_folder(folder) {
            return true;
        }

        let is_variant = layout::is_named_as_variant(first, second)
            || layout::is_named_as_variant(second, first);
        is_variant && a.root().fingerprint() != b.root().fingerprint()
    }
}
