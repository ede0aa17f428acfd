#pragma once

/* The structs of the Arrow C stream interface, for a program that has no Arrow library. */
#include "pactline/core/arrow_abi.h"
