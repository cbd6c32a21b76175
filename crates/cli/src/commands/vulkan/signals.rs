//! Lets the program decide what a signal means, so that the summary is still printed after Ctrl-C.

use std::process::{Child, ExitStatus};

/// From now on, the signals that would end this process go to `child` instead.
#[cfg(unix)]
pub(super) fn forward_to(child: &Child) {
    use nix::sys::signal::{SigSet, Signal, kill};
    use nix::unistd::{Pid, getpgrp, tcgetpgrp};

    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM, Signal::SIGHUP]);
    let child = Pid::from_raw(child.id().cast_signed());
    if signals.thread_block().is_ok() {
        std::thread::spawn(move || {
            while let Ok(signal) = signals.wait() {
                // A terminal sends its keys' signals to all of its foreground, and so to the program too.
                let is_in_foreground = std::fs::File::open("/dev/tty").is_ok_and(|it| tcgetpgrp(it) == Ok(getpgrp()));
                if !(is_in_foreground && matches!(signal, Signal::SIGINT | Signal::SIGQUIT)) {
                    _ = kill(child, signal);
                }
            }
        });
    }
}

#[cfg(not(unix))]
pub(super) fn forward_to(_: &Child) {}

/// The status that a shell would give: for a program that a signal has ended, 128 and the signal's number.
pub(super) fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return (128 + signal) as u8;
    }
    status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX)
}
