#pragma once

#include "model/project.hpp"
#include "project/yaml.hpp"

namespace pactline::core {

UnitTest read_test(const yaml::Entry& entry);

}  // namespace pactline::core
