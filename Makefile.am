ACLOCAL_AMFLAGS = -I m4

# Each folder's Makefile.inc adds to these lists.
support_sources =  # core and offload: in the library, and again in the device module
library_sources =  # compiled once
stage_sources =    # compiled once for each variant
tool_sources =     # libhepreco-tools
program_sources =
test_sources =
detectors =
noinst_HEADERS =
pkginclude_HEADERS =
check_PROGRAMS =
TESTS =
EXTRA_DIST = docs scripts tests/spack-variants tests/amd-code data/embed $(detectors)
CLEANFILES = builtin_detectors.c

include src/core/Makefile.inc
include src/offload/Makefile.inc
include src/math/Makefile.inc
include src/physics/Makefile.inc
include src/pixel/Makefile.inc
include src/its/Makefile.inc
include src/ecal/Makefile.inc
include src/tracker/Makefile.inc
include src/chain/Makefile.inc
include src/io/Makefile.inc
include src/tools/Makefile.inc
include src/pixel/tools/Makefile.inc
include src/its/tools/Makefile.inc
include src/ecal/tools/Makefile.inc
include src/tracker/tools/Makefile.inc
include src/cli/Makefile.inc
include examples/Makefile.inc
include tests/Makefile.inc
include tests/trust/Makefile.inc
include bench/Makefile.inc
include packaging/Makefile.inc

# The same bits everywhere: no fused multiply-add but those written out.
exact_flags = -std=c11 $(EXACT_CFLAGS) $(OPENMP_CFLAGS)
AM_CPPFLAGS = -include config.h -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src $(JANSSON_CFLAGS) $(ZLIB_CFLAGS)
common_flags = -O3 $(exact_flags) -fvisibility=hidden $(WARNINGS)
AM_CFLAGS = $(common_flags) $(HOST_ONLY_CFLAGS)
# Only position-independent objects are made, and the static library takes the same ones.
once = --tag=disable-static

include_HEADERS = include/hepreco.h
pkgconfig_DATA = hepreco.pc hepreco-tools.pc
lib_LTLIBRARIES = libhepreco.la libhepreco-tools.la
libhepreco_la_SOURCES =
libhepreco_la_LIBADD = libinside.la
libhepreco_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined -Wl,-rpath,'$$ORIGIN:$$ORIGIN/hepreco' \
	$(own_calls) -Wl,--version-script,private.map
EXTRA_libhepreco_la_DEPENDENCIES = private.map
libhepreco_tools_la_SOURCES =
libhepreco_tools_la_LIBADD = libtools.la libhepreco.la $(JANSSON_LIBS)
libhepreco_tools_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined -Wl,-rpath,'$$ORIGIN'

# The engine exports its hr_ names, but not its stages', for libhepreco-tools of this very version and nothing else.
# Its own calls stay direct.
exporting_flags = $(AM_CFLAGS) -fvisibility=default -fno-semantic-interposition
own_calls = -Wl,-Bsymbolic-functions
CLEANFILES += private.map
private.map: Makefile
	$(AM_V_GEN)echo 'HEPRECO_PRIVATE_$(VERSION) { global: hr_*; };' >$@

# The two libraries as archives, from which the program and the tests are linked.
noinst_LTLIBRARIES = libinside.la libsupport.la libtools.la $(variants)
libinside_la_CFLAGS = $(exporting_flags)
libinside_la_SOURCES = $(library_sources)
nodist_libinside_la_SOURCES = builtin_detectors.c
libinside_la_CPPFLAGS = $(AM_CPPFLAGS) $(module_folder)
libinside_la_LIBTOOLFLAGS = $(once)
libinside_la_LIBADD = libsupport.la $(variants) $(JANSSON_LIBS)

libsupport_la_SOURCES = $(support_sources)
libsupport_la_CFLAGS = $(exporting_flags)
libsupport_la_LIBTOOLFLAGS = $(once)
libtools_la_SOURCES = $(tool_sources)
nodist_libtools_la_SOURCES = tool_assets.c
libtools_la_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CFLAGS)
libtools_la_LIBADD = $(ZLIB_LIBS) -lcsv $(HDF5_LIBS)
libtools_la_LIBTOOLFLAGS = $(once)

builtin_detectors.c: $(detectors) data/embed Makefile
	$(AM_V_GEN)(cd $(srcdir) && $(SHELL) data/embed $(detectors)) >$@.part && mv $@.part $@

# base and lapack must be right, not fast. At -O2 no loop is unrolled, and they compile in a third of the time.
plain_flags = $(AM_CFLAGS) -O2
variants =
if HAS_BASE
variants += libbase.la
libbase_la_SOURCES = $(stage_sources)
libbase_la_CFLAGS = $(plain_flags) -DHR_VARIANT=base -DHR_FLAGS='"-O2 $(exact_flags) $(CFLAGS)"'
libbase_la_LIBTOOLFLAGS = $(once)
endif
if HAS_V3
variants += libv3.la
libv3_la_SOURCES = $(stage_sources)
libv3_la_CFLAGS = $(AM_CFLAGS) -DHR_VARIANT=v3 -march=x86-64-v3 -DHR_FLAGS='"-O3 $(exact_flags) -march=x86-64-v3 $(CFLAGS)"'
libv3_la_LIBTOOLFLAGS = $(once)
endif
if HAS_V4
variants += libv4.la
libv4_la_SOURCES = $(stage_sources)
libv4_la_CFLAGS = $(AM_CFLAGS) -DHR_VARIANT=v4 -march=x86-64-v4 -DHR_FLAGS='"-O3 $(exact_flags) -march=x86-64-v4 $(CFLAGS)"'
libv4_la_LIBTOOLFLAGS = $(once)
endif
if HAS_NEON
variants += libneon.la
libneon_la_SOURCES = $(stage_sources)
libneon_la_CFLAGS = $(AM_CFLAGS) -DHR_VARIANT=neon -DHR_NEON=1 -DHR_FLAGS='"-O3 $(exact_flags) $(CFLAGS)"'
libneon_la_LIBTOOLFLAGS = $(once)
endif

# These variants are modules, loaded on request: a BLAS starts threads, and the device code a driver.
pkglib_LTLIBRARIES =
module_flags = -module -avoid-version -release $(VERSION) -shared $(own_calls)
if MODULES
module_folder = -DHR_MODULE_DIR='"$(pkglibdir)"'
endif
if HAS_LAPACK
pkglib_LTLIBRARIES += hepreco-lapack.la
hepreco_lapack_la_SOURCES = $(stage_sources)
hepreco_lapack_la_CFLAGS = $(plain_flags) -DHR_VARIANT=lapack -DHR_LAPACK=1 -DHR_FLAGS='"-O2 $(exact_flags) $(CFLAGS)"'
hepreco_lapack_la_LIBTOOLFLAGS = $(once)
hepreco_lapack_la_LIBADD = libsupport.la $(JANSSON_LIBS) $(LAPACK_LIBS)
hepreco_lapack_la_LDFLAGS = $(module_flags)
endif
if HAS_DEVICE
pkglib_LTLIBRARIES += hepreco-device.la
hepreco_device_la_SOURCES = $(stage_sources) src/offload/device.c
hepreco_device_la_CFLAGS = $(common_flags) $(DEVICE_CFLAGS) -DHR_VARIANT=device -DHR_DEVICE=1 \
	-DHR_FLAGS='"-O3 $(exact_flags) $(DEVICE_CFLAGS) $(CFLAGS)"'
hepreco_device_la_LIBTOOLFLAGS = $(once)
hepreco_device_la_LIBADD = libsupport.la $(JANSSON_LIBS)
hepreco_device_la_LDFLAGS = $(module_flags) $(DEVICE_LDFLAGS) $(DEVICE_LIBS)

# Single operations under the same flags, for tests/amd-code.
EXTRA_LTLIBRARIES = amd-probe.la
amd_probe_la_SOURCES = tests/amd_probe.c
amd_probe_la_CFLAGS = $(hepreco_device_la_CFLAGS)
amd_probe_la_LDFLAGS = $(hepreco_device_la_LDFLAGS) -rpath $(pkglibdir)
endif

include python/Makefile.inc

# The run path leads to the modules, in the build tree and once installed. A plug-in's calls reach the program's own engine.
bin_PROGRAMS = hepreco
hepreco_SOURCES = $(program_sources)
hepreco_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
hepreco_LDADD = libtools.la libinside.la $(MPI_LIBS)
EXTRA_hepreco_DEPENDENCIES = $(pkglib_LTLIBRARIES)
hepreco_LDFLAGS = -export-dynamic -Wl,-rpath,'$$ORIGIN/.libs:$$ORIGIN/../lib/hepreco'

# The bits are checked even where the test libraries are missing.
check-local: hepreco$(EXEEXT)
	./hepreco selftest
