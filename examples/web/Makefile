# Builds the page's module in this folder, from a Tenon for WebAssembly that pkg-config finds.
# The threads are started first, since a browser starts none while its caller waits.
reply.js: reply.c show.js
	emcc -O2 -pthread $(CFLAGS) reply.c --js-library show.js -o $@ -ltenon-cpu -ltenon-reference \
		$$(pkg-config --static --cflags --libs tenon-models) \
		-sMODULARIZE -sEXPORT_NAME=createModule -sENVIRONMENT=web,worker -lworkerfs.js \
		-sEXPORTED_RUNTIME_METHODS=ccall,FS,stringToNewUTF8 -sEXPORTED_FUNCTIONS=_load,_reply,_free \
		-sPTHREAD_POOL_SIZE=navigator.hardwareConcurrency
