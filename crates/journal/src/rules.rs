//! What the Vulkan driver reports besides the faults of shaders.

spirvkit_core::rules! {
    /// A module breaks a rule of Vulkan, or needs a feature that the program has not enabled. Real programs submit such
    /// modules, so the driver runs them all the same, and warns once for each.
    INVALID_MODULE = "driver.invalid-module",
        fix "Another driver may refuse or miscompile it. Enable the feature, or update the compiler.", level Warning;

    /// A call breaks a rule of Vulkan in a way that keeps the driver from carrying it out, as with a destroyed handle
    /// or a copy outside its image. The call fails, or for a command on the queue the device is lost. The driver does
    /// not look for other misuse of the API.
    INVALID_CALL = "driver.invalid-call",
        fix "Run the program under the Khronos validation layer, which names the rule.";

    /// A call needs a feature, an extension, a format or a stage that the driver does not advertise.
    UNSUPPORTED = "driver.unsupported",
        fix "Ask the device whether it has that first.";

    /// An allocation is past the device's memory or one of its limits, or the system has refused it. The call fails,
    /// and the program may go on.
    OUT_OF_MEMORY = "driver.out-of-memory",
        fix "Free what is no longer used, or make the resource smaller.", level Warning;

    /// The driver cannot write a capture or a frame.
    FILE = "driver.file",
        fix "Check that the folder can be written, and that the disk has room.";

    /// The driver has a fault of its own. The call fails, and the program goes on.
    INTERNAL = "driver.internal",
        fix "Report it to spirvkit, with the program if you can.";
}
