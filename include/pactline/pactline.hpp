#pragma once

/// All of the C++ API. docs/cpp.md is its guide.

#include "pactline/pipeline.hpp"
