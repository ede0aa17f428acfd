#include "model/profile.hpp"

namespace pactline {

std::string to_string(WriteMode mode) {
  switch (mode) {
    case WriteMode::fail: return "fail";
    case WriteMode::append: return "append";
    case WriteMode::replace: break;
  }
  return "replace";
}

}  // namespace pactline
