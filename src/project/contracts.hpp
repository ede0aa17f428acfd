#pragma once

#include "model/project.hpp"
#include "project/yaml.hpp"

namespace pactline {

Contract read_contract(const yaml::Entry& entry);
ParameterSpec read_parameter(const yaml::Entry& entry);

}  // namespace pactline
