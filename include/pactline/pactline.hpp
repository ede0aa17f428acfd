#pragma once

/// All of the C++ API. docs/reference/cpp.md is its guide.

#include "pactline/pipeline.hpp"
