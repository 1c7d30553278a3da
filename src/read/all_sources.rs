//! Reads a list of sources (files, charts and kustomizations) in parallel, and counts them for the progress line. The
//! result does not depend on the order in which the threads finish.

use rayon::prelude::*;

use super::{hidden_vars, one_source};
use crate::build::largest_first;
use crate::failure::Result;
use crate::files::View;
use crate::load::Contents;
use crate::progress;
use crate::project::Source;
use crate::settings::Settings;

/// The most plain files that a thread takes at a time.
const FILES_PER_TASK: usize = 64;

/// The contents of each source, in their order. If some cannot be read, this fails for the first of those.
pub fn read(sources: &[Source], view: &View, settings: &Settings) -> Result<Vec<Contents>> {
    view.prepare(sources.iter().filter_map(Source::path));

    let steps = sources
        .iter()
        .filter(|source| !matches!(source, Source::Stdin));
    progress::plan(steps.count());

    let read = |source: &Source| {
        let contents = one_source::read(source, view, settings);
        progress::step();
        contents
    };

    // All results are gathered first, so that the failure which is reported does not depend on the threads.
    let results: Vec<Result<Contents>> = if sources.iter().any(Source::is_build) {
        largest_first(sources, |source| source.build_size(view, settings), read)
    } else {
        let batches = sources.par_iter().with_max_len(FILES_PER_TASK);
        batches.map(read).collect()
    };
    let mut contents = results.into_iter().collect::<Result<Vec<_>>>()?;

    hidden_vars::mark(&mut contents, sources, view, settings);
    Ok(contents)
}
