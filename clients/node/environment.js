// Emscripten gives a program none of Node's variables, and takes every standard stream for a terminal.
Module.preRun = () => Object.assign(ENV, process.env);
Module.onRuntimeInitialized = () => {
    for (const descriptor of [0, 1, 2]) {
        FS.streams[descriptor].tty = require("tty").isatty(descriptor);
    }
    // Node makes a pipe non-blocking, so a write would fail whenever its reader fell behind.
    for (const stream of [process.stdout, process.stderr]) {
        stream._handle?.setBlocking(true);
    }
};
