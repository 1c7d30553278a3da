//! Starts the thread that waits for a signal, cleans up, and then lets the signal end kcheck.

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
