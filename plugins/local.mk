MODULE_FLAGS = -module -avoid-version -shared -no-undefined
PLUGIN_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/plugins

# Each plugin's fragment adds to these.
plugin_modules =
plugin_manifests =

include plugins/formats/local.mk
include plugins/runs/local.mk
include plugins/reference/local.mk
include plugins/cpu/local.mk
include plugins/cpu-x86/local.mk
include plugins/cpu-arm/local.mk
include plugins/cpu-riscv/local.mk
include plugins/cpu-power/local.mk
include plugins/cpu-s390x/local.mk
include plugins/cpu-loongarch/local.mk
include plugins/cpu-arm32/local.mk
include plugins/cpu-wasm/local.mk
include plugins/cpu-generic/local.mk
include plugins/gpu/local.mk
include plugins/vulkan/local.mk
include plugins/cuda/local.mk
include plugins/hip/local.mk
include plugins/blas/local.mk

if SHARED
# With "exec" in its name, install-exec takes it.
pluginexecdir = $(plugindir)
pluginexec_LTLIBRARIES = $(plugin_modules)
dist_pluginexec_DATA = $(plugin_manifests)
installed_modules += $(plugin_modules:plugins/%.la=$(plugindir)/%)

if BUILD_HOST
# These links let the build tree run uninstalled: the host finds its plugins, and `tenon exec` its
# library. They come after the modules, since linking one deletes its manifest.
if WINDOWS
all-local: host/libtenon.la $(plugin_modules)
	$(AM_V_at)for file in $(plugin_manifests); do ln -sf "$(abs_srcdir)/$$file" host/$(objdir); done
	$(AM_V_at)for name in $(plugin_modules:plugins/%.la=%); do \
		ln -sf ../../plugins/$(objdir)/$$name.dll host/$(objdir); done
else
all-local: host/libtenon.la $(pluginexec_PROGRAMS) $(plugin_modules)
	$(AM_V_at)$(MKDIR_P) plugins/$(objdir)
	$(AM_V_at)ln -sf ../../host/tenon-probe plugins/$(objdir)
	$(AM_V_at)for file in $(plugin_manifests); do ln -sf "$(abs_srcdir)/$$file" plugins/$(objdir); done
	$(AM_V_at)ln -sfn ../../clients/ggml/$(objdir)/libtenon-exec.so host/$(objdir)/libtenon-exec.so
	$(AM_V_at)ln -sfn ../../plugins/$(objdir) host/$(objdir)/tenon-1
endif
endif
endif
