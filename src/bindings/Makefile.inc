pkginclude_HEADERS += include/hepreco/bindings.h
library_sources += src/bindings/names.c
library_sources += src/bindings/results.c
EXTRA_DIST += pyproject.toml setup.py python examples/root_tracks.py bench/python_overhead.py
