// The interrupts of program.h, under Node. Emscripten's own signals never come from outside the module.
// Handlers run on Node's main thread, which is free while the program runs on a worker.
addToLibrary({
    system_handle_interrupts__proxy: "sync",
    system_handle_interrupts__sig: "vip",
    system_handle_interrupts: (ofEveryKind, handler) => {
        // Node ignores SIGPIPE, so the write fails instead.
        for (const name of ofEveryKind ? ["SIGINT", "SIGTERM", "SIGHUP"] : ["SIGINT"]) {
            process.removeAllListeners(name);
            if (handler) {
                process.on(name, (_, number) => {{{ makeDynCall("vi", "handler") }}}(number));
            }
        }
    },

    system_end_by_signal__proxy: "sync",
    system_end_by_signal__sig: "vi",
    system_end_by_signal__deps: ["system_handle_interrupts"],
    system_end_by_signal: (number) => {
        _system_handle_interrupts(true, 0);
        process.kill(process.pid, number);
    },
});
