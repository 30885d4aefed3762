if BUILD_HOST
pkgconfig_DATA += host/tenon.pc
if SHARED
cmakedir = $(libdir)/cmake/Tenon
cmake_DATA = host/TenonConfig.cmake host/TenonConfigVersion.cmake
lib_LTLIBRARIES += host/libtenon.la
if LINUX
pluginexec_PROGRAMS = host/tenon-probe
endif
endif
endif

host_libtenon_la_LDFLAGS = -version-info 2:0:1 -no-undefined $(DROP_UNUSED) \
	$(VERSION_SCRIPT:%=%$(srcdir)/host/libtenon.map)
EXTRA_host_libtenon_la_DEPENDENCIES = host/libtenon.map
EXTRA_DIST += host/libtenon.map
host_libtenon_la_SOURCES =
host_libtenon_la_LIBADD = host/libcore.la

# It exports a getenv of its own.
host_tenon_probe_SOURCES = host/probe/main.c
host_tenon_probe_LDFLAGS = -export-dynamic
host_tenon_probe_LDADD = host/libcore.la

# The host's own tests link this, so that they see none of the plugins beside the library.
EXTRA_LTLIBRARIES += host/libcore.la
host_libcore_la_LIBADD = system/libsystem.la
host_libcore_la_SOURCES = \
	host/arena.c \
	host/arena.h \
	host/buffer.c \
	host/buffer.h \
	host/candidates.c \
	host/candidates.h \
	host/claims.c \
	host/claims.h \
	host/common.c \
	host/common.h \
	host/context.c \
	host/context.h \
	host/copies.c \
	host/devices.c \
	host/devices.h \
	host/graph.c \
	host/graph.h \
	host/hash.c \
	host/hash.h \
	host/homes.c \
	host/homes.h \
	host/households.c \
	host/households.h \
	host/identity.c \
	host/layout.c \
	host/layout.h \
	host/library.c \
	host/library.h \
	host/lifetimes.c \
	host/lifetimes.h \
	host/loader.c \
	host/loader.h \
	host/machine.c \
	host/machine.h \
	host/manifest.c \
	host/manifest.h \
	host/names.c \
	host/op_rules.c \
	host/op_rules.h \
	host/overlap.c \
	host/overlap.h \
	host/packed.c \
	host/pages.c \
	host/pages.h \
	host/pipeline.c \
	host/pipeline.h \
	host/placement.c \
	host/placement.h \
	host/plan.c \
	host/plan.h \
	host/planner.c \
	host/planner.h \
	host/pool.c \
	host/pool.h \
	host/reopen.c \
	host/residence.c \
	host/room.c \
	host/room.h \
	host/run.c \
	host/schedule.c \
	host/schedule.h \
	host/scratch.c \
	host/scratch.h \
	host/segments.c \
	host/segments.h \
	host/selection.c \
	host/selection.h \
	host/services.c \
	host/services.h \
	host/settings.c \
	host/settings.h \
	host/shape_checks.h \
	host/shape_rules.h \
	host/shapes_elementwise.c \
	host/shapes_gradients.c \
	host/shapes_moving.c \
	host/shapes_products.c \
	host/shapes_recurrences.c \
	host/shapes_rows.c \
	host/shapes_windows.c \
	host/space.c \
	host/space.h \
	host/startup.c \
	host/startup.h \
	host/steps.c \
	host/steps.h \
	host/stopwatch.c \
	host/stopwatch.h \
	host/stream.c \
	host/stream.h \
	host/survey.c \
	host/survey.h \
	host/text.c \
	host/text.h \
	host/topology.c \
	host/topology.h \
	host/weights.c \
	host/weights.h
if LINUX
host_libcore_la_SOURCES += host/trial.c host/trial.h host/verdict.c host/verdict.h
endif
