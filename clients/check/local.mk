# `tenon check` links this too. It needs libtenon and the C library alone.
EXTRA_LTLIBRARIES += clients/check/libconformance.la
clients_check_libconformance_la_LIBADD = system/libprogram.la system/libsystem.la -lm
clients_check_libconformance_la_SOURCES = \
	clients/check/blocks.c \
	clients/check/bounds.c \
	clients/check/case.c \
	clients/check/case.h \
	clients/check/cases/attention.c \
	clients/check/cases/batches.c \
	clients/check/cases/chains.c \
	clients/check/cases/elementwise.c \
	clients/check/cases/encoding.c \
	clients/check/cases/glue.c \
	clients/check/cases/moving.c \
	clients/check/cases/products.c \
	clients/check/cases/recurrent.c \
	clients/check/cases/rows.c \
	clients/check/cases/sparse.c \
	clients/check/cases/windows.c \
	clients/check/check.c \
	clients/check/check.h \
	clients/check/child.c \
	clients/check/child.h \
	clients/check/data.c \
	clients/check/data.h \
	clients/check/devices.c \
	clients/check/drills.c \
	clients/check/drills.h \
	clients/check/escaping.c \
	clients/check/escaping.h \
	clients/check/execution.c \
	clients/check/execution.h \
	clients/check/fillers.c \
	clients/check/image.c \
	clients/check/image.h \
	clients/check/judge.c \
	clients/check/judge.h \
	clients/check/report.c \
	clients/check/requirements.c \
	clients/check/session.h \
	clients/check/sweep.c \
	clients/check/table.c \
	clients/check/trial.c \
	clients/check/trial.h

bin_PROGRAMS += tenon-check
dist_man_MANS += clients/check/tenon-check.1
tenon_check_LDFLAGS = $(PROGRAM_FLAGS)
tenon_check_SOURCES = clients/check/main.c
tenon_check_LDADD = clients/check/libconformance.la $(host_library)
