# An image for CI, in which kernels are built, run and checked without a GPU.
#
#   make archive
#   docker build --tag lockstep --file packaging/Dockerfile target/archive

FROM debian:12-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        g++ make cmake ocl-icd-opencl-dev libthrust-dev libcub-dev libblas-dev \
    && rm -rf /var/lib/apt/lists/*
COPY lockstep /usr/local
RUN mkdir -p /etc/OpenCL/vendors \
    && echo /usr/local/lib/lockstep/liblockstep_opencl.so >/etc/OpenCL/vendors/lockstep.icd
