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

	.macro skeleton total_sink, groups_sink, table_source
	.incbin "cuda/kernel.h"
	line "#if NKEYS > 0 || MAKES_RANKS || !READS_TABLE"
	.incbin "cuda/atomic.h"
	.incbin "cuda/groups.h"
	line "#endif"
	line "#if MAKES_RANKS"
	.incbin "cuda/sink_groups.h"
	.incbin "cuda/sink_ranks.h"
	line "#elif NKEYS > 0"
	.incbin "cuda/sink_groups.h"
	.incbin "\groups_sink"
	line "#else"
	.incbin "cuda/accumulate.h"
	.incbin "\total_sink"
	line "#endif"
	line "#if READS_TABLE"
	.incbin "\table_source"
	line "#else"
	.incbin "cuda/scan_groups.h"
	line "#endif"
	.byte 0
	.endm

	.section .rodata
	.global source_prelude, source_skeleton_cpu, source_skeleton_cuda, source_tasks_cuda

source_prelude:
	line "#define GPUQ6_KERNEL"
	.incbin "cuda/abi.h"
	.incbin "cuda/arith.h"
	.incbin "cuda/calendar.h"
	.incbin "cuda/text.h"
	.incbin "cuda/cell.h"
	.byte 0

source_skeleton_cpu:
	skeleton "cuda/sink_total_cpu.h", "cuda/sink_groups_cpu.h", "cuda/scan_cpu.h"

source_skeleton_cuda:
	skeleton "cuda/sink_total_cuda.cuh", "cuda/sink_groups_cuda.cuh", "cuda/scan_cuda.cuh"

source_tasks_cuda:
	.incbin "cuda/atomic.h"
	.incbin "cuda/groups.h"
	.incbin "cuda/group_tasks.h"
	.incbin "cuda/group_tasks_cuda.cuh"
	.byte 0

	.section .note.GNU-stack, "", %progbits
