# What the Python package loads: the libraries with the destructors of its capsules, and the program as a module.
if PYTHON_MODULES
pkglib_LTLIBRARIES += hepreco-python.la hepreco-program.la
python_module_flags = -module -avoid-version -shared -Wl,-rpath,'$$ORIGIN/..'
hepreco_python_la_SOURCES = python/native/capsules.c
hepreco_python_la_LIBADD = libhepreco-tools.la libhepreco.la
hepreco_python_la_LDFLAGS = $(python_module_flags)
hepreco_program_la_SOURCES = $(program_sources)
hepreco_program_la_CPPFLAGS = $(hepreco_CPPFLAGS)
hepreco_program_la_LIBADD = libhepreco-tools.la libhepreco.la $(MPI_LIBS)
hepreco_program_la_LDFLAGS = $(python_module_flags)

# Libtool links a module anew as it installs it, against the installed libraries. Automake would take a rule that
# names its own target for one that replaces it.
install_modules = install-pkglibLTLIBRARIES
$(install_modules): install-libLTLIBRARIES
endif
