//! Leaves nothing behind when a run is stopped, as by Ctrl-C, a closed terminal or a cancelled job.
//!
//! Each running program and each temporary folder is on a list here. On a signal, one thread ends those programs,
//! deletes those folders, and then lets the signal end kcheck. The other threads go on meanwhile, so whatever starts a
//! program, adds to such a folder or replaces the user's files does it inside [`unless_stopping`].

#[cfg(unix)]
pub mod descendants;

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

#[cfg(unix)]
mod signals {
    use std::ffi::c_int;
    use std::sync::Once;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;

    pub fn watch() {
        static STARTED: Once = Once::new();
        STARTED.call_once(|| {
            let heeded = [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
                .into_iter()
                .filter(|signal| !is_ignored(*signal));
            let Ok(mut signals) = Signals::new(heeded) else {
                return;
            };

            std::thread::spawn(move || {
                if let Some(signal) = signals.forever().next() {
                    super::clean_up();
                    // A shell only stops its loop if the program died of the signal.
                    let _ = signal_hook::low_level::emulate_default_handler(signal);
                }
            });
        });
    }

    /// Whether kcheck was started with this signal switched off, as `nohup` does.
    #[expect(
        unsafe_code,
        reason = "signal-hook cannot tell how a signal is handled"
    )]
    fn is_ignored(signal: c_int) -> bool {
        // SAFETY: all zeroes are a valid `sigaction`, and with no new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }
}
