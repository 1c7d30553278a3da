//! Looks for what a name that leads nowhere was meant to be. To find that is the evidence that the name is a slip, and
//! not that of an object which is made elsewhere.

use foldhash::HashSet;

use super::graph::{self, Reference};
use super::{Inputs, platform};
use crate::model::{Bundle, Object, pattern, without_hash_suffix};
use crate::template::hole;

/// How many objects of a kind are compared with one name, which bounds the work.
const MOST_COMPARED: usize = 2048;

const SEPARATORS: [char; 4] = ['-', '_', '.', ':'];

/// A name that is there, and is much like one that is not.
pub struct NearName<'a> {
    pub name: String,
    /// The object that has it, or has it made. The platform's own have none.
    pub object: Option<&'a Object>,
}

/// The kind and name of everything that the objects of a bundle name.
pub struct Named<'a>(HashSet<(&'a str, &'a str)>);

impl<'a> Named<'a> {
    pub fn new(bundle: &'a Bundle) -> Self {
        let references = bundle.objects().iter().flat_map(graph::references);
        Self(references.map(|it| (it.kind, it.name.text())).collect())
    }

    pub fn has(&self, object: &Object) -> bool {
        self.has_name(object.kind(), object.name())
    }

    pub fn has_name(&self, kind: &str, name: &str) -> bool {
        self.0.contains(&(kind, name))
    }
}

/// The name that a reference probably means, among those of its own unit and of the platform.
pub fn near_name<'a>(reference: &Reference<'_>, inputs: &Inputs<'a>) -> Option<NearName<'a>> {
    let name = reference.name.text();

    for object in candidates(reference, inputs.bundle) {
        let is_meant = is_misspelling(name, object.name())
            || is_left_behind(reference, object, inputs)
            || is_cut_short(reference, object, inputs);
        if is_meant && inputs.are_together(reference.from, object) {
            return Some(NearName::of(object));
        }
    }

    for (made, supplier) in inputs.suppliers().of_kind(reference.kind) {
        if is_in_reach(reference, supplier)
            && is_misspelling(name, made)
            && inputs.are_together(reference.from, supplier)
        {
            return Some(NearName {
                name: made.to_owned(),
                object: Some(supplier),
            });
        }
    }

    let mut of_platform = platform::names(inputs, reference.kind).into_iter();
    let meant = of_platform.find(|own| is_misspelling(name, own))?;
    Some(NearName {
        name: meant.to_owned(),
        object: None,
    })
}

/// Like `near_name`, in the repository's other units. Unrelated apps have similar names, so only an object that is
/// surely in the namespace that is asked for counts, or one that is in none.
pub fn near_name_elsewhere<'a>(
    reference: &Reference<'_>,
    inputs: &Inputs<'a>,
) -> Option<NearName<'a>> {
    if reference.namespace.is_empty() && !graph::is_cluster_scoped(reference.kind) {
        return None;
    }

    let others = inputs.surroundings.all_others().iter();
    let mut objects = others.flat_map(|other| candidates(reference, other));
    let meant = objects.find(|object| {
        object.namespace() == reference.namespace
            && is_misspelling(reference.name.text(), object.name())
    })?;
    Some(NearName::of(meant))
}

/// An object of the very name in another namespace, which nothing else has a use for.
pub fn misplaced<'a>(reference: &Reference<'_>, inputs: &Inputs<'a>) -> Option<&'a Object> {
    let anywhere = Reference {
        namespace: "",
        ..*reference
    };

    // Each namespace has its own `postgres` Secret, so only one from the same build or file is likely to be meant.
    let mut namesakes = anywhere.targets(inputs).into_iter();
    namesakes.find(|object| {
        object.name() == reference.name.text() && have_one_origin(reference.from, object)
    })
}

impl<'a> NearName<'a> {
    fn of(object: &'a Object) -> Self {
        Self {
            name: object.name().to_owned(),
            object: Some(object),
        }
    }
}

fn candidates<'a>(reference: &Reference<'_>, bundle: &'a Bundle) -> Vec<&'a Object> {
    bundle
        .of_kind(reference.group, reference.kind)
        .take(MOST_COMPARED)
        .filter(|object| is_in_reach(reference, object))
        .collect()
}

fn is_in_reach(reference: &Reference<'_>, object: &Object) -> bool {
    reference.namespace.is_empty()
        || object.namespace().is_empty()
        || pattern::may_equal(object.namespace(), reference.namespace)
}

/// Whether an object beside the reference has its name with words more or fewer, and nothing names it. That is what
/// is left when only one of the two is renamed.
fn is_left_behind(reference: &Reference<'_>, object: &Object, inputs: &Inputs<'_>) -> bool {
    let name = reference.name.text();
    let own = without_hash_suffix(object.name());

    // What was not read may name it.
    inputs.is_whole()
        && (own == name || extends(name, own) || extends(own, name))
        && have_one_origin(reference.from, object)
        && !std::ptr::eq(reference.from, object)
        && !inputs.named().has(object)
}

/// Whether the name of the reference or of an object lacks the other's last letter, and nothing names the object. In a
/// short word, that alone would not show a slip.
fn is_cut_short(reference: &Reference<'_>, object: &Object, inputs: &Inputs<'_>) -> bool {
    let name = reference.name.text();
    let lacks_last_letter = |short: &str, long: &str| {
        long.strip_suffix(|letter: char| letter.is_ascii_alphabetic()) == Some(short)
    };

    (lacks_last_letter(name, object.name()) || lacks_last_letter(object.name(), name))
        && inputs.is_whole()
        && !std::ptr::eq(reference.from, object)
        && !inputs.named().has(object)
}

/// Whether a name is another with words put before or after it.
fn extends(longer: &str, shorter: &str) -> bool {
    let after = longer.strip_prefix(shorter);
    let before = longer.strip_suffix(shorter);

    after.is_some_and(|rest| rest.starts_with(SEPARATORS))
        || before.is_some_and(|rest| rest.ends_with(SEPARATORS))
}

/// Whether two objects come from one build, or else from one file.
fn have_one_origin(a: &Object, b: &Object) -> bool {
    let first = &a.document.provenance;
    let second = &b.document.provenance;

    match first.build() {
        Some(build) => second.build() == Some(build),
        None => first.file().name == second.file().name,
    }
}

/// Whether two names differ as by a slip of the hand: in their punctuation, or in the spelling of one word. `db-1` and
/// `db-2` do not, nor do `web-dev` and `web-prd`.
pub fn is_misspelling(a: &str, b: &str) -> bool {
    if a == b || a.len().abs_diff(b.len()) > 2 || hole::has_holes(a) || hole::has_holes(b) {
        return false;
    }
    if letters(a).eq(letters(b)) {
        return true;
    }
    if a.split(SEPARATORS).count() != b.split(SEPARATORS).count() {
        return false;
    }

    let pairs = a.split(SEPARATORS).zip(b.split(SEPARATORS));
    let mut differing = pairs.filter(|(first, second)| first != second);
    match (differing.next(), differing.next()) {
        (Some((first, second)), None) => is_misspelt_word(first, second),
        _ => false,
    }
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars()
        .filter(|letter| !SEPARATORS.contains(letter))
        .map(|letter| letter.to_ascii_lowercase())
}

fn is_misspelt_word(a: &str, b: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_digit();
    if a.replace(is_digit, "") == b.replace(is_digit, "") {
        return false;
    }

    let edits = strsim::osa_distance(a, b);
    match a.len().min(b.len()) {
        // One other letter makes another short word, so only letters that are swapped or doubled count.
        0..4 => {
            edits == 1 && a.chars().all(|it| b.contains(it)) && b.chars().all(|it| a.contains(it))
        }
        4..9 => edits == 1,
        _ => edits <= 2,
    }
}
