ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/abi -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffp-contract=off $(FLOAT_CFLAGS) $(TARGET_CFLAGS) \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2

# Each folder's fragment adds to these.
bin_PROGRAMS =
noinst_PROGRAMS =
lib_LTLIBRARIES =
plugin_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
check_PROGRAMS =
pkgconfig_DATA =
TESTS =
CLEANFILES =
SUFFIXES =
EXTRA_DIST = LICENSE README.md docs scripts

include abi/local.mk
include host/local.mk
include plugins/local.mk
include clients/local.mk
include tests/local.mk
