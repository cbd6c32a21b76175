//! How a command ends.

/// How a well-formed call ended. A wrong call, or a file that cannot be read or written, is an error instead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Success,
    /// The input is at fault, and the command has said why.
    BadInput,
    /// The exit status of a program that the command has run.
    Status(u8),
}

/// The exit status for each kind of failure.
pub(crate) struct ExitStatuses {
    pub bad_input: u8,
    pub bad_call: u8,
}
