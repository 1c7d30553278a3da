//! What kustomize or Helm said of a build that failed.

use std::sync::Arc;

use foldhash::HashSet;

use super::lines::{Line, words};
use super::scan::is_kustomization;
use super::values::Values;
use super::{HIDDEN, Redacted};
use crate::text::File;

/// Words of the programs' own, which settings often have as values.
const COMMON: &str = "true false null error Error default template file name value type string yaml json info debug \
    warning nil map list kind Secret Opaque add replace remove data stringData";

/// After these, a message goes on to quote input that may have been computed or fetched, so that no file holds it.
const QUOTING: [&str; 8] = [
    "unknown anchor ",
    "literal source",
    "]: line ",
    "iterate over ",
    "invalid map key: ",
    "\"data\"",
    "\"stringData\"",
    "stringData:",
];

/// The message without any Secret's value. `read` is every text file that the build read.
pub fn program_message(message: &str, read: &[Arc<File>]) -> String {
    let (mut secret, mut settings) = (Values::default(), Values::default());
    let (mut public, mut names): (HashSet<&str>, HashSet<&str>) = (HashSet::default(), COMMON.split(' ').collect());
    let mut may_build_secret = message.contains("Secret") || message.contains("/charts/");
    for file in read {
        names.extend(words(&file.name).chain(file.name.split(['/', '\\'])));
        let (redacted, is_template) = (Redacted::new(file), file.name.contains("templates/"));
        let is_settings = !is_template
            && !is_kustomization(&file.name)
            && !file
                .text
                .lines()
                .any(|line| matches!(Line::new(line, 0).key, "apiVersion" | "op") || line.contains("\"apiVersion\""))
            || file.name.rsplit('/').next().is_some_and(|name| name.contains("values"));
        for (index, text) in file.text.lines().enumerate() {
            let line = Line::new(text, 0);
            if is_settings {
                let assigned = line.value.split_once('=').map(|(_, value)| value.trim_matches(['"', '\'']));
                let entries = line.scalar().split(['{', '}', '[', ']', ',']).map(|entry| Line::new(entry, 0).scalar());
                entries
                    .chain([line.scalar()])
                    .chain(assigned)
                    .filter(|_| !line.is_comment())
                    .for_each(|value| settings.add_whole(value));
                if super::names::sounds_secret(line.key) {
                    secret.add_line(text, false);
                }
            } else if redacted.line(index + 1).is_none()
                || is_template && super::names::sounds_secret(text) && file.name.ends_with(".tpl")
            {
                may_build_secret = true;
                secret.add_line(text, is_template);
            } else {
                may_build_secret |= line.key == "secretGenerator" || line.scalar() == "Secret";
                public.extend(words(text));
                names.extend((line.key == "name").then(|| line.scalar()));
                names.extend(words(text).filter(|_| is_kustomization(&file.name) && text.contains(".yaml")));
            }
            public.extend(words(line.key));
        }
    }
    secret.retain(|value| !names.contains(value));
    secret.retain_words(|word| !public.contains(word));
    let message = secret.cut_from(&without_quoted_input(message, may_build_secret));
    settings.retain(|value| may_build_secret && !names.contains(value) && !public.contains(value));
    settings.cut_from(&message)
}

fn without_quoted_input(message: &str, may_build_secret: bool) -> String {
    let starts = QUOTING.iter().filter_map(|mark| Some((message.find(mark)? + mark.len(), *mark)));
    let data = message.find("data:").filter(|_| message.contains("kind: Secret")).map(|at| (at + "data:".len(), ""));
    match starts.chain(data).min() {
        Some((end, "unknown anchor ")) => format!("{}(a value that starts with * needs quotes)", &message[..end]),
        Some((end, mark)) if may_build_secret || mark == "literal source" => {
            format!("{} {HIDDEN}", message[..end].trim_end())
        }
        _ => message.to_owned(),
    }
}

/// An address without its user, password and query, any of which may be a token.
pub fn without_credentials(address: &str) -> &str {
    let address = address.split('?').next().unwrap_or(address);
    address.rsplit_once('@').map_or(address, |(_, rest)| rest)
}
