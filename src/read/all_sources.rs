//! Reads a list of sources (files, charts and kustomizations) in parallel, and counts them for the progress line. The
//! result does not depend on the order in which the threads finish.

use rayon::prelude::*;

use super::{hidden_vars, one_source};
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

    // A build is slow, so no source should wait behind a build while another thread is idle.
    let has_builds = sources.iter().any(Source::is_build);
    let sources_per_task = if has_builds { 1 } else { FILES_PER_TASK };

    // All results are gathered first, so that the failure which is reported does not depend on the threads.
    let results: Vec<Result<Contents>> = sources
        .par_iter()
        .with_max_len(sources_per_task)
        .map(|source| one_source::read(source, view, settings))
        .inspect(|_| progress::step())
        .collect();
    let mut contents = results.into_iter().collect::<Result<Vec<_>>>()?;

    hidden_vars::mark(&mut contents, sources, view, settings);
    Ok(contents)
}
