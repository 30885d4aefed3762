// Runs the model, so that the page never waits. A message has a file or a prompt. The answer is any
// number of texts, and then an end, with an error if there was one.
importScripts("reply.js");

const starting = createModule({
    mainScriptUrlOrBlob: "reply.js",
    onText: (text) => postMessage({ text }),
});

function load(module, file) {
    module.FS.mkdir("/model");
    module.FS.mount(module.FS.filesystems.WORKERFS, { files: [file] }, "/model");
    module.FS.chdir("/model");
    return module.ccall("load", "string", ["string"], [file.name]);
}

// A long prompt would not fit the stack, where ccall puts a string.
function reply(module, prompt) {
    const copy = module.stringToNewUTF8(prompt);
    const error = module.ccall("reply", "string", ["number"], [copy]);
    module._free(copy);
    return error;
}

onmessage = async ({ data: { file, prompt } }) => {
    try {
        const module = await starting;
        postMessage({ ends: true, error: file ? load(module, file) : reply(module, prompt) });
    } catch (fault) {
        postMessage({ ends: true, error: String(fault) });
    }
};
