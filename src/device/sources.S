/*
 * sources.S
 *	  Embeds the handwritten parts of each kernel as strings.
 *
 * A generated kernel is the prelude, its row logic, and its device's skeleton, of which
 * the row logic's macros choose one sink and one source.
 */
	.macro line text
	.ascii "\text\n"
	.endm

	.macro sinks total_sink, groups_sink, side_sink
	.incbin "cuda/kernel.h"
	line "#if HAS_KEYS || NJOINS > 0 || !READS_TABLE"
	.incbin "cuda/atomic.h"
	.incbin "cuda/groups.h"
	line "#endif"
	line "#if HAS_KEYS"
	.incbin "cuda/sink_keys.h"
	line "#endif"
	line "#if MAKES_RANKS"
	.incbin "cuda/sink_ranks.h"
	line "#elif MAKES_SIDE"
	.incbin "\side_sink"
	line "#elif HAS_KEYS"
	.incbin "cuda/sink_groups.h"
	.incbin "\groups_sink"
	line "#else"
	.incbin "cuda/accumulate.h"
	.incbin "\total_sink"
	line "#endif"
	line "#if NJOINS > 0"
	.incbin "cuda/sides.h"
	line "#endif"
	.endm

	.section .rodata
	.global source_prelude, source_skeleton_cpu, source_skeleton_cuda, source_tasks_cuda
	.global source_side_tasks_cuda

source_prelude:
	line "#define GPUQ6_KERNEL"
	.incbin "cuda/abi.h"
	.incbin "cuda/arith.h"
	.incbin "cuda/calendar.h"
	.incbin "cuda/text.h"
	.incbin "cuda/cell.h"
	.byte 0

source_skeleton_cpu:
	.incbin "cuda/strips_cpu.h"
	sinks "cuda/sink_total_cpu.h", "cuda/sink_groups_cpu.h", "cuda/sink_side_cpu.h"
	line "#if !MAKES_RANKS"
	.incbin "cuda/sink_rows_cpu.h"
	line "#endif"
	.incbin "cuda/join.h"
	line "#if READS_TABLE"
	.incbin "cuda/scan_cpu.h"
	line "#else"
	.incbin "cuda/scan_groups.h"
	line "#endif"
	.byte 0

source_skeleton_cuda:
	sinks "cuda/sink_total_cuda.cuh", "cuda/sink_groups_cuda.cuh", "cuda/sink_side_cuda.cuh"
	line "#if NJOINS > 0 || !READS_TABLE"
	.incbin "cuda/join.h"
	line "#endif"
	line "#if READS_TABLE"
	.incbin "cuda/strips_cuda.cuh"
	line "#endif"
	line "#if !READS_TABLE"
	.incbin "cuda/scan_groups.h"
	line "#elif NJOINS > 0"
	.incbin "cuda/feed_cuda.cuh"
	line "#else"
	.incbin "cuda/scan_cuda.cuh"
	line "#endif"
	line "#if NJOINS > 0"
	.incbin "cuda/join_cuda.cuh"
	line "#endif"
	.byte 0

source_side_tasks_cuda:
	.incbin "cuda/atomic.h"
	.incbin "cuda/groups.h"
	.incbin "cuda/sides.h"
	.incbin "cuda/side_tasks.h"
	.byte 0

source_tasks_cuda:
	.incbin "cuda/atomic.h"
	.incbin "cuda/groups.h"
	.incbin "cuda/group_tasks.h"
	.incbin "cuda/group_tasks_cuda.cuh"
	.byte 0

	.section .note.GNU-stack, "", %progbits
