//! Remembers the units (clusters, overlays and charts) that a folder holds. A sync asks for them once for each pair, to
//! find the other builds that read an edited file, and each search reads the whole repository.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use crate::failure::Result;
use crate::project::Unit;
use crate::read::{self, Manifests};

type ByFolder = HashMap<PathBuf, Result<Arc<Vec<Unit>>>>;

pub struct FoundUnits {
    /// Carries the view and the settings with which units are looked for.
    pub template: Manifests,
    by_folder: Mutex<ByFolder>,
}

impl FoundUnits {
    pub fn new(template: Manifests) -> Self {
        Self {
            template,
            by_folder: Mutex::default(),
        }
    }

    pub fn below(&self, folder: &Path) -> Result<Arc<Vec<Unit>>> {
        if let Some(known) = self.known().get(folder) {
            return known.clone();
        }

        // The search uses the thread pool, so no lock is held during it.
        let template = &self.template;
        let found = read::units(&template.view, folder, &template.settings, &|_| false);
        let found = found.map(Arc::new);

        self.known().insert(folder.to_owned(), found.clone());
        found
    }

    fn known(&self) -> MutexGuard<'_, ByFolder> {
        self.by_folder
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
