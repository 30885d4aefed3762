# Each shared library links libsystem once, and each program libprogram too.
EXTRA_LTLIBRARIES += system/libsystem.la system/libprogram.la
system_libsystem_la_CFLAGS = $(AM_CFLAGS) -ffunction-sections
system_libsystem_la_SOURCES = system/idioms.h system/system.h system/unpinned.inc
system_libprogram_la_SOURCES = system/program.h
EXTRA_DIST += system/wasm/interrupts.js system/wasm/objcopy.py

if WINDOWS
module_suffix = .dll
system_libsystem_la_SOURCES += \
	system/windows/files.c \
	system/windows/include/dirent.h \
	system/windows/include/dlfcn.h \
	system/windows/include/fnmatch.h \
	system/windows/include/sys/file.h \
	system/windows/libraries.c \
	system/windows/memory.c \
	system/windows/paths.c \
	system/windows/posix.h \
	system/windows/text.c \
	system/windows/threads.c \
	system/windows/wide.c \
	system/windows/wide.h
system_libprogram_la_SOURCES += system/windows/children.c system/windows/program.c
else
module_suffix = .so
system_libsystem_la_SOURCES += system/posix/files.c system/posix/paths.c system/posix/threads.c
system_libprogram_la_SOURCES += system/posix/program.c
if WASM
system_libsystem_la_SOURCES += system/wasm/libraries.c system/wasm/memory.c
system_libprogram_la_SOURCES += system/wasm/children.c
else
system_libsystem_la_SOURCES += system/posix/libraries.c system/posix/memory.c
system_libprogram_la_SOURCES += system/posix/children.c system/posix/interrupts.c
endif
endif
