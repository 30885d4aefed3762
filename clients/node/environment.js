// Emscripten gives a program none of Node's variables, and takes every standard stream for a terminal.
Module.preRun = () => Object.assign(ENV, process.env);
Module.onRuntimeInitialized = () => {
    for (const descriptor of [0, 1, 2]) {
        FS.streams[descriptor].tty = require("tty").isatty(descriptor);
    }
};
