# Each target installs what is missing first, on Debian 12 with Rust, as root or with sudo.

PACKAGES := build-essential clang-22 libclang-22-dev libclang-rt-22-dev libomp-22-dev libclc-22 llvm-22-dev \
	libpolly-22-dev libffi-dev libxml2-dev libzstd-dev zlib1g-dev ocl-icd-opencl-dev clinfo spirv-tools

# For the tests of real builds, and of objects for other systems.
TEST_PACKAGES := ccache cmake gdb llvm-22 wine wine64 gcc-mingw-w64-x86-64-win32 qemu-user \
	gcc-aarch64-linux-gnu libc6-dev-arm64-cross libthrust-dev libcub-dev libblas-dev

# Tests use the release profile too: one build of the workspace serves every target.
CARGO_FLAGS := --workspace --release --locked
TARGET := $(or $(CARGO_TARGET_DIR),target)
OUT := $(TARGET)/release
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

# The driver stays beside the command, and is not also packed into it as for `cargo install`.
export LOCKSTEP_UNBUNDLED := 1

.PHONY: build setup test test-gpu lint demo bench wheel archive package

build: setup
	cargo build $(CARGO_FLAGS)

setup:
	@scripts/install-missing $(PACKAGES)

test: build
	@scripts/install-missing $(TEST_PACKAGES)
	cargo test $(CARGO_FLAGS) --no-fail-fast

test-gpu: build
	cargo test $(CARGO_FLAGS) --test gpu
	@if $(OUT)/lockstep run --device gpu true; then $(OUT)/lockstep-fuzz --gpu --variants 0 --count 200; fi

lint: setup
	@scripts/install-missing clang-format-22 git
	cargo fmt --all --check
	git ls-files -z '*.cl' '*.c' '*.h' '*.cpp' '*.cu' '*.hip' '*.hpp' | xargs -0 clang-format-22 --dry-run --Werror
	cargo clippy $(CARGO_FLAGS) --all-targets --all-features -- -D warnings

demo: build
	@$(OUT)/lockstep devices
	@echo && cat crates/dev/bench/kernels/compact.cl && echo
	@$(OUT)/lockstep-bench --only compact
	@echo && cat examples/reduction.cpp && echo
	$(OUT)/lockstep c++ -O2 examples/reduction.cpp -o $(OUT)/reduction
	@$(OUT)/reduction

# For example: make bench ARGS='--peer pocl=/etc/OpenCL/vendors/pocl.icd --only barrier'
bench: build
	$(OUT)/lockstep-bench $(ARGS)

wheel: build
	@scripts/install-missing python3-wheel
	packaging/wheel $(OUT) $(VERSION) $(TARGET)/wheels

# Its top folder has no version, so that a later one is unpacked over it.
archive: build
	@scripts/install-missing xz-utils
	rm -rf $(TARGET)/archive
	packaging/stage $(OUT) $(TARGET)/archive/lockstep
	XZ_OPT='-3 -T0' tar --create --xz --owner=0 --group=0 --directory $(TARGET)/archive \
		--file $(TARGET)/lockstep-$(VERSION)-linux-$(shell uname -m).tar.xz lockstep

package: build
	@scripts/install-missing debhelper
	for step in clean binary clean; do OUT=$(OUT) DEB_RULES_REQUIRES_ROOT=no debian/rules $$step || exit; done
