//! Puts off Ctrl-C and the other signals that end a process until no output is half written.
//!
//! The signals are blocked rather than handled, so they keep their usual effect and only arrive a little later. The
//! system gives a signal to any thread that does not block it. Threads that write in parallel therefore all block
//! them, and one more thread unblocks them at short intervals, at moments when nobody is writing.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

/// The longest that a signal waits while threads are at work but not writing.
const INTERVAL: Duration = Duration::from_millis(20);

/// Each thread that writes holds this for reading. The thread that lets signals in holds it for writing.
static WRITING: RwLock<()> = RwLock::new(());

/// Runs `write` to its end, even if the process is interrupted meanwhile.
///
/// No other thread may be running, unless it was started within [`with_parallel_writers`].
pub(crate) fn deferred_during<T>(write: impl FnOnce() -> T) -> T {
    let _blocked = Blocked::new();
    let _writing = WRITING.read().unwrap_or_else(PoisonError::into_inner);
    write()
}

/// Runs `work`, which may start threads that call [`deferred_during`].
pub(crate) fn with_parallel_writers<T>(work: impl FnOnce() -> T) -> T {
    // Threads inherit the blocked signals of the one that starts them.
    let blocked = &Blocked::new();
    std::thread::scope(|scope| {
        let (_working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            while finished.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let _nobody_writes = WRITING.write().unwrap_or_else(PoisonError::into_inner);
                blocked.let_pending_signals_in();
            }
        });
        work()
    })
}

#[cfg(unix)]
use unix::Blocked;

#[cfg(unix)]
mod unix {
    use nix::sys::signal::{SigSet, SigmaskHow, Signal};

    /// What terminals, build systems and resource limits end a process with.
    const ENDING: [Signal; 6] =
        [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGQUIT, Signal::SIGXCPU, Signal::SIGXFSZ];

    /// Blocks the ending signals on this thread until it is dropped.
    pub(super) struct Blocked {
        before: SigSet,
    }

    impl Blocked {
        pub(super) fn new() -> Self {
            Self { before: swap_mask(SigmaskHow::SIG_BLOCK, SigSet::from_iter(ENDING)) }
        }

        pub(super) fn let_pending_signals_in(&self) {
            let blocking = swap_mask(SigmaskHow::SIG_SETMASK, self.before);
            swap_mask(SigmaskHow::SIG_SETMASK, blocking);
        }
    }

    impl Drop for Blocked {
        fn drop(&mut self) {
            swap_mask(SigmaskHow::SIG_SETMASK, self.before);
        }
    }

    fn swap_mask(how: SigmaskHow, signals: SigSet) -> SigSet {
        signals.thread_swap_mask(how).expect("setting a signal mask fails only for an unknown `how`")
    }
}

/// Other systems have no signal masks, so there an interrupt takes effect at once.
#[cfg(not(unix))]
struct Blocked;

#[cfg(not(unix))]
impl Blocked {
    fn new() -> Self {
        Self
    }

    fn let_pending_signals_in(&self) {}
}
