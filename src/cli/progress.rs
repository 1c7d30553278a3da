//! A progress bar on a terminal, once the work has taken a second.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::ProgressBar;

static RUNNING: Mutex<Option<(Sender<()>, JoinHandle<()>)>> = Mutex::new(None);

pub fn start() {
    if !std::io::stderr().is_terminal() {
        return;
    }
    let (stop, stopped) = mpsc::channel();
    let draw = move || {
        let waits = |milliseconds| {
            stopped.recv_timeout(Duration::from_millis(milliseconds))
                == Err(RecvTimeoutError::Timeout)
        };
        if waits(1000) {
            let bar = ProgressBar::new(0);
            while waits(100) {
                // Nothing is planned while the user types on standard input.
                if let (done, planned @ 1..) = crate::progress::read() {
                    bar.set_length(planned);
                    bar.set_position(done);
                }
            }
            bar.finish_and_clear();
        }
    };
    *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) =
        Some((stop, std::thread::spawn(draw)));
}

/// Clears the bar, before anything else is printed.
pub fn stop() {
    if let Some((stop, drawing)) = RUNNING
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .take()
    {
        drop(stop);
        let _ = drawing.join();
    }
}
