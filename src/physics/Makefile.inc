tool_sources += src/physics/transport.c
noinst_HEADERS += src/physics/constants.h
noinst_HEADERS += src/physics/material.h
noinst_HEADERS += src/physics/transport.h
noinst_HEADERS += src/physics/vertex_z/clusters.h
noinst_HEADERS += src/physics/vertex_z/fit.h
noinst_HEADERS += src/physics/vertex_z/settings.h
noinst_HEADERS += src/physics/vertex_z/vertices.h
