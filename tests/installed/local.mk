EXTRA_DIST += tests/installed/guide.awk tests/installed/run \
	tests/abi/1.0 tests/abi/1.1 tests/abi/application.sh tests/abi/compare.py \
	tests/abi/future.sh tests/abi/grow.sh tests/abi/offers.c tests/abi/test_compare.py

installcheck-local:
	PATH='$(bindir)':"$$PATH" PKG_CONFIG_PATH='$(pkgconfigdir)':"$$PKG_CONFIG_PATH" \
		LD_LIBRARY_PATH='$(libdir)'"$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}" \
		$(srcdir)/tests/installed/run
