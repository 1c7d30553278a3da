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

/// The bytes of its file that a family's forms span together.
pub fn extent_of(family: Family<'_>) -> Option<Range<usize>> {
    family.iter().map(Object::extent).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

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
    by_name: HashMap<String, Namesakes>,
    named_by_holes: Vec<usize>,
}

#[derive(Default)]
struct Namesakes {
    all: Vec<usize>,
    by_namespace: HashMap<String, Vec<usize>>,
    /// Those with no namespace, or a hole in it.
    anywhere: Vec<usize>,
}

fn is_anywhere(namespace: &str) -> bool {
    namespace.is_empty() || hole::has_holes(namespace)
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
                    let namesakes = index.by_name.entry(object.name().to_owned()).or_default();
                    namesakes.all.push(position);
                    namesakes.by_namespace.entry(object.namespace().to_owned()).or_default().push(position);
                    namesakes.anywhere.extend(is_anywhere(object.namespace()).then_some(position));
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
    ) -> impl Iterator<Item = &'a Object> + Clone + use<'a, 'q> {
        let candidates: [&[usize]; 3] = match self.index(kind).map(|index| (index, index.by_name.get(name))) {
            None => [&[], &[], &[]],
            Some((index, _)) if hole::has_holes(name) => [&index.all, &[], &[]],
            Some((index, None)) => [&index.named_by_holes, &[], &[]],
            Some((index, Some(named))) if is_anywhere(namespace) => [&named.all, &index.named_by_holes, &[]],
            Some((index, Some(named))) => {
                [named.by_namespace.get(namespace).map_or(&[], Vec::as_slice), &named.anywhere, &index.named_by_holes]
            }
        };
        candidates.into_iter().flatten().map(|&position| &self.objects[position]).filter(move |object| {
            let anywhere = namespace.is_empty() || object.namespace().is_empty();
            object.group() == group
                && pattern::may_equal(object.name(), name)
                && (anywhere || pattern::may_equal(object.namespace(), namespace))
        })
    }

    pub fn find<'a>(&'a self, key: super::Key<'_>) -> Option<&'a Object> {
        self.matching(key).next()
    }

    /// An earlier object with the very same identity, of those that count.
    pub fn first_namesake(&self, object: &Object, counts: impl Fn(&Object) -> bool) -> Option<&Object> {
        let namesakes = self.index(object.kind())?.by_name.get(object.name())?.by_namespace.get(object.namespace())?;
        let first = namesakes
            .iter()
            .map(|&position| &self.objects[position])
            .find(|other| other.group() == object.group() && counts(other));
        first.filter(|first| !std::ptr::eq(*first, object))
    }
}
