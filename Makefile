# Builds gpuq6.so and gpuq6-engine.  See README.md for the goals.

PG_CONFIG ?= pg_config
CUDA_HOME ?= $(patsubst %/bin/nvcc,%,$(firstword \
	$(wildcard /usr/local/cuda/bin/nvcc) $(shell command -v nvcc) /usr/local/cuda))

# These install what they lack, PostgreSQL included, so they cannot rely on PGXS.
SCRIPT_GOALS = test demo bench deb dist

ifneq ($(filter $(SCRIPT_GOALS),$(MAKECMDGOALS)),)

.PHONY: $(MAKECMDGOALS)
.NOTPARALLEL:
$(SCRIPT_GOALS):
	+@scripts/$@ $(if $(filter bench,$@),$(BENCH))
$(filter-out $(SCRIPT_GOALS),$(MAKECMDGOALS)):
	+@$(MAKE) $@

else

objects = $(patsubst %,build/%.o,$(basename $(1)))

COMMON_OBJS = $(call objects,$(wildcard src/common/*.c))
RUNTIME_SOURCES = $(wildcard src/runtime/*.c)
DEVICE_SOURCES = $(wildcard src/device/cpu*.c) src/device/device.c src/device/sources.S \
	$(RUNTIME_SOURCES)
ENGINE_SOURCES = $(wildcard src/codegen/*.c src/engine/*.c) $(DEVICE_SOURCES)
ENGINE_OBJS = $(call objects,$(ENGINE_SOURCES)) $(COMMON_OBJS)

ifneq ($(and $(wildcard $(CUDA_HOME)/include/cuda.h),$(wildcard $(CUDA_HOME)/include/nvrtc.h)),)
DEVICE_SOURCES += $(addprefix src/device/,cuda.c cuda_compiler.c library.c)
CUDA_CPPFLAGS = -DHAVE_CUDA -idirafter $(CUDA_HOME)/include
# dlopen() looks for NVRTC there as well as in the system's directories.
CUDA_LDFLAGS = -Wl,-rpath,$(CUDA_HOME)/lib64
else
DEVICE_SOURCES += src/device/cuda_absent.c
endif

EXTENSION = gpuq6
MODULE_big = gpuq6
OBJS = $(call objects,$(wildcard src/pg/*.c src/pg/lower/*.c)) $(COMMON_OBJS)
DATA = $(wildcard sql/gpuq6--*.sql)
PG_CPPFLAGS = -iquote src
# The library's calls to itself are direct, and may be inlined.
PG_CFLAGS = -fno-semantic-interposition
SHLIB_LINK = -Wl,-Bsymbolic-functions
EXTRA_CLEAN = build gpuq6-engine

REGRESS = setup $(filter-out setup,$(basename $(notdir $(sort $(wildcard test/sql/*.sql)))))
REGRESS_OPTS = --inputdir=test --load-extension=gpuq6
ISOLATION = $(basename $(notdir $(sort $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = --inputdir=test --load-extension=gpuq6
TAP_TESTS = 1
PROVE_TESTS = test/t/*.pl

PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(PGXS),)
$(error $(PG_CONFIG) was not found: install PostgreSQL's server headers, or set PG_CONFIG)
endif
override with_llvm = no
include $(PGXS)

PROVE_FLAGS += -I test/perl

# Code outside src/pg is compiled without PostgreSQL's headers in reach.
PLAIN_CPPFLAGS = -D_GNU_SOURCE -iquote . -iquote src $(CUDA_CPPFLAGS)
PLAIN_COMPILE = $(CC) $(CFLAGS) -pthread -fvisibility=hidden $(PLAIN_CPPFLAGS) -MMD -MP
LINK_PROGRAM = $(CC) $(CFLAGS) -pthread $^ $(LDFLAGS) $(CUDA_LDFLAGS) -ldl -lm -o $@

all: gpuq6-engine

SOURCES = $(sort $(wildcard src/*/*.* src/*/*/*.* cuda/*))
BUILD_NAME = $(firstword $(shell cat $(SOURCES) | cksum))
BUILD_CPPFLAGS = -DBUILD_NAME='"$(BUILD_NAME)"'

build/src/common/build.o: PLAIN_CPPFLAGS += $(BUILD_CPPFLAGS)
build/src/common/build.o: $(SOURCES)

build/src/pg/vector.o: override CFLAGS += $(CFLAGS_VECTORIZE)

build/src/pg/%.o: src/pg/%.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(CPPFLAGS) -MMD -MP -c $< -o $@

build/%.o: %.c
	@mkdir -p $(@D)
	$(PLAIN_COMPILE) -c $< -o $@

build/src/device/sources.o: src/device/sources.S $(wildcard cuda/*)
	@mkdir -p $(@D)
	$(CC) -c $< -o $@

gpuq6-engine: $(ENGINE_OBJS)
	$(LINK_PROGRAM)
ifeq ($(CUDA_CPPFLAGS),)
	@echo "Built without GPU support: $(CUDA_HOME)/include lacks cuda.h or nvrtc.h."
	@echo "Install the CUDA toolkit, or set CUDA_HOME, and run \"make clean all\"."
endif

# For scripts/test; the stem is a sanitizer.
build/engine-with-%: $(SOURCES)
	$(CC) -O1 -g -fwrapv -fno-strict-aliasing -fsanitize=$* -pthread $(PLAIN_CPPFLAGS) \
		$(BUILD_CPPFLAGS) $(ENGINE_SOURCES) $(wildcard src/common/*.c) \
		$(CUDA_LDFLAGS) -ldl -lm -o $@

build/engine-bench: $(call objects,$(wildcard bench/engine/*.c)) $(COMMON_OBJS)
	$(LINK_PROGRAM)

# Both schedulers get the same kernels, which may reorder sums so as to be vectorized.
build/bench/scheduler/steps.o: override CFLAGS += -O3 -march=native -ffast-math
build/bench/scheduler/main.o: override CFLAGS += -fopenmp
build/scheduler-bench: $(call objects,$(wildcard bench/scheduler/*.c) $(RUNTIME_SOURCES)) \
		$(COMMON_OBJS)
	$(LINK_PROGRAM) -fopenmp

build/bandwidth-bench: bench/bandwidth.c
	$(PLAIN_COMPILE) -O3 -march=native -fopenmp $< -o $@

# For the TAP tests.
FAULTS = build/faults/system.so $(if $(CUDA_CPPFLAGS),build/faults/libcuda.so.1)
LINK_FAULTS = $(CC) $(CFLAGS) -fvisibility=default -shared $(PLAIN_CPPFLAGS) $< -o $@

.PHONY: faults
installcheck faults: $(FAULTS)

build/faults/system.so: test/faults/system.c test/faults/control.h $(wildcard src/common/*.h)
	@mkdir -p $(@D)
	$(LINK_FAULTS)

build/faults/libcuda.so.1: test/faults/driver.c test/faults/control.h
	@mkdir -p $(@D)
	$(LINK_FAULTS)

build/fuzz-request: test/fuzz_request.c $(SOURCES)
	clang -O1 -g -fwrapv -fsanitize=fuzzer,address $(PLAIN_CPPFLAGS) $(BUILD_CPPFLAGS) $< \
		$(wildcard src/common/*.c src/codegen/*.c) src/engine/request.c src/engine/bounds.c -o $@

build/nvrtc-check: build/test/nvrtc_check.o build/src/engine/kernel_store.o \
		$(call objects,$(DEVICE_SOURCES)) $(COMMON_OBJS)
	$(LINK_PROGRAM)

.PHONY: install-engine uninstall-engine print-tidy-flags
install: install-engine
install-engine: gpuq6-engine installdirs
	$(INSTALL_PROGRAM) $< '$(DESTDIR)$(pkglibdir)/'

uninstall: uninstall-engine
uninstall-engine:
	rm -f '$(DESTDIR)$(pkglibdir)/gpuq6-engine'
	@echo 'A database that still loads gpuq6 will refuse connections: see docs/operating.md.'

print-tidy-flags:
	@echo $(PLAIN_CPPFLAGS) $(BUILD_CPPFLAGS) -isystem $(includedir_server)

-include $(wildcard build/*/*.d build/*/*/*.d build/*/*/*/*.d)

endif
