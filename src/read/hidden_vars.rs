//! Marks what hidden variables made of a bundle's objects, by reading the sources that use variables a second time.

use super::contents_of;
use crate::files::View;
use crate::load::{self, Contents};
use crate::model::Object;
use crate::project::Source;
use crate::settings::Settings;

/// `contents` has one entry for each source.
pub fn mark(contents: &mut [Contents], sources: &[Source], view: &View, settings: &Settings) {
    let objects = contents
        .iter()
        .flat_map(|contents| contents.families.iter().flatten());
    let Some((twin_settings, stand_ins)) = load::hidden_vars::with_stand_ins(settings, objects)
    else {
        return;
    };

    for (contents, source) in contents.iter_mut().zip(sources) {
        let Some(object) = contents
            .families
            .iter()
            .flatten()
            .find(|object| may_use_variables(object))
        else {
            continue;
        };
        let twins = match source {
            // Standard input can be read only once.
            Source::Stdin => load::manifests_in(object.document.provenance.file(), &twin_settings),
            _ => contents_of(source, view, &twin_settings),
        };
        load::private::mark(
            &mut contents.families,
            &twins.unwrap_or_default().families,
            &stand_ins,
        );
    }
}

fn may_use_variables(object: &Object) -> bool {
    let span = object.root().span();
    let written = object
        .document
        .text
        .get(span.start as usize..span.end as usize);
    object.document.provenance.template().is_some()
        || written.is_none_or(|text| text.contains("${"))
}
