//! The objects that are applied together.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::{Object, pattern};
use crate::template::hole;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skipped {
    pub file: String,
    pub reason: String,
}

/// One object in each form that its template can give it. It is never empty, and a plain manifest has one form.
pub type Family<'a> = &'a [Object];

#[derive(Default)]
pub struct Bundle {
    objects: Vec<Object>,
    families: Vec<Range<usize>>,
    by_kind: OnceLock<HashMap<String, KindIndex>>,
    /// How many files hold manifests.
    pub files: usize,
    pub skipped: Vec<Skipped>,
    /// Whether something could not be read, so that absence proves nothing.
    pub has_gaps: bool,
}

#[derive(Default)]
struct KindIndex {
    all: Vec<usize>,
    by_name: HashMap<String, Vec<usize>>,
    named_by_holes: Vec<usize>,
}

impl Bundle {
    pub fn push(&mut self, family: impl IntoIterator<Item = Object>) {
        let start = self.objects.len();
        self.objects.extend(family);
        self.families.push(start..self.objects.len());
    }

    pub fn families(&self) -> impl ExactSizeIterator<Item = Family<'_>> {
        self.families.iter().map(|range| &self.objects[range.clone()])
    }

    /// Every form of every object.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    fn index(&self, kind: &str) -> Option<&KindIndex> {
        let by_kind = self.by_kind.get_or_init(|| {
            let mut by_kind = HashMap::<String, KindIndex>::default();
            for (position, object) in self.objects.iter().enumerate() {
                let index = by_kind.entry(object.kind().to_owned()).or_default();
                index.all.push(position);
                if hole::has_holes(object.name()) {
                    index.named_by_holes.push(position);
                } else {
                    index.by_name.entry(object.name().to_owned()).or_default().push(position);
                }
            }
            by_kind
        });
        by_kind.get(kind)
    }

    pub fn of_kind<'a>(&'a self, group: &'a str, kind: &str) -> impl Iterator<Item = &'a Object> + use<'a> {
        let all = self.index(kind).map_or(&[][..], |index| &index.all);
        all.iter().map(|&position| &self.objects[position]).filter(move |object| object.group() == group)
    }

    /// The objects that a reference may mean. Holes fit, and an unnamed namespace may be any.
    pub fn matching<'a, 'q>(
        &'a self,
        (group, kind, namespace, name): super::Key<'q>,
    ) -> impl Iterator<Item = &'a Object> + use<'a, 'q> {
        let (named, by_holes): (&[usize], &[usize]) = match self.index(kind) {
            None => (&[], &[]),
            Some(index) if hole::has_holes(name) => (&index.all, &[]),
            Some(index) => (index.by_name.get(name).map_or(&[], Vec::as_slice), &index.named_by_holes),
        };
        named.iter().chain(by_holes).map(|&position| &self.objects[position]).filter(move |object| {
            let anywhere = namespace.is_empty() || object.namespace().is_empty();
            object.group() == group
                && pattern::may_equal(object.name(), name)
                && (anywhere || pattern::may_equal(object.namespace(), namespace))
        })
    }

    pub fn find<'a>(&'a self, key: super::Key<'_>) -> Option<&'a Object> {
        self.matching(key).next()
    }
}
