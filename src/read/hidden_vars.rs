//! Marks the values in objects that come from hidden variables, whose text no report may show.
//!
//! A template can encode or hash a variable, so its value cannot be searched for. Instead, each source that uses
//! variables is read a second time, with made-up values (stand-ins) for the hidden variables. Whatever differs between
//! the two readings depends on a hidden variable.

use super::one_source;
use crate::files::View;
use crate::load::{self, Contents};
use crate::model::Object;
use crate::project::Source;
use crate::settings::Settings;

/// Marks the values in `contents_of_each`, which has one entry for each source.
pub fn mark(
    contents_of_each: &mut [Contents],
    sources: &[Source],
    view: &View,
    settings: &Settings,
) {
    let all_objects = contents_of_each
        .iter()
        .flat_map(|contents| contents.families.iter().flatten());
    let Some((stand_in_settings, stand_ins)) =
        load::hidden_vars::with_stand_ins(settings, all_objects)
    else {
        return;
    };

    for (contents, source) in contents_of_each.iter_mut().zip(sources) {
        let mut objects = contents.families.iter().flatten();
        let Some(object) = objects.find(|object| may_use_variables(object)) else {
            continue;
        };

        let second_reading = match source {
            // Standard input can be read only once, so its text is taken from an object that came from it.
            Source::Stdin => {
                load::manifests_in(object.document.provenance.file(), &stand_in_settings)
            }
            _ => one_source::read(source, view, &stand_in_settings),
        };
        let second_reading = second_reading.unwrap_or_default();

        load::private::mark(&mut contents.families, &second_reading.families, &stand_ins);
    }
}

/// Whether an object comes from a template, or may have a `${NAME}` in its text.
fn may_use_variables(object: &Object) -> bool {
    let document = &object.document;
    if document.provenance.template().is_some() {
        return true;
    }

    let span = object.root().span();
    let written = document.text.get(span.start as usize..span.end as usize);
    written.is_none_or(|text| text.contains("${"))
}
