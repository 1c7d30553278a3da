//! The objects that are applied together.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use super::{Object, Reading, Unrendered, pattern};
use crate::template::hole;
use crate::yaml::is_same_text;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skipped {
    pub file: String,
    pub reason: String,
}

/// One object in each form that its template can give it. It is never empty, and a plain manifest has one form.
pub type Family<'a> = &'a [Object];

/// The bytes of its file that a family's forms span together.
pub fn extent_of(family: Family<'_>) -> Option<Range<usize>> {
    family
        .iter()
        .map(Object::extent)
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

#[derive(Default)]
pub struct Bundle {
    objects: Vec<Object>,
    families: Vec<Range<usize>>,
    index: OnceLock<Index>,
    /// How many files hold manifests.
    pub files: usize,
    pub skipped: Vec<Skipped>,
    pub unrendered: Vec<Unrendered>,
    /// By name, each deployer that has a source here, even one that gave no object.
    pub deployers: HashMap<String, Reading>,
    /// Whether something could not be read, so that absence proves nothing.
    pub has_gaps: bool,
}

/// Positions among the objects.
#[derive(Default)]
struct Index {
    by_kind: HashMap<String, KindIndex>,
    /// Each with the hash of a kind, a name and a `Scope` that it has. Sorted, so that none needs a list of its own.
    by_name: Vec<(u64, usize)>,
    /// The hashes that several objects have. Most bundles have none, which spares a search for each object.
    shared: HashSet<u64>,
}

#[derive(Default)]
struct KindIndex {
    all: Vec<usize>,
    named_by_holes: Vec<usize>,
}

#[derive(Hash)]
enum Scope<'a> {
    All,
    Namespace(&'a str),
    /// No namespace, or one with a hole.
    Anywhere,
}

impl Index {
    fn of(objects: &[Object]) -> Self {
        let mut index = Self {
            by_name: Vec::with_capacity(objects.len() * 3),
            ..Self::default()
        };
        for (position, object) in objects.iter().enumerate() {
            let (kind, name, namespace) = (object.kind(), object.name(), object.namespace());
            let of_kind = match index.by_kind.get_mut(kind) {
                Some(known) => known,
                None => index.by_kind.entry(kind.to_owned()).or_default(),
            };
            of_kind.all.push(position);
            if hole::has_holes(name) {
                of_kind.named_by_holes.push(position);
            } else {
                let scopes = [Scope::All, Scope::Namespace(namespace)]
                    .into_iter()
                    .chain(is_anywhere(namespace).then_some(Scope::Anywhere));
                index
                    .by_name
                    .extend(scopes.map(|scope| (hash(kind, name, scope), position)));
            }
        }
        index.by_name.sort_by_key(|(hash, _)| *hash);
        index.shared = index
            .by_name
            .windows(2)
            .filter(|pair| pair[0].0 == pair[1].0)
            .map(|pair| pair[0].0)
            .collect();
        index
    }

    /// The positions of the objects with this kind, name and scope, in order, and of any others with the same hash.
    fn named<'a>(
        &'a self,
        kind: &str,
        name: &str,
        scope: Scope<'_>,
    ) -> impl Iterator<Item = usize> + Clone + use<'a> {
        let wanted = hash(kind, name, scope);
        let rest = &self.by_name[self.by_name.partition_point(|(own, _)| *own < wanted)..];
        rest.iter()
            .take_while(move |(own, _)| *own == wanted)
            .map(|(_, position)| *position)
    }
}

fn hash(kind: &str, name: &str, scope: Scope<'_>) -> u64 {
    foldhash::quality::FixedState::default().hash_one((kind, name, scope))
}

fn is_anywhere(namespace: &str) -> bool {
    namespace.is_empty() || hole::has_holes(namespace)
}

impl Bundle {
    /// Makes room for this many more objects.
    pub fn reserve(&mut self, count: usize) {
        self.objects.reserve(count);
        self.families.reserve(count);
    }

    pub fn push(&mut self, family: impl IntoIterator<Item = Object>) {
        let start = self.objects.len();
        self.objects.extend(family);
        self.families.push(start..self.objects.len());
    }

    /// Puts a copy with the same identity in the place of the form at this position among `objects`.
    pub fn replace_form(&mut self, position: usize, copy: Object) {
        self.objects[position] = copy;
    }

    pub fn families(&self) -> impl ExactSizeIterator<Item = Family<'_>> {
        self.families
            .iter()
            .map(|range| &self.objects[range.clone()])
    }

    /// Every form of every object.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::of(&self.objects))
    }

    pub fn of_kind<'a, 'g>(
        &'a self,
        group: &'g str,
        kind: &str,
    ) -> impl Iterator<Item = &'a Object> + use<'a, 'g> {
        let all = self
            .index()
            .by_kind
            .get(kind)
            .map_or(&[][..], |index| &index.all);
        all.iter()
            .map(|&position| &self.objects[position])
            .filter(move |object| is_same_text(object.group(), group))
    }

    /// The objects that a reference may mean. Holes fit, and an unnamed namespace may be any.
    pub fn matching<'a, 'q>(
        &'a self,
        (group, kind, namespace, name): super::Key<'q>,
    ) -> impl Iterator<Item = &'a Object> + Clone + use<'a, 'q> {
        let (index, is_open) = (self.index(), hole::has_holes(name));
        let of_kind = index.by_kind.get(kind).map_or(&[][..], |it| {
            if is_open { &it.all } else { &it.named_by_holes }
        });
        let scopes = match is_anywhere(namespace) {
            _ if is_open => [None, None],
            true => [Some(Scope::All), None],
            false => [Some(Scope::Namespace(namespace)), Some(Scope::Anywhere)],
        };
        let named = scopes
            .map(|scope| Some(index.named(kind, name, scope?)))
            .into_iter()
            .flatten()
            .flatten();
        named
            .chain(of_kind.iter().copied())
            .map(|position| &self.objects[position])
            .filter(move |object| {
                let anywhere = namespace.is_empty() || object.namespace().is_empty();
                object.is(group, kind)
                    && pattern::may_equal(object.name(), name)
                    && (anywhere || pattern::may_equal(object.namespace(), namespace))
            })
    }

    pub fn find<'a>(&'a self, key: super::Key<'_>) -> Option<&'a Object> {
        self.matching(key).next()
    }

    /// For one of its objects, an earlier one with the very same identity, of those that count.
    pub fn first_namesake(
        &self,
        object: &Object,
        counts: impl Fn(&Object) -> bool,
    ) -> Option<&Object> {
        self.index().shared.get(&hash(
            object.kind(),
            object.name(),
            Scope::Namespace(object.namespace()),
        ))?;
        let namesakes = self.index().named(
            object.kind(),
            object.name(),
            Scope::Namespace(object.namespace()),
        );
        let is_namesake = |other: &Object| {
            std::ptr::eq(other, object) || other.identity.key() == object.identity.key()
        };
        let first = namesakes
            .map(|position| &self.objects[position])
            .find(|other| is_namesake(other) && counts(other));
        first.filter(|first| !std::ptr::eq(*first, object))
    }
}
