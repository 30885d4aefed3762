lib_LTLIBRARIES += host/libtenon.la
pkgconfig_DATA += host/tenon.pc

host_libtenon_la_LDFLAGS = -version-info 1:0:0 -no-undefined
host_libtenon_la_SOURCES = \
	host/version.c
