//! The text that keeps a bundle as a base.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::mask::{self, Mask, UNQUOTED};
use super::seal::{self, Seal};
use super::{END_MARK, Header, KeptBase, Record, VERSION_OF_OBJECTS, VERSION_WITH_SOURCES};
use crate::load::KEPT_BASE_MARK;
use crate::merge::SourceTree;
use crate::model::{Bundle, Family};
use crate::text::{File, to_yaml, yaml_string};
use crate::{files, paths};

/// `upstream` was read from `root` with no variables. The salt of the `earlier` base is kept, so that the same release
/// gives the same text. `sources` is empty unless ours is a fork of upstream's files.
pub fn text_of(
    upstream: &Bundle,
    root: &str,
    sources: &SourceTree,
    earlier: Option<&KeptBase>,
) -> String {
    let salt = earlier.map_or_else(seal::new_salt, |base| base.header.salt.clone());
    let (seal, mask) = (Seal { salt: &salt }, Mask::of(upstream));
    let template = |file: &&Arc<File>| {
        let text = mask.template(file, &mut |value, sort| seal.token(&value, sort));
        document(&Record::Template {
            name: name_below(root, &file.name),
            text,
        })
    };
    let objects = |family: Family<'_>| {
        let versions = family
            .iter()
            .map(|form| Some(form.rendered_for?.iter().map(|it| it.to_string()).collect()));
        let forms = versions
            .collect::<Option<_>>()
            .map(|versions| document(&Record::Forms(versions)));
        let objects = family
            .iter()
            .map(|form| mask.object(form, &mut |value, sort| seal.token(&value, sort)));
        forms
            .into_iter()
            .chain(objects.map(|object| with_bare_variables(&object)))
            .collect::<Vec<_>>()
    };
    let families: Vec<Family<'_>> = upstream
        .families()
        .filter(|family| family[0].document.provenance.template().is_none())
        .collect();
    let mut documents: Vec<String> = mask::templates(upstream).par_iter().map(template).collect();
    documents.par_extend(families.into_par_iter().flat_map_iter(objects));

    // Without sources the file needs nothing of version 2, and so does not change when kcheck is upgraded.
    let sources = super::sources::text_of(sources, upstream, &mask, &seal);
    let version = if sources.is_empty() {
        VERSION_OF_OBJECTS
    } else {
        VERSION_WITH_SOURCES
    };

    let header = Header {
        version,
        files: file_names(
            upstream
                .objects()
                .iter()
                .map(|object| &object.document.provenance.file().name),
        ),
        skipped: file_names(upstream.skipped.iter().map(|skipped| &skipped.file)),
        documents: None,
        salt,
    };
    let start = format!(
        "{KEPT_BASE_MARK} `kcheck sync --write` moves it on. Commit it, and do not edit it.\n"
    );
    documents
        .into_iter()
        .fold(start + &document(&header), |text, document| {
            text + "---\n" + &document
        })
        + &sources
        + END_MARK
        + "\n"
}

pub fn document(value: &impl Serialize) -> String {
    // Serialising fails only for a map whose keys are not strings.
    to_yaml(&serde_json::to_value(value).unwrap_or_default())
}

fn with_bare_variables(object: &Value) -> String {
    fn unquote(value: &Value, text: &mut String) {
        match value {
            Value::Object(entries) => entries.values().for_each(|value| unquote(value, text)),
            Value::Array(items) => items.iter().for_each(|item| unquote(item, text)),
            Value::String(marked) => {
                if let Some(bare) = marked.strip_prefix(UNQUOTED) {
                    *text = text.replacen(&*yaml_string(marked), bare, 1);
                }
            }
            _ => {}
        }
    }
    let mut text = to_yaml(object);
    unquote(object, &mut text);
    text
}

pub fn file_name(name: &str) -> &str {
    name.rsplit(['/', ':']).next().unwrap_or(name)
}

fn file_names<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    names
        .map(|name| file_name(name))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(str::to_owned)
        .collect()
}

/// A file's name relative to `root`, so that it is the same whichever folder kcheck runs in.
fn name_below(root: &str, name: &str) -> String {
    let path = files::path_of(name);
    let below = path
        .strip_prefix(files::path_of(root))
        .ok()
        .filter(|below| below.file_name().is_some());
    below.map_or_else(|| file_name(name).to_owned(), paths::display_name)
}
