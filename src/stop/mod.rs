//! Leaves nothing behind when a run is stopped, as by Ctrl-C, a closed terminal or a cancelled job.
//!
//! Each running program and each temporary folder is on a list here. On a signal, one thread ends those programs,
//! deletes those folders, and then lets the signal end kcheck. The other threads go on meanwhile, so whatever starts a
//! program, adds to such a folder or replaces the user's files does it inside [`unless_stopping`].

#[cfg(unix)]
pub mod descendants;
#[cfg(unix)]
mod signals;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

pub struct InUse {
    pub folders: BTreeSet<PathBuf>,
    /// By process id.
    pub programs: BTreeSet<u32>,
}

static IN_USE: Mutex<InUse> = Mutex::new(InUse {
    folders: BTreeSet::new(),
    programs: BTreeSet::new(),
});

/// Locked for writing from the moment that the run stops.
static RUNNING: RwLock<()> = RwLock::new(());

pub fn in_use() -> MutexGuard<'static, InUse> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does a short piece of work that the clean-up waits for. Once the run is stopping, this never returns. Calls must
/// not be nested.
pub fn unless_stopping<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(unix)]
    signals::watch();

    let _running = RUNNING.read().unwrap_or_else(PoisonError::into_inner);
    work()
}

/// Ends the programs and deletes the folders. The process must end next.
pub fn clean_up() {
    std::mem::forget(RUNNING.write());
    let in_use = in_use();

    #[cfg(unix)]
    descendants::kill(in_use.programs.iter().copied().collect());

    for folder in &in_use.folders {
        // A program that is being killed may still add a file.
        for _ in 0..3 {
            if std::fs::remove_dir_all(folder).is_ok() {
                break;
            }
        }
    }
}
