test_sources += tests/trust/tsan_mapping.c
test_sources += tests/trust/allocation_test.c tests/trust/concurrency_test.c
test_sources += tests/trust/elementary_test.c tests/trust/hard_events_test.c

# libFuzzer's targets, which tests/trust/fuzz/run builds.
EXTRA_PROGRAMS = tests/fuzz-table tests/fuzz-raw tests/fuzz-detector
tests_fuzz_table_SOURCES = tests/trust/fuzz/table.c tests/trust/fuzz/fuzz.h
tests_fuzz_table_LDADD = libtools.la libinside.la
tests_fuzz_table_LDFLAGS = -Wc,-fsanitize=fuzzer
tests_fuzz_raw_SOURCES = tests/trust/fuzz/raw.c
tests_fuzz_raw_LDADD = libtools.la libinside.la
tests_fuzz_raw_LDFLAGS = -Wc,-fsanitize=fuzzer
tests_fuzz_detector_SOURCES = tests/trust/fuzz/detector.c
tests_fuzz_detector_LDADD = libinside.la
tests_fuzz_detector_LDFLAGS = -Wc,-fsanitize=fuzzer
EXTRA_DIST += tests/trust/fuzz/run tests/trust/leaks
