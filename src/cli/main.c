#include "hepreco.h"

#include <stdio.h>

int main(void) { return puts(hepreco_version()) < 0; }
