#pragma once

#include <stdexcept>

namespace tapeline::job {

/// The job was asked for wrongly, whatever its inputs hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tapeline::job
