//! Finds the units of a tree, which are the lists of sources that are applied together. What Flux and Argo CD deploy can
//! be known only by building the sources that hold their objects, so the search is given a way to read those.

use std::path::Path;

use super::one_source;
use crate::failure::Result;
use crate::files::{View, Wanted};
use crate::project::{self, ReadSource, Source, Unit};
use crate::settings::Settings;

/// A file that is not named like a manifest may be missing even from the skipped sources, unless it `is_listed`.
pub fn units(
    view: &View,
    top: &Path,
    settings: &Settings,
    is_listed: Wanted<'_>,
) -> Result<Vec<Unit>> {
    let settings = Settings {
        is_found: true,
        ..settings.clone()
    };

    // A source that cannot be read is reported when its unit is checked. No program runs twice for that.
    let read = |source: &Source| {
        let mut contents = one_source::read(source, view, &settings).unwrap_or_default();

        // An object that was not built may lack the patches that say what it deploys.
        if !contents.standings.is_empty() {
            contents.families.clear();
        }
        contents
    };

    let read_source = ReadSource {
        read: &read,
        settings: &settings,
    };
    let excludes = settings.excludes.as_ref();
    project::units(view, top, excludes, is_listed, read_source)
}
