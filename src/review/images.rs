//! Images from and to: in any `image` field, in a value that names one, and inside a text.

use std::sync::LazyLock;

use regex::Regex;

use super::facts::Subject;
use super::transition::{Transition, fields_named, shown};
use crate::diff::Difference;
use crate::finding::{Change, Phrase, Topic, Weight};
use crate::model::{ImageRef, Node};
use crate::redact::HIDDEN;
use crate::yaml::Kind;

/// Enough of a digest to tell it from another: `@sha256:` and twelve digits.
const DIGEST_LENGTH: usize = 20;
/// The images of a text are compared each with each.
const MOST_IN_A_TEXT: usize = 500;

pub fn tell(transition: &mut Transition<'_>) {
    if let Some(object) = transition.newcomer() {
        images_in(object.root())
            .into_iter()
            .for_each(|image| alone(transition, image, Change::Added, &[]));
    }
    for difference in transition.untold() {
        if difference.change == Change::Changed {
            changed(transition, difference);
            continue;
        }
        let node = if difference.change == Change::Added {
            difference.new
        } else {
            difference.old
        };
        for image in images_in(node) {
            alone(transition, image, difference.change, &[difference]);
            // A new container has more to tell than its image.
            if node.len() == 0 {
                transition.settle(&[difference]);
            }
        }
    }
}

fn images_in(node: Node<'_>) -> Vec<String> {
    let images = fields_named(node, "image")
        .filter(|image| image.kind() == Kind::String)
        .map(shown);
    images
        .filter(|image| image != HIDDEN && !image.is_empty())
        .collect()
}

fn alone<'a>(
    transition: &mut Transition<'a>,
    image: String,
    change: Change,
    told: &[&'a Difference<'a>],
) {
    let subject = Subject::named(abbreviated(parse(&image)));
    transition
        .mention(Topic::Images, Phrase::own(change.name()), told)
        .about(subject)
        .lead()
        .weigh(Weight::Slight);
}

fn changed<'a>(transition: &mut Transition<'a>, difference: &'a Difference<'a>) {
    if [difference.old, difference.new]
        .iter()
        .any(|node| node.kind() != Kind::String)
    {
        return;
    }
    let (old, new) = (shown(difference.old), shown(difference.new));
    if old == HIDDEN || new == HIDDEN {
        return;
    }
    if difference.new.name() == "image"
        || is_image(&old) && is_image(&new) && parse(&old).name == parse(&new).name
    {
        replaced(transition, &old, &new, difference);
        transition.settle(&[difference]);
    } else if old.contains("image") || old.contains("Image") {
        in_text(transition, &old, &new, difference);
    }
}

fn in_text(transition: &mut Transition<'_>, old: &str, new: &str, difference: &Difference<'_>) {
    static IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"([iI]mage["']?[ \t]*[:=][ \t]*["']?)([A-Za-z0-9._/-]+[:@][A-Za-z0-9._/:@-]+)"#,
        )
        .expect("it is valid")
    });
    let images = |text: &str| {
        IN_TEXT
            .captures_iter(text)
            .map(|found| found[2].to_owned())
            .collect::<Vec<_>>()
    };
    let (before, after) = (images(old), images(new));
    if before.len().max(after.len()) > MOST_IN_A_TEXT {
        return;
    }
    let is_only_images =
        before != after && IN_TEXT.replace_all(old, "$1") == IN_TEXT.replace_all(new, "$1");
    for (position, image) in before.iter().enumerate() {
        let namesake = || {
            after
                .iter()
                .find(|other| parse(other).name == parse(image).name)
                .filter(|_| !after.contains(image))
        };
        let successor = if is_only_images {
            after.get(position)
        } else {
            namesake()
        };
        if let Some(successor) = successor.filter(|it| *it != image) {
            replaced(transition, image, successor, difference);
        }
    }
    if is_only_images {
        transition.settle(&[difference]);
    }
}

fn replaced(transition: &mut Transition<'_>, old: &str, new: &str, difference: &Difference<'_>) {
    let old = parse(old);
    let new = parse(new);

    if old.name != new.name || old.version.is_empty() || new.version.is_empty() {
        let words = Phrase::own("→ ").quote(abbreviated(new));
        transition
            .mention(Topic::Images, words, &[difference])
            .about(Subject::named(abbreviated(old)))
            .weigh(Weight::Notable);
        return;
    }

    // Digests differ for every image, and would keep those of one release apart.
    let have_digests = old.digest.is_some() && new.digest.is_some();
    let words = match (old.tag, new.tag) {
        (Some(from), Some(to)) if from != to => Phrase::quoted(from).say(" → ").quote(to),
        (from, to) if from == to && have_digests => Phrase::own("a new digest"),
        _ => Phrase::quoted(&short(old.version)[1..])
            .say(" → ")
            .quote(&short(new.version)[1..]),
    };
    transition
        .mention(Topic::Images, words, &[difference])
        .about(Subject::named(old.name))
        .lead();
}

fn is_image(text: &str) -> bool {
    let ImageRef { name, version, .. } = parse(text);
    let is_name = name
        .chars()
        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "./_-:".contains(c));
    let is_path = name.starts_with(['/', '.']) || name.contains("://");

    // A slash after the `@` makes it a git ref, as in `team/web@refs/heads/main`.
    let is_version =
        !version.is_empty() && !version.contains(char::is_whitespace) && !version.contains('/');

    is_name && !is_path && name.contains('/') && is_version
}

/// Parses an image as it is shown, where an expression in the tag may have colons of its own: `web:{{ version[1:] }}`.
fn parse(shown: &str) -> ImageRef<'_> {
    let image = ImageRef::parse(shown);
    let Some(end_of_tag) = image.tag else {
        return image;
    };

    let mut name = image.name;
    while ImageRef::parse(name).tag.is_some() {
        name = ImageRef::parse(name).name;
    }

    let tag_end = image.name.len() + 1 + end_of_tag.len();
    ImageRef {
        name,
        tag: Some(&shown[name.len() + 1..tag_end]),
        digest: image.digest,
        version: &shown[name.len()..],
    }
}

/// The whole reference, with only the start of its digest.
fn abbreviated(image: ImageRef<'_>) -> String {
    format!("{}{}", image.name, short(image.version))
}

fn short(version: &str) -> &str {
    version
        .find("@sha")
        .and_then(|at| version.get(..at + DIGEST_LENGTH))
        .unwrap_or(version)
}
