# More unit tests.
test_sources += tests/its_physics_test.c
