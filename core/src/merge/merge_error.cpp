#include <tapeline/core/merge_error.hpp>

namespace tapeline {
namespace {

const char* explain(MergeError::Cause cause) {
  switch (cause) {
    case MergeError::Cause::late:
      return "is late: its port or the output is already past that key. Widen the reorder window "
             "or the hold, or let late records pass or be rejected.";
    case MergeError::Cause::bad_time:
      return "is more than max_ahead past its receive time. Check the two clocks, raise "
             "max_ahead, or let such records pass or be rejected.";
    case MergeError::Cause::too_many_groups:
      return "starts a new group, and there is room for no more. Raise the groups option.";
  }
  return "";
}

}  // namespace

MergeError::MergeError(Cause cause, std::uint32_t port, std::uint64_t record_number,
                       const std::string& key)
    : std::runtime_error("port " + std::to_string(port) + ": record " +
                         std::to_string(record_number) + ", with key " + key + ", " +
                         explain(cause)),
      cause_(cause),
      port_(port),
      record_number_(record_number) {}

}  // namespace tapeline
