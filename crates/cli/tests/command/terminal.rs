//! The prompt, the debugger, the profiler and the help.
