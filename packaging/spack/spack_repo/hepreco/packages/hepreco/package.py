from pathlib import Path

from spack.package import conflicts, depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage


class Hepreco(AutotoolsPackage):
    """Reconstruction for LHC detectors on CPU threads or a GPU, in C and OpenMP."""

    git = Path(__file__).resolve().parents[6].as_uri()  # the clone that holds this recipe

    license("Apache-2.0")

    version("main", branch="main")

    devices = ("none", "nvptx", "amdgcn", "host")
    variant("offload", default="none", values=devices, multi=False, description="The device build")
    variant("offload_arch", default="default", values=str, multi=False, description="The GPU, such as sm_90 or gfx942")
    variant("lapack", default=True, description="The reference algebra")
    variant("hdf5", default=True, description="Read and write HDF5")
    variant("mpi", default=False, description="Share the events among MPI ranks")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    for tool in ("autoconf", "automake", "libtool", "m4", "pkgconfig", "help2man"):
        depends_on(tool, type="build")
    depends_on("random123")  # only headers, but Spack puts just a link dependency's on the compiler's path
    depends_on("jansson@2.13:")
    depends_on("libcsv")
    depends_on("zlib-api")
    depends_on("openblas", when="+lapack")
    depends_on("hdf5@1.10.7:", when="+hdf5")
    depends_on("mpi@3:", when="+mpi")
    depends_on("cuda@12", type="build", when="offload=nvptx")
    depends_on("hsa-rocr-dev", when="offload=amdgcn")

    requires("platform=linux")
    for target in ("nvptx", "host"):
        requires("%llvm@19:", when=f"offload={target}", msg="this device build needs clang")
    # ROCm 6.4 is the first that is built on LLVM 19.
    requires("%llvm@19:", "%llvm-amdgpu@6.4:", policy="any_of", when="offload=amdgcn", msg="needs clang or amdclang")
    conflicts("%gcc@:10")

    build_directory = "build-spack"

    def configure_args(self) -> list[str]:
        spec = self.spec
        args = ["--disable-tests", *self.enable_or_disable("mpi")]
        args.append(f"--with-lapack={spec['openblas'].libs.ld_flags}" if "+lapack" in spec else "--without-lapack")
        args.append(f"--with-hdf5={spec['hdf5'].prefix}" if "+hdf5" in spec else "--without-hdf5")
        if "+mpi" in spec:
            args.append(f"CC={spec['mpi'].mpicc}")
        if (offload := spec.variants["offload"].value) != "none":
            args.append(f"--enable-offload={offload}")
        if (arch := spec.variants["offload_arch"].value) != "default":
            args.append(f"--with-offload-arch={arch}")
        if offload == "nvptx":
            args.append(f"OFFLOAD_CFLAGS=--cuda-path={spec['cuda'].prefix}")
        return args
