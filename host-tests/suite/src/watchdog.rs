//! Ends the process when a launch hangs, since nothing can stop a running kernel.

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The exit status after a hang, as of timeout(1).
pub const HUNG: i32 = 124;
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Watches from a thread of its own, so a short launch waits for no poll.
pub struct Watchdog(Arc<Mutex<Option<(Instant, String)>>>);

impl Watchdog {
    /// `report` gets the last words.
    pub fn start(limit_seconds: u64, report: impl FnOnce(String) + Send + 'static) -> Self {
        let watchdog = Self(Arc::default());
        let weak = Arc::downgrade(&watchdog.0);
        std::thread::spawn(move || {
            while let Some(running) = weak.upgrade().map(|shared| shared.lock().unwrap().clone()) {
                if let Some((start, launch)) = running
                    && start.elapsed().as_secs() >= limit_seconds
                {
                    report(format!(
                        "{launch}\nhung: still running after {limit_seconds} s"
                    ));
                    std::io::stdout().flush().ok();
                    // SAFETY: it only ends the process. `exit` would run the driver's handlers,
                    // which may wait for the kernel.
                    unsafe { libc::_exit(HUNG) };
                }
                std::thread::sleep(POLL_INTERVAL);
            }
        });
        watchdog
    }

    /// Runs `launch`, which the last words call `description`.
    pub fn watch<R>(&self, description: String, launch: impl FnOnce() -> R) -> R {
        *self.0.lock().unwrap() = Some((Instant::now(), description));
        let result = launch();
        *self.0.lock().unwrap() = None;
        result
    }
}
