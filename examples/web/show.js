// What reply.c calls. The signature tells Emscripten that both arguments are unsigned.
addToLibrary({
    show__sig: "vpp",
    show: (text, bytes) => Module.onText(UTF8ToString(text, bytes)),
});
