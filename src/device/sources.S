/*
 * sources.S
 *	  Embeds the handwritten parts of each kernel as strings.
 */
	.section .rodata
	.global source_prelude, source_scan_cpu, source_scan_cuda

source_prelude:
	.ascii "#define GPUQ6_KERNEL\n"
	.incbin "cuda/abi.h"
	.incbin "cuda/arith.h"
	.incbin "cuda/cell.h"
	.incbin "cuda/accumulate.h"
	.byte 0

source_scan_cpu:
	.incbin "cuda/scan_cpu.h"
	.byte 0

source_scan_cuda:
	.incbin "cuda/scan_cuda.cuh"
	.byte 0

	.section .note.GNU-stack, "", %progbits
