# The static libraries. Each holds one object whose only global symbols are its API, so an
# application may use any other name, and may link several plugins: each has an entry of its own.

archives =
if BUILD_MODELS
archives += static/libtenon-models.a
endif
if BUILD_HOST
archives += static/libtenon.a
endif
if BUILD_CPU
archives += static/libtenon-cpu.a
endif
if BUILD_REFERENCE
archives += static/libtenon-reference.a
endif
CLEANFILES += $(archives)

if STATIC
archiveexecdir = $(libdir)
archiveexec_DATA = $(archives)
endif

static/libtenon.a: host/libcore.la
static/libtenon-models.a: $(clients_models_libtenon_models_la_OBJECTS) \
	clients/models/libarchitectures.la system/libsystem.la
static/libtenon-cpu.a: $(cpu_plugin_parts)
static/libtenon-reference.a: $(plugins_tenon_reference_la_OBJECTS) \
	$(plugins_tenon_reference_la_DEPENDENCIES)

# Section groups go, since the linker would drop a group that the application has too, though its
# symbol is now local.
$(archives):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && rm -f $@
	$(AM_V_at)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=link $(CC) -o $(@:.a=.o) $^
	$(AM_V_at)$(OBJCOPY) --localize-hidden --remove-section=.group \
		--redefine-sym tenon_plugin_entry=$(@:static/libtenon-%.a=tenon_%_entry) $(@:.a=.o)
	$(AM_V_at)$(AR) crs $@ $(@:.a=.o) && rm $(@:.a=.o)
