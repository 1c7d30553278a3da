//! Texts of several lines, and the entries of ConfigMaps and Secrets.

use super::facts::grouped;
use super::transition::{Transition, shown};
use crate::diff::Difference;
use crate::finding::{Change, Phrase, Topic, Weight};
use crate::model::Node;
use crate::redact::HIDDEN;
use crate::text::shorten;
use crate::yaml::Kind;

/// A text of more bytes is more often an example or a script than a setting.
const LONG_TEXT: usize = 2000;

pub fn tell(transition: &mut Transition<'_>) {
    let is_text = |it: &Difference<'_>| {
        let sides = [it.old, it.new];
        sides.iter().all(|node| node.kind() == Kind::String)
            && sides.iter().any(|it| it.text().trim_end().contains('\n'))
    };
    for difference in transition.find(is_text) {
        let text = [difference.old, difference.new].map(shown);
        if !text.iter().any(|side| side == HIDDEN) {
            let words = Phrase::own("changed ").quote(label(difference));
            let weight = if text[1].len() > LONG_TEXT {
                Weight::Slight
            } else {
                Weight::Usual
            };
            transition
                .tell(Topic::Configuration, words, &[difference])
                .weigh(weight)
                .text = Some(text);
        }
    }
    let object = transition.object();
    if object.is("", "ConfigMap") || object.is("", "Secret") {
        entries(transition);
    }
}

fn entries(transition: &mut Transition<'_>) {
    let told = transition.find(|it| {
        ["data", "stringData", "binaryData"]
            .iter()
            .any(|key| it.path.is_under(key))
    });
    let clauses = grouped(told.iter().map(|it| (it.change, *it)))
        .into_iter()
        .map(|(change, differences)| {
            let verb = match change {
                Change::Added => "gained ",
                Change::Removed => "lost ",
                Change::Changed => "changed ",
            };
            Phrase::own(verb).list(differences.into_iter().map(entry).collect(), ", ", 4)
        });
    if !told.is_empty() {
        transition.tell(
            Topic::Configuration,
            Phrase::default().list(clauses.collect(), "; ", 3),
            &told,
        );
    }
}

fn entry(difference: &Difference<'_>) -> Phrase {
    let key = Phrase::quoted(label(difference));
    match [difference.old, difference.new].map(brief) {
        [Some(old), Some(new)] => key.say(" from ").quote(old).say(" to ").quote(new),
        _ => key,
    }
}

/// A scalar that fits in a line and may be shown.
pub fn brief(node: Node<'_>) -> Option<String> {
    let text = (node.exists() && !node.is_map() && !node.is_list()).then(|| shown(node))?;
    let is_brief = text != HIDDEN && !text.contains('\n') && shorten(&text, 60) == text;
    is_brief.then(|| {
        if text.is_empty() {
            "\"\"".to_owned()
        } else {
            text
        }
    })
}

fn label(difference: &Difference<'_>) -> String {
    let path = difference.path.to_string();
    let starts = ["data.", "stringData.", "binaryData.", "spec.template.spec."];
    starts
        .iter()
        .find_map(|start| path.strip_prefix(start))
        .unwrap_or(&path)
        .to_owned()
}
