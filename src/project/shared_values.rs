//! Tells which values go to more than one reader. A key in them that one chart does not read may be meant for another.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::files::View;
use crate::helm::Values;
use crate::model::Node;
use crate::project::source::{Build, Source};

/// Who reads each layer of values. A layer is known by the name of its file, and the offset at which it starts there.
#[derive(Default)]
pub struct ValuesReaders(BTreeMap<(String, usize), BTreeSet<String>>);

impl ValuesReaders {
    pub fn add_chart(&mut self, chart: &str, values: &[Values], view: &View) {
        for layer in values {
            let start = match layer {
                Values::File(path) => (view.name(path), 0),
                Values::Inline(document, id) => {
                    let place = Node::new(document, *id).place();
                    (place.file.name.clone(), place.range().start)
                }
                _ => continue,
            };
            self.0.entry(start).or_default().insert(chart.to_owned());
        }
    }

    /// Adds the chart of a source, if it is a release.
    pub fn add_source(&mut self, source: &Source, view: &View) {
        if let Source::Build(Build::Chart(release)) = source.unplaced() {
            let chart = match &release.remote {
                Some(remote) => remote.chart.name.clone(),
                None => view.name(&release.chart.folder),
            };
            self.add_chart(&chart, &release.values, view);
        }
    }

    /// Adds helmfile itself as a reader of these files.
    pub fn add_helmfile(&mut self, files: &[PathBuf], view: &View) {
        for path in files {
            let readers = self.0.entry((view.name(path), 0)).or_default();
            readers.insert(String::new());
        }
    }

    /// Tells the release of a chart which values have other readers.
    pub fn mark(&self, source: &mut Source) {
        match source {
            Source::Placed(inner, _) => self.mark(inner),
            Source::Build(Build::Chart(release)) => {
                let shared = self.0.iter().filter(|(_, readers)| readers.len() > 1);
                release.shared_values = shared.map(|(start, _)| start.clone()).collect();
            }
            _ => {}
        }
    }
}
