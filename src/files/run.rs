//! What the views of one run share: the repository, its snapshots, what programs printed, and the files that were read.

use std::any::{Any, TypeId};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use foldhash::HashMap;

use super::git::Repository;
use super::memory::Memory;
use super::snapshot::{Checkout, Snapshot};
use super::tracking::Tracking;
use super::view::View;
use crate::failure::{Failure, Result};

pub(super) struct Run {
    timeout: Mutex<Duration>,
    repository: OnceLock<Result<Repository>>,
    checkout: OnceLock<Result<Arc<Checkout>>>,
    snapshots: Mutex<HashMap<String, Arc<Taken>>>,
    tracking: Tracking,
    inputs: Mutex<Vec<PathBuf>>,
    outputs: Mutex<HashMap<OutputKey, Arc<Printed>>>,
    /// What is known of the work tree, once the run is settled.
    pub memory: OnceLock<Memory>,
}

type Taken = OnceLock<Result<Arc<Snapshot>>>;
/// The digest of a program's inputs, and the type of the error that its run may end in.
type OutputKey = ([u8; 32], TypeId);
type Output = std::result::Result<Arc<String>, Box<dyn Any + Send + Sync>>;
type Printed = OnceLock<Output>;

impl Run {
    /// `timeout` is for each run of git.
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout: Mutex::new(timeout),
            repository: OnceLock::new(),
            checkout: OnceLock::new(),
            snapshots: Mutex::default(),
            tracking: Tracking::default(),
            inputs: Mutex::default(),
            outputs: Mutex::default(),
            memory: OnceLock::new(),
        }
    }
}

impl View {
    /// The work tree, for which git is asked anew. What programs printed is kept while something still points into it.
    pub fn renewed(&self) -> Self {
        self.forget_unused();
        let renewed = Self::work_tree(self.timeout());
        let mut outputs = self.outputs().clone();
        outputs.retain(|_, slot| slot.get().is_some());
        *renewed.outputs() = outputs;
        renewed
    }

    /// Keeps a program that runs for hours from growing with every edit.
    pub fn forget_unused(&self) {
        self.run
            .inputs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
        let is_used = |printed: &Output| {
            printed
                .as_ref()
                .is_ok_and(|text| Arc::strong_count(text) > 1)
        };
        self.outputs()
            .retain(|_, slot| slot.get().is_none_or(is_used));
    }

    fn outputs(&self) -> MutexGuard<'_, HashMap<OutputKey, Arc<Printed>>> {
        self.run
            .outputs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// For when the config file has been read. git keeps the one that it was first run with.
    pub fn set_timeout(&self, timeout: Duration) {
        *self
            .run
            .timeout
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = timeout;
    }

    pub(super) fn timeout(&self) -> Duration {
        *self
            .run
            .timeout
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn tracking(&self) -> &Tracking {
        &self.run.tracking
    }

    pub(super) fn checkout(&self) -> Result<Arc<Checkout>> {
        self.run
            .checkout
            .get_or_init(|| Checkout::read(self.repository()?.clone()))
            .clone()
    }

    pub fn repository(&self) -> Result<&Repository> {
        let open = || Repository::open(self.timeout());
        self.run
            .repository
            .get_or_init(open)
            .as_ref()
            .map_err(Failure::clone)
    }

    pub(super) fn snapshots(&self) -> MutexGuard<'_, HashMap<String, Arc<Taken>>> {
        self.run
            .snapshots
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Deletes what was copied out of git, for a program that ends without freeing its views.
    pub fn remove_copies(&self) {
        self.snapshots()
            .values()
            .filter_map(|slot| slot.get()?.as_ref().ok())
            .for_each(|it| it.remove_copies());
    }

    /// Fails if git could not give a file that any view of this run tried to read, as in a partial clone.
    pub fn require_all_given(&self) -> Result<()> {
        let snapshots = self.snapshots();
        let mut revisions: Vec<&String> = snapshots.keys().collect();
        revisions.sort();
        for revision in revisions {
            let Some(Ok(snapshot)) = snapshots[revision].get() else {
                continue;
            };
            if let Some(failure) = snapshot.failure() {
                let side = if revision.is_empty() {
                    "the index"
                } else {
                    revision
                };
                return Err(Failure::new(format!("cannot read the files of {side}: {}", failure.message))
                    .help("kcheck fetches no commits: in a partial clone, fetch them first, or clone without --filter"));
            }
        }
        Ok(())
    }

    /// What a program prints for inputs with this digest. It runs once, whichever commits and units have them.
    pub fn once(
        &self,
        digest: [u8; 32],
        run: impl FnOnce() -> Result<String>,
    ) -> Result<Arc<String>> {
        self.once_with_error(digest, run)
    }

    /// Like [`Self::once`], for a program whose errors have a type of their own.
    pub fn once_with_error<E: Clone + Send + Sync + 'static>(
        &self,
        digest: [u8; 32],
        run: impl FnOnce() -> std::result::Result<String, E>,
    ) -> std::result::Result<Arc<String>, E> {
        let key = (digest, TypeId::of::<E>());
        let slot = Arc::clone(self.outputs().entry(key).or_default());
        let output = slot.get_or_init(|| match run() {
            Ok(text) => Ok(Arc::new(text)),
            Err(error) => Err(Box::new(error)),
        });

        match output {
            Ok(text) => Ok(Arc::clone(text)),
            Err(error) => {
                let error: &E = error.downcast_ref().expect("its type is part of the key");
                Err(error.clone())
            }
        }
    }

    /// Records that the run depends on a file.
    pub fn note_input(&self, path: &Path) {
        self.run
            .inputs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(path.to_owned());
    }

    /// Whether writing to a path would replace a file that the run depends on.
    pub fn is_input(&self, path: &Path) -> bool {
        let Some(target) = path.canonicalize().ok().filter(|target| target.is_file()) else {
            return false;
        };
        let inputs = self
            .run
            .inputs
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        inputs
            .iter()
            .any(|input| input.canonicalize().is_ok_and(|input| input == target))
    }
}
