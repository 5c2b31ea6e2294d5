# More unit tests.
