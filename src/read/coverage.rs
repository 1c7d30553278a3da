//! Says how much was seen: of a whole bundle, or only of the sources that read some files, such as those of a commit. It
//! extends `Loaded`, the result of reading a bundle (the objects that are applied together).

use std::path::PathBuf;

use super::loaded::Loaded;
use crate::model::{Coverage, Skipped};
use crate::project::{PathSet, Source};

impl Loaded {
    /// Which releases and builds were rendered, and which were not.
    pub fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::default();
        for one in &self.yields {
            if let Some(rendering) = &one.rendering {
                coverage.add_rendered(rendering.clone());
            }
        }
        for record in &self.bundle.unrendered {
            coverage.add_unrendered(record);
        }
        coverage
    }

    /// Like `coverage`, for the releases and builds that read any of these files or are written in one.
    pub fn coverage_of(&self, files: &PathSet) -> Coverage {
        let mut coverage = Coverage::default();

        for one in &self.yields {
            let counts = one.rendering.is_some() || !one.unrendered.is_empty();
            if !counts || !one.reads_any(files) {
                continue;
            }

            if let Some(rendering) = &one.rendering {
                coverage.add_rendered(rendering.clone());
            }
            for record in &one.unrendered {
                coverage.add_unrendered(record);
            }
        }

        for record in &self.bundle.unrendered {
            if files.touches_name(&record.file) {
                coverage.add_unrendered(record);
            }
        }
        coverage
    }

    /// What was skipped of the sources that read any of these files, such as a library chart.
    pub fn skipped_by_readers_of(&self, files: &PathSet) -> Vec<&Skipped> {
        let mut skipped = Vec::new();
        for one in &self.yields {
            if !one.is_checked && !one.skipped.is_empty() && one.reads_any(files) {
                skipped.extend(&one.skipped);
            }
        }
        skipped
    }

    /// The absolute paths that are read by a source which gave something to check.
    pub fn paths_checked(&self) -> Vec<PathBuf> {
        let mut checked = Vec::new();
        for one in &self.yields {
            if one.is_checked {
                checked.extend(one.source.real_reads(&one.view));
            }
        }

        for (view, files) in &self.plain_files {
            for file in files {
                checked.extend(Source::File(file.clone()).real_reads(view));
            }
        }
        checked
    }
}
