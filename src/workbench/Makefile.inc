noinst_HEADERS += src/validate/samples.h
