//! Why a script may fail.

spirvkit_core::rules! {
    /// A script follows the grammar of AmberScript. Its keywords are in capitals, and it declares each name once, before
    /// using it.
    SYNTAX = "amber.syntax",
        fix "Compare the line with the grammar in docs/amber_script.md of google/amber.";

    /// The device has compute, vertex and fragment shaders. A script that needs another stage, another shading language,
    /// or a feature or an extension that the device lacks, is not run.
    UNSUPPORTED = "amber.unsupported",
        fix "Run this script on a GPU, or pass `--skip-unsupported`.";

    /// The memory that a script takes and the commands that it carries out are limited, so that a mistake in a number
    /// is refused at once.
    LIMIT = "amber.limit",
        fix "Make the script's buffers or repetitions smaller, or raise the limit.";

    /// A file that a script names is found from the script's own folder, and must hold what the script says it does.
    FILE = "amber.file",
        fix "Put the file beside the script, or correct its name.";

    /// A shader in GLSL is compiled by the program `glslang`, which must be installed and must accept it.
    COMPILE = "amber.compile",
        fix "Correct the shader.";

    /// What a pipeline binds must suit its shaders, and what a command works on must suit the command, as in Vulkan.
    COMMAND = "amber.command",
        fix "Compare the pipeline's `BIND` and `VERTEX_DATA` lines with what its shaders declare.";

    /// A buffer must hold what an `EXPECT` line says.
    EXPECTATION = "amber.expectation",
        fix "Correct the shader or the expectation, or give the expectation a `TOLERANCE`.";

    /// An integer that does not fit its type loses its high bits, as it does in Amber.
    TRUNCATED = "amber.truncated",
        fix "Write a smaller number, or give the buffer a wider type.", level Warning;
}
