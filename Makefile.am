ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/abi -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(SYSTEM_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffp-contract=off \
	$(FLOAT_CFLAGS) $(TARGET_CFLAGS) $(PATH_CFLAGS) \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 \
	$(SYSTEM_CFLAGS) $(STACK_CFLAGS)
# static.mk makes the archives, from the same objects as the shared libraries.
AM_LIBTOOLFLAGS = --tag=disable-static

# Each folder's fragment adds to these.
bin_PROGRAMS =
noinst_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
check_PROGRAMS =
dist_man_MANS =
pkgconfig_DATA =
TESTS =
SUFFIXES =
EXTRA_DIST = CHANGELOG.md CONTRIBUTING.md LICENSE README.md pyproject.toml clients/python docs \
	scripts tests/oracle tests/python tests/web
# Libraries that are built only if something links them.
EXTRA_LTLIBRARIES =
CLEANFILES = $(EXTRA_LTLIBRARIES)
# The installed paths, with no suffix, of the files that are only ever opened by dlopen.
installed_modules =

if BUILD_HOST
include abi/local.mk
include examples/local.mk
endif
include system/local.mk
include host/local.mk
include plugins/local.mk
include clients/local.mk
include static.mk
include tests/static/local.mk
if BUILD_COMMAND
if SHARED
include tests/local.mk
if LINUX
include tests/manual/local.mk
endif
include tests/installed/local.mk
endif
endif

# A module has no use for its .la file, without which Libtool cannot uninstall it.
install-exec-hook:
	for module in $(installed_modules); do rm -f "$(DESTDIR)$$module.la"; done
uninstall-hook:
	for module in $(installed_modules); do rm -f "$(DESTDIR)$$module$(module_suffix)"; done

dist-hook:
if HAVE_CHECK
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +
else
	@echo 'The tarball would lack files: configure a build that has the tests.' >&2; exit 1
endif
