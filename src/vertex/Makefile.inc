noinst_HEADERS += src/vertex/clusters.h
noinst_HEADERS += src/vertex/fit.h
noinst_HEADERS += src/vertex/settings.h
noinst_HEADERS += src/vertex/vertices.h
