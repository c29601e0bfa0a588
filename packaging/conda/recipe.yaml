# Packs what `make archive` has laid out:
#
#   rattler-build build --recipe packaging/conda

package:
  name: lockstep
  version: 0.1.0

source:
  path: ../../target/archive/lockstep
  use_gitignore: false

build:
  script:
    - cp -R bin lib share "$PREFIX"
    # conda-forge's OpenCL loader reads this folder.
    - mkdir -p "$PREFIX/etc/OpenCL/vendors"
    - echo "$PREFIX/lib/lockstep/liblockstep_opencl.so" >"$PREFIX/etc/OpenCL/vendors/lockstep.icd"
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=2.34
    - ocl-icd

tests:
  - requirements:
      run:
        - clinfo
    script:
      - lockstep devices
      - clinfo --list | grep Lockstep

about:
  summary: A compiler and runtime for SYCL, OpenCL, SPIR-V, CUDA and HIP kernels
  license: Apache-2.0
  license_file: share/doc/lockstep/copyright
