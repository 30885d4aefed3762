if BUILD_HOST
pkgconfig_DATA += host/tenon.pc
if SHARED
lib_LTLIBRARIES += host/libtenon.la
endif
endif

host_libtenon_la_LDFLAGS = -version-info 2:0:1 -no-undefined \
	-Wl,--version-script=$(srcdir)/host/libtenon.map
EXTRA_host_libtenon_la_DEPENDENCIES = host/libtenon.map
EXTRA_DIST += host/libtenon.map
host_libtenon_la_SOURCES =
host_libtenon_la_LIBADD = host/libcore.la

# The host's own tests link this, so that they see none of the plugins beside the library.
EXTRA_LTLIBRARIES += host/libcore.la
host_libcore_la_SOURCES = \
	host/arena.c \
	host/arena.h \
	host/buffer.c \
	host/buffer.h \
	host/common.h \
	host/context.c \
	host/context.h \
	host/devices.c \
	host/graph.c \
	host/graph.h \
	host/homes.c \
	host/layout.c \
	host/layout.h \
	host/lifetimes.c \
	host/lifetimes.h \
	host/loader.c \
	host/machine.c \
	host/machine.h \
	host/names.c \
	host/op_rules.c \
	host/op_rules.h \
	host/pages.c \
	host/pages.h \
	host/placement.c \
	host/plan.c \
	host/plan.h \
	host/planner.c \
	host/planner.h \
	host/pool.c \
	host/pool.h \
	host/residence.c \
	host/run.c \
	host/schedule.c \
	host/schedule.h \
	host/selection.c \
	host/selection.h \
	host/services.c \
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
	host/steps.c \
	host/stopwatch.c \
	host/stopwatch.h \
	host/stream.c \
	host/stream.h \
	host/weights.c
