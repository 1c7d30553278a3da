//! Decides which new object is which old one, in steps that go from the surest evidence to the
//! weakest.
//!
//! Each step sees only the objects that the steps before it left unpaired, so their order matters.

use std::hash::Hash;

use foldhash::HashMap;

use super::by_key::{pair_by_key, pair_by_keys};
use super::index_pair::IndexPair;
use super::name_stems::NameStems;
use super::state::{Bundles, Pairing};
use super::successors::kind_class;
use super::{evidence, similarity, stated, successors, templated_names};
use crate::diff::address::address;
use crate::diff::context::{Context, is_generated_kind};
use crate::diff::lineage::Lineage;
use crate::diff::mapping::{Mapper, takes_prefix};
use crate::model::{Bundle, Key, Object, without_hash_suffix};

/// Pairs the objects of two bundles, or sets of objects.
pub fn pair<'a>(old: &'a Bundle, new: &'a Bundle, context: &Context<'a>) -> Pairing<'a> {
    let bundles = Bundles { old, new };
    let mut pairing = Pairing::unpaired(bundles);

    stated::pair_matches(&mut pairing, context);
    if let Some(mapper) = &context.mapper {
        pair_by_mapping(&mut pairing, mapper);
    }

    pair_by_key(&mut pairing, |object| object.identity.key());
    pair_by_key(&mut pairing, |object| normalized_key(object, context));

    if let Some(lineage) = &context.lineage {
        pair_by_common_base(&mut pairing, lineage);
    }
    templated_names::pair(&mut pairing);
    pair_by_key(&mut pairing, key_without_namespace);
    if let Some(aliases) = context.aliases {
        pair_by_key(&mut pairing, |object| {
            let alias = aliases.get(&object.identity).map(String::as_str);
            (
                object.group(),
                object.kind(),
                alias.unwrap_or(object.name()),
            )
        });
    }

    let stems = if pairing.has_unpaired_on_both_sides() {
        NameStems::of(context.release_name, bundles)
    } else {
        None
    };
    if let Some(stems) = &stems {
        pair_without_release_name(&mut pairing, stems);
    }

    if context.has_base {
        pair_confirmed_renames(&mut pairing, bundles);
        pair_across_kinds(&mut pairing, stems.as_ref());

        // Between upstream and the user's copy, the comparisons with their common base have already found the
        // successors.
        let lineage = context.lineage.as_ref();
        if lineage.is_none_or(|lineage| !lineage.is_known) {
            let successors = successors::find(&pairing.removed, &pairing.added, bundles);
            pairing.accept(&successors);
        }
    }

    pair_lookalikes(&mut pairing, bundles);
    pairing
}

/// An object's key, where the default namespace is the same as no namespace and a generated name has no hash.
fn normalized_key<'a>(object: &'a Object, context: &Context<'_>) -> Key<'a> {
    let (group, kind, mut namespace, _) = object.identity.key();
    if namespace == context.default_namespace {
        // A literal "" points at no memory, which makes comparing it very slow with some C
        // libraries.
        namespace = &kind[..0];
    }

    (group, kind, namespace, unhashed_name(object))
}

/// The key by which an object is found again in another namespace.
fn key_without_namespace(object: &Object) -> impl Hash + Eq {
    (object.group(), object.kind(), unhashed_name(object))
}

/// An object's name, without the hash that kustomize appends to a generated ConfigMap or Secret.
fn unhashed_name(object: &Object) -> &str {
    let (.., name) = object.identity.key();

    if is_generated_kind(object) {
        without_hash_suffix(name)
    } else {
        name
    }
}

/// Pairs each old object with the new one that has the name and namespace which the `map` in
/// `kcheck.toml` gives it.
fn pair_by_mapping<'a>(pairing: &mut Pairing<'a>, mapper: &Mapper<'a>) {
    pair_by_keys(
        pairing,
        |old| key_as(old, mapper.namespace(old.namespace()), &mapper.name(old)),
        |new| key_as(new, new.namespace(), new.name()),
    );
}

/// The key that an object would have under this namespace and name.
fn key_as<'a>(object: &'a Object, namespace: &'a str, name: &str) -> impl Hash + Eq + use<'a> {
    let name = without_hash_suffix(name).to_owned();
    (object.group(), object.kind(), namespace, name)
}

/// Pairs upstream's objects with the user's objects that descend from the same object of the base, upstream's previous
/// release.
fn pair_by_common_base(pairing: &mut Pairing<'_>, lineage: &Lineage) {
    let mut new_by_address = HashMap::default();
    for (new, family) in pairing.added.iter().enumerate() {
        new_by_address.insert(address(&family[0]), new);
    }

    let mut matches = Vec::new();
    for (old, family) in pairing.removed.iter().enumerate() {
        let Some((our_address, _)) = lineage.cousins.get(&address(&family[0])) else {
            continue;
        };
        if let Some(&new) = new_by_address.get(our_address) {
            matches.push(IndexPair { old, new });
        }
    }

    pairing.accept_with_doubt(&matches, |old, _| {
        let (_, is_doubtful) = lineage.cousins[&address(old)];
        is_doubtful
    });
}

/// Pairs names that are equal without the Helm release's name, and then those that are equal without the project's name
/// too.
fn pair_without_release_name<'a>(pairing: &mut Pairing<'a>, stems: &NameStems<'a>) {
    pair_by_key(pairing, |object| {
        let name = shortened_name(object, stems.words_without_release(object));
        (object.group(), object.kind(), name)
    });

    pair_by_key(pairing, |object| {
        let name = shortened_name(object, stems.stem(object));
        (object.group(), object.kind(), name)
    });
}

/// `words`, or else the whole name of an object that takes no prefix. A CRD's name is what it
/// defines, so another name is another CRD.
fn shortened_name<'a>(object: &'a Object, words: Vec<&'a str>) -> Vec<&'a str> {
    if takes_prefix(object) {
        words
    } else {
        vec![object.name()]
    }
}

/// Pairs objects that are alike in content, where other evidence says too that they are the same object.
fn pair_confirmed_renames(pairing: &mut Pairing<'_>, bundles: Bundles<'_>) {
    let mut renames = similarity::renames(&pairing.removed, &pairing.added);

    renames.retain(|rename| {
        let old = &pairing.removed[rename.old][0];
        let new = &pairing.added[rename.new][0];
        evidence::is_one_object(old, new, bundles)
    });
    pairing.accept(&renames);
}

/// Pairs objects that kept their name and took a related kind, such as a Deployment that became a
/// DaemonSet.
fn pair_across_kinds<'a>(pairing: &mut Pairing<'a>, stems: Option<&NameStems<'a>>) {
    pair_by_key(pairing, |object| {
        (kind_class(object), unhashed_name(object))
    });

    if let Some(stems) = stems {
        pair_by_key(pairing, |object| {
            let name = shortened_name(object, stems.stem(object));
            (kind_class(object), name)
        });
    }
}

/// Pairs objects that are alike in content. A pair with no other evidence is marked as doubtful.
fn pair_lookalikes(pairing: &mut Pairing<'_>, bundles: Bundles<'_>) {
    let renames = similarity::renames(&pairing.removed, &pairing.added);

    pairing.accept_with_doubt(&renames, |old, new| {
        !evidence::is_one_object(old, new, bundles)
    });
}
