#pragma once

#include "artifacts/odcs_writer.hpp"
#include "bind/dataset.hpp"

namespace pactline::core {

/// A transformation, or an inline step made into one, with the name of its file.
struct FiledTransformation {
  std::string name;
  std::string stem;
  Transformation spec;
  std::vector<ir::RelPtr> queries;  // One for each output.
  std::vector<NamedDataset> ports;  // What those queries read.
};

/// As pactline.yaml declares it.
Document parameter_document(const ParameterSpec& parameter);

Document dtcs_document(const FiledTransformation& transformation,
                       const std::vector<FiledContract>& contracts);

}  // namespace pactline::core
