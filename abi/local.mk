pkginclude_HEADERS = \
	abi/tenon/base.h \
	abi/tenon/buffer.h \
	abi/tenon/builders.h \
	abi/tenon/builders_basic.h \
	abi/tenon/builders_moving.h \
	abi/tenon/builders_recurrent.h \
	abi/tenon/builders_rows.h \
	abi/tenon/builders_training.h \
	abi/tenon/builders_windows.h \
	abi/tenon/context.h \
	abi/tenon/export.h \
	abi/tenon/graph.h \
	abi/tenon/node.h \
	abi/tenon/operand.h \
	abi/tenon/ops.h \
	abi/tenon/plan.h \
	abi/tenon/plugin.h \
	abi/tenon/plugin_claim.h \
	abi/tenon/plugin_events.h \
	abi/tenon/plugin_host.h \
	abi/tenon/plugin_memory.h \
	abi/tenon/plugin_packing.h \
	abi/tenon/plugin_segment.h \
	abi/tenon/tenon.h \
	abi/tenon/types.h
